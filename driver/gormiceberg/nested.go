package gormiceberg

import (
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm/schema"

	"github.com/icebergsql/icebergsql/internal/sqltext"
)

const serializerName = "iceberg"

func init() { schema.RegisterSerializer(serializerName, nestedSerializer{}) }

// nestedSerializer moves nested values as JSON, which is how the driver takes and returns them.
type nestedSerializer struct{ schema.JSONSerializer }

func (nestedSerializer) Value(_ context.Context, field *schema.Field, _ reflect.Value, value any) (any, error) {
	text, err := json.Marshal(value)
	switch kind := field.IndirectFieldType.Kind(); {
	case string(text) != "null":
		return string(text), err
	case field.NotNull && kind == reflect.Slice:
		return "[]", nil
	case field.NotNull && kind == reflect.Map:
		return "{}", nil
	}
	return nil, nil
}

func isNested(field *schema.Field) bool {
	return strings.EqualFold(field.TagSettings["SERIALIZER"], serializerName)
}

var simpleTypes = map[reflect.Kind]string{
	reflect.Bool: "boolean", reflect.String: "string", reflect.Float32: "float", reflect.Float64: "double",
	reflect.Int8: "int", reflect.Int16: "int", reflect.Int32: "int", reflect.Uint8: "int", reflect.Uint16: "int",
	reflect.Int: "bigint", reflect.Int64: "bigint", reflect.Uint: "bigint", reflect.Uint32: "bigint", reflect.Uint64: "bigint",
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// nestedType returns the column type for the JSON of t, which lies within the enclosing types. What has
// no fixed shape is a variant.
func nestedType(t reflect.Type, enclosing []reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	within := append(slices.Clip(enclosing), t)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return "timestamptz"
	case implements[json.Marshaler](t) || slices.Contains(enclosing, t):
	case implements[encoding.TextMarshaler](t):
		return "string"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "binary"
	case kind == reflect.Slice || kind == reflect.Array:
		return "list<" + nestedType(t.Elem(), within) + ">"
	case kind == reflect.Map:
		return "map<" + nestedType(t.Key(), within) + ", " + nestedType(t.Elem(), within) + ">"
	case kind == reflect.Struct:
		return "struct<" + strings.Join(structMembers(t, within), ", ") + ">"
	}
	return cmp.Or(simpleTypes[t.Kind()], "variant")
}

func structMembers(t reflect.Type, within []reflect.Type) (members []string) {
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-":
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			if !slices.Contains(within, inner) {
				members = append(members, structMembers(inner, append(slices.Clip(within), inner))...)
			}
		case !field.IsExported():
		case slices.Contains(strings.Split(options, ","), "string"):
			members = append(members, sqltext.Name(cmp.Or(name, field.Name))+" string")
		default:
			members = append(members, sqltext.Name(cmp.Or(name, field.Name))+" "+nestedType(field.Type, within))
		}
	}
	return members
}
