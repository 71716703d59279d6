// Package dml runs INSERT, UPDATE, DELETE, MERGE and TRUNCATE.
//
// Every statement is a stream of rows to insert, update or delete, which are checked as they pass. The positions
// of deleted rows, and new rows while they are few, are held in memory (held.go), where the transaction's own
// scans see them. They become files at the commit (merge.go), together with those of other transactions, once
// package rebase has shown that nobody else changed the same rows. The session undoes a statement that fails,
// and commits; nothing here commits but the reservation of identity values.
//
// Keys are enforced twice. A statement looks its keys up or, if it wrote files, searches the table for
// duplicates. The commit does the same among the rows that others have added meanwhile.
package dml

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// Append inserts the rows of a plan whose columns are the table's, without regard to its constraints.
func Append(ctx context.Context, st *statement.Context, table *txn.Table, root plan.Node) (rows int64, err error) {
	t := newTarget(st, table, "", root.Columns())
	result, err := execute(ctx, t, &plan.Write{Verb: plan.InsertVerb, Source: root, Row: t.row}, nil)
	return result.RowsAffected, err
}

// Write stages an INSERT, UPDATE, DELETE or MERGE.
func Write(ctx context.Context, st *statement.Context, s *plan.Write) (statement.Result, error) {
	if s.Overwrite != nil {
		if _, err := Write(ctx, st, s.Overwrite); err != nil {
			return statement.Result{}, err
		}
	}
	t, err := openTarget(ctx, st, s.Target, s.Row)
	if err != nil {
		return statement.Result{}, err
	}
	t.keys = s.Keys
	return execute(ctx, t, s, identitiesOf(t, s.Target.Declared))
}

// Truncate stages a TRUNCATE.
func Truncate(ctx context.Context, st *statement.Context, s *plan.Truncate) (total statement.Result, err error) {
	for _, removal := range s.Deletes {
		result, err := Write(ctx, st, removal)
		if err != nil {
			return statement.Result{}, err
		}
		total.RowsAffected += result.RowsAffected
	}
	if !s.RestartIdentity {
		return total, nil
	}
	for _, removal := range s.Deletes {
		if err := restartIdentities(ctx, st, removal.Target); err != nil {
			return statement.Result{}, err
		}
	}
	return total, nil
}

func restartIdentities(ctx context.Context, st *statement.Context, target *plan.WriteTarget) error {
	t, err := openTarget(ctx, st, target, nil)
	if err != nil {
		return err
	}
	if err := t.table.Flush(ctx); err != nil {
		return err
	}
	return t.table.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		declared, err := constraint.Parse(md.Properties)
		if err != nil {
			return nil, err
		}
		for _, column := range declared.Columns {
			if column.Identity != nil {
				column.Identity.Epoch++
			}
		}
		return propertyUpdates(declared.Changes(md.Properties)), nil
	})
}

func propertyUpdates(set map[string]string, remove []string) (updates iceberg.Updates) {
	if len(set) > 0 {
		updates = append(updates, iceberg.SetProperties{Properties: set})
	}
	if len(remove) > 0 {
		updates = append(updates, iceberg.RemoveProperties{Names: remove})
	}
	return updates
}
