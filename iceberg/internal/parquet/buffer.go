package parquet

import (
	"math/bits"
	"sync"

	"github.com/icebergsql/icebergsql/internal/memory"
)

// slack is spare capacity after a buffer's contents. Decompressors run faster with it.
const slack = 64

const (
	smallestBuffer = 12 // as a power of two
	largestPooled  = 24
)

var bufferPools [largestPooled + 1]sync.Pool

// charge is what some memory has taken of a file's account.
type charge struct {
	account *memory.Account
	held    int64
}

// raise is called before the memory grows to so many bytes. It spares the budget a call for a few.
func (c *charge) raise(f *Fetch, bytes int64) error {
	const few = 32 << 10
	if bytes <= c.held+few {
		return nil
	}
	if err := f.file.Memory.Hold(f.ctx, "decoding a page", bytes-c.held); err != nil {
		return err
	}
	c.account, c.held = f.file.Memory, bytes
	return nil
}

// tryRaise is raise for memory that the caller can do without.
func (c *charge) tryRaise(f *Fetch, bytes int64) bool {
	if !f.file.Memory.TryHold(bytes - c.held) {
		return false
	}
	c.account, c.held = f.file.Memory, bytes
	return true
}

func (c *charge) drop() {
	c.account.Drop(c.held)
	c.held = 0
}

// buffer is reusable memory that comes from a pool. The zero buffer is empty.
type buffer struct {
	bytes *[]byte
	charge
}

// bufferSize returns how large a buffer for n bytes is made.
func bufferSize(n int) int {
	if class := max(bits.Len(uint(n+slack-1)), smallestBuffer); class <= largestPooled {
		return 1 << class
	}
	return n + slack
}

// sized returns n bytes of unspecified contents, and ends the loan of those it returned before.
func (b *buffer) sized(n int) []byte {
	if !b.holds(n) {
		b.recycle()
		size := bufferSize(n)
		if size <= 1<<largestPooled {
			b.bytes, _ = bufferPools[bits.Len(uint(size-1))].Get().(*[]byte)
		}
		if b.bytes == nil {
			b.bytes = new(make([]byte, size))
		}
	}
	return (*b.bytes)[: n : n+slack]
}

// charged is sized, after the memory has been charged.
func (b *buffer) charged(f *Fetch, n int) ([]byte, error) {
	if err := b.raise(f, int64(bufferSize(n))); err != nil {
		return nil, err
	}
	return b.sized(n), nil
}

func (b *buffer) holds(n int) bool { return b.bytes != nil && len(*b.bytes) >= n+slack }

func (b *buffer) release() {
	b.recycle()
	b.drop()
}

func (b *buffer) recycle() {
	if b.bytes != nil && len(*b.bytes) <= 1<<largestPooled {
		bufferPools[bits.Len(uint(len(*b.bytes)-1))].Put(b.bytes)
	}
	b.bytes = nil
}
