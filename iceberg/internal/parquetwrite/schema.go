package parquetwrite

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Physical types, repetitions and converted types, numbered as in parquet.thrift.
const (
	typeBoolean   = 0
	typeInt32     = 1
	typeInt64     = 2
	typeFloat     = 4
	typeDouble    = 5
	typeByteArray = 6
	typeFixed     = 7

	required = 0
	optional = 1
	repeated = 2

	convertedUTF8            = 0
	convertedMap             = 1
	convertedList            = 3
	convertedDecimal         = 5
	convertedDate            = 6
	convertedTimeMicros      = 8
	convertedTimestampMicros = 10
)

// maxDepth keeps definition levels within a byte.
const maxDepth = 250

// node is a field of the Parquet schema. The repeated group inside a list or map has no node.
type node struct {
	field    iceberg.Field
	name     string
	position int // among the children of the parent's vector
	children []*node

	path           []string
	maxDef, maxRep uint8

	physical int
	width    int // of one plain value; 0 for booleans and byte arrays
	leaf     int // position among the leaves
}

// Schema is an Iceberg schema as Parquet stores it. It is immutable.
type Schema struct {
	columns []*node
	leaves  []*node
	// storedName gives the name that a field has in a file.
	storedName func(string) string
}

// NewSchema maps fields to Parquet. Batches then have one vector per field.
func NewSchema(fields []iceberg.Field) (*Schema, error) { return newSchema(fields, sanitize) }

// NewNamedSchema is NewSchema for a file of no table. Its readers go by name, so names stay as they are.
func NewNamedSchema(fields []iceberg.Field) (*Schema, error) {
	return newSchema(fields, func(name string) string { return name })
}

func newSchema(fields []iceberg.Field, storedName func(string) string) (*Schema, error) {
	s := &Schema{storedName: storedName}
	root := &node{}
	if err := s.addChildren(root, fields, nil); err != nil {
		return nil, err
	}
	s.columns = root.children
	return s, nil
}

func (s *Schema) addChildren(parent *node, fields []iceberg.Field, path []string) error {
	taken := make(map[string]bool, len(fields))
	for position, field := range fields {
		if field.Type.Kind == iceberg.Unknown {
			continue
		}
		n := &node{field: field, name: s.storedName(field.Name), position: position, maxDef: parent.maxDef, maxRep: parent.maxRep}
		for taken[n.name] {
			n.name += "_"
		}
		taken[n.name] = true
		n.path = append(slices.Clip(path), n.name)
		if repeatedName(parent.field.Type.Kind) != "" {
			n.maxDef++
			n.maxRep++
		}
		if !field.Required {
			n.maxDef++
		}
		parent.children = append(parent.children, n)
		if err := s.complete(n); err != nil {
			return err
		}
	}
	if len(parent.children) == 0 || repeatedName(parent.field.Type.Kind) != "" && len(parent.children) != len(fields) {
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"Parquet cannot store %q, which has no fields or holds the type unknown; give it a field of a concrete type", strings.Join(parent.path, "."))
	}
	return nil
}

func (s *Schema) complete(n *node) error {
	switch t := n.field.Type; {
	case len(n.path) > maxDepth:
		return sqlerr.New(sqlerr.LimitExceeded, "column %q is nested more than %d levels deep", n.path[0], maxDepth)
	case t.Kind == iceberg.Variant:
		binary := iceberg.Type{Kind: iceberg.Binary}
		return s.addChildren(n, []iceberg.Field{
			{ID: iceberg.None, Name: "metadata", Type: binary, Required: true},
			{ID: iceberg.None, Name: "value", Type: binary, Required: true},
		}, n.path)
	case t.Kind == iceberg.Struct:
		return s.addChildren(n, t.Fields, n.path)
	case t.Kind.IsNested():
		return s.addChildren(n, t.Fields, append(slices.Clip(n.path), repeatedName(t.Kind)))
	}
	n.physical, n.width = physicalType(n.field.Type)
	n.leaf = len(s.leaves)
	s.leaves = append(s.leaves, n)
	return nil
}

func repeatedName(kind iceberg.Kind) string {
	switch kind {
	case iceberg.List:
		return "list"
	case iceberg.Map:
		return "key_value"
	}
	return ""
}

func physicalType(t iceberg.Type) (physical, width int) {
	switch kind := t.Kind; {
	case kind == iceberg.Boolean:
		return typeBoolean, 0
	case kind == iceberg.Int, kind == iceberg.Date, kind == iceberg.Decimal && t.Precision <= 9:
		return typeInt32, 4
	case kind == iceberg.Long, kind == iceberg.Time, kind.IsTimestamp(), kind == iceberg.Decimal && t.Precision <= 18:
		return typeInt64, 8
	case kind == iceberg.Float:
		return typeFloat, 4
	case kind == iceberg.Double:
		return typeDouble, 8
	case kind == iceberg.Decimal:
		return typeFixed, DecimalWidth(t.Precision)
	case kind == iceberg.UUID:
		return typeFixed, 16
	case kind == iceberg.Fixed:
		return typeFixed, t.Length
	}
	return typeByteArray, 0
}

