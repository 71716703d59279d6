package rule

import (
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// pruneColumns removes every column that nothing above it reads.
func (o *optimizer) pruneColumns(root plan.Node) plan.Node {
	return pruneByPosition(root, func(int) bool { return true })
}

// prune returns node with at least the needed columns, and as few others as it can.
func prune(node plan.Node, needed expr.ColumnSet) plan.Node {
	isNeeded := func(column expr.Column) bool { return needed[column.ID] }
	passed := needed
	switch n := node.(type) {
	case *plan.Scan:
		pruneScan(n, needed)
	case *plan.Values:
		wanted := neededPositions(n.Outputs, needed)
		if n.Outputs = keepPositions(n.Outputs, wanted); len(n.Rows) > 0 && len(n.Outputs) < len(n.Rows[0]) {
			n.Rows = mapped(n.Rows, func(row []*expr.Expr) []*expr.Expr { return keepPositions(row, wanted) })
		}
		return n
	case *plan.Project:
		n.Items, passed = keep(n.Items, func(item plan.Assignment) bool { return isNeeded(item.Column) }), nil
	case *plan.Aggregate:
		n.Calls, passed = keep(n.Calls, func(call plan.AggregateCall) bool { return isNeeded(call.Output) }), nil
		if len(n.Calls) == 0 && exactlyOneRow(n) {
			return plan.OneRow()
		}
	case *plan.Window:
		if n.Calls = keep(n.Calls, func(call plan.WindowCall) bool { return isNeeded(call.Output) }); len(n.Calls) == 0 {
			return prune(n.Input, needed)
		}
	case *plan.Join:
		n.Outputs = keep(n.Columns(), isNeeded)
	case *plan.Union:
		wanted := neededPositions(n.Outputs, needed)
		n.Outputs = keepPositions(n.Outputs, wanted)
		n.Branches = mapped(n.Branches, func(branch plan.Node) plan.Node { return pruneByPosition(branch, wanted) })
		return n
	case *plan.Recursive:
		every := func(int) bool { return true }
		n.Anchor, n.Step = pruneByPosition(n.Anchor, every), pruneByPosition(n.Step, every)
		return n
	case *plan.With:
		return pruneWith(n, needed)
	case *plan.CTERef:
		// The projection records what this reader needs, for pruneWith.
		return &plan.Project{Input: n, Items: plan.Pass(keep(n.Outputs, isNeeded))}
	}
	below := usedBy(node)
	maps.Copy(below, passed)
	for _, input := range node.Inputs() {
		*input = prune(*input, below)
		if holdsRows(node) {
			*input = narrowed(*input, below)
		}
	}
	return node
}

// holdsRows reports whether node stores its input, which makes a spare column cost memory.
func holdsRows(node plan.Node) bool {
	switch node.(type) {
	case *plan.Sort, *plan.Window, *plan.Join:
		return true
	}
	return false
}

func narrowed(node plan.Node, needed expr.ColumnSet) plan.Node {
	columns := node.Columns()
	if kept := keep(columns, func(c expr.Column) bool { return needed[c.ID] }); len(kept) < len(columns) {
		return &plan.Project{Input: node, Items: plan.Pass(kept)}
	}
	return node
}

// pruneByPosition returns node with exactly the wanted columns, in their order.
func pruneByPosition(node plan.Node, wanted func(int) bool) plan.Node {
	project, ok := node.(*plan.Project)
	if !ok {
		project = extended(node)
	}
	project.Items = keepPositions(project.Items, wanted)
	project.Input = prune(project.Input, usedBy(project))
	return project
}

func pruneScan(scan *plan.Scan, needed expr.ColumnSet) {
	filterReads := usedBy(scan)
	outputs := keep(scan.Reads, func(read plan.ScanColumn) bool { return needed[read.Column.ID] })
	filterOnly := keep(scan.Reads, func(read plan.ScanColumn) bool { return !needed[read.Column.ID] && filterReads[read.Column.ID] })
	scan.Reads, scan.FilterOnly = append(outputs, filterOnly...), len(filterOnly)
}

func pruneWith(with *plan.With, needed expr.ColumnSet) plan.Node {
	with.Body = prune(with.Body, needed)
	used := expr.ColumnSet{}
	plan.Walk(with.Body, func(node plan.Node) { maps.Copy(used, usedBy(node)) })
	refs := references(with.Body, with.CTE)
	if len(refs) == 0 {
		return with.Body
	}
	wanted := make([]bool, len(with.Definition.Columns()))
	for _, ref := range refs {
		for i, column := range ref.Outputs {
			wanted[i] = wanted[i] || used[column.ID]
		}
	}
	isWanted := func(i int) bool { return wanted[i] }
	for _, ref := range refs {
		ref.Outputs = keepPositions(ref.Outputs, isWanted)
	}
	with.Definition = pruneByPosition(with.Definition, isWanted)
	return with
}

func neededPositions(columns []expr.Column, needed expr.ColumnSet) func(int) bool {
	return func(i int) bool { return needed[columns[i].ID] }
}

// keep returns a new slice, never nil, of the items that satisfy match.
func keep[T any](items []T, match func(T) bool) []T {
	return keepPositions(items, func(i int) bool { return match(items[i]) })
}

func keepPositions[T any](items []T, wanted func(int) bool) []T {
	kept := make([]T, 0, len(items))
	for i, item := range items {
		if wanted(i) {
			kept = append(kept, item)
		}
	}
	return slices.Clip(kept)
}
