package datafile

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var sqlKinds = []vector.Kind{
	iceberg.Unknown: vector.Null, iceberg.Boolean: vector.Boolean, iceberg.Int: vector.Integer, iceberg.Long: vector.BigInt,
	iceberg.Float: vector.Float, iceberg.Double: vector.Double, iceberg.Decimal: vector.Decimal,
	iceberg.Date: vector.Date, iceberg.Time: vector.Time,
	iceberg.Timestamp: vector.Timestamp, iceberg.TimestampTz: vector.TimestampTZ,
	iceberg.TimestampNs: vector.TimestampNS, iceberg.TimestampTzNs: vector.TimestampTZNS,
	iceberg.String: vector.String, iceberg.UUID: vector.UUID, iceberg.Fixed: vector.Fixed, iceberg.Binary: vector.Binary,
	iceberg.Variant: vector.Variant, iceberg.Geometry: vector.Geometry, iceberg.Geography: vector.Geography,
	iceberg.Struct: vector.Struct, iceberg.List: vector.List, iceberg.Map: vector.Map,
}

// icebergKind returns Unknown for an interval, which Iceberg lacks.
func icebergKind(kind vector.Kind) iceberg.Kind {
	return iceberg.Kind(max(slices.Index(sqlKinds, kind), 0))
}

// VectorType returns the SQL type of an Iceberg type.
func VectorType(t iceberg.Type) *vector.Type {
	switch t.Kind {
	case iceberg.List:
		return vector.ListOf(VectorType(t.Fields[0].Type))
	case iceberg.Map:
		return vector.MapOf(VectorType(t.Fields[0].Type), VectorType(t.Fields[1].Type))
	}
	result := &vector.Type{Kind: sqlKinds[t.Kind], Precision: t.Precision, Scale: t.Scale, Length: t.Length}
	for _, field := range t.Fields {
		result.Fields = append(result.Fields, vector.Field{Name: field.Name, Type: VectorType(field.Type)})
	}
	return result
}

// IcebergType returns the Iceberg type that stores a SQL type. Its nested fields are optional, but
// for the keys of maps, and have no ids yet: iceberg.NewSchema assigns them.
func IcebergType(t *vector.Type) (iceberg.Type, error) {
	if t.Kind == vector.Interval {
		return iceberg.Type{}, sqlerr.New(sqlerr.FeatureNotSupported, "Iceberg has no type for INTERVAL: store it as a number or as text")
	}
	result := iceberg.Type{Kind: icebergKind(t.Kind), Precision: t.Precision, Scale: t.Scale, Length: t.Length}
	for i, field := range t.Fields {
		part, err := IcebergType(field.Type)
		if err != nil {
			return iceberg.Type{}, err
		}
		result.Fields = append(result.Fields, iceberg.Field{Name: field.Name, Type: part, Required: t.Kind == vector.Map && i == 0})
	}
	return result, nil
}

// VectorValue returns a value of type t, or of a type that was promoted to t, as a SQL value. The
// fields that a struct leaves out take their initial defaults.
func VectorValue(v iceberg.Value, t iceberg.Type) (vector.Value, error) {
	return vectorValue(v, t, func(f *iceberg.Field) iceberg.Value { return f.InitialDefault })
}

// WriteDefault returns the value that a column takes when an INSERT omits it.
func WriteDefault(field *iceberg.Field) (vector.Value, error) {
	return vectorValue(field.WriteDefault, field.Type, func(f *iceberg.Field) iceberg.Value { return f.WriteDefault })
}

func vectorValue(v iceberg.Value, t iceberg.Type, defaultOf func(*iceberg.Field) iceberg.Value) (vector.Value, error) {
	to := VectorType(t)
	if v.IsNull() {
		return vector.NullOf(to), nil
	}
	if !t.Kind.IsNested() {
		promoted, ok := v.Promote(t.Kind)
		if !ok {
			return vector.Value{}, sqlerr.New(sqlerr.TypeMismatch, "the %s value %s cannot be read as %s", v.Kind(), v, t)
		}
		return primitiveValue(promoted, to), nil
	}
	elements, err := v.Elements(t)
	result := vector.Value{Type: to, Items: make([]vector.Value, len(elements))}
	for i := 0; i < len(elements) && err == nil; i++ {
		element, field := elements[i], &t.Fields[i%len(t.Fields)]
		if t.Kind == iceberg.Struct && element.IsNull() {
			element = defaultOf(field)
		}
		result.Items[i], err = vectorValue(element, field.Type, defaultOf)
	}
	return result, err
}

func primitiveValue(v iceberg.Value, t *vector.Type) vector.Value {
	switch {
	case t.Kind == vector.Boolean:
		return vector.BoolValue(v.Bool())
	case t.Kind == vector.Decimal:
		high, low := v.Decimal()
		return vector.DecimalValue(t, vector.Int128{Hi: high, Lo: low})
	case t.Layout() == vector.IntLayout:
		return vector.IntValue(t, v.Int())
	case t.Layout() == vector.FloatLayout:
		return vector.Value{Type: t, Float: v.Float()}
	}
	return vector.Value{Type: t, Text: v.Text()}
}

// IcebergValue returns a SQL value that is neither nested nor an interval as an Iceberg value.
func IcebergValue(v vector.Value) iceberg.Value {
	switch kind := icebergKind(v.Type.Kind); {
	case v.Null || kind == iceberg.Unknown || kind.IsNested():
		return iceberg.Value{}
	case kind == iceberg.Boolean:
		return iceberg.BoolValue(v.Bool)
	case kind == iceberg.Decimal:
		return iceberg.DecimalValue(v.High, uint64(v.Int), v.Type.Scale)
	case kind == iceberg.String:
		return iceberg.StringValue(v.Text)
	case kind.IsFloating():
		return iceberg.FloatValue(kind, v.Float)
	case v.Type.Layout() == vector.IntLayout:
		return iceberg.IntValue(kind, v.Int)
	default:
		return iceberg.BytesValue(kind, []byte(v.Text))
	}
}
