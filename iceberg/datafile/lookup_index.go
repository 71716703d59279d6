package datafile

import (
	"hash/maphash"
	"math/bits"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// keyIndex finds the rows of a file whose key has a given hash. It takes about seven bytes a row, and
// never changes once it is built.
type keyIndex struct {
	shift     uint     // a hash's bucket is its highest bits
	buckets   []uint32 // where the rows of each bucket begin
	tags      []uint16 // the lowest bits of each row's hash
	positions []uint32 // ascending within a bucket
	groups    []int64  // where the row groups begin; nil in a small file, which is one page
}

const (
	rowsPerBucket    = 8
	indexBytesPerRow = 7
	// nullHash stands for a key with a null in it, which equals nothing.
	nullHash = 0
)

var keySeed = maphash.MakeSeed()

// appendHashes appends a hash for each row of some columns of integers or bytes.
func appendHashes(hashes []uint32, columns []*vector.Vector) []uint32 {
	for row := range columns[0].Len {
		hashes = append(hashes, hashRow(columns, row))
	}
	return hashes
}

func hashRow(columns []*vector.Vector, row int) uint32 {
	var hash uint64
	for _, column := range columns {
		if column.IsNull(row) {
			return nullHash
		}
		stored, at := column.Locate(row)
		if column.Type.Layout() == vector.IntLayout {
			hash = combine(hash, maphash.Comparable(keySeed, stored.Ints[at]))
		} else {
			hash = combine(hash, maphash.Bytes(keySeed, stored.Bytes(at)))
		}
	}
	return finish(hash)
}

// hashKeys returns the hash of every key that takes one of its values in each column.
func hashKeys(values [][]*vector.Value) []uint32 {
	partial := []uint64{0}
	for _, choices := range values {
		longer := make([]uint64, 0, len(partial)*len(choices))
		for _, value := range choices {
			if value.Null {
				continue
			}
			own := maphash.String(keySeed, value.Text)
			if value.Type.Layout() == vector.IntLayout {
				own = maphash.Comparable(keySeed, value.Int)
			}
			for _, hash := range partial {
				longer = append(longer, combine(hash, own))
			}
		}
		partial = longer
	}
	hashes := make([]uint32, len(partial))
	for i, hash := range partial {
		hashes[i] = finish(hash)
	}
	return hashes
}

func combine(earlier, next uint64) uint64 { return bits.RotateLeft64(earlier, 21)*3 + next }

func finish(hash uint64) uint32 { return max(uint32(hash>>32), nullHash+1) }

// newKeyIndex indexes the hashes of a file's rows, by a counting sort.
func newKeyIndex(hashes []uint32, groups []int64) *keyIndex {
	width := bits.Len(uint(len(hashes) / rowsPerBucket))
	x := &keyIndex{shift: uint(32 - width), buckets: make([]uint32, 1<<width+1), groups: groups}
	for _, hash := range hashes {
		if hash != nullHash {
			x.buckets[hash>>x.shift]++
		}
	}
	var rows uint32
	for i, count := range x.buckets {
		rows += count
		x.buckets[i] = rows
	}
	x.tags, x.positions = make([]uint16, rows), make([]uint32, rows)
	for position := len(hashes) - 1; position >= 0; position-- {
		if hash := hashes[position]; hash != nullHash {
			bucket := &x.buckets[hash>>x.shift]
			*bucket--
			x.tags[*bucket], x.positions[*bucket] = uint16(hash), uint32(position)
		}
	}
	return x
}

func (x *keyIndex) size() int64 {
	return int64(128 + 4*len(x.buckets) + 6*len(x.positions) + 8*len(x.groups))
}

// find appends the rows that may have a hash. It reports false if that would make more than most.
func (x *keyIndex) find(rows []int64, hash uint32, most int) ([]int64, bool) {
	bucket := hash >> x.shift
	for i := x.buckets[bucket]; i < x.buckets[bucket+1]; i++ {
		if x.tags[i] != uint16(hash) {
			continue
		}
		if len(rows) >= most {
			return nil, false
		}
		rows = append(rows, int64(x.positions[i]))
	}
	return rows, true
}
