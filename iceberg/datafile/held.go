package datafile

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// heldFormat marks the entries that stand for a part of a Held.
const heldFormat manifest.Format = "MEMORY"

// heldDeletes ends the deletes of a task from which a Held deletes rows.
var heldDeletes = &manifest.Entry{
	SnapshotID: iceberg.None, DataFile: manifest.DataFile{Content: manifest.PositionDeletes, Format: heldFormat},
}

// Held is a transaction's changes that are in no file yet. A scan sees its rows as one more data file, and its
// deletes as one more delete file. It is never changed once a scan may have it.
type Held struct {
	// Path names the rows, as a file's path does.
	Path string
	// Fields are the first columns of each of Chunks, which are flat and not empty.
	Fields []iceberg.Field
	Chunks []*vector.Batch
	// Deleted returns the positions that are deleted from a data file or from Path, or nil.
	Deleted func(path string) *roaring64.Bitmap
}

// Overlay returns a plan with the held changes laid over it. A nil Held has none.
func (h *Held) Overlay(plan *scan.Plan) *scan.Plan {
	if h == nil {
		return plan
	}
	overlaid := &scan.Plan{Counters: plan.Counters, Tasks: make([]scan.Task, 0, len(plan.Tasks)+1)}
	for _, task := range append(slices.Clip(plan.Tasks), h.Tasks()...) {
		deleted := h.Deleted(task.Path)
		if deleted != nil && int64(deleted.GetCardinality()) == task.RecordCount {
			continue
		}
		if deleted != nil {
			task.Deletes = append(slices.Clip(task.Deletes), heldDeletes)
		}
		overlaid.Tasks = append(overlaid.Tasks, task)
	}
	return overlaid
}

// Tasks returns the one task that reads the held rows, before their deletes, or none if there are no rows.
func (h *Held) Tasks() []scan.Task {
	if len(h.Chunks) == 0 {
		return nil
	}
	file := manifest.DataFile{Path: h.Path, Format: heldFormat, RecordCount: chunkRows(h.Chunks, len(h.Chunks)-1).To}
	return []scan.Task{{Entry: &manifest.Entry{
		SnapshotID: iceberg.None, SequenceNumber: math.MaxInt64, FirstRowID: iceberg.None, DataFile: file,
	}}}
}

// IsHeld reports whether a task reads held rows.
func IsHeld(task scan.Task) bool { return task.Format == heldFormat }

// WithoutHeld returns a task as it was before Overlay.
func WithoutHeld(task scan.Task) scan.Task {
	if last := len(task.Deletes) - 1; last >= 0 && task.Deletes[last] == heldDeletes {
		task.Deletes = task.Deletes[:last]
	}
	return task
}

// Hold lets the scanner read the tasks that h has made or overlaid.
func (s *Scanner) Hold(h *Held) { s.held = h }

// withHeldDeletes adds what the scanner's Held deletes from a task to the positions that files delete.
func (s *Scanner) withHeldDeletes(task scan.Task, stored *roaring64.Bitmap) *roaring64.Bitmap {
	if len(WithoutHeld(task).Deletes) == len(task.Deletes) {
		return stored
	}
	return roaring64.Or(stored, s.held.Deleted(task.Path))
}

// openHeld makes the file the held rows, with a row group for each chunk.
func (f *File) openHeld(ctx context.Context) error {
	held := f.scanner.held
	f.chunks = held.Chunks
	if err := f.readDeletes(ctx); err != nil {
		return err
	}
	return f.bind(func(column Column, b *binding) (bool, error) {
		b.root = slices.IndexFunc(held.Fields, func(field iceberg.Field) bool { return field.ID == column[0].ID })
		return b.root >= 0, nil
	})
}

func chunkRows(chunks []*vector.Batch, i int) Rows {
	var first int64
	for _, chunk := range chunks[:i] {
		first += int64(chunk.Len)
	}
	return Rows{first, first + int64(chunks[i].Len)}
}

// heldColumn returns the selected rows of a held column.
func (c *Cursor) heldColumn(i int) *vector.Vector {
	from := int(c.from - c.first)
	values := c.file.chunks[c.piece.group].Columns[c.file.bindings[i].root].Slice(from, from+c.size)
	if c.rows != nil {
		selected := &c.columns[i].spare[0]
		selected.Gather(values, c.rows)
		values = selected
	}
	column := c.file.scanner.columns[i]
	for depth, field := range column[1:] {
		values = childUnlessNull(values, positionOf(column[depth].Type, field.ID))
	}
	return values
}

// childUnlessNull returns a field of a struct, with the struct's nulls.
func childUnlessNull(parent *vector.Vector, position int) *vector.Vector {
	parent = parent.Clone()
	child := parent.Children[position]
	for row := range parent.Len {
		if parent.IsNull(row) {
			child.SetNull(row)
		}
	}
	return child
}
