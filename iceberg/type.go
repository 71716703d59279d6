package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds of format versions 1 to 3.
const (
	Unknown Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Decimal
	Date
	Time
	Timestamp
	TimestampTz
	TimestampNs
	TimestampTzNs
	String
	UUID
	Fixed
	Binary
	Variant
	Geometry
	Geography
	Struct
	List
	Map
)

var kindNames = []string{
	"unknown", "boolean", "int", "long", "float", "double", "decimal", "date", "time",
	"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns", "string", "uuid", "fixed", "binary",
	"variant", "geometry", "geography", "struct", "list", "map",
}

const (
	maxPrecision   = 38
	maxFixedLength = 1 << 24
	maxTypeDepth   = 200

	defaultCRS       = "OGC:CRS84"
	defaultAlgorithm = "spherical"
)

// String returns the specification's name for k.
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return "kind " + strconv.Itoa(int(k))
}

// IsNested reports whether k is Struct, List or Map.
func (k Kind) IsNested() bool { return k >= Struct }

// IsTimestamp reports whether k is one of the four timestamp kinds.
func (k Kind) IsTimestamp() bool { return k >= Timestamp && k <= TimestampTzNs }

// IsFloating reports whether k is Float or Double.
func (k Kind) IsFloating() bool { return k == Float || k == Double }

// IsOrdered reports whether values of kind k have an order, and so bounds.
func (k Kind) IsOrdered() bool { return k >= Boolean && k <= Binary }

func (k Kind) minFormatVersion() int {
	switch k {
	case Unknown, TimestampNs, TimestampTzNs, Variant, Geometry, Geography:
		return 3
	}
	return 1
}

// unitsPerDay is the length of a day in a Date or timestamp kind.
func (k Kind) unitsPerDay() int64 {
	switch k {
	case Date:
		return 1
	case TimestampNs, TimestampTzNs:
		return 86400e9
	}
	return 86400e6
}

// Type is an Iceberg type. Type{Kind: k} is complete for kinds without parameters.
type Type struct {
	Kind Kind
	// Precision and Scale belong to Decimal, Length to Fixed.
	Precision, Scale, Length int
	// CRS belongs to Geometry and Geography, Algorithm to Geography. Empty means the default.
	CRS, Algorithm string
	// Fields are a struct's fields, a list's "element", or a map's "key" and "value".
	Fields []Field
}

// DecimalOf returns the type decimal(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// FixedOf returns the type fixed[length].
func FixedOf(length int) Type { return Type{Kind: Fixed, Length: length} }

// StructOf returns a struct type.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// ListOf returns a list type.
func ListOf(elementID int, element Type, required bool) Type {
	return Type{Kind: List, Fields: []Field{{ID: elementID, Name: "element", Type: element, Required: required}}}
}

// MapOf returns a map type.
func MapOf(keyID int, key Type, valueID int, value Type, valueRequired bool) Type {
	return Type{Kind: Map, Fields: []Field{
		{ID: keyID, Name: "key", Type: key, Required: true},
		{ID: valueID, Name: "value", Type: value, Required: valueRequired},
	}}
}

// Equal reports whether two types are the same, down to their fields' ids, names and defaults.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Length == u.Length &&
		t.CRS == u.CRS && t.Algorithm == u.Algorithm && slices.EqualFunc(t.Fields, u.Fields, Field.equal)
}

// promotesTo reports whether a column of type t may become the different type
// u in a table of the given format version.
func (t Type) promotesTo(u Type, formatVersion int) bool {
	switch t.Kind {
	case Unknown:
		return u.Kind != Unknown
	case Int:
		return u.Kind == Long
	case Float:
		return u.Kind == Double
	case Date:
		return formatVersion >= 3 && (u.Kind == Timestamp || u.Kind == TimestampNs)
	case Decimal:
		return u.Kind == Decimal && u.Scale == t.Scale && u.Precision > t.Precision
	}
	return false
}

