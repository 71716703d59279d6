package spill

import (
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Buffer keeps rows in the order in which they were appended. One goroutine fills it; after Blocks
// has been called any number may load them. Once the budget refuses it, all its rows go to the file.
type Buffer struct {
	// RowOverhead is reserved with each row in memory, for what the owner will build on them.
	RowOverhead int64
	// OnFull, unless nil, is called in place of spilling. It must empty the buffer with Reset.
	OnFull func() error

	space   *Space
	types   []*vector.Type
	memory  memory.Reservation
	blocks  []Block
	tail    *vector.Batch // rows too few for a block
	appends int           // to tail since it was made
	tag     int
	rows    int
	bytes   int64
	spilled bool
	scratch []byte
}

// NewBuffer returns an empty buffer of rows with these types.
func (s *Space) NewBuffer(types []*vector.Type) *Buffer {
	return &Buffer{space: s, types: types, memory: s.Reserve("buffering rows")}
}

// NewFileBuffer returns an empty buffer whose rows go straight to the file.
func (s *Space) NewFileBuffer(types []*vector.Type) *Buffer {
	b := s.NewBuffer(types)
	b.spilled = true
	return b
}

// Rows returns how many rows the buffer holds.
func (b *Buffer) Rows() int { return b.rows }

// Spilled reports whether the rows are in the file.
func (b *Buffer) Spilled() bool { return b.spilled }

// SetTag labels the blocks of the rows that follow.
func (b *Buffer) SetTag(tag int) error {
	err := b.sealTail()
	b.tag = tag
	return err
}

// Append copies the rows of batch.
func (b *Buffer) Append(batch *vector.Batch) error {
	return b.AppendRows(batch, vector.Identity(batch.Len))
}

// AppendRows copies the given rows of batch.
func (b *Buffer) AppendRows(batch *vector.Batch, rows []int32) error {
	for len(rows) > 0 {
		if b.tail == nil {
			b.tail, b.appends = vector.NewBatch(b.types), 0
		}
		n := min(len(rows), b.space.batchSize-b.tail.Len)
		b.tail.AppendRows(batch, rows[:n])
		b.appends++
		b.rows += n
		rows = rows[n:]
		if 2*b.tail.Len >= b.space.batchSize || b.tail.ContentSize() >= b.space.BlockBytes() {
			if err := b.sealTail(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Buffer) sealTail() error {
	if b.tail == nil || b.tail.Len == 0 {
		return nil
	}
	b.blocks = append(b.blocks, Block{Rows: b.tail.Len, Tag: b.tag, batch: b.tail})
	if b.spilled {
		var err error
		b.scratch, err = b.space.evict(b.scratch, &b.blocks[len(b.blocks)-1])
		b.tail.Reset()
		return err
	}
	sealed := &b.blocks[len(b.blocks)-1]
	if b.appends == 1 {
		b.tail = nil
	} else { // a tail that grew has spare room, and the next would make garbage by growing again
		sealed.batch = b.tail.Compact()
		b.tail.Reset()
	}
	b.bytes += sealed.batch.MemorySize() + int64(sealed.Rows)*b.RowOverhead
	if !b.space.forced && b.memory.TryResize(b.bytes) {
		return nil
	}
	if b.OnFull != nil {
		return b.OnFull()
	}
	return b.Spill()
}

// Spill moves the rows to the file, and those to come as well.
func (b *Buffer) Spill() (err error) {
	b.spilled = true
	for i := range b.blocks {
		if block := &b.blocks[i]; block.batch != nil && err == nil {
			b.scratch, err = b.space.evict(b.scratch, block)
		}
	}
	b.bytes = 0
	b.memory.Release()
	return err
}

// Blocks returns every row appended so far. The blocks are valid until Reset.
func (b *Buffer) Blocks() ([]Block, error) {
	err := b.sealTail()
	b.tail, b.scratch = nil, nil
	return b.blocks, err
}

// Each calls visit on the rows, in order.
func (b *Buffer) Each(visit func(*vector.Batch) error) error {
	blocks, err := b.Blocks()
	if err != nil {
		return err
	}
	loader := b.space.NewLoader(b.types)
	for i := range blocks {
		batch, err := loader.Load(&blocks[i])
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Reset empties the buffer and gives back its memory. It may be filled again.
func (b *Buffer) Reset() {
	b.blocks, b.tail, b.rows, b.bytes, b.spilled = nil, nil, 0, 0, false
	b.memory.Release()
}

// Batches returns the batches of blocks from buffers, or false if some are in the file. A caller
// that will not load the blocks again may take the batches apart.
func Batches(blocks []Block) ([]*vector.Batch, bool) {
	batches := make([]*vector.Batch, len(blocks))
	for i := range blocks {
		if batches[i] = blocks[i].batch; batches[i] == nil {
			return nil, false
		}
	}
	return batches, true
}
