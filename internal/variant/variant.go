// Package variant reads and writes Parquet's binary encoding of variants. A stored variant is its
// metadata, the dictionary of object keys, followed by its value.
package variant

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// maxDepth is how deeply arrays and objects may nest.
const maxDepth = 500

// The low two bits of a value's first byte. A primitive has zero.
const (
	basicShortString = iota + 1
	basicObject
	basicArray
)

// The other six bits of a primitive's first byte.
const (
	idNull = iota
	idTrue
	idFalse
	idInt8
	idInt16
	idInt32
	idInt64
	idDouble
	idDecimal4
	idDecimal8
	idDecimal16
	idDate
	idTimestampTZ
	idTimestamp
	idFloat
	idBinary
	idString
	idTime
	idTimestampTZNS
	idTimestampNS
	idUUID
)

// primitives gives each id's type and the bytes that follow it; binary and string have a length there.
var primitives = [...]struct {
	t    *vector.Type
	size int
}{
	idNull: {vector.NullType, 0}, idTrue: {vector.BooleanType, 0}, idFalse: {vector.BooleanType, 0},
	idInt8: {vector.BigIntType, 1}, idInt16: {vector.BigIntType, 2}, idInt32: {vector.BigIntType, 4},
	idInt64: {vector.BigIntType, 8}, idDouble: {vector.DoubleType, 8}, idFloat: {vector.FloatType, 4},
	idDecimal4: {nil, 5}, idDecimal8: {nil, 9}, idDecimal16: {nil, 17},
	idDate: {vector.DateType, 4}, idTime: {vector.TimeType, 8},
	idTimestampTZ: {vector.TimestampTZType, 8}, idTimestamp: {vector.TimestampType, 8},
	idTimestampTZNS: {vector.TimestampTZNSType, 8}, idTimestampNS: {vector.TimestampNSType, 8},
	idBinary: {vector.BinaryType, 4}, idString: {vector.StringType, 4}, idUUID: {vector.UUIDType, 16},
}

// table is a run of little-endian numbers of one width.
type table struct {
	data  []byte
	width int
}

func (t table) at(i int) int {
	n := 0
	for shift, b := range t.data[i*t.width:][:t.width] {
		n |= int(b) << (8 * shift)
	}
	return n
}

// cut takes a table of count numbers from the front of *data.
func cut(data *[]byte, count, width int) (table, bool) {
	if count > len(*data)/width {
		return table{}, false
	}
	t := table{(*data)[:count*width], width}
	*data = (*data)[count*width:]
	return t, true
}

// Value is a checked variant, or a part of one. It borrows its bytes.
type Value struct {
	keyOffsets table
	keys       []byte
	data       []byte
}

func errMalformed() error {
	return sqlerr.New(sqlerr.DataCorrupted, "a variant value is malformed, or nested more than %d deep", maxDepth)
}

// Open checks every length and offset of a stored variant.
func Open(stored []byte) (Value, error) {
	v, ok := split(stored)
	if !ok {
		return Value{}, errMalformed()
	}
	return Metadata{v}.Open(v.data)
}

// Metadata is a checked dictionary of keys. It borrows its bytes.
type Metadata struct {
	keys Value
}

// OpenMetadata checks metadata that is stored apart from its values.
func OpenMetadata(stored []byte) (Metadata, error) {
	v, ok := split(stored)
	if !ok {
		return Metadata{}, errMalformed()
	}
	return Metadata{v}, nil
}

// Open checks every length and offset of a value that has this metadata.
func (m Metadata) Open(value []byte) (Value, error) {
	v, budget := m.keys, len(value)
	v.data = value
	if !v.check(0, &budget) {
		return Value{}, errMalformed()
	}
	return v, nil
}

// MetadataSize returns how many of a stored variant's bytes are its metadata; its value follows.
func MetadataSize(stored []byte) (int, error) {
	v, ok := split(stored)
	if !ok || len(v.data) == 0 {
		return 0, sqlerr.New(sqlerr.DataException, "a variant value is malformed: its metadata does not fit in its %d bytes", len(stored))
	}
	return len(stored) - len(v.data), nil
}

func split(stored []byte) (v Value, ok bool) {
	if len(stored) == 0 || stored[0]&15 != 1 {
		return v, false
	}
	width, rest := int(stored[0]>>6)+1, stored[1:]
	size, ok := cut(&rest, 1, width)
	if !ok {
		return v, false
	}
	if v.keyOffsets, ok = cut(&rest, size.at(0)+1, width); !ok {
		return v, false
	}
	end := 0
	for i := range size.at(0) + 1 {
		offset := v.keyOffsets.at(i)
		if offset < end || offset > len(rest) {
			return v, false
		}
		end = offset
	}
	v.keys, v.data = rest[:end], rest[end:]
	return v, true
}

