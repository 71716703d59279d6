package datafile

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"unique"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// A lookup gives up on the files that would take it beyond so many rows, or so many pages to decode.
	mostRowsFound  = 2048
	mostPagesRead  = 32
	mostFilesTried = 4096

	// A file is indexed once scans have spent on it what the index will cost, so that lookups never take
	// much more than twice the time that foresight would. The unit is the scanning of one row's key.
	costOfIndexing = 4 // for each row
	costOfOpening  = 32 << 10
)

// Lookup finds the rows that have some keys, through indexes and decoded pages in the store's cache.
// Files never change, so neither is ever stale. It serves one scan of package exec, and is not for other use.
type Lookup struct {
	Table   *scan.Table
	Schema  *iceberg.Schema
	Held    *Held // may be nil
	Columns []Column
	// Types are those of the vectors that Find returns, by column.
	Types []*vector.Type
	// Key has positions in Columns, whose values are integers or bytes. Values has, for each, those that are sought.
	Key    []int
	Values [][]*vector.Value
	Memory *memory.Account

	keyShape  shape
	shapes    []shape // by column; zero until needed
	stored    []int   // the columns that come from pages
	deletes   deleteFiles
	bytesRead atomic.Int64
}

// Found is what a Lookup knows of one task.
type Found struct {
	// Settled is false if the file must be scanned.
	Settled bool
	// Rows, unless nil, are not deleted, and are in the file's order. Some may have other keys.
	Rows *vector.Batch

	index *keyIndex
	spent *atomic.Int64 // by scans, since the file was last indexed
	pages []*page
}

// Scanned reports that a scan looked at so many rows of a file that was not settled.
func (f *Found) Scanned(rows int64) {
	if f.spent != nil {
		f.spent.Add(rows)
	}
}

type (
	indexKey struct {
		file  fileVersion
		shape shape
	}
	spentKey  indexKey
	vectorKey struct {
		file         fileVersion
		offset, size int64
	}
)

// BytesRead returns how much Find has read of data and delete files.
func (l *Lookup) BytesRead() int64 { return l.bytesRead.Load() + l.deletes.bytes.Load() }

// Find returns what the cache knows of each task, after it has added what is worth adding.
func (l *Lookup) Find(ctx context.Context, tasks []scan.Task) ([]Found, error) {
	found := make([]Found, len(tasks))
	if budget, _ := l.Table.Store.CacheUse(); budget == 0 || len(tasks) == 0 || len(tasks) > mostFilesTried {
		return found, nil
	}
	nameMapping := unique.Make(l.Table.Metadata.Properties[iceberg.NameMappingProperty])
	l.keyShape, l.shapes = shapeOf(nameMapping, l.keyColumns()...), make([]shape, len(l.Columns))
	if err := l.findIndexes(ctx, tasks, found); err != nil {
		return nil, err
	}
	lacking, err := l.findPages(ctx, tasks, found)
	if err == nil && len(lacking) > 0 {
		err = parallel.For(ctx, len(lacking), parallel.Requests, func(ctx context.Context, i int) error {
			lacking[i].err = l.loadPage(ctx, lacking[i])
			return unlessTooLarge(lacking[i].err)
		})
	}
	for i := 0; i < len(tasks) && err == nil; i++ {
		switch f := &found[i]; {
		case slices.ContainsFunc(f.pages, func(p *page) bool { return p.err != nil }):
			f.Settled = false
		case f.Settled && len(f.pages) > 0:
			f.Rows, err = l.gather(tasks[i], f.pages)
		}
	}
	return found, err
}

func unlessTooLarge(err error) error {
	if errors.Is(err, errTooLarge) {
		return nil
	}
	return err
}

func (l *Lookup) keyColumns() []Column {
	columns := make([]Column, len(l.Key))
	for i, column := range l.Key {
		columns[i] = l.Columns[column]
	}
	return columns
}

// shapeOf is safe for concurrent use once it has been called for the column.
func (l *Lookup) shapeOf(column int) shape {
	if l.shapes[column] == (shape{}) {
		l.shapes[column] = shapeOf(l.keyShape.nameMapping, l.Columns[column])
	}
	return l.shapes[column]
}

