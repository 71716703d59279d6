package window

import (
	"math/bits"
	"sort"
)

// bitset is a set of rows. A nil one holds every row.
type bitset struct {
	len   int
	words []uint64
	ranks []int32 // the members before each word, once indexed
}

func (b *bitset) append(flags []bool) {
	for len(b.words) <= (b.len+len(flags))/64 {
		b.words = append(b.words, 0)
	}
	for i, flag := range flags {
		var bit uint64
		if flag {
			bit = 1
		}
		row := uint(b.len + i)
		b.words[row/64] |= bit << (row % 64)
	}
	b.len += len(flags)
}

func (b *bitset) index() {
	b.ranks = make([]int32, len(b.words)+1)
	for i, word := range b.words {
		b.ranks[i+1] = b.ranks[i] + int32(bits.OnesCount64(word))
	}
}

func (b *bitset) has(row int32) bool {
	return b == nil || b.words[uint32(row)/64]>>(uint32(row)%64)&1 != 0
}

// next returns the first member from row on, or the number of rows.
func (b *bitset) next(row int32) int32 {
	for ; int(row) < b.len; row = row/64*64 + 64 {
		if word := b.words[row/64] >> (row % 64); word != 0 {
			return row + int32(bits.TrailingZeros64(word))
		}
	}
	return int32(b.len)
}

// rank returns how many members lie before row.
func (b *bitset) rank(row int32) int64 {
	if b == nil {
		return int64(row)
	}
	return int64(b.ranks[row/64]) + int64(bits.OnesCount64(b.words[row/64]&(1<<(row%64)-1)))
}

// member returns the member with the given rank, or the number of rows if there are too few.
func (b *bitset) member(rank int64) int32 {
	if b == nil {
		return int32(rank)
	}
	i := sort.Search(len(b.words), func(i int) bool { return int64(b.ranks[i+1]) > rank })
	if i == len(b.words) {
		return int32(b.len)
	}
	word := b.words[i]
	for range rank - int64(b.ranks[i]) {
		word &= word - 1
	}
	return int32(i*64 + bits.TrailingZeros64(word))
}
