package arrowconv

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Import makes v the values of an array, as the type t that SQLType gave for it. It may borrow the array's text.
func Import(v *vector.Vector, t *vector.Type, a arrow.Array) error {
	switch a := a.(type) {
	case array.ExtensionArray:
		return Import(v, t, a.Storage())
	case *array.Dictionary:
		return importDictionary(v, t, a)
	}
	v.Resize(t, a.Len())
	if a.NullN() > 0 && t.Kind != vector.Null {
		for i := range v.EnsureNulls() {
			v.Nulls[i] = a.IsNull(i)
		}
	}
	switch a := a.(type) {
	case *array.Boolean:
		for i := range v.Bools {
			v.Bools[i] = a.Value(i)
		}
	case *array.Float32:
		converted(v.Floats, a.Float32Values())
	case *array.Float64:
		copy(v.Floats, a.Float64Values())
	case array.StringLike:
		return importText(v, a)
	case interface{ Value(int) []byte }:
		for i := range v.Len {
			v.SetBytes(i, a.Value(i))
		}
	case *array.Struct:
		return importFields(v, a)
	case array.ListLike:
		return importList(v, a)
	default:
		return importIntegers(v, a)
	}
	return nil
}

func importText(v *vector.Vector, a array.StringLike) error {
	switch a := a.(type) {
	case *array.String:
		if v.Len > 0 && borrowText(v, a.ValueBytes(), a.ValueOffsets()) {
			return nil
		}
	case *array.LargeString:
		if v.Len > 0 && borrowText(v, a.ValueBytes(), a.ValueOffsets()) {
			return nil
		}
	}
	for i := range v.Len {
		if !v.IsNull(i) && !utf8.ValidString(a.Value(i)) {
			return sqlerr.New(sqlerr.InvalidEncoding, "a string is not valid UTF-8; use a binary type for bytes")
		}
		v.SetText(i, a.Value(i))
	}
	return nil
}

// borrowText succeeds if the strings are valid together and none begins inside a character, so that each is valid.
func borrowText[T int32 | int64](v *vector.Vector, text []byte, offsets []T) bool {
	if uint64(len(text)) > math.MaxUint32 || !utf8.Valid(text) {
		return false
	}
	for i := range v.Spans {
		start, end := int(offsets[i]-offsets[0]), int(offsets[i+1]-offsets[0])
		if end < start || start < len(text) && !utf8.RuneStart(text[start]) {
			return false
		}
		v.Spans[i] = vector.Span{Start: uint32(start), Len: uint32(end - start)}
	}
	v.BorrowData(text)
	return true
}

func importIntegers(v *vector.Vector, a arrow.Array) error {
	switch a := a.(type) {
	case *array.Int8:
		converted(v.Ints, a.Int8Values())
	case *array.Int16:
		converted(v.Ints, a.Int16Values())
	case *array.Int32:
		converted(v.Ints, a.Int32Values())
	case *array.Int64:
		copy(v.Ints, a.Int64Values())
	case *array.Uint8:
		converted(v.Ints, a.Uint8Values())
	case *array.Uint16:
		converted(v.Ints, a.Uint16Values())
	case *array.Uint32:
		converted(v.Ints, a.Uint32Values())
	case *array.Date32:
		converted(v.Ints, a.Date32Values())
	case *array.Uint64:
		for i, value := range a.Uint64Values() {
			v.SetInt128(i, vector.Int128{Lo: value})
		}
	case *array.Decimal128:
		for i, value := range a.Values() {
			if !v.IsNull(i) && !value.FitsInPrecision(int32(v.Type.Precision)) {
				return sqlerr.New(sqlerr.NumericOutOfRange, "a value has more digits than its type %s", a.DataType())
			}
			v.SetInt128(i, vector.Int128{Hi: value.HighBits(), Lo: value.LowBits()})
		}
	case *array.Date64:
		converted(v.Ints, a.Date64Values())
		return rescale(v, time.Millisecond, 24*time.Hour)
	case *array.Time32:
		converted(v.Ints, a.Time32Values())
		return rescale(v, a.DataType().(*arrow.Time32Type).Unit.Multiplier(), time.Microsecond)
	case *array.Time64:
		converted(v.Ints, a.Time64Values())
		return rescale(v, a.DataType().(*arrow.Time64Type).Unit.Multiplier(), time.Microsecond)
	case *array.Timestamp:
		converted(v.Ints, a.TimestampValues())
		unit := a.DataType().(*arrow.TimestampType).Unit.Multiplier()
		return rescale(v, unit, min(unit, time.Microsecond))
	}
	return nil
}

// rescale changes the unit of a vector's values, none of which may be lost.
func rescale(v *vector.Vector, from, to time.Duration) error {
	if from == to {
		return nil
	}
	up, down := int64(max(from/to, 1)), int64(max(to/from, 1))
	for i, value := range v.Ints {
		if !v.IsNull(i) && (value%down != 0 || value > math.MaxInt64/up || value < math.MinInt64/up) {
			return sqlerr.New(sqlerr.DatetimeOverflow, "%d times %s is too large or too fine for a %s; round it first", value, from, v.Type)
		}
		v.Ints[i] = value * up / down
	}
	return nil
}

func importFields(v *vector.Vector, a *array.Struct) error {
	for i, child := range v.Children {
		if err := Import(child, child.Type, a.Field(i)); err != nil {
			return err
		}
	}
	return nil
}

// importList copies only the elements that the rows use, which in a slice of an array are not all.
func importList(v *vector.Vector, a array.ListLike) error {
	first, last := int64(a.ListValues().Len()), int64(0)
	for i := range v.Len {
		if start, end := a.ValueOffsets(i); !v.IsNull(i) && end > start {
			first, last = min(first, start), max(last, end)
		}
	}
	for i := range v.Len {
		if start, end := a.ValueOffsets(i); !v.IsNull(i) && end > start {
			v.Spans[i] = vector.Span{Start: uint32(start - first), Len: uint32(end - start)}
		}
	}
	elements := array.NewSlice(a.ListValues(), min(first, last), last)
	defer elements.Release()
	if v.Type.Kind == vector.Map {
		return importFields(v, elements.(*array.Struct))
	}
	return Import(v.Children[0], v.Type.Element(), elements)
}

func importDictionary(v *vector.Vector, t *vector.Type, a *array.Dictionary) error {
	entries := new(vector.Vector)
	if err := Import(entries, t, a.Dictionary()); err != nil {
		return err
	}
	entries.AppendNull()
	rows := make([]int32, a.Len())
	for i := range rows {
		if rows[i] = int32(entries.Len - 1); a.IsValid(i) {
			rows[i] = int32(a.GetValueIndex(i))
		}
	}
	v.Gather(entries, rows)
	return nil
}
