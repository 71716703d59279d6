package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/icebergsql/icebergsql/internal/simd"
)

// hybrid decodes the mix of repeated and bit-packed runs that holds levels, dictionary codes and
// booleans. Its methods report false when the data ends too soon.
type hybrid struct {
	data  []byte // what follows the current run
	width uint

	left   int    // values left in the current run
	value  int32  // of a repeated run
	packed []byte // a bit-packed run and all that follows it; nil in a repeated run
	at     int    // the next value's position in packed
}

func (h *hybrid) nextRun() bool {
	for h.left == 0 {
		header, size := binary.Uvarint(h.data)
		if size <= 0 || header >= 1<<32 {
			return false
		}
		rest, count := h.data[size:], int(header>>1)
		switch {
		case header&1 == 0:
			size = int(h.width+7) / 8
			if size > len(rest) {
				return false
			}
			h.left, h.packed, h.value = count, nil, int32(simd.BitsAt(rest, 0)&(1<<(8*size)-1))
		case h.width == 0:
			size, h.left, h.packed, h.value = 0, 8*count, nil, 0
		default:
			size, h.left, h.packed, h.at = count*int(h.width), 8*count, rest, 0
			if size > len(rest) { // some writers leave out the last group's padding
				size, h.left = len(rest), 8*len(rest)/int(h.width)
			}
		}
		h.data = rest[size:]
	}
	return true
}

func (h *hybrid) advance(n int) {
	h.left -= n
	h.at += n
}

// repeats reports whether the next n values are one run of value.
func (h *hybrid) repeats(value int32, n int) bool {
	return h.nextRun() && h.packed == nil && h.value == value && h.left >= n
}

func (h *hybrid) read(out []int32) bool {
	for len(out) > 0 {
		if h.left == 0 && !h.nextRun() {
			return false
		}
		n := min(h.left, len(out))
		if h.packed == nil {
			simd.Fill(out[:n], h.value)
		} else {
			simd.Unpack(out[:n], h.packed, h.at, h.width)
		}
		h.advance(n)
		out = out[n:]
	}
	return true
}

func (h *hybrid) skip(n int) bool {
	for n > 0 {
		if h.left == 0 && !h.nextRun() {
			return false
		}
		step := min(h.left, n)
		h.advance(step)
		n -= step
	}
	return true
}

// pick consumes n values and stores only those at the ascending positions rows.
func (h *hybrid) pick(out, rows []int32, n int) bool {
	out = out[:len(rows)]
	width, mask := h.width, uint64(1)<<h.width-1
	for done, i := 0, 0; done < n; {
		if h.left == 0 && !h.nextRun() {
			return false
		}
		step := min(h.left, n-done)
		end := int32(done + step)
		if packed, shift := h.packed, h.at-done; packed != nil {
			for ; i < len(rows) && rows[i] < end; i++ {
				bit := uint(int(rows[i])+shift) * width
				if at := bit / 8; at+8 <= uint(len(packed)) {
					out[i] = int32(binary.LittleEndian.Uint64(packed[at:at+8]) >> (bit % 8) & mask)
				} else {
					out[i] = int32(simd.BitsAt(packed, bit) & mask)
				}
			}
		} else {
			for ; i < len(rows) && rows[i] < end; i++ {
				out[i] = h.value
			}
		}
		h.advance(step)
		done += step
	}
	return true
}

// readZeros reads values of one bit, flags those that are zero, and counts the others.
func (h *hybrid) readZeros(out []bool) (ones int, ok bool) {
	for len(out) > 0 {
		if h.left == 0 && !h.nextRun() {
			return 0, false
		}
		n := min(h.left, len(out))
		switch run := out[:n]; {
		case h.packed != nil:
			ones += expandZeros(run, h.packed, uint(h.at))
		case h.value == 1:
			clear(run)
			ones += n
		case h.value == 0:
			fillTrue(run)
		default:
			return 0, false
		}
		h.advance(n)
		out = out[n:]
	}
	return ones, true
}

func expandZeros(out []bool, packed []byte, bit uint) (ones int) {
	for ; len(out) >= 8; out, bit = out[8:], bit+8 {
		eight := packed[bit/8] >> (bit % 8)
		if bit%8 != 0 {
			eight |= packed[bit/8+1] << (8 - bit%8)
		}
		*(*[8]bool)(out) = simd.ZeroFlags[eight]
		ones += bits.OnesCount8(eight)
	}
	for i := range out {
		one := packed[bit/8] >> (bit % 8) & 1
		out[i] = one == 0
		ones += int(one)
		bit++
	}
	return ones
}

func fillTrue(flags []bool) {
	if len(flags) > 0 {
		flags[0] = true
	}
	for done := 1; done < len(flags); done *= 2 {
		copy(flags[done:], flags[:done])
	}
}
