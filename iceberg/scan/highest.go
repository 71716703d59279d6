package scan

import (
	"context"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/parallel"
)

// highestKey caches the highest upper bound that a manifest has for a column.
type highestKey struct {
	fieldID int
	kind    iceberg.Kind
	scale   int
}

// Highest returns the highest upper bound that the data files of a branch record for a column, or null.
// It remembers the answer of each manifest, and so costs little more than the manifests that are new.
func (t *Table) Highest(ctx context.Context, branch string, field *iceberg.Field) (highest iceberg.Value, err error) {
	snapshot, staged, err := t.resolve(Options{Branch: branch})
	if err != nil {
		return highest, err
	}
	manifests, err := manifest.ReadList(ctx, t.Store, snapshot)
	if err != nil {
		return highest, err
	}
	bounds := make([]iceberg.Value, len(manifests))
	err = parallel.For(ctx, len(manifests), parallel.Requests, func(ctx context.Context, i int) (err error) {
		bounds[i], err = t.highestIn(ctx, manifests[i], field, staged.Removed)
		return err
	})
	for _, e := range staged.Added {
		bounds = append(bounds, upperBound(e, field))
	}
	for _, bound := range bounds {
		highest = higher(highest, bound)
	}
	return highest, err
}

func (t *Table) highestIn(
	ctx context.Context, m *manifest.Manifest, field *iceberg.Field, removed map[manifest.FileID]bool,
) (iceberg.Value, error) {
	if m.HoldsDeletes || m.IsEmpty() {
		return iceberg.Value{}, nil
	}
	find := func() (highest iceberg.Value, size int64, err error) {
		entries, err := manifest.Read(ctx, t.Store, t.Metadata, m)
		for i := range entries {
			if isLive(&entries[i], removed) {
				highest = higher(highest, upperBound(&entries[i], field))
			}
		}
		return highest, 64, err
	}
	if len(removed) > 0 {
		highest, _, err := find()
		return highest, err
	}
	return blobio.Cached(ctx, t.Store, m.Path, highestKey{field.ID, field.Type.Kind, field.Type.Scale}, find)
}

func upperBound(e *manifest.Entry, field *iceberg.Field) (upper iceberg.Value) {
	if e.Content == manifest.Data {
		_, upper = e.Metrics.Bounds(field.ID, field.Type)
	}
	return upper
}

// higher takes null for the lowest value.
func higher(a, b iceberg.Value) iceberg.Value {
	if a.Compare(b) < 0 {
		return b
	}
	return a
}
