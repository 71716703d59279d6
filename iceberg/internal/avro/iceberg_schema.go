package avro

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
)

var decimalSizes = func() (sizes [39]int) {
	for precision := range sizes {
		sizes[precision] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil).BitLen()/8 + 1
	}
	return sizes
}()

// DecimalSize returns the bytes that a decimal of a precision takes.
func DecimalSize(precision int) int { return decimalSizes[precision] }

// SanitizeName returns the Avro name for an Iceberg name.
func SanitizeName(name string) string {
	var b strings.Builder
	for i, r := range name {
		isDigit := r >= '0' && r <= '9'
		switch {
		case isDigit && i == 0:
			b.WriteString("_" + string(r))
		case isDigit || r == '_' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z':
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, "_x%X", r)
		}
	}
	return b.String()
}

type object = map[string]any

// SchemaFor returns the JSON of the record schema for Iceberg fields, with their ids.
//
// An optional value is a union of null and its type, in that order. A field of
// kind Unknown is left out, or is a bare null inside a list or map. Every map is
// an array of key-value records. A variant is a record of the bytes "metadata"
// and "value".
func SchemaFor(name string, fields []iceberg.Field) []byte {
	text, _ := json.Marshal(recordFor(name, fields)) // Maps of strings and numbers always marshal.
	return text
}

func recordFor(name string, fields []iceberg.Field) object {
	items := []object{}
	taken := map[string]bool{}
	for _, f := range fields {
		if f.Type.Kind == iceberg.Unknown {
			continue
		}
		avroName := SanitizeName(f.Name)
		for avroName == "" || taken[avroName] {
			avroName += "_"
		}
		taken[avroName] = true
		item := object{"name": avroName, "type": optionalFor(f), "field-id": f.ID}
		if avroName != f.Name {
			item["iceberg-field-name"] = f.Name
		}
		if !f.Required {
			item["default"] = nil
		}
		items = append(items, item)
	}
	return object{"type": "record", "name": name, "fields": items}
}

func optionalFor(f iceberg.Field) any {
	if f.Required || f.Type.Kind == iceberg.Unknown {
		return typeFor(f)
	}
	return []any{"null", typeFor(f)}
}

func typeFor(f iceberg.Field) any {
	t := f.Type
	// Each named type is named after its field, since a name can be defined only once.
	fixed := func(size int) object { return object{"type": "fixed", "name": fmt.Sprintf("f%d", f.ID), "size": size} }
	switch t.Kind {
	case iceberg.Unknown:
		return "null"
	case iceberg.Binary, iceberg.Geometry, iceberg.Geography:
		return "bytes"
	case iceberg.Date:
		return object{"type": "int", "logicalType": "date"}
	case iceberg.Time:
		return object{"type": "long", "logicalType": "time-micros"}
	case iceberg.Timestamp, iceberg.TimestampTz:
		return object{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": t.Kind == iceberg.TimestampTz}
	case iceberg.TimestampNs, iceberg.TimestampTzNs:
		return object{"type": "long", "logicalType": "timestamp-nanos", "adjust-to-utc": t.Kind == iceberg.TimestampTzNs}
	case iceberg.Fixed:
		return fixed(t.Length)
	case iceberg.UUID:
		s := fixed(16)
		s["logicalType"] = "uuid"
		return s
	case iceberg.Decimal:
		s := fixed(DecimalSize(t.Precision))
		s["logicalType"], s["precision"], s["scale"] = "decimal", t.Precision, t.Scale
		return s
	case iceberg.Variant:
		return object{"type": "record", "name": fmt.Sprintf("r%d", f.ID), "logicalType": "variant",
			"fields": []object{{"name": "metadata", "type": "bytes"}, {"name": "value", "type": "bytes"}}}
	case iceberg.Struct:
		return recordFor(fmt.Sprintf("r%d", f.ID), t.Fields)
	case iceberg.List:
		return object{"type": "array", "items": optionalFor(t.Fields[0]), "element-id": t.Fields[0].ID}
	case iceberg.Map:
		key, value := t.Fields[0], t.Fields[1]
		entry := recordFor(fmt.Sprintf("k%d_v%d", key.ID, value.ID), t.Fields)
		if value.Type.Kind == iceberg.Unknown {
			entry["fields"] = append(entry["fields"].([]object), object{"name": "value", "type": "null", "field-id": value.ID})
		}
		return object{"type": "array", "logicalType": "map", "items": entry}
	}
	return t.Kind.String()
}
