package dml

import (
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// newKeys are the values of one key that an edit may have introduced.
type newKeys struct {
	key    *plan.UniqueKey
	bounds *keyBounds
	// assigned tells that updates may change the key, or which rows it covers.
	assigned bool
	// verified tells that the values are known to be free, and replacing that equality deletes make them so.
	verified, replacing bool
}

func (x *execution) trackKey(key *plan.UniqueKey) *newKeys {
	keys := &newKeys{key: key, bounds: x.newKeyBounds(key)}
	covering := expr.ColumnSet{}.AddUsed(key.Where)
	for position, assigned := range x.plan.Assigned {
		keys.assigned = keys.assigned || assigned && (slices.Contains(key.Columns, position) || covering[x.row[position].ID])
	}
	return keys
}

func (e *edit) noteKeys(rows *vector.Batch, written, inserted []int32) {
	for _, keys := range e.newKeys {
		introduced := inserted
		if keys.assigned && len(written) > len(inserted) {
			introduced, keys.verified = written, false
		}
		keys.bounds.add(pick(rows.Columns, keys.key.Columns), introduced)
	}
}

// duplicateKey describes the key in a row of its columns.
func (t *target) duplicateKey(key *plan.UniqueKey, columns []*vector.Vector, row int) error {
	const longestShown = 100
	var names, values []string
	for i, position := range key.Columns {
		text := "NULL"
		if !columns[i].IsNull(row) {
			text = string(function.AppendText(nil, columns[i], row, t.st.Env))
		}
		if len(text) > longestShown {
			text = strings.ToValidUTF8(text[:longestShown], "") + "…"
		}
		names, values = append(names, t.row[position].Name), append(values, text)
	}
	return sqlerr.New(sqlerr.UniqueViolation, "duplicate key value violates unique constraint %q of table %q: (%s)=(%s) already exists",
		key.Name, t.table.Name(), strings.Join(names, ", "), strings.Join(values, ", "))
}

// refuseDuplicates fails if two rows of a table that pass a filter have the same key.
func (t *target) refuseDuplicates(ctx context.Context, rows *tablescan.Table, key *plan.UniqueKey, filter *expr.Expr) error {
	count, err := function.ResolveAggregate("count", nil)
	if err != nil {
		return err
	}
	columns, terms := pick(t.row, key.Columns), []*expr.Expr{filter}
	groups := &plan.Aggregate{Calls: []plan.AggregateCall{{Output: countColumn, Func: count}}}
	for i, column := range columns {
		if !key.NullsNotDistinct {
			terms = append(terms, expr.Not(expr.Predicate(expr.OpIsNull, expr.Ref(column))))
		}
		groups.Groups = append(groups.Groups, plan.Assignment{
			Column: expr.Column{ID: ownGroupColumns + expr.ColumnID(i), Name: column.Name, Type: column.Type}, Expr: expr.Ref(column),
		})
	}
	groups.Input = t.scan(rows, expr.And(append(terms, key.Where)...), columns...)
	repeated := &plan.Filter{Input: groups, Condition: expr.Predicate(expr.OpGt, expr.Ref(countColumn), expr.Literal(vector.BigIntValue(1)))}
	return t.each(ctx, repeated, func(batch *vector.Batch) error { return t.duplicateKey(key, batch.Columns, 0) })
}
