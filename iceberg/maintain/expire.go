package maintain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const defaultSnapshotAge = 5 * 24 * time.Hour

// ExpireOptions choose the snapshots to expire. A branch's own retention settings take precedence.
type ExpireOptions struct {
	// OlderThan defaults to history.expire.max-snapshot-age-ms ago, or five days.
	OlderThan time.Time
	// RetainLast is how many snapshots of each branch stay whatever their age.
	// It defaults to history.expire.min-snapshots-to-keep, or 1.
	RetainLast int
	// SnapshotIDs expire whatever their age. None may be the head of a branch or tag.
	SnapshotIDs []int64
	DryRun      bool
	Progress    Progress
}

// Expired counts what was deleted or, in a dry run, would be.
type Expired struct {
	Snapshots                                           int64
	DataFiles, PositionDeleteFiles, EqualityDeleteFiles int64
	Manifests, ManifestLists, StatisticsFiles           int64
}

// ExpireSnapshots drops old snapshots and references, and then deletes the files that only they reached.
func ExpireSnapshots(ctx context.Context, cat catalog.Catalog, t *catalog.Table, opts ExpireOptions) (Expired, error) {
	if err := checkCollectable(cat, t, "expire_snapshots"); err != nil {
		return Expired{}, err
	}
	if opts.RetainLast < 0 {
		return Expired{}, sqlerr.New(sqlerr.InvalidParameterValue, "retain_last must be at least 1")
	}
	for _, id := range opts.SnapshotIDs {
		if t.Metadata.Snapshot(id) == nil {
			return Expired{}, sqlerr.New(sqlerr.UndefinedObject, "%s has no snapshot %d", t.Ident, id)
		}
	}
	var before *iceberg.Metadata
	now := time.Now()
	tx := table.Begin(cat, t)
	err := tx.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		before = md
		return expiry(md, opts, now)
	})
	if err != nil || !tx.Changed() {
		return Expired{}, err
	}
	after := tx.Metadata()
	if !opts.DryRun {
		if err := table.Commit(ctx, tx); err != nil {
			return Expired{}, err
		}
		// Only the committed version says for certain what is still needed.
		if t = tx.Committed(); t == nil {
			if t, err = cat.LoadTable(ctx, tx.Base().Ident); err != nil {
				return Expired{}, errFilesLeft(err)
			}
		}
		after = t.Metadata
	}
	if after.UUID != before.UUID {
		return Expired{}, sqlerr.New(sqlerr.SerializationFailure, "%s was replaced while its snapshots were expired", t.Ident)
	}
	g := &garbage{store: t.Store, before: before, md: after, expired: snapshotsGone(before, after), progress: opts.Progress}
	err = g.collect(ctx)
	for !opts.DryRun && sqlerr.CodeOf(err) == sqlerr.UndefinedFile && g.followRival(ctx, cat, t.Ident) {
		err = g.collect(ctx)
	}
	if err == nil && !opts.DryRun {
		err = opts.Progress.deleteFiles(ctx, t.Store, g.locations)
	}
	if err != nil && !opts.DryRun {
		err = errFilesLeft(err)
	}
	return g.counts, err
}

func errFilesLeft(cause error) error {
	return fmt.Errorf("the snapshots have expired, but some of their files are left for remove_orphan_files: %w", cause)
}

// expiry applies the specification's retention policy.
func expiry(md *iceberg.Metadata, opts ExpireOptions, now time.Time) (updates iceberg.Updates, err error) {
	cutoff := now.UnixMilli() - md.IntProperty("history.expire.max-snapshot-age-ms", defaultSnapshotAge.Milliseconds())
	if !opts.OlderThan.IsZero() {
		// Timestamps are whole milliseconds, so one within the same millisecond counts as older.
		cutoff = opts.OlderThan.Add(time.Millisecond - 1).UnixMilli()
	}
	retained, referenced := map[int64]bool{}, map[int64]bool{}
	for _, name := range slices.Sorted(maps.Keys(md.Refs)) {
		ref := md.Refs[name]
		maxAge := cmp.Or(ref.MaxRefAgeMs, md.IntProperty("history.expire.max-ref-age-ms", 0))
		if name != iceberg.MainBranch && maxAge > 0 && now.UnixMilli()-md.Head(name).TimestampMs > maxAge {
			updates = append(updates, iceberg.RemoveRef{Name: name})
			continue
		}
		if slices.Contains(opts.SnapshotIDs, ref.SnapshotID) {
			return nil, sqlerr.New(sqlerr.DependentObjects, "cannot expire snapshot %d: %s %q is at it", ref.SnapshotID, ref.Type, name)
		}
		if retained[ref.SnapshotID] = true; ref.Type == iceberg.Tag {
			continue
		}
		keep := cmp.Or(int64(ref.MinSnapshotsToKeep), int64(opts.RetainLast), md.IntProperty("history.expire.min-snapshots-to-keep", 1))
		branchCutoff := cutoff
		if ref.MaxSnapshotAgeMs > 0 {
			branchCutoff = now.UnixMilli() - ref.MaxSnapshotAgeMs
		}
		for s := range md.Ancestors(ref.SnapshotID) {
			referenced[s.ID] = true
			if keep--; keep >= 0 || s.TimestampMs >= branchCutoff {
				retained[s.ID] = true
			}
		}
	}
	var expired []int64
	for _, s := range md.Snapshots {
		if !retained[s.ID] && (referenced[s.ID] || s.TimestampMs < cutoff) || slices.Contains(opts.SnapshotIDs, s.ID) {
			expired = append(expired, s.ID)
		}
	}
	if len(expired) > 0 {
		updates = append(updates, iceberg.RemoveSnapshots{IDs: expired})
	}
	return updates, nil
}

