package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// The basic types of the variant encoding, which take the low two bits of a value's first byte.
const (
	variantShortString = 1
	variantObject      = 2
	variantArray       = 3
)

// The first bytes of the variant encoding's primitive values.
const (
	variantNull byte = iota << 2
	variantTrue
	variantFalse
	variantInt8
	variantInt16
	variantInt32
	variantInt64
	variantDouble
	variantDecimal4
	variantDecimal8
	variantDecimal16
	variantDate
	variantTimestampTZ
	variantTimestamp
	variantFloat
	variantBinary
	variantString
	variantTime
	variantTimestampTZNS
	variantTimestampNS
	variantUUID
)

// A variant, and each shredded field or element, is read as a struct with these fields.
const (
	valuePart = iota
	typedPart
	metadataPart // of the variant itself only
)

var errBadVariant = corrupt("a variant is damaged")

func projectVariant(node *Node) (*Projection, error) {
	if node.child("metadata") == nil {
		return nil, mismatch(node, vector.VariantType)
	}
	stored, err := projectShredded(node, "value", "typed_value", "metadata")
	return &Projection{Type: vector.VariantType, node: node, level: levelsOf(node), parts: []*Projection{stored}}, err
}

func projectShredded(node *Node, names ...string) (*Projection, error) {
	parts := make([]*Projection, len(names))
	for i, name := range names {
		var err error
		switch child := node.child(name); {
		case child == nil:
			parts[i] = Constant(vector.NullOf(vector.BinaryType))
		case i == typedPart:
			parts[i], err = projectTyped(child)
		default:
			parts[i], err = Primitive(child, vector.BinaryType)
		}
		if err != nil {
			return nil, err
		}
	}
	return projectStruct(node, names, parts)
}

func projectTyped(node *Node) (*Projection, error) {
	if node.IsLeaf() {
		return Primitive(node, naturalType(node))
	}
	if element := node.Element(); element != nil {
		part, err := projectShredded(element, "value", "typed_value")
		if err != nil {
			return nil, err
		}
		return Nested(node, vector.ListOf(part.Type), part)
	}
	var names []string
	var parts []*Projection
	for _, child := range node.Children {
		part, err := projectShredded(child, "value", "typed_value")
		if err != nil {
			return nil, err
		}
		names, parts = append(names, child.Name), append(parts, part)
	}
	return projectStruct(node, names, parts)
}

func projectStruct(node *Node, names []string, parts []*Projection) (*Projection, error) {
	fields := make([]vector.Field, len(parts))
	for i, part := range parts {
		fields[i] = vector.Field{Name: names[i], Type: part.Type}
	}
	return Nested(node, vector.StructOf(fields...), parts...)
}

// assembleVariants puts the stored parts of each variant back together.
func assembleVariants(out, stored *vector.Vector, node *Node) error {
	out.Resize(vector.VariantType, stored.Len)
	var s unshredder
	for row := range stored.Len {
		if stored.IsNull(row) {
			out.SetNull(row)
			continue
		}
		s.setMetadata(stored.Children[metadataPart].Bytes(row))
		start := len(out.Data)
		out.Data = s.appendValue(append(out.Data, s.metadata...), stored, row, node)
		if s.failed || len(out.Data) > math.MaxInt32 {
			return errBadVariant
		}
		out.Spans[row] = vector.Span{Start: uint32(start), Len: uint32(len(out.Data) - start)}
	}
	return nil
}

// unshredder encodes shredded values with the field names of one variant's metadata.
type unshredder struct {
	metadata []byte
	names    []string // nil until needed
	ids      map[string]int
	failed   bool
}

func (s *unshredder) setMetadata(metadata []byte) {
	if string(metadata) != string(s.metadata) {
		s.names = nil
	}
	s.metadata, s.failed = metadata, len(metadata) == 0
}

// unsigned reads number i of the little-endian integers of a size that data begins with.
func (s *unshredder) unsigned(data []byte, i, size int) int {
	if (i+1)*size > len(data) {
		s.failed = true
		return 0
	}
	return int(simd.BitsAt(data[i*size:][:size], 0))
}

