package resolve

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/internal/plan"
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
	for _, scan := range scans {
		read, ok := scan.Table.(*tablescan.Table)
		if !ok || read.Options().Snapshot != nil {
			continue
		}
		for _, known := range c.Known() {
			if known.Table != nil && known.Table.Metadata() == read.View().Metadata {
				known.Table.Lock(read.Options().Branch, read.Predicate(scan))
			}
		}
	}
}
