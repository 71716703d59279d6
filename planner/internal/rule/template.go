package rule

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// Simplify does to the expression of a slot what Optimize would have.
func Simplify(ctx context.Context, e *expr.Expr, c Context) (_ *expr.Expr, err error) {
	defer catch(&err)
	return (&optimizer{Context: c, ctx: ctx}).simplify(e), nil
}

// Complete applies, to a template whose slots are filled, the rules that depend on values and on versions of tables.
func Complete(ctx context.Context, root plan.Node, c Context) (_ plan.Node, err error) {
	defer catch(&err)
	o := &optimizer{Context: c, ctx: ctx}
	return o.countFromMetadata(o.deriveRanges(root)), nil
}
