// Package arrowconv converts between vectors and Arrow arrays.
package arrowconv

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	extensionKey  = "ARROW:extension:name"
	uuidExtension = "arrow.uuid"
	jsonExtension = "arrow.json"
	uuidBytes     = 16
)

var plainTypes = map[vector.Kind]arrow.DataType{
	vector.Null:          arrow.Null,
	vector.Boolean:       arrow.FixedWidthTypes.Boolean,
	vector.Integer:       arrow.PrimitiveTypes.Int32,
	vector.BigInt:        arrow.PrimitiveTypes.Int64,
	vector.Float:         arrow.PrimitiveTypes.Float32,
	vector.Double:        arrow.PrimitiveTypes.Float64,
	vector.Date:          arrow.FixedWidthTypes.Date32,
	vector.Time:          arrow.FixedWidthTypes.Time64us,
	vector.Timestamp:     &arrow.TimestampType{Unit: arrow.Microsecond},
	vector.TimestampTZ:   &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	vector.TimestampNS:   &arrow.TimestampType{Unit: arrow.Nanosecond},
	vector.TimestampTZNS: &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"},
	vector.Interval:      arrow.FixedWidthTypes.MonthDayNanoInterval,
	vector.String:        arrow.BinaryTypes.String,
	vector.Variant:       arrow.BinaryTypes.String,
	vector.UUID:          &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes},
	vector.Binary:        arrow.BinaryTypes.Binary,
	vector.Geometry:      arrow.BinaryTypes.Binary,
	vector.Geography:     arrow.BinaryTypes.Binary,
}

// Field describes a column to Arrow. A variant becomes JSON text.
func Field(name string, t *vector.Type, nullable bool) arrow.Field {
	field := arrow.Field{Name: name, Type: plainTypes[t.Kind], Nullable: nullable}
	var members []arrow.Field
	for _, member := range t.Fields {
		members = append(members, Field(member.Name, member.Type, true))
	}
	switch t.Kind {
	case vector.Decimal:
		field.Type = &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case vector.Fixed:
		field.Type = &arrow.FixedSizeBinaryType{ByteWidth: t.Length}
	case vector.Struct:
		field.Type = arrow.StructOf(members...)
	case vector.List:
		field.Type = arrow.ListOfField(members[0])
	case vector.Map:
		field.Type = arrow.MapOf(members[0].Type, members[1].Type)
	case vector.UUID:
		field.Metadata = arrow.NewMetadata([]string{extensionKey}, []string{uuidExtension})
	case vector.Variant:
		field.Metadata = arrow.NewMetadata([]string{extensionKey}, []string{jsonExtension})
	}
	return field
}

var sqlTypes = map[arrow.Type]*vector.Type{
	arrow.NULL: vector.NullType, arrow.BOOL: vector.BooleanType,
	arrow.INT8: vector.IntegerType, arrow.INT16: vector.IntegerType, arrow.INT32: vector.IntegerType, arrow.INT64: vector.BigIntType,
	arrow.UINT8: vector.IntegerType, arrow.UINT16: vector.IntegerType, arrow.UINT32: vector.BigIntType, arrow.UINT64: vector.DecimalOf(20, 0),
	arrow.FLOAT32: vector.FloatType, arrow.FLOAT64: vector.DoubleType,
	arrow.DATE32: vector.DateType, arrow.DATE64: vector.DateType, arrow.TIME32: vector.TimeType, arrow.TIME64: vector.TimeType,
	arrow.STRING: vector.StringType, arrow.LARGE_STRING: vector.StringType, arrow.STRING_VIEW: vector.StringType,
	arrow.BINARY: vector.BinaryType, arrow.LARGE_BINARY: vector.BinaryType, arrow.BINARY_VIEW: vector.BinaryType,
}

// SQLType returns the type that holds a field's values.
func SQLType(field arrow.Field) (*vector.Type, error) {
	extension, _ := field.Metadata.GetValue(extensionKey)
	switch t := field.Type.(type) {
	case arrow.ExtensionType:
		field.Type, field.Metadata = t.StorageType(), arrow.NewMetadata([]string{extensionKey}, []string{t.ExtensionName()})
		return SQLType(field)
	case *arrow.DictionaryType:
		field.Type = t.ValueType
		return SQLType(field)
	case *arrow.FixedSizeBinaryType:
		if extension == uuidExtension && t.ByteWidth == uuidBytes {
			return vector.UUIDType, nil
		}
		return vector.FixedOf(t.ByteWidth), nil
	case *arrow.Decimal128Type:
		if t.Scale >= 0 && t.Scale <= t.Precision {
			return vector.DecimalOf(int(t.Precision), int(t.Scale)), nil
		}
	case *arrow.TimestampType:
		return timestampType(t), nil
	case *arrow.MapType:
		return nestedType(vector.Map, t.KeyField(), t.ItemField())
	case arrow.ListLikeType:
		return nestedType(vector.List, t.ElemField())
	case *arrow.StructType:
		return nestedType(vector.Struct, t.Fields()...)
	}
	if t := sqlTypes[field.Type.ID()]; t != nil {
		return t, nil
	}
	return nil, sqlerr.New(sqlerr.FeatureNotSupported, "field %q has the Arrow type %s, which no column can hold; convert it first", field.Name, field.Type)
}

func timestampType(t *arrow.TimestampType) *vector.Type {
	switch zoned := t.TimeZone != ""; {
	case t.Unit == arrow.Nanosecond && zoned:
		return vector.TimestampTZNSType
	case t.Unit == arrow.Nanosecond:
		return vector.TimestampNSType
	case zoned:
		return vector.TimestampTZType
	}
	return vector.TimestampType
}

func nestedType(kind vector.Kind, fields ...arrow.Field) (*vector.Type, error) {
	members := make([]vector.Field, len(fields))
	for i, field := range fields {
		t, err := SQLType(field)
		if err != nil {
			return nil, err
		}
		members[i] = vector.Field{Name: field.Name, Type: t}
	}
	switch kind {
	case vector.List:
		return vector.ListOf(members[0].Type), nil
	case vector.Map:
		return vector.MapOf(members[0].Type, members[1].Type), nil
	}
	return vector.StructOf(members...), nil
}
