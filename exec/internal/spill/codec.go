package spill

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// The file is read only by the process that wrote it and is checksummed, so slices are stored as
// they lie in memory and decoding checks nothing.

// encode appends a flat vector.
func encode(dst []byte, v *vector.Vector) []byte {
	if v.Type.Layout() == vector.ListLayout {
		v = v.Clone() // a view's children hold the elements of other rows too
	}
	dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Len))
	dst = put(dst, v.Nulls)
	switch v.Type.Layout() {
	case vector.BoolLayout:
		dst = put(dst, v.Bools)
	case vector.IntLayout:
		dst = put(put(dst, v.Ints), v.High)
	case vector.FloatLayout:
		dst = put(dst, v.Floats)
	case vector.PeriodLayout:
		dst = put(dst, v.Periods)
	case vector.BytesLayout:
		from, to := extent(v.Spans)
		dst = put(put(dst, v.Spans), v.Data[from:to])
	case vector.ListLayout:
		dst = put(dst, v.Spans)
	}
	for _, child := range v.Children {
		dst = encode(dst, child)
	}
	return dst
}

// decode fills the empty vector v, whose strings borrow from src, and returns the rest of src.
func decode(src []byte, v *vector.Vector) []byte {
	v.Len = int(binary.LittleEndian.Uint64(src))
	src = take(src[8:], &v.Nulls)
	switch v.Type.Layout() {
	case vector.BoolLayout:
		src = take(src, &v.Bools)
	case vector.IntLayout:
		src = take(take(src, &v.Ints), &v.High)
	case vector.FloatLayout:
		src = take(src, &v.Floats)
	case vector.PeriodLayout:
		src = take(src, &v.Periods)
	case vector.BytesLayout:
		src = take(src, &v.Spans)
		from, to := extent(v.Spans)
		for i := range v.Spans {
			v.Spans[i].Start -= from
		}
		v.BorrowData(src[8:][:to-from])
		src = src[8:][to-from:]
	case vector.ListLayout:
		src = take(src, &v.Spans)
	}
	for _, child := range v.Children {
		src = decode(src, child)
	}
	return src
}

// extent returns the range that spans cover.
func extent(spans []vector.Span) (from, to uint32) {
	from = math.MaxUint32
	for _, span := range spans {
		from, to = min(from, span.Start), max(to, span.Start+span.Len)
	}
	return min(from, to), to
}

func put[T any](dst []byte, values []T) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(len(values))), bytesOf(values)...)
}

func take[T any](src []byte, values *[]T) []byte {
	*values = vector.Sized(*values, int(binary.LittleEndian.Uint64(src)))
	return src[8+copy(bytesOf(*values), src[8:]):]
}

func bytesOf[T any](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}
