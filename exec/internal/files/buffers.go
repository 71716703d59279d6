package files

import (
	"context"
	"strings"

	"github.com/icebergsql/icebergsql/internal/memory"
)

const (
	blockSize       = 1 << 18
	remoteReadAhead = 8 << 20
	longestRecord   = 64 << 20
	largestWindow   = 128 << 20 // of zstd
	// readerBytes is about what one reader holds: a block, its cells and their values.
	// A chunk that is longer than this is decoded while the other readers wait.
	readerBytes = 8 * blockSize
	// recordCopies is how often a long record is held: as it grows, as it is read, and as values.
	recordCopies = 4
	// valueBytes is about what a value takes in a growing vector, and parsedBytes while it is parsed whole.
	valueBytes, parsedBytes = 24, 256
)

// buffers charges one pass over text files to memory_limit. A small limit makes it read ahead less and
// decode on fewer threads. Only a long record can make it wait for other statements.
type buffers struct {
	readers   int
	readAhead int64

	account *memory.Account
	held    int64
	longest int64 // the largest buffer that there is room for
}

func newBuffers(account *memory.Account, threads int) *buffers {
	share := account.Limit() / 8
	b := &buffers{account: account, longest: readerBytes}
	b.readers, b.readAhead = max(min(threads, int(share/readerBytes)), 1), max(min(remoteReadAhead, share/2), blockSize)
	b.held = int64(b.readers)*readerBytes + b.readAhead
	if !account.TryHold(b.held) {
		b.readers, b.readAhead, b.held = 1, blockSize, readerBytes
		account.Note(b.held)
	}
	return b
}

// makeRoom is called before a buffer grows to size bytes.
func (b *buffers) makeRoom(ctx context.Context, size int64) error {
	if size <= b.longest {
		return nil
	}
	if more := recordCopies * (size - b.longest); b.account.TryHold(more) {
		b.held, b.longest = b.held+more, size
		return nil
	}
	// Room for the longest record is taken at once, since statements that each held a part of it would wait
	// for one another. It is never most of the limit, so that any limit lets one statement read such a record.
	const least = 48 << 20
	all := min(recordCopies*longestRecord, max(b.account.Limit()/8*3, least))
	if err := b.account.Hold(ctx, "a long record of a text file", all); err != nil {
		return err
	}
	b.held, b.longest = b.held+all, largestWindow
	return nil
}

func (b *buffers) release() {
	b.account.Drop(b.held)
	b.held = 0
}

// valueRoom charges the nested values of one reader's batch, which may take far more room than their text.
type valueRoom struct {
	ctx           context.Context
	account       *memory.Account
	pending, held int64
	refused       bool
}

func (r *valueRoom) take(bytes int64) error {
	r.pending += bytes
	if r.pending < readerBytes {
		return nil
	}
	err := r.ctx.Err()
	if err == nil {
		err = r.account.Hold(r.ctx, "a nested value in a text file", r.pending)
	}
	if err != nil {
		r.refused = true
		return err
	}
	r.held, r.pending = r.held+r.pending, 0
	return nil
}

// takeForParsing takes room for all the parts of a long text at once.
func (r *valueRoom) takeForParsing(text string) error {
	if len(text) < blockSize {
		return nil
	}
	return r.take(int64(strings.Count(text, ",")) * parsedBytes)
}

func (r *valueRoom) release() {
	r.account.Drop(r.held)
	r.held, r.pending = 0, 0
}
