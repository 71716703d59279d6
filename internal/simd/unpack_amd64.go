//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// widestVectorised is the widest value that lies within four bytes at any bit offset.
const widestVectorised = 25

// unpackPlan moves eight values of one width into the lanes of a register, whose halves are loaded
// from the start of the group and from highOffset.
type unpackPlan struct {
	shuffle    [32]byte
	shifts     [8]uint32
	mask       uint64
	highOffset uint64
	width      uint64
}

var unpackPlans = func() (plans [widestVectorised + 1]unpackPlan) {
	for width := range plans {
		plan := &plans[width]
		plan.mask, plan.highOffset, plan.width = 1<<width-1, uint64(width/2), uint64(width)
		for lane := range 8 {
			start := lane*width/8 - lane/4*(width/2)
			for b := range 4 {
				plan.shuffle[4*lane+b] = byte(start + b)
			}
			plan.shifts[lane] = uint32(lane * width % 8)
		}
	}
	return plans
}()

// unpackAVX2 reads up to 32 bytes from the start of each group.
//
//go:noescape
func unpackAVX2(out *int32, data *byte, groups int, plan *unpackPlan)

//go:noescape
func largestAVX2(codes *int32, groups int) uint32

// fillAVX2 needs n to be at least 8.
//
//go:noescape
func fillAVX2(out *int32, n int, value int32)

// Unpack fills out with bit-packed values from number first on. The width is at most 32.
func Unpack(out []int32, data []byte, first int, width uint) {
	if !hasAVX2 || width == 0 || width > widestVectorised || len(out) < 8 {
		unpackPortable(out, data, first, width)
		return
	}
	if head := -first & 7; head != 0 {
		unpackPortable(out[:head], data, first, width)
		out, first = out[head:], first+head
	}
	start, groups := first/8*int(width), len(out)/8
	if room := len(data) - start - 32; room < groups*int(width) {
		groups = max(room, 0) / int(width)
	}
	if groups > 0 {
		unpackAVX2(&out[0], &data[start], groups, &unpackPlans[width])
	}
	if done := 8 * groups; done < len(out) {
		unpackPortable(out[done:], data, first+done, width)
	}
}

// Largest returns the greatest of the codes, taken as unsigned, or zero.
func Largest(codes []int32) uint32 {
	if !hasAVX2 || len(codes) < 8 {
		return largestPortable(codes)
	}
	return max(largestAVX2(&codes[0], len(codes)/8), largestPortable(codes[len(codes)&^7:]))
}

// Fill sets every element of out to value.
func Fill(out []int32, value int32) {
	if !hasAVX2 || len(out) < 8 {
		fillPortable(out, value)
		return
	}
	fillAVX2(&out[0], len(out), value)
}
