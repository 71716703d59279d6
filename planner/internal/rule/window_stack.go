package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// mostStackedWindows is how many windows run one above the other. Each sorts the results of those
// below it, so the cost of a stack grows by its square.
const mostStackedWindows = 16

// splitWindows computes a tall stack of windows as several short ones over the same numbered rows,
// and joins their results by that number.
func (o *optimizer) splitWindows(node plan.Node) plan.Node {
	stack := independentWindows(node)
	if len(stack) <= mostStackedWindows {
		for _, input := range node.Inputs() {
			*input = o.splitWindows(*input)
		}
		return node
	}
	slices.Reverse(stack)
	rows, number := o.numbered(o.splitWindows(stack[0].Input), nil, nil)
	columns := rows.Columns()
	definition, _ := o.clone(rows)
	with := &plan.With{CTE: &plan.CTE{Name: "window rows"}, Definition: pin(definition), Materialized: true}
	parts := []numberedRows{{&plan.CTERef{CTE: with.CTE, Outputs: columns}, number}}
	for windows := range slices.Chunk(stack, mostStackedWindows) {
		o.spend(len(columns))
		own := o.freshColumns(columns)
		renamed := definitions(renaming(columns, own))
		part := numberedRows{&plan.CTERef{CTE: with.CTE, Outputs: own}, renamed[number.ID].Column}
		for _, window := range windows {
			substituteIn(window, renamed)
			window.Input, part.node = part.node, window
		}
		parts = append(parts, part)
	}
	with.Body = joinByNumber(parts).node
	return with
}

// independentWindows returns the windows from node down of which none reads another's result.
func independentWindows(node plan.Node) []*plan.Window {
	var stack []*plan.Window
	read := expr.ColumnSet{}
	for {
		window, ok := node.(*plan.Window)
		if !ok || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return read[call.Output.ID] }) {
			return stack
		}
		for _, place := range window.Exprs() {
			read.AddUsed(*place)
		}
		stack, node = append(stack, window), window.Input
	}
}

type numberedRows struct {
	node   plan.Node
	number expr.Column
}

// joinByNumber joins in a balanced tree, in which a column is copied the fewest times.
func joinByNumber(parts []numberedRows) numberedRows {
	if len(parts) == 1 {
		return parts[0]
	}
	left, right := joinByNumber(parts[:len(parts)/2]), joinByNumber(parts[len(parts)/2:])
	sameRow := expr.Predicate(expr.OpEq, expr.Ref(left.number), expr.Ref(right.number))
	return numberedRows{&plan.Join{Left: left.node, Right: right.node, Condition: sameRow}, left.number}
}
