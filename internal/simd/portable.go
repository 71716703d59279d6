//go:build !amd64 || purego

package simd

import "unsafe"

// Unpack fills out with bit-packed values from number first on. The width is at most 32.
func Unpack(out []int32, data []byte, first int, width uint) { unpackPortable(out, data, first, width) }

// Largest returns the greatest of the codes, taken as unsigned, or zero.
func Largest(codes []int32) uint32 { return largestPortable(codes) }

// Fill sets every element of out to value.
func Fill(out []int32, value int32) { fillPortable(out, value) }

func selectEights([]int32, []bool) (done, kept int) { return 0, 0 }

func spreadEights(unsafe.Pointer, uintptr, []bool, int) {}

const hasAVX2 = false
