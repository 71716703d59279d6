package datafile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/puffin"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// deleteFiles reads each delete file of a scan once.
type deleteFiles struct {
	files, bytes atomic.Int64
	held         atomic.Int64 // bytes of the scan's account
	shared       sync.Map     // by path: a function that returns the positions in a file for several data files
	equalities   map[*manifest.Entry]*equalitySet
}

// DeletedPositions returns the rows of a task's file that its deletion vector or position delete
// files delete. The bitmap is the caller's.
func DeletedPositions(ctx context.Context, store *blobio.Store, task scan.Task) (*roaring64.Bitmap, error) {
	return new(deleteFiles).positions(ctx, store, task)
}

func (d *deleteFiles) positions(ctx context.Context, store *blobio.Store, task scan.Task) (*roaring64.Bitmap, error) {
	if len(task.Deletes) > 0 && task.Deletes[0].IsDeletionVector() {
		return d.readVector(ctx, store, task)
	}
	all, lock := roaring64.New(), sync.Mutex{}
	return all, parallel.For(ctx, len(task.Deletes), parallel.Requests, func(_ context.Context, i int) error {
		entry := task.Deletes[i]
		if entry.Content != manifest.PositionDeletes {
			return nil
		}
		read := sync.OnceValues(func() (positionsByFile, error) { return d.readPositions(ctx, store, entry) })
		if entry.Target() == "" {
			kept, _ := d.shared.LoadOrStore(entry.Path, read)
			read = kept.(func() (positionsByFile, error))
		}
		byFile, err := read()
		if positions := byFile[task.Path]; positions != nil {
			lock.Lock()
			defer lock.Unlock()
			all.Or(positions)
		}
		return err
	})
}

func (d *deleteFiles) readVector(ctx context.Context, store *blobio.Store, task scan.Task) (*roaring64.Bitmap, error) {
	entry := task.Deletes[0]
	if len(entry.KeyMetadata) > 0 {
		return nil, explain(entry, errEncrypted)
	}
	input, err := store.Open(ctx, entry.Path, entry.Size)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	if entry.ContentOffset < 0 || entry.ContentSize < 0 || entry.ContentSize > min(max(input.Size(), 1<<20), puffin.MaxDecodedSize) {
		return nil, explain(entry, sqlerr.New(sqlerr.DataCorrupted, "its manifest puts a deletion vector outside it"))
	}
	blob := make([]byte, entry.ContentSize)
	if err := input.ReadAt(ctx, blob, entry.ContentOffset); err != nil {
		return nil, err
	}
	d.files.Add(1)
	d.bytes.Add(entry.ContentSize)
	positions, err := puffin.DecodeVector(blob)
	switch {
	case err != nil:
	case positions.GetCardinality() != uint64(entry.RecordCount):
		err = fmt.Errorf("a deletion vector deletes %d rows, but its manifest says %d", positions.GetCardinality(), entry.RecordCount)
	case !positions.IsEmpty() && positions.Maximum() >= uint64(task.RecordCount):
		err = fmt.Errorf("a deletion vector deletes row %d of a file of %d rows", positions.Maximum(), task.RecordCount)
	}
	return positions, explain(entry, err)
}

// positionsByFile is the contents of a position delete file. It is shared, and never changed.
type positionsByFile map[string]*roaring64.Bitmap

type positionsKey struct{}

var positionDeleteColumns = []Column{
	{{ID: iceberg.DeletePathFieldID, Name: "file_path", Type: iceberg.Type{Kind: iceberg.String}}},
	{{ID: iceberg.DeletePosFieldID, Name: "pos", Type: iceberg.Type{Kind: iceberg.Long}}},
}

var positionDeleteNames = iceberg.NameMapping{
	{ID: new(iceberg.DeletePathFieldID), Names: []string{"file_path"}}, {ID: new(iceberg.DeletePosFieldID), Names: []string{"pos"}},
}

func (d *deleteFiles) readPositions(ctx context.Context, store *blobio.Store, entry *manifest.Entry) (positionsByFile, error) {
	d.files.Add(1)
	return blobio.Cached(ctx, store, entry.Path, positionsKey{}, func() (positionsByFile, int64, error) {
		byFile, s := positionsByFile{}, newScanner(store, positionDeleteColumns)
		s.mapping = positionDeleteNames
		var path string
		var positions *roaring64.Bitmap
		err := d.readAll(ctx, s, entry, func(columns []*vector.Vector) error {
			for row := range columns[0].Len {
				paths, pathAt := columns[0].Locate(row)
				numbers, numberAt := columns[1].Locate(row)
				if columns[0].IsNull(row) || columns[1].IsNull(row) || numbers.Ints[numberAt] < 0 {
					return sqlerr.New(sqlerr.DataCorrupted, "a row lacks a valid file_path or pos")
				}
				if positions == nil || paths.Text(pathAt) != path {
					path = strings.Clone(paths.Text(pathAt))
					if positions = byFile[path]; positions == nil {
						positions = roaring64.New()
						byFile[path] = positions
					}
				}
				positions.Add(uint64(numbers.Ints[numberAt]))
			}
			return nil
		})
		var size int64
		for path, positions := range byFile {
			size += int64(len(path)) + int64(positions.GetSizeInBytes()) + 256
		}
		return byFile, size, err
	})
}

