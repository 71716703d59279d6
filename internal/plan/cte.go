package plan

import "github.com/icebergsql/icebergsql/internal/expr"

// CTE identifies a common table expression by its address.
type CTE struct {
	Name string
}

// With computes Definition once, for the CTERefs in Body, and outputs Body. The optimiser may
// inline it unless Materialized was asked for.
type With struct {
	CTE              *CTE
	Definition, Body Node
	Materialized     bool
}

func (n *With) Columns() []expr.Column { return n.Body.Columns() }
func (n *With) Inputs() []*Node        { return []*Node{&n.Definition, &n.Body} }
func (n *With) Exprs() []**expr.Expr   { return nil }

// CTERef reads the rows of an enclosing With, or the last round of an enclosing Recursive. Outputs
// match the definition's columns by position.
type CTERef struct {
	CTE     *CTE
	Outputs []expr.Column
}

func (n *CTERef) Columns() []expr.Column { return n.Outputs }
func (n *CTERef) Inputs() []*Node        { return nil }
func (n *CTERef) Exprs() []**expr.Expr   { return nil }

// Recursive outputs Anchor, then Step again and again until a round yields nothing. With Distinct,
// rows seen before are dropped. Both have the types of Outputs, matched by position.
type Recursive struct {
	CTE          *CTE // only for the references inside Step; a With around it has its own
	Anchor, Step Node
	Distinct     bool
	Outputs      []expr.Column

	// Irregular, unless empty, names a form in Step that the standard forbids, such as an aggregate of
	// the last round. Such a step seldom ends, so it is watched for rounds that repeat.
	Irregular string
}

func (n *Recursive) Columns() []expr.Column { return n.Outputs }
func (n *Recursive) Inputs() []*Node        { return []*Node{&n.Anchor, &n.Step} }
func (n *Recursive) Exprs() []**expr.Expr   { return nil }
