package maintain

import (
	"context"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/internal/custody"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
)

// garbage finds the files that an earlier version of a table reached, and the table no longer does.
type garbage struct {
	catalog  catalog.Catalog
	table    *catalog.Table
	before   *iceberg.Metadata
	expired  []*iceberg.Snapshot
	progress custody.Progress

	// files has those files by canonical location, and deletable the ones that no other table needs.
	files     map[string]garbageFile
	deletable []string
	counts    Expired
}

type garbageFile struct {
	location string
	counter  *int64
}

func (g *garbage) add(location string, counter *int64) {
	if location != "" {
		g.files[g.table.Store.Canonical(location)] = garbageFile{location, counter}
	}
}

func (g *garbage) spare(location string) { delete(g.files, g.table.Store.Canonical(location)) }

func (g *garbage) locations() []string {
	locations := make([]string, 0, len(g.files))
	for _, f := range g.files {
		locations = append(locations, f.location)
	}
	return locations
}

func snapshotsGone(before, after *iceberg.Metadata) []*iceberg.Snapshot {
	retained := make(map[int64]bool, len(after.Snapshots))
	for _, s := range after.Snapshots {
		retained[s.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(before.Snapshots), func(s *iceberg.Snapshot) bool { return retained[s.ID] })
}

// dispose deletes the garbage of an expiry that is committed.
func (g *garbage) dispose(ctx context.Context) error {
	err := g.collect(ctx)
	for custody.IsMissing(err) && g.followRival(ctx) {
		err = g.collect(ctx)
	}
	if err != nil {
		return err
	}
	if err := custody.LetGo(ctx, g.table, g.locations()); err != nil {
		return err
	}
	return custody.Delete(ctx, g.table.Store, g.deletable, g.progress)
}

// followRival moves on to the table's newest version, if another expiry has made it and so explains a missing file.
func (g *garbage) followRival(ctx context.Context) bool {
	t, err := g.catalog.LoadTable(ctx, g.table.Ident)
	if err != nil || t.Metadata.UUID != g.table.Metadata.UUID || len(snapshotsGone(g.table.Metadata, t.Metadata)) == 0 {
		return false
	}
	g.table = t
	return true
}

// collect finds and counts the files to delete.
func (g *garbage) collect(ctx context.Context) (err error) {
	g.files, g.counts = map[string]garbageFile{}, Expired{Snapshots: int64(len(g.expired))}
	if err := g.findUnused(ctx); err != nil {
		return err
	}
	g.deletable, err = custody.Deletable(ctx, g.catalog, g.table, g.locations(), g.progress)
	for _, location := range g.deletable {
		*g.files[g.table.Store.Canonical(location)].counter++
	}
	return err
}

func (g *garbage) findUnused(ctx context.Context) error {
	// Other maintenance may already have deleted what only expired snapshots reach. Skipping it can only spare files.
	past := custody.Walker{Store: g.table.Store, Metadata: g.before, Progress: g.progress, Skip: custody.IsMissing}
	present := custody.Walker{Store: g.table.Store, Metadata: g.table.Metadata, Progress: g.progress}
	unused, err := past.Manifests(ctx, g.expired)
	if err != nil {
		return err
	}
	used, err := present.Manifests(ctx, present.Metadata.Snapshots)
	if err != nil {
		return err
	}
	maps.DeleteFunc(unused, func(path string, _ *manifest.Manifest) bool { return used[path] != nil })

	counters := [...]*int64{&g.counts.DataFiles, &g.counts.PositionDeleteFiles, &g.counts.EqualityDeleteFiles}
	err = past.Files(ctx, unused, func(e *manifest.Entry) { g.add(e.Path, counters[e.Content]) })
	if err == nil && len(g.files) > 0 {
		err = present.Files(ctx, used, func(e *manifest.Entry) { g.spare(e.Path) })
	}
	if err != nil {
		return err
	}
	for path := range unused {
		g.add(path, &g.counts.Manifests)
	}
	for _, s := range g.expired {
		g.add(s.ManifestList, &g.counts.ManifestLists)
	}
	for _, path := range custody.StatisticsFiles(g.before) {
		g.add(path, &g.counts.StatisticsFiles)
	}
	for _, path := range custody.MetadataFiles(present.Metadata, used) {
		g.spare(path)
	}
	return nil
}
