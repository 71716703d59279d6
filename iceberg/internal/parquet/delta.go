package parquet

import (
	"encoding/binary"

	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var errBadDelta = corrupt("a delta-encoded page is damaged")

// delta decodes DELTA_BINARY_PACKED integers. Those of 32 bits are right in their low half.
type delta struct {
	input     compact
	total     int // values left
	last      int64
	pending   bool // last is the first value, not yet returned
	blockSize int  // in miniblocks
	miniSize  int  // in values

	minDelta int64
	widths   []byte // of the block's remaining miniblocks
	packed   []byte // the current miniblock and all that follows it
	width    uint
	at, left int
}

func (d *delta) reset(data []byte) error {
	*d = delta{input: compact{data: data}, pending: true}
	values, miniblocks, total := d.input.uvarint(), d.input.uvarint(), d.input.uvarint()
	d.last = d.input.varint()
	if d.input.failed || miniblocks == 0 || values == 0 || values >= 1<<24 || values%miniblocks != 0 ||
		values/miniblocks%8 != 0 || total >= 1<<31 {
		return errBadDelta
	}
	d.total, d.blockSize, d.miniSize = int(total), int(miniblocks), int(values/miniblocks)
	return nil
}

// nextMiniblock is called while values are left.
func (d *delta) nextMiniblock(wanted int) bool {
	if len(d.widths) == 0 {
		d.minDelta = d.input.varint()
		if d.widths = d.input.take(uint64(d.blockSize)); d.input.failed {
			return false
		}
	}
	d.width, d.widths = uint(d.widths[0]), d.widths[1:]
	d.packed, d.at, d.left = d.input.data, 0, d.miniSize
	// The last miniblock may lack its padding.
	if d.width > 64 || min(d.miniSize, wanted)*int(d.width) > 8*len(d.packed) {
		return false
	}
	d.input.data = d.packed[min(d.miniSize/8*int(d.width), len(d.packed)):]
	return true
}

func (d *delta) read(out []int64) bool {
	if len(out) > d.total {
		return false
	}
	if d.pending && len(out) > 0 {
		out[0], out, d.pending = d.last, out[1:], false
		d.total--
	}
	for len(out) > 0 {
		if d.left == 0 && !d.nextMiniblock(d.total) {
			return false
		}
		n := min(d.left, len(out))
		d.accumulate(out[:n])
		d.at, d.left, d.total, out = d.at+n, d.left-n, d.total-n, out[n:]
	}
	return true
}

func (d *delta) accumulate(out []int64) {
	last, step, width := d.last, d.minDelta, d.width
	switch {
	case width == 0:
		for i := range out {
			last += step
			out[i] = last
		}
	case width <= 32:
		var deltas [64]int32
		for done := 0; done < len(out); done += len(deltas) {
			part := out[done:min(done+len(deltas), len(out))]
			simd.Unpack(deltas[:len(part)], d.packed, d.at+done, width)
			for i, delta := range deltas[:len(part)] {
				last += step + int64(uint32(delta))
				part[i] = last
			}
		}
	default:
		bit := uint(d.at) * width
		for i := range out {
			low, high := uint64(uint32(simd.BitsAt(d.packed, bit))), simd.BitsAt(d.packed, bit+32)&(1<<(width-32)-1)
			last += step + int64(high<<32|low)
			out[i] = last
			bit += width
		}
	}
	d.last = last
}

func (d *delta) skip(n int) bool {
	var discarded [256]int64
	for ; n > 0; n -= len(discarded) {
		if !d.read(discarded[:min(n, len(discarded))]) {
			return false
		}
	}
	return true
}

// openLengths starts on the lengths that data begins with, and returns what follows them.
func (d *delta) openLengths(data []byte, most int) ([]byte, error) {
	if err := d.reset(data); err != nil {
		return nil, err
	}
	if d.total > most {
		return nil, errBadDelta
	}
	ahead := *d
	for left := d.total - 1; left > 0; left -= d.miniSize {
		if !ahead.nextMiniblock(left) {
			return nil, errBadDelta
		}
	}
	return ahead.input.data, nil
}

// sumOfLengths returns the sum of the values that are left, and does not consume them.
func (d delta) sumOfLengths() (sum int64, ok bool) {
	var lengths [256]int64
	for d.total > 0 {
		n := min(d.total, len(lengths))
		if !d.read(lengths[:n]) {
			return 0, false
		}
		for _, length := range lengths[:n] {
			sum += int64(uint32(length))
		}
	}
	return sum, true
}

// expandDeltaBytes returns the PLAIN form of a page of DELTA_LENGTH_BYTE_ARRAY or, if prefixed,
// DELTA_BYTE_ARRAY, with at most most values. Shared prefixes can make that far larger than the page.
func expandDeltaBytes(allocate func(size int) ([]byte, error), data []byte, leaf *Node, prefixed bool, most int) (_ []byte, err error) {
	var prefixes, suffixes delta
	if prefixed {
		if data, err = prefixes.openLengths(data, most); err != nil {
			return nil, err
		}
	}
	if data, err = suffixes.openLengths(data, most); err != nil {
		return nil, err
	}
	var shared, added [256]int64
	var previous vector.Span
	repeated, ok := prefixes.sumOfLengths()
	if !ok {
		return nil, errBadDelta
	}
	size := repeated + int64(len(data)) + 4*int64(suffixes.total)
	if size > maxPageSize {
		return nil, tooLarge("a page", size, maxPageSize)
	}
	plain, err := allocate(int(size))
	if err != nil {
		return nil, err
	}
	plain = plain[:0]
	for suffixes.total > 0 {
		n := min(suffixes.total, len(added))
		if !suffixes.read(added[:n]) || prefixed && !prefixes.read(shared[:n]) {
			return nil, errBadDelta
		}
		for i := range n {
			prefix, suffix := uint32(shared[i]), uint32(added[i])
			if prefix > previous.Len || uint64(suffix) > uint64(len(data)) {
				return nil, errBadDelta
			}
			if leaf.physical == typeByteArray {
				plain = binary.LittleEndian.AppendUint32(plain, prefix+suffix)
			} else if int(prefix+suffix) != leaf.length {
				return nil, errBadDelta
			}
			start := uint32(len(plain))
			plain = append(append(plain, plain[previous.Start:previous.Start+prefix]...), data[:suffix]...)
			previous, data = vector.Span{Start: start, Len: prefix + suffix}, data[suffix:]
		}
	}
	return plain, nil
}

// joinStreams writes the PLAIN form of a page of BYTE_STREAM_SPLIT, which is as long.
func joinStreams(plain, data []byte, size int) {
	n, stream := len(data)/size, 0
	for ; stream+4 <= size; stream += 4 {
		a, b, c, d := data[stream*n:][:n], data[(stream+1)*n:][:n], data[(stream+2)*n:][:n], data[(stream+3)*n:][:n]
		for i := range a {
			binary.LittleEndian.PutUint32(plain[i*size+stream:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		}
	}
	for ; stream < size; stream++ {
		for i, b := range data[stream*n:][:n] {
			plain[i*size+stream] = b
		}
	}
}
