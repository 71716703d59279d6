package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// extractJoinKeys finds the equalities of each join that a hash table can answer.
func (o *optimizer) extractJoinKeys(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		join, ok := node.(*plan.Join)
		if !ok {
			return
		}
		left, right := expr.SetOf(join.Left.Columns()), expr.SetOf(join.Right.Columns())
		var rest []*expr.Expr
		for _, term := range expr.Conjuncts(join.Condition) {
			if l, r, ok := equalitySides(term, left, right); ok {
				join.Keys = append(join.Keys, plan.JoinKey{Left: l, Right: r, NullsEqual: term.Op == expr.OpSame})
			} else {
				rest = append(rest, term)
			}
		}
		join.Condition = conditionOf(rest...)
	})
	return root
}
