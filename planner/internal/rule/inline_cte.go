package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// inlineCTEs puts a CTE's definition where it is used, if it is used once or is cheap to repeat.
func (o *optimizer) inlineCTEs(root plan.Node) plan.Node {
	in := inliner{optimizer: o, uses: map[*plan.CTE]int{}, inlined: map[*plan.CTE]plan.Node{}}
	in.count(root, 1)
	return in.expand(transform(root, in.decide))
}

// inliner first decides about each CTE and then replaces all references in one pass, so that a long
// WITH clause costs no more than its length.
type inliner struct {
	*optimizer
	uses    map[*plan.CTE]int // as they will be once the CTEs decided so far are inlined
	inlined map[*plan.CTE]plan.Node
}

// count notes that a tree's references will stand in the plan so many more times.
func (in inliner) count(root plan.Node, times int) {
	plan.Walk(root, func(node plan.Node) {
		if ref, ok := node.(*plan.CTERef); ok {
			in.uses[ref.CTE] += times
		}
	})
}

func (in inliner) decide(node plan.Node) plan.Node {
	const mostCopiedTerms = 1 << 16
	with, ok := node.(*plan.With)
	if !ok {
		return node
	}
	in.watch()
	with.Definition = in.expand(with.Definition)
	uses := in.uses[with.CTE]
	switch {
	case uses == 0:
	case with.Materialized || isVolatile(with.Definition):
		return with
	case uses > 1 && (!isCheap(with.Definition) || uses*termsInTree(with.Definition) > mostCopiedTerms):
		return with
	}
	in.count(with.Definition, uses-1)
	in.inlined[with.CTE] = with.Definition
	return with.Body
}

// expand replaces the references to the CTEs that have been inlined.
func (in inliner) expand(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		ref, ok := node.(*plan.CTERef)
		if !ok || in.inlined[ref.CTE] == nil {
			return node
		}
		definition := in.inlined[ref.CTE]
		if in.uses[ref.CTE] > 1 {
			definition, _ = in.clone(definition)
		}
		definition = in.expand(definition)
		return &plan.Project{Input: definition, Items: renaming(ref.Outputs, definition.Columns())}
	})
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
