package rule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// verifyBound checks that every column is read only where it exists. It is cheap enough for every plan.
func verifyBound(root plan.Node) error {
	for id := range freeColumns(root) {
		return fmt.Errorf("the plan reads column #%d, which nothing produces", id)
	}
	return nil
}

// verifySchema checks that root outputs exactly the wanted columns, and that throughout the tree each
// column has the type that its producer gave it.
func verifySchema(root plan.Node, wanted []expr.Column) error {
	v := verifier{ctes: map[*plan.CTE][]expr.Column{}}
	v.node(root, nil)
	if got := root.Columns(); v.err == nil && !slices.EqualFunc(got, wanted, sameColumn) {
		return fmt.Errorf("the plan outputs %s in place of %s", describeColumns(got), describeColumns(wanted))
	}
	return v.err
}

func sameColumn(a, b expr.Column) bool {
	return a.ID == b.ID && a.Name == b.Name && a.Type.Equal(b.Type)
}

func describeColumns(columns []expr.Column) []string {
	described := make([]string, len(columns))
	for i, column := range columns {
		described[i] = fmt.Sprintf("%s #%d %s", column.Name, column.ID, column.Type)
	}
	return described
}

type verifier struct {
	ctes map[*plan.CTE][]expr.Column // those in sight
	err  error                       // the first fault
}

// columnTypes are the columns that some place in a plan may read.
type columnTypes map[expr.ColumnID]*vector.Type

func (types columnTypes) with(columns []expr.Column) columnTypes {
	more := make(columnTypes, len(types)+len(columns))
	maps.Copy(more, types)
	for _, column := range columns {
		more[column.ID] = column.Type
	}
	return more
}

func (v *verifier) fail(node plan.Node, format string, args ...any) {
	if v.err == nil {
		v.err = fmt.Errorf("a %T %s", node, fmt.Sprintf(format, args...))
	}
}

// node checks a tree that may read the columns of enclosing lateral joins.
func (v *verifier) node(node plan.Node, outer columnTypes) {
	v.inputs(node, outer)
	visible := outer.with(given(node))
	for _, place := range node.Exprs() {
		(*place).Walk(func(e *expr.Expr) bool {
			v.expr(node, e, visible)
			return true
		})
	}
	v.outputs(node, visible)
	seen := expr.ColumnSet{}
	for _, column := range node.Columns() {
		if seen[column.ID] {
			v.fail(node, "outputs column #%d twice", column.ID)
		}
		seen[column.ID] = true
	}
}

// given returns the columns that node's own expressions run on.
func given(node plan.Node) []expr.Column {
	var columns []expr.Column
	if scan, ok := node.(*plan.Scan); ok {
		for _, read := range scan.Reads {
			columns = append(columns, read.Column)
		}
	}
	for _, input := range node.Inputs() {
		columns = append(columns, (*input).Columns()...)
	}
	return columns
}

func (v *verifier) inputs(node plan.Node, outer columnTypes) {
	switch n := node.(type) {
	case *plan.Join:
		v.node(n.Left, outer)
		if n.Lateral {
			outer = outer.with(n.Left.Columns())
		}
		v.node(n.Right, outer)
	case *plan.With:
		v.node(n.Definition, outer)
		v.ctes[n.CTE] = n.Definition.Columns()
		v.node(n.Body, outer)
		delete(v.ctes, n.CTE)
	case *plan.Recursive:
		v.node(n.Anchor, outer)
		v.ctes[n.CTE] = n.Outputs
		v.node(n.Step, outer)
		delete(v.ctes, n.CTE)
	default:
		for _, input := range node.Inputs() {
			v.node(*input, outer)
		}
	}
}

func (v *verifier) expr(node plan.Node, e *expr.Expr, visible columnTypes) {
	switch e.Op {
	case expr.OpColumn:
		v.reads(node, e.Column.ID, e.Type, visible)
	case expr.OpCase:
		for i, arg := range e.Args {
			if i%2 == 1 || i == len(e.Args)-1 {
				v.hasType(node, "a result of CASE", arg.Type, e.Type)
			}
		}
	case expr.OpCoalesce:
		for _, arg := range e.Args {
			v.hasType(node, "an operand of COALESCE", arg.Type, e.Type)
		}
	}
}

func (v *verifier) reads(node plan.Node, id expr.ColumnID, t *vector.Type, visible columnTypes) {
	if produced := visible[id]; produced == nil {
		v.fail(node, "reads column #%d, which nothing produces", id)
	} else if !produced.Equal(t) {
		v.fail(node, "reads column #%d as %s, which is produced as %s", id, t, produced)
	}
}

func (v *verifier) hasType(node plan.Node, what string, got, want *vector.Type) {
	if !got.Equal(want) {
		v.fail(node, "has %s of type %s in place of %s", what, got, want)
	}
}

// outputs checks that node has a source, of the same type, for each column that it defines.
func (v *verifier) outputs(node plan.Node, visible columnTypes) {
	switch n := node.(type) {
	case *plan.Filter:
		v.hasType(n, "a condition", n.Condition.Type, vector.BooleanType)
	case *plan.Project:
		v.assigns(n, n.Items)
	case *plan.Aggregate:
		v.assigns(n, n.Groups)
		for _, call := range n.Calls {
			v.hasType(n, "an aggregate", call.Func.Result, call.Output.Type)
		}
	case *plan.Unnest:
		for _, list := range n.Lists {
			v.hasType(n, "elements", list.Expr.Type.Element(), list.Column.Type)
		}
	case *plan.Values:
		for _, row := range n.Rows {
			cells := make([]expr.Column, len(row))
			for i, cell := range row {
				cells[i].Type = cell.Type
			}
			v.matchByPosition(n, cells)
		}
	case *plan.Join:
		for _, column := range n.Outputs {
			if column.ID != n.Mark.ID {
				v.reads(n, column.ID, column.Type, visible)
			}
		}
	case *plan.Union, *plan.SetOp, *plan.Recursive:
		for _, input := range n.Inputs() {
			v.matchByPosition(n, (*input).Columns())
		}
	case *plan.CTERef:
		definition, inSight := v.ctes[n.CTE]
		if !inSight {
			v.fail(n, "reads %s outside its WITH", n.CTE.Name)
		}
		v.matchByPosition(n, definition)
	}
}

func (v *verifier) assigns(node plan.Node, items []plan.Assignment) {
	for _, item := range items {
		v.hasType(node, "a value for "+item.Column.Label(), item.Expr.Type, item.Column.Type)
	}
}

func (v *verifier) matchByPosition(node plan.Node, source []expr.Column) {
	outputs := node.Columns()
	if !slices.EqualFunc(source, outputs, func(a, b expr.Column) bool { return a.Type.Equal(b.Type) }) {
		v.fail(node, "makes %s out of %s", describeColumns(outputs), describeColumns(source))
	}
}
