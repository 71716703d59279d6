package datafile

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"unique"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// smallFile is the most rows of a file that is one page, and is indexed at first sight.
	smallFile = 1 << 10
	// Pages are shorter than defaultPageRows where their rows would take more than this in the file.
	storedPageBytes = 1 << 20
	// largestPage is the most that a page of one column may take once it is decoded.
	largestPage = 8 << 20
	// pageOverhead is about what a vector takes besides its buffers.
	pageOverhead = 512
	// A full cache takes one in so many of the pages that it lacks, so that rows that are asked for
	// once neither cost a whole page nor push out what is in use.
	admitOneIn = 8
)

// fileVersion tells apart the files that have had one path: a name can be used again after a DROP,
// or by add_files, but not by the same snapshot.
type fileVersion struct {
	snapshotID, size, rows int64
}

func versionOf(file *manifest.Entry) fileVersion {
	return fileVersion{file.SnapshotID, file.Size, file.RecordCount}
}

// shape is all that the values of some columns depend on, besides their file.
type shape struct {
	columns, nameMapping unique.Handle[string]
}

func shapeOf(nameMapping unique.Handle[string], columns ...Column) shape {
	text := make([]byte, 0, 64)
	for _, column := range columns {
		text = binary.AppendUvarint(text, uint64(len(column)))
		for _, field := range column {
			text = appendField(text, field)
		}
	}
	return shape{unique.Make(string(text)), nameMapping}
}

func appendField(text []byte, field *iceberg.Field) []byte {
	t, initial := &field.Type, ""
	if !field.InitialDefault.IsNull() {
		initial = "=" + field.InitialDefault.String()
	}
	for _, n := range [...]int{field.ID, int(t.Kind), t.Precision, t.Scale, t.Length, len(t.Fields), len(initial)} {
		text = binary.AppendUvarint(text, uint64(n))
	}
	text = append(text, initial...)
	for i := range t.Fields {
		text = appendField(text, &t.Fields[i])
	}
	return text
}

// pageKey caches the decoded values of one column in the rows of a page, as the file stores them:
// row lineage is not yet inherited. A nil vector says that they are too large to keep.
type pageKey struct {
	file  fileVersion
	shape shape
	first int64
}

// errTooLarge sends a file the way of an ordinary scan.
var errTooLarge = errors.New("too large to keep")

// pageAround returns the page that holds a row. Pages are counted from the start of each row group,
// and so are those that this package writes.
func pageAround(file *manifest.Entry, groups []int64, row int64) Rows {
	if groups == nil {
		return Rows{0, file.RecordCount}
	}
	length := int64(defaultPageRows)
	for length > 1 && length*(file.Size/file.RecordCount) > storedPageBytes {
		length /= 2
	}
	next, _ := slices.BinarySearch(groups, row+1)
	end := file.RecordCount
	if next < len(groups) {
		end = groups[next]
	}
	from := row - (row-groups[next-1])%length
	return Rows{from, min(from+length, end)}
}

// page is some rows of a file, for some of a lookup's columns.
type page struct {
	file   *manifest.Entry
	rows   Rows
	wanted []int64 // the positions that are asked for, ascending

	// By column of the lookup: values has the rows from first on, and is nil where it is not at hand.
	values  []*vector.Vector
	first   []int64
	missing []int
	err     error
}

// peekPage returns what the cache has of some columns of a page.
func (l *Lookup) peekPage(file *manifest.Entry, rows Rows, wanted []int64, columns []int) *page {
	p := &page{file: file, rows: rows, wanted: wanted}
	p.values, p.first = make([]*vector.Vector, len(l.Columns)), make([]int64, len(l.Columns))
	for _, i := range columns {
		values, ok := blobio.Peek[*vector.Vector](l.Table.Store, file.Path, pageKey{versionOf(file), l.shapeOf(i), rows.From})
		switch {
		case !ok:
			p.missing = append(p.missing, i)
		case values == nil:
			p.err = errTooLarge
		}
		p.values[i], p.first[i] = values, rows.From
	}
	return p
}

// loadPage decodes the columns that a page is missing.
func (l *Lookup) loadPage(ctx context.Context, p *page) error {
	if p.err != nil || len(p.missing) == 0 {
		return p.err
	}
	store, rows := l.Table.Store, p.rows
	budget, used := store.CacheUse()
	keeps := p.file.RecordCount <= smallFile || used < budget-budget/16 || rand.N(admitOneIn) == 0
	if !keeps {
		rows = Rows{p.wanted[0], p.wanted[len(p.wanted)-1] + 1}
	}
	columns, decoded := make([]Column, len(p.missing)), make([]*vector.Vector, len(p.missing))
	for i, column := range p.missing {
		columns[i], decoded[i] = l.Columns[column], vector.New(VectorType(l.Columns[column].field().Type))
	}
	remember := func(i int, values *vector.Vector, size int64) {
		if keeps {
			store.Remember(p.file.Path, pageKey{versionOf(p.file), l.shapeOf(p.missing[i]), rows.From}, values, size)
		}
	}
	_, err := l.read(ctx, p.file, columns, rows, func(window []*vector.Vector) error {
		for i, values := range window {
			if decoded[i].MemorySize()+values.Weight(0, values.Len) > largestPage {
				remember(i, nil, 0)
				return errTooLarge
			}
			decoded[i].Append(values)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, column := range p.missing {
		p.values[column], p.first[column] = decoded[i], rows.From
		remember(i, decoded[i], pageOverhead+decoded[i].MemorySize())
	}
	return nil
}

// read gives visit some rows of a file as it stores them, deleted ones included, and returns where its row groups begin.
func (l *Lookup) read(
	ctx context.Context, entry *manifest.Entry, columns []Column, rows Rows, visit func([]*vector.Vector) error,
) (groups []int64, err error) {
	scanner, err := NewScanner(l.Table, l.Schema, columns, nil)
	if err != nil {
		return nil, err
	}
	scanner.Configure(ScanOptions{Memory: l.Memory})
	defer scanner.Close()
	stored := *entry
	stored.FirstRowID = iceberg.None
	file, err := scanner.Open(ctx, scan.Task{Entry: &stored})
	if err != nil {
		return nil, err
	}
	defer func() {
		l.bytesRead.Add(file.BytesRead())
		file.Close()
	}()
	for group := range file.Groups() {
		whole := file.Group(group)
		groups = append(groups, whole.From)
		if part := (Rows{max(whole.From, rows.From), min(whole.To, rows.To)}); part.From < part.To {
			if err := readPiece(ctx, file.Piece(group, part), visit); err != nil {
				return nil, err
			}
		}
	}
	return groups, nil
}

func readPiece(ctx context.Context, piece *Piece, visit func([]*vector.Vector) error) error {
	const allowance = 16 << 20
	piece.Fetch(ctx, nil, allowance)
	defer piece.Close()
	var cursor Cursor
	defer cursor.Close()
	cursor.Start(piece)
	window := make([]*vector.Vector, len(piece.file.bindings))
	for ctx.Err() == nil {
		more, err := cursor.Next(defaultPageRows)
		if !more {
			return err
		}
		for i := range window {
			if window[i], err = cursor.Encoded(i); err != nil {
				return err
			}
		}
		if err := visit(window); err != nil {
			return err
		}
	}
	return ctx.Err()
}
