package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/iceberg/internal/custody"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// maxAttempts bounds how often a step is repeated because another commit got in between.
const maxAttempts = 10

// errSwapLost means that a pointer moved after it was read. The changes may still apply to the new one.
var errSwapLost = sqlerr.New(sqlerr.SerializationFailure, "another commit came first")

// backend implements draft.Backend.
type backend struct{ *sqlCatalog }

func (b backend) Load(ctx context.Context, id catalog.Ident) (draft.Entry, error) {
	entry, err := b.load(ctx, id)
	if entry.Lost != nil {
		return entry, nil
	}
	return entry, err
}

func (b backend) Place(ctx context.Context, id catalog.Ident, entry draft.Entry, from *catalog.Ident) (draft.Entry, error) {
	if err := cmp.Or(stored.CheckName(id.Name), b.requireNamespace(ctx, id.Namespace)); err != nil {
		return entry, err
	}
	if entry.View == nil || from != nil {
		return entry, nil
	}
	if !b.hasViews {
		return entry, sqlerr.New(sqlerr.FeatureNotSupported,
			"this catalog cannot hold views until, in its database, you run: ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)")
	}
	view := *entry.View
	location, err := b.newLocation(ctx, id)
	view.Location = location
	return draft.Entry{View: &view}, err
}

// newLocation returns a directory that no other table uses: a renamed table keeps its own, and
// orphan removal sweeps all of a table's location.
func (c *sqlCatalog) newLocation(ctx context.Context, id catalog.Ident) (string, error) {
	properties, err := c.LoadNamespace(ctx, id.Namespace)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(stored.CheckName(id.Namespace.String()), stored.CheckName(id.Name)); err != nil {
		return "", err
	}
	parent := properties["location"]
	if parent == "" {
		if c.cfg.Warehouse == "" {
			return "", sqlerr.New(sqlerr.InvalidConfig, "there is no place for %q: set the option warehouse, or the namespace's property location", id)
		}
		parent = blobio.Join(c.cfg.Warehouse, id.Namespace.String())
	}
	location := blobio.Join(parent, id.Name)
	for _, err := range c.store.Walk(ctx, location) {
		return location + "-" + uuid.NewString(), err
	}
	return location, nil
}

func (c *sqlCatalog) StageTable(ctx context.Context, id catalog.Ident, def iceberg.TableDefinition) (_ *catalog.Table, err error) {
	if def.Location == "" {
		if def.Location, err = c.newLocation(ctx, id); err != nil {
			return nil, err
		}
	}
	def.Location = stored.Absolute(def.Location)
	table, err := iceberg.NewMetadata(def)
	if err != nil {
		return nil, err
	}
	return c.table(id, table), nil
}

func (c *sqlCatalog) RegisterTable(ctx context.Context, id catalog.Ident, metadataFile string) (*catalog.Table, error) {
	source, err := stored.ReadNamed(ctx, c.store, stored.Absolute(metadataFile))
	if err != nil {
		return nil, err
	}
	if _, err := (backend{c}).Place(ctx, id, draft.Entry{Table: source}, nil); err != nil {
		return nil, err
	}
	store := c.store.Confine(source.File)
	adoption, err := custody.Adopt(ctx, store, source)
	if err != nil {
		return nil, err
	}
	registered, err := adoption.Metadata()
	if err != nil {
		return nil, err
	}
	posted, err := adoption.Post(ctx, id, registered)
	if err != nil {
		return nil, err
	}
	// The table gets a metadata file of its own, since the source's goes when the source is changed or dropped.
	slot := &draft.Slot{Ident: id, After: draft.Entry{Table: registered}}
	if err = store.Check(registered.MetadataLocation()); err == nil {
		err = c.storeDraft(ctx, &draft.Draft{Slots: []*draft.Slot{slot}})
	}
	if custody.IsForbidden(err) {
		slot.After.Table = source // a table in storage that we may only read
		err = c.transact(ctx, func(tx *sql.Tx) error { return c.swap(ctx, tx, slot) })
	}
	posted.Settle(ctx, err)
	if errors.Is(err, errSwapLost) {
		return nil, draft.Taken(id, false)
	}
	if err != nil {
		return nil, err
	}
	return c.table(id, slot.After.Table), nil
}

func (c *sqlCatalog) Commit(ctx context.Context, changes ...catalog.Change) (_ []*catalog.Table, err error) {
	defer sqlerr.Settle(&err)
	for attempt := 1; ; attempt++ {
		d, err := draft.Apply(ctx, backend{c}, changes)
		if err != nil {
			return nil, err
		}
		err = c.storeDraft(ctx, d)
		if errors.Is(err, errSwapLost) && attempt < maxAttempts {
			continue
		}
		if err != nil {
			return nil, err
		}
		c.tidy(ctx, d)
		return d.Tables(changes, c.table), nil
	}
}

