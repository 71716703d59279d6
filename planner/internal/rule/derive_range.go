package rule

import (
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// deriveRanges restates `f(column) op constant` in a scan as a range of the column, which prunes.
//
// For an f that never decreases, such as date_trunc, extract(year) or a widening cast, the range's
// ends are found by bisection with the real evaluator. No function needs an inverse, and a bound is
// used only when f was seen to change sides exactly there.
func (o *optimizer) deriveRanges(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		if scan, ok := node.(*plan.Scan); ok && scan.Filter != nil {
			budget := mostTermsCompared
			scan.Filter = conditionOf(scan.Filter.Rewrite(func(e *expr.Expr) *expr.Expr { return o.deriveRange(e, &budget) }))
		}
	})
	return root
}

func (o *optimizer) deriveRange(e *expr.Expr, budget *int) *expr.Expr {
	if !e.Op.IsComparison() && e.Op != expr.OpIn || e.Args[0].Op == expr.OpColumn || len(e.Args)-1 > *budget {
		return e
	}
	column := o.increasingIn(e.Args[0])
	constants := e.Args[1:]
	if column == nil || !all(constants, isLiteral) || slices.ContainsFunc(constants, (*expr.Expr).IsNullLiteral) {
		return e
	}
	if column.Type.Kind == vector.Float {
		return withoutFloatWidening(e, column)
	}
	evaluator, err := expr.Compile(e.Args[0], []expr.Column{column.Column}, o.Env)
	if err != nil || column.Type.Layout() != vector.IntLayout {
		return e
	}
	*budget -= len(constants)
	b := bisection{column: column, f: evaluator}
	op := e.Op
	if op == expr.OpIn {
		op = expr.OpEq
	}
	ranges := mapped(constants, func(constant *expr.Expr) *expr.Expr { return b.solve(op, *constant.Value) })
	if slices.Contains(ranges, nil) {
		return e
	}
	derived := simplifyConnective(expr.OpOr, ranges)
	if e.CanFail() {
		return expr.And(derived, e)
	}
	return derived
}

// increasingIn returns the column of which e is a function that never decreases, or nil.
func (o *optimizer) increasingIn(e *expr.Expr) *expr.Expr {
	last := len(e.Args) - 1
	switch {
	case e.Op == expr.OpColumn:
		return e
	case e.Op == expr.OpCast:
		if cast, err := function.ResolveCast(e.Args[0].Type, e.Type); err == nil && cast.IsIncreasing(o.Env) {
			return o.increasingIn(e.Args[0])
		}
	case e.Op == expr.OpCall && last >= 0 && e.Func.IsIncreasing(o.Env) && e.Func.Strict && all(e.Args[:last], isLiteral):
		return o.increasingIn(e.Args[last])
	}
	return nil
}

// withoutFloatWidening compares a FLOAT column directly with constants that are exactly floats.
func withoutFloatWidening(e, column *expr.Expr) *expr.Expr {
	if cast := e.Args[0]; cast.Op != expr.OpCast || cast.Args[0] != column || cast.Type.Kind != vector.Double {
		return e
	}
	args := []*expr.Expr{column}
	for _, constant := range e.Args[1:] {
		f := constant.Value.Float
		if float64(float32(f)) != f {
			return e
		}
		args = append(args, expr.Literal(vector.Value{Type: vector.FloatType, Float: f}))
	}
	return e.WithArgs(args...)
}

type bisection struct {
	column *expr.Expr
	f      *expr.Evaluator
}

// solve returns the predicate on the column that is equivalent to `f op target`, or nil.
func (b bisection) solve(op expr.Op, target vector.Value) *expr.Expr {
	reach, reachFound := b.first(func(y vector.Value) bool { return y.Compare(target) >= 0 })
	exceed, exceedFound := b.first(func(y vector.Value) bool { return y.Compare(target) > 0 })
	compare := func(op expr.Op, x int64) *expr.Expr {
		return expr.Predicate(op, b.column, expr.Literal(vector.IntValue(b.column.Type, x)))
	}
	switch {
	case !reachFound || !exceedFound:
		return nil
	case op == expr.OpGe || op == expr.OpLt:
		return compare(op, reach)
	case op == expr.OpGt:
		return compare(expr.OpGe, exceed)
	case op == expr.OpLe:
		return compare(expr.OpLt, exceed)
	case exceed == reach+1:
		return compare(op, reach)
	case op == expr.OpEq:
		return expr.And(compare(expr.OpGe, reach), compare(expr.OpLt, exceed))
	}
	return expr.Or(compare(expr.OpLt, reach), compare(expr.OpGe, exceed))
}

// first returns the x for which holds(f(x)) is true and holds(f(x-1)) is not.
func (b bisection) first(holds func(vector.Value) bool) (int64, bool) {
	input := &vector.Batch{Len: 1, Columns: []*vector.Vector{new(vector.Vector)}}
	failed := false
	holdsAt := func(x int64) bool {
		input.Columns[0].Resize(b.column.Type, 1)
		input.Columns[0].Ints[0] = x
		y, err := b.f.Eval(input)
		if err != nil || y.IsNull(0) {
			failed = true
			return false
		}
		return holds(y.Value(0))
	}
	// A narrowing cast fails at the ends of the widest span, so a narrower one is tried next.
	low, high := searchSpan(b.column.Type)
	for _, span := range [][2]int64{{low, high}, {max(low, math.MinInt32), min(high, math.MaxInt32)}} {
		low, high, failed = span[0], span[1], false
		if holdsAt(low) || !holdsAt(high) || failed {
			continue
		}
		for high-1 > low && !failed {
			if middle := low + int64(uint64(high-low)/2); holdsAt(middle) {
				high = middle
			} else {
				low = middle
			}
		}
		return high, !failed
	}
	return 0, false
}

// searchSpan returns valid values of t that enclose those that queries compare with.
func searchSpan(t *vector.Type) (low, high int64) {
	const year1, year9999, microsPerDay = -719_162, 2_932_896, 86_400_000_000
	switch t.Kind {
	case vector.Integer:
		return math.MinInt32, math.MaxInt32
	case vector.Decimal:
		largest := int64(math.Pow10(min(t.Precision, 18))) - 1
		return -largest, largest
	case vector.Date:
		return year1, year9999
	case vector.Time:
		return 0, microsPerDay - 1
	case vector.Timestamp, vector.TimestampTZ:
		return year1 * microsPerDay, year9999 * microsPerDay
	case vector.TimestampNS, vector.TimestampTZNS:
		return -9e18, 9e18
	}
	return math.MinInt64, math.MaxInt64
}