func (s *unshredder) readNames() {
	if s.names != nil || s.failed {
		return
	}
	size, data := int(s.metadata[0]>>6)+1, s.metadata[1:]
	count := s.unsigned(data, 0, size)
	if s.unsigned(data, count+1, size); s.failed {
		return
	}
	text := string(data[(count+2)*size:])
	s.names, s.ids = make([]string, count), make(map[string]int, count)
	for id := range count {
		start, end := s.unsigned(data, id+1, size), s.unsigned(data, id+2, size)
		if s.failed = start > end || end > len(text); s.failed {
			return
		}
		s.names[id], s.ids[text[start:end]] = text[start:end], id
	}
}

func isMissing(stored *vector.Vector, row int) bool {
	return stored.IsNull(row) || stored.Children[valuePart].IsNull(row) && stored.Children[typedPart].IsNull(row)
}

func (s *unshredder) appendValue(out []byte, stored *vector.Vector, row int, node *Node) []byte {
	if isMissing(stored, row) {
		return append(out, variantNull)
	}
	value, typed := stored.Children[valuePart], stored.Children[typedPart]
	if typed.IsNull(row) {
		s.failed = s.failed || len(value.Bytes(row)) == 0
		return append(out, value.Bytes(row)...)
	}
	node = node.child("typed_value")
	if typed.Type.Kind == vector.Struct {
		var rest []byte
		if !value.IsNull(row) {
			rest = value.Bytes(row)
		}
		return s.appendObject(out, typed, row, node, rest)
	}
	s.failed = s.failed || !value.IsNull(row)
	if typed.Type.Kind != vector.List {
		return appendPrimitive(out, typed, row, node)
	}
	span := typed.Spans[row]
	var data []byte
	offsets := make([]int, span.Len)
	for i := range offsets {
		offsets[i] = len(data)
		data = s.appendValue(data, typed.Children[0], int(span.Start)+i, node.Element())
	}
	return appendContainer(out, variantArray, nil, offsets, data)
}

// objectField is a field's id and its encoded value.
type objectField struct {
	id    int
	value []byte
}

// appendObject merges the shredded fields with those of the object rest, unless that is nil.
func (s *unshredder) appendObject(out []byte, typed *vector.Vector, row int, node *Node, rest []byte) []byte {
	s.readNames()
	fields := slices.DeleteFunc(s.readObject(rest), func(f objectField) bool { return node.child(s.names[f.id]) != nil })
	for i, stored := range typed.Children {
		if !isMissing(stored, row) {
			id, known := s.ids[node.Children[i].Name]
			s.failed = s.failed || !known
			fields = append(fields, objectField{id, s.appendValue(nil, stored, row, node.Children[i])})
		}
	}
	if s.failed {
		return out
	}
	slices.SortFunc(fields, func(a, b objectField) int { return strings.Compare(s.names[a.id], s.names[b.id]) })
	var data []byte
	ids, offsets := make([]int, len(fields)), make([]int, len(fields))
	for i, field := range fields {
		ids[i], offsets[i], data = field.id, len(data), append(data, field.value...)
	}
	return appendContainer(out, variantObject, ids, offsets, data)
}

func (s *unshredder) readObject(object []byte) []objectField {
	if object == nil {
		return nil
	}
	if len(object) == 0 || object[0]&3 != variantObject {
		s.failed = true
		return nil
	}
	offsetSize, idSize, countSize := int(object[0]>>2&3)+1, int(object[0]>>4&3)+1, int(object[0]>>6&1)*3+1
	count := s.unsigned(object[1:], 0, countSize)
	header := 1 + countSize + count*idSize + (count+1)*offsetSize
	if s.failed = s.failed || header > len(object); s.failed {
		return nil
	}
	ids, offsets, data := object[1+countSize:], object[1+countSize+count*idSize:], object[header:]
	starts := make([]int, count+1)
	for i := range starts {
		starts[i] = s.unsigned(offsets, i, offsetSize)
	}
	// Values may lie in any order, so each ends where the next in the data begins.
	sorted := slices.Sorted(slices.Values(starts))
	fields := make([]objectField, count)
	for i := range fields {
		id := s.unsigned(ids, i, idSize)
		at, _ := slices.BinarySearch(sorted, starts[i])
		if at == count || sorted[at+1] == starts[i] || sorted[at+1] > len(data) || id >= len(s.names) {
			s.failed = true
			return nil
		}
		fields[i] = objectField{id, data[starts[i]:sorted[at+1]]}
	}
	return fields
}

