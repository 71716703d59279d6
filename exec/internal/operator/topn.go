package operator

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/order"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// maxTop is the most rows for which a top-N replaces a sort.
	maxTop = 1 << 17
	// topBytesPerRow of memory_limit are asked for too, because only a top-N of very large rows spills.
	topBytesPerRow = 8 << 10
	// assuredTop is how much a worker keeps, whatever the budget says, before it does.
	assuredTop = 8 << 20
)

// topN keeps the first rows in some order. Ties go to the row that came first, so that the pages
// of a query agree with each other. For that it adds a column, the row's morsel.
type topN struct {
	x      executor
	types  []*vector.Type
	keys   []order.Key
	top    int
	advice *topAdvice
	sinks  []*topSink
	// overflow takes rows that do not fit in memory, and then all the others.
	overflow *sorter
}

func (x executor) newTopN(types []*vector.Type, keys []order.Key, top int) *topN {
	tagged := append(slices.Clip(types), vector.BigIntType)
	return &topN{
		x: x, types: tagged, keys: keys, top: top,
		overflow: x.newSorter(tagged, append(slices.Clip(keys), order.Key{Column: len(types)})),
		advice:   &topAdvice{descending: keys[0].Descending, nullsFirst: keys[0].NullsFirst},
	}
}

func (t *topN) newSink() (pipeline.Sink, error) {
	sink := &topSink{topN: t, kept: vector.NewBatch(t.types), spare: vector.NewBatch(t.types), memory: t.x.space.Reserve("ORDER BY with LIMIT")}
	t.sinks = append(t.sinks, sink)
	var err error
	sink.overflowing, err = t.overflow.newSink()
	return sink, err
}

func (t *topN) result(ctx context.Context) (stream, error) {
	if slices.ContainsFunc(t.sinks, func(s *topSink) bool { return s.overflowed }) {
		return t.sortAll(ctx)
	}
	first := t.sinks[0]
	for _, other := range t.sinks[1:] {
		first.kept.Append(other.kept)
	}
	rows, err := first.sorter.Sort(ctx, first.kept, t.overflow.keys, t.x.threads)
	return t.x.readPermuted(first.kept, rows[:min(len(rows), t.top)]), err
}

func (t *topN) sortAll(ctx context.Context) (stream, error) {
	for _, sink := range t.sinks {
		if err := sink.empty(ctx); err != nil {
			return nil, err
		}
		if err := sink.overflowing.Finish(ctx); err != nil {
			return nil, err
		}
	}
	rows, err := t.overflow.result(ctx)
	if err != nil {
		return nil, err
	}
	return t.x.limit(rows, 0, int64(t.top)), nil
}

func (t *topN) close() {
	t.overflow.close()
	for _, sink := range t.sinks {
		sink.memory.Release()
	}
}

type topSink struct {
	*topN
	memory      memory.Reservation
	kept, spare *vector.Batch
	bounded     bool // kept begins with top rows in order
	sorter      order.Sorter
	overflowing pipeline.Sink
	overflowed  bool

	morsel     int
	morselCopy vector.Vector
	tagged     vector.Batch
	flat       vector.Vector
	rows       []int32
}

func (s *topSink) Begin(morsel int) error {
	s.morsel = morsel
	return nil
}

func (s *topSink) Write(ctx context.Context, batch *vector.Batch) error {
	rows := vector.Identity(batch.Len)
	if s.bounded {
		if rows = s.contenders(batch); len(rows) == 0 {
			return nil
		}
	}
	s.morselCopy.SetConstant(vector.BigIntValue(int64(s.morsel)), batch.Len)
	s.tagged.Columns = append(append(s.tagged.Columns[:0], batch.Columns...), &s.morselCopy)
	s.kept.AppendRows(&s.tagged, rows)
	if s.kept.Len >= 2*s.top || !s.bounded && s.kept.Len >= s.top {
		if err := s.trim(ctx); err != nil {
			return err
		}
	}
	size := s.kept.MemorySize() + s.spare.MemorySize()
	isWide := size > assuredTop && size > topBytesPerRow/4*int64(s.kept.Len)
	if !isWide {
		return s.memory.Resize(ctx, size)
	}
	if !s.overflowed && s.memory.TryResize(2*size) { // the buffers are there twice as they grow
		return nil
	}
	return s.empty(ctx)
}

// empty moves the rows that are kept to the sorter.
func (s *topSink) empty(ctx context.Context) error {
	kept := s.kept
	s.kept, s.spare, s.bounded, s.overflowed = vector.NewBatch(s.types), vector.NewBatch(s.types), false, true
	defer s.memory.Release()
	rows := s.x.readPermuted(kept, vector.Identity(kept.Len))
	return s.x.eachOf(ctx, rows, func(batch *vector.Batch) error { return s.overflowing.Write(ctx, batch) })
}

// contenders returns the rows that come before the worst one wanted so far.
func (s *topSink) contenders(batch *vector.Batch) []int32 {
	key, worst := s.keys[0], s.top-1
	v, bound := batch.Columns[key.Column].Flat(&s.flat), s.kept.Columns[key.Column]
	s.rows = vector.Sized(s.rows, batch.Len)
	n := 0
	switch layout := v.Type.Layout(); {
	case bound.IsNull(worst) || v.HasNulls() && key.NullsFirst || v.IsWide() || bound.IsWide():
		n = copy(s.rows, vector.Identity(batch.Len))
	case layout == vector.IntLayout:
		n = notBeyond(s.rows, v.Ints, bound.Ints[worst], key.Descending)
	case layout == vector.FloatLayout:
		n = notBeyond(s.rows, v.Floats, bound.Floats[worst], key.Descending)
	case layout == vector.BytesLayout:
		limit := bound.Text(worst)
		for row := range v.Len {
			s.rows[n] = int32(row)
			n += count(key.Descending && v.Text(row) >= limit || !key.Descending && v.Text(row) <= limit)
		}
	default:
		n = copy(s.rows, vector.Identity(batch.Len))
	}
	return slices.DeleteFunc(s.rows[:n], func(row int32) bool {
		return order.Compare(s.keys, batch, int(row), s.kept, worst) >= 0
	})
}

// notBeyond writes to rows the positions of values that do not plainly come after limit, and
// returns how many. NaN is never plain.
func notBeyond[T int64 | float64](rows []int32, values []T, limit T, descending bool) (n int) {
	for row, value := range values {
		if descending && value < limit || !descending && value > limit {
			continue
		}
		rows[n] = int32(row)
		n++
	}
	return n
}

func (s *topSink) trim(ctx context.Context) error {
	rows, err := s.sorter.Sort(ctx, s.kept, s.keys, 1)
	if err != nil {
		return err
	}
	s.spare.Reset()
	s.spare.AppendRows(s.kept, rows[:s.top])
	s.kept, s.spare, s.bounded = s.spare, s.kept, true
	s.advice.tighten(s.kept.Columns[s.keys[0].Column].Value(s.top - 1))
	return nil
}

func (s *topSink) Finish(context.Context) error { return nil }
