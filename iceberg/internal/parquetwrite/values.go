package parquetwrite

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// values are the non-null values of a column chunk, in a physical form.
type values struct {
	leaf   *node
	source *vector.Vector

	// words holds every number of up to 64 bits, and spans of data everything else but booleans.
	words []int64
	spans []vector.Span
	data  []byte
}

func (e *encoder) physicalValues(leaf *node, source *vector.Vector) *values {
	v := &values{leaf: leaf, source: source}
	switch {
	case leaf.physical == typeDouble:
		v.words = unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(source.Floats))), source.Len)
	case leaf.physical == typeFloat:
		e.converted.Resize(vector.BigIntType, source.Len)
		for i, f := range source.Floats {
			e.converted.Ints[i] = int64(math.Float32bits(float32(f)))
		}
		v.words = e.converted.Ints
	case leaf.physical == typeFixed && leaf.field.Type.Kind == iceberg.Decimal:
		e.converted.Resize(vector.BinaryType, source.Len)
		for i := range source.Len {
			unscaled := source.Int128(i).Bytes()
			e.converted.SetBytes(i, unscaled[16-leaf.width:])
		}
		v.spans, v.data = e.converted.Spans, e.converted.Data
	default:
		v.words, v.spans, v.data = source.Ints, source.Spans, source.Data
	}
	return v
}

func (v *values) isBytes() bool { return v.leaf.physical >= typeByteArray }

func (v *values) bytes(i int) []byte {
	span := v.spans[i]
	return v.data[span.Start : span.Start+span.Len]
}

// plainSize returns the bytes that appendPlain would append.
func (v *values) plainSize(from, to int) int {
	if v.leaf.physical != typeByteArray {
		return (to - from) * v.leaf.width
	}
	size := 4 * (to - from)
	for _, span := range v.spans[from:to] {
		size += int(span.Len)
	}
	return size
}

func (v *values) appendPlain(out []byte, from, to int) []byte {
	start := len(out)
	switch {
	case v.leaf.physical == typeBoolean:
		out = append(out, make([]byte, (to-from+7)/8)...)
		for i, b := range v.source.Bools[from:to] {
			if b {
				out[start+i/8] |= 1 << (i % 8)
			}
		}
	case v.leaf.physical == typeByteArray:
		for _, span := range v.spans[from:to] {
			out = append(binary.LittleEndian.AppendUint32(out, span.Len), v.data[span.Start:span.Start+span.Len]...)
		}
	case v.leaf.physical == typeFixed:
		for i := from; i < to; i++ {
			out = append(out, v.bytes(i)...)
		}
	case v.leaf.width == 4:
		out = slices.Grow(out, 4*(to-from))[:start+4*(to-from)]
		for i, word := range v.words[from:to] {
			binary.LittleEndian.PutUint32(out[start+4*i:], uint32(word))
		}
	default:
		out = slices.Grow(out, 8*(to-from))[:start+8*(to-from)]
		for i, word := range v.words[from:to] {
			binary.LittleEndian.PutUint64(out[start+8*i:], uint64(word))
		}
	}
	return out
}

// raw returns value i as statistics and bloom filters take it: plain, without a length.
func (v *values) raw(i int, scratch []byte) []byte {
	if v.isBytes() {
		return v.bytes(i)
	}
	return v.appendPlain(scratch[:0], i, i+1)
}

// extremes are the positions of the least and the greatest value, NaNs aside; -1 when there is none.
type extremes struct {
	least, greatest int
}

var noExtremes = extremes{-1, -1}

func (v *values) less(i, j int) bool {
	if v.source.Type.Kind.IsFloat() {
		return floatRank(v.source.Floats[i]) < floatRank(v.source.Floats[j])
	}
	if v.source.Type.Layout() == vector.BytesLayout {
		return bytes.Compare(v.bytes(i), v.bytes(j)) < 0
	}
	return vector.Compare(v.source, i, v.source, j) < 0
}

// floatRank orders numbers with -0 before +0.
func floatRank(f float64) int64 {
	word := int64(math.Float64bits(f))
	return word ^ int64(uint64(word>>63)>>1)
}

func (v *values) include(in extremes, i int) extremes {
	switch {
	case i < 0:
	case in.least < 0:
		return extremes{i, i}
	case v.less(i, in.least):
		in.least = i
	case v.less(in.greatest, i):
		in.greatest = i
	}
	return in
}

// extremesOf scans the values [from, to). A dictionary, if there is one, spares comparing repeats.
func (v *values) extremesOf(from, to int, dict *dictionary) (found extremes, nans int) {
	found = noExtremes
	switch layout := v.source.Type.Layout(); {
	case from == to:
	case layout == vector.FloatLayout:
		return floatExtremes(v.source.Floats, from, to)
	case layout == vector.IntLayout && !v.source.IsWide():
		return intExtremes(v.source.Ints, from, to), 0
	case layout == vector.BoolLayout:
		found = v.include(found, from)
		if other := slices.Index(v.source.Bools[from:to], !v.source.Bools[from]); other >= 0 {
			found = v.include(found, from+other)
		}
	case dict != nil:
		for i, code := range dict.codes[from:to] {
			if dict.seenUpTo[code] != int32(to) {
				dict.seenUpTo[code] = int32(to)
				found = v.include(found, from+i)
			}
		}
	case layout == vector.BytesLayout:
		return v.bytesExtremes(from, to), 0
	default:
		for i := from; i < to; i++ {
			found = v.include(found, i)
		}
	}
	return found, 0
}

func intExtremes(ints []int64, from, to int) extremes {
	found, low, high := extremes{from, from}, ints[from], ints[from]
	for i, n := range ints[from:to] {
		if n < low {
			found.least, low = from+i, n
		} else if n > high {
			found.greatest, high = from+i, n
		}
	}
	return found
}

func floatExtremes(floats []float64, from, to int) (found extremes, nans int) {
	found = noExtremes
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, f := range floats[from:to] {
		if math.IsNaN(f) {
			nans++
			continue
		}
		rank := floatRank(f)
		if rank < low {
			found.least, low = from+i, rank
		}
		if rank > high {
			found.greatest, high = from+i, rank
		}
	}
	return found, nans
}

// bytesExtremes settles most values by their first sixteen bytes.
func (v *values) bytesExtremes(from, to int) extremes {
	found := extremes{from, from}
	low := prefixRank(v.bytes(from))
	high := low
	for i := from + 1; i < to; i++ {
		value := v.bytes(i)
		rank := prefixRank(value)
		if !low.precedes(rank) && bytes.Compare(value, v.bytes(found.least)) < 0 {
			found.least, low = i, rank
		} else if !rank.precedes(high) && bytes.Compare(value, v.bytes(found.greatest)) > 0 {
			found.greatest, high = i, rank
		}
	}
	return found
}

type prefix struct {
	first, second uint64
}

func (p prefix) precedes(other prefix) bool {
	_, borrow := bits.Sub64(p.second, other.second, 0)
	_, borrow = bits.Sub64(p.first, other.first, borrow)
	return borrow != 0
}

func prefixRank(b []byte) prefix {
	if len(b) < 16 {
		var padded [16]byte
		copy(padded[:], b)
		b = padded[:]
	}
	return prefix{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}
