package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// mergeProjects folds a projection into the projection or aggregate above it, unless that would
// compute something twice.
func (o *optimizer) mergeProjects(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		switch node.(type) {
		case *plan.Project, *plan.Aggregate:
		default:
			return node
		}
		input := node.Inputs()[0]
		below, ok := (*input).(*plan.Project)
		if !ok {
			return node
		}
		o.watch()
		uses := usesOf(node)
		if all(below.Items, func(item plan.Assignment) bool {
			return len(item.Expr.Args) == 0 && !item.Expr.Volatile() || uses[item.Column.ID] <= 1 && isRepeatable(item.Expr)
		}) {
			substituteIn(node, definitions(below.Items))
			*input = below.Input
		}
		return node
	})
}

// dropIdleProjects removes the projections that output just what they are given.
func (o *optimizer) dropIdleProjects(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		project, ok := node.(*plan.Project)
		if ok && slices.EqualFunc(project.Items, project.Input.Columns(), func(item plan.Assignment, given expr.Column) bool {
			return item.Expr.Op == expr.OpColumn && item.Expr.Column.ID == given.ID && item.Column == given
		}) {
			return project.Input
		}
		return node
	})
}
