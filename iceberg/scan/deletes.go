package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// deleteIndex finds the deletes of a data file. Each list is in order of sequence number.
type deleteIndex struct {
	vectors map[string]*manifest.Entry
	// positionsByPath has the position deletes that name one data file; positions, by partition, has the others.
	positionsByPath, positions map[string][]*manifest.Entry
	equalities                 map[string][]*manifest.Entry
	global                     []*manifest.Entry
	// keys has the statistics of each equality delete's columns, when they are to be used.
	keys map[*manifest.Entry][]keyColumn
}

type keyColumn struct {
	field *iceberg.Field
	stats predicate.ColumnStats
}

// newDeleteIndex returns nil if there are no deletes.
func newDeleteIndex(md *iceberg.Metadata, deletes []*manifest.Entry, useStats bool) (*deleteIndex, error) {
	if len(deletes) == 0 {
		return nil, nil
	}
	x := &deleteIndex{
		vectors: map[string]*manifest.Entry{}, positionsByPath: map[string][]*manifest.Entry{},
		positions: map[string][]*manifest.Entry{}, equalities: map[string][]*manifest.Entry{}, keys: map[*manifest.Entry][]keyColumn{},
	}
	slices.SortStableFunc(deletes, func(a, b *manifest.Entry) int { return cmp.Compare(a.SequenceNumber, b.SequenceNumber) })
	trusted := func(int) bool { return false }
	if useStats {
		trusted = trustedFields(md)
	}
	for _, d := range deletes {
		if err := x.add(md, d, trusted); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *deleteIndex) attach(ctx context.Context, tasks []Task) error {
	if x == nil {
		return nil
	}
	for i := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		tasks[i].Deletes = x.find(tasks[i].Entry)
	}
	return nil
}

func (x *deleteIndex) add(md *iceberg.Metadata, d *manifest.Entry, trusted func(id int) bool) error {
	target, partition := d.Target(), iceberg.PartitionKey(d.SpecID, d.Partition)
	switch {
	case d.IsDeletionVector():
		if target == "" || x.vectors[target] != nil {
			return sqlerr.New(sqlerr.DataCorrupted, "the deletion vector in %s names no data file, or one that already has a vector", blobio.Redact(d.Path))
		}
		x.vectors[target] = d
	case d.Content == manifest.PositionDeletes && target != "":
		x.positionsByPath[target] = append(x.positionsByPath[target], d)
	case d.Content == manifest.PositionDeletes:
		x.positions[partition] = append(x.positions[partition], d)
	case len(d.EqualityIDs) == 0:
		return sqlerr.New(sqlerr.DataCorrupted, "the equality delete file %s names no column", blobio.Redact(d.Path))
	case md.SpecByID(d.SpecID).IsUnpartitioned():
		x.global = append(x.global, d)
	default:
		x.equalities[partition] = append(x.equalities[partition], d)
	}
	for _, id := range d.EqualityIDs {
		if field := md.Field(id); field != nil && trusted(id) {
			x.keys[d] = append(x.keys[d], keyColumn{field, d.Stats(id, field.Type)})
		}
	}
	return nil
}

// since returns the deletes whose sequence number is at least the given one.
func since(deletes []*manifest.Entry, sequenceNumber int64) []*manifest.Entry {
	first, _ := slices.BinarySearchFunc(deletes, sequenceNumber, func(d *manifest.Entry, n int64) int { return cmp.Compare(d.SequenceNumber, n) })
	return deletes[first:]
}

func (x *deleteIndex) find(data *manifest.Entry) []*manifest.Entry {
	var partition string
	if len(x.positions) > 0 || len(x.equalities) > 0 {
		partition = iceberg.PartitionKey(data.SpecID, data.Partition)
	}
	var found []*manifest.Entry
	if vector := x.vectors[data.Path]; vector != nil && vector.SequenceNumber >= data.SequenceNumber {
		found = append(found, vector)
	} else {
		found = append(found, since(x.positionsByPath[data.Path], data.SequenceNumber)...)
		for _, d := range since(x.positions[partition], data.SequenceNumber) {
			if d.MayDeleteFrom(data.Path) {
				found = append(found, d)
			}
		}
	}
	for _, candidates := range [][]*manifest.Entry{x.equalities[partition], x.global} {
		for _, d := range since(candidates, data.SequenceNumber+1) {
			if !slices.ContainsFunc(x.keys[d], func(key keyColumn) bool { return disjoint(key.stats, data.Stats(key.field.ID, key.field.Type)) }) {
				found = append(found, d)
			}
		}
	}
	return found
}

// disjoint reports whether two columns are proven to share no value, counting null and NaN as values.
func disjoint(a, b predicate.ColumnStats) bool {
	if !a.NoNulls && !b.NoNulls || !a.NoNaNs && !b.NoNaNs {
		return false
	}
	bounded := func(c predicate.ColumnStats) bool {
		return !c.Lower.IsNull() && !c.Upper.IsNull() && !c.Upper.IsNaN() && c.Lower.Compare(c.Upper) <= 0
	}
	return a.NoValues || b.NoValues || bounded(a) && bounded(b) && (a.Upper.Compare(b.Lower) < 0 || b.Upper.Compare(a.Lower) < 0)
}
