package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/murmur3"
)

// TransformKind is a transform without its parameter.
type TransformKind uint8

// The transforms. A table that uses an UnknownTransform can be read, and cannot be written with it.
const (
	Identity TransformKind = iota
	Bucket
	Truncate
	Year
	Month
	Day
	Hour
	Void
	UnknownTransform
)

var transformNames = []string{"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"}

// Transform derives a partition or sort value from a column. The zero Transform is the identity.
type Transform struct {
	Kind TransformKind
	// Param is the number of buckets, or the width to truncate to.
	Param int
	// name is the spelling of an unknown transform.
	name string
}

// ParseTransform reads a name such as "day" or "bucket[16]". Any other text is an UnknownTransform.
func ParseTransform(text string) Transform {
	name, params := splitParameters(text)
	index := slices.Index(transformNames, name)
	switch kind := TransformKind(index); {
	case index < 0:
	case kind != Bucket && kind != Truncate:
		if len(params) == 0 {
			return Transform{Kind: kind}
		}
	case len(params) == 1:
		if n, err := strconv.ParseInt(params[0], 10, 32); err == nil && n > 0 {
			return Transform{Kind: kind, Param: int(n)}
		}
	}
	return Transform{Kind: UnknownTransform, name: text}
}

// String returns the specification's spelling of t.
func (t Transform) String() string {
	switch {
	case t.Kind == Bucket || t.Kind == Truncate:
		return fmt.Sprintf("%s[%d]", transformNames[t.Kind], t.Param)
	case t.Kind < UnknownTransform:
		return transformNames[t.Kind]
	}
	return t.name
}

// MarshalText implements encoding.TextMarshaler.
func (t Transform) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Transform) UnmarshalText(text []byte) error {
	*t = ParseTransform(string(text))
	return nil
}

// Accepts reports whether t is valid and applies to columns of the given kind.
func (t Transform) Accepts(source Kind) bool {
	validParam := t.Param > 0 && t.Param <= math.MaxInt32
	switch t.Kind {
	case Identity:
		return source.IsOrdered()
	case Bucket:
		return validParam && source.IsOrdered() && source != Boolean && !source.IsFloating()
	case Truncate:
		return validParam && (source == Int || source == Long || source == Decimal || source == String || source == Binary)
	case Year, Month, Day:
		return source == Date || source.IsTimestamp()
	case Hour:
		return source.IsTimestamp()
	}
	return t.Kind == Void
}

// ResultType returns the type of t's results for a column of type source.
func (t Transform) ResultType(source Type) Type {
	switch t.Kind {
	case Bucket, Year, Month, Hour:
		return Type{Kind: Int}
	case Day:
		return Type{Kind: Date}
	case UnknownTransform:
		return Type{Kind: Unknown}
	}
	return source
}

// Apply transforms a value of a kind that t accepts.
func (t Transform) Apply(v Value) Value {
	switch {
	case v.IsNull() || t.Kind >= Void:
		return Value{}
	case t.Kind == Identity:
		return v
	case t.Kind == Truncate && v.kind == Decimal:
		return v.truncateDecimal(int64(t.Param))
	case t.Kind == Truncate && (v.kind == String || v.kind == Binary):
		v.text = v.text[:prefixLength(v.kind, v.text, t.Param)]
		return v
	case t.Kind == Truncate:
		return IntValue(v.kind, t.ApplyInt(v.kind, v.low))
	case t.Kind == Bucket && v.kind == Decimal:
		var buffer [16]byte
		return IntValue(Int, t.BucketBytes(v.AppendBytes(buffer[:0])))
	case t.Kind == Bucket && v.kind >= String:
		return IntValue(Int, t.bucketOf(murmur3.StringSum32(v.text)))
	case t.Kind == Day:
		return IntValue(Date, t.ApplyInt(v.kind, v.low))
	}
	return IntValue(Int, t.ApplyInt(v.kind, v.low))
}

// ApplyInt is Apply for an Int, Long, Date, Time or timestamp, without a Value
// on either side. The transform must be neither Void nor unknown.
func (t Transform) ApplyInt(source Kind, n int64) int64 {
	switch t.Kind {
	case Bucket:
		if source == TimestampNs || source == TimestampTzNs {
			n = floorDiv(n, 1000)
		}
		var buffer [8]byte
		binary.LittleEndian.PutUint64(buffer[:], uint64(n))
		return t.BucketBytes(buffer[:])
	case Truncate:
		// Just above the type's minimum this wraps around, as it does in Java.
		n -= floorMod(n, int64(t.Param))
		if source == Int {
			n = int64(int32(n))
		}
		return n
	case Year, Month:
		year, month, _ := time.Unix(floorDiv(n, source.unitsPerDay())*86400, 0).UTC().Date()
		if t.Kind == Year {
			return int64(year - 1970)
		}
		return int64(year-1970)*12 + int64(month-1)
	case Day:
		return floorDiv(n, source.unitsPerDay())
	case Hour:
		return int64(int32(floorDiv(n, source.unitsPerDay()/24)))
	}
	return n
}

// BucketBytes is a Bucket transform's Apply for a String, UUID, Fixed or Binary.
func (t Transform) BucketBytes(b []byte) int64 { return t.bucketOf(murmur3.Sum32(b)) }

