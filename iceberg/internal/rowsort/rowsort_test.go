package rowsort

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

func TestAgreesWithAComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	floats := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1e-300, -2.5, 7}
	makers := []func() vector.Value{
		func() vector.Value { return vector.BigIntValue(random.Int64N(5) - 2) },
		func() vector.Value { return vector.BigIntValue(int64(random.Uint64()) >> random.IntN(64)) },
		func() vector.Value { return vector.DoubleValue(floats[random.IntN(len(floats))]) },
		func() vector.Value { return vector.BoolValue(random.IntN(2) == 0) },
		func() vector.Value {
			return vector.StringValue(strings.Repeat("abcdefg", random.IntN(3)*random.IntN(8)) + "\x00\x00\xff"[:random.IntN(4)])
		},
		func() vector.Value {
			return vector.DecimalValue(vector.DecimalOf(38, 0), vector.Int128{Hi: random.Int64N(3) - 1, Lo: random.Uint64N(3)})
		},
	}
	for trial := range 150 {
		count := random.IntN(3000)
		keys := make([]Key, 1+random.IntN(3))
		for i := range keys {
			next, nullable := makers[random.IntN(len(makers))], random.IntN(2) == 0
			keys[i] = Key{Values: vector.New(next().Type), Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}
			for range count {
				if nullable && random.IntN(5) == 0 {
					keys[i].Values.AppendNull()
				} else {
					keys[i].Values.AppendValue(next())
				}
			}
		}
		got, want := Order(count, keys), slices.Clone(vector.Identity(count))
		if got == nil {
			got = vector.Identity(count)
		}
		slices.SortStableFunc(want, func(a, b int32) int { return Compare(keys, int(a), keys, int(b)) })
		if !slices.Equal(got, want) {
			t.Fatalf("trial %d: the orders differ", trial)
		}
	}
}
