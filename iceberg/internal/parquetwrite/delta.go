package parquetwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	deltaBlock     = 128
	deltaMiniblock = 32
)

// appendDeltas appends at least one integer of width bytes in the encoding DELTA_BINARY_PACKED.
// Differences wrap around in that width, as readers expect.
func appendDeltas(out []byte, values []int64, width int) []byte {
	out = binary.AppendUvarint(binary.AppendUvarint(out, deltaBlock), deltaBlock/deltaMiniblock)
	out = binary.AppendVarint(binary.AppendUvarint(out, uint64(len(values))), values[0])
	unused, previous := uint(64-8*width)&63, values[0]
	var deltas [deltaBlock]int64
	for block := range slices.Chunk(values[1:], deltaBlock) {
		for i, value := range block {
			deltas[i], previous = (value-previous)<<unused>>unused, value
		}
		least := slices.Min(deltas[:len(block)])
		for i := len(block); i < deltaBlock; i++ {
			deltas[i] = least
		}
		out = binary.AppendVarint(out, least)
		widths := len(out)
		out = append(out, make([]byte, deltaBlock/deltaMiniblock)...)
		for first := 0; first < len(block); first += deltaMiniblock {
			var packedWidth int
			out, packedWidth = appendMiniblock(out, deltas[first:first+deltaMiniblock], least)
			out[widths+first/deltaMiniblock] = byte(packedWidth)
		}
	}
	return out
}

// appendMiniblock packs the excess of each delta over least, in as few bits as all of them need.
func appendMiniblock(out []byte, deltas []int64, least int64) (_ []byte, width int) {
	var all, pending uint64
	for _, delta := range deltas {
		all |= uint64(delta - least)
	}
	width = bits.Len64(all)
	end, filled := len(out)+len(deltas)*width/8, 0
	for _, delta := range deltas {
		excess := uint64(delta - least)
		pending |= excess << (filled & 63)
		if filled += width; filled >= 64 {
			out, filled = binary.LittleEndian.AppendUint64(out, pending), filled-64
			pending = excess >> (width - filled)
		}
	}
	return binary.LittleEndian.AppendUint64(out, pending)[:end], width
}
