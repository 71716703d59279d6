package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// String returns the value as its JSON form has it, without quotes.
func (v Value) String() string {
	switch v.kind {
	case Unknown:
		return "null"
	case Boolean:
		return strconv.FormatBool(v.Bool())
	case Int, Long:
		return strconv.FormatInt(v.low, 10)
	case Float, Double:
		return v.formatFloat()
	case Decimal:
		return new(big.Rat).SetFrac(v.unscaled(), powerOfTen(v.Scale())).FloatString(v.Scale())
	case Date:
		return formatDate(v.low)
	case Time:
		return time.UnixMicro(v.low).UTC().Format("15:04:05.999999")
	case Timestamp, TimestampTz, TimestampNs, TimestampTzNs:
		perDay := v.kind.unitsPerDay()
		clock := time.Unix(0, floorMod(v.low, perDay)*(86400e9/perDay)).UTC()
		text := formatDate(floorDiv(v.low, perDay)) + clock.Format("T15:04:05.999999999")
		if v.kind == TimestampTz || v.kind == TimestampTzNs {
			text += "+00:00"
		}
		return text
	case UUID:
		if id, err := uuid.FromBytes([]byte(v.text)); err == nil {
			return id.String()
		}
		return hex.EncodeToString([]byte(v.text))
	case Fixed, Binary:
		return hex.EncodeToString([]byte(v.text))
	}
	return v.text
}

func (v Value) formatFloat() string {
	switch f := v.Float(); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	bits := 64
	if v.kind == Float {
		bits = 32
	}
	text := strconv.FormatFloat(v.Float(), 'g', -1, bits)
	// Java refuses a JSON integer where it expects a floating-point number.
	if !strings.ContainsAny(text, ".eN") {
		text += ".0"
	}
	return text
}

func formatDate(days int64) string {
	t := time.Unix(days*86400, 0).UTC()
	if t.Year() > 9999 {
		return t.Format("+2006-01-02")
	}
	return t.Format(time.DateOnly)
}

func powerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// JSON returns the specification's JSON single-value form.
func (v Value) JSON() json.RawMessage {
	switch v.kind {
	case Unknown, Boolean, Int, Long, Struct, List, Map:
		return json.RawMessage(v.String())
	case Float, Double:
		if !v.IsNaN() && !math.IsInf(v.Float(), 0) {
			return json.RawMessage(v.String())
		}
	}
	return encodeJSON(v.String())
}

// ValueFromJSON reads the JSON single-value form. Empty input is null.
func ValueFromJSON(t Type, data json.RawMessage) (Value, error) {
	text := string(data)
	if text == "" || text == "null" {
		return Value{}, nil
	}
	if t.Kind.IsNested() {
		elements, err := Value{kind: t.Kind, text: text}.Elements(t)
		return NestedValue(t, elements), err
	}
	if text[0] == '"' {
		if err := json.Unmarshal(data, &text); err != nil {
			return Value{}, err
		}
	}
	v, ok := parseValue(t, text)
	if !ok {
		return Value{}, sqlerr.New(sqlerr.InvalidText, "%.80q is not a value of type %s", text, t)
	}
	return v, nil
}

func parseValue(t Type, text string) (Value, bool) {
	switch t.Kind {
	case Boolean:
		return BoolValue(text == "true"), text == "true" || text == "false"
	case Int, Long:
		n, err := strconv.ParseInt(text, 10, 64)
		return IntValue(t.Kind, n), err == nil && (t.Kind == Long || n == int64(int32(n)))
	case Float, Double:
		f, err := strconv.ParseFloat(text, 64)
		return FloatValue(t.Kind, f), err == nil
	case Decimal:
		return parseDecimal(t, text)
	case Date:
		days, ok := parseDate(text)
		return IntValue(Date, days), ok
	case Time:
		nanos, ok := parseClock(text)
		return IntValue(Time, nanos/1000), ok
	case Timestamp, TimestampTz, TimestampNs, TimestampTzNs:
		date, clock, _ := strings.Cut(text, "T")
		days, dateOK := parseDate(date)
		nanos, clockOK := parseClock(clock)
		perDay := t.Kind.unitsPerDay()
		n := new(big.Int).Mul(big.NewInt(days), big.NewInt(perDay))
		n.Add(n, big.NewInt(floorDiv(nanos, 86400e9/perDay)))
		return IntValue(t.Kind, n.Int64()), dateOK && clockOK && n.IsInt64()
	case String:
		return StringValue(text), true
	case UUID:
		id, err := uuid.Parse(text)
		return BytesValue(UUID, id[:]), err == nil
	case Fixed, Binary:
		b, err := hex.DecodeString(text)
		return BytesValue(t.Kind, b), err == nil && (t.Kind == Binary || len(b) == t.Length)
	}
	return Value{}, false
}

