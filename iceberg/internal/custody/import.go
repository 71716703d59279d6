package custody

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

// Import tells the tables in whose directories some files lie that t is about to need them. The
// alteration belongs in the commit that adds the files.
func Import(ctx context.Context, t *catalog.Table, files []string) (Posted, func(*iceberg.Metadata) (iceberg.Updates, error), error) {
	search := lenderSearch{table: t, found: map[string][]*notice{}}
	byDir := map[string]*notice{}
	for _, file := range files {
		notices, err := search.above(ctx, parent(t.Store.Canonical(file)))
		if err != nil {
			return Posted{}, nil, err
		}
		for _, n := range notices {
			n.Files = append(n.Files, baseName(file))
			byDir[n.dir] = n
		}
	}
	record := func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return extend(md, importedFrom, slices.Sorted(maps.Keys(byDir))...), nil
	}
	posted := Posted{t.Store, slices.Collect(maps.Values(byDir))}
	return posted, record, post(ctx, t.Store, posted.notices)
}

// lenderSearch climbs from imported files to the directories of the tables that may delete them.
type lenderSearch struct {
	table *catalog.Table
	found map[string][]*notice
}

// above returns a notice for each such directory at or above dir.
func (s *lenderSearch) above(ctx context.Context, dir string) ([]*notice, error) {
	if notices, ok := s.found[dir]; ok || dir == "" {
		return notices, nil
	}
	isHome, hasWriter, err := s.inspect(ctx, dir)
	if err != nil && !IsForbidden(err) {
		return nil, err
	}
	var notices []*notice
	if !isHome {
		if notices, err = s.above(ctx, parent(dir)); err != nil {
			return nil, err
		}
	}
	if isHome || hasWriter {
		isOwn := false
		if !hasWriter {
			isOwn, err = s.livesAloneIn(ctx, dir)
		}
		if err != nil && !IsForbidden(err) {
			return nil, err
		}
		n := newNotice(dir, holderOf(s.table.Metadata), imports)
		n.Table, n.Borrowed = s.table.Ident.String(), !isOwn
		notices = append(slices.Clip(notices), n)
	}
	s.found[dir] = notices
	return notices, nil
}

// inspect reports whether dir is or was some table's location, and whether another table has left word that it wrote there.
func (s *lenderSearch) inspect(ctx context.Context, dir string) (isHome, hasWriter bool, err error) {
	if strings.Contains(baseName(dir), "=") {
		return false, false, nil
	}
	notices, err := noticesIn(ctx, s.table.Store, dir)
	if err != nil {
		return false, false, err
	}
	hasWriter = slices.ContainsFunc(notices, s.showsWriter)
	for file, err := range s.table.Store.Walk(ctx, blobio.Join(dir, "metadata")) {
		if name := baseName(file.Location); err != nil || belongsToName(name) || strings.HasSuffix(name, ".avro") {
			return err == nil, hasWriter, err
		}
	}
	return false, hasWriter, nil
}

// showsWriter reports whether a notice is that of another table which may have written in its directory.
func (s *lenderSearch) showsWriter(n *notice) bool {
	return n.holder != holderOf(s.table.Metadata) && (n.kind == writes || n.kind == holds)
}

// livesAloneIn reports whether dir is the table's location and has no metadata of another table, which
// could have written the files there. A former location never counts, since its next owner need leave no notice.
func (s *lenderSearch) livesAloneIn(ctx context.Context, dir string) (bool, error) {
	store, md := s.table.Store, s.table.Metadata
	if dir != strings.TrimRight(store.Canonical(md.Location), "/") {
		return false, nil
	}
	logged := names{}
	for _, file := range MetadataFiles(md, nil) {
		logged.add(file)
	}
	for file, err := range store.Walk(ctx, blobio.Join(dir, "metadata")) {
		name := baseName(file.Location)
		if err != nil || name == RenamedMarker {
			return false, err
		}
		isOwn := logged[name] && !mayBeAnothers(s.table, file.Location)
		if !isMetadataFile(name) || IsSavedDrop(name) || isOwn {
			continue
		}
		other, err := tableIn(ctx, store, file.Location)
		if err != nil || other != nil && other.UUID != md.UUID {
			return false, err
		}
	}
	return true, nil
}
