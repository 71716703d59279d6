package datafile

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/puffin"
	"github.com/icebergsql/icebergsql/iceberg/internal/theta"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Sketches estimate the distinct values of some columns. They are safe for concurrent use.
type Sketches struct {
	mu      sync.Mutex
	columns map[int]*theta.Sketch
}

// NewSketches returns empty sketches for those of the top-level fields that have an order.
func NewSketches(fields []iceberg.Field) *Sketches {
	s := &Sketches{columns: map[int]*theta.Sketch{}}
	for _, field := range fields {
		if field.Type.Kind.IsOrdered() {
			s.columns[field.ID] = theta.New()
		}
	}
	return s
}

// Add counts the rows of a batch of the given fields.
func (s *Sketches) Add(fields []iceberg.Field, batch *vector.Batch) {
	var flat, dense vector.Vector
	for i, column := range batch.Columns {
		if column = column.Flat(&flat); column.HasNulls() {
			dense.Gather(column, slices.DeleteFunc(slices.Clone(vector.Identity(batch.Len)), func(row int32) bool { return column.Nulls[row] }))
			column = &dense
		}
		s.observe(fields[i].ID, column)
	}
}

// observe counts a flat vector without nulls.
func (s *Sketches) observe(fieldID int, values *vector.Vector) {
	s.mu.Lock()
	whole := s.columns[fieldID]
	if whole == nil {
		s.mu.Unlock()
		return
	}
	part := whole.Fork()
	s.mu.Unlock()
	sketchValues(part, values)
	s.mu.Lock()
	defer s.mu.Unlock()
	whole.Merge(part)
}

func sketchValues(sketch *theta.Sketch, v *vector.Vector) {
	switch kind := v.Type.Kind; {
	case kind == vector.Integer || kind == vector.Date:
		sketch.AddWords(v.Ints, 4)
	case kind.IsFloat():
		sketchFloats(sketch, v)
	case kind == vector.Decimal:
		var scratch [16]byte
		for i := range v.Len {
			unscaled := v.Int128(i)
			sketch.AddBytes(iceberg.DecimalValue(unscaled.Hi, unscaled.Lo, 0).AppendBytes(scratch[:0]))
		}
	case kind == vector.Boolean:
		for encoded, value := range []bool{false, true} {
			if slices.Contains(v.Bools, value) {
				sketch.AddBytes([]byte{byte(encoded)})
			}
		}
	case v.Type.Layout() == vector.IntLayout:
		sketch.AddWords(v.Ints, 8)
	default:
		for i := range v.Len {
			sketch.AddBytes(v.Bytes(i))
		}
	}
}

func sketchFloats(sketch *theta.Sketch, v *vector.Vector) {
	var words [256]int64
	for floats := range slices.Chunk(v.Floats, len(words)) {
		width := 8
		for i, f := range floats {
			if words[i] = int64(math.Float64bits(f)); v.Type.Kind == vector.Float {
				words[i], width = int64(math.Float32bits(float32(f))), 4
			}
		}
		sketch.AddWords(words[:len(floats)], width)
	}
}

// Merge adds the values of other rows, and forgets the columns that they have no sketch of.
func (s *Sketches) Merge(other *Sketches) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, sketch := range s.columns {
		if more := other.columns[id]; more != nil {
			sketch.Merge(more)
		} else {
			delete(s.columns, id)
		}
	}
}

// Fill takes from other the sketches of the columns that s lacks.
func (s *Sketches) Fill(other *Sketches) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, sketch := range other.columns {
		if s.columns[id] == nil {
			s.columns[id] = sketch
		}
	}
}

// ReadSketches loads the Theta sketches of single columns from a statistics file.
func ReadSketches(ctx context.Context, store *blobio.Store, file iceberg.StatisticsFile) (*Sketches, error) {
	content, err := store.ReadAll(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	s, err := parseSketches(content)
	if err != nil {
		return nil, sqlerr.New(sqlerr.CodeOf(err), "statistics file %s: %w", blobio.Redact(file.Path), err)
	}
	return s, nil
}

func parseSketches(content []byte) (*Sketches, error) {
	blobs, err := puffin.ParseFooter(content, int64(len(content)))
	if err != nil {
		return nil, err
	}
	s := NewSketches(nil)
	for _, blob := range blobs {
		if blob.Type != theta.BlobType || len(blob.Fields) != 1 {
			continue
		}
		data, err := puffin.Decompress(blob.Codec, content[blob.Offset:][:blob.Length])
		if err != nil {
			return nil, err
		}
		if s.columns[blob.Fields[0]], err = theta.Decode(data); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Write stores the sketches as the statistics file of a snapshot.
func (s *Sketches) Write(ctx context.Context, table *iceberg.Metadata, store *blobio.Store, snapshot *iceberg.Snapshot) (iceberg.StatisticsFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := iceberg.StatisticsFile{
		SnapshotID: snapshot.ID, Blobs: []iceberg.BlobMetadata{},
		Path: blobio.Join(table.MetadataLocation(), strconv.FormatInt(snapshot.ID, 10)+"-"+uuid.NewString()+".stats"),
	}
	var builder puffin.Builder
	for _, id := range slices.Sorted(maps.Keys(s.columns)) {
		blob := builder.Add(puffin.Blob{
			Type: theta.BlobType, Fields: []int{id}, SnapshotID: snapshot.ID, SequenceNumber: snapshot.SequenceNumber,
			Properties: map[string]string{"ndv": strconv.FormatInt(s.columns[id].Estimate(), 10)},
		}, s.columns[id].Encode())
		file.Blobs = append(file.Blobs, iceberg.BlobMetadata{
			Type: blob.Type, SnapshotID: blob.SnapshotID, SequenceNumber: blob.SequenceNumber, Fields: blob.Fields, Properties: blob.Properties,
		})
	}
	content, footerSize, err := builder.Finish()
	if err != nil {
		return file, err
	}
	file.Size, file.FooterSize = int64(len(content)), int64(footerSize)
	return file, store.WriteFile(ctx, file.Path, content)
}

// Estimates returns the distinct count of each column, by field id.
func (s *Sketches) Estimates() map[int]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := make(map[int]int64, len(s.columns))
	for id, sketch := range s.columns {
		counts[id] = sketch.Estimate()
	}
	return counts
}
