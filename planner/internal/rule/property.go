package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func exactlyOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Aggregate:
		return len(n.Groups) == 0 && n.Sets == nil
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Project, *plan.Sort:
		return exactlyOneRow(*n.Inputs()[0])
	}
	return false
}

func atMostOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Limit:
		return n.Count == 0 || n.Count == 1 || atMostOneRow(n.Input)
	case *plan.Project, *plan.Sort, *plan.Filter:
		return atMostOneRow(*n.Inputs()[0])
	}
	return exactlyOneRow(node)
}

// emptyResult returns what an aggregate gives for no rows.
func (o *optimizer) emptyResult(call plan.AggregateCall) *expr.Expr {
	accumulator := call.Func.New(o.Env)
	accumulator.Grow(1)
	result := vector.New(call.Func.Result)
	o.check(accumulator.Finish([]int32{0}, result))
	return expr.Literal(result.Value(0))
}

// nullWhenNull reports whether e is null whenever all of columns are.
func nullWhenNull(e *expr.Expr, columns expr.ColumnSet) bool {
	isNull := func(arg *expr.Expr) bool { return nullWhenNull(arg, columns) }
	switch e.Op {
	case expr.OpColumn:
		return columns[e.Column.ID]
	case expr.OpCall:
		return e.Func.Strict && slices.ContainsFunc(e.Args, isNull)
	case expr.OpField, expr.OpCast, expr.OpTryCast, expr.OpNot, expr.OpIn:
		return isNull(e.Args[0])
	case expr.OpAnd, expr.OpOr, expr.OpCoalesce:
		return all(e.Args, isNull)
	}
	return e.Op.IsComparison() && slices.ContainsFunc(e.Args, isNull)
}

// rejectsNull reports whether a predicate cannot be true when all of columns are null.
func rejectsNull(e *expr.Expr, columns expr.ColumnSet) bool {
	rejects := func(arg *expr.Expr) bool { return rejectsNull(arg, columns) }
	switch {
	case e.Op == expr.OpAnd:
		return slices.ContainsFunc(e.Args, rejects)
	case e.Op == expr.OpOr:
		return all(e.Args, rejects)
	case e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull:
		return nullWhenNull(e.Args[0].Args[0], columns)
	}
	return nullWhenNull(e, columns)
}

func all[T any](items []T, match func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !match(item) })
}

func isLiteral(e *expr.Expr) bool { return e.Op == expr.OpLiteral }
