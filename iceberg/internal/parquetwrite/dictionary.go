package parquetwrite

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// dictionary numbers the distinct values of a chunk. A chunk is wholly coded or wholly plain, so
// readers never meet a fallback halfway.
type dictionary struct {
	codes    []int32 // per value
	firsts   []int32 // per code, where it first occurs
	seenUpTo []int32 // per code, the end of the last page whose statistics have it
	size     int     // of the dictionary page

	slots []slot
	shift uint
}

// slot is empty while code is zero; codes are stored plus one.
type slot struct {
	key  uint64 // a number itself, or the hash of bytes
	code int32
}

const (
	fewestCoded   = 16
	dictionaryLot = 4096 // values coded between looks at whether it pays
)

// build codes v and reports whether that is better than plain encoding.
func (d *dictionary) build(v *values, maxSize int) bool {
	count := v.source.Len
	if count < fewestCoded || v.leaf.physical == typeBoolean {
		return false
	}
	d.codes, d.firsts, d.size = vector.Sized(d.codes, count), d.firsts[:0], 0
	d.resize(8)
	// Numbers compress well without a dictionary, and a lookup must decode the whole of it.
	mostDistinct := count / 4
	if v.isBytes() {
		mostDistinct = count / 2
	}
	for from := 0; from < count; from += dictionaryLot {
		to := min(from+dictionaryLot, count)
		if v.isBytes() {
			d.addBytes(v, from, to)
		} else {
			d.addWords(v, from, to)
		}
		// Were there few enough distinct values, this many would have shown more repeats.
		repeats := to - len(d.firsts)
		unpromising := to == 2*dictionaryLot && int64(repeats)*int64(mostDistinct)*9/4 < int64(to*to)
		if d.size > maxSize || len(d.firsts) > mostDistinct || unpromising {
			return false
		}
	}
	d.seenUpTo = vector.Sized(d.seenUpTo, len(d.firsts))
	clear(d.seenUpTo)
	return true
}

func (d *dictionary) width() int { return max(1, bits.Len(uint(len(d.firsts)-1))) }

func (d *dictionary) home(key uint64) int { return int(key * 0x9E3779B97F4A7C15 >> (d.shift & 63)) }

func (d *dictionary) resize(log2 int) {
	var live []slot
	if len(d.firsts) > 0 {
		live = make([]slot, 0, len(d.firsts))
		for _, s := range d.slots {
			if s.code != 0 {
				live = append(live, s)
			}
		}
	}
	d.slots, d.shift = vector.Sized(d.slots, 1<<log2), uint(64-log2)
	clear(d.slots)
	for _, s := range live {
		at := d.home(s.key)
		for d.slots[at].code != 0 {
			at = (at + 1) & (len(d.slots) - 1)
		}
		d.slots[at] = s
	}
}

// insert gives value i the next code, in the empty slot at.
func (d *dictionary) insert(v *values, i, at int, key uint64) int32 {
	d.firsts = append(d.firsts, int32(i))
	d.size += v.plainSize(i, i+1)
	code := int32(len(d.firsts))
	d.slots[at] = slot{key: key, code: code}
	if 3*len(d.firsts) > len(d.slots) {
		d.resize(64 - int(d.shift) + 1)
	}
	return code
}

func (d *dictionary) addWords(v *values, from, to int) {
	for i := from; i < to; i++ {
		key := uint64(v.words[i])
		at := d.home(key)
		for d.slots[at].key != key && d.slots[at].code != 0 {
			at = (at + 1) & (len(d.slots) - 1)
		}
		code := d.slots[at].code
		if code == 0 {
			code = d.insert(v, i, at, key)
		}
		d.codes[i] = code - 1
	}
}

func (d *dictionary) addBytes(v *values, from, to int) {
	for i := from; i < to; i++ {
		value := v.bytes(i)
		key := xxh3.Hash(value)
		at := d.home(key)
		for s := d.slots[at]; s.code != 0 && (s.key != key || !bytes.Equal(value, v.bytes(int(d.firsts[s.code-1])))); s = d.slots[at] {
			at = (at + 1) & (len(d.slots) - 1)
		}
		code := d.slots[at].code
		if code == 0 {
			code = d.insert(v, i, at, key)
		}
		d.codes[i] = code - 1
	}
}
