package expr

import (
	"bytes"
	"math"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// outcomes is a set of the three results of a comparison.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
)

var outcomesOf = map[Op]outcomes{
	OpEq: equal, OpNe: less | greater, OpLt: less, OpLe: less | equal, OpGt: greater, OpGe: greater | equal,
}

// has returns 1 if the set holds order, which is -1, 0 or 1.
func (o outcomes) has(order int) int { return int(o >> (uint(order+1) & 3) & 1) }

// newComparison returns a matcher and its operands, with a constant second.
func (s *scope) newComparison(e *Expr, negated bool) (matcher, []*Expr) {
	op, a, b := e.Op, e.Args[0], e.Args[1]
	if negated {
		op = op.Negated()
	}
	if s.factsOf(a).column == 0 {
		op, a, b = op.Mirrored(), b, a
	}
	value, ok := s.constantValue(b)
	if !ok {
		return &comparison{passes: outcomesOf[op]}, []*Expr{a, b}
	}
	if !value.Null && value.Type.Layout() == vector.IntLayout && value.Int128().IsInt64() {
		return newRange(outcomesOf[op], value.Int), []*Expr{a}
	}
	return &comparison{passes: outcomesOf[op]}, []*Expr{a, Literal(value)}
}

// rangeMatcher passes the integers from low to high, or all others. Every comparison with a constant
// is one, and the numbers outside a range are a range too once subtraction wraps around.
type rangeMatcher struct {
	low, high vector.Int128 // inclusive; they may lie beyond 64 bits
	outside   bool
}

func newRange(passes outcomes, n int64) *rangeMatcher {
	bound, one := vector.Int128From(n), vector.Int128From(1)
	m := &rangeMatcher{low: bound, high: bound, outside: passes == less|greater}
	switch passes {
	case less:
		m.high = bound.Sub(one)
	case greater:
		m.low = bound.Add(one)
	}
	if !m.outside && passes&less != 0 {
		m.low = vector.Int128{Hi: math.MinInt64}
	}
	if !m.outside && passes&greater != 0 {
		m.high = vector.Int128{Hi: math.MaxInt64}
	}
	return m
}

// intersectRanges makes first do the work of second too, if both are ranges of one column.
func intersectRanges(first, second selector) bool {
	a, column := rangeOf(first)
	b, other := rangeOf(second)
	if a == nil || b == nil || column != other {
		return false
	}
	if b.low.Compare(a.low) > 0 {
		a.low = b.low
	}
	if b.high.Compare(a.high) < 0 {
		a.high = b.high
	}
	return true
}

func rangeOf(s selector) (*rangeMatcher, int) {
	if t, ok := s.(*testNode); ok && t.columns[0] >= 0 {
		if m, ok := t.matcher.(*rangeMatcher); ok && !m.outside {
			return m, t.columns[0]
		}
	}
	return nil, 0
}

func clamp(x vector.Int128) int64 {
	if x.IsInt64() {
		return int64(x.Lo)
	}
	return x.Hi>>63 ^ math.MaxInt64
}

func (m *rangeMatcher) match(a, _ *vector.Vector, rows, out []int32) []int32 {
	low, high := clamp(m.low), clamp(m.high)
	switch {
	case a.IsWide():
		kept := 0
		for _, row := range rows {
			x := a.Int128(int(row))
			out[kept] = row
			kept += oneIf((x.Compare(m.low) >= 0 && x.Compare(m.high) <= 0) != m.outside)
		}
		return out[:kept]
	case m.outside:
		low, high = high+1, low-1
	case m.low.Compare(vector.Int128From(high)) > 0 || m.high.Compare(vector.Int128From(low)) < 0:
		return rows[:0]
	}
	return selectRange(a.Ints, low, uint64(high-low), rows, out)
}

// comparison compares two operands of any one type.
type comparison struct {
	passes outcomes
}

func (c *comparison) match(a, b *vector.Vector, rows, out []int32) []int32 {
	mask := int32(-1) // b's row r is stored at r&mask
	if b.Form == vector.Constant {
		if mask = 0; b.IsNull(0) {
			return rows[:0]
		}
	}
	passes, kept := c.passes, 0
	switch layout := a.Type.Layout(); {
	case layout == vector.IntLayout && !a.IsWide() && !b.IsWide():
		left, right := a.Ints, b.Ints
		for _, row := range rows {
			x, y := left[row], right[row&mask]
			out[kept] = row
			kept += passes.has(oneIf(x > y) - oneIf(x < y))
		}
	case layout == vector.FloatLayout:
		left, right := a.Floats, b.Floats
		for _, row := range rows {
			x, y := left[row], right[row&mask]
			out[kept] = row
			kept += passes.has(oneIf(x > y) - oneIf(x < y) + oneIf(math.IsNaN(x)) - oneIf(math.IsNaN(y)))
		}
	case layout == vector.BytesLayout && (passes == equal || passes == less|greater):
		for _, row := range rows {
			out[kept] = row
			kept += oneIf((a.Text(int(row)) == b.Text(int(row&mask))) == (passes == equal))
		}
	case layout == vector.BytesLayout:
		for _, row := range rows {
			out[kept] = row
			kept += passes.has(bytes.Compare(a.Bytes(int(row)), b.Bytes(int(row&mask))))
		}
	default:
		return selectCompared(a, b, passes, rows, out)
	}
	return out[:kept]
}

func selectCompared(a, b *vector.Vector, passes outcomes, rows, out []int32) []int32 {
	kept := 0
	for _, row := range rows {
		out[kept] = row
		kept += passes.has(vector.Compare(a, int(row), b, int(row)))
	}
	return out[:kept]
}