// findIndexes gives an index to the tasks that have one, or have now earned one.
func (l *Lookup) findIndexes(ctx context.Context, tasks []scan.Task, found []Found) error {
	store := l.Table.Store
	budget, _ := store.CacheUse()
	var earned []int
	for i, task := range tasks {
		fits := task.RecordCount <= min(budget/4*3/indexBytesPerRow, math.MaxInt32)
		if task.Format != manifest.Parquet || task.SnapshotID == iceberg.None || !fits {
			continue
		}
		f, key := &found[i], indexKey{versionOf(task.Entry), l.keyShape}
		if f.index, _ = blobio.Peek[*keyIndex](store, task.Path, key); f.index != nil {
			continue
		}
		if task.RecordCount <= smallFile {
			earned = append(earned, i)
			continue
		}
		var err error
		nothingYet := func() (*atomic.Int64, int64, error) { return new(atomic.Int64), 8, nil }
		f.spent, err = blobio.Cached(ctx, store, task.Path, spentKey(key), nothingYet)
		if err != nil {
			return err
		}
		// Whoever resets the count builds the index, and the others scan meanwhile.
		spent := f.spent.Add(costOfOpening)
		if spent-costOfOpening >= costOfIndexing*task.RecordCount && f.spent.CompareAndSwap(spent, 0) {
			earned = append(earned, i)
		}
	}
	if len(earned) == 0 {
		return nil
	}
	for _, column := range l.Key {
		l.shapeOf(column)
	}
	return parallel.For(ctx, len(earned), parallel.Requests, func(ctx context.Context, i int) (err error) {
		file := tasks[earned[i]].Entry
		build := func() (*keyIndex, int64, error) { return l.buildIndex(ctx, file) }
		found[earned[i]].index, err = blobio.Cached(ctx, store, file.Path, indexKey{versionOf(file), l.keyShape}, build)
		return unlessTooLarge(err)
	})
}

func (l *Lookup) buildIndex(ctx context.Context, file *manifest.Entry) (_ *keyIndex, size int64, err error) {
	working := (4 + indexBytesPerRow) * file.RecordCount
	if !l.Memory.TryHold(working) {
		return nil, 0, errTooLarge
	}
	defer l.Memory.Drop(working)
	hashes, all := make([]uint32, 0, file.RecordCount), Rows{0, file.RecordCount}
	var groups []int64
	if file.RecordCount > smallFile {
		groups, err = l.read(ctx, file, l.keyColumns(), all, func(window []*vector.Vector) error {
			hashes = appendHashes(hashes, window)
			return nil
		})
	} else {
		hashes, err = l.hashPage(ctx, l.peekPage(file, all, nil, l.Key))
	}
	if err != nil {
		return nil, 0, err
	}
	index := newKeyIndex(hashes, groups)
	return index, index.size(), nil
}

func (l *Lookup) hashPage(ctx context.Context, p *page) ([]uint32, error) {
	if err := l.loadPage(ctx, p); err != nil {
		return nil, err
	}
	key := make([]*vector.Vector, len(l.Key))
	for i, column := range l.Key {
		key[i] = p.values[column]
	}
	return appendHashes(nil, key), nil
}

// findPages settles the indexed tasks that have few live rows with the keys' hashes, and returns those of
// their pages that the cache lacks.
func (l *Lookup) findPages(ctx context.Context, tasks []scan.Task, found []Found) (lacking []*page, err error) {
	hashes, room := hashKeys(l.Values), mostRowsFound
	for i, task := range tasks {
		f := &found[i]
		if f.index == nil {
			continue
		}
		var rows []int64
		if rows, f.Settled, err = l.liveRows(ctx, task, f.index, hashes, room); err != nil {
			return nil, err
		}
		room -= len(rows)
		for len(rows) > 0 {
			around := pageAround(task.Entry, f.index.groups, rows[0])
			within, _ := slices.BinarySearch(rows, around.To)
			f.pages, rows = append(f.pages, l.peekPage(task.Entry, around, rows[:within], l.storedColumns())), rows[within:]
		}
		before := len(lacking)
		for _, p := range f.pages {
			if len(p.missing) > 0 {
				lacking = append(lacking, p)
			}
		}
		if len(lacking) > mostPagesRead {
			f.Settled, lacking = false, lacking[:before]
		}
	}
	return lacking, nil
}

