package parquet

import (
	"encoding/binary"
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// valueSize returns the bytes of one PLAIN value, or 0 for booleans and byte arrays.
func (n *Node) valueSize() int {
	if n.physical == typeFixed {
		return n.length
	}
	return [...]int{typeInt32: 4, typeInt64: 8, typeInt96: 12, typeFloat: 4, typeDouble: 8, typeByteArray: 0}[n.physical]
}

// plain decodes PLAIN values.
type plain struct {
	data []byte
	at   int // the next value's offset: in bits for booleans, else in bytes

	spans []vector.Span
}

// resize is Vector.Resize without the cost of clearing spans that are about to be set.
func resize(out *vector.Vector, t *vector.Type, n int) {
	if t.Layout() != vector.BytesLayout {
		out.Resize(t, n)
		return
	}
	out.Reset(t)
	out.Len, out.Spans = n, vector.Sized(out.Spans, n)
}

// read consumes n values, and makes out those at the positions rows, or all if rows is nil. Byte
// strings are borrowed from the page.
func (p *plain) read(out *vector.Vector, c *conversion, n int, rows []int32) error {
	all := rows == nil
	if all {
		rows = vector.Identity(n)
	}
	resize(out, c.to, len(rows))
	start := p.at
	if c.leaf.physical == typeByteArray {
		return p.readByteArrays(out, c, n, rows, all)
	}
	if !p.skip(c.leaf, n) {
		return errShortPage
	}
	if c.leaf.physical == typeBoolean {
		for i, row := range rows {
			bit := uint(start) + uint(row)
			out.Bools[i] = p.data[bit/8]>>(bit%8)&1 != 0
		}
		return nil
	}
	data := p.data[start:p.at]
	switch c.leaf.physical {
	case typeInt32:
		readInt32s(out.Ints, data, rows, all)
		return c.adjust(out.Ints)
	case typeInt64:
		readWords(out.Ints, data, rows, all)
		return c.adjust(out.Ints)
	case typeDouble:
		readWords(unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(out.Floats))), len(rows)), data, rows, all)
	case typeFloat:
		for i, row := range rows {
			out.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*int(row):])))
		}
	case typeInt96:
		return readInt96s(out.Ints, c, data, rows)
	default:
		size := c.leaf.length
		if c.to.Kind == vector.Decimal {
			return readFixedDecimals(out, c, p.data[start:], rows)
		}
		if c.to.Kind.IsFloat() {
			for i, row := range rows {
				out.Floats[i] = halfFloat(data[2*int(row):])
			}
			return nil
		}
		out.BorrowData(data)
		for i, row := range rows {
			out.Spans[i] = vector.Span{Start: uint32(int(row) * size), Len: uint32(size)}
		}
	}
	return nil
}

func (p *plain) skip(leaf *Node, n int) bool {
	switch leaf.physical {
	case typeBoolean:
		p.at += n
		return p.at <= 8*len(p.data)
	case typeByteArray:
		at, data := p.at, p.data
		for ; n > 0 && at+4 <= len(data); n-- {
			at += 4 + int(binary.LittleEndian.Uint32(data[at:at+4]))
		}
		p.at = at
		return n == 0 && at <= len(data)
	}
	p.at += n * leaf.valueSize()
	return p.at <= len(p.data)
}

// walk finds the next byte arrays.
func (p *plain) walk(spans []vector.Span) bool {
	at, data := p.at, p.data
	for i := range spans {
		if at+4 > len(data) {
			return false
		}
		length := binary.LittleEndian.Uint32(data[at : at+4])
		spans[i] = vector.Span{Start: uint32(at + 4), Len: length}
		at += 4 + int(length)
	}
	p.at = at
	return at <= len(data)
}

func (p *plain) readByteArrays(out *vector.Vector, c *conversion, n int, rows []int32, all bool) error {
	isDecimal := c.to.Kind == vector.Decimal
	spans := out.Spans
	if !all || isDecimal {
		p.spans = vector.Sized(p.spans, n)
		spans = p.spans
	}
	if !p.walk(spans) {
		return errShortPage
	}
	if isDecimal {
		for i, row := range rows {
			unscaled, fits := vector.Int128FromBytes(p.data[spans[row].Start:][:spans[row].Len])
			if !fits {
				return c.outOfRange()
			}
			out.SetInt128(i, unscaled)
		}
		return nil
	}
	out.BorrowData(p.data)
	if !all {
		simd.Gather(out.Spans, spans, rows)
	}
	if c.to.Kind == vector.Fixed {
		for _, span := range out.Spans {
			if int(span.Len) != c.to.Length {
				return c.outOfRange()
			}
		}
	}
	return nil
}

