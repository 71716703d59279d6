package parquet

import "encoding/binary"

// The wire types of Thrift's compact protocol.
const (
	wireTrue = iota + 1
	wireFalse
	wireByte
	wireInt16
	wireInt32
	wireInt64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
)

const maxThriftDepth = 32

// compact reads Thrift's compact protocol without allocating. After a failure it yields zeros.
type compact struct {
	data      []byte
	failed    bool
	truncated bool // the failure was for lack of bytes
}

// field is the header of a struct's field. Begin each struct with the zero field.
type field struct {
	id   int64
	wire byte
}

func (c *compact) fail() { c.failed, c.data = true, nil }

func (c *compact) runOut() {
	c.truncated = c.truncated || !c.failed
	c.fail()
}

func (c *compact) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.runOut()
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *compact) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *compact) uvarint() uint64 {
	value, size := binary.Uvarint(c.data)
	switch {
	case size == 0:
		c.runOut()
	case size < 0:
		c.fail()
	default:
		c.data = c.data[size:]
	}
	return value
}

func (c *compact) varint() int64 {
	zigzag := c.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// next moves f to the struct's next field, and reports whether there is one.
func (c *compact) next(f *field) bool {
	header := c.byte()
	if f.wire = header & 15; f.wire == 0 {
		return false
	}
	if delta := header >> 4; delta != 0 {
		f.id += int64(delta)
	} else {
		f.id = c.varint()
	}
	return !c.failed
}

func (c *compact) expect(ok bool) bool {
	if !ok {
		c.fail()
	}
	return ok
}

func (c *compact) integer(wire byte) int64 {
	c.expect(wire >= wireInt16 && wire <= wireInt64)
	return c.varint()
}

// count reads an integer that fits in 31 bits.
func (c *compact) count(wire byte) int {
	if n := c.integer(wire); c.expect(n >= 0 && n < 1<<31) {
		return int(n)
	}
	return 0
}

func (c *compact) binary(wire byte) []byte {
	c.expect(wire == wireBinary)
	return c.take(c.uvarint())
}

// list reads a list's header. Its length never exceeds the bytes that are left.
func (c *compact) list(wire byte) (n int, element byte) {
	c.expect(wire == wireList || wire == wireSet)
	header := c.byte()
	length := uint64(header >> 4)
	if length == 15 {
		length = c.uvarint()
	}
	if length > uint64(len(c.data)) {
		c.runOut()
		return 0, 0
	}
	return int(length), header & 15
}

// skip passes over a field's value.
func (c *compact) skip(wire byte) { c.skipWithin(wire, maxThriftDepth) }

func (c *compact) skipWithin(wire byte, depth int) {
	if !c.expect(depth > 0) {
		return
	}
	switch wire {
	case wireTrue, wireFalse:
	case wireByte:
		c.take(1)
	case wireInt16, wireInt32, wireInt64:
		c.uvarint()
	case wireDouble:
		c.take(8)
	case wireBinary:
		c.binary(wire)
	case wireList, wireSet:
		n, element := c.list(wire)
		if element == wireTrue || element == wireFalse {
			element = wireByte
		}
		for ; n > 0 && !c.failed; n-- {
			c.skipWithin(element, depth-1)
		}
	case wireStruct:
		for f := (field{}); c.next(&f); {
			c.skipWithin(f.wire, depth-1)
		}
	default: // Parquet has no maps
		c.fail()
	}
}
