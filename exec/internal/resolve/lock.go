package resolve

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/rebase"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Lock notes a table that is read FOR UPDATE or FOR SHARE.
func (c Catalog) Lock(_ context.Context, locked plan.Table) error {
	if c.Explicit() {
		*c.locked = append(*c.locked, locked)
	}
	return nil
}

// guardLocks locks the rows that the optimised statement may read from those tables.
func (c Catalog) guardLocks(bound plan.Statement) {
	if len(*c.locked) == 0 {
		return
	}
	var scans []*plan.Scan
	for _, root := range bound.Queries() {
		plan.Walk(*root, func(node plan.Node) {
			if scan, ok := node.(*plan.Scan); ok && slices.Contains(*c.locked, scan.Table) {
				scans = append(scans, scan)
			}
		})
	}
	for _, node := range scans {
		read, ok := node.Table.(*tablescan.Table)
		if !ok || read.Options().Snapshot != nil {
			continue
		}
		for _, known := range c.Known() {
			if known.Table != nil && known.Table.Metadata() == read.View().Metadata {
				known.Table.Lock(read.Options().Branch, c.rowsUnchanged(known.Table, read, node))
			}
		}
	}
}

// rowsUnchanged checks that others have left the committed rows that a scan may read as they were.
func (c Catalog) rowsUnchanged(pinned *txn.Table, read *tablescan.Table, node *plan.Scan) table.Check {
	reader := rebase.Reader{Name: read.Name(), Schema: read.Schema(), Execution: c.Execution}
	reader.Execution.Profile = nil
	byBounds, condition := table.NoDeletedRows(read.Predicate(node)), reader.ConditionOf(node, 0)
	base := &scan.Table{Metadata: pinned.Base().Metadata, Store: pinned.Base().Store}
	return func(ctx context.Context, since *table.Concurrent) error {
		if err := byBounds(ctx, since); sqlerr.CodeOf(err) != sqlerr.SerializationFailure {
			return err
		}
		rows, err := condition.Matches(ctx, base, since.Branch)
		if err != nil {
			return sqlerr.New(sqlerr.SerializationFailure, "the locked rows cannot be read again: %w", err)
		}
		span, err := rebase.NewHead(since.Ident, since.Branch, since.Table, c.Catalog().Capabilities()).Since(ctx, since.From)
		if err == nil {
			_, err = span.Locate(ctx, reader, rows)
		}
		return err
	}
}
