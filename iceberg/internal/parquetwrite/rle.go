package parquetwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// shortestRun is the length from which a repeated value gets a run of its own. Shorter runs would save
// little after compression, and break up the packed groups that decode fastest.
const shortestRun = 24

// appendHybrid appends values in the hybrid of run lengths and bit packing.
func appendHybrid[T uint8 | int32](out []byte, values []T, width int) []byte {
	packedFrom := 0
	for at := 0; at+shortestRun <= len(values); {
		value := values[at]
		end := at + 1
		if values[at+shortestRun-1] == value {
			for end < len(values) && values[end] == value {
				end++
			}
		}
		if end-at < shortestRun {
			at += 8 // packed values come in groups of eight, so only there can a run begin
			continue
		}
		out = appendRun(appendPacked(out, values[packedFrom:at], width), uint32(value), end-at, width)
		at, packedFrom = end, end
	}
	return appendPacked(out, values[packedFrom:], width)
}

func appendRun(out []byte, value uint32, length, width int) []byte {
	out = binary.AppendUvarint(out, uint64(length)<<1)
	return binary.LittleEndian.AppendUint32(out, value)[:len(out)+(width+7)/8]
}

// appendPacked pads the last group with zeros, so only the end of a page may be a partial group.
func appendPacked[T uint8 | int32](out []byte, values []T, width int) []byte {
	if len(values) == 0 {
		return out
	}
	groups := (len(values) + 7) / 8
	out = binary.AppendUvarint(out, uint64(groups)<<1|1)
	end := len(out) + groups*width
	out = slices.Grow(out, groups*width+8)
	space := out[len(out) : end+8]
	var pending uint64
	filled, at := 0, 0
	for _, value := range values {
		pending |= uint64(value) << (filled & 63)
		if filled += width; filled >= 32 {
			binary.LittleEndian.PutUint32(space[at:], uint32(pending))
			pending, filled, at = pending>>32, filled-32, at+4
		}
	}
	clear(space[at:])
	binary.LittleEndian.PutUint32(space[at:], uint32(pending))
	return out[:end]
}

// appendLevels appends the levels of a page's entries [from, to), with their length before them. Nil
// levels are all at the maximum.
func appendLevels(out []byte, levels []uint8, from, to int, maximum uint8) []byte {
	if maximum == 0 {
		return out
	}
	start := len(out)
	out = append(out, 0, 0, 0, 0)
	if width := bits.Len8(maximum); levels == nil {
		out = appendRun(out, uint32(maximum), to-from, width)
	} else {
		out = appendHybrid(out, levels[from:to], width)
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-4))
	return out
}
