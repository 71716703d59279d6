package vector

import (
	"math"
	"slices"
)

// Append copies every row of src, in any form, to the end of the flat vector v.
func (v *Vector) Append(src *Vector) { v.AppendRows(src, Identity(src.Len)) }

// AppendRow copies row i of src to the end of the flat vector v.
func (v *Vector) AppendRow(src *Vector, i int) { v.AppendRows(src, []int32{int32(i)}) }

// AppendRows copies the given rows of src, in any form, to the end of the flat vector v.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if src.Form == Flat {
		v.appendStored(src, rows, src.Nulls, rows)
		return
	}
	var buffer [256]int32
	for chunk := range slices.Chunk(rows, len(buffer)) {
		positions := buffer[:len(chunk)]
		if src.Form == Constant {
			v.appendStored(src, positions, src.Nulls, positions)
		} else {
			v.appendStored(src.Dict, gather(positions, src.Codes, chunk), src.Nulls, chunk)
		}
	}
}

// appendStored appends src's stored values at positions; the nth is null if nulls[rows[n]] is.
func (v *Vector) appendStored(src *Vector, positions []int32, nulls []bool, rows []int32) {
	if len(nulls) != 0 {
		v.Nulls = appendGathered(v.EnsureNulls(), nulls, rows)
	} else if v.HasNulls() {
		v.Nulls = appendRepeated(v.Nulls, false, len(rows))
	}
	first := v.Len
	v.Len += len(positions)
	switch v.Type.Layout() {
	case BoolLayout:
		v.Bools = appendGathered(v.Bools, src.Bools, positions)
	case IntLayout:
		if src.IsWide() {
			v.Widen()
			v.High = appendGathered(v.High, src.High, positions)
		}
		v.Ints = appendGathered(v.Ints, src.Ints, positions)
		if v.IsWide() {
			v.Widen()
		}
	case FloatLayout:
		v.Floats = appendGathered(v.Floats, src.Floats, positions)
	case PeriodLayout:
		v.Periods = appendGathered(v.Periods, src.Periods, positions)
	case BytesLayout, ListLayout:
		v.Spans = appendGathered(v.Spans, src.Spans, positions)
		v.adoptSpans(src, first)
	case StructLayout:
		for i, child := range v.Children {
			child.AppendRows(src.Children[i], positions)
		}
	}
}

// adoptSpans copies what the spans from first on refer to in src, and points them at the copy.
func (v *Vector) adoptSpans(src *Vector, first int) {
	spans := v.Spans[first:]
	total := 0
	for i := range spans {
		if v.HasNulls() && v.Nulls[first+i] {
			spans[i] = Span{}
		}
		total += int(spans[i].Len)
	}
	if v.Type.Layout() == BytesLayout {
		checkSpanLimit(len(v.Data) + total)
		v.Data = appendSpans(slices.Grow(v.Data, total), src.Data, spans)
		return
	}
	base := v.Children[0].Len
	checkSpanLimit(2 * (base + total))
	elements := make([]int32, 0, total)
	for i, span := range spans {
		spans[i].Start = uint32(base + len(elements))
		for element := range span.Len {
			elements = append(elements, int32(span.Start+element))
		}
	}
	for i, child := range v.Children {
		child.AppendRows(src.Children[i], elements)
	}
}

// appendSpans copies the spans' bytes into the spare room of data, and points them at the copy.
func appendSpans(data, src []byte, spans []Span) []byte {
	const wide = 16
	end := len(data)
	data = data[:cap(data)]
	for i := 0; i < len(spans); {
		// Neighbours move together.
		from, to := spans[i].Start, spans[i].Start
		for ; i < len(spans) && spans[i].Start == to; i++ {
			spans[i].Start = uint32(end) + to - from
			to += spans[i].Len
		}
		// A move of fixed size needs no call.
		if to-from <= wide && int(from)+wide <= len(src) && end+wide <= len(data) {
			*(*[wide]byte)(data[end:]) = [wide]byte(src[from:])
		} else {
			copy(data[end:], src[from:to])
		}
		end += int(to - from)
	}
	return data[:end]
}

// checkSpanLimit stops a span from wrapping around, which would silently return other rows' bytes.
func checkSpanLimit(size int) {
	if uint64(size) > math.MaxUint32 {
		panic("one vector cannot hold more than 4 GiB")
	}
}

// AppendNull adds a null row to the flat vector v.
func (v *Vector) AppendNull() { v.AppendValue(NullOf(v.Type)) }

// Clone returns a flat copy of v that borrows nothing.
func (v *Vector) Clone() *Vector {
	clone := New(v.Type)
	clone.Append(v)
	return clone
}

// Scatter copies src's row n, in any form, to row rows[n] of the flat vector v.
func (v *Vector) Scatter(src *Vector, rows []int32) {
	if src.Form != Flat {
		src = src.Flat(new(Vector))
	}
	if src.HasNulls() {
		scatter(v.EnsureNulls(), src.Nulls, rows)
	} else if v.HasNulls() {
		for _, row := range rows {
			v.Nulls[row] = false
		}
	}
	switch v.Type.Layout() {
	case BoolLayout:
		scatter(v.Bools, src.Bools, rows)
	case IntLayout:
		if !src.IsWide() && !v.IsWide() {
			scatter(v.Ints, src.Ints, rows)
			break
		}
		for i, row := range rows {
			v.SetInt128(int(row), src.Int128(i))
		}
	case FloatLayout:
		scatter(v.Floats, src.Floats, rows)
	case PeriodLayout:
		scatter(v.Periods, src.Periods, rows)
	case BytesLayout:
		for i, row := range rows {
			v.SetBytes(int(row), src.Bytes(i))
		}
	case ListLayout:
		copied := Vector{Type: v.Type, Children: v.Children, Nulls: src.Nulls, Spans: slices.Clone(src.Spans)}
		copied.adoptSpans(src, 0)
		scatter(v.Spans, copied.Spans, rows)
	case StructLayout:
		for i, child := range v.Children {
			child.Scatter(src.Children[i], rows)
		}
	}
}

func scatter[T any](dst, src []T, rows []int32) {
	for i, row := range rows {
		dst[row] = src[i]
	}
}

func appendGathered[T any](dst, src []T, rows []int32) []T {
	first := len(dst)
	dst = slices.Grow(dst, len(rows))[:first+len(rows)]
	gather(dst[first:], src, rows)
	return dst
}

func appendRepeated[T any](dst []T, value T, n int) []T {
	first := len(dst)
	dst = slices.Grow(dst, n)[:first+n]
	for i := first; i < len(dst); i++ {
		dst[i] = value
	}
	return dst
}
