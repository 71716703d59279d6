package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// staleRead carries no SQLSTATE of its own, so that the commit loop does not take it for a lost race
// and try again.
type staleRead struct {
	table catalog.Ident
}

func (e *staleRead) Error() string {
	return fmt.Sprintf("table %q changed after this serializable transaction used it; run the transaction again", e.table)
}

// readGuards checks that no table that a serializable transaction used has changed, and returns the
// changes that make the catalog check it again as it commits. A table that is itself updated is
// guarded by its update, which was built on what is checked here.
func (t *Transaction) readGuards(ctx context.Context, updates []catalog.Change) ([]catalog.Change, error) {
	writes := len(updates)+len(t.steps) > 0
	if !t.options.Serializable || !writes && len(t.tables) < 2 {
		return nil, nil
	}
	var guards []catalog.Change
	for _, table := range t.tables {
		if table.Creates() {
			continue
		}
		id := table.Base().Ident
		unchanged := iceberg.AssertRef{Name: iceberg.MainBranch}
		if snapshot := table.Base().Metadata.CurrentSnapshot(); snapshot != nil {
			unchanged.SnapshotID = &snapshot.ID
		}
		requirements := append(table.identity(), unchanged)
		current, err := t.catalog.LoadTable(ctx, id)
		if isMissing(err) || err == nil && requirements.Check(current.Metadata) != nil {
			return nil, &staleRead{id}
		} else if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(updates, func(update catalog.Change) bool { return update.Ident.Key() == id.Key() }) {
			guards = append(guards, catalog.Change{Ident: id, Requirements: requirements})
		}
	}
	if writes && len(guards) > 0 && !t.options.Sequential && !t.catalog.Capabilities().MultiTable {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported,
			"this catalog cannot keep a transaction over several tables serializable; use REPEATABLE READ, or one table")
	}
	if !t.catalog.Capabilities().MultiTable {
		return nil, nil
	}
	return guards, nil
}
