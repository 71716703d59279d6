package dml

import (
	"context"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// timing is what a transaction knows of its deferrable constraints. It is replaced, never changed.
type timing struct {
	// all, unless nil, and named tell whether SET CONSTRAINTS has deferred every constraint, or one.
	all   *bool
	named map[constraintName]bool
	// failed are the checks that did not pass when their statements ended. Those that did stay true, or else a
	// later statement is checked.
	failed []lateCheck
}

type constraintName struct{ tableUUID, name string }

// lateCheck is the values of a foreign key that are to be checked again.
type lateCheck struct {
	constraintName
	table   []string
	bounds  *keyBounds // nil for all
	removed bool
}

func timingOf(tx *txn.Transaction) timing {
	t, _ := tx.Deferred().(timing)
	return t
}

func (t timing) defers(table *txn.Table, c constraint.Constraint) bool {
	deferred, named := t.named[constraintName{table.UUID(), c.Name}]
	switch {
	case !c.Deferrable:
		return false
	case named:
		return deferred
	case t.all != nil:
		return *t.all
	}
	return c.InitiallyDeferred
}

// putOff leaves the check of some values to the commit, and reports whether it may.
func (l *link) putOff(bounds *keyBounds, removed bool) bool {
	tx, child := l.child.st.Transaction, l.child.table
	t := timingOf(tx)
	if !tx.Explicit() || !t.defers(child, l.Constraint) {
		return false
	}
	t.failed = append(t.failed, lateCheck{constraintName{child.UUID(), l.Name}, definition.NameParts(child.Name()), bounds, removed})
	tx.SetDeferred(t)
	return true
}

// HasLateChecks reports whether the commit is still to check a foreign key of a table.
func HasLateChecks(tx *txn.Transaction, table *txn.Table) bool {
	return slices.ContainsFunc(timingOf(tx).failed, func(check lateCheck) bool { return check.tableUUID == table.UUID() })
}

// SetConstraints runs SET CONSTRAINTS, and with it the checks that are no longer deferred.
func SetConstraints(ctx context.Context, st *statement.Context, s *plan.SetConstraints) error {
	if s.Names == nil {
		for _, name := range st.Transactions.Names() {
			in := st.In(name)
			in.SetDeferred(timing{all: &s.Deferred, failed: timingOf(in.Transaction).failed})
			if err := checkLate(ctx, in); err != nil {
				return err
			}
		}
	}
	for _, name := range s.Names {
		in, ns := st.LocateQualifier(name[:len(name)-1])
		found, err := findDeferrable(ctx, in, ns, name[len(name)-1], s.Deferred)
		if err != nil {
			return err
		}
		t := timingOf(in.Transaction)
		named := map[constraintName]bool{}
		maps.Copy(named, t.named)
		for _, c := range found {
			named[c] = s.Deferred
		}
		in.SetDeferred(timing{all: t.all, named: named, failed: t.failed})
		if err := checkLate(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

// findDeferrable returns the constraints of a name that the tables of a namespace have.
func findDeferrable(ctx context.Context, st *statement.Context, ns catalog.Namespace, name string, deferring bool) ([]constraintName, error) {
	ns, err := st.ResolveNamespace(ctx, ns)
	if err != nil {
		return nil, err
	}
	tables, err := st.ListTables(ctx, ns)
	if err != nil {
		return nil, err
	}
	var found []constraintName
	for _, tableName := range tables {
		table, err := st.Table(ctx, catalog.Ident{Namespace: ns, Name: tableName})
		if sqlerr.CodeOf(err) == sqlerr.UndefinedTable || txn.IsLost(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		declared, err := definition.Declarations(table.Metadata())
		if err != nil {
			return nil, err
		}
		switch c := declared.Find(name); {
		case c == nil:
		case deferring && !c.Deferrable:
			return nil, sqlerr.New(sqlerr.WrongObjectType, "constraint %q is not deferrable", name)
		default:
			found = append(found, constraintName{table.UUID(), c.Name})
		}
	}
	if found == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "constraint %q does not exist", name)
	}
	return found, nil
}

// checkLate repeats the failed checks of the constraints that are not deferred.
func checkLate(ctx context.Context, st *statement.Context) error {
	t := timingOf(st.Transaction)
	var left []lateCheck
	for _, check := range t.failed {
		l, err := check.open(ctx, st)
		switch {
		case err != nil || l == nil:
		case t.defers(l.child.table, l.Constraint):
			left = append(left, check)
		default:
			err = l.check(ctx, check.bounds, check.removed)
		}
		if err != nil {
			return err
		}
	}
	t.failed = left
	st.SetDeferred(t)
	return nil
}

// open returns nil if the constraint has been dropped.
func (c lateCheck) open(ctx context.Context, st *statement.Context) (*link, error) {
	table, err := st.TableWithUUID(ctx, c.tableUUID, c.table)
	if table == nil || err != nil {
		return nil, err
	}
	declared, err := definition.Declarations(table.Metadata())
	if err != nil {
		return nil, err
	}
	key := declared.Find(c.name)
	if key == nil || !key.IsEnforcedReference() {
		return nil, nil
	}
	return follow(ctx, st, table, *key)
}
