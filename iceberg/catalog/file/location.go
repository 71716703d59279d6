package file

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/iceberg/internal/custody"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Manifests hold absolute paths, so a renamed table leaves its files behind and writes new ones
// under its new name. The old directory is marked as vacated, and a table that takes the old name
// gets a subdirectory as its location: orphan removal, which sweeps a table's location, then never
// meets another table's files.
const (
	vacatedName = custody.RenamedMarker
	vacatedText = "Files in this directory belong to a table that now has another name. Do not delete them.\n" +
		"Any other table that needs them has a notice in ../.icebergsql.\n"
)

func subdirectory(table *iceberg.Metadata) string {
	id, _, _ := strings.Cut(table.UUID, "-")
	if stored.CheckName(id) != nil {
		id = "table"
	}
	return "at-" + id
}

// home returns the directory of the table's name, as its metadata spells it.
func home(table *iceberg.Metadata) string {
	return strings.TrimSuffix(strings.TrimRight(table.Location, "/"), "/"+subdirectory(table))
}

// move says that what a table's metadata places below from is now below to, because the table or
// its whole warehouse was moved or copied. The nil move changes nothing.
type move struct{ from, to string }

// moveOf relates a table's recorded directory to its real one, dir. The last names of the two that
// are equal, at most depth of them, count as having moved along with their siblings.
func moveOf(table *iceberg.Metadata, dir string, depth int) *move {
	m := &move{home(table), dir}
	for range depth {
		i, j := strings.LastIndex(m.from, "/"), strings.LastIndex(m.to, "/")
		if i <= 0 || j <= 0 || m.from[i-1] == '/' || m.to[j-1] == '/' || m.from[i:] != m.to[j:] {
			break
		}
		m.from, m.to = m.from[:i], m.to[:j]
	}
	return m
}

func (m *move) apply(location string) string {
	if m == nil {
		return location
	}
	return new(blobio.Store).Remap(m.from, m.to).Canonical(location)
}

// view returns the store through which to reach a table's files. Only the table's own directories
// are remapped, since the new warehouse may lie inside the old one.
func (m *move) view(store *blobio.Store, table *iceberg.Metadata, origin string) *blobio.Store {
	if m != nil {
		for _, location := range append(custody.Confinement(table), home(table)) {
			if blobio.Within(location, m.from) && !blobio.Within(location, home(table)) {
				store = store.Remap(location, m.apply(location))
			}
		}
		store = store.Remap(home(table), m.to+strings.TrimPrefix(home(table), m.from))
	}
	return store.Confine(origin, custody.Confinement(table)...)
}

// findMove notices a table that is not where its metadata says. Following the metadata would read,
// and worse change, the original of a copied warehouse.
func (c *fileCatalog) findMove(ctx context.Context, id catalog.Ident, table *iceberg.Metadata) (*move, error) {
	dir := c.dir(id)
	if table.Location == dir || blobio.Canonical(home(table)) == blobio.Canonical(dir) {
		return nil, nil
	}
	m := moveOf(table, dir, len(id.Namespace)+1)
	snapshot := table.CurrentSnapshot()
	if m.to != dir || snapshot == nil || snapshot.ManifestList == "" {
		return m, nil
	}
	// Under another name, it may also be a table that Java registered here and left in place.
	if !blobio.Within(snapshot.ManifestList, m.from) {
		return nil, nil
	}
	_, err := c.store.Stat(ctx, m.apply(snapshot.ManifestList))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return m, err
}

func (c *fileCatalog) table(ctx context.Context, id catalog.Ident, table *iceberg.Metadata) (*catalog.Table, error) {
	m, err := c.findMove(ctx, id, table)
	if err != nil {
		return nil, err
	}
	return c.confined(id, table, m), nil
}

func (c *fileCatalog) confined(id catalog.Ident, table *iceberg.Metadata, m *move) *catalog.Table {
	return &catalog.Table{Ident: id, Metadata: table, Store: m.view(c.store, table, c.warehouse)}
}

