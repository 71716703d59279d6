package vector

import "github.com/icebergsql/icebergsql/internal/simd"

// Gather makes v the given rows of src, in src's form. It borrows strings, list elements and the
// dictionary from src, which must not be v.
func (v *Vector) Gather(src *Vector, rows []int32) {
	switch src.Form {
	case Constant:
		v.Repeat(src, 0, len(rows))
		return
	case Dictionary:
		v.SetDictionary(src.Dict, src.DictID, 0)
		v.Type, v.Len = src.Type, len(rows)
		v.Codes = gather(v.Codes, src.Codes, rows)
	default:
		v.gatherStored(src, rows)
	}
	if src.HasNulls() {
		v.Nulls = gather(v.Nulls, src.Nulls, rows)
	}
}

// Repeat makes v a constant vector of n copies of src's row i, borrowing as Gather does.
func (v *Vector) Repeat(src *Vector, i, n int) {
	stored, at := src.Locate(i)
	v.gatherStored(stored, []int32{int32(at)})
	if src.IsNull(i) {
		v.Nulls = append(v.Nulls, true)
	}
	v.Type, v.Form, v.Len = src.Type, Constant, n
}

// Flat returns v if it is flat, and otherwise its rows laid out flat in scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	switch v.Form {
	case Flat:
		return v
	case Constant:
		zeros := Sized(scratch.Codes, v.Len)
		clear(zeros)
		scratch.Codes = zeros
		scratch.gatherStored(v, zeros)
		if v.IsNull(0) {
			scratch.Nulls = appendRepeated(scratch.Nulls, true, v.Len)
		}
	case Dictionary:
		scratch.gatherStored(v.Dict, v.Codes)
		scratch.Nulls = append(scratch.Nulls, v.Nulls...)
	}
	scratch.Type = v.Type
	return scratch
}

// gatherStored makes v a flat vector of src's stored values at rows, without their nulls.
func (v *Vector) gatherStored(src *Vector, rows []int32) {
	if src.Type.Layout() == ListLayout {
		v.Reset(NullType) // spares making children that are replaced at once
		v.Type = src.Type
	} else {
		v.Reset(src.Type)
	}
	v.Len = len(rows)
	switch src.Type.Layout() {
	case BoolLayout:
		v.Bools = gather(v.Bools, src.Bools, rows)
	case IntLayout:
		v.Ints = gather(v.Ints, src.Ints, rows)
		if src.IsWide() {
			v.High = gather(v.High, src.High, rows)
		}
	case FloatLayout:
		v.Floats = gather(v.Floats, src.Floats, rows)
	case PeriodLayout:
		v.Periods = gather(v.Periods, src.Periods, rows)
	case BytesLayout:
		v.Spans = gather(v.Spans, src.Spans, rows)
		v.BorrowData(src.Data)
	case ListLayout:
		v.Spans = gather(v.Spans, src.Spans, rows)
		v.BorrowChildren(src.Children)
	case StructLayout:
		for i, child := range v.Children {
			child.Gather(src.Children[i], rows)
		}
	}
}

func gather[T any](dst, src []T, rows []int32) []T {
	dst = Sized(dst, len(rows))
	simd.Gather(dst, src, rows)
	return dst
}

// Slice returns a read-only view of rows [from, to). It must never be reset or filled.
func (v *Vector) Slice(from, to int) *Vector {
	view := *v
	view.Len = to - from
	if v.Form == Constant {
		return &view
	}
	view.Nulls, view.Codes = window(v.Nulls, from, to), window(v.Codes, from, to)
	view.Bools, view.Ints, view.High = window(v.Bools, from, to), window(v.Ints, from, to), window(v.High, from, to)
	view.Floats, view.Periods, view.Spans = window(v.Floats, from, to), window(v.Periods, from, to), window(v.Spans, from, to)
	if v.Type.Kind == Struct && v.Form == Flat {
		view.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			view.Children[i] = child.Slice(from, to)
		}
	}
	return &view
}

func window[T any](s []T, from, to int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[from:to:to]
}

const sharedIdentityLen = 1 << 13

var sharedIdentity = countUp(sharedIdentityLen)

// Identity returns the read-only selection 0, 1, … n-1.
func Identity(n int) []int32 {
	if n <= sharedIdentityLen {
		return sharedIdentity[:n:n]
	}
	return countUp(n)
}

func countUp(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
