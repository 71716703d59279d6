package operator

import (
	"context"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/exec/internal/order"
	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func (x executor) openSort(ctx context.Context, n *plan.Sort, hints []hint) (stream, error) {
	columns := n.Input.Columns()
	input := layoutOf(columns)
	keys, types := input.addKeys(n.Keys), input.types()
	var c collector = x.newSorter(types, keys)
	width := len(types)
	if n.Top > 0 {
		hints = nil
	}
	if n.Top > 0 && len(keys) > 0 && n.Top <= min(maxTop, x.space.Limit()/topBytesPerRow) {
		top := x.newTopN(types, keys, int(n.Top))
		if column, ok := columnBehind(n.Keys[0].Expr); ok && hasBounds(column.Type) {
			hints = []hint{{column, top.advice}}
		}
		c, width = top, width+1
	}
	rows, err := x.openComputed(ctx, n.Input, hints, input.exprs)
	if err == nil {
		rows, err = x.collect(ctx, rows, c)
	}
	if err != nil {
		return nil, err
	}
	if _, ok := c.(*sorter); ok && n.Top > 0 {
		rows = x.limit(rows, 0, n.Top)
	}
	return firstColumns(rows, len(columns), width), nil
}

// hasBounds reports whether scans can compare values of a type with a bound.
func hasBounds(t *vector.Type) bool {
	return t.Layout() == vector.IntLayout || t.Kind.IsFloat() || t.Kind == vector.String
}

// sorter sorts in memory if it can, and then ties keep the order of the input. Otherwise each
// worker writes a sorted run whenever its memory is full, and the runs are merged.
type sorter struct {
	gathering
	keys []order.Key

	mu   sync.Mutex
	runs [][]spill.Block
}

func (x executor) newSorter(types []*vector.Type, keys []order.Key) *sorter {
	return &sorter{gathering: gathering{x: x, types: types, rowOverhead: order.BytesPerRow}, keys: keys}
}

func (s *sorter) newSink() (pipeline.Sink, error) {
	return &sortSink{bufferSink: bufferSink{s.newBuffer()}, sorter: s}, nil
}

type sortSink struct {
	bufferSink
	sorter *sorter
}

func (s *sortSink) Write(ctx context.Context, batch *vector.Batch) error {
	if s.buffer.OnFull == nil {
		s.buffer.OnFull = func() error { return s.sorter.writeRun(ctx, s.buffer) }
	}
	return s.buffer.Append(batch)
}

// writeRun empties a buffer into sorted runs.
func (s *sorter) writeRun(ctx context.Context, buffer *spill.Buffer) error {
	defer buffer.Reset()
	blocks, err := buffer.Blocks()
	if err != nil {
		return err
	}
	batches, _ := spill.Batches(blocks)
	for len(batches) > 0 && err == nil {
		n := len(batches)
		for n > 1 && !fitOneBatch(s.types, batches[:n]) {
			n /= 2
		}
		err = s.writeBatches(ctx, batches[:n])
		batches = batches[n:]
	}
	return err
}

func (s *sorter) writeBatches(ctx context.Context, batches []*vector.Batch) error {
	all, rows, err := s.sort(ctx, s.x.alone(), batches)
	if err != nil {
		return err
	}
	run := s.newRun()
	rowsPerBlock := s.x.space.BlockBytes()*int64(all.Len)/max(1, all.ContentSize()) + 1
	for chunk := range slices.Chunk(rows, int(min(rowsPerBlock, int64(s.x.batchSize)))) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := run.AppendRows(all, chunk); err != nil {
			return err
		}
	}
	return s.addRun(run)
}

func (s *sorter) sort(ctx context.Context, x executor, batches []*vector.Batch) (*vector.Batch, []int32, error) {
	all, err := x.concat(ctx, s.types, batches)
	if err != nil {
		return nil, nil, err
	}
	rows, err := new(order.Sorter).Sort(ctx, all, s.keys, x.threads)
	return all, rows, err
}

func (s *sorter) newRun() *spill.Buffer { return s.x.space.NewFileBuffer(s.types) }

func (s *sorter) addRun(run *spill.Buffer) error {
	blocks, err := run.Blocks()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, blocks)
	return err
}

func (s *sorter) result(ctx context.Context) (stream, error) {
	all, rows, err := s.sortInMemory(ctx)
	if all != nil || err != nil {
		return s.x.readPermuted(all, rows), err
	}
	return s.mergeRuns(ctx)
}

// sortInMemory returns all rows and their order. If they do not fit it returns nil, and they are in runs.
func (s *sorter) sortInMemory(ctx context.Context) (*vector.Batch, []int32, error) {
	blocks, err := s.blocks()
	if err != nil {
		return nil, nil, err
	}
	if batches, _ := spill.Batches(blocks); len(s.runs) == 0 && fitOneBatch(s.types, batches) {
		return s.sort(ctx, s.x, batches)
	}
	return nil, nil, pipeline.Each(ctx, len(s.buffers), s.x.threads, func(ctx context.Context, i int) error {
		return s.writeRun(ctx, s.buffers[i])
	})
}

// readPermuted returns a stream of the given rows of all.
func (x executor) readPermuted(all *vector.Batch, rows []int32) stream {
	return ranged(len(rows), x.batchSize, func() producer {
		var out vector.Batch
		return func(_ context.Context, from, to int) (*vector.Batch, error) {
			out.Gather(all, rows[from:to])
			return &out, nil
		}
	})
}
