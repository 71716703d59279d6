package iceberg

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Value is one typed value: a partition value, a bound, a default or a
// literal. The zero Value is null. Values are comparable, so they can key a
// map; == is identity (it tells -0 from +0), and Compare is SQL's order.
type Value struct {
	kind  Kind
	scale uint8
	// low holds an integer, the bits of a float64, or the low half of a decimal.
	low, high int64
	// text holds the bytes of a string-like value, or the JSON of a nested one.
	text string
}

// BoolValue returns a Boolean.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: Boolean, low: 1}
	}
	return Value{kind: Boolean}
}

// IntValue returns an Int, a Long, a Date in days, a Time in microseconds, or
// a timestamp in its kind's unit.
func IntValue(kind Kind, n int64) Value { return Value{kind: kind, low: n} }

// FloatValue returns a Float or a Double.
func FloatValue(kind Kind, f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	} else if kind == Float {
		f = float64(float32(f))
	}
	return Value{kind: kind, low: int64(math.Float64bits(f))}
}

// DecimalValue returns a Decimal from the halves of its unscaled two's-complement integer.
func DecimalValue(high int64, low uint64, scale int) Value {
	return Value{kind: Decimal, scale: uint8(scale), low: int64(low), high: high}
}

// StringValue returns a String.
func StringValue(s string) Value { return Value{kind: String, text: s} }

// BytesValue returns a String, UUID, Fixed or Binary that holds a copy of b.
func BytesValue(kind Kind, b []byte) Value { return Value{kind: kind, text: string(b)} }

// Kind returns the value's kind, which is Unknown for null.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == Unknown }

// IsNaN reports whether v is a floating-point NaN.
func (v Value) IsNaN() bool { return v.kind.IsFloating() && math.IsNaN(v.Float()) }

// Bool returns a Boolean's value.
func (v Value) Bool() bool { return v.low != 0 }

// Int returns what IntValue was given, or the unscaled value of a Decimal of up to 18 digits.
func (v Value) Int() int64 { return v.low }

// Float returns a Float's or Double's value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.low)) }

// Decimal returns the halves of a Decimal's unscaled integer.
func (v Value) Decimal() (high int64, low uint64) { return v.high, uint64(v.low) }

// Scale returns a Decimal's scale.
func (v Value) Scale() int { return int(v.scale) }

// Text returns the bytes of a String, UUID, Fixed or Binary.
func (v Value) Text() string { return v.text }

// Compare orders two values of one ordered type, or of an int and a long, or a
// float and a double. Null comes first, NaN equals itself and comes last, -0
// equals +0, and strings and UUIDs compare by unsigned bytes.
func (v Value) Compare(w Value) int {
	if v.kind == Unknown || w.kind == Unknown {
		return cmp.Compare(v.kind, w.kind)
	}
	switch v.kind {
	case Float, Double:
		// cmp puts NaN first, so compare the negations the other way round.
		return cmp.Compare(-w.Float(), -v.Float())
	case Decimal:
		return cmp.Or(cmp.Compare(v.high, w.high), cmp.Compare(uint64(v.low), uint64(w.low)))
	case String, UUID, Fixed, Binary:
		return strings.Compare(v.text, w.text)
	}
	return cmp.Compare(v.low, w.low)
}

// Promote returns v as a value of the type that its column was widened to. It
// reports false when there is no such promotion or the result is out of range.
func (v Value) Promote(to Kind) (Value, bool) {
	switch {
	case v.kind == to || v.IsNull():
		return v, true
	case v.kind == Int && to == Long, v.kind == Float && to == Double:
		v.kind = to
		return v, true
	case v.kind == Date && (to == Timestamp || to == TimestampNs):
		if n, ok := multiply(v.low, to.unitsPerDay()); ok {
			return IntValue(to, n), true
		}
	}
	return Value{}, false
}

// multiply returns n times a positive factor, unless that overflows.
func multiply(n, factor int64) (int64, bool) {
	return n * factor, n <= math.MaxInt64/factor && n >= math.MinInt64/factor
}

// AppendBytes appends the specification's binary single-value form, in which
// bounds are stored and sketches are fed. Null appends nothing.
func (v Value) AppendBytes(dst []byte) []byte {
	switch v.kind {
	case Boolean:
		return append(dst, byte(v.low))
	case Int, Date:
		return binary.LittleEndian.AppendUint32(dst, uint32(v.low))
	case Float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case Long, Double, Time, Timestamp, TimestampTz, TimestampNs, TimestampTzNs:
		return binary.LittleEndian.AppendUint64(dst, uint64(v.low))
	case Decimal:
		var b [16]byte
		binary.BigEndian.PutUint64(b[:], uint64(v.high))
		binary.BigEndian.PutUint64(b[8:], uint64(v.low))
		start := 0
		for start < 15 && b[start] == byte(int8(b[start+1])>>7) {
			start++
		}
		return append(dst, b[start:]...)
	}
	return append(dst, v.text...)
}

// ValueFromBytes reads the binary single-value form. It accepts the narrower
// form left by a promotion to t, and truncated strings and binaries. Given a
// string, it allocates nothing.
func ValueFromBytes[B []byte | string](t Type, b B) (Value, error) {
	var little uint64
	if len(b) <= 8 {
		for i := range len(b) {
			little |= uint64(b[i]) << (8 * i)
		}
	}
	narrow := int64(int32(little))
	switch k := t.Kind; {
	case k == String, k == Binary, k == Fixed, k == UUID && len(b) == 16:
		return Value{kind: k, text: string(b)}, nil
	case k == Boolean && len(b) == 1:
		return BoolValue(little != 0), nil
	case len(b) == 4 && (k == Int || k == Long || k == Date):
		return IntValue(k, narrow), nil
	case len(b) == 4 && k.IsFloating():
		return FloatValue(k, float64(math.Float32frombits(uint32(little)))), nil
	case len(b) == 4 && k.IsTimestamp():
		if v, ok := IntValue(Date, narrow).Promote(k); ok {
			return v, nil
		}
	case len(b) == 8 && k == Double:
		return FloatValue(k, math.Float64frombits(little)), nil
	case len(b) == 8 && (k == Long || k == Time || k.IsTimestamp()):
		return IntValue(k, int64(little)), nil
	case k == Decimal && len(b) >= 1 && len(b) <= 16:
		high := int64(int8(b[0]) >> 7)
		low := uint64(high)
		for i := range len(b) {
			high, low = high<<8|int64(low>>56), low<<8|uint64(b[i])
		}
		return DecimalValue(high, low, t.Scale), nil
	}
	return Value{}, sqlerr.New(sqlerr.DataCorrupted, "%d bytes are not a value of type %s", len(b), t.String())
}

func (v Value) unscaled() *big.Int {
	n := big.NewInt(v.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(uint64(v.low)))
}

// decimalFromBig returns the Decimal whose unscaled value is n, which must fit 128 bits.
func decimalFromBig(n *big.Int, scale int) Value {
	low := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64))
	return DecimalValue(new(big.Int).Rsh(n, 64).Int64(), low.Uint64(), scale)
}
