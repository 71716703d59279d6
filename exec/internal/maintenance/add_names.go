package maintenance

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// mapNames lets readers find the columns of files without field ids. A table has one name mapping
// for all its files, so a name changes hands only if no earlier file depends on it.
func mapNames(ctx context.Context, t *txn.Table, files []*datafile.ExistingFile) error {
	n := namer{wanted: map[int][]string{}}
	for _, file := range files {
		for id, name := range file.Names {
			if !slices.Contains(n.wanted[id], name) {
				n.wanted[id] = append(n.wanted[id], name)
			}
		}
	}
	if _, err := n.updates(t.Metadata()); err != nil {
		if n.inUse, err = namesInUse(ctx, t.View()); err != nil {
			return err
		}
	}
	return t.Alter(n.updates)
}

type namer struct {
	// wanted has, by field id, what the new files call each field.
	wanted map[int][]string
	// inUse has the names that earlier files depend on. While it is nil, any may be.
	inUse map[string]bool
}

func (n *namer) updates(md *iceberg.Metadata) (iceberg.Updates, error) {
	mapping, err := md.NameMapping()
	if err != nil {
		return nil, err
	}
	if mapping, err = n.extend(mapping, md.Schema().Fields); err != nil {
		return nil, err
	}
	if text := mapping.String(); text != md.Properties[iceberg.NameMappingProperty] {
		return iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{iceberg.NameMappingProperty: text}}}, nil
	}
	return nil, nil
}

// extend changes one level of a mapping, and those below it, in place.
func (n *namer) extend(mapping iceberg.NameMapping, fields []iceberg.Field) (_ iceberg.NameMapping, err error) {
	for _, field := range fields {
		at := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool { return m.ID != nil && *m.ID == field.ID })
		if at < 0 {
			at = len(mapping)
			mapping = append(mapping, iceberg.MappedField{ID: &field.ID, Names: []string{}})
		}
		entry := &mapping[at]
		if mapping.Find(field.Name) == nil {
			entry.Names = append(entry.Names, field.Name)
		}
		for _, name := range n.wanted[field.ID] {
			if err := n.give(name, mapping.Find(name), entry); err != nil {
				return nil, err
			}
		}
		if entry.Fields, err = n.extend(entry.Fields, field.Type.Fields); err != nil {
			return nil, err
		}
	}
	return mapping, nil
}

// give moves a name to an entry from its owner, which may be nil.
func (n *namer) give(name string, owner, entry *iceberg.MappedField) error {
	switch {
	case owner == entry:
		return nil
	case owner == nil:
	case n.inUse == nil || n.inUse[name]:
		return sqlerr.New(sqlerr.FeatureNotSupported, "the name %q stands for another column in files that were added before a column "+
			"was renamed or dropped, and it cannot stand for both; copy the new files with INSERT … SELECT instead", name)
	default:
		owner.Names = slices.DeleteFunc(owner.Names, func(other string) bool { return other == name })
	}
	entry.Names = append(entry.Names, name)
	return nil
}

// namesInUse returns the names of the columns without field ids in the files of every snapshot.
func namesInUse(ctx context.Context, view *scan.Table) (map[string]bool, error) {
	files := map[string]*manifest.Entry{}
	note := func(entries []*manifest.Entry) {
		for _, e := range entries {
			if e.Content == manifest.Data && e.Format == manifest.Parquet {
				files[e.Path] = e
			}
		}
	}
	for _, staged := range view.Staged {
		note(staged.Added)
	}
	var previous *iceberg.Snapshot
	for _, snapshot := range view.Metadata.Snapshots {
		added, _, err := view.Diff(ctx, previous, snapshot, nil)
		if err != nil {
			return nil, err
		}
		note(added)
		previous = snapshot
	}
	var lock sync.Mutex
	inUse, entries := map[string]bool{}, slices.Collect(maps.Values(files))
	return inUse, parallel.For(ctx, len(entries), concurrentFooters, func(ctx context.Context, i int) error {
		names, err := datafile.NamesWithoutIDs(ctx, view.Store, entries[i].Path, entries[i].Size)
		lock.Lock()
		defer lock.Unlock()
		for _, name := range names {
			inUse[name] = true
		}
		return err
	})
}
