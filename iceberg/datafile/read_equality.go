package datafile

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parallel"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// equalitySet merges the equality delete files of one partition that match on the same columns, so
// that a row is looked up once however many there are.
type equalitySet struct {
	columns []int // positions in the scanner
	files   []*manifest.Entry

	loading sync.Once
	err     error
	newest  map[string]int64 // by key: the greatest sequence number that deletes it
}

// planEqualityDeletes adds the columns that deletes match on, which the schema may have dropped.
func (s *Scanner) planEqualityDeletes(schema *iceberg.Schema, tasks []scan.Task) error {
	sets, byEntry := map[string]*equalitySet{}, map[*manifest.Entry]*equalitySet{}
	for _, task := range tasks {
		for _, entry := range task.Deletes {
			if entry.Content != manifest.EqualityDeletes || byEntry[entry] != nil {
				continue
			}
			ids := slices.Sorted(slices.Values(entry.EqualityIDs))
			key := fmt.Sprint(ids, iceberg.PartitionKey(entry.SpecID, entry.Partition))
			if sets[key] == nil {
				columns, err := s.addKeyColumns(schema, ids)
				if err != nil {
					return explain(entry, err)
				}
				sets[key] = &equalitySet{columns: columns}
			}
			sets[key].files, byEntry[entry] = append(sets[key].files, entry), sets[key]
		}
	}
	s.deletes.equalities = byEntry
	return nil
}

func (s *Scanner) addKeyColumns(schema *iceberg.Schema, ids []int) (positions []int, err error) {
	if len(ids) == 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "its manifest does not say which columns it matches on")
	}
	for _, id := range ids {
		if _, ok := s.byID[id]; !ok {
			owner := schema
			for older := len(s.metadata.Schemas) - 1; owner.Field(id) == nil && older >= 0; older-- {
				owner = s.metadata.Schemas[older]
			}
			if owner.Field(id) == nil || owner.InCollection(id) {
				return nil, sqlerr.New(sqlerr.DataCorrupted, "it matches on field %d, which is not a column of the table", id)
			}
			s.add(owner.Path(id))
		}
		positions = append(positions, s.byID[id])
	}
	return positions, nil
}

func (s *Scanner) loadEqualities(ctx context.Context, set *equalitySet) error {
	keys := newScanner(s.store, nil)
	keys.metadata, keys.mapping, keys.badMapping = s.metadata, s.mapping, s.badMapping
	for _, i := range set.columns {
		keys.add(s.columns[i])
		keys.named = append(keys.named, *s.columns[i][0])
	}
	set.newest = map[string]int64{}
	var lock sync.Mutex
	return parallel.For(ctx, len(set.files), parallel.Requests, func(ctx context.Context, i int) error {
		entry := set.files[i]
		s.deletes.files.Add(1)
		var key []byte
		return s.deletes.readAll(ctx, keys, entry, func(columns []*vector.Vector) error {
			lock.Lock()
			defer lock.Unlock()
			for row := range columns[0].Len {
				if key = AppendKey(key[:0], columns, row); set.newest[string(key)] < entry.SequenceNumber {
					set.newest[string(key)] = entry.SequenceNumber
				}
			}
			return nil
		})
	})
}

// matchesOn reports whether the file's equality deletes need a column.
func (f *File) matchesOn(column int) bool {
	return slices.ContainsFunc(f.equalities, func(set *equalitySet) bool { return slices.Contains(set.columns, column) })
}

func (c *Cursor) skipEqual(set *equalitySet) error {
	columns := make([]*vector.Vector, len(set.columns))
	for i, column := range set.columns {
		var err error
		if columns[i], err = c.Encoded(column); err != nil {
			return err
		}
	}
	c.keep = c.keep[:0]
	for row := range c.Len() {
		if c.key = AppendKey(c.key[:0], columns, row); set.newest[string(c.key)] <= c.file.task.SequenceNumber {
			c.keep = append(c.keep, int32(row))
		}
	}
	c.Narrow(c.keep)
	return nil
}

// AppendKey encodes a row so that only equal rows, nulls and NaNs included, have equal bytes.
func AppendKey(key []byte, columns []*vector.Vector, row int) []byte {
	for _, column := range columns {
		key = appendKey(key, column, row)
	}
	return key
}

func appendKey(key []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(key, 0)
	}
	key = append(key, 1)
	v, row = v.Locate(row)
	switch v.Type.Layout() {
	case vector.BoolLayout:
		if v.Bools[row] {
			key[len(key)-1] = 2
		}
	case vector.IntLayout:
		if key = binary.LittleEndian.AppendUint64(key, uint64(v.Ints[row])); v.Type.Kind == vector.Decimal {
			key = binary.AppendVarint(key, v.Int128(row).Hi)
		}
	case vector.FloatLayout:
		f := v.Floats[row]
		if math.IsNaN(f) {
			f = math.NaN()
		}
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(f))
	case vector.BytesLayout:
		key = append(binary.AppendUvarint(key, uint64(v.Spans[row].Len)), v.Bytes(row)...)
	case vector.StructLayout:
		for _, child := range v.Children {
			key = appendKey(key, child, row)
		}
	case vector.ListLayout:
		span := v.Spans[row]
		key = binary.AppendUvarint(key, uint64(span.Len))
		for element := range int(span.Len) {
			for _, child := range v.Children {
				key = appendKey(key, child, int(span.Start)+element)
			}
		}
	}
	return key
}
