package stored

import (
	"context"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/internal/parallel"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
)

// Purge deletes what a dropped table's snapshots reach, and then the given metadata files. The drop
// has happened, so it passes over what it cannot read or delete. With gc.enabled=false the files
// may be shared, and it deletes nothing.
func Purge(ctx context.Context, table *catalog.Table, metadataFiles ...string) {
	md := table.Metadata
	if !md.BoolProperty("gc.enabled", true) {
		return
	}
	files := map[string]bool{}
	for _, snapshot := range md.Snapshots {
		manifests, _ := manifest.ReadList(ctx, table.Store, snapshot)
		files[snapshot.ManifestList] = true
		for _, m := range manifests {
			if files[m.Path] {
				continue
			}
			files[m.Path] = true
			entries, _ := manifest.Read(ctx, table.Store, md, m)
			for i := range entries {
				files[entries[i].Path] = true
			}
		}
	}
	for _, statistics := range md.Statistics {
		files[statistics.Path] = true
	}
	for _, statistics := range md.PartitionStatistics {
		files[statistics.Path] = true
	}
	delete(files, "")

	doomed := append(slices.Collect(maps.Keys(files)), metadataFiles...)
	_ = parallel.For(ctx, len(doomed), parallel.Requests, func(ctx context.Context, i int) error {
		_ = table.Store.Delete(ctx, doomed[i])
		return nil
	})
}
