// Package rowsort orders the rows of columns that are in memory, for writing sorted files. It moves
// only row numbers, by radix sort on one key at a time, and is stable.
package rowsort

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Key is a flat column to sort by.
type Key struct {
	Values                 *vector.Vector
	Descending, NullsFirst bool
}

const (
	fewRows      = 48 // below this, comparing is faster than counting
	prefixBytes  = 7  // of a string in one rank; the eighth byte tells its length
	deepestBytes = 10 * prefixBytes
	digitBits    = 11
)

var sorters = sync.Pool{New: func() any { return new(sorter) }}

// Order returns the numbers of count rows in the order of their keys, or nil if that is as they are.
func Order(count int, keys []Key) []int32 {
	s := sorters.Get().(*sorter)
	defer sorters.Put(s)
	s.packed, s.spare = vector.Sized(s.packed, count), vector.Sized(s.spare, count)
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i)
	}
	if s.sort(rows, keys); slices.IsSorted(rows) {
		return nil
	}
	return rows
}

// sorter's scratch space lines up with the rows that it sorts.
type sorter struct {
	packed, spare []uint64
}

func (s sorter) part(from, to int) sorter { return sorter{s.packed[from:to], s.spare[from:to]} }

func (s sorter) sort(rows []int32, keys []Key) {
	if len(keys) == 0 || len(rows) < 2 {
		return
	}
	key := keys[0]
	if !key.Values.HasNulls() {
		s.sortValues(rows, keys, 0)
		return
	}
	front, back := 0, 0
	for _, row := range rows {
		if key.Values.Nulls[row] == key.NullsFirst {
			rows[front] = row
			front++
		} else {
			s.spare[back] = uint64(row)
			back++
		}
	}
	for i, row := range s.spare[:back] {
		rows[front+i] = int32(row)
	}
	nulls, values := rows[:front], rows[front:]
	if !key.NullsFirst {
		nulls, values = values, nulls
	}
	s.part(0, len(nulls)).sort(nulls, keys[1:])
	s.part(0, len(values)).sortValues(values, keys, 0)
}

// sortValues sorts rows whose first key is not null and, if it is bytes, agrees before offset.
func (s sorter) sortValues(rows []int32, keys []Key, offset int) {
	key := keys[0]
	if len(rows) < fewRows || key.Values.IsWide() || offset >= deepestBytes {
		slices.SortStableFunc(rows, func(a, b int32) int { return Compare(keys, int(a), keys, int(b)) })
		return
	}
	key.rank(s.packed, rows, offset)
	low := slices.Min(s.packed)
	span := bits.Len64(slices.Max(s.packed) - low)
	// The top 32 bits of each rank share a word with its row. Rows that tie on them go round again.
	dropped := max(0, span-32)
	inOrder := slices.IsSorted(s.packed)
	for i, rank := range s.packed {
		s.packed[i] = (rank-low)>>dropped<<32 | uint64(rows[i])
	}
	if !inOrder {
		s.radixSort(span - dropped)
		for i, word := range s.packed {
			rows[i] = int32(word)
		}
	}
	isBytes := key.Values.Type.Layout() == vector.BytesLayout
	if dropped == 0 && !isBytes && len(keys) == 1 {
		return
	}
	for from, to := 0, 0; from < len(rows); from = to {
		for to = from + 1; to < len(rows) && s.packed[to]>>32 == s.packed[from]>>32; {
			to++
		}
		switch tied := rows[from:to]; {
		case len(tied) == 1:
		case dropped > 0:
			s.part(from, to).sortValues(tied, keys, offset)
		case isBytes && int(key.Values.Spans[tied[0]].Len) > offset+prefixBytes:
			s.part(from, to).sortValues(tied, keys, offset+prefixBytes)
		default:
			s.part(from, to).sort(tied, keys[1:])
		}
	}
}

// radixSort orders packed by the lowest keyBits of its upper halves.
func (s sorter) radixSort(keyBits int) {
	passes := (keyBits + digitBits - 1) / digitBits
	width := (keyBits + passes - 1) / passes
	mask := uint64(1)<<width - 1
	from, to := s.packed, s.spare
	for pass := range passes {
		shift := uint(32+pass*width) & 63
		var next [1 << digitBits]int32
		for _, word := range from {
			next[word>>shift&mask%(1<<digitBits)]++
		}
		position := int32(0)
		for digit, count := range next[:mask+1] {
			next[digit], position = position, position+count
		}
		for _, word := range from {
			digit := word >> shift & mask % (1 << digitBits)
			to[next[digit]] = word
			next[digit]++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(s.packed, from)
	}
}

// rank fills out with unsigned numbers that order as the rows do.
func (k Key) rank(out []uint64, rows []int32, offset int) {
	const signBit = 1 << 63
	v := k.Values
	switch v.Type.Layout() {
	case vector.IntLayout:
		for i, row := range rows {
			out[i] = uint64(v.Ints[row]) ^ signBit
		}
	case vector.FloatLayout:
		for i, row := range rows {
			out[i] = floatRank(v.Floats[row])
		}
	case vector.BoolLayout:
		for i, row := range rows {
			if out[i] = 0; v.Bools[row] {
				out[i] = 1
			}
		}
	default:
		for i, row := range rows {
			var prefix [8]byte
			rest := v.Bytes(int(row))[offset:]
			copy(prefix[:prefixBytes], rest)
			prefix[prefixBytes] = byte(min(len(rest), prefixBytes+1))
			out[i] = binary.BigEndian.Uint64(prefix[:])
		}
	}
	if k.Descending {
		for i := range out {
			out[i] = ^out[i]
		}
	}
}

func floatRank(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63
}

// Compare orders row a of some keys and row b of others like them.
func Compare(keys []Key, a int, others []Key, b int) int {
	for i, key := range keys {
		order := vector.Compare(key.Values, a, others[i].Values, b)
		if order == 0 {
			continue
		}
		reversed := key.Descending
		if key.Values.IsNull(a) || others[i].Values.IsNull(b) {
			reversed = key.NullsFirst
		}
		if reversed {
			return -order
		}
		return order
	}
	return 0
}