// check charges each value's own bytes to budget, so that overlapping values cannot multiply the work.
func (v Value) check(depth int, budget *int) bool {
	if len(v.data) == 0 || depth > maxDepth {
		return false
	}
	if !v.IsObject() && !v.IsArray() {
		payload, ok := v.payload()
		*budget -= 1 + len(payload)
		return ok && *budget >= 0
	}
	c, ok := v.container()
	if *budget -= len(v.data) - len(c.parent.data); !ok || *budget < 0 {
		return false
	}
	keyCount := len(v.keyOffsets.data)/v.keyOffsets.width - 1
	for i := range c.Len {
		if c.offsets.at(i) >= len(c.parent.data) || v.IsObject() && c.ids.at(i) >= keyCount || !c.At(i).check(depth+1, budget) {
			return false
		}
	}
	return true
}

// IsObject reports whether v has keys and values.
func (v Value) IsObject() bool { return v.data[0]&3 == basicObject }

// IsArray reports whether v has elements.
func (v Value) IsArray() bool { return v.data[0]&3 == basicArray }

// IsNull reports whether v is JSON's null.
func (v Value) IsNull() bool { return v.data[0] == idNull<<2 }

func (v Value) payload() ([]byte, bool) {
	id, rest := int(v.data[0]>>2), v.data[1:]
	if v.data[0]&3 == basicShortString {
		text, ok := cut(&rest, id, 1)
		return text.data, ok
	}
	if id >= len(primitives) {
		return nil, false
	}
	fixed, ok := cut(&rest, primitives[id].size, 1)
	if ok && (id == idBinary || id == idString) {
		fixed, ok = cut(&rest, int(binary.LittleEndian.Uint32(fixed.data)), 1)
	}
	return fixed.data, ok && (primitives[id].t != nil || fixed.data[0] <= vector.MaxPrecision)
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Scalar returns a value that is neither an object nor an array. Its text is borrowed.
func (v Value) Scalar() vector.Value {
	payload, _ := v.payload()
	if v.data[0]&3 == basicShortString {
		return vector.StringValue(borrow(payload))
	}
	id := v.data[0] >> 2
	switch t := primitives[id].t; {
	case t == nil:
		return vector.DecimalValue(vector.DecimalOf(vector.MaxPrecision, int(payload[0])), signed(payload[1:]))
	case t.Layout() == vector.BoolLayout:
		return vector.Value{Type: t, Null: id == idNull, Bool: id == idTrue}
	case t.Layout() == vector.BytesLayout:
		return vector.Value{Type: t, Text: borrow(payload)}
	case id == idFloat:
		return vector.Value{Type: t, Float: float64(math.Float32frombits(binary.LittleEndian.Uint32(payload)))}
	case id == idDouble:
		return vector.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(payload)))
	default:
		return vector.IntValue(t, int64(signed(payload).Lo))
	}
}

func signed(littleEndian []byte) vector.Int128 {
	var buffer [16]byte
	bigEndian := append(buffer[:0], littleEndian...)
	slices.Reverse(bigEndian)
	x, _ := vector.Int128FromBytes(bigEndian)
	return x
}

// Container is the inside of an object or an array.
type Container struct {
	Len          int
	ids, offsets table
	parent       Value // its data is where the offsets count from
}

// Container returns the inside of an object or an array.
func (v Value) Container() Container {
	c, _ := v.container()
	return c
}

func (v Value) container() (Container, bool) {
	header, large := int(v.data[0]>>2), 2
	if v.IsObject() {
		large = 4
	}
	c := Container{parent: v}
	c.parent.data = v.data[1:]
	size, ok := cut(&c.parent.data, 1, 1+3*(header>>large&1))
	if !ok {
		return c, false
	}
	if c.Len = size.at(0); v.IsObject() {
		c.ids, ok = cut(&c.parent.data, c.Len, header>>2&3+1)
	}
	if ok {
		c.offsets, ok = cut(&c.parent.data, c.Len+1, header&3+1)
	}
	return c, ok
}

// At returns element or member i.
func (c Container) At(i int) Value {
	c.parent.data = c.parent.data[c.offsets.at(i):]
	return c.parent
}

// Key returns the key of an object's member i, borrowed.
func (c Container) Key(i int) string {
	id, offsets := c.ids.at(i), c.parent.keyOffsets
	return borrow(c.parent.keys[offsets.at(id):offsets.at(id+1)])
}

// Member returns the value under key, if v is an object that has one.
func (v Value) Member(key string) (Value, bool) {
	if v.IsObject() {
		c := v.Container()
		for i := range c.Len {
			if c.Key(i) == key {
				return c.At(i), true
			}
		}
	}
	return Value{}, false
}

// Element returns an array's element i, counting from 0, or from the end when i is negative.
func (v Value) Element(i int64) (Value, bool) {
	if !v.IsArray() {
		return Value{}, false
	}
	c := v.Container()
	if i < 0 {
		i += int64(c.Len)
	}
	if i < 0 || i >= int64(c.Len) {
		return Value{}, false
	}
	return c.At(int(i)), true
}
