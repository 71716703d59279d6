package parquetwrite

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

const bloomBlockSize = 32

var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// bloomFilter returns a split-block filter, with its header, of the values at the given positions.
func bloomFilter(v *values, positions []int32, falsePositives float64, maxSize int) []byte {
	wanted := -float64(len(positions)) / math.Log(1-math.Pow(falsePositives, 1.0/8))
	size := 1 << bits.Len(uint(max(min(wanted, 1<<27), bloomBlockSize))-1)
	for size > max(maxSize, bloomBlockSize) {
		size /= 2
	}
	var t thrift
	t.body(func() {
		t.i32(1, size)
		for union := 2; union <= 4; union++ { // BLOCK, XXHASH and UNCOMPRESSED are each a first member
			t.nested(union, func() { t.nested(1, nil) })
		}
	})
	out := append(t.out, make([]byte, size)...)
	filter, blocks, scratch := out[len(t.out):], uint64(size/bloomBlockSize), make([]byte, 8)
	for _, position := range positions {
		hash := xxhash.Sum64(v.raw(int(position), scratch))
		block := filter[(hash>>32*blocks>>32)*bloomBlockSize:][:bloomBlockSize]
		for i, salt := range bloomSalts {
			word := block[4*i:]
			binary.LittleEndian.PutUint32(word, binary.LittleEndian.Uint32(word)|1<<(uint32(hash)*salt>>27))
		}
	}
	return out
}
