package datafile

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Column is something to read: the fields from a top-level column down through structs, or one
// metadata column with its reserved id.
type Column []*iceberg.Field

func (c Column) field() *iceberg.Field { return c[len(c)-1] }

// isMetadata reports whether the column's id is among those that the specification reserves.
func (c Column) isMetadata() bool { return c[0].ID > math.MaxInt32-200 }

// Rows is a range of positions in a file.
type Rows struct {
	From, To int64
}

// Scanner reads the same columns from the files of one scan. It opens a File, which selects a Piece
// of each row group, through which a Cursor moves. Only a Cursor is bound to one goroutine.
type Scanner struct {
	store    *blobio.Store
	metadata *iceberg.Metadata
	columns  []Column
	types    []*vector.Type
	byID     map[int]int // positions in columns
	deletes  *deleteFiles
	options  ScanOptions
	held     *Held

	mapping    iceberg.NameMapping
	badMapping error           // matters only to a file without ids
	named      []iceberg.Field // what a file that goes by name is matched with
}

// NewScanner prepares to read columns of a schema from the given tasks, which are of one snapshot.
func NewScanner(table *scan.Table, schema *iceberg.Schema, columns []Column, tasks []scan.Task) (*Scanner, error) {
	s := newScanner(table.Store, columns)
	s.metadata, s.named = table.Metadata, schema.Fields
	s.mapping, s.badMapping = table.Metadata.NameMapping()
	return s, s.planEqualityDeletes(schema, tasks)
}

// ScanOptions bound a Scanner's memory. They are for package exec, and not for other use.
type ScanOptions struct {
	// Memory is charged with pages, what is read ahead, and the keys of equality deletes.
	Memory *memory.Account
	// Space takes the keys that Memory has no room for.
	Space Space
	// Filter and the tests from NewTest pass every row that the caller wants. SkipDeleted may leave others in.
	Filter *predicate.Predicate
	// NewTest returns a test of batches that have only the given columns of the scanner, or nil for none.
	NewTest func(columns []int) (func(*vector.Batch) ([]int32, error), error)
}

// Space is a temporary file.
type Space interface {
	// Store keeps bytes, and returns the function that reads them back into a buffer.
	Store(data []byte) (load func(buffer []byte) ([]byte, error), err error)
	// Forced reports whether everything that can be spilled must be.
	Forced() bool
}

// Configure is called before any file is opened. Close gives back the memory once all are closed.
func (s *Scanner) Configure(options ScanOptions) { s.options = options }

// Close gives back the memory of the deletes.
func (s *Scanner) Close() { s.options.Memory.Drop(s.deletes.held.Swap(0)) }

func newScanner(store *blobio.Store, columns []Column) *Scanner {
	s := &Scanner{store: store, byID: make(map[int]int, len(columns)), deletes: new(deleteFiles)}
	for _, column := range columns {
		s.add(column)
	}
	return s
}

func (s *Scanner) add(column Column) {
	if column[0].ID != iceberg.PartitionFieldID { // the ids of its fields may be those of columns too
		s.byID[column.field().ID] = len(s.columns)
	}
	s.columns, s.types = append(s.columns, column), append(s.types, VectorType(column.field().Type))
}

// DeletesRead returns how many delete files and vectors the scanner has used, and the bytes that it read of them.
func (s *Scanner) DeletesRead() (files, bytes int64) {
	return s.deletes.files.Load(), s.deletes.bytes.Load()
}

// IsRemote reports whether each read of a task's file would be a network request.
func (s *Scanner) IsRemote(ctx context.Context, task scan.Task) (bool, error) {
	if IsHeld(task) {
		return false, nil
	}
	input, err := s.store.Open(ctx, task.Path, task.Size)
	if err != nil {
		return false, err
	}
	defer input.Close()
	return input.Remote(), nil
}

// StoredWidth estimates the bytes per row that the scanner reads of a task's file. It is positive.
func (s *Scanner) StoredWidth(task scan.Task) float64 {
	var size int64
	for _, column := range s.columns {
		stored := task.Metrics.Column(column.field().ID).Size
		if stored < 0 && !column.isMetadata() {
			size = task.Size
			break
		}
		size += max(stored, 0)
	}
	return float64(max(min(size, task.Size), 1)) / float64(max(task.RecordCount, 1))
}

