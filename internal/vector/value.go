package vector

import (
	"math"
	"slices"
)

// Value is one immutable value: a literal, a parameter or a bound. Rows travel in vectors instead.
type Value struct {
	Type   *Type
	Null   bool
	Bool   bool
	Int    int64 // IntLayout; a decimal's lower 64 bits
	High   int64 // a decimal's upper 64 bits: build decimals with DecimalValue
	Float  float64
	Period Period
	Text   string  // BytesLayout
	Items  []Value // a struct's fields, a list's elements, or a map's keys and values in turn
}

// NullOf returns the null of type t.
func NullOf(t *Type) Value { return Value{Type: t, Null: true} }

// BoolValue returns a BOOLEAN.
func BoolValue(b bool) Value { return Value{Type: BooleanType, Bool: b} }

// IntValue returns a value of a type with IntLayout.
func IntValue(t *Type, n int64) Value { return Value{Type: t, Int: n, High: n >> 63} }

// BigIntValue returns a BIGINT.
func BigIntValue(n int64) Value { return IntValue(BigIntType, n) }

// DoubleValue returns a DOUBLE.
func DoubleValue(f float64) Value { return Value{Type: DoubleType, Float: f} }

// StringValue returns a VARCHAR.
func StringValue(s string) Value { return Value{Type: StringType, Text: s} }

// DecimalValue returns the decimal with the given unscaled value.
func DecimalValue(t *Type, unscaled Int128) Value {
	return Value{Type: t, Int: int64(unscaled.Lo), High: unscaled.Hi}
}

// Int128 returns a value with IntLayout in 128 bits.
func (x Value) Int128() Int128 {
	if x.Type.Kind != Decimal {
		return Int128From(x.Int)
	}
	return Int128{Hi: x.High, Lo: uint64(x.Int)}
}

// Identical reports whether two values are interchangeable: unlike SQL's equality it compares
// types, matches nulls, and tells -0 from +0.
func (x Value) Identical(y Value) bool {
	if x.Null || y.Null {
		return x.Null == y.Null && x.Type.Equal(y.Type)
	}
	return x.Bool == y.Bool && x.Int128() == y.Int128() && math.Float64bits(x.Float) == math.Float64bits(y.Float) &&
		x.Period == y.Period && x.Text == y.Text && x.Type.Equal(y.Type) && slices.EqualFunc(x.Items, y.Items, Value.Identical)
}

// Value returns a copy of row i, in any form.
func (v *Vector) Value(i int) Value {
	x := Value{Type: v.Type, Null: v.IsNull(i)}
	if x.Null {
		return x
	}
	stored, at := v.Locate(i)
	switch v.Type.Layout() {
	case BoolLayout:
		x.Bool = stored.Bools[at]
	case IntLayout:
		x.Int, x.High = stored.Ints[at], stored.Int128(at).Hi
	case FloatLayout:
		x.Float = stored.Floats[at]
	case PeriodLayout:
		x.Period = stored.Periods[at]
	case BytesLayout:
		x.Text = string(stored.Bytes(at))
	case StructLayout:
		for _, child := range stored.Children {
			x.Items = append(x.Items, child.Value(at))
		}
	case ListLayout:
		span := stored.Spans[at]
		for element := range span.Len {
			for _, child := range stored.Children {
				x.Items = append(x.Items, child.Value(int(span.Start+element)))
			}
		}
	}
	return x
}

// AppendValue adds x, which is null or has v's type, to the end of the flat vector v.
func (v *Vector) AppendValue(x Value) {
	if x.Null || v.HasNulls() {
		v.Nulls = append(v.EnsureNulls(), x.Null)
	}
	row := v.Len
	v.Len++
	switch v.Type.Layout() {
	case BoolLayout:
		v.Bools = append(v.Bools, x.Bool)
	case IntLayout:
		v.Ints = append(v.Ints, x.Int)
		if v.IsWide() {
			v.High = append(v.High, 0)
		}
		if !x.Null {
			v.SetInt128(row, x.Int128())
		}
	case FloatLayout:
		v.Floats = append(v.Floats, x.Float)
	case PeriodLayout:
		v.Periods = append(v.Periods, x.Period)
	case BytesLayout:
		v.Spans = append(v.Spans, Span{})
		v.SetText(row, x.Text)
	case StructLayout:
		for i, child := range v.Children {
			if x.Null {
				child.AppendNull()
			} else {
				child.AppendValue(x.Items[i])
			}
		}
	case ListLayout:
		v.Spans = append(v.Spans, Span{uint32(v.Children[0].Len), uint32(len(x.Items) / len(v.Children))})
		for i, item := range x.Items {
			v.Children[i%len(v.Children)].AppendValue(item)
		}
	}
}