func parseDecimal(t Type, text string) (Value, bool) {
	// A long exponent would be expanded digit by digit.
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > 100 || len(exponent) > 3 || strings.Trim(text, "+-.0123456789eE") != "" {
		return Value{}, false
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return Value{}, false
	}
	r.Mul(r, new(big.Rat).SetInt(powerOfTen(t.Scale)))
	if !r.IsInt() || r.Num().CmpAbs(powerOfTen(t.Precision)) >= 0 {
		return Value{}, false
	}
	return decimalFromBig(r.Num(), t.Scale), true
}

// parseDate reads an ISO 8601 date, whose year may be signed and long.
func parseDate(text string) (days int64, ok bool) {
	split := len(text) - len("-01-02")
	if split < 4 {
		return 0, false
	}
	year, yearErr := strconv.ParseInt(text[:split], 10, 32)
	rest, restErr := time.Parse("2006-01-02", "2000"+text[split:])
	t := time.Date(int(year), rest.Month(), rest.Day(), 0, 0, 0, 0, time.UTC)
	days = t.Unix() / 86400
	return days, yearErr == nil && restErr == nil && t.Day() == rest.Day() && days == int64(int32(days))
}

// parseClock returns nanoseconds from midnight UTC.
func parseClock(text string) (int64, bool) {
	for _, layout := range []string{"15:04:05", "15:04:05Z07:00", "15:04", "15:04Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return int64(t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))), true
		}
	}
	return 0, false
}

type mapValueJSON struct {
	Keys   []json.RawMessage `json:"keys"`
	Values []json.RawMessage `json:"values"`
}

// NestedValue returns a struct, list or map value, such as a default, from
// elements laid out as Elements returns them.
func NestedValue(t Type, elements []Value) Value {
	var form any
	switch t.Kind {
	case Struct:
		fields := map[int]json.RawMessage{}
		for i, e := range elements {
			if !e.IsNull() {
				fields[t.Fields[i].ID] = e.JSON()
			}
		}
		form = fields
	case List:
		items := make([]json.RawMessage, len(elements))
		for i, e := range elements {
			items[i] = e.JSON()
		}
		form = items
	default:
		entries := mapValueJSON{Keys: []json.RawMessage{}, Values: []json.RawMessage{}}
		for i := 0; i+1 < len(elements); i += 2 {
			entries.Keys = append(entries.Keys, elements[i].JSON())
			entries.Values = append(entries.Values, elements[i+1].JSON())
		}
		form = entries
	}
	return Value{kind: t.Kind, text: string(encodeJSON(form))}
}

// Elements takes apart a nested value of type t: a list's elements, a map's
// keys and values in turn, or one value for each field of a struct. A field
// that a struct's default leaves out is null here, and stands for that field's
// own default.
func (v Value) Elements(t Type) ([]Value, error) {
	var items []json.RawMessage
	var err error
	switch t.Kind {
	case Struct:
		var fields map[int]json.RawMessage
		err = json.Unmarshal([]byte(v.text), &fields)
		for _, f := range t.Fields {
			items = append(items, fields[f.ID])
		}
	case List:
		err = json.Unmarshal([]byte(v.text), &items)
	default:
		var entries mapValueJSON
		if err = json.Unmarshal([]byte(v.text), &entries); len(entries.Keys) != len(entries.Values) {
			err = fmt.Errorf("%d keys have %d values", len(entries.Keys), len(entries.Values))
			break
		}
		for i, key := range entries.Keys {
			items = append(items, key, entries.Values[i])
		}
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidText, "invalid value of type %s: %w", t, err)
	}
	elements := make([]Value, len(items))
	for i, item := range items {
		if elements[i], err = ValueFromJSON(t.Fields[i%len(t.Fields)].Type, item); err != nil {
			return nil, err
		}
	}
	return elements, nil
}