// MayMatch reports whether a task's column statistics allow a row to pass a filter on the scanner's columns.
func (s *Scanner) MayMatch(task scan.Task, filter *predicate.Predicate) bool {
	return filter.Evaluate(predicate.StatsFunc(func(id int) predicate.ColumnStats {
		if i, ok := s.byID[id]; ok && !s.columns[i].isMetadata() {
			return task.Stats(id, s.columns[i].field().Type)
		}
		return predicate.ColumnStats{}
	})).MayMatch()
}

// File is an open data file with its deletes.
type File struct {
	scanner   *Scanner
	task      scan.Task
	input     *blobio.File
	bytesRead atomic.Int64
	bindings  []binding

	// One of these is set.
	parquet *parquet.File
	avro    *avroPlan
	chunks  []*vector.Batch

	deleted    positionSet
	equalities []*equalitySet
}

var errEncrypted = sqlerr.New(sqlerr.FeatureNotSupported, "it is encrypted, and table encryption is not supported")

// Open reads a file's schema and its deletes.
func (s *Scanner) Open(ctx context.Context, task scan.Task) (*File, error) {
	f := &File{scanner: s, task: task}
	switch {
	case IsHeld(task):
		return f, f.openHeld(ctx)
	case len(task.KeyMetadata) > 0:
		return nil, f.explain(errEncrypted)
	case task.Format != manifest.Parquet && task.Format != manifest.Avro:
		return nil, f.explain(sqlerr.New(sqlerr.FeatureNotSupported, "%s files are not supported: rewrite the table as Parquet", task.Format))
	}
	var err error
	if f.input, err = s.store.Open(ctx, task.Path, task.Size); err != nil {
		return nil, err
	}
	deletesRead := make(chan error, 1)
	readDeletes := func() (err error) {
		defer sqlerr.Recover(&err)
		return f.readDeletes(ctx)
	}
	if f.Remote() && len(task.Deletes) > 0 {
		go func() { deletesRead <- readDeletes() }()
	} else {
		deletesRead <- readDeletes()
	}
	if task.Format == manifest.Parquet {
		err = f.openParquet(ctx)
	} else {
		err = f.openAvro(ctx)
	}
	if deleteErr := <-deletesRead; err != nil || deleteErr != nil {
		f.Close()
		if err == nil {
			return nil, deleteErr
		}
		return nil, f.explain(err)
	}
	return f, nil
}

// Close is called once the file's pieces are closed.
func (f *File) Close() {
	if f.input != nil {
		f.input.Close()
	}
}

// Remote reports whether each read is a network request.
func (f *File) Remote() bool { return f.input != nil && f.input.Remote() }

// BytesRead returns how much of the file has been read so far.
func (f *File) BytesRead() int64 { return f.bytesRead.Load() }

// Splittable reports whether it is cheap to start reading in the middle of a row group.
func (f *File) Splittable() bool { return f.parquet != nil && !f.Remote() }

// Groups returns the number of row groups. An Avro file is one.
func (f *File) Groups() int {
	if f.parquet == nil {
		return max(len(f.chunks), 1)
	}
	return len(f.parquet.Groups)
}

// Group returns the positions of a row group.
func (f *File) Group(i int) Rows {
	if f.chunks != nil {
		return chunkRows(f.chunks, i)
	}
	if f.parquet == nil {
		return Rows{0, f.task.RecordCount}
	}
	group := &f.parquet.Groups[i]
	return Rows{group.First, group.First + group.Rows}
}

func (f *File) explain(err error) error { return explain(f.task.Entry, err) }

// explain makes an error name a file, unless it comes from storage, which has.
func explain(file *manifest.Entry, err error) error {
	if err == nil {
		return nil
	}
	code := sqlerr.CodeOf(err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded),
		code == sqlerr.IO, code == sqlerr.UndefinedFile:
		return err
	case code == "":
		code = sqlerr.DataCorrupted
	}
	what := "data"
	if file.Content != manifest.Data {
		what = "delete"
	}
	return sqlerr.New(code, "cannot read %s file %s: %w", what, blobio.Redact(file.Path), err)
}

func (f *File) wrongRowCount(rows int64) error {
	return sqlerr.New(sqlerr.DataCorrupted, "it holds %d rows, but its manifest says %d", rows, f.task.RecordCount)
}
