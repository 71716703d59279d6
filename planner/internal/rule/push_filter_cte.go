package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// pushFiltersIntoCTEs keeps a shared CTE from computing rows that none of its readers wants.
func (o *optimizer) pushFiltersIntoCTEs(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		with, ok := node.(*plan.With)
		if !ok {
			return node
		}
		var wanted []*expr.Expr
		plan.Walk(with.Body, func(node plan.Node) {
			if filter, ok := node.(*plan.Filter); ok {
				if ref, ok := filter.Input.(*plan.CTERef); ok && ref.CTE == with.CTE {
					condition := impliedOn(filter.Condition, expr.SetOf(ref.Outputs))
					wanted = append(wanted, condition.Substitute(definitions(renaming(ref.Outputs, with.Definition.Columns()))))
				}
			}
		})
		if len(wanted) == 0 || len(wanted) < len(references(with.Body, with.CTE)) || slices.Contains(wanted, nil) {
			return with
		}
		either := simplifyConnective(expr.OpOr, wanted)
		// What the readers say about one column may sink further than the whole of it.
		var terms []*expr.Expr
		used := expr.ColumnSet{}.AddUsed(either)
		for _, column := range with.Definition.Columns() {
			if used[column.ID] {
				terms = append(terms, expr.Conjuncts(impliedOn(either, expr.ColumnSet{column.ID: true}))...)
			}
		}
		with.Definition = o.push(with.Definition, withoutRepeats(append(terms, expr.Conjuncts(either)...)))
		return with
	})
}
