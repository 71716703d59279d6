package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// lowerSetOps turns INTERSECT and EXCEPT into semi and anti joins. With ALL, equal rows are numbered
// on each side, so that the nth copy on the left meets only the nth on the right.
func (o *optimizer) lowerSetOps(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		setOp, ok := node.(*plan.SetOp)
		if !ok {
			return node
		}
		left, right := setOp.Left.Columns(), setOp.Right.Columns()
		join := &plan.Join{Kind: plan.SemiJoin, Left: setOp.Left, Right: setOp.Right}
		if setOp.Except {
			join.Kind = plan.AntiJoin
		}
		terms := allSame(left, right)
		for i, term := range terms {
			terms[i] = term.MapArgs(expr.ByValue)
		}
		if !setOp.All {
			join.Condition = conditionOf(terms...)
			return &plan.Aggregate{Input: join, Groups: renaming(setOp.Outputs, left)}
		}
		var leftCopy, rightCopy expr.Column
		join.Left, leftCopy = o.numbered(join.Left, left, nil)
		join.Right, rightCopy = o.numbered(join.Right, right, nil)
		join.Condition = expr.And(append(terms, expr.Predicate(expr.OpEq, expr.Ref(leftCopy), expr.Ref(rightCopy)))...)
		return &plan.Project{Input: join, Items: renaming(setOp.Outputs, left)}
	})
}
