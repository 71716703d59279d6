package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// extent is the size of an expression. Literals do not count: no rewrite multiplies them, and a list
// may have very many.
type extent struct {
	nodes, references int
}

func extentOf(exprs ...*expr.Expr) extent {
	var total extent
	for _, e := range exprs {
		e.Walk(func(node *expr.Expr) bool {
			if node.Op != expr.OpLiteral {
				total.nodes++
			}
			if node.Op == expr.OpColumn {
				total.references++
			}
			return true
		})
	}
	return total
}

// isRepeatable reports whether e may be copied to another place.
func isRepeatable(e *expr.Expr) bool {
	const largestCopied = 200
	size := 0
	return !e.Contains(func(*expr.Expr) bool { size++; return size > largestCopied }) && !e.Volatile()
}

// staysSmall reports whether e may have its columns replaced by their definitions. Each level of a
// stack of projections can multiply an expression, so the bound is on the result and not on the step.
func staysSmall(e *expr.Expr, defined map[expr.ColumnID]*expr.Expr) bool {
	const small, nodesPerReference = 256, 32
	before := extentOf(e)
	after := before
	extents := map[*expr.Expr]extent{}
	e.Walk(func(node *expr.Expr) bool {
		if definition := defined[node.Column.ID]; definition != nil {
			if _, measured := extents[definition]; !measured {
				extents[definition] = extentOf(definition)
			}
			after.nodes += extents[definition].nodes - 1
			after.references += extents[definition].references - 1
		}
		return true
	})
	switch {
	case after.nodes <= before.nodes:
		return true
	case before.nodes > nodesPerReference*before.references:
		return false
	}
	return after.nodes <= small || after.references <= before.references && after.nodes <= 2*before.nodes
}

// usesOf counts how often node's own expressions read each column.
func usesOf(node plan.Node) map[expr.ColumnID]int {
	uses := map[expr.ColumnID]int{}
	for _, place := range node.Exprs() {
		(*place).Walk(func(e *expr.Expr) bool {
			uses[e.Column.ID]++
			return true
		})
	}
	return uses
}

// canAbsorb reports whether node may compute items itself, in the places where it reads them.
func canAbsorb(node plan.Node, items []plan.Assignment) bool {
	uses := usesOf(node)
	if all(items, func(item plan.Assignment) bool { return uses[item.Column.ID] <= 1 }) {
		return true
	}
	defined := definitions(items)
	return !anyExpr(node, func(e *expr.Expr) bool { return !staysSmall(e, defined) })
}

// termsIn returns the size of one node, in the units of the budget.
func termsIn(node plan.Node) int {
	terms := 1
	if scan, ok := node.(*plan.Scan); ok {
		terms += len(scan.Reads)
	}
	for _, place := range node.Exprs() {
		terms += 1 + extentOf(*place).nodes
	}
	return terms
}

func termsInTree(root plan.Node) int {
	terms := 0
	plan.Walk(root, func(node plan.Node) { terms += termsIn(node) })
	return terms
}
