package rule

import (
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// replacer returns a function that joins an expression's subqueries to *input and refers to their results.
func (s subqueryPlanner) replacer(input *plan.Node) func(*expr.Expr) *expr.Expr {
	r := &replacer{subqueryPlanner: s, input: input, compared: expr.ColumnSet{}}
	return func(e *expr.Expr) *expr.Expr { return r.replace(e, nil) }
}

type replacer struct {
	subqueryPlanner
	input           *plan.Node
	joined, results []*expr.Expr
	compared        expr.ColumnSet // the columns of ANY subqueries, which input does not have
}

// replace handles an expression that is evaluated only on the rows where all of guards hold.
func (r *replacer) replace(e *expr.Expr, guards []*expr.Expr) *expr.Expr {
	if !hasSubquery(e) {
		return e
	}
	switch e.Op {
	case expr.OpCase, expr.OpCoalesce, expr.OpAnd, expr.OpOr:
		return r.replaceInBranches(e, guards)
	case expr.OpAny:
		maps.Copy(r.compared, expr.SetOf(e.Subquery.Columns()))
	}
	if e = e.MapArgs(func(arg *expr.Expr) *expr.Expr { return r.replace(arg, guards) }); e.Subquery == nil {
		return e
	}
	if at := slices.IndexFunc(r.joined, e.Equal); at >= 0 {
		return r.results[at]
	}
	join := r.joinFor(*r.input, e)
	*r.input = join
	result := expr.Ref(join.Mark)
	if join.Kind == plan.SingleJoin {
		result = expr.Ref(join.Right.Columns()[0])
	}
	guard := conditionOf(guards...)
	if guard == nil || guard.Volatile() || guard.UsesAny(r.compared) || !r.guardJoin(join, guard) {
		r.joined, r.results = append(r.joined, e), append(r.results, result)
	}
	return result
}

func (r *replacer) replaceInBranches(e *expr.Expr, guards []*expr.Expr) *expr.Expr {
	args, guards := slices.Clone(e.Args), slices.Clone(guards)
	for i := 0; i < len(args); i++ {
		args[i] = r.replace(args[i], guards)
		switch {
		case e.Op == expr.OpCoalesce:
			guards = append(guards, expr.Predicate(expr.OpIsNull, args[i]))
		case e.Op != expr.OpCase:
			guards = append(guards, expr.Not(expr.Predicate(expr.OpSame, args[i], expr.Bool(e.Op == expr.OpOr))))
		case i+1 < len(args):
			taken := expr.Predicate(expr.OpSame, args[i], expr.Bool(true))
			i++
			args[i] = r.replace(args[i], append(guards, taken))
			guards = append(guards, expr.Not(taken))
		}
	}
	return e.WithArgs(args...)
}

// guardJoin keeps a subquery's join from failing for a row that does not take the subquery's branch,
// as in `CASE WHEN n <> 0 THEN (SELECT … 1/n …) END`. It reports whether there was anything to guard.
func (o *optimizer) guardJoin(join *plan.Join, guard *expr.Expr) bool {
	column := o.IDs.NewColumn("branch taken", vector.BooleanType)
	taken, outer := expr.Ref(column), outerColumns(expr.SetOf(join.Left.Columns()))
	guarded := false
	if join.Kind == plan.SingleJoin && !atMostOneRow(join.Right) {
		join.Condition, guarded = taken, true
	}
	if test := guardOperands(join.Test, taken, expr.SetOf(join.Right.Columns())); test != join.Test {
		join.Test, guarded = test, true
	}
	// The rest of a subquery is the same for every row, and to guard it would make it correlated.
	plan.Walk(join.Right, func(node plan.Node) {
		isResult := node == join.Right && join.Kind == plan.SingleJoin
		if anyExpr(node, func(e *expr.Expr) bool { return (isResult || outer.in(e)) && e.CanFail() }) {
			restrict(node, taken)
			guarded = true
		}
	})
	if guarded {
		join.Left = extended(join.Left, plan.Assignment{Column: column, Expr: guard})
	}
	return guarded
}

// guardOperands guards the parts of test that can fail and do not read the subquery's columns.
func guardOperands(test, guard *expr.Expr, inner expr.ColumnSet) *expr.Expr {
	switch {
	case test == nil || !test.CanFail():
		return test
	case !test.UsesAny(inner):
		return choose(guard, test, expr.Null(test.Type))
	}
	return test.MapArgs(func(arg *expr.Expr) *expr.Expr { return guardOperands(arg, guard, inner) })
}

// restrict has node evaluate its expressions only where guard holds.
func restrict(node plan.Node, guard *expr.Expr) {
	switch n := node.(type) {
	case *plan.Filter:
		n.Condition = expr.And(guard, n.Condition)
	case *plan.Join:
		n.Condition = expr.And(guard, n.Condition)
	default:
		for _, input := range node.Inputs() {
			switch (*input).(type) {
			case *plan.Project, *plan.Sort: // nothing may come between a Limit and its Sort
				restrict(*input, guard)
			default:
				*input = filtered(*input, guard)
			}
		}
	}
}