// Place implements draft.Backend.
func (cm *commit) Place(ctx context.Context, id catalog.Ident, entry draft.Entry, from *catalog.Ident) (_ draft.Entry, err error) {
	c := cm.catalog
	if err := c.checkPlace(ctx, id); err != nil {
		return entry, err
	}
	if entry.View != nil {
		view := *entry.View
		view.Location, view.File = c.dir(id), ""
		return draft.Entry{View: &view}, nil
	}
	dir, m := c.dir(id), cm.moves[entry.Table.UUID]
	switch {
	case from == nil && blobio.Canonical(entry.Table.Location) != blobio.Canonical(dir):
		return entry, fixedLocation(id)
	case m != nil && m.to != c.warehouse:
		return entry, sqlerr.New(sqlerr.FeatureNotSupported,
			"table %q was copied here from %s and cannot be renamed: use CREATE TABLE … AS SELECT", from, blobio.Redact(entry.Table.Location))
	case m != nil:
		dir = blobio.Join(m.from, relativeDir(id))
	}
	cm.vacate(id, m.apply(home(entry.Table)))
	entry.Table, err = cm.settle(ctx, id, entry.Table, dir)
	return entry, err
}

// vacate notes that a table which is to have the name id leaves its files in a directory.
func (cm *commit) vacate(id catalog.Ident, dir string) {
	c := cm.catalog
	if left := blobio.Canonical(dir); left != blobio.Canonical(c.dir(id)) && blobio.Within(left, c.warehouse) {
		cm.vacated = append(cm.vacated, left)
	}
}

// settle gives a table a location in dir, the directory of id as the table's metadata spells it.
func (cm *commit) settle(ctx context.Context, id catalog.Ident, table *iceberg.Metadata, dir string) (*iceberg.Metadata, error) {
	c := cm.catalog
	location := dir
	if vacated, err := c.isVacated(ctx, c.dir(id)); err != nil {
		return nil, err
	} else if vacated || slices.Contains(cm.vacated, blobio.Canonical(c.dir(id))) {
		location = blobio.Join(dir, subdirectory(table))
	}
	// The files in the log stay with the old name, or go with it.
	settled := *table
	settled.File, settled.MetadataLog = "", nil
	if blobio.Canonical(table.Location) == blobio.Canonical(location) {
		return &settled, nil
	}
	moved := settled
	moved.Location = location
	return append(iceberg.Updates{iceberg.SetLocation{Location: location}}, custody.RecordMove(&settled, &moved)...).Apply(&settled)
}

// PossibleTwins implements custody.TwinFinder. It surveys the catalog only for a table whose
// directories show a sign of one.
func (c *fileCatalog) PossibleTwins(ctx context.Context, t *catalog.Table) ([]*catalog.Table, error) {
	for _, location := range custody.Homes(t.Metadata) {
		suspect, err := c.mayHideTwin(ctx, t, location)
		if err != nil {
			return nil, err
		}
		if suspect {
			return custody.Survey(ctx, c, func(other *catalog.Table) bool { return other.Metadata.UUID == t.Metadata.UUID })
		}
	}
	return nil, nil
}

// mayHideTwin looks at one of a table's locations. The first release marked the source of a
// registration as it did a rename, with a shorter text than today's. And a rename that is interrupted
// in a bucket leaves the table under its old name too.
func (c *fileCatalog) mayHideTwin(ctx context.Context, t *catalog.Table, location string) (bool, error) {
	actual := t.Store.Canonical(location)
	dir := strings.TrimSuffix(actual, "/"+subdirectory(t.Metadata))
	if !blobio.Within(dir, c.warehouse) {
		return !custody.IsRegistered(t.Metadata), nil
	}
	marker, err := c.store.Stat(ctx, blobio.Join(dir, metadataDir, vacatedName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || marker.Size != int64(len(vacatedText)) {
		return true, err
	}
	if dir == blobio.Canonical(c.dir(t.Ident)) {
		return actual == dir && location == t.Metadata.Location, nil
	}
	_, entry, err := c.versionsIn(dir).load(ctx)
	return err != nil || entry.Table != nil && entry.Table.UUID == t.Metadata.UUID, nil //nolint:nilerr // in doubt, it counts as the table's
}

func (c *fileCatalog) isVacated(ctx context.Context, dir string) (bool, error) {
	return c.exists(ctx, blobio.Join(dir, metadataDir, vacatedName))
}

func (c *fileCatalog) exists(ctx context.Context, location string) (bool, error) {
	_, err := c.store.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
