package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/resolve"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// editor stages the steps of one statement on a table. After the first error, which stays in err,
// its methods do nothing.
type editor struct {
	ctx   context.Context
	st    *statement.Context
	table *txn.Table
	err   error
}

// keep records err, unless there is an earlier one, and reports whether all is still well.
func (e *editor) keep(err error) bool {
	if e.err == nil {
		e.err = err
	}
	return e.err == nil
}

func (e *editor) fail(code sqlerr.Code, format string, args ...any) {
	e.keep(sqlerr.New(code, format, args...))
}

func (e *editor) alter(step table.Alteration) {
	if e.err == nil {
		e.err = e.table.AlterChecked(step)
	}
}

func (e *editor) alterRef(name string, step table.Alteration) {
	if e.err == nil {
		e.err = e.table.AlterRef(name, step)
	}
}

// declare is alter for the constraints and column declarations that are kept in properties.
func (e *editor) declare(edit func(*iceberg.Metadata, *constraint.Set) error) {
	e.alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		declared, err := definition.Declarations(md)
		if err != nil {
			return nil, err
		}
		before := indexedColumns(md, declared)
		if err := edit(md, declared); err != nil {
			return nil, err
		}
		changed, remove := declared.Changes(md.Properties)
		set, after := map[string]string{}, indexedColumns(md, declared)
		maps.Copy(set, changed)
		for name := range after {
			if !before[name] {
				set[bloomFilterPrefix+name] = "true"
			}
		}
		for name := range before {
			if !after[name] {
				remove = append(remove, bloomFilterPrefix+name)
			}
		}
		return md.AlterProperties(set, remove)
	})
}

// indexedColumns returns the columns that get bloom filters because an index names them.
func indexedColumns(md *iceberg.Metadata, declared *constraint.Set) map[string]bool {
	columns := map[string]bool{}
	for _, c := range declared.Constraints {
		for _, id := range c.Fields {
			if field := md.Schema().Field(id); definition.IsIndex(c) && field.Type.Kind != iceberg.Boolean {
				columns[field.Name] = true
			}
		}
	}
	return columns
}

func (e *editor) definition() *definition.Definition {
	d, err := definition.Of(e.table.Name(), e.table.Metadata(), nil)
	if !e.keep(err) {
		d.Declared = &constraint.Set{}
	}
	return d
}

// findRow looks on every branch for a row of "SELECT 1 FROM the table rest", and returns the first
// branch that has one, or "". The answer holds until the commit, which fails if others add rows.
func (e *editor) findRow(rest string) string {
	refs := e.table.Metadata().Refs
	branches := slices.DeleteFunc(slices.Sorted(maps.Keys(refs)), func(name string) bool {
		return name == iceberg.MainBranch || refs[name].Type != iceberg.Branch
	})
	for _, branch := range slices.Insert(branches, 0, iceberg.MainBranch) {
		if e.err != nil {
			break
		}
		from := definition.IdentSQL(e.table.Name())
		if branch != iceberg.MainBranch {
			from += " FOR VERSION AS OF " + sqltext.String(branch)
		}
		found, err := hasRow(e.ctx, e.st, "SELECT 1 FROM "+from+" "+rest+" LIMIT 1")
		if e.keep(err) && found {
			return branch
		}
		e.keep(e.table.Write(table.Change{Branch: branch, Checks: []table.Check{table.NoNewRows(nil)}}))
	}
	return ""
}

// forbidRows fails if findRow finds one.
func (e *editor) forbidRows(rest string, code sqlerr.Code, format string, args ...any) {
	switch branch := e.findRow(rest); branch {
	case "":
	case iceberg.MainBranch:
		e.fail(code, format, args...)
	default:
		e.fail(code, "on branch %q: "+format, append([]any{branch}, args...)...)
	}
}

func hasRow(ctx context.Context, st *statement.Context, query string) (bool, error) {
	planned, err := resolve.PlanText(ctx, st, query)
	if err != nil {
		return false, err
	}
	batches := operator.Open(ctx, planned.(*plan.Query).Root, st.Execution)
	defer batches.Close()
	batch, err := batches.Next(ctx)
	return batch != nil, sqlerr.Unplaced(err)
}
