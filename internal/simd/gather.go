package simd

import "unsafe"

// Gather sets out[i] to from[rows[i]]. The slice out may be rows, or from if the rows ascend.
func Gather[T any](out, from []T, rows []int32) {
	out = out[:len(rows)]
	if len(rows) >= 16 && uint64(Largest(rows)) < uint64(len(from)) {
		// One check of all the rows stands in for a check of each.
		base := unsafe.Pointer(unsafe.SliceData(from))
		size := unsafe.Sizeof(from[0])
		for ; len(rows) >= 4 && len(out) >= 4; out, rows = out[4:], rows[4:] {
			out[0] = *(*T)(unsafe.Add(base, uintptr(rows[0])*size))
			out[1] = *(*T)(unsafe.Add(base, uintptr(rows[1])*size))
			out[2] = *(*T)(unsafe.Add(base, uintptr(rows[2])*size))
			out[3] = *(*T)(unsafe.Add(base, uintptr(rows[3])*size))
		}
	}
	for i, row := range rows {
		out[i] = from[row]
	}
}