func readInt32s(out []int64, data []byte, rows []int32, all bool) {
	if all {
		for ; len(out) >= 4 && len(data) >= 16; out, data = out[4:], data[16:] {
			out[0] = int64(int32(binary.LittleEndian.Uint32(data[0:4])))
			out[1] = int64(int32(binary.LittleEndian.Uint32(data[4:8])))
			out[2] = int64(int32(binary.LittleEndian.Uint32(data[8:12])))
			out[3] = int64(int32(binary.LittleEndian.Uint32(data[12:16])))
		}
		rows = rows[:len(out)]
	}
	for i, row := range rows {
		at := 4 * int(row)
		out[i] = int64(int32(binary.LittleEndian.Uint32(data[at : at+4])))
	}
}

func readWords(out []int64, data []byte, rows []int32, all bool) {
	if all && !cpu.IsBigEndian {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(out))), 8*len(out)), data)
		return
	}
	out = out[:len(rows)]
	for i, row := range rows {
		at := 8 * int(row)
		out[i] = int64(binary.LittleEndian.Uint64(data[at : at+8]))
	}
}

const julianDayOf1970 = 2_440_588

func readInt96s(out []int64, c *conversion, data []byte, rows []int32) error {
	for i, row := range rows {
		value := data[12*int(row):]
		nanos, days := int64(binary.LittleEndian.Uint64(value)), int64(int32(binary.LittleEndian.Uint32(value[8:])))
		total := vector.MulInt64(days-julianDayOf1970, nanosPerDay/c.divide).Add(vector.Int128From(floorDiv(nanos, c.divide)))
		if !total.IsInt64() && !wrappedInSpark(total, c) {
			return c.outOfRange()
		}
		out[i] = int64(total.Lo)
	}
	return c.rebase(out)
}

// wrappedInSpark reports whether an INT96 is what Spark writes after the year 287,000, when its count
// of microseconds from the first Julian day overflows. The low 64 bits are then the timestamp.
func wrappedInSpark(sinceEpoch vector.Int128, c *conversion) bool {
	return c.divide == nanosPerMicro && sinceEpoch.Add(vector.MulInt64(julianDayOf1970, nanosPerDay/nanosPerMicro)).IsInt64()
}

// halfFloat decodes a FLOAT16.
func halfFloat(data []byte) float64 {
	bits := binary.LittleEndian.Uint16(data)
	exponent, fraction := int(bits>>10&0x1F), float64(bits&0x3FF)
	var magnitude float64
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent < 0x1F:
		magnitude = math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		magnitude = math.Inf(1)
	default:
		return math.NaN()
	}
	if bits&0x8000 != 0 {
		return -magnitude
	}
	return magnitude
}

func readFixedDecimals(out *vector.Vector, c *conversion, data []byte, rows []int32) error {
	size, done := c.leaf.length, 0
	if size <= 8 {
		ints, shift := out.Ints[:len(rows)], uint(64-8*size)&63
		for ; done < len(rows); done++ {
			at := int(rows[done]) * size
			if at+8 > len(data) {
				break
			}
			ints[done] = int64(binary.BigEndian.Uint64(data[at:at+8])) >> shift
		}
	} else if size <= 16 {
		for shift := uint(128-8*size) & 63; done < len(rows); done++ {
			value := data[int(rows[done])*size:][:size]
			out.SetInt128(done, vector.Int128{Hi: int64(binary.BigEndian.Uint64(value)) >> shift, Lo: binary.BigEndian.Uint64(value[size-8:])})
		}
	}
	for ; done < len(rows); done++ {
		unscaled, fits := vector.Int128FromBytes(data[int(rows[done])*size:][:size])
		if !fits {
			return c.outOfRange()
		}
		out.SetInt128(done, unscaled)
	}
	return nil
}
