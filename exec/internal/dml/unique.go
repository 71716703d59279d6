package dml

import (
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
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

// noConcurrentDuplicates fails a commit if others have committed a key that is in our files. Unless
// that is certain to be a violation it is a conflict, since the statement might then have done otherwise.
func (t *target) noConcurrentDuplicates(key *plan.UniqueKey, bounds *keyBounds, own []manifest.DataFile, certain bool) table.Check {
	return func(ctx context.Context, c *table.Concurrent) error {
		if c.To == nil {
			return nil
		}
		md := c.Table.Metadata
		if c.From != nil && (c.To.SequenceNumber < c.From.SequenceNumber || md.Snapshot(c.From.ID) != nil && !md.IsAncestor(c.From.ID, c.To.ID)) {
			return c.Conflict("rolled the table back, which may have brought back keys that this one adds")
		}
		newest := tablescan.New(c.Ident.String(), c.Table, scan.Options{Snapshot: c.To, Schema: t.schema})
		tasks, err := concurrentTasks(ctx, c, newest, t.scan(newest, bounds.filter()))
		if err != nil || len(tasks) == 0 {
			return err
		}
		for _, file := range own {
			tasks = append(tasks, scan.Task{Entry: &manifest.Entry{SnapshotID: iceberg.None, FirstRowID: iceberg.None, DataFile: file}})
		}
		err = t.refuseDuplicates(ctx, newest.WithTasks(tasks), key, bounds.filter())
		if !certain && sqlerr.CodeOf(err) == sqlerr.UniqueViolation {
			return c.Conflict("added a row with the same value of " + key.Name)
		}
		return err
	}
}

// concurrentTasks returns those of a scan's files that others have added, with their deletes.
func concurrentTasks(ctx context.Context, c *table.Concurrent, newest *tablescan.Table, node *plan.Scan) ([]scan.Task, error) {
	added, _, err := c.Files(ctx, newest.Predicate(node))
	isNew := map[string]bool{}
	for _, entry := range added {
		if entry.Content == manifest.Data {
			isNew[entry.Path] = true
		}
	}
	if err != nil || len(isNew) == 0 {
		return nil, err
	}
	files, err := newest.Plan(ctx, node)
	if err != nil {
		return nil, err
	}
	var tasks []scan.Task
	for _, task := range files.Tasks {
		if isNew[task.Path] {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}
