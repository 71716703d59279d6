package avro

import (
	"encoding/binary"
	"errors"
	"math"
)

var errMalformed = errors.New("an Avro record is malformed or cut short")

// Decoder reads values from one block. After a failure every read returns a
// zero value and Err is set, so callers check once for each record or block.
type Decoder struct {
	data []byte
	pos  int
	// items counts the array and map items announced so far.
	items int64
	err   error
}

// NewDecoder returns a decoder over data.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

// Err returns the first failure.
func (d *Decoder) Err() error { return d.err }

// Fail makes the decoder fail, unless it already has.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.pos = len(d.data)
}

// Rest returns the bytes that have not been read.
func (d *Decoder) Rest() []byte { return d.data[d.pos:] }

// Long reads an int, a long or an enum's index.
func (d *Decoder) Long() int64 {
	var n uint64
	for shift, pos := uint(0), d.pos; pos < len(d.data) && shift < 64; shift, pos = shift+7, pos+1 {
		b := d.data[pos]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			d.pos = pos + 1
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	d.Fail(errMalformed)
	return 0
}

// Bool reads a boolean.
func (d *Decoder) Bool() bool {
	b := d.Fixed(1)
	return b != nil && b[0] != 0
}

// Float reads a float.
func (d *Decoder) Float() float32 {
	if b := d.Fixed(4); b != nil {
		return math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// Double reads a double.
func (d *Decoder) Double() float64 {
	if b := d.Fixed(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Fixed returns the next n bytes, which alias the block, or nil after a failure.
func (d *Decoder) Fixed(n int) []byte {
	if n < 0 || n > len(d.data)-d.pos {
		d.Fail(errMalformed)
		return nil
	}
	d.pos += n
	return d.data[d.pos-n : d.pos : d.pos]
}

// Bytes reads bytes or a string. The result aliases the block.
func (d *Decoder) Bytes() []byte { return d.Fixed(int(min(max(d.Long(), -1), math.MaxInt32))) }

var nullSchema = &Schema{Type: Null}

// Branch reads which branch of a union follows. For any other schema it reads nothing and returns s.
func (d *Decoder) Branch(s *Schema) *Schema {
	if s.Type != Union {
		return s
	}
	if i := d.Long(); i >= 0 && i < int64(len(s.Branches)) && d.err == nil {
		return s.Branches[i]
	}
	d.Fail(errMalformed)
	return nullSchema
}

// Count reads how many items of an array or map follow before the next count. Zero ends the value.
func (d *Decoder) Count() int {
	n := d.Long()
	if n < 0 {
		n = -n
		d.Long()
	}
	// Items that take no bytes, such as nulls, could otherwise be announced without end.
	const emptyItems = 1 << 20
	if d.items += n; n < 0 || d.items < 0 || d.items > int64(len(d.data))+emptyItems || d.err != nil {
		d.Fail(errMalformed)
		return 0
	}
	return int(n)
}

// Skip passes over one value.
func (d *Decoder) Skip(s *Schema) {
	switch s.Type {
	case Boolean:
		d.Fixed(1)
	case Int, Long, Enum:
		d.Long()
	case Float:
		d.Fixed(4)
	case Double:
		d.Fixed(8)
	case Bytes, String:
		d.Bytes()
	case Fixed:
		d.Fixed(s.Size)
	case Union:
		d.Skip(d.Branch(s))
	case Record:
		for i := range s.Fields {
			d.Skip(s.Fields[i].Schema)
		}
	case Array, Map:
		for n := d.Count(); n > 0; n = d.Count() {
			for ; n > 0 && d.err == nil; n-- {
				if s.Type == Map {
					d.Bytes()
				}
				d.Skip(s.Items)
			}
		}
	}
}

// SkipLongs passes over n ints or longs.
func (d *Decoder) SkipLongs(n int) {
	pos := d.pos
	for ; n > 0 && pos < len(d.data); pos++ {
		n -= int(^d.data[pos] >> 7)
	}
	if d.pos = pos; n > 0 {
		d.Fail(errMalformed)
	}
}