// readAll gives every batch of a delete file to visit.
func (d *deleteFiles) readAll(ctx context.Context, s *Scanner, entry *manifest.Entry, visit func([]*vector.Vector) error) error {
	file, err := s.Open(ctx, scan.Task{Entry: entry})
	if err != nil {
		return err
	}
	defer file.Close()
	columns := make([]*vector.Vector, len(s.columns))
	err = file.Each(ctx, nil, func(cursor *Cursor) (_ bool, err error) {
		for i := range columns {
			if columns[i], err = cursor.Encoded(i); err != nil {
				return false, err
			}
		}
		return true, file.explain(visit(columns))
	})
	d.bytes.Add(file.BytesRead())
	return err
}

func (f *File) readDeletes(ctx context.Context) error {
	if len(f.task.Deletes) == 0 {
		return nil
	}
	s := f.scanner
	positions, err := s.deletes.positions(ctx, s.store, WithoutHeld(f.task))
	if err != nil {
		return err
	}
	f.deleted = newPositionSet(s.withHeldDeletes(f.task, positions))
	var sets []*equalitySet
	for _, entry := range f.task.Deletes {
		if set := s.deletes.equalities[entry]; set != nil && !slices.Contains(sets, set) {
			sets = append(sets, set)
		}
	}
	for _, set := range sets {
		set.loading.Do(func() {
			defer sqlerr.Recover(&set.err)
			set.err = s.loadEqualities(ctx, set)
		})
		if set.err != nil {
			return set.err
		}
		f.deleted.addAll(set.positions[f.task.Entry])
		if set.keys.count > 0 {
			f.equalities = append(f.equalities, set)
		}
	}
	return nil
}

const positionsPerPage = 1 << 16

// positionSet holds a bit per row, in the pages that have any set. It is nil when empty.
type positionSet map[int64]*[positionsPerPage / 64]uint64

func newPositionSet(positions *roaring64.Bitmap) positionSet {
	if positions.IsEmpty() {
		return nil
	}
	set, iterator, buffer := positionSet{}, positions.ManyIterator(), make([]uint64, 1024)
	var page *[positionsPerPage / 64]uint64
	for number, n := int64(-1), iterator.NextMany(buffer); n > 0; n = iterator.NextMany(buffer) {
		for _, position := range buffer[:n] {
			if int64(position/positionsPerPage) != number {
				number, page = int64(position/positionsPerPage), new([positionsPerPage / 64]uint64)
				set[number] = page
			}
			page[position%positionsPerPage/64] |= 1 << (position % 64)
		}
	}
	return set
}

// page returns a page by its number, and whether that is new.
func (s *positionSet) page(number int64) (_ *[positionsPerPage / 64]uint64, isNew bool) {
	if page := (*s)[number]; page != nil {
		return page, false
	}
	if *s == nil {
		*s = positionSet{}
	}
	(*s)[number] = new([positionsPerPage / 64]uint64)
	return (*s)[number], true
}

// add reports whether the position needed a new page.
func (s *positionSet) add(position int64) bool {
	page, isNew := s.page(position / positionsPerPage)
	page[position%positionsPerPage/64] |= 1 << (position % 64)
	return isNew
}

func (s *positionSet) addAll(other positionSet) {
	for number, words := range other {
		page, _ := s.page(number)
		for i, word := range words {
			page[i] |= word
		}
	}
}

// SkipDeleted takes the deleted rows out of the selection.
func (c *Cursor) SkipDeleted() error {
	if page := c.file.deleted[c.from/positionsPerPage]; page != nil {
		c.keep = vector.Sized(c.keep, c.Len())
		if first := int(c.from % positionsPerPage); c.rows == nil {
			c.Narrow(c.liveInRange(page, first))
		} else {
			c.Narrow(liveAmong(c.keep, page, first, c.rows))
		}
	}
	for _, set := range c.file.equalities {
		if c.Len() > 0 {
			if err := c.skipEqual(set); err != nil {
				return err
			}
		}
	}
	return nil
}

// liveInRange returns the offsets of the clear bits among the len(c.keep) from first on.
func (c *Cursor) liveInRange(page *[positionsPerPage / 64]uint64, first int) []int32 {
	words := page[first/64 : (first+len(c.keep)+63)/64]
	c.live = vector.Sized(c.live, 64*len(words))
	for i, word := range words {
		for b := range 8 {
			*(*[8]bool)(c.live[64*i+8*b:]) = simd.ZeroFlags[byte(word>>(8*b))]
		}
	}
	return simd.Select(c.keep, c.live[first%64:][:len(c.keep)])
}

func liveAmong(keep []int32, page *[positionsPerPage / 64]uint64, first int, rows []int32) []int32 {
	kept := 0
	for i, row := range rows {
		position := uint16(first + int(row))
		keep[kept] = int32(i)
		kept += int(^page[position/64] >> (position % 64) & 1)
	}
	return keep[:kept]
}