// DecimalWidth returns the fewest bytes that hold every decimal of a precision.
func DecimalWidth(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

// sanitize spells a name as Iceberg Java does in Parquet, whose readers take a dot for a separator.
func sanitize(name string) string {
	var out strings.Builder
	for i, r := range name {
		switch {
		case unicode.IsDigit(r) && i == 0:
			out.WriteString("_" + string(r))
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_':
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "_x%X", r)
		}
	}
	return out.String()
}

func countElements(nodes []*node) int {
	count := len(nodes)
	for _, n := range nodes {
		if repeatedName(n.field.Type.Kind) != "" {
			count++
		}
		count += countElements(n.children)
	}
	return count
}

// write emits the list of SchemaElements, depth first.
func (s *Schema) write(t *thrift, id int) {
	t.list(id, thriftStruct, 1+countElements(s.columns))
	t.body(func() {
		t.text(4, "table")
		t.i32(5, len(s.columns))
	})
	for _, column := range s.columns {
		column.write(t)
	}
}

func (n *node) write(t *thrift) {
	t.body(func() { n.writeElement(t) })
	if name := repeatedName(n.field.Type.Kind); name != "" {
		t.body(func() {
			t.i32(3, repeated)
			t.text(4, name)
			t.i32(5, len(n.children))
		})
	}
	for _, child := range n.children {
		child.write(t)
	}
}

func (n *node) writeElement(t *thrift) {
	kind := n.field.Type.Kind
	if n.children == nil {
		t.i32(1, n.physical)
		if n.physical == typeFixed {
			t.i32(2, n.width)
		}
	}
	if n.field.Required {
		t.i32(3, required)
	} else {
		t.i32(3, optional)
	}
	t.text(4, n.name)
	if repeatedName(kind) != "" {
		t.i32(5, 1)
	} else if n.children != nil {
		t.i32(5, len(n.children))
	}
	if converted, ok := convertedTypes[kind]; ok {
		t.i32(6, converted)
	}
	if kind == iceberg.Decimal {
		t.i32(7, n.field.Type.Scale)
		t.i32(8, n.field.Type.Precision)
	}
	if n.field.ID != iceberg.None {
		t.i32(9, n.field.ID)
	}
	if member, ok := logicalTypes[kind]; ok {
		t.nested(10, func() { t.nested(member, func() { writeLogicalParameters(t, n.field.Type) }) })
	}
}

var convertedTypes = map[iceberg.Kind]int{
	iceberg.String: convertedUTF8, iceberg.Map: convertedMap, iceberg.List: convertedList,
	iceberg.Decimal: convertedDecimal, iceberg.Date: convertedDate, iceberg.Time: convertedTimeMicros,
	iceberg.Timestamp: convertedTimestampMicros, iceberg.TimestampTz: convertedTimestampMicros,
}

// logicalTypes gives each kind's member of the LogicalType union.
var logicalTypes = map[iceberg.Kind]int{
	iceberg.String: 1, iceberg.Map: 2, iceberg.List: 3, iceberg.Decimal: 5, iceberg.Date: 6, iceberg.Time: 7,
	iceberg.Timestamp: 8, iceberg.TimestampTz: 8, iceberg.TimestampNs: 8, iceberg.TimestampTzNs: 8,
	iceberg.UUID: 14, iceberg.Variant: 16, iceberg.Geometry: 17, iceberg.Geography: 18,
}

var edgeAlgorithms = []string{"spherical", "vincenty", "thomas", "andoyer", "karney"}

func writeLogicalParameters(t *thrift, of iceberg.Type) {
	const micros, nanos = 2, 3
	switch kind := of.Kind; {
	case kind == iceberg.Decimal:
		t.i32(1, of.Scale)
		t.i32(2, of.Precision)
	case kind == iceberg.Time || kind.IsTimestamp():
		unit := micros
		if kind == iceberg.TimestampNs || kind == iceberg.TimestampTzNs {
			unit = nanos
		}
		t.flag(1, kind == iceberg.TimestampTz || kind == iceberg.TimestampTzNs)
		t.nested(2, func() { t.nested(unit, nil) })
	case kind == iceberg.Variant:
		t.field(1, thriftByte)
		t.out = append(t.out, 1)
	case kind == iceberg.Geometry || kind == iceberg.Geography:
		if of.CRS != "" {
			t.text(1, of.CRS)
		}
		if algorithm := slices.Index(edgeAlgorithms, strings.ToLower(of.Algorithm)); algorithm >= 0 {
			t.i32(2, algorithm)
		}
	}
}
