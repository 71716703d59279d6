// Package plan is what the planner hands to the executor: statements and their trees of relational
// operators.
//
// A tree is mutable and shares no node. Each column id is defined by one node; the nodes above pass
// it on under the same id. Row order is promised only above a Sort, through Project, Filter, Limit,
// Unnest and the body of a With.
package plan

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
)

// Node is a relational operator.
type Node interface {
	// Columns returns the output, in the order of the batches' vectors. The slice is read-only.
	Columns() []expr.Column
	// Inputs returns the places that hold the node's children.
	Inputs() []*Node
	// Exprs returns the places that hold the node's expressions; some may hold nil.
	Exprs() []**expr.Expr
}

// Assignment defines a column. In a Project it may also pass one on under its own id.
type Assignment struct {
	Column expr.Column
	Expr   *expr.Expr
}

// Pass returns the assignments that hand columns on unchanged.
func Pass(columns []expr.Column) []Assignment {
	items := make([]Assignment, len(columns))
	for i, column := range columns {
		items[i] = Assignment{Column: column, Expr: expr.Ref(column)}
	}
	return items
}

func assignedColumns(items []Assignment) []expr.Column {
	columns := make([]expr.Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

func assignedExprs(items []Assignment) []**expr.Expr {
	places := make([]**expr.Expr, len(items))
	for i := range items {
		places[i] = &items[i].Expr
	}
	return places
}

func placesOf(exprs []*expr.Expr) []**expr.Expr {
	places := make([]**expr.Expr, len(exprs))
	for i := range exprs {
		places[i] = &exprs[i]
	}
	return places
}

// Values produces literal rows, whose cells have the types of Outputs.
type Values struct {
	Outputs []expr.Column
	Rows    [][]*expr.Expr
	CountOf *Scan // for EXPLAIN: the scan that a count from metadata made needless
}

// OneRow returns the input of a SELECT without FROM.
func OneRow() *Values { return &Values{Rows: [][]*expr.Expr{{}}} }

func (n *Values) Columns() []expr.Column { return n.Outputs }
func (n *Values) Inputs() []*Node        { return nil }
func (n *Values) Exprs() []**expr.Expr {
	var places []**expr.Expr
	for _, row := range n.Rows {
		for i := range row {
			places = append(places, &row[i])
		}
	}
	return places
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

func (n *Filter) Columns() []expr.Column { return n.Input.Columns() }
func (n *Filter) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Filter) Exprs() []**expr.Expr   { return []**expr.Expr{&n.Condition} }

// Project outputs exactly Items, each computed from the input's columns.
type Project struct {
	Input Node
	Items []Assignment
}

func (n *Project) Columns() []expr.Column { return assignedColumns(n.Items) }
func (n *Project) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Project) Exprs() []**expr.Expr   { return assignedExprs(n.Items) }

// SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr       *expr.Expr
	Descending bool
	NullsFirst bool
}

func sortExprs(keys []SortKey) []**expr.Expr {
	places := make([]**expr.Expr, len(keys))
	for i := range keys {
		places[i] = &keys[i].Expr
	}
	return places
}

// Sort orders its input.
type Sort struct {
	Input Node
	Keys  []SortKey
	Top   int64 // when positive, set by the optimiser, only so many rows are wanted
}

func (n *Sort) Columns() []expr.Column { return n.Input.Columns() }
func (n *Sort) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Sort) Exprs() []**expr.Expr   { return sortExprs(n.Keys) }

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and passes the next Count.
type Limit struct {
	Input         Node
	Count, Offset int64
}

func (n *Limit) Columns() []expr.Column { return n.Input.Columns() }
func (n *Limit) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Limit) Exprs() []**expr.Expr   { return nil }

// Unnest repeats each input row once per element of its lists, which advance together and are
// padded with nulls. It outputs the input's columns, the elements, and the position from 1.
type Unnest struct {
	Input      Node
	Lists      []Assignment // Column has the element type of the list Expr
	Ordinality expr.Column  // BIGINT; absent when its ID is zero
}

func (n *Unnest) Columns() []expr.Column {
	columns := slices.Concat(n.Input.Columns(), assignedColumns(n.Lists))
	if n.Ordinality.ID != 0 {
		columns = append(columns, n.Ordinality)
	}
	return columns
}
func (n *Unnest) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Unnest) Exprs() []**expr.Expr { return assignedExprs(n.Lists) }

// Series repeats each input row once per value from Start to Stop inclusive, and adds that value.
// Output, Start and Stop are BIGINT with a BIGINT Step, or a microsecond timestamp with an interval.
type Series struct {
	Input             Node
	Output            expr.Column
	Start, Stop, Step *expr.Expr
}

func (n *Series) Columns() []expr.Column { return append(slices.Clip(n.Input.Columns()), n.Output) }
func (n *Series) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Series) Exprs() []**expr.Expr   { return []**expr.Expr{&n.Start, &n.Stop, &n.Step} }

// appendColumns appends node's columns. A stack of joins or windows fills one slice this way, where
// calling Columns would copy them at every level.
func appendColumns(columns []expr.Column, node Node) []expr.Column {
	switch n := node.(type) {
	case *Filter:
		return appendColumns(columns, n.Input)
	case *Window:
		columns = appendColumns(columns, n.Input)
		for i := range n.Calls {
			columns = append(columns, n.Calls[i].Output)
		}
		return columns
	case *Join:
		switch {
		case n.Outputs != nil:
			return append(columns, n.Outputs...)
		case n.Kind == SemiJoin || n.Kind == AntiJoin:
			return appendColumns(columns, n.Left)
		case n.Kind == RightSemiJoin || n.Kind == RightAntiJoin:
			return appendColumns(columns, n.Right)
		case n.Kind == MarkJoin:
			return append(appendColumns(columns, n.Left), n.Mark)
		}
		return appendColumns(appendColumns(columns, n.Left), n.Right)
	}
	return append(columns, node.Columns()...)
}

// Walk calls visit on node and everything below it, parents first. It does not enter subqueries.
func Walk(node Node, visit func(Node)) {
	visit(node)
	for _, input := range node.Inputs() {
		Walk(*input, visit)
	}
}