// String returns the specification's spelling of a primitive type, and
// struct<a: int>, list<int> or map<string, int> for a nested one.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case Fixed:
		return fmt.Sprintf("fixed[%d]", t.Length)
	case Geometry, Geography:
		switch {
		case t.Algorithm != "" && t.CRS == "":
			return fmt.Sprintf("%s(%s, %s)", t.Kind, defaultCRS, t.Algorithm)
		case t.Algorithm != "":
			return fmt.Sprintf("%s(%s, %s)", t.Kind, t.CRS, t.Algorithm)
		case t.CRS != "":
			return fmt.Sprintf("%s(%s)", t.Kind, t.CRS)
		}
	case Struct, List, Map:
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = f.Type.String()
			if t.Kind == Struct {
				parts[i] = f.Name + ": " + parts[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
	}
	return t.Kind.String()
}

// ParseType reads a type that is not nested, such as "long" or "decimal(9, 2)".
func ParseType(text string) (Type, error) {
	name, params := splitParameters(text)
	index := slices.Index(kindNames[:Struct], name)
	t := Type{Kind: Kind(max(index, 0))}
	valid := index >= 0
	switch {
	case t.Kind == Decimal && len(params) == 2:
		precision, err1 := strconv.Atoi(params[0])
		scale, err2 := strconv.Atoi(params[1])
		t, valid = DecimalOf(precision, scale), err1 == nil && err2 == nil
	case t.Kind == Fixed && len(params) == 1:
		length, err := strconv.Atoi(params[0])
		t, valid = FixedOf(length), err == nil
	case t.Kind == Geometry && len(params) == 1, t.Kind == Geography && (len(params) == 1 || len(params) == 2):
		if !strings.EqualFold(params[0], defaultCRS) {
			t.CRS = params[0]
		}
		if len(params) == 2 && !strings.EqualFold(params[1], defaultAlgorithm) {
			t.Algorithm = strings.ToLower(params[1])
		}
	default:
		valid = valid && len(params) == 0
	}
	if !valid {
		return Type{}, sqlerr.New(sqlerr.FeatureNotSupported, "%q is not a type of Iceberg format versions 1 to 3", text)
	}
	return t, t.checkParameters()
}

func (t Type) checkParameters() error {
	switch {
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > maxPrecision || t.Scale < 0 || t.Scale > maxPrecision):
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s: precision must be 1 to 38 and scale 0 to 38", t)
	case t.Kind == Fixed && (t.Length < 1 || t.Length > maxFixedLength):
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s: length must be 1 to %d", t, maxFixedLength)
	}
	return nil
}

// splitParameters takes apart name(a, b) and name[a].
func splitParameters(text string) (name string, params []string) {
	text = strings.TrimSpace(text)
	open := strings.IndexAny(text, "([")
	if open < 0 || !strings.ContainsAny(text[len(text)-1:], ")]") {
		return strings.ToLower(text), nil
	}
	for p := range strings.SplitSeq(text[open+1:len(text)-1], ",") {
		params = append(params, strings.TrimSpace(p))
	}
	return strings.ToLower(strings.TrimSpace(text[:open])), params
}

// Field is a column, a struct's field, a list's element, or a map's key or value.
type Field struct {
	ID       int
	Name     string
	Type     Type
	Required bool
	Doc      string
	// InitialDefault is read from rows older than the field. WriteDefault is
	// written when a row omits the field. Both are null when not set.
	InitialDefault, WriteDefault Value
}

func (f Field) equal(g Field) bool {
	return f.ID == g.ID && f.Name == g.Name && f.Required == g.Required && f.Doc == g.Doc &&
		f.InitialDefault == g.InitialDefault && f.WriteDefault == g.WriteDefault && f.Type.Equal(g.Type)
}

type fieldJSON struct {
	ID             *int            `json:"id"`
	Name           string          `json:"name"`
	Required       bool            `json:"required"`
	Type           json.RawMessage `json:"type"`
	Doc            string          `json:"doc,omitempty"`
	InitialDefault json.RawMessage `json:"initial-default,omitempty"`
	WriteDefault   json.RawMessage `json:"write-default,omitempty"`
}