// TruncateBytes is a Truncate transform's Apply for a String or Binary. It returns a prefix of b.
func (t Transform) TruncateBytes(source Kind, b []byte) []byte {
	return b[:prefixLength(source, b, t.Param)]
}

func (t Transform) bucketOf(hash uint32) int64 { return int64(hash&math.MaxInt32) % int64(t.Param) }

// prefixLength returns how many bytes the first width code points, or bytes, of b take.
func prefixLength[B []byte | string](kind Kind, b B, width int) int {
	if kind != String || len(b) <= width {
		return min(len(b), width)
	}
	for i := range len(b) {
		if b[i]&0xC0 != 0x80 {
			if width == 0 {
				return i
			}
			width--
		}
	}
	return len(b)
}

func (v Value) truncateDecimal(width int64) Value {
	remainder := floorMod(v.low, width)
	if v.high != v.low>>63 {
		remainder = new(big.Int).Mod(v.unscaled(), big.NewInt(width)).Int64()
	}
	return v.addToDecimal(-remainder)
}

func (v Value) addToDecimal(n int64) Value {
	low, carry := bits.Add64(uint64(v.low), uint64(n), 0)
	return DecimalValue(v.high+n>>63+int64(carry), low, v.Scale())
}

// SourceRange inverts t: every value of kind source whose transform lies
// between lower and upper lies between from and to, inclusive. A null end, in
// or out, is open. For truncated strings and binaries, to is longer than any
// one partition's prefix and need not be valid text.
func (t Transform) SourceRange(source Kind, lower, upper Value) (from, to Value) {
	switch {
	case !t.Accepts(source):
	case t.Kind == Identity, t.Kind == Day && source == Date:
		return lower, upper
	case t.Kind == Truncate:
		return t.untruncate(source, lower, upper)
	case t.Kind == Hour && mayBeWrappedHours(source, lower, upper):
	case t.Kind >= Year && t.Kind <= Hour:
		if !lower.IsNull() {
			period := lower.low
			if period <= 0 {
				// Old writers rounded times before 1970 up instead of down.
				period--
			}
			if start, ok := t.startOf(source, period); ok {
				from = IntValue(source, start)
			}
		}
		if next, ok := t.startOf(source, upper.low+1); ok && !upper.IsNull() {
			to = IntValue(source, next-1)
		}
	}
	return from, to
}

// mayBeWrappedHours reports whether some hours may stand for timestamps at the other end of time. A
// count of hours leaves 32 bits after about 245,000 years, and wraps around as it does in Java.
func mayBeWrappedHours(source Kind, lower, upper Value) bool {
	// Those that wrapped lie at least this far from 1970.
	nearest := 1<<32 - math.MaxInt64/(source.unitsPerDay()/24) - 1
	if nearest > math.MaxInt32 {
		return false
	}
	return lower.IsNull() || upper.IsNull() || lower.low <= -nearest || upper.low >= nearest
}

func (t Transform) untruncate(source Kind, lower, upper Value) (from, to Value) {
	width := int64(t.Param)
	switch source {
	case Decimal:
		if !upper.IsNull() {
			upper = upper.addToDecimal(width - 1)
		}
		return lower, upper
	case String, Binary:
		// The least text that is above everything with this prefix.
		end := []byte(upper.text)
		for len(end) > 0 && end[len(end)-1] == 0xFF {
			end = end[:len(end)-1]
		}
		if len(end) == 0 {
			return lower, Value{}
		}
		end[len(end)-1]++
		return lower, BytesValue(source, end)
	}
	// The topmost partitions may hold values that wrapped around from the
	// bottom, also when the column was still an int.
	mayHaveWrapped := upper.IsNull() || upper.low > math.MaxInt64-width ||
		upper.low > math.MaxInt32-width && lower.low <= math.MaxInt32
	if mayHaveWrapped {
		return Value{}, Value{}
	}
	return lower, IntValue(upper.kind, upper.low+width-1)
}

// startOf returns the first value of kind source in a year, month, day or hour.
func (t Transform) startOf(source Kind, period int64) (int64, bool) {
	if period != int64(int32(period)) {
		return 0, false
	}
	switch t.Kind {
	case Hour:
		return multiply(period, source.unitsPerDay()/24)
	case Year:
		period = time.Date(1970+int(period), 1, 1, 0, 0, 0, 0, time.UTC).Unix() / 86400
	case Month:
		period = time.Date(1970, time.Month(period+1), 1, 0, 0, 0, 0, time.UTC).Unix() / 86400
	}
	return multiply(period, source.unitsPerDay())
}

// Format returns a result of t as people read it: 2024-03 rather than 650.
func (t Transform) Format(v Value) string {
	switch {
	case v.IsNull():
	case t.Kind == Year:
		return fmt.Sprintf("%04d", 1970+v.low)
	case t.Kind == Month:
		return fmt.Sprintf("%04d-%02d", 1970+floorDiv(v.low, 12), 1+floorMod(v.low, 12))
	case t.Kind == Hour:
		return fmt.Sprintf("%s-%02d", formatDate(floorDiv(v.low, 24)), floorMod(v.low, 24))
	}
	return v.String()
}

func floorDiv(n, d int64) int64 {
	if n%d < 0 {
		return n/d - 1
	}
	return n / d
}

func floorMod(n, d int64) int64 {
	if n %= d; n < 0 {
		return n + d
	}
	return n
}
