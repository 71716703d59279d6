package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// canLift reports whether a tree is correlated only through predicates that can rise out of it. To
// rise through an aggregate they must be equalities, whose inner side it can group by.
func (outer outerColumns) canLift(node plan.Node, groupable bool) bool {
	if !outer.inTree(node) {
		return true
	}
	termsCanRise := func(condition *expr.Expr, inner []expr.Column) bool {
		return !slices.ContainsFunc(expr.Conjuncts(condition), func(term *expr.Expr) bool {
			return outer.in(term) && (term.Volatile() || groupable && !outer.isGroupable(term, expr.SetOf(inner)))
		})
	}
	switch n := node.(type) {
	case *plan.Filter:
		return termsCanRise(n.Condition, n.Columns()) && outer.canLift(n.Input, groupable)
	case *plan.Project, *plan.Sort, *plan.Unnest:
		return !outer.inNode(n) && outer.canLift(*n.Inputs()[0], groupable)
	case *plan.Aggregate:
		return len(n.Groups) > 0 && n.Sets == nil && outer.canRegroup(n)
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			return termsCanRise(n.Condition, n.Columns()) && outer.canLift(n.Left, groupable) && outer.canLift(n.Right, groupable)
		}
		return n.Kind != plan.FullJoin && !outer.inNode(n) && !outer.inTree(n.Right) && outer.canLift(n.Left, groupable)
	}
	return false
}

// canRegroup reports whether an aggregate can group by what its input is correlated on. It then also
// computes the groups that no outer row asks for, so it must not be able to fail on their rows.
func (outer outerColumns) canRegroup(aggregate *plan.Aggregate) bool {
	return !outer.inNode(aggregate) && !anyExpr(aggregate, (*expr.Expr).CanFail) && outer.canLift(aggregate.Input, true)
}

func (outer outerColumns) isGroupable(term *expr.Expr, inner expr.ColumnSet) bool {
	_, _, isEquality := equalitySides(term, expr.ColumnSet(outer), inner)
	return isEquality || !term.UsesAny(inner)
}

// lift takes the correlated predicates out of a tree for which canLift holds. The tree then also
// outputs the columns that they read.
func (o *optimizer) lift(node plan.Node, outer outerColumns) (plan.Node, []*expr.Expr) {
	o.watch()
	if !outer.inTree(node) {
		return node, nil
	}
	var lifted []*expr.Expr
	for _, input := range node.Inputs() {
		var terms []*expr.Expr
		*input, terms = o.lift(*input, outer)
		lifted = append(lifted, terms...)
	}
	switch n := node.(type) {
	case *plan.Filter:
		correlated, rest := partition(expr.Conjuncts(n.Condition), outer.in)
		return filtered(n.Input, rest...), append(lifted, correlated...)
	case *plan.Join:
		correlated, rest := partition(expr.Conjuncts(n.Condition), outer.in)
		n.Condition, lifted = conditionOf(rest...), append(lifted, correlated...)
	case *plan.Project:
		needed, have := expr.ColumnSet{}.AddUsed(lifted...), expr.SetOf(n.Columns())
		missing := slices.DeleteFunc(slices.Clone(n.Input.Columns()), func(c expr.Column) bool { return !needed[c.ID] || have[c.ID] })
		n.Items = append(slices.Clip(n.Items), plan.Pass(missing)...)
	case *plan.Aggregate:
		lifted = o.groupByCorrelation(n, lifted, outer)
	}
	return node, lifted
}

// groupByCorrelation adds the inner side of each equality to an aggregate's groups, and returns the
// terms as they read above it.
func (o *optimizer) groupByCorrelation(aggregate *plan.Aggregate, terms []*expr.Expr, outer outerColumns) []*expr.Expr {
	inner := expr.SetOf(aggregate.Input.Columns())
	return mapped(terms, func(term *expr.Expr) *expr.Expr {
		outerSide, innerSide, ok := equalitySides(term, expr.ColumnSet(outer), inner)
		if !ok {
			return term
		}
		key := o.IDs.NewColumn(innerSide.Column.Name, innerSide.Type)
		aggregate.Groups = append(slices.Clip(aggregate.Groups), plan.Assignment{Column: key, Expr: innerSide})
		return term.WithArgs(outerSide, expr.Ref(key))
	})
}
