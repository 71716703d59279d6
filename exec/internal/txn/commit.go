package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Commit ends the transaction, whatever the outcome. After sqlerr.CommitUnknown some or all of the
// work may be visible; after any other error none is.
func (t *Transaction) Commit(ctx context.Context) error {
	changed, err := t.prepare(ctx)
	if err != nil {
		t.Abort(ctx)
		return err
	}
	anyChange := slices.ContainsFunc(changed, (*Table).writes) || len(t.steps) > 0
	switch {
	case t.options.Sequential && !t.catalog.Capabilities().Atomic(t.outline(changed)):
		err = t.commitInTurn(ctx, changed)
	case t.canShare(changed):
		err = t.commitShared(ctx, changed)
	default:
		err = t.commitTogether(ctx, changed, t.steps)
	}
	if err == nil {
		err = t.commitNamespaces(ctx, anyChange)
	}
	if err != nil && sqlerr.CodeOf(err) != sqlerr.CommitUnknown {
		t.undoNamespaces(context.WithoutCancel(ctx), 0)
	}
	t.tables, t.state = nil, state{}
	return err
}

func partly(err error) error {
	return sqlerr.New(sqlerr.CommitUnknown, "only part of the transaction was committed, so check its tables before repeating it: %w", err)
}

// prepare seals pending changes, lets go of tables without changes and returns the others.
func (t *Transaction) prepare(ctx context.Context) ([]*Table, error) {
	var changed []*Table
	for _, table := range t.tables {
		if table.written && !table.dropped {
			if err := table.seal(ctx); err != nil {
				return nil, err
			}
			if table.Changed() || table.changes != nil {
				changed = append(changed, table)
				continue
			}
		}
		table.abort(context.WithoutCancel(ctx))
	}
	return changed, nil
}

// outline returns the changes of a commit without their contents.
func (t *Transaction) outline(changed []*Table) []catalog.Change {
	var changes []catalog.Change
	for _, table := range changed {
		if !table.Creates() {
			changes = append(changes, catalog.Change{Ident: table.Base().Ident})
		}
	}
	for _, s := range t.steps {
		if s.creates {
			s.change.Requirements = iceberg.Requirements{iceberg.AssertCreate{}}
		}
		changes = append(changes, s.change)
	}
	return changes
}

func (t *Table) writes() bool { return t.Changed() || t.changes != nil && t.changes.Writes() }

// canShare reports whether all that the transaction commits is held in memory.
func (t *Transaction) canShare(changed []*Table) bool {
	isStaged := func(table *Table) bool { return table.Creates() || table.Savepoint() > 0 }
	return t.options.Committer != nil && len(changed) > 0 && len(t.steps) == 0 && !t.guardsReads() && !slices.ContainsFunc(changed, isStaged)
}

func (t *Transaction) commitShared(ctx context.Context, tables []*Table) error {
	result := t.options.Committer.commit(ctx, t.catalog, tables)
	t.Retries += result.retries
	for _, table := range tables {
		table.abort(context.WithoutCancel(ctx))
	}
	return result.err
}

func (t *Transaction) commitTogether(ctx context.Context, tables []*Table, steps []step) error {
	work := make([]*table.Transaction, len(tables))
	for i, table := range tables {
		work[i] = table.Transaction
	}
	rebase := func(ctx context.Context, attempts []*table.Attempt) error {
		r := newRound(work, attempts)
		if err := r.admit(ctx, tables, func(t *Table) *table.Transaction { return t.Transaction }); err != nil {
			return err
		}
		return r.write(ctx)
	}
	var err error
	switch through := (&extendedCatalog{Catalog: t.catalog, transaction: t, steps: steps}); {
	case len(tables) == 0:
		_, err = through.Commit(ctx)
	case slices.ContainsFunc(tables, func(t *Table) bool { return t.changes != nil }):
		err = table.CommitRebased(ctx, through, rebase, work...)
	case len(steps) > 0 || t.guardsReads():
		err = table.CommitThrough(ctx, through, work...)
	default:
		err = table.Commit(ctx, work...)
	}
	if len(work) > 0 {
		t.Retries += work[0].Retries()
	}
	if stale, ok := errors.AsType[*staleRead](err); ok {
		return sqlerr.New(sqlerr.SerializationFailure, "%w", stale)
	}
	return err
}

// commitInTurn makes one commit for each change, for a catalog that cannot make them one.
func (t *Transaction) commitInTurn(ctx context.Context, changed []*Table) error {
	// Tables that are only checked come first, so that their conflicts leave nothing done.
	var checks, updates []step
	for _, table := range changed {
		switch {
		case !table.writes():
			checks = append(checks, step{table: table, creates: true})
		case !table.Creates():
			updates = append(updates, step{table: table, creates: true})
		}
	}
	turns := slices.Concat(checks, updates, t.steps)
	for i, turn := range turns {
		var err error
		if turn.creates {
			err = t.commitTogether(ctx, []*Table{turn.table}, nil)
		} else {
			err = t.commitTogether(ctx, nil, []step{turn})
		}
		t.guarded = i >= len(checks) // our own commit has just changed what was read
		if err == nil {
			continue
		}
		for _, rest := range turns[i+1:] {
			if rest.creates {
				rest.table.abort(context.WithoutCancel(ctx))
			}
		}
		if i > len(checks) {
			return partly(err)
		}
		return err
	}
	return nil
}

// extendedCatalog is the catalog as the commit loop sees it. It adds the transaction's other changes to
// each attempt, so that there is still only one loop and one atomic commit.
type extendedCatalog struct {
	catalog.Catalog
	transaction *Transaction
	steps       []step
}

// Commit puts the updates of existing tables first, under the names that they had, and then every
// change of names in its order, the creation of tables among them.
func (c *extendedCatalog) Commit(ctx context.Context, updates ...catalog.Change) (_ []*catalog.Table, err error) {
	defer sqlerr.Settle(&err)
	changes, err := c.transaction.readGuards(ctx, updates)
	if err != nil {
		return nil, err
	}
	places := make([]int, len(updates))
	creations := map[*Table]int{}
	for i, update := range updates {
		if created := c.creationIn(update); created != nil {
			creations[created] = i
			continue
		}
		places[i], changes = len(changes), append(changes, update)
	}
	for _, s := range c.steps {
		if s.creates {
			i := creations[s.table]
			places[i], s.change = len(changes), updates[i]
		} else if s.change, err = c.transaction.guardDrop(ctx, s); err != nil {
			return nil, err
		}
		changes = append(changes, s.change)
	}
	if len(updates)+len(c.steps) == 0 {
		return nil, nil
	}
	committed, err := c.Catalog.Commit(ctx, changes...)
	if err != nil {
		return nil, sqlerr.Outcome(err)
	}
	results := make([]*catalog.Table, len(updates))
	for i, place := range places {
		results[i] = committed[place]
	}
	return results, nil
}

// creationIn returns the table that an update creates, if that is one of the steps.
func (c *extendedCatalog) creationIn(update catalog.Change) *Table {
	for _, s := range c.steps {
		if s.creates && slices.ContainsFunc(update.Updates, func(u iceberg.Update) bool {
			assign, ok := u.(iceberg.AssignUUID)
			return ok && assign.UUID == s.table.Metadata().UUID
		}) {
			return s.table
		}
	}
	return nil
}