func appendContainer(out []byte, basicType byte, ids, offsets []int, data []byte) []byte {
	sizeOf := func(n int) int { return max(bits.Len(uint(n))+7, 8) / 8 }
	countSize, idSize, offsetSize := 1, 1, sizeOf(len(data))
	for _, id := range ids {
		idSize = max(idSize, sizeOf(id))
	}
	header := basicType | byte(offsetSize-1)<<2 | byte(idSize-1)<<4
	if len(offsets) > math.MaxUint8 {
		if countSize = 4; basicType == variantObject {
			header |= 1 << 6
		} else {
			header |= 1 << 4
		}
	}
	out = appendLittle(append(out, header), int64(len(offsets)), countSize)
	for _, id := range ids {
		out = appendLittle(out, int64(id), idSize)
	}
	for _, offset := range offsets {
		out = appendLittle(out, int64(offset), offsetSize)
	}
	return append(appendLittle(out, int64(len(data)), offsetSize), data...)
}

func appendLittle(out []byte, n int64, size int) []byte {
	return binary.LittleEndian.AppendUint64(out, uint64(n))[:len(out)+size]
}

var variantWords = map[vector.Kind]byte{
	vector.BigInt: variantInt64, vector.Time: variantTime, vector.Timestamp: variantTimestamp, vector.TimestampTZ: variantTimestampTZ,
	vector.TimestampNS: variantTimestampNS, vector.TimestampTZNS: variantTimestampTZNS,
}

func appendPrimitive(out []byte, v *vector.Vector, row int, leaf *Node) []byte {
	switch v.Type.Kind {
	case vector.Boolean:
		if v.Bools[row] {
			return append(out, variantTrue)
		}
		return append(out, variantFalse)
	case vector.Integer:
		if integer, ok := leaf.logical.(schema.IntLogicalType); ok && integer.IsSigned() && integer.BitWidth() < 32 {
			size := int(integer.BitWidth()) / 8
			return appendLittle(append(out, variantInt8+byte(size-1)<<2), v.Ints[row], size)
		}
		return appendLittle(append(out, variantInt32), v.Ints[row], 4)
	case vector.Date:
		return appendLittle(append(out, variantDate), v.Ints[row], 4)
	case vector.Float:
		return binary.LittleEndian.AppendUint32(append(out, variantFloat), math.Float32bits(float32(v.Floats[row])))
	case vector.Double:
		return binary.LittleEndian.AppendUint64(append(out, variantDouble), math.Float64bits(v.Floats[row]))
	case vector.Decimal:
		switch scale := byte(v.Type.Scale); {
		case v.Type.Precision <= 9:
			return appendLittle(append(out, variantDecimal4, scale), v.Ints[row], 4)
		case v.Type.Precision <= 18:
			return appendLittle(append(out, variantDecimal8, scale), v.Ints[row], 8)
		default:
			return appendLittle(appendLittle(append(out, variantDecimal16, scale), v.Ints[row], 8), v.Int128(row).Hi, 8)
		}
	case vector.UUID:
		return append(append(out, variantUUID), v.Bytes(row)...)
	case vector.String, vector.Binary:
		switch size := v.Spans[row].Len; {
		case v.Type.Kind == vector.Binary:
			out = appendLittle(append(out, variantBinary), int64(size), 4)
		case size < 64:
			out = append(out, variantShortString|byte(size)<<2)
		default:
			out = appendLittle(append(out, variantString), int64(size), 4)
		}
		return append(out, v.Bytes(row)...)
	}
	return appendLittle(append(out, variantWords[v.Type.Kind]), v.Ints[row], 8)
}
