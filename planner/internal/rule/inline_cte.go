package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// inlineCTEs puts a CTE's definition where it is used, if it is used once or is cheap to repeat.
func (o *optimizer) inlineCTEs(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		with, ok := node.(*plan.With)
		if !ok {
			return node
		}
		uses := len(references(with.Body, with.CTE))
		if uses == 0 {
			return with.Body
		}
		if with.Materialized || isVolatile(with.Definition) || uses > 1 && !isCheap(with.Definition) {
			return with
		}
		return o.inline(with)
	})
}

func (o *optimizer) inline(with *plan.With) plan.Node {
	return transform(with.Body, func(node plan.Node) plan.Node {
		ref, ok := node.(*plan.CTERef)
		if !ok || ref.CTE != with.CTE {
			return node
		}
		definition, _ := o.clone(with.Definition)
		return &plan.Project{Input: definition, Items: renaming(ref.Outputs, definition.Columns())}
	})
}

func references(node plan.Node, cte *plan.CTE) []*plan.CTERef {
	var found []*plan.CTERef
	plan.Walk(node, func(node plan.Node) {
		if ref, ok := node.(*plan.CTERef); ok && ref.CTE == cte {
			found = append(found, ref)
		}
	})
	return found
}

func isVolatile(node plan.Node) bool {
	return anyNode(node, func(node plan.Node) bool { return anyExpr(node, (*expr.Expr).Volatile) })
}

// isCheap reports whether a tree only reads, filters and projects, and gives the same rows each time.
func isCheap(node plan.Node) bool {
	return !isVolatile(node) && !anyNode(node, func(node plan.Node) bool {
		switch node.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Values, *plan.CTERef:
			return false
		}
		return true
	})
}
