package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// dropUnreadValues removes the columns that nothing reads while subqueries can still be told from
// other joins. One that is not read then cannot fail, and the later rules have less to look at.
func (o *optimizer) dropUnreadValues(root plan.Node) plan.Node { return o.newPruner(false).whole(root) }

// pruneColumns removes every column that nothing above it reads, from the outputs of joins too.
func (o *optimizer) pruneColumns(root plan.Node) plan.Node { return o.newPruner(true).whole(root) }

// pruner visits a node after all that can read its columns. As ids are unique, one record of what
// has been read so far serves the whole tree.
type pruner struct {
	*optimizer
	final     bool // no later rule adds a column or moves a predicate
	visited   int
	firstRead map[expr.ColumnID]int // the value of visited at the time
	readers   map[*plan.CTE][]*plan.CTERef
}

func (o *optimizer) newPruner(final bool) *pruner {
	return &pruner{optimizer: o, final: final, firstRead: map[expr.ColumnID]int{}, readers: map[*plan.CTE][]*plan.CTERef{}}
}

func (p *pruner) isRead(column expr.Column) bool { return p.firstRead[column.ID] != 0 }

// readBy returns the test of whether one of the first so many nodes reads a column.
func (p *pruner) readBy(visited int) func(expr.Column) bool {
	return func(column expr.Column) bool { return p.isRead(column) && p.firstRead[column.ID] <= visited }
}

func (p *pruner) readPositions(columns []expr.Column) func(int) bool {
	return func(i int) bool { return p.isRead(columns[i]) }
}

// visit notes what node's own expressions read.
func (p *pruner) visit(node plan.Node) {
	p.watch()
	p.visited++
	for _, place := range node.Exprs() {
		(*place).Walk(func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn && !p.isRead(e.Column) {
				p.firstRead[e.Column.ID] = p.visited
			}
			return true
		})
	}
}

// prune returns node with at least the columns that have been read, and as few others as it can.
func (p *pruner) prune(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		p.pruneScan(n)
		return n
	case *plan.Values:
		wanted := p.readPositions(n.Outputs)
		n.Outputs = keepPositions(n.Outputs, wanted)
		if len(n.Rows) > 0 && len(n.Outputs) < len(n.Rows[0]) {
			n.Rows = mapped(n.Rows, func(row []*expr.Expr) []*expr.Expr { return keepPositions(row, wanted) })
		}
	case *plan.Project:
		n.Items = keep(n.Items, func(item plan.Assignment) bool { return p.isRead(item.Column) })
	case *plan.Aggregate:
		n.Calls = keep(n.Calls, func(call plan.AggregateCall) bool { return p.isRead(call.Output) })
		if len(n.Calls) == 0 && exactlyOneRow(n) {
			return plan.OneRow()
		}
	case *plan.Window:
		n.Calls = keep(n.Calls, func(call plan.WindowCall) bool { return p.isRead(call.Output) })
		if len(n.Calls) == 0 {
			return p.prune(n.Input)
		}
	case *plan.Join:
		return p.pruneJoin(n)
	case *plan.Union:
		wanted := p.readPositions(n.Outputs)
		n.Outputs = keepPositions(n.Outputs, wanted)
		n.Branches = mapped(n.Branches, func(branch plan.Node) plan.Node { return p.byPosition(branch, wanted) })
		return n
	case *plan.Recursive:
		n.Anchor, n.Step = p.whole(n.Anchor), p.whole(n.Step)
		return n
	case *plan.With:
		return p.pruneWith(n)
	case *plan.CTERef:
		p.readers[n.CTE] = append(p.readers[n.CTE], n)
		if p.final {
			return &plan.Project{Input: n, Items: plan.Pass(keep(n.Outputs, p.isRead))}
		}
	}
	p.pruneInputs(node)
	return node
}

// pruneInputs takes the last input first, since the right side of a lateral join reads the left.
func (p *pruner) pruneInputs(node plan.Node) {
	p.visit(node)
	wanted := p.readBy(p.visited)
	for _, input := range slices.Backward(node.Inputs()) {
		*input = p.prune(*input)
		if p.final && holdsRows(node) {
			*input = narrowed(*input, wanted)
		}
	}
}

func (p *pruner) pruneJoin(join *plan.Join) plan.Node {
	if join.Kind == plan.MarkJoin && !p.isRead(join.Mark) ||
		join.Kind == plan.SingleJoin && !slices.ContainsFunc(join.Right.Columns(), p.isRead) {
		return p.prune(join.Left)
	}
	wanted := p.readBy(p.visited)
	p.pruneInputs(join)
	if p.final {
		join.Outputs = keep(join.Columns(), wanted)
		p.spend(len(join.Outputs)) // along a chain they add up to its square, and each costs the executor as much as a term
	}
	return join
}

// holdsRows reports whether node stores its input, which makes a spare column cost memory.
func holdsRows(node plan.Node) bool {
	switch node.(type) {
	case *plan.Sort, *plan.Window, *plan.Join:
		return true
	}
	return false
}

func narrowed(node plan.Node, wanted func(expr.Column) bool) plan.Node {
	columns := node.Columns()
	if all(columns, wanted) {
		return node
	}
	return &plan.Project{Input: node, Items: plan.Pass(keep(columns, wanted))}
}

// byPosition returns node with exactly the wanted columns, in their order.
func (p *pruner) byPosition(node plan.Node, wanted func(int) bool) plan.Node {
	project, ok := node.(*plan.Project)
	if !ok {
		project = extended(node)
	}
	project.Items = keepPositions(project.Items, wanted)
	p.pruneInputs(project)
	return project
}

func (p *pruner) whole(node plan.Node) plan.Node {
	return p.byPosition(node, func(int) bool { return true })
}

func (p *pruner) pruneScan(scan *plan.Scan) {
	filterReads := usedBy(scan)
	outputs := keep(scan.Reads, func(read plan.ScanColumn) bool { return p.isRead(read.Column) })
	filterOnly := keep(scan.Reads, func(read plan.ScanColumn) bool { return !p.isRead(read.Column) && filterReads[read.Column.ID] })
	scan.Reads, scan.FilterOnly = append(outputs, filterOnly...), len(filterOnly)
}

func (p *pruner) pruneWith(with *plan.With) plan.Node {
	with.Body = p.prune(with.Body)
	refs := p.readers[with.CTE]
	if len(refs) == 0 {
		return with.Body
	}
	wanted := make([]bool, len(refs[0].Outputs))
	for _, ref := range refs {
		for i, column := range ref.Outputs {
			wanted[i] = wanted[i] || p.isRead(column)
		}
	}
	isWanted := func(i int) bool { return wanted[i] }
	for _, ref := range refs {
		ref.Outputs = keepPositions(ref.Outputs, isWanted)
	}
	with.Definition = p.byPosition(with.Definition, isWanted)
	return with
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