type nestedJSON struct {
	Type            string          `json:"type"`
	Fields          []fieldJSON     `json:"fields,omitzero"`
	ElementID       *int            `json:"element-id,omitempty"`
	Element         json.RawMessage `json:"element,omitempty"`
	ElementRequired *bool           `json:"element-required,omitempty"`
	KeyID           *int            `json:"key-id,omitempty"`
	Key             json.RawMessage `json:"key,omitempty"`
	ValueID         *int            `json:"value-id,omitempty"`
	Value           json.RawMessage `json:"value,omitempty"`
	ValueRequired   *bool           `json:"value-required,omitempty"`
}

func (t Type) encode() json.RawMessage {
	out := nestedJSON{Type: t.Kind.String()}
	switch t.Kind {
	case Struct:
		out.Fields = encodeFields(t.Fields)
	case List:
		element := &t.Fields[0]
		out.ElementID, out.Element, out.ElementRequired = &element.ID, element.Type.encode(), &element.Required
	case Map:
		key, value := &t.Fields[0], &t.Fields[1]
		out.KeyID, out.Key = &key.ID, key.Type.encode()
		out.ValueID, out.Value, out.ValueRequired = &value.ID, value.Type.encode(), &value.Required
	default:
		return encodeJSON(t.String())
	}
	return encodeJSON(out)
}

func encodeFields(fields []Field) []fieldJSON {
	out := make([]fieldJSON, len(fields))
	for i, f := range fields {
		out[i] = fieldJSON{ID: &f.ID, Name: f.Name, Required: f.Required, Type: f.Type.encode(), Doc: f.Doc}
		if !f.InitialDefault.IsNull() {
			out[i].InitialDefault = f.InitialDefault.JSON()
		}
		if !f.WriteDefault.IsNull() {
			out[i].WriteDefault = f.WriteDefault.JSON()
		}
	}
	return out
}

func decodeType(data json.RawMessage, depth int) (Type, error) {
	if depth > maxTypeDepth {
		return Type{}, sqlerr.New(sqlerr.LimitExceeded, "a type is nested more than %d levels deep", maxTypeDepth)
	}
	if len(data) > 0 && data[0] == '"' {
		var name string
		if err := json.Unmarshal(data, &name); err != nil {
			return Type{}, err
		}
		return ParseType(name)
	}
	var in nestedJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return Type{}, err
	}
	t, fields := Type{Kind: Struct}, in.Fields
	switch in.Type {
	case "struct":
	case "list":
		t.Kind = List
		fields = []fieldJSON{{ID: in.ElementID, Name: "element", Type: in.Element, Required: valueOr(in.ElementRequired, false)}}
	case "map":
		t.Kind = Map
		fields = []fieldJSON{
			{ID: in.KeyID, Name: "key", Type: in.Key, Required: true},
			{ID: in.ValueID, Name: "value", Type: in.Value, Required: valueOr(in.ValueRequired, false)},
		}
	default:
		return Type{}, fmt.Errorf("%q is not a nested type", in.Type)
	}
	var err error
	t.Fields, err = decodeFields(fields, depth+1)
	return t, err
}

func decodeFields(in []fieldJSON, depth int) ([]Field, error) {
	fields := make([]Field, len(in))
	for i, j := range in {
		if j.ID == nil {
			return nil, fmt.Errorf("field %q has no id", j.Name)
		}
		f := Field{ID: *j.ID, Name: j.Name, Required: j.Required, Doc: j.Doc}
		var err error
		if f.Type, err = decodeType(j.Type, depth); err != nil {
			return nil, err
		}
		if f.InitialDefault, err = ValueFromJSON(f.Type, j.InitialDefault); err != nil {
			return nil, fmt.Errorf("initial default of %q: %w", j.Name, err)
		}
		if f.WriteDefault, err = ValueFromJSON(f.Type, j.WriteDefault); err != nil {
			return nil, fmt.Errorf("write default of %q: %w", j.Name, err)
		}
		fields[i] = f
	}
	return fields, nil
}
