package resolve

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// Lock notes a table that is read FOR UPDATE or FOR SHARE.
func (c Catalog) Lock(_ context.Context, locked plan.Table) error {
	if c.Explicit {
		c.Locked = append(c.Locked, locked)
	}
	return nil
}

// GuardLocks stands in for row locks, which Iceberg lacks: the commit fails if others have updated
// or deleted rows that a locking scan may have read.
func (c Catalog) GuardLocks(ctx context.Context, statement plan.Statement) error {
	if len(c.Locked) == 0 {
		return nil
	}
	var scans []*plan.Scan
	for _, root := range statement.Queries() {
		plan.Walk(*root, func(node plan.Node) {
			if scan, ok := node.(*plan.Scan); ok && slices.Contains(c.Locked, scan.Table) {
				scans = append(scans, scan)
			}
		})
	}
	for _, scan := range scans {
		read, ok := scan.Table.(*tablescan.Table)
		if !ok || read.Options().Snapshot != nil {
			continue
		}
		for _, known := range c.Known() {
			if known.Table == nil || known.Table.Metadata() != read.View().Metadata {
				continue
			}
			target, err := c.Write(ctx, known.Name)
			if err != nil {
				return err
			}
			guard := table.Change{Branch: read.Options().Branch, Checks: []table.Check{table.NoDeletedRows(read.Predicate(scan))}}
			if err := target.Write(guard); err != nil {
				return err
			}
		}
	}
	return nil
}
