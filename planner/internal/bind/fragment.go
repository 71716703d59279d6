package bind

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// SortOrder binds the keys of a table's sort order.
func SortOrder(order *syntax.SetSortOrder) (fields []plan.SortField, err error) {
	b := &binder{ctx: context.Background(), ids: new(expr.IDs)}
	err = attempt(func() { fields = b.sortFields(order.Items) })
	return fields, err
}
