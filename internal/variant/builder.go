package variant

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Builder writes variants, one after another. Equal values get equal bytes, whatever the order of
// their keys, so that built variants can be compared and grouped. Its zero value is ready.
type Builder struct {
	ids   map[string]int
	keys  []string
	value []byte
}

// Finish appends the one value that was written to dst, with its metadata, and starts afresh.
// Keys stay borrowed until then.
func (b *Builder) Finish(dst []byte) []byte {
	total := 0
	for _, key := range b.keys {
		total += len(key)
	}
	width := widthOf(max(total, len(b.keys)))
	dst = appendNumber(append(dst, byte(1|(width-1)<<6)), len(b.keys), width)
	offset := 0
	for _, key := range b.keys {
		dst = appendNumber(dst, offset, width)
		offset += len(key)
	}
	dst = appendNumber(dst, offset, width)
	for _, key := range b.keys {
		dst = append(dst, key...)
	}
	dst = append(dst, b.value...)
	clear(b.ids)
	b.keys, b.value = b.keys[:0], b.value[:0]
	return dst
}

func widthOf(n int) int { return max(1, (bits.Len(uint(n))+7)/8) }

func appendNumber(dst []byte, n, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+width]
}

func (b *Builder) primitive(id byte, payload uint64) {
	b.value = appendNumber(append(b.value, id<<2), int(payload), primitives[id].size)
}

var idOfKind = map[vector.Kind]byte{
	vector.Date: idDate, vector.Time: idTime, vector.Timestamp: idTimestamp, vector.TimestampTZ: idTimestampTZ,
	vector.TimestampNS: idTimestampNS, vector.TimestampTZNS: idTimestampTZNS,
}

// Scalar writes a null, or a value of any type but intervals, variants and nested ones.
func (b *Builder) Scalar(x vector.Value) {
	switch kind := x.Type.Kind; {
	case x.Null:
		b.primitive(idNull, 0)
	case kind == vector.Boolean && x.Bool:
		b.primitive(idTrue, 0)
	case kind == vector.Boolean:
		b.primitive(idFalse, 0)
	case kind.IsInteger():
		magnitude := bits.Len64(uint64(x.Int ^ x.Int>>63))
		b.primitive(idInt8+byte(bits.Len(uint(magnitude/8))), uint64(x.Int))
	case kind == vector.Float:
		b.primitive(idFloat, uint64(math.Float32bits(float32(x.Float))))
	case kind == vector.Double:
		b.primitive(idDouble, math.Float64bits(x.Float))
	case kind == vector.Decimal:
		b.decimal(x.Int128(), x.Type.Scale)
	case x.Type.Layout() == vector.IntLayout:
		b.primitive(idOfKind[kind], uint64(x.Int))
	case kind == vector.UUID:
		b.value = append(append(b.value, idUUID<<2), x.Text...)
	case kind == vector.String && len(x.Text) < 64:
		b.value = append(append(b.value, byte(len(x.Text))<<2|basicShortString), x.Text...)
	default:
		id := byte(idBinary)
		if kind == vector.String {
			id = idString
		}
		b.primitive(id, uint64(len(x.Text)))
		b.value = append(b.value, x.Text...)
	}
}

func (b *Builder) decimal(x vector.Int128, scale int) {
	id := byte(idDecimal16)
	if n := int64(x.Lo); x.IsInt64() && scale <= 9 && n > -1e9 && n < 1e9 {
		id = idDecimal4
	} else if x.IsInt64() && scale <= 18 && n > -1e18 && n < 1e18 {
		id = idDecimal8
	}
	digits := x.Bytes()
	slices.Reverse(digits[:])
	b.value = append(append(b.value, id<<2, byte(scale)), digits[:primitives[id].size-1]...)
}

// Array writes an array of n elements; element(i) writes each.
func (b *Builder) Array(n int, element func(i int)) { b.container(basicArray, n, nil, element) }

// Object writes an object; member(i) writes the value of keys[i]. Of equal keys the last one counts.
func (b *Builder) Object(keys []string, member func(i int)) {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = len(keys) - 1 - i
	}
	slices.SortStableFunc(order, func(i, j int) int { return strings.Compare(keys[i], keys[j]) })
	order = slices.CompactFunc(order, func(i, j int) bool { return keys[i] == keys[j] })
	ids := make([]int, len(order))
	for i, position := range order {
		ids[i] = b.idOf(keys[position])
	}
	b.container(basicObject, len(ids), ids, func(i int) { member(order[i]) })
}

func (b *Builder) idOf(key string) int {
	id, ok := b.ids[key]
	if !ok {
		if b.ids == nil {
			b.ids = map[string]int{}
		}
		id = len(b.keys)
		b.ids[key], b.keys = id, append(b.keys, key)
	}
	return id
}

// container writes the items, and then puts the header that their sizes call for in front of them.
func (b *Builder) container(basic, n int, ids []int, item func(i int)) {
	start, offsets := len(b.value), make([]int, n+1)
	for i := range n {
		item(i)
		offsets[i+1] = len(b.value) - start
	}
	offsetWidth, idWidth, large := widthOf(offsets[n]), widthOf(len(b.keys)), min(n>>8, 1)
	flags := offsetWidth - 1 | large<<2
	if basic == basicObject {
		flags = offsetWidth - 1 | (idWidth-1)<<2 | large<<4
	}
	header := appendNumber([]byte{byte(flags<<2 | basic)}, n, 1+3*large)
	for _, id := range ids {
		header = appendNumber(header, id, idWidth)
	}
	for _, offset := range offsets {
		header = appendNumber(header, offset, offsetWidth)
	}
	b.value = slices.Insert(b.value, start, header...)
}

// Copy writes a part of another variant.
func (b *Builder) Copy(v Value) {
	if !v.IsObject() && !v.IsArray() {
		b.Scalar(v.Scalar())
		return
	}
	c := v.Container()
	item := func(i int) { b.Copy(c.At(i)) }
	if v.IsArray() {
		b.Array(c.Len, item)
		return
	}
	keys := make([]string, c.Len)
	for i := range keys {
		keys[i] = c.Key(i)
	}
	b.Object(keys, item)
}
