package plan

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
)

// AggregateCall is one aggregate. Args have the types that Func asks for.
type AggregateCall struct {
	Output   expr.Column
	Func     *function.Aggregate
	Args     []*expr.Expr
	Distinct bool
	Filter   *expr.Expr // Args are evaluated only on rows that pass
	OrderBy  []SortKey
}

func (c *AggregateCall) exprs() []**expr.Expr {
	return slices.Concat(placesOf(c.Args), sortExprs(c.OrderBy), []**expr.Expr{&c.Filter})
}

// Aggregate outputs one row per group: Groups, Calls, then SetIndex if there are Sets. Without
// Groups it outputs one row even for no input; without Calls it is DISTINCT.
type Aggregate struct {
	Input  Node
	Groups []Assignment // always under new ids
	Calls  []AggregateCall

	// Sets, unless nil, are grouping sets of positions in Groups. Keys outside a set are null, and an
	// empty set outputs one row even for no input.
	Sets     [][]int
	SetIndex expr.Column // BIGINT: the position in Sets that made the row
}

func (n *Aggregate) Columns() []expr.Column {
	columns := assignedColumns(n.Groups)
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	if n.Sets != nil {
		columns = append(columns, n.SetIndex)
	}
	return columns
}
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Aggregate) Exprs() []**expr.Expr {
	places := assignedExprs(n.Groups)
	for i := range n.Calls {
		places = append(places, n.Calls[i].exprs()...)
	}
	return places
}
