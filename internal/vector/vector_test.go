package vector_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

var types = []*vector.Type{
	vector.NullType, vector.BooleanType, vector.BigIntType, vector.DoubleType, vector.DecimalOf(38, 2), vector.IntervalType, vector.StringType,
	vector.ListOf(vector.ListOf(vector.StringType)),
	vector.MapOf(vector.StringType, vector.DecimalOf(38, 0)),
	vector.StructOf(vector.Field{Name: "a", Type: vector.BigIntType}, vector.Field{Name: "b", Type: vector.ListOf(vector.BooleanType)}),
}

func randomValue(r *rand.Rand, t *vector.Type, nullable bool) vector.Value {
	if t.Kind == vector.Null || nullable && r.IntN(4) == 0 {
		return vector.NullOf(t)
	}
	x := vector.Value{Type: t}
	switch t.Layout() {
	case vector.BoolLayout:
		x.Bool = r.IntN(2) == 0
	case vector.IntLayout:
		if x = vector.IntValue(t, r.Int64N(9)-4); t.Kind == vector.Decimal && r.IntN(8) == 0 {
			x.High = r.Int64N(9) - 4
		}
	case vector.FloatLayout:
		x.Float = []float64{math.NaN(), math.Copysign(0, -1), 0, 1, math.Inf(1)}[r.IntN(5)]
	case vector.PeriodLayout:
		x.Period = vector.Period{Months: r.Int32N(2), Days: 30 * r.Int32N(2)}
	case vector.BytesLayout:
		x.Text = strings.Repeat(string(rune('a'+r.IntN(3))), r.IntN(4))
	default:
		rounds := 1
		if t.Kind != vector.Struct {
			rounds = r.IntN(3)
		}
		for range rounds {
			for _, field := range t.Fields {
				x.Items = append(x.Items, randomValue(r, field.Type, true))
			}
		}
	}
	return x
}

// randomVector returns a vector in any form, and the values that it holds.
func randomVector(r *rand.Rand, t *vector.Type, n int) (*vector.Vector, []vector.Value) {
	v, values := vector.New(t), make([]vector.Value, n)
	switch form := r.IntN(3); {
	case form == 0:
		value := randomValue(r, t, true)
		v.SetConstant(value, n)
		for i := range values {
			values[i] = value
		}
	case form == 1 && t.Kind != vector.Null:
		dict := vector.New(t)
		entries := []vector.Value{randomValue(r, t, false), randomValue(r, t, false)}
		dict.AppendValue(entries[0])
		dict.AppendValue(entries[1])
		v.SetDictionary(dict, vector.NewDictID(), n)
		for i := range values {
			v.Codes[i] = r.Int32N(2)
			if values[i] = entries[v.Codes[i]]; r.IntN(4) == 0 {
				v.SetNull(i)
				values[i] = vector.NullOf(t)
			}
		}
	default:
		for i := range values {
			values[i] = randomValue(r, t, true)
			v.AppendValue(values[i])
		}
	}
	return v, values
}

func TestOperationsAgreeWithSlicesOfValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	reused := new(vector.Vector) // shared by all types and forms, as operators share their scratch
	for range 3000 {
		kind := types[r.IntN(len(types))]
		v, values := randomVector(r, kind, 1+r.IntN(300))
		check := func(what string, got *vector.Vector, want []vector.Value) {
			t.Helper()
			for i := range max(got.Len, len(want)) {
				if got.Len != len(want) || !got.Value(i).Identical(want[i]) {
					t.Fatalf("%s of %s in form %d: row %d differs", what, kind, v.Form, i)
				}
			}
		}
		var rows []int32
		var picked []vector.Value
		for range r.IntN(300) {
			rows = append(rows, r.Int32N(int32(v.Len)))
			picked = append(picked, values[rows[len(rows)-1]])
		}
		reused.Gather(v, rows)
		check("Gather", reused, picked)
		check("Flat", v.Flat(reused), values)
		check("Slice", v.Slice(v.Len/2, v.Len), values[v.Len/2:])

		reused.Reset(kind)
		other, more := randomVector(r, kind, r.IntN(5))
		reused.Append(other)
		reused.AppendRows(v, rows)
		reused.Append(other)
		check("Append", reused, append(append(more[:len(more):len(more)], picked...), more...))

		scattered, want := v.Clone(), append([]vector.Value(nil), values...)
		source, replacements := randomVector(r, kind, len(rows))
		scattered.Scatter(source, rows)
		for i, row := range rows {
			want[row] = replacements[i]
		}
		check("Scatter", scattered, want)
		check("the source of them all", v, values)

		i, j := r.IntN(v.Len), r.IntN(v.Len)
		if vector.Compare(v, i, scattered, j) != values[i].Compare(want[j]) {
			t.Fatalf("rows and values of %s compare differently", kind)
		}
	}
}

func TestFloatsAreTotallyOrdered(t *testing.T) {
	ranks := [][]float64{{math.Inf(-1)}, {-1}, {math.Copysign(0, -1), 0}, {math.Inf(1)}, {math.NaN(), -math.NaN()}}
	for i, lows := range ranks {
		for j, highs := range ranks {
			if got := vector.CompareFloats(lows[0], highs[len(highs)-1]); got != min(max(i-j, -1), 1) {
				t.Errorf("%v against %v gives %d", lows, highs, got)
			}
		}
	}
}

func TestProductsMatchBigIntegers(t *testing.T) {
	edges := []int64{math.MinInt64, math.MinInt64 + 1, -3, -1, 0, 1, 1 << 32, math.MaxInt64}
	for _, a := range edges {
		for _, b := range edges {
			product, want := vector.MulInt64(a, b), new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
			encoded := product.Bytes()
			if decoded, ok := vector.Int128FromBytes(encoded[:]); !ok || decoded.Big().Cmp(want) != 0 {
				t.Errorf("%d × %d = %v, want %v", a, b, decoded.Big(), want)
			}
		}
	}
}
