package datafile

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// TransformedColumn computes a partition field or a sort key from the column that holds its source.
type TransformedColumn struct {
	// Column is the position of the source's top-level field.
	Column int
	// Type is that of the results.
	Type *vector.Type

	path      []int // through structs
	source    iceberg.Kind
	transform iceberg.Transform
}

// NewTransformedColumn finds a source among fields, and refuses a transform that cannot be written.
func NewTransformedColumn(fields []iceberg.Field, sourceID int, transform iceberg.Transform) (TransformedColumn, error) {
	if transform.Kind == iceberg.Void {
		return TransformedColumn{Type: vector.NullType, transform: transform}, nil
	}
	path, field := structPath(fields, sourceID)
	if field == nil {
		return TransformedColumn{}, sqlerr.New(sqlerr.InvalidTableDefinition,
			"the table is partitioned or sorted by field %d, which it no longer has; change that with ALTER TABLE", sourceID)
	}
	if !transform.Accepts(field.Type.Kind) {
		return TransformedColumn{}, sqlerr.New(sqlerr.FeatureNotSupported,
			"the table cannot be written with the transform %s of column %q; change its partitioning or sort order with ALTER TABLE", transform, field.Name)
	}
	return TransformedColumn{
		Column: path[0], Type: VectorType(transform.ResultType(field.Type)),
		path: path[1:], source: field.Type.Kind, transform: transform,
	}, nil
}

func structPath(fields []iceberg.Field, id int) ([]int, *iceberg.Field) {
	for i := range fields {
		if fields[i].ID == id {
			return []int{i}, &fields[i]
		}
		if fields[i].Type.Kind == iceberg.Struct {
			if path, field := structPath(fields[i].Type.Fields, id); field != nil {
				return slices.Insert(path, 0, i), field
			}
		}
	}
	return nil, nil
}

// Apply returns a flat vector that borrows from column and may be scratch.
func (t *TransformedColumn) Apply(column, scratch *vector.Vector) *vector.Vector {
	if t.transform.Kind == iceberg.Void {
		scratch.Resize(t.Type, column.Len)
		return scratch
	}
	if column.Form != vector.Flat {
		column = column.Flat(new(vector.Vector))
	}
	for _, position := range t.path {
		column = structField(column, position)
	}
	if t.transform.Kind == iceberg.Identity {
		return column
	}
	scratch.Resize(t.Type, column.Len)
	scratch.Nulls = append(scratch.Nulls, column.Nulls...)
	switch {
	case t.source == iceberg.Decimal:
		for i := range column.Len {
			if result := t.transform.Apply(IcebergValue(column.Value(i))); result.Kind() == iceberg.Decimal {
				high, low := result.Decimal()
				scratch.SetInt128(i, vector.Int128{Hi: high, Lo: low})
			} else {
				scratch.SetInt128(i, vector.Int128From(result.Int()))
			}
		}
	case column.Type.Layout() == vector.IntLayout:
		for i, n := range column.Ints {
			scratch.Ints[i] = t.transform.ApplyInt(t.source, n)
		}
	case t.transform.Kind == iceberg.Bucket:
		for i := range column.Len {
			scratch.Ints[i] = t.transform.BucketBytes(column.Bytes(i))
		}
	default:
		scratch.BorrowData(column.Data)
		for i, span := range column.Spans {
			scratch.Spans[i] = vector.Span{Start: span.Start, Len: uint32(len(t.transform.TruncateBytes(t.source, column.Bytes(i))))}
		}
	}
	return scratch
}

// structField returns a field of a flat struct vector, null wherever the struct is.
func structField(parent *vector.Vector, position int) *vector.Vector {
	field := parent.Children[position]
	if !parent.HasNulls() {
		return field
	}
	view := field.Slice(0, parent.Len)
	view.Nulls = slices.Clone(parent.Nulls)
	for i, null := range field.Nulls {
		view.Nulls[i] = view.Nulls[i] || null
	}
	return view
}