// liveRows returns the ascending positions of the rows with one of the hashes. It reports false if they
// are more than most, or if equality deletes may apply to them.
func (l *Lookup) liveRows(ctx context.Context, task scan.Task, index *keyIndex, hashes []uint32, most int) ([]int64, bool, error) {
	var rows []int64
	for _, hash := range hashes {
		var few bool
		if rows, few = index.find(rows, hash, most); !few {
			return nil, false, nil
		}
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	if stored := WithoutHeld(task); len(rows) > 0 && len(stored.Deletes) < len(task.Deletes) {
		rows, task = without(rows, l.Held.Deleted(task.Path)), stored
	}
	switch {
	case len(rows) == 0 || len(task.Deletes) == 0:
		return rows, true, nil
	case slices.ContainsFunc(task.Deletes, func(d *manifest.Entry) bool { return d.Content != manifest.PositionDeletes }):
		return nil, false, nil
	}
	deleted, err := l.deletedPositions(ctx, task)
	if err != nil {
		return nil, false, err
	}
	return without(rows, deleted), true, nil
}

func without(rows []int64, deleted *roaring64.Bitmap) []int64 {
	return slices.DeleteFunc(rows, func(row int64) bool { return deleted.Contains(uint64(row)) })
}

// deletedPositions returns a bitmap that may be shared.
func (l *Lookup) deletedPositions(ctx context.Context, task scan.Task) (*roaring64.Bitmap, error) {
	store, first := l.Table.Store, task.Deletes[0]
	if !first.IsDeletionVector() || first.SnapshotID == iceberg.None {
		return l.deletes.positions(ctx, store, task)
	}
	key := vectorKey{versionOf(first), first.ContentOffset, first.ContentSize}
	return blobio.Cached(ctx, store, first.Path, key, func() (*roaring64.Bitmap, int64, error) {
		positions, err := l.deletes.positions(ctx, store, task)
		if err != nil {
			return nil, 0, err
		}
		return positions, pageOverhead + int64(positions.GetSizeInBytes()), nil
	})
}

// storedColumns returns the columns that a task's entry does not give by itself.
func (l *Lookup) storedColumns() []int {
	if l.stored == nil {
		for i, column := range l.Columns {
			if id := column[0].ID; !column.isMetadata() || id == iceberg.RowIDFieldID || id == iceberg.LastUpdatedFieldID {
				l.stored = append(l.stored, i)
			}
		}
	}
	return l.stored
}

// gather copies the wanted rows out of a task's pages.
func (l *Lookup) gather(task scan.Task, pages []*page) (*vector.Batch, error) {
	file := File{scanner: &Scanner{metadata: l.Table.Metadata}, task: task}
	isStored := func(Column, *binding) (bool, error) { return true, nil }
	rows := vector.NewBatch(l.Types)
	for i, out := range rows.Columns {
		var b binding
		if err := file.bindColumn(&b, l.Columns[i], l.Types[i], isStored); err != nil {
			return nil, err
		}
		for _, p := range pages {
			for _, position := range p.wanted {
				b.appendRow(out, p.values[i], int(position-p.first[i]), position)
			}
		}
		rows.Len = out.Len
	}
	return rows, nil
}

// appendRow appends the value of the file's row at a position, which is the given row of stored.
func (b *binding) appendRow(out, stored *vector.Vector, row int, position int64) {
	switch {
	case b.origin == fromConstant:
		out.AppendValue(b.constant)
	case b.origin == fromFile || b.origin != fromPosition && !stored.IsNull(row):
		out.AppendRow(stored, row)
	case b.origin == fromFileOrBase:
		out.AppendValue(vector.BigIntValue(b.base))
	default:
		out.AppendValue(vector.BigIntValue(b.base + position))
	}
}
