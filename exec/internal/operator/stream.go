package operator

import (
	"context"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/vector"
)

type stream = source.Source

// batchesPerMorsel is the size of the morsels of rows that an operator holds.
const batchesPerMorsel = 8

// wrapped is a stream with the morsels of another.
type wrapped struct {
	stream
	wrap func(input source.Reader) (source.Reader, error)
}

func (w *wrapped) NewReader() (source.Reader, error) {
	input, err := w.stream.NewReader()
	if err != nil {
		return nil, err
	}
	reader, err := w.wrap(input)
	if err != nil {
		input.Close()
		return nil, err
	}
	return reader, nil
}

// step turns a batch into another, which may be nil or empty, for one goroutine.
type step func(*vector.Batch) (*vector.Batch, error)

func mapBatches(input stream, newStep func() (step, error)) stream {
	return &wrapped{input, func(input source.Reader) (source.Reader, error) {
		apply, err := newStep()
		return &stepReader{input, apply}, err
	}}
}

type stepReader struct {
	source.Reader
	apply step
}

func (r *stepReader) Next(ctx context.Context) (*vector.Batch, error) {
	for {
		batch, err := r.Reader.Next(ctx)
		if batch == nil || err != nil {
			return nil, err
		}
		if batch, err = r.apply(batch); err != nil {
			return nil, err
		}
		if batch != nil && batch.Len > 0 {
			return batch, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
}

// expander turns a batch into any number of them, for one goroutine.
type expander interface {
	// start takes a batch, which it borrows until next returns nil.
	start(ctx context.Context, batch *vector.Batch) error
	// next returns the following batch, which may be empty, or nil at the end.
	next() (*vector.Batch, error)
	close()
}

func expandBatches(input stream, newExpander func() (expander, error)) stream {
	return &wrapped{input, func(input source.Reader) (source.Reader, error) {
		e, err := newExpander()
		return &expandingReader{Reader: input, expander: e}, err
	}}
}

type expandingReader struct {
	source.Reader
	expander expander
	started  bool
}

func (r *expandingReader) Next(ctx context.Context) (*vector.Batch, error) {
	for ctx.Err() == nil {
		if !r.started {
			batch, err := r.Reader.Next(ctx)
			if batch == nil || err != nil {
				return nil, err
			}
			if err := r.expander.start(ctx, batch); err != nil {
				return nil, err
			}
		}
		batch, err := r.expander.next()
		if r.started = batch != nil; err != nil || r.started && batch.Len > 0 {
			return batch, err
		}
	}
	return nil, ctx.Err()
}

func (r *expandingReader) Close() {
	r.Reader.Close()
	r.expander.close()
}

type closing struct {
	stream
	after func()
}

func onClose(rows stream, after func()) stream { return &closing{rows, after} }

func (c *closing) Close() {
	c.stream.Close()
	c.after()
}

// counted is a stream whose number of morsels is known.
type counted struct {
	morsels   int
	claimed   atomic.Int64
	newReader func(claims) source.Reader
}

func (c *counted) Morsels() int                      { return c.morsels }
func (c *counted) NewReader() (source.Reader, error) { return c.newReader(claims{stream: c}), nil }
func (c *counted) Close()                            {}

// claims is the part of a counted stream's reader that takes morsels.
type claims struct {
	stream *counted
	morsel int
	fresh  bool // Next has not yet been called for the morsel
}

func (c *claims) Claim(context.Context) (int, bool, error) {
	c.morsel, c.fresh = int(c.stream.claimed.Add(1))-1, true
	return c.morsel, c.morsel < c.stream.morsels, nil
}

func (c *claims) Next(context.Context) (*vector.Batch, error) { return nil, nil }
func (c *claims) Close()                                      {}

func noRows() stream {
	return &counted{newReader: func(c claims) source.Reader { return &c }}
}

// producer makes the batch for items [from, to) of something, for one goroutine. It may be empty.
type producer func(ctx context.Context, from, to int) (*vector.Batch, error)

// ranged returns a stream of n items, perBatch at a time.
func ranged(n, perBatch int, newProducer func() producer) stream {
	perMorsel := perBatch * batchesPerMorsel
	return &counted{morsels: (n + perMorsel - 1) / perMorsel, newReader: func(c claims) source.Reader {
		return &rangeReader{claims: c, n: n, perBatch: perBatch, produce: newProducer()}
	}}
}

type rangeReader struct {
	claims
	n, perBatch int
	from        int
	produce     producer
}

func (r *rangeReader) Next(ctx context.Context) (*vector.Batch, error) {
	perMorsel := r.perBatch * batchesPerMorsel
	if r.fresh {
		r.from, r.fresh = r.morsel*perMorsel, false
	}
	for end := min(r.n, (r.morsel+1)*perMorsel); r.from < end; {
		from := r.from
		r.from = min(from+r.perBatch, end)
		if batch, err := r.produce(ctx, from, r.from); err != nil || batch.Len > 0 {
			return batch, err
		}
	}
	return nil, nil
}

// readBlocks returns a stream of blocks, whose columns have these types.
func (x executor) readBlocks(types []*vector.Type, blocks []spill.Block) stream {
	return ranged(len(blocks), 1, func() producer {
		loader := x.space.NewLoader(types)
		return func(_ context.Context, block, _ int) (*vector.Batch, error) { return loader.Load(&blocks[block]) }
	})
}

// iterator yields batches to one goroutine, as pipeline.Serial does.
type iterator interface {
	Next(ctx context.Context) (*vector.Batch, error)
	Close()
}

// iterated returns a stream of n morsels, each of which is an iterator that its reader opens.
func iterated(n int, open func(ctx context.Context, morsel int) (iterator, error)) stream {
	return &counted{morsels: n, newReader: func(c claims) source.Reader { return &iteratorReader{claims: c, open: open} }}
}

// byPartition is iterated for morsels that are streams.
func byPartition(n int, open func(ctx context.Context, part int) (stream, error)) stream {
	return iterated(n, func(ctx context.Context, part int) (iterator, error) {
		rows, err := open(ctx, part)
		if err != nil {
			return nil, err
		}
		return pipeline.NewSerial(rows, 1, 0, false), nil
	})
}

type iteratorReader struct {
	claims
	open    func(ctx context.Context, morsel int) (iterator, error)
	current iterator
}

func (r *iteratorReader) Next(ctx context.Context) (*vector.Batch, error) {
	if r.fresh {
		current, err := r.open(ctx, r.morsel)
		if err != nil {
			return nil, err
		}
		r.current, r.fresh = current, false
	}
	batch, err := r.current.Next(ctx)
	if batch == nil {
		r.Close()
	}
	return batch, err
}

func (r *iteratorReader) Close() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
}

// countUp returns from, from+1, … to-1 in buffer.
func countUp(buffer []int32, from, to int) []int32 {
	buffer = vector.Sized(buffer, to-from)
	for i := range buffer {
		buffer[i] = int32(from + i)
	}
	return buffer
}

// count is 1 for true. The compiler makes it without a branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// rowsWhere returns, in buffer, the positions at which flags has the wanted value.
func rowsWhere(buffer []int32, flags []bool, wanted bool) []int32 {
	buffer = vector.Sized(buffer, len(flags))
	n := 0
	for row, flag := range flags {
		buffer[n] = int32(row)
		n += count(flag == wanted)
	}
	return buffer[:n]
}

// cleared returns n zero values, in s if it is large enough.
func cleared[T any](s []T, n int) []T {
	s = vector.Sized(s, n)
	clear(s)
	return s
}

// pick returns the items at positions, in buffer.
func pick[T any, P int | int32](buffer, items []T, positions []P) []T {
	buffer = vector.Sized(buffer, len(positions))
	for i, position := range positions {
		buffer[i] = items[position]
	}
	return buffer
}

// selection narrows batches to some of their rows, for one goroutine.
type selection struct {
	out vector.Batch
}

// of returns the given rows of batch, which ascend.
func (s *selection) of(batch *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == batch.Len {
		return batch
	}
	s.out.Gather(batch, rows)
	return &s.out
}
