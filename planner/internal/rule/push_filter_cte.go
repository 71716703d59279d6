package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// pushFiltersIntoCTEs keeps a shared CTE from computing rows that none of its readers wants.
func (o *optimizer) pushFiltersIntoCTEs(root plan.Node) plan.Node {
	readers := map[*plan.CTE][]cteReader{}
	var visit func(plan.Node)
	visit = func(node plan.Node) {
		switch n := node.(type) {
		case *plan.CTERef:
			readers[n.CTE] = append(readers[n.CTE], cteReader{ref: n})
		case *plan.Filter:
			if ref, ok := n.Input.(*plan.CTERef); ok {
				readers[ref.CTE] = append(readers[ref.CTE], cteReader{ref, impliedOn(n.Condition, expr.SetOf(ref.Outputs))})
				return
			}
		case *plan.With:
			visit(n.Body)
			o.restrictDefinition(n, readers[n.CTE])
			visit(n.Definition)
			return
		}
		for _, input := range node.Inputs() {
			visit(*input)
		}
	}
	visit(root)
	return root
}

// cteReader is a reference to a CTE, and the rows that it wants: all, if the condition is nil.
type cteReader struct {
	ref       *plan.CTERef
	condition *expr.Expr
}

func (o *optimizer) restrictDefinition(with *plan.With, readers []cteReader) {
	var wanted []*expr.Expr
	for _, reader := range readers {
		wanted = append(wanted, reader.condition.Substitute(definitions(renaming(reader.ref.Outputs, with.Definition.Columns()))))
	}
	// Along a chain of CTEs that each read the one before twice, the condition would double at each.
	const mostNodes = 512
	if len(wanted) == 0 || slices.Contains(wanted, nil) || extentOf(wanted...).nodes > mostNodes {
		return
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
}
