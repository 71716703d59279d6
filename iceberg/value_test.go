package iceberg

import (
	"encoding/hex"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustType(t testing.TB, name string) Type {
	t.Helper()
	typ, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func mustValue(t testing.TB, typeName, text string) Value {
	t.Helper()
	v, err := ValueFromJSON(mustType(t, typeName), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSingleValueForms(t *testing.T) {
	for _, c := range []struct{ typ, json, bytes string }{
		{"boolean", `true`, "01"},
		{"int", `-2`, "feffffff"},
		{"long", `9223372036854775807`, "ffffffffffffff7f"},
		{"float", `1.0`, "0000803f"},
		{"double", `-0.0`, "0000000000000080"},
		{"decimal(9,2)", `"14.20"`, "058c"},
		{"decimal(9,2)", `"-1.28"`, "80"},
		{"decimal(9,2)", `"1.28"`, "0080"},
		{"decimal(38,0)", `"-99999999999999999999999999999999999999"`, "b4c4b357a5793b85f675ddc000000001"},
		{"date", `"2017-11-16"`, "4e440000"},
		{"date", `"-0001-12-31"`, "5705f5ff"},
		{"time", `"00:00:01.000001"`, "41420f0000000000"},
		{"timestamp", `"1969-12-31T23:59:59.999999"`, "ffffffffffffffff"},
		{"timestamptz_ns", `"1970-01-01T00:00:00.000000001+00:00"`, "0100000000000000"},
		{"string", `"é"`, "c3a9"},
		{"uuid", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, "f79c3e09677c4bbda4793f349cb785e7"},
		{"fixed[4]", `"000102ff"`, "000102ff"},
	} {
		v := mustValue(t, c.typ, c.json)
		if got := string(v.JSON()); got != c.json {
			t.Errorf("%s %s: JSON is %s", c.typ, c.json, got)
		}
		b := v.AppendBytes(nil)
		if got := hex.EncodeToString(b); got != c.bytes {
			t.Errorf("%s %s: bytes are %s, want %s", c.typ, c.json, got, c.bytes)
		}
		if back, err := ValueFromBytes(mustType(t, c.typ), b); err != nil || back != v {
			t.Errorf("%s %s: read back as %v, %v", c.typ, c.json, back, err)
		}
	}
}

func TestInvalidValues(t *testing.T) {
	for _, c := range [][2]string{
		{"int", `2147483648`}, {"decimal(3,1)", `"100.0"`}, {"decimal(3,1)", `"0.01"`}, {"decimal(9,0)", `"1e999999999"`},
		{"date", `"2023-02-29"`}, {"timestamp_ns", `"9999-01-01T00:00:00"`}, {"fixed[2]", `"00"`}, {"variant", `1`},
	} {
		if v, err := ValueFromJSON(mustType(t, c[0]), []byte(c[1])); err == nil {
			t.Errorf("%s accepted %s as %v", c[0], c[1], v)
		}
	}
}

func TestBoundsFromBeforePromotion(t *testing.T) {
	for _, c := range [][4]string{
		{"int", `-7`, "long", `-7`},
		{"float", `0.5`, "double", `0.5`},
		{"date", `"1969-12-31"`, "timestamp", `"1969-12-31T00:00:00"`},
		{"date", `"2020-01-02"`, "timestamp_ns", `"2020-01-02T00:00:00"`},
	} {
		got, err := ValueFromBytes(mustType(t, c[2]), mustValue(t, c[0], c[1]).AppendBytes(nil))
		if want := mustValue(t, c[2], c[3]); err != nil || got != want {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestFloatOrder(t *testing.T) {
	ascending := []Value{{}, FloatValue(Double, math.Inf(-1)), FloatValue(Double, 0), FloatValue(Float, 1), FloatValue(Double, math.Inf(1)), FloatValue(Double, math.NaN())}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := a.Compare(b); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("%v compared with %v is %d", a, b, got)
			}
		}
	}
	if FloatValue(Double, math.Copysign(0, -1)).Compare(FloatValue(Double, 0)) != 0 {
		t.Error("-0 differs from +0")
	}
}

func TestNestedValue(t *testing.T) {
	typ := MapOf(1, Type{Kind: String}, 2, ListOf(3, Type{Kind: Int}, false), false)
	const text = `{"keys":["a","b"],"values":[[1,null],null]}`
	v, err := ValueFromJSON(typ, []byte(text))
	if err != nil || string(v.JSON()) != text {
		t.Fatalf("got %s, %v", v.JSON(), err)
	}
	if elements, _ := v.Elements(typ); len(elements) != 4 || elements[2] != StringValue("b") || !elements[3].IsNull() {
		t.Errorf("elements are %v", elements)
	}
}

// The hashes are those of the specification's Appendix B.
func TestBucketHashes(t *testing.T) {
	for _, c := range []struct {
		typ, json string
		hash      int32
	}{
		{"int", `34`, 2017239379},
		{"long", `34`, 2017239379},
		{"decimal(9,2)", `"14.20"`, -500754589},
		{"date", `"2017-11-16"`, -653330422},
		{"time", `"22:31:08"`, -662762989},
		{"timestamp", `"2017-11-16T22:31:08.000001"`, -1207196810},
		{"timestamptz", `"2017-11-16T14:31:08-08:00"`, -2047944441},
		{"timestamptz_ns", `"2017-11-16T14:31:08.000001001-08:00"`, -1207196810},
		{"string", `"iceberg"`, 1210000089},
		{"uuid", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, 1488055340},
		{"binary", `"00010203"`, -188683207},
	} {
		got := Transform{Kind: Bucket, Param: math.MaxInt32}.Apply(mustValue(t, c.typ, c.json))
		if want := int64(c.hash & math.MaxInt32); got.Int() != want {
			t.Errorf("%s %s: got %v, want %d", c.typ, c.json, got, want)
		}
	}
}

func TestTransforms(t *testing.T) {
	for _, c := range [][4]string{
		{"truncate[10]", "int", `-1`, "-10"},
		{"truncate[50]", "decimal(9,2)", `"10.65"`, "10.50"},
		{"truncate[7]", "decimal(38,0)", `"-100000000000000000000000000000"`, "-100000000000000000000000000002"},
		{"truncate[2]", "string", `"é😀x"`, "é😀"},
		{"truncate[3]", "binary", `"0102030405"`, "010203"},
		{"year", "date", `"1969-12-31"`, "1969"},
		{"month", "timestamp", `"1969-12-31T23:59:59.999999"`, "1969-12"},
		{"day", "timestamptz_ns", `"1969-12-31T23:59:59.999999999+00:00"`, "1969-12-31"},
		{"hour", "timestamp", `"2017-11-16T22:31:08"`, "2017-11-16-22"},
		{"void", "int", `1`, "null"},
	} {
		transform := ParseTransform(c[0])
		if got := transform.Format(transform.Apply(mustValue(t, c[1], c[2]))); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
	for _, text := range []string{"zorder", "bucket[0]", "bucket", "day[3]"} {
		if got := ParseTransform(text); got.Kind != UnknownTransform || got.String() != text {
			t.Errorf("%s parsed as %#v", text, got)
		}
	}
}

func TestTransformsDoNotAllocate(t *testing.T) {
	text, micros := []byte("iceberg"), time.Now().UnixMicro()
	bucket, month := ParseTransform("bucket[16]"), ParseTransform("month")
	if n := testing.AllocsPerRun(10, func() {
		bucket.ApplyInt(Long, 34)
		bucket.BucketBytes(text)
		bucket.Apply(DecimalValue(0, 1420, 2))
		month.ApplyInt(Timestamp, micros)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestSourceRangeHoldsItsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]Kind{Int, Long, Date, Timestamp, TimestampNs, Decimal, String, Binary}).Draw(t, "kind")
		transform := Transform{Kind: TransformKind(rapid.IntRange(int(Truncate), int(Hour)).Draw(t, "transform")), Param: rapid.IntRange(1, 1000).Draw(t, "width")}
		if !transform.Accepts(kind) {
			transform.Kind = Identity
		}
		draw := func() Value {
			switch kind {
			case Int, Date:
				return IntValue(kind, int64(rapid.Int32().Draw(t, "n")))
			case Timestamp:
				return IntValue(kind, rapid.Int64Range(-1<<60, 1<<60).Draw(t, "n"))
			case Decimal:
				return DecimalValue(rapid.Int64Range(-9, 9).Draw(t, "high"), rapid.Uint64().Draw(t, "low"), 2)
			case String:
				return StringValue(rapid.String().Draw(t, "s"))
			case Binary:
				return BytesValue(kind, rapid.SliceOf(rapid.Byte()).Draw(t, "b"))
			}
			return IntValue(kind, rapid.Int64().Draw(t, "n"))
		}
		a, b := draw(), draw()
		lower, upper := transform.Apply(a), transform.Apply(b)
		if lower.Compare(upper) > 0 {
			lower, upper = upper, lower
		}
		from, to := transform.SourceRange(kind, lower, upper)
		for _, v := range []Value{a, b} {
			if v.Compare(from) < 0 || !to.IsNull() && v.Compare(to) > 0 {
				t.Fatalf("%v is outside [%v, %v]", v, from, to)
			}
		}
	})
}
