//go:build !purego

package simd

import "unsafe"

// Permutations of eight 32-bit lanes, by a mask of bits.
var (
	// packLanes lists the set bits.
	packLanes [256][8]byte
	// spreadLanes gives each set bit the number of those before it, and each clear bit -1.
	spreadLanes [256][8]int8
	// spreadPairs is spreadLanes for four values of two lanes each.
	spreadPairs [16][8]int8
)

func init() {
	for mask := range 256 {
		set := 0
		for bit := range 8 {
			spreadLanes[mask][bit] = -1
			if mask>>bit&1 == 1 {
				packLanes[mask][set], spreadLanes[mask][bit] = byte(bit), int8(set)
				set++
			}
		}
	}
	for mask := range spreadPairs {
		for lane := range 8 {
			spreadPairs[mask][lane] = 2*spreadLanes[mask][lane/2] + int8(lane%2)
		}
	}
}

//go:noescape
func selectAVX2(keep *int32, flags *bool, groups int) int

// These work from the last group of eight down, and stop early if the values run out.
//
//go:noescape
func spread32AVX2(values unsafe.Pointer, nulls *bool, groups, count int)

//go:noescape
func spread64AVX2(values unsafe.Pointer, nulls *bool, groups, count int)

// selectEights is Select for the whole groups of eight, if the processor allows.
func selectEights(keep []int32, flags []bool) (done, kept int) {
	if !hasAVX2 || len(flags) < 8 {
		return 0, 0
	}
	return len(flags) &^ 7, selectAVX2(&keep[0], &flags[0], len(flags)/8)
}

func spreadEights(values unsafe.Pointer, size uintptr, nulls []bool, count int) {
	if count = min(count, len(nulls)); size == 4 {
		spread32AVX2(values, &nulls[0], len(nulls)/8, count)
	} else {
		spread64AVX2(values, &nulls[0], len(nulls)/8, count)
	}
}
