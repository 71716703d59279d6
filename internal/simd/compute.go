package simd

import (
	"math/bits"
	"strings"
)

// Each function here lets the processor do the whole groups that it can, and does the rest itself.

// MagnitudeBits returns a b for which every value lies in [-2^b, 2^b).
func MagnitudeBits(values []int64) int {
	done, seen := magnitudesOfFours(values)
	return bits.Len64(seen | magnitudesPortable(values[done:]))
}

func magnitudesPortable(values []int64) (seen uint64) {
	for _, n := range values {
		seen |= uint64(n ^ n>>63)
	}
	return seen
}

// Add sets out to a+b, or to a-b if subtract, and reports whether nothing overflowed.
func Add(out, a, b []int64, subtract bool) bool {
	var flip int64
	if subtract {
		flip = -1
	}
	done, overflow := addFours(out, a[:len(out)], b[:len(out)], flip)
	return overflow == 0 && addPortable(out[done:], a[done:], b[done:], flip)
}

// addPortable uses a-b = ^(^a + b), so that one loop serves both.
func addPortable(out, a, b []int64, flip int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	var overflow int64
	for i := range out {
		x := a[i] ^ flip
		sum := x + b[i]
		overflow |= (sum ^ x) & (sum ^ b[i])
		out[i] = sum ^ flip
	}
	return overflow >= 0
}

// Multiply sets out to a×b, and reports whether it is sure that nothing overflowed.
func Multiply(out, a, b []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	aBits, bBits, done := MagnitudeBits(a), MagnitudeBits(b), 0
	if aBits < 32 && bBits < 32 {
		done = multiplyNarrowFours(out, a, b)
	}
	multiplyPortable(out[done:], a[done:], b[done:])
	return aBits+bBits < 63
}

func multiplyPortable(out, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

// SelectRange returns, in the space of keep, the positions of the values from low to low+width,
// wrapping around. The slice keep is at least as long as values.
func SelectRange(keep []int32, values []int64, low int64, width uint64) []int32 {
	done, kept := selectRangeOfEights(keep[:len(values)], values, low, width)
	return selectRangePortable(keep, values, low, width, done, kept)
}

func selectRangePortable(keep []int32, values []int64, low int64, width uint64, done, kept int) []int32 {
	for i, n := range values[done:] {
		keep[kept] = int32(done + i)
		_, outside := bits.Sub64(width, uint64(n-low), 0)
		kept += 1 - int(outside)
	}
	return keep[:kept]
}

// Index is strings.Index, made for long texts in which the needle's first byte is common.
func Index(s, needle string) int {
	const mostMisses = 16 // beyond one in 64 bytes, after which the library's linear search takes over
	at := 0
	for misses := 0; len(needle) > 1 && misses < mostMisses+at/64; misses++ {
		skipped, found := skipToEnds(s[at:], needle)
		if at += skipped; !found {
			break
		}
		if s[at:at+len(needle)] == needle {
			return at
		}
		at++
	}
	if rest := strings.Index(s[at:], needle); rest >= 0 {
		return at + rest
	}
	return -1
}
