// Package simd holds the innermost loops of scanning. Those with an AVX2 form have a portable twin,
// which other processors and the build tag purego use. None reads or writes outside its slices.
package simd

import "encoding/binary"

// BitsAt returns the 57 or more bits from a bit offset on. Those past the end of data are zero.
func BitsAt(data []byte, bit uint) uint64 {
	if at := bit / 8; at+8 <= uint(len(data)) {
		return binary.LittleEndian.Uint64(data[at:]) >> (bit % 8)
	}
	return bitsNearEnd(data, bit)
}

func bitsNearEnd(data []byte, bit uint) uint64 {
	var last [8]byte
	copy(last[:], data[min(bit/8, uint(len(data))):])
	return binary.LittleEndian.Uint64(last[:]) >> (bit % 8)
}

func unpackPortable(out []int32, data []byte, first int, width uint) {
	bit, mask := uint(first)*width, uint64(1)<<(width&63)-1
	if width <= 14 {
		for ; len(out) >= 4; out = out[4:] {
			word := BitsAt(data, bit)
			out[0] = int32(word & mask)
			out[1] = int32(word >> (width & 63) & mask)
			out[2] = int32(word >> (2 * width & 63) & mask)
			out[3] = int32(word >> (3 * width & 63) & mask)
			bit += 4 * width
		}
	}
	for i := range out {
		out[i] = int32(BitsAt(data, bit) & mask)
		bit += width
	}
}

func largestPortable(codes []int32) uint32 {
	var most uint32
	for _, code := range codes {
		most = max(most, uint32(code))
	}
	return most
}

func fillPortable(out []int32, value int32) {
	for i := range out {
		out[i] = value
	}
}

// ZeroFlags holds, for each byte, eight bools that say which of its bits are zero.
var ZeroFlags = func() (table [256][8]bool) {
	for b := range table {
		for bit := range 8 {
			table[b][bit] = b>>bit&1 == 0
		}
	}
	return table
}()
