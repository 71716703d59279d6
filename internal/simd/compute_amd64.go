//go:build !purego

package simd

import (
	"math"
	"unsafe"
)

//go:noescape
func magnitudesAVX2(values *int64, groups int) uint64

//go:noescape
func addAVX2(out, a, b *int64, groups int, flip int64) int

//go:noescape
func multiplyNarrowAVX2(out, a, b *int64, groups int)

// selectRangeAVX2 keeps the values for which value-bias, signed, is at most limit.
//
//go:noescape
func selectRangeAVX2(keep *int32, values *int64, groups int, bias, limit int64) int

// findEndsAVX2 looks at 32 places per group, and returns the first that has the byte first, and the
// byte last at a distance after it, or else the number of places.
//
//go:noescape
func findEndsAVX2(text *byte, groups, distance int, first, last byte) int

func magnitudesOfFours(values []int64) (done int, seen uint64) {
	if !hasAVX2 || len(values) < 4 {
		return 0, 0
	}
	return len(values) &^ 3, magnitudesAVX2(&values[0], len(values)/4)
}

func addFours(out, a, b []int64, flip int64) (done, overflow int) {
	if !hasAVX2 || len(out) < 4 {
		return 0, 0
	}
	return len(out) &^ 3, addAVX2(&out[0], &a[0], &b[0], len(out)/4, flip)
}

// multiplyNarrowFours needs every operand to fit in 32 bits.
func multiplyNarrowFours(out, a, b []int64) (done int) {
	if !hasAVX2 || len(out) < 4 {
		return 0
	}
	multiplyNarrowAVX2(&out[0], &a[0], &b[0], len(out)/4)
	return len(out) &^ 3
}

func selectRangeOfEights(keep []int32, values []int64, low int64, width uint64) (done, kept int) {
	if !hasAVX2 || len(values) < 8 {
		return 0, 0
	}
	// Flipping the top bit of both sides turns the unsigned comparison into a signed one.
	return len(values) &^ 7, selectRangeAVX2(&keep[0], &values[0], len(values)/8, low^math.MinInt64, int64(width)^math.MinInt64)
}

// skipToEnds passes over places where needle cannot start. If found, its first and last bytes match at the next.
func skipToEnds(s, needle string) (skipped int, found bool) {
	distance := len(needle) - 1
	groups := (len(s) - distance) / 32
	if !hasAVX2 || groups <= 0 {
		return 0, false
	}
	skipped = findEndsAVX2(unsafe.StringData(s), groups, distance, needle[0], needle[distance])
	return skipped, skipped < 32*groups
}
