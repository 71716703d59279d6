// Package joinorder chooses the order of joins and the side that each one holds in memory, from
// estimates that rest on table statistics. Estimates affect only speed, never an answer.
package joinorder

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// Reorder rearranges the joins of a tree whose conditions are not yet split into keys, and which has
// no lateral or right joins. Nodes above a join keep their columns but not those columns' order.
// After an error the tree is of no use.
func Reorder(ctx context.Context, root plan.Node) (plan.Node, error) {
	e := &estimator{
		ctx: ctx, rowCounts: map[plan.Node]float64{}, columns: map[expr.ColumnID]column{}, ctes: map[*plan.CTE]plan.Node{},
	}
	root = e.reorder(root)
	return root, e.err
}

func (e *estimator) reorder(node plan.Node) plan.Node {
	if e.failed() {
		return node
	}
	if isGraph(node) {
		g := newGraph(e, node)
		if e.failed() {
			return node
		}
		return g.restoreColumns(g.build(g.search()))
	}
	for i, input := range node.Inputs() {
		*input = e.reorder(*input)
		if i > 0 {
			continue
		}
		switch n := node.(type) {
		case *plan.With:
			e.ctes[n.CTE] = n.Definition
		case *plan.Recursive:
			e.ctes[n.CTE] = n.Anchor
		}
	}
	if join, ok := node.(*plan.Join); ok && join.Kind == plan.FullJoin && e.rows(join.Left) < e.rows(join.Right) {
		join.Left, join.Right = join.Right, join.Left
	}
	return node
}

// failed reports whether statistics could not be read or the statement has been cancelled.
func (e *estimator) failed() bool {
	if e.err == nil {
		e.err = e.ctx.Err()
	}
	return e.err != nil
}
