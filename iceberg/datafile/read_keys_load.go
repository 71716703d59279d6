package datafile

import (
	"context"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/tuning"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// assuredKeyBytes is how much of its deleted keys a scan keeps in memory even when the budget has no room.
const assuredKeyBytes = 8 << 20

// keyLoader reads those keys of an equalitySet that can matter to a scan: the ones that pass its
// filter and lie within the bounds of its data files.
type keyLoader struct {
	*Scanner
	set    *equalitySet
	filter *predicate.Predicate // on field ids, to skip files and pages by
	ranges []keyRange

	lock    sync.Mutex // guards the rest, and the set
	test    func(*vector.Batch) ([]int32, error)
	spilled *spilledKeys // nil while the keys fit in memory
	key     []byte
}

// keyRange holds the values other than null that the data files have in one column of the key.
type keyRange struct {
	column int
	ends   *vector.Vector // the least and the greatest
}

func (s *Scanner) loadEqualities(ctx context.Context, set *equalitySet) (err error) {
	l := &keyLoader{Scanner: s, set: set, filter: s.options.Filter}
	if s.options.NewTest != nil {
		if l.test, err = s.options.NewTest(set.columns); err != nil {
			return err
		}
	}
	// A file that is read through a name mapping may not have the values that its bounds describe.
	if !tuning.From(ctx).NoPruning && s.mapping == nil {
		l.findRanges()
	}
	keys := s.subset(set.columns)
	keys.named = nil
	for _, column := range keys.columns {
		keys.named = append(keys.named, *column[0])
	}
	var files []scan.Task
	for _, entry := range set.files {
		if file := (scan.Task{Entry: entry}); keys.MayMatch(file, l.filter) {
			files = append(files, file)
		}
	}
	s.deletes.files.Add(int64(len(files)))
	set.keys = keyTable{account: s.options.Memory, assured: assuredKeyBytes - s.deletes.held.Load()}
	err = l.eachKey(ctx, keys, files, func(key []byte, file int, _ int64) error { return l.add(key, files[file].SequenceNumber) })
	s.deletes.held.Add(set.keys.held)
	if err != nil || l.spilled == nil {
		return err
	}
	return l.findPositions(ctx)
}

// subset returns a scanner of some of the columns, which applies no deletes.
func (s *Scanner) subset(columns []int) *Scanner {
	subset := *s
	subset.columns, subset.types, subset.byID, subset.deletes = nil, nil, map[int]int{}, new(deleteFiles)
	for _, i := range columns {
		subset.add(s.columns[i])
	}
	return &subset
}

// findRanges leaves out timestamps, whose bounds some writers round, and numbers that may be NaN.
func (l *keyLoader) findRanges() {
	for i, column := range l.set.columns {
		field := l.columns[column].field()
		if !slices.Contains([]iceberg.Kind{iceberg.Int, iceberg.Long, iceberg.Date, iceberg.String}, field.Type.Kind) {
			continue
		}
		lower, upper, ok := boundsOf(l.set.applied, field, l.types[column])
		if !ok {
			continue
		}
		ends := vector.New(l.types[column])
		ends.AppendValue(lower)
		ends.AppendValue(upper)
		l.ranges = append(l.ranges, keyRange{i, ends})
		within := predicate.And(
			predicate.Compare(field.ID, predicate.GtEq, IcebergValue(lower)),
			predicate.Compare(field.ID, predicate.LtEq, IcebergValue(upper)))
		l.filter = predicate.And(l.filter, predicate.Or(predicate.IsNull(field.ID), within))
	}
}

// boundsOf reports false unless every file has bounds for the field.
func boundsOf(files []scan.Task, field *iceberg.Field, t *vector.Type) (lower, upper vector.Value, ok bool) {
	for i, file := range files {
		stats := file.Stats(field.ID, field.Type)
		if stats.Lower.IsNull() || stats.Upper.IsNull() {
			return lower, upper, false
		}
		least, greatest := primitiveValue(stats.Lower, t), primitiveValue(stats.Upper, t)
		if least.Compare(greatest) > 0 {
			return lower, upper, false
		}
		if i == 0 || least.Compare(lower) < 0 {
			lower = least
		}
		if i == 0 || greatest.Compare(upper) > 0 {
			upper = greatest
		}
	}
	return lower, upper, true
}

func (r keyRange) excludes(columns []*vector.Vector, row int) bool {
	v := columns[r.column]
	return !v.IsNull(row) && (vector.Compare(v, row, r.ends, 0) < 0 || vector.Compare(v, row, r.ends, 1) > 0)
}

func (l *keyLoader) add(key []byte, sequence int64) error {
	hash := xxh3.Hash(key)
	if l.spilled == nil {
		forced := l.options.Space != nil && l.options.Space.Forced()
		if !forced && l.set.keys.add(key, hash, sequence) {
			return nil
		}
		if l.options.Space == nil {
			return errTooManyKeys
		}
		if err := l.spill(); err != nil {
			return err
		}
	}
	return l.spilled.add(key, hash, sequence, 0)
}

// keyVisitor is given a key, and where it is among some files.
type keyVisitor func(key []byte, file int, position int64) error

// eachKey calls visit, under the lock, on each key in some files that can matter.
func (l *keyLoader) eachKey(ctx context.Context, keys *Scanner, files []scan.Task, visit keyVisitor) error {
	// The lock leaves little to gain from reading at once but latency, which matters for small files.
	const smallFile = 1 << 20
	workers := parallel.Requests
	if slices.ContainsFunc(files, func(file scan.Task) bool { return file.Size > smallFile }) {
		workers = parallel.Requests / 4
	}
	return parallel.For(ctx, len(files), workers, func(ctx context.Context, i int) error {
		task := files[i]
		task.Deletes = nil
		file, err := keys.Open(ctx, task)
		if err != nil {
			return err
		}
		defer file.Close()
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(keys.columns))}
		err = file.each(ctx, nil, l.filter, func(cursor *Cursor) (_ bool, err error) {
			batch.Len = cursor.Len()
			for column := range batch.Columns {
				if batch.Columns[column], err = cursor.Column(column); err != nil {
					return false, err
				}
			}
			return true, l.visitWanted(batch, func(key []byte, row int) error { return visit(key, i, cursor.Position(row)) })
		})
		if task.Content != manifest.Data {
			l.deletes.bytes.Add(file.BytesRead())
		}
		return err
	})
}

func (l *keyLoader) visitWanted(batch *vector.Batch, visit func(key []byte, row int) error) (err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	rows := vector.Identity(batch.Len)
	if l.test != nil {
		if rows, err = l.test(batch); err != nil {
			return err
		}
	}
	for _, row := range rows {
		if slices.ContainsFunc(l.ranges, func(r keyRange) bool { return r.excludes(batch.Columns, int(row)) }) {
			continue
		}
		l.key = AppendKey(l.key[:0], batch.Columns, int(row))
		if err := visit(l.key, int(row)); err != nil {
			return err
		}
	}
	return nil
}