// garbage finds the files that an earlier version of a table reached, and md does not.
type garbage struct {
	store      *blobio.Store
	before, md *iceberg.Metadata
	expired    []*iceberg.Snapshot
	progress   Progress
	// files has the candidates, by canonical location.
	files map[string]garbageFile

	locations []string
	counts    Expired
}

type garbageFile struct {
	location string
	counter  *int64
}

func (g *garbage) add(location string, counter *int64) {
	canonical := g.store.Canonical(location)
	isOwn := slices.ContainsFunc([]string{g.md.Location, g.md.DataLocation(), g.md.MetadataLocation()}, func(dir string) bool {
		return blobio.Within(canonical, g.store.Canonical(dir))
	})
	if isOwn && location != "" {
		g.files[canonical] = garbageFile{location, counter}
	}
}

func (g *garbage) spare(location string) { delete(g.files, g.store.Canonical(location)) }

func snapshotsGone(before, after *iceberg.Metadata) []*iceberg.Snapshot {
	retained := make(map[int64]bool, len(after.Snapshots))
	for _, s := range after.Snapshots {
		retained[s.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(before.Snapshots), func(s *iceberg.Snapshot) bool { return retained[s.ID] })
}

// followRival moves on to the table's newest version, if another expiry has made it and so explains a missing file.
func (g *garbage) followRival(ctx context.Context, cat catalog.Catalog, id catalog.Ident) bool {
	t, err := cat.LoadTable(ctx, id)
	if err != nil || t.Metadata.UUID != g.md.UUID || len(snapshotsGone(g.md, t.Metadata)) == 0 {
		return false
	}
	g.md = t.Metadata
	return true
}

func (g *garbage) collect(ctx context.Context) error {
	before, expired := g.before, g.expired
	g.files, g.counts = map[string]garbageFile{}, Expired{Snapshots: int64(len(expired))}
	// Other maintenance may already have deleted what only expired snapshots reach. Skipping it can only spare files.
	unused, err := manifestsOf(ctx, g.store, expired, g.progress, skipMissing)
	if err != nil {
		return err
	}
	used, err := manifestsOf(ctx, g.store, g.md.Snapshots, g.progress, failIfMissing)
	if err != nil {
		return err
	}
	maps.DeleteFunc(unused, func(path string, _ *manifest.Manifest) bool { return used[path] != nil })

	counters := [...]*int64{&g.counts.DataFiles, &g.counts.PositionDeleteFiles, &g.counts.EqualityDeleteFiles}
	err = visitFiles(ctx, g.store, before, slices.Collect(maps.Values(unused)), g.progress, skipMissing, func(e *manifest.Entry) { g.add(e.Path, counters[e.Content]) })
	if err == nil && len(g.files) > 0 {
		err = visitFiles(ctx, g.store, g.md, slices.Collect(maps.Values(used)), g.progress, failIfMissing, func(e *manifest.Entry) { g.spare(e.Path) })
	}
	if err != nil {
		return err
	}
	for path := range unused {
		g.add(path, &g.counts.Manifests)
	}
	for _, s := range expired {
		g.add(s.ManifestList, &g.counts.ManifestLists)
	}
	for _, path := range statisticsFiles(before) {
		g.add(path, &g.counts.StatisticsFiles)
	}
	for _, path := range metadataFiles(g.md, used) {
		g.spare(path)
	}
	for _, f := range g.files {
		g.locations = append(g.locations, f.location)
		*f.counter++
	}
	return nil
}

// metadataFiles returns every file other than data and delete files that md, with its manifests, needs.
func metadataFiles(md *iceberg.Metadata, manifests map[string]*manifest.Manifest) []string {
	paths := slices.AppendSeq(append(statisticsFiles(md), md.File), maps.Keys(manifests))
	for _, s := range md.Snapshots {
		paths = append(paths, s.ManifestList)
	}
	for _, entry := range md.MetadataLog {
		paths = append(paths, entry.File)
	}
	return paths
}
