package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// countFromMetadata answers count(*) without a scan where the table's metadata proves the number.
func (o *optimizer) countFromMetadata(root plan.Node) plan.Node {
	if o.Template {
		return root
	}
	return transform(root, func(node plan.Node) plan.Node {
		aggregate, ok := node.(*plan.Aggregate)
		if !ok || !exactlyOneRow(aggregate) || !all(aggregate.Calls, countsEveryRow) {
			return node
		}
		scan, ok := belowProjects(aggregate.Input).(*plan.Scan)
		if !ok || scan.Offset != 0 {
			return node
		}
		table, ok := scan.Table.(plan.Counted)
		if !ok {
			return node
		}
		rows, exact, err := table.ExactCount(o.ctx, scan)
		o.check(err)
		if !exact {
			return node
		}
		row := slices.Repeat([]*expr.Expr{expr.Literal(vector.BigIntValue(rows))}, len(aggregate.Calls))
		return &plan.Values{Outputs: aggregate.Columns(), Rows: [][]*expr.Expr{row}, CountOf: scan}
	})
}

func countsEveryRow(call plan.AggregateCall) bool {
	return call.Func.Name == "count" && !call.Distinct && call.Filter == nil &&
		all(call.Args, func(arg *expr.Expr) bool { return isLiteral(arg) && !arg.IsNullLiteral() })
}