func (c *sqlCatalog) storeDraft(ctx context.Context, d *draft.Draft) (err error) {
	if len(d.Slots) == 0 && len(d.Unchanged) <= 1 {
		return nil
	}
	var written []stored.File
	defer func() {
		if err != nil && sqlerr.CodeOf(err) != sqlerr.CommitUnknown {
			for _, file := range written {
				file.Forget(c.store)
				_ = c.store.Delete(context.WithoutCancel(ctx), file.Location) // else it is an orphan
			}
		}
	}()
	for _, slot := range d.Slots {
		if !slot.After.Exists() || slot.After.File() != "" {
			continue
		}
		data, suffix, err := stored.Encode(slot)
		if err != nil {
			return err
		}
		file := stored.File{Location: nextFile(slot) + suffix, IsView: slot.After.View != nil}
		written = append(written, file)
		if err := c.store.Confine(cmp.Or(slot.Before.File(), file.Location)).WriteFile(ctx, file.Location, data); err != nil {
			return err
		}
		slot.After = file.Written(c.store, slot.After, data)
	}

	// Rows are locked in one order, so that two commits cannot deadlock.
	slots := slices.SortedFunc(slices.Values(slices.Concat(d.Slots, d.Unchanged)), func(a, b *draft.Slot) int {
		return strings.Compare(a.Ident.Key(), b.Ident.Key())
	})
	err = c.transact(ctx, func(tx *sql.Tx) error {
		for _, slot := range slots {
			if err := c.swap(ctx, tx, slot); err != nil {
				return err
			}
		}
		if len(d.Slots) > 1 && c.hasHistory {
			return c.record(ctx, tx, d.Slots)
		}
		return nil
	})
	if sqlerr.CodeOf(err) == sqlerr.CommitUnknown && len(written) > 0 && c.pointsTo(context.WithoutCancel(ctx), written[0].Location) {
		return nil
	}
	return err
}

func (c *sqlCatalog) pointsTo(ctx context.Context, location string) bool {
	rows, _ := c.texts(ctx, "SELECT table_name FROM iceberg_tables WHERE metadata_location = $1 OR previous_metadata_location = $1", location)
	return len(rows) > 0
}

// nextFile names a slot's new metadata file as Java does, short of the ending.
func nextFile(slot *draft.Slot) string {
	number := 0
	digits, _, _ := strings.Cut(path.Base(slot.Before.File()), "-")
	if previous, err := strconv.Atoi(digits); err == nil {
		number = previous + 1
	}
	name := fmt.Sprintf("%05d-%s", number, uuid.NewString())
	if slot.After.View != nil {
		return blobio.Join(slot.After.View.Location, "metadata", name)
	}
	return blobio.Join(slot.After.Table.MetadataLocation(), name)
}

// swap moves a name's pointer from Before to After. If they are equal, it locks the row.
func (c *sqlCatalog) swap(ctx context.Context, tx *sql.Tx, slot *draft.Slot) (err error) {
	const unmoved = whereName + " AND metadata_location = $4"
	before, after := slot.Before.File(), slot.After.File()
	ok := true
	switch {
	case before == after && before != "":
		ok, err = changed(ctx, tx, "UPDATE iceberg_tables SET metadata_location = metadata_location"+unmoved, c.nameArgs(slot.Ident, before)...)
	case before != "":
		ok, err = c.replace(ctx, tx, slot)
	case after != "":
		columns, values, args := "", "", c.nameArgs(slot.Ident, after)
		if c.hasViews {
			columns, values, args = ", iceberg_type", ", $5", append(args, typeOf(slot.After))
		}
		ok, err = changed(ctx, tx, "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location"+columns+
			") VALUES ($1, $2, $3, $4"+values+") ON CONFLICT DO NOTHING", args...)
	}
	if err == nil && !ok {
		return errSwapLost
	}
	return err
}

func (c *sqlCatalog) replace(ctx context.Context, tx *sql.Tx, slot *draft.Slot) (bool, error) {
	id, before := slot.Ident, slot.Before.File()
	if !slot.After.Exists() {
		if _, err := c.mark(ctx, tx, id.Namespace); err != nil {
			return false, err
		}
		return changed(ctx, tx, "DELETE FROM iceberg_tables"+whereName+" AND metadata_location = $4", c.nameArgs(id, before)...)
	}
	// Some SQLite drivers number parameters in order of appearance, whatever they are called.
	setType := ""
	if c.hasViews {
		setType = ", iceberg_type = '" + typeOf(slot.After) + "'"
	}
	return changed(ctx, tx, "UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = $2"+setType+
		" WHERE metadata_location = $2 AND catalog_name = $3 AND table_namespace = $4 AND table_name = $5",
		append([]any{slot.After.File(), before}, c.nameArgs(id)...)...)
}

func typeOf(entry draft.Entry) string {
	if entry.View != nil {
		return viewType
	}
	return tableType
}

// tidy deletes what a finished commit has made useless. It cannot fail the commit.
func (c *sqlCatalog) tidy(ctx context.Context, d *draft.Draft) {
	for _, slot := range d.Slots {
		if slot.Before.Table != nil {
			stored.File{Location: slot.Before.File()}.Forget(c.store)
		}
		for _, old := range custody.OldMetadata(slot.Before.Table, slot.After.Table) {
			// Another engine may have registered that version, or taken the table from a file catalog.
			rows, err := c.texts(ctx, "SELECT table_name FROM iceberg_tables WHERE metadata_location = $1", old)
			if err == nil && len(rows) == 0 && !custody.IsNumberedVersion(old) {
				_ = c.table(slot.Ident, slot.After.Table).Store.Delete(ctx, old)
			}
		}
	}
	drops := make([]custody.Drop, len(d.Dropped))
	for i, dropped := range d.Dropped {
		table := c.table(dropped.Ident, dropped.Table)
		drops[i] = custody.Drop{Table: table, Purge: dropped.Purge, Successor: dropped.Successor, Saved: dropped.Table.File}
	}
	custody.Dropped(ctx, c, drops...)
}
