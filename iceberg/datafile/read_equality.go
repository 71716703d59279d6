package datafile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/icebergsql/icebergsql/iceberg"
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
	applied []scan.Task // the data files that some of them apply to

	loading sync.Once
	err     error
	keys    keyTable
	// positions, unless nil, are the deleted rows of each data file, and stand in for keys that did not fit.
	positions map[*manifest.Entry]positionSet
}

var errTooManyKeys = sqlerr.New(sqlerr.LimitExceeded, "equality deletes name more than 4 GiB of keys; CALL rewrite_data_files to apply them")

// planEqualityDeletes adds the columns that deletes match on, which the schema may have dropped.
func (s *Scanner) planEqualityDeletes(schema *iceberg.Schema, tasks []scan.Task) error {
	sets, byEntry := map[string]*equalitySet{}, map[*manifest.Entry]*equalitySet{}
	for _, task := range tasks {
		for _, entry := range task.Deletes {
			if entry.Content != manifest.EqualityDeletes {
				continue
			}
			set := byEntry[entry]
			if set == nil {
				ids := slices.Sorted(slices.Values(entry.EqualityIDs))
				key := fmt.Sprint(ids, iceberg.PartitionKey(entry.SpecID, entry.Partition))
				if sets[key] == nil {
					columns, err := s.addKeyColumns(schema, ids)
					if err != nil {
						return explain(entry, err)
					}
					sets[key] = &equalitySet{columns: columns}
				}
				set = sets[key]
				set.files, byEntry[entry] = append(set.files, entry), set
			}
			if last := len(set.applied) - 1; last < 0 || set.applied[last].Entry != task.Entry {
				set.applied = append(set.applied, task)
			}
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
		c.key = AppendKey(c.key[:0], columns, row)
		if set.keys.newest(c.key, xxh3.Hash(c.key)) <= c.file.task.SequenceNumber {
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
