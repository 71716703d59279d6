package parquet

import (
	"math/bits"
	"sync"
)

// slack is spare capacity after a buffer's contents. Decompressors run faster with it.
const slack = 64

const (
	smallestBuffer = 12 // as a power of two
	largestPooled  = 24
)

var bufferPools [largestPooled + 1]sync.Pool

// buffer is reusable memory that comes from a pool. The zero buffer is empty.
type buffer struct {
	bytes *[]byte
}

// sized returns n bytes of unspecified contents, and ends the loan of those it returned before.
func (b *buffer) sized(n int) []byte {
	if b.bytes == nil || len(*b.bytes) < n+slack {
		b.release()
		class := max(bits.Len(uint(n+slack-1)), smallestBuffer)
		size := n + slack
		if class <= largestPooled {
			b.bytes, _ = bufferPools[class].Get().(*[]byte)
			size = 1 << class
		}
		if b.bytes == nil {
			b.bytes = new(make([]byte, size))
		}
	}
	return (*b.bytes)[: n : n+slack]
}

func (b *buffer) holds(n int) bool { return b.bytes != nil && len(*b.bytes) >= n+slack }

func (b *buffer) release() {
	if b.bytes != nil && len(*b.bytes) <= 1<<largestPooled {
		bufferPools[bits.Len(uint(len(*b.bytes)-1))].Put(b.bytes)
	}
	b.bytes = nil
}
