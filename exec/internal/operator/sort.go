package operator

import (
	"context"
	"sync"

	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/order"
	"github.com/icebergsql/icebergsql/internal/parallel"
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
	keys  []order.Key
	sinks []*sortSink

	mu   sync.Mutex
	runs [][]spill.Block
}

func (x executor) newSorter(types []*vector.Type, keys []order.Key) *sorter {
	return &sorter{gathering: gathering{x: x, types: types, rowOverhead: order.BytesPerRow}, keys: keys}
}

func (s *sorter) newSink() (pipeline.Sink, error) {
	sink := &sortSink{bufferSink: bufferSink{s.newBuffer()}, owner: s, memory: s.x.space.Reserve("a sort")}
	s.sinks = append(s.sinks, sink)
	return sink, nil
}

func (s *sorter) close() {
	s.gathering.close()
	for _, sink := range s.sinks {
		sink.release()
	}
}

// sortSink fills its buffer until that is first refused memory. From then on it uses one batch for
// run after run: garbage would let the heap grow to twice the budget.
type sortSink struct {
	bufferSink
	owner *sorter

	memory   memory.Reservation
	reused   *vector.Batch
	capacity int64 // of a run, in bytes
	sorter   order.Sorter
}

func (s *sortSink) Write(ctx context.Context, batch *vector.Batch) error {
	if s.reused == nil {
		s.buffer.OnFull = func() error { return s.emptyBuffer(ctx) }
		return s.buffer.Append(batch)
	}
	s.reused.Append(batch)
	size := sizeToSort(s.reused)
	if size+size/int64(s.reused.Len)*int64(batch.Len) < max(s.capacity, s.owner.leastRun()) {
		return nil
	}
	if larger := 2 * max(s.capacity, size); !s.owner.x.space.Forced() && larger < maxColumnBytes && s.memory.TryResize(larger) {
		s.capacity = larger // others have given memory back
		return nil
	}
	return s.writeRun(ctx)
}

func sizeToSort(batch *vector.Batch) int64 {
	return batch.ContentSize() + order.BytesPerRow*int64(batch.Len)
}

// emptyBuffer moves the buffer's rows to sorted runs.
func (s *sortSink) emptyBuffer(ctx context.Context) error {
	blocks, err := s.buffer.Blocks()
	if err == nil {
		err = s.writeRun(ctx)
	}
	batches, _ := spill.Batches(blocks)
	for len(batches) > 0 && err == nil {
		n := len(batches)
		for n > 1 && !fitOneBatch(s.owner.types, batches[:n]) {
			n /= 2
		}
		if s.reused, err = s.owner.x.alone().concat(ctx, s.owner.types, batches[:n]); err == nil {
			s.capacity, batches = min(sizeToSort(s.reused), maxColumnBytes), batches[n:]
			err = s.writeRun(ctx)
		}
	}
	s.buffer.Reset()
	wanted := s.capacity
	for !s.memory.TryResize(s.capacity) {
		s.capacity = s.capacity * 15 / 16
	}
	if s.capacity < wanted*3/4 {
		s.reused, s.sorter = vector.NewBatch(s.owner.types), order.Sorter{}
	}
	return err
}

// writeRun empties the reused batch into a run.
func (s *sortSink) writeRun(ctx context.Context) error {
	all, x := s.reused, s.owner.x
	if all == nil || all.Len == 0 {
		return nil
	}
	defer all.Reset()
	rows, err := s.sorter.Sort(ctx, all, s.owner.keys, 1)
	if err != nil {
		return err
	}
	run := s.owner.newRun()
	rowsPerBlock := x.space.BlockBytes()*int64(all.Len)/max(1, all.ContentSize()) + 1
	x.batchSize = int(min(rowsPerBlock, int64(x.batchSize)))
	if err := x.eachOf(ctx, x.readPermuted(all, rows), run.Append); err != nil {
		return err
	}
	return s.owner.addRun(run)
}

func (s *sortSink) release() {
	s.reused, s.sorter = nil, order.Sorter{}
	s.memory.Release()
}

// leastRun is the size of run that is made even when others hold all the memory.
func (s *sorter) leastRun() int64 { return s.x.space.BlockBytes() * int64(count(!s.x.space.Forced())) }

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
		all, err := s.x.concat(ctx, s.types, batches)
		if err != nil {
			return nil, nil, err
		}
		rows, err := new(order.Sorter).Sort(ctx, all, s.keys, s.x.threads)
		return all, rows, err
	}
	return nil, nil, parallel.For(ctx, len(s.sinks), s.x.threads, func(ctx context.Context, i int) error {
		defer s.sinks[i].release()
		return s.sinks[i].emptyBuffer(ctx)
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
