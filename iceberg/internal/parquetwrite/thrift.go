package parquetwrite

import "encoding/binary"

// Element types of Thrift's compact protocol.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftByte   = 3
	thriftI32    = 5
	thriftI64    = 6
	thriftBinary = 8
	thriftList   = 9
	thriftStruct = 12
)

// thrift appends Thrift's compact protocol. Fields must be written in ascending order of id.
// arrow-go keeps its generated structs internal, and its page writer cannot add checksums.
type thrift struct {
	out    []byte
	lastID int
}

func (t *thrift) field(id int, kind byte) {
	if delta := id - t.lastID; delta <= 15 {
		t.out = append(t.out, byte(delta)<<4|kind)
	} else {
		t.out = binary.AppendVarint(append(t.out, kind), int64(id))
	}
	t.lastID = id
}

func (t *thrift) i32(id, n int) {
	t.field(id, thriftI32)
	t.number(int64(n))
}

func (t *thrift) i64(id int, n int64) {
	t.field(id, thriftI64)
	t.number(n)
}

func (t *thrift) flag(id int, b bool) { t.field(id, thriftBool(b)) }

func thriftBool(b bool) byte {
	if b {
		return thriftTrue
	}
	return thriftFalse
}

func (t *thrift) text(id int, s string) {
	t.field(id, thriftBinary)
	t.textElement(s)
}

// list starts a field whose n elements the caller then writes with number, textElement or body.
func (t *thrift) list(id int, element byte, n int) {
	t.field(id, thriftList)
	if n < 15 {
		t.out = append(t.out, byte(n)<<4|element)
	} else {
		t.out = binary.AppendUvarint(append(t.out, 0xF0|element), uint64(n))
	}
}

func (t *thrift) number(n int64) { t.out = binary.AppendVarint(t.out, n) }

func (t *thrift) textElement(s string) {
	t.out = append(binary.AppendUvarint(t.out, uint64(len(s))), s...)
}

// nested writes a struct field. Nil fields make it empty.
func (t *thrift) nested(id int, fields func()) {
	t.field(id, thriftStruct)
	t.body(fields)
}

// body writes a struct that is not a field: a whole message, or an element of a list.
func (t *thrift) body(fields func()) {
	outer := t.lastID
	t.lastID = 0
	if fields != nil {
		fields()
	}
	t.out = append(t.out, 0)
	t.lastID = outer
}
