package vector

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Compare orders row i of a and row j of b, which have one type and any form, as ORDER BY does:
// nulls equal each other and come last, at every level of nesting.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return compareBools(aNull, bNull)
	}
	a, i = a.Locate(i)
	b, j = b.Locate(j)
	switch a.Type.Layout() {
	case BoolLayout:
		return compareBools(a.Bools[i], b.Bools[j])
	case IntLayout:
		return a.Int128(i).Compare(b.Int128(j))
	case FloatLayout:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case PeriodLayout:
		return a.Periods[i].Length().Compare(b.Periods[j].Length())
	case BytesLayout:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case StructLayout:
		return compareChildren(a, i, b, j)
	}
	x, y := a.Spans[i], b.Spans[j]
	for element := range min(x.Len, y.Len) {
		if order := compareChildren(a, int(x.Start+element), b, int(y.Start+element)); order != 0 {
			return order
		}
	}
	return cmp.Compare(x.Len, y.Len)
}

func compareChildren(a *Vector, i int, b *Vector, j int) int {
	for c, child := range a.Children {
		if order := Compare(child, i, b.Children[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// Compare orders two values of one type as the function Compare orders rows.
func (x Value) Compare(y Value) int {
	if x.Null || y.Null {
		return compareBools(x.Null, y.Null)
	}
	switch x.Type.Layout() {
	case BoolLayout:
		return compareBools(x.Bool, y.Bool)
	case IntLayout:
		return x.Int128().Compare(y.Int128())
	case FloatLayout:
		return CompareFloats(x.Float, y.Float)
	case PeriodLayout:
		return x.Period.Length().Compare(y.Period.Length())
	case BytesLayout:
		return strings.Compare(x.Text, y.Text)
	}
	return slices.CompareFunc(x.Items, y.Items, Value.Compare)
}

// CompareFloats orders floats as SQL does: NaN equals itself and exceeds every number, and -0 equals +0.
func CompareFloats(a, b float64) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	}
	return compareBools(a != a, b != b)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// Length is the microseconds by which intervals compare: a month counts as 30 days of 24 hours.
func (p Period) Length() Int128 {
	const microsPerDay = 86_400_000_000
	return MulInt64(int64(p.Months)*30+int64(p.Days), microsPerDay).Add(Int128From(p.Micros))
}
