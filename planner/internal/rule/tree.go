package rule

import (
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// transform applies change to every node from the leaves up.
func transform(node plan.Node, change func(plan.Node) plan.Node) plan.Node {
	for _, input := range node.Inputs() {
		*input = transform(*input, change)
	}
	return change(node)
}

// anyNode reports whether node or anything below it satisfies match.
func anyNode(node plan.Node, match func(plan.Node) bool) bool {
	return match(node) || slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return anyNode(*input, match) })
}

// anyExpr reports whether one of node's own expressions satisfies match.
func anyExpr(node plan.Node, match func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(node.Exprs(), func(place **expr.Expr) bool { return *place != nil && match(*place) })
}

// mapExprs replaces each of node's own expressions.
func mapExprs(node plan.Node, change func(*expr.Expr) *expr.Expr) {
	for _, place := range node.Exprs() {
		if *place != nil {
			*place = change(*place)
		}
	}
}

func substituteIn(node plan.Node, with map[expr.ColumnID]*expr.Expr) {
	mapExprs(node, func(e *expr.Expr) *expr.Expr { return e.Substitute(with) })
}

// usedBy returns the columns that node's own expressions read.
func usedBy(node plan.Node) expr.ColumnSet {
	used := expr.ColumnSet{}
	for _, place := range node.Exprs() {
		used.AddUsed(*place)
	}
	return used
}

// freeColumns returns the columns that a tree reads from an enclosing query.
func freeColumns(node plan.Node) expr.ColumnSet {
	free := usedBy(node)
	if scan, ok := node.(*plan.Scan); ok {
		for _, read := range scan.Reads {
			delete(free, read.Column.ID)
		}
	}
	join, _ := node.(*plan.Join)
	for _, input := range node.Inputs() {
		for _, column := range (*input).Columns() {
			delete(free, column.ID)
		}
	}
	for _, input := range node.Inputs() {
		maps.Copy(free, freeColumns(*input))
	}
	if join != nil && join.Lateral {
		for _, column := range join.Left.Columns() {
			delete(free, column.ID)
		}
	}
	return free
}

// filtered returns node restricted by terms, of which there may be none.
func filtered(node plan.Node, terms ...*expr.Expr) plan.Node {
	condition := expr.And(terms...)
	if condition.IsBool(true) {
		return node
	}
	return &plan.Filter{Input: node, Condition: condition}
}

// conditionOf is expr.And with nil in place of TRUE.
func conditionOf(terms ...*expr.Expr) *expr.Expr {
	if condition := expr.And(terms...); !condition.IsBool(true) {
		return condition
	}
	return nil
}

// extended returns node with more columns.
func extended(node plan.Node, items ...plan.Assignment) *plan.Project {
	return &plan.Project{Input: node, Items: append(plan.Pass(node.Columns()), items...)}
}

// marked adds a column that is never null, by which an outer join's padding can be told apart.
func (o *optimizer) marked(node plan.Node) (plan.Node, expr.Column) {
	marker := o.IDs.NewColumn("matched", vector.BooleanType)
	return extended(node, plan.Assignment{Column: marker, Expr: expr.Bool(true)}), marker
}

// freshColumns returns columns like the given ones, under new ids.
func (o *optimizer) freshColumns(columns []expr.Column) []expr.Column {
	fresh := make([]expr.Column, len(columns))
	for i, column := range columns {
		fresh[i] = o.IDs.NewColumn(column.Name, column.Type)
	}
	return fresh
}

// renaming returns the assignments that define each of to as its counterpart in from.
func renaming(to, from []expr.Column) []plan.Assignment {
	items := make([]plan.Assignment, len(to))
	for i := range to {
		items[i] = plan.Assignment{Column: to[i], Expr: expr.Ref(from[i])}
	}
	return items
}

// definitions maps each assigned column to its expression, for Substitute.
func definitions(items []plan.Assignment) map[expr.ColumnID]*expr.Expr {
	with := make(map[expr.ColumnID]*expr.Expr, len(items))
	for _, item := range items {
		with[item.Column.ID] = item.Expr
	}
	return with
}

func refs(columns []expr.Column) []*expr.Expr {
	exprs := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		exprs[i] = expr.Ref(column)
	}
	return exprs
}

// allSame returns the terms that match two rows column by column, nulls included.
func allSame(left, right []expr.Column) []*expr.Expr {
	terms := make([]*expr.Expr, len(left))
	for i := range left {
		terms[i] = expr.Predicate(expr.OpSame, expr.Ref(left[i]), expr.Ref(right[i]))
	}
	return terms
}

// distinct returns the different rows of some of node's columns, under new ids.
func (o *optimizer) distinct(node plan.Node, columns []expr.Column) plan.Node {
	return &plan.Aggregate{Input: node, Groups: renaming(o.freshColumns(columns), columns)}
}

// numbered adds a row number that starts at 1 in each partition.
func (o *optimizer) numbered(node plan.Node, partition []expr.Column, order []plan.SortKey) (plan.Node, expr.Column) {
	number := o.IDs.NewColumn("row_number", vector.BigIntType)
	call := plan.WindowCall{
		AggregateCall: plan.AggregateCall{Output: number},
		Kind:          plan.RowNumber,
		Frame:         plan.Frame{Unit: plan.RowsFrame, End: plan.Bound{Kind: plan.CurrentRow}},
	}
	return &plan.Window{Input: node, PartitionBy: refs(partition), OrderBy: order, Calls: []plan.WindowCall{call}}, number
}

func choose(condition, then, otherwise *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCase, Type: then.Type, Args: []*expr.Expr{condition, then, otherwise}}
}

// partition splits terms into those that satisfy match and the rest.
func partition(terms []*expr.Expr, match func(*expr.Expr) bool) (matching, rest []*expr.Expr) {
	for _, term := range terms {
		if match(term) {
			matching = append(matching, term)
		} else {
			rest = append(rest, term)
		}
	}
	return matching, rest
}

// sidesOf divides the columns that exprs read between the inputs of a join that is not lateral. It
// lists the columns of only one input, since in a chain of joins the other has those of all the rest.
func sidesOf(join *plan.Join, exprs ...*expr.Expr) (left, right expr.ColumnSet) {
	rest := expr.ColumnSet{}.AddUsed(exprs...)
	delete(rest, join.Mark.ID)
	takeFrom := func(input plan.Node) expr.ColumnSet {
		taken := expr.ColumnSet{}
		for _, column := range input.Columns() {
			if rest[column.ID] {
				taken[column.ID] = true
				delete(rest, column.ID)
			}
		}
		return taken
	}
	if _, isChain := join.Right.(*plan.Join); isChain {
		return takeFrom(join.Left), rest
	}
	return rest, takeFrom(join.Right)
}

// equalitySides returns the operands of an equality with one side over left and the other over right.
func equalitySides(term *expr.Expr, left, right expr.ColumnSet) (l, r *expr.Expr, ok bool) {
	if term.Op != expr.OpEq && term.Op != expr.OpSame || term.Volatile() {
		return nil, nil, false
	}
	for i := range 2 {
		l, r = term.Args[i], term.Args[1-i]
		if l.UsesAny(left) && l.UsesOnly(left) && r.UsesAny(right) && r.UsesOnly(right) {
			return l, r, true
		}
	}
	return nil, nil, false
}
