package plan

import "github.com/icebergsql/icebergsql/internal/expr"

// Union is UNION ALL. Each branch has the types of Outputs, matched by position.
type Union struct {
	Branches []Node
	Outputs  []expr.Column
}

func (n *Union) Columns() []expr.Column { return n.Outputs }
func (n *Union) Exprs() []**expr.Expr   { return nil }
func (n *Union) Inputs() []*Node {
	places := make([]*Node, len(n.Branches))
	for i := range n.Branches {
		places[i] = &n.Branches[i]
	}
	return places
}

// SetOp is INTERSECT or EXCEPT, matched as Union is. The optimiser turns it into a join.
type SetOp struct {
	Left, Right Node
	Except, All bool
	Outputs     []expr.Column
}

func (n *SetOp) Columns() []expr.Column { return n.Outputs }
func (n *SetOp) Inputs() []*Node        { return []*Node{&n.Left, &n.Right} }
func (n *SetOp) Exprs() []**expr.Expr   { return nil }
