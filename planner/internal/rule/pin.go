package rule

import "github.com/icebergsql/icebergsql/internal/plan"

// pin fixes the number and order of node's columns.
func pin(node plan.Node) plan.Node {
	if _, ok := node.(*plan.Project); ok {
		return node
	}
	return extended(node)
}

// pinPositions pins every input that is matched by position, and turns right joins around so that
// later rules know only left ones.
func (o *optimizer) pinPositions(root plan.Node) plan.Node {
	root = transform(root, func(node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Union, *plan.SetOp, *plan.Recursive:
			for _, input := range n.Inputs() {
				*input = pin(*input)
			}
		case *plan.With:
			n.Definition = pin(n.Definition)
		}
		return node
	})
	return transform(root, func(node plan.Node) plan.Node {
		if join, ok := node.(*plan.Join); ok && join.Kind == plan.RightJoin && !join.Lateral {
			join.Kind, join.Left, join.Right = plan.LeftJoin, join.Right, join.Left
		}
		return node
	})
}
