// Package maintain expires snapshots, removes orphan files and regroups manifests.
//
// Each operation commits by itself, outside any transaction. None deletes a
// file that the newest metadata reaches, or one outside the table's own
// locations; and none deletes anything when metadata that stays cannot be read.
package maintain

import (
	"context"
	"strconv"
	"sync"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/internal/parallel"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Progress is told how far a step, such as "deleting files", has come. Calls do not overlap. It may be nil.
type Progress func(step string, done, total int64)

// each runs body for every index below n, in parallel, and reports progress.
func (p Progress) each(ctx context.Context, step string, n int, body func(ctx context.Context, i int) error) error {
	var mu sync.Mutex
	var done int64
	return parallel.For(ctx, n, parallel.Requests, func(ctx context.Context, i int) error {
		if err := body(ctx, i); err != nil || p == nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		done++
		p(step, done, int64(n))
		return nil
	})
}

func (p Progress) deleteFiles(ctx context.Context, store *blobio.Store, locations []string) error {
	return p.each(ctx, "deleting files", len(locations), func(ctx context.Context, i int) error { return store.Delete(ctx, locations[i]) })
}

// checkCollectable refuses a table whose files others may need.
func checkCollectable(cat catalog.Catalog, t *catalog.Table, procedure string) error {
	if !cat.Capabilities().History {
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"%s is not supported on this catalog: its branches share files, so use the catalog's own garbage collection", procedure)
	}
	if !t.Metadata.BoolProperty("gc.enabled", true) {
		return sqlerr.New(sqlerr.InvalidState, "%s refuses %s: gc.enabled is false, so other tables may share its files", procedure, t.Ident)
	}
	return nil
}

// onMissing says whether a manifest or manifest list that does not exist is an error.
type onMissing bool

const failIfMissing, skipMissing onMissing = false, true

func (o onMissing) filter(err error) error {
	if o == skipMissing && sqlerr.CodeOf(err) == sqlerr.UndefinedFile {
		return nil
	}
	return err
}

// manifestsOf returns the distinct manifests of some snapshots, by path.
func manifestsOf(ctx context.Context, store *blobio.Store, snapshots []*iceberg.Snapshot, progress Progress, missing onMissing) (map[string]*manifest.Manifest, error) {
	var mu sync.Mutex
	byPath := map[string]*manifest.Manifest{}
	return byPath, progress.each(ctx, "reading manifest lists", len(snapshots), func(ctx context.Context, i int) error {
		manifests, err := manifest.ReadList(ctx, store, snapshots[i])
		mu.Lock()
		defer mu.Unlock()
		for _, m := range manifests {
			byPath[m.Path] = m
		}
		return missing.filter(err)
	})
}

// visitFiles calls visit, never concurrently, for each live entry of some manifests.
func visitFiles(ctx context.Context, store *blobio.Store, md *iceberg.Metadata, manifests []*manifest.Manifest, progress Progress, missing onMissing, visit func(*manifest.Entry)) error {
	var mu sync.Mutex
	return progress.each(ctx, "reading manifests", len(manifests), func(ctx context.Context, i int) error {
		entries, err := manifest.Read(ctx, store, md, manifests[i])
		mu.Lock()
		defer mu.Unlock()
		for j := range entries {
			if entries[j].Status != manifest.Deleted {
				visit(&entries[j])
			}
		}
		return missing.filter(err)
	})
}

func statisticsFiles(md *iceberg.Metadata) (paths []string) {
	for _, f := range md.Statistics {
		paths = append(paths, f.Path)
	}
	for _, f := range md.PartitionStatistics {
		paths = append(paths, f.Path)
	}
	return paths
}

// RewriteManifests regroups the main branch's manifests by partition, into as
// few as their target size allows. It returns how many it replaced and how many it made.
func RewriteManifests(ctx context.Context, cat catalog.Catalog, t *catalog.Table, progress Progress) (rewritten, added int64, err error) {
	manifests, err := manifest.ReadList(ctx, t.Store, t.Metadata.CurrentSnapshot())
	if err != nil || !worthRegrouping(t.Metadata, manifests) {
		return 0, 0, err
	}
	// This leaves the manifests in the cache, so that the commit is short and seldom overtaken.
	if err := visitFiles(ctx, t.Store, t.Metadata, manifests, progress, failIfMissing, func(*manifest.Entry) {}); err != nil {
		return 0, 0, err
	}
	tx := table.Begin(cat, t)
	tx.OnSnapshot(func(_ context.Context, _ *scan.Table, s *iceberg.Snapshot) (iceberg.Updates, error) {
		// The commit loop wrote both numbers.
		rewritten, _ = strconv.ParseInt(s.Summary["manifests-replaced"], 10, 64)
		added, _ = strconv.ParseInt(s.Summary["manifests-created"], 10, 64)
		return nil, nil
	})
	if err = tx.Write(table.Change{RewriteManifests: true}); err == nil {
		err = table.Commit(ctx, tx)
	}
	if err != nil {
		return 0, 0, err
	}
	return rewritten, added, nil
}

func worthRegrouping(md *iceberg.Metadata, manifests []*manifest.Manifest) bool {
	type kind struct {
		specID  int
		deletes bool
	}
	seen := map[kind]bool{}
	for _, m := range manifests {
		k := kind{m.SpecID, m.HoldsDeletes}
		if seen[k] || m.Length > md.IntProperty("commit.manifest.target-size-bytes", 8<<20) {
			return true
		}
		seen[k] = true
	}
	return false
}
