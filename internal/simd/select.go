package simd

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Select returns, in the space of keep, the positions of the flags that are set. The slice keep is
// at least as long as flags.
func Select(keep []int32, flags []bool) []int32 {
	done, kept := selectEights(keep[:len(flags)], flags)
	return selectPortable(keep, flags, done, kept)
}

func selectPortable(keep []int32, flags []bool, done, kept int) []int32 {
	for i, flag := range Bytes(flags[done:]) {
		keep[kept] = int32(done + i)
		kept += int(flag)
	}
	return keep[:kept]
}

// Override sets to value each flag that where marks.
func Override(flags, where []bool, value bool) {
	var set uint64
	if value {
		set = 1<<64 - 1
	}
	to, marks := Bytes(flags), Bytes(where[:len(flags)])
	for ; len(to) >= 8 && len(marks) >= 8; to, marks = to[8:], marks[8:] {
		marked := binary.NativeEndian.Uint64(marks)
		binary.NativeEndian.PutUint64(to, binary.NativeEndian.Uint64(to)&^marked|marked&set)
	}
	for i, marked := range marks {
		to[i] = to[i]&^marked | marked&byte(set)
	}
}

// Spread lengthens values to one for each flag: they move to the places that are not null, which are
// as many. Under a null is zero or one of the values. T holds no pointer.
func Spread[T any](values []T, nulls []bool) []T {
	count, whole := len(values), 0
	values = slices.Grow(values, len(nulls)-count)[:len(nulls)]
	size := unsafe.Sizeof(values[0])
	if hasAVX2 && (size == 4 || size == 8) {
		whole = len(nulls) &^ 7
	}
	if count = spreadPortable(values, nulls, whole, count); whole > 0 {
		spreadEights(unsafe.Pointer(unsafe.SliceData(values)), size, nulls[:whole], count)
	}
	return values
}

// spreadPortable fills the places from first on, and returns how many of the count values are left.
func spreadPortable[T any](values []T, nulls []bool, first, count int) int {
	flags, to := Bytes(nulls), len(nulls)-1
	for ; count > 0 && to >= first; to-- {
		values[to] = values[count-1]
		count += int(flags[to]) - 1
	}
	clear(values[first : to+1])
	return count
}

// Bytes views flags as zeros and ones, to count them without branching.
func Bytes(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}
