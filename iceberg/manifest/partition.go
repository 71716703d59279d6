package manifest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
)

// readPartition matches the fields of a stored tuple to a spec's: by id or,
// since version 1 writers numbered each spec afresh, by position.
func readPartition(s *avro.Schema, spec *iceberg.PartitionSpec, fields []iceberg.Field) (reader[Entry], error) {
	if err := expect(s, avro.Record); err != nil {
		return nil, err
	}
	stored := make([]int, len(fields))
	for i, f := range fields {
		stored[i] = slices.IndexFunc(s.Fields, func(g avro.Field) bool { return g.ID == f.ID })
	}
	byPosition := slices.Contains(stored, -1) && len(s.Fields) == len(fields)
	tuple := make(record[Entry], len(s.Fields))
	for i, f := range s.Fields {
		tuple[i].schema = f.Schema
	}
	for i, f := range fields {
		if byPosition {
			stored[i] = i
		}
		if spec.Fields[i].Transform.Kind == iceberg.Void {
			continue
		}
		if stored[i] < 0 {
			return nil, fmt.Errorf("partition field %q is missing", f.Name)
		}
		schema := s.Fields[stored[i]].Schema.NonNull()
		if schema.Type == avro.Null || f.Type.Kind == iceberg.Unknown && !isPrimitive(schema) {
			continue
		}
		read := valueReader(schema, f.Type)
		if read == nil {
			return nil, fmt.Errorf("partition field %q is stored as %s, not as %s", f.Name, schema.Type, f.Type)
		}
		tuple[stored[i]].read = func(d *avro.Decoder, e *Entry) { e.Partition[i] = read(d) }
	}
	return tuple.read, nil
}

// naturalKinds stand in for the result of an unknown transform, whose
// partitions must still be told apart to match deletes with data.
var naturalKinds = map[avro.Type]iceberg.Kind{
	avro.Boolean: iceberg.Boolean, avro.Int: iceberg.Int, avro.Long: iceberg.Long, avro.Float: iceberg.Float,
	avro.Double: iceberg.Double, avro.String: iceberg.String, avro.Bytes: iceberg.Binary, avro.Fixed: iceberg.Binary,
}

func isPrimitive(s *avro.Schema) bool { return naturalKinds[s.Type] != iceberg.Unknown }

// valueReader returns a decoder from an Avro type to t, or nil when there is none.
func valueReader(s *avro.Schema, t iceberg.Type) func(*avro.Decoder) iceberg.Value {
	if t.Kind == iceberg.Unknown {
		t.Kind = naturalKinds[s.Type]
	}
	k := t.Kind
	switch {
	case s.Type == avro.Boolean && k == iceberg.Boolean:
		return func(d *avro.Decoder) iceberg.Value { return iceberg.BoolValue(d.Bool()) }
	case s.Type == avro.Float && k.IsFloating():
		return func(d *avro.Decoder) iceberg.Value { return iceberg.FloatValue(k, float64(d.Float())) }
	case s.Type == avro.Double && k.IsFloating():
		return func(d *avro.Decoder) iceberg.Value { return iceberg.FloatValue(k, d.Double()) }
	case (s.Type == avro.Int || s.Type == avro.Long) && (k == iceberg.Int || k == iceberg.Long || k == iceberg.Date):
		return func(d *avro.Decoder) iceberg.Value { return iceberg.IntValue(k, d.Long()) }
	case s.Type == avro.Long && (k == iceberg.Time || k.IsTimestamp()), s.Logical == "time-millis" && s.Type == avro.Int && k == iceberg.Time:
		factor := int64(1)
		if strings.HasSuffix(s.Logical, "-millis") {
			factor = 1e3
			if k == iceberg.TimestampNs || k == iceberg.TimestampTzNs {
				factor = 1e6
			}
		}
		return func(d *avro.Decoder) iceberg.Value { return iceberg.IntValue(k, d.Long()*factor) }
	case s.Type == avro.String && k == iceberg.UUID:
		return func(d *avro.Decoder) iceberg.Value {
			id, err := uuid.ParseBytes(d.Bytes())
			if err != nil {
				d.Fail(err)
			}
			return iceberg.BytesValue(k, id[:])
		}
	case (s.Type == avro.String || s.Type == avro.Bytes || s.Type == avro.Fixed) && (k == iceberg.Decimal || k >= iceberg.String && k <= iceberg.Binary):
		return func(d *avro.Decoder) iceberg.Value {
			var b []byte
			if s.Type == avro.Fixed {
				b = d.Fixed(s.Size)
			} else {
				b = d.Bytes()
			}
			v, err := iceberg.ValueFromBytes(t, view(b))
			if err != nil {
				d.Fail(err)
			}
			return v
		}
	}
	return nil
}

// writeValue encodes an optional partition value, and reports whether it has type t.
func writeValue(out avro.Encoder, t iceberg.Type, v iceberg.Value) bool {
	v, ok := v.Promote(t.Kind)
	out.WritePresent(!v.IsNull())
	if v.IsNull() {
		return ok
	}
	switch t.Kind {
	case iceberg.Boolean:
		out.WriteBool(v.Bool())
	case iceberg.Float:
		out.WriteFloat(float32(v.Float()))
	case iceberg.Double:
		out.WriteDouble(v.Float())
	case iceberg.Decimal:
		high, low := v.Decimal()
		size := avro.DecimalSize(t.Precision)
		out.WriteDecimal(high, low, size)
		return v.Scale() == t.Scale && len(v.AppendBytes(nil)) <= size
	case iceberg.String, iceberg.Binary:
		out.WriteString(v.Text())
	case iceberg.UUID:
		out.WriteRaw([]byte(v.Text()))
		return len(v.Text()) == 16
	case iceberg.Fixed:
		out.WriteRaw([]byte(v.Text()))
		return len(v.Text()) == t.Length
	default:
		out.WriteLong(v.Int())
	}
	return true
}

// summarize describes the partitions of entries, or returns nil when no description would suit every reader.
func summarize(fields []iceberg.Field, entries []Entry) []Summary {
	summaries := make([]Summary, len(fields))
	for i, f := range fields {
		s := Summary{ContainsNaN: new(false)}
		var lower, upper iceberg.Value
		for j := range entries {
			switch v, _ := entries[j].Partition[i].Promote(f.Type.Kind); {
			case v.IsNull():
				s.ContainsNull = true
			case v.IsNaN():
				*s.ContainsNaN = true
			case lower.IsNull():
				lower, upper = v, v
			case precedes(v, lower):
				lower = v
			case precedes(upper, v):
				upper = v
			}
		}
		if !lower.IsNull() {
			s.Lower, s.Upper = lower.AppendBytes([]byte{}), upper.AppendBytes([]byte{})
		}
		// Engines disagree on the order of UUIDs, and take missing bounds to mean all null.
		if f.Type.Kind == iceberg.UUID && lower != upper {
			return nil
		}
		summaries[i] = s
	}
	return summaries
}

// precedes is the order of bounds, in which -0 comes before +0.
func precedes(a, b iceberg.Value) bool {
	order := a.Compare(b)
	return order < 0 || order == 0 && a.Kind().IsFloating() && math.Signbit(a.Float()) && !math.Signbit(b.Float())
}
