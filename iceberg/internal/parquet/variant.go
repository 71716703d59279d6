package parquet

import (
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/internal/variant"
	"github.com/icebergsql/icebergsql/internal/vector"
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
func assembleVariants(out, stored *vector.Vector) error {
	out.Resize(vector.VariantType, stored.Len)
	var s unshredder
	for row := range stored.Len {
		if stored.IsNull(row) {
			out.SetNull(row)
			continue
		}
		start := len(out.Data)
		out.Data = s.appendVariant(out.Data, stored, row)
		if s.failed || len(out.Data) > math.MaxInt32 {
			return errBadVariant
		}
		out.Spans[row] = vector.Span{Start: uint32(start), Len: uint32(len(out.Data) - start)}
	}
	return nil
}

// unshredder builds variants from their shredded parts.
type unshredder struct {
	builder  variant.Builder
	metadata variant.Metadata // of the row, for the parts that are not shredded
	failed   bool
}

func (s *unshredder) appendVariant(out []byte, stored *vector.Vector, row int) []byte {
	metadata, value := stored.Children[metadataPart].Bytes(row), stored.Children[valuePart]
	if stored.Children[typedPart].IsNull(row) && !value.IsNull(row) {
		s.failed = len(metadata) == 0 || len(value.Bytes(row)) == 0
		return append(append(out, metadata...), value.Bytes(row)...)
	}
	var err error
	if s.metadata, err = variant.OpenMetadata(metadata); err != nil {
		s.failed = true
		return out
	}
	s.write(stored, row)
	return s.builder.Finish(out)
}

func isMissing(stored *vector.Vector, row int) bool {
	return stored.IsNull(row) || stored.Children[valuePart].IsNull(row) && stored.Children[typedPart].IsNull(row)
}

func (s *unshredder) write(stored *vector.Vector, row int) {
	value, typed := stored.Children[valuePart], stored.Children[typedPart]
	switch {
	case isMissing(stored, row):
		s.builder.Scalar(vector.NullOf(vector.NullType))
	case !value.IsNull(row):
		s.writeEncoded(value.Bytes(row), typed, row)
	case typed.Type.Kind == vector.Struct:
		s.writeObject(typed, row, variant.Container{})
	case typed.Type.Kind == vector.List:
		span := typed.Spans[row]
		s.builder.Array(int(span.Len), func(i int) { s.write(typed.Children[0], int(span.Start)+i) })
	default:
		s.builder.Scalar(typed.Value(row))
	}
}

// writeEncoded writes a value that is not shredded, or an object of which only some fields are.
func (s *unshredder) writeEncoded(encoded []byte, typed *vector.Vector, row int) {
	switch value, err := s.metadata.Open(encoded); {
	case err != nil:
		s.failed = true
	case typed.IsNull(row):
		s.builder.Copy(value)
	case typed.Type.Kind == vector.Struct && value.IsObject():
		s.writeObject(typed, row, value.Container())
	default:
		s.failed = true
	}
}

// writeObject merges the shredded fields with the rest of their object.
func (s *unshredder) writeObject(typed *vector.Vector, row int, rest variant.Container) {
	fields := typed.Type.Fields
	keys, places := make([]string, 0, len(fields)+rest.Len), make([]int, 0, len(fields)+rest.Len)
	for i, stored := range typed.Children {
		if !isMissing(stored, row) {
			keys, places = append(keys, fields[i].Name), append(places, i)
		}
	}
	shredded := len(keys)
	for i := range rest.Len {
		key := rest.Key(i)
		if !slices.ContainsFunc(fields, func(f vector.Field) bool { return f.Name == key }) {
			keys, places = append(keys, key), append(places, i)
		}
	}
	s.builder.Object(keys, func(i int) {
		if i < shredded {
			s.write(typed.Children[places[i]], row)
		} else {
			s.builder.Copy(rest.At(places[i]))
		}
	})
}
