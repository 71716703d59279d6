// Package draft works out what a commit does to each name, for the catalogs that write metadata
// themselves. It does no I/O of its own.
package draft

import (
	"context"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Entry is what a name stands for: a table, a view or, when all are nil, nothing.
type Entry struct {
	Table *iceberg.Metadata
	View  *iceberg.ViewMetadata
	// Lost stands for either when its metadata file is missing or corrupt. It can only be dropped.
	Lost *Lost
}

// Lost is a name whose metadata cannot be read.
type Lost struct {
	File   string
	IsView bool
	Err    error
}

// Exists reports whether the name is taken.
func (e Entry) Exists() bool { return e != Entry{} }

// File returns the entry's metadata file. It is empty for a version that is not yet written.
func (e Entry) File() string {
	switch {
	case e.Table != nil:
		return e.Table.File
	case e.View != nil:
		return e.View.File
	case e.Lost != nil:
		return e.Lost.File
	}
	return ""
}

// Backend is what a catalog knows and a draft does not.
type Backend interface {
	// Load returns the newest entry of a name. It is called once for each name.
	Load(ctx context.Context, id catalog.Ident) (Entry, error)
	// Place checks that a free name can be given to an entry, and returns the entry as it is to be
	// stored there. The entry is new if from is nil, and a new view has no location yet.
	Place(ctx context.Context, id catalog.Ident, entry Entry, from *catalog.Ident) (Entry, error)
}

// Slot is a name that a commit touches.
type Slot struct {
	Ident         catalog.Ident
	Before, After Entry
}

// Dropped is a table that a commit drops.
type Dropped struct {
	Ident catalog.Ident
	Table *iceberg.Metadata
	Purge bool
	// Successor is the table that the same commit creates under the name, or nil.
	Successor *iceberg.Metadata
}

// Draft is the outcome of a commit that is not yet stored.
type Draft struct {
	// Slots holds the names whose entries change, in the order in which they were first touched.
	Slots []*Slot
	// Unchanged holds the other names that were looked at.
	Unchanged []*Slot
	Dropped   []Dropped

	backend Backend
	byKey   map[string]*Slot
}

// Apply checks the changes in order and returns their outcome.
func Apply(ctx context.Context, backend Backend, changes []catalog.Change) (*Draft, error) {
	d := &Draft{backend: backend, byKey: map[string]*Slot{}}
	for _, change := range changes {
		slot, err := d.slot(ctx, change.Ident)
		if err == nil {
			err = d.apply(ctx, slot, change)
		}
		if err != nil {
			return nil, err
		}
	}
	touched := d.Slots
	d.Slots = nil
	for _, slot := range touched {
		if slot.Before != slot.After {
			d.Slots = append(d.Slots, slot)
		} else {
			d.Unchanged = append(d.Unchanged, slot)
		}
	}
	return d, nil
}

// Tables returns what Catalog.Commit does, once each slot's After is as it was stored.
func (d *Draft) Tables(changes []catalog.Change, open func(catalog.Ident, *iceberg.Metadata) *catalog.Table) []*catalog.Table {
	tables := make([]*catalog.Table, len(changes))
	for i, change := range changes {
		if table := d.byKey[change.Ident.Key()].After.Table; table != nil && change.Action == catalog.UpdateTable {
			tables[i] = open(change.Ident, table)
		}
	}
	return tables
}

func (d *Draft) slot(ctx context.Context, id catalog.Ident) (*Slot, error) {
	if slot, ok := d.byKey[id.Key()]; ok {
		return slot, nil
	}
	entry, err := d.backend.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	slot := &Slot{Ident: id, Before: entry, After: entry}
	d.byKey[id.Key()], d.Slots = slot, append(d.Slots, slot)
	return slot, nil
}

func (d *Draft) apply(ctx context.Context, slot *Slot, change catalog.Change) error {
	if lost := slot.After.Lost; lost != nil {
		dropsTable := change.Action == catalog.DropTable || change.Action == catalog.PurgeTable
		if lost.IsView && change.Action != catalog.DropView || !lost.IsView && !dropsTable {
			return lost.Err
		}
		slot.After = Entry{}
		return nil
	}
	switch change.Action {
	case catalog.UpdateTable:
		return d.updateTable(ctx, slot, change)
	case catalog.CreateView, catalog.ReplaceView:
		return d.putView(ctx, slot, change)
	case catalog.DropTable, catalog.PurgeTable, catalog.RenameTable:
		if slot.After.Table == nil {
			return NoTable(slot.Ident)
		}
		if err := change.Requirements.Check(slot.After.Table); err != nil {
			return err
		}
	case catalog.DropView, catalog.RenameView:
		if slot.After.View == nil {
			return NoView(slot.Ident)
		}
	default:
		return sqlerr.New(sqlerr.Internal, "unknown catalog action %d", change.Action)
	}

	if change.Action == catalog.RenameTable || change.Action == catalog.RenameView {
		target, err := d.slot(ctx, change.To)
		if err == nil {
			err = d.place(ctx, target, slot.After, &slot.Ident)
		}
		if err != nil {
			return err
		}
	} else if slot.After.Table != nil {
		d.Dropped = append(d.Dropped, Dropped{Ident: slot.Ident, Table: slot.After.Table, Purge: change.Action == catalog.PurgeTable})
	}
	slot.After = Entry{}
	return nil
}

func (d *Draft) updateTable(ctx context.Context, slot *Slot, change catalog.Change) error {
	if change.Requirements.Creates() {
		table, err := change.Updates.Apply(nil)
		if err != nil {
			return err
		}
		if err := d.place(ctx, slot, Entry{Table: table}, nil); err != nil {
			return err
		}
		for i, dropped := range d.Dropped {
			if dropped.Ident.Key() == slot.Ident.Key() && dropped.Successor == nil {
				d.Dropped[i].Successor = slot.After.Table
			}
		}
		return nil
	}
	if err := change.Requirements.Check(slot.After.Table); err != nil {
		return sqlerr.New(sqlerr.CodeOf(err), "cannot commit to %s: %w", slot.Ident, err)
	}
	if len(change.Updates) == 0 {
		return nil
	}
	table, err := change.Updates.Apply(slot.After.Table)
	slot.After = Entry{Table: table}
	return err
}

func (d *Draft) putView(ctx context.Context, slot *Slot, change catalog.Change) error {
	if slot.After.View != nil && change.Action == catalog.ReplaceView {
		view, err := slot.After.View.Replace(change.View)
		slot.After = Entry{View: view}
		return err
	}
	view, err := iceberg.NewViewMetadata(change.View)
	if err != nil {
		return err
	}
	return d.place(ctx, slot, Entry{View: view}, nil)
}

func (d *Draft) place(ctx context.Context, slot *Slot, entry Entry, from *catalog.Ident) (err error) {
	if slot.After.Exists() {
		return Taken(slot.Ident, slot.After.View != nil)
	}
	slot.After, err = d.backend.Place(ctx, slot.Ident, entry, from)
	return err
}
