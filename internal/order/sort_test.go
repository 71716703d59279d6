package order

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
		count, threads := random.IntN(3000), 1+trial%2
		if trial == 1 {
			count = cachedRows + 5000 // so that it is split
		}
		batch := &vector.Batch{Len: count}
		keys := make([]Key, 1+random.IntN(3))
		for i := range keys {
			next, nullable := makers[random.IntN(len(makers))], random.IntN(2) == 0
			keys[i] = Key{Column: i, Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}
			values := vector.New(next().Type)
			batch.Columns = append(batch.Columns, values)
			for range count {
				if nullable && random.IntN(5) == 0 {
					values.AppendNull()
				} else {
					values.AppendValue(next())
				}
			}
		}
		got, err := new(Sorter).Sort(t.Context(), batch, keys, threads)
		if err != nil {
			t.Fatal(err)
		}
		want := slices.Clone(vector.Identity(count))
		slices.SortStableFunc(want, func(a, b int32) int { return Compare(keys, batch, int(a), batch, int(b)) })
		if !slices.Equal(got, want) {
			t.Fatalf("trial %d: the orders differ", trial)
		}
	}
}
