package dml

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/ndv"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// analyze sketches the rows of a branch's committed snapshot anew.
func analyze(ctx context.Context, st *txn.Statement, s *plan.Analyze) error {
	table, err := openTable(ctx, st, s.Target)
	if err != nil {
		return err
	}
	t := newTarget(st, table, s.Target.Branch, nil)
	view, snapshot := table.View(), table.Metadata().Head(t.branch)
	if snapshot == nil {
		return nil
	}
	file, err := ndv.Rebuild(ctx, view, snapshot, pick(t.schema.Fields, s.Columns), st.Execution)
	if err != nil {
		return err
	}
	return table.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		if md.Snapshot(snapshot.ID) == nil {
			return nil, nil
		}
		return iceberg.Updates{iceberg.SetStatistics{File: file}}, nil
	})
}
