package operator

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/order"
	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// maxTop is the most rows for which a top-N replaces a sort.
	maxTop = 1 << 17
	// topBytesPerRow of memory_limit are asked for too, because a top-N cannot spill.
	topBytesPerRow = 8 << 10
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
}

func (x executor) newTopN(types []*vector.Type, keys []order.Key, top int) *topN {
	return &topN{
		x: x, types: append(slices.Clip(types), vector.BigIntType), keys: keys, top: top,
		advice: &topAdvice{descending: keys[0].Descending, nullsFirst: keys[0].NullsFirst},
	}
}

func (t *topN) newSink() (pipeline.Sink, error) {
	sink := &topSink{topN: t, kept: vector.NewBatch(t.types), spare: vector.NewBatch(t.types), memory: t.x.space.Reserve("ORDER BY with LIMIT")}
	t.sinks = append(t.sinks, sink)
	return sink, nil
}

func (t *topN) result(ctx context.Context) (stream, error) {
	first := t.sinks[0]
	for _, other := range t.sinks[1:] {
		first.kept.Append(other.kept)
	}
	keys := append(slices.Clip(t.keys), order.Key{Column: len(t.types) - 1})
	rows, err := first.sorter.Sort(ctx, first.kept, keys, t.x.threads)
	return t.x.readPermuted(first.kept, rows[:min(len(rows), t.top)]), err
}

func (t *topN) close() {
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
	return s.memory.Resize(ctx, s.kept.MemorySize()+s.spare.MemorySize())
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
