package function

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func update(t *testing.T, a Accumulator, groups []int32, columns []*vector.Vector, from, to int) {
	t.Helper()
	batch := (&vector.Batch{Columns: columns}).Slice(from, to)
	if groups != nil {
		groups = groups[from:to]
	}
	if err := a.Update(groups, batch.Columns, to-from); err != nil {
		t.Fatal(err)
	}
}

// inPieces aggregates each piece of the rows apart, and merges their exported states.
func inPieces(t *testing.T, f *Aggregate, c call, groups []int32, groupCount int, cuts []int) (*vector.Vector, error) {
	t.Helper()
	merged, piece := f.New(nil), f.New(nil)
	merged.Grow(groupCount)
	state := vector.NewBatch(f.State).Columns
	for i := 1; i < len(cuts); i++ {
		piece.Reset()
		piece.Grow(groupCount)
		update(t, piece, groups, c.columns, cuts[i-1], cuts[i])
		piece.Export(vector.Identity(groupCount), state)
		if err := merged.Merge(vector.Identity(groupCount), state); err != nil {
			t.Fatal(err)
		}
	}
	out := new(vector.Vector)
	return out, merged.Finish(vector.Identity(groupCount), out)
}

// ordinary drops the floats at which the order of operations decides between overflow and NaN.
func ordinary(values [][]vector.Value) [][]vector.Value {
	for i := range values {
		values[i] = slices.DeleteFunc(values[i], func(x vector.Value) bool {
			return !(math.Abs(x.Float) < 100) || x.Float != 0 && math.Abs(x.Float) < 0.1 || max(x.Period.Micros, -int64(x.Period.Days), int64(x.Period.Months)) > 1e9
		})
	}
	return values
}

func TestMergedPiecesEqualOnePass(t *testing.T) {
	const rows, groupCount = 60, 4
	values := ordinary(sampleValues(t))
	for _, s := range aggregateSections() {
		for _, e := range s.entries {
			name := strings.Fields(e.names)[0]
			t.Run(name, func(t *testing.T) {
				random, ran := rand.New(rand.NewPCG(3, 4)), 0
				for attempt := 0; attempt < 5000 && ran < *rounds*len(e.forms); attempt++ {
					args, choices := randomArgs(random, parseSignature(e.forms[attempt%len(e.forms)].signature), values)
					f, err := ResolveAggregate(name, args)
					if err != nil {
						continue
					}
					c, ok := randomCall(random, args, choices, f.Args, rows, nil)
					if !ok {
						continue
					}
					var groups []int32
					for i := 0; ran%2 == 0 && i < rows; i++ {
						groups = append(groups, random.Int32N(groupCount-1)) // the last group stays empty
					}
					ran++
					whole, want := f.New(nil), new(vector.Vector)
					whole.Grow(groupCount)
					update(t, whole, groups, c.columns, 0, rows)
					wantErr := whole.Finish(vector.Identity(groupCount), want)
					got, err := inPieces(t, f, c, groups, groupCount, []int{0, 0, 1, 2, 30, 31, rows})
					if (err == nil) != (wantErr == nil) {
						t.Fatalf("%v: errors %v and %v", f.Args, err, wantErr)
					}
					for g := 0; g < groupCount && err == nil; g++ {
						if x, y := got.Value(g), want.Value(g); !sameValue(x, y) && !(x.Type.Kind.IsFloat() && x.Null == y.Null && math.Abs(x.Float-y.Float) < 1e-9*(1+math.Abs(y.Float))) {
							t.Fatalf("%v: group %d is %s in pieces, and %s in one pass", f.Args, g, FormatLiteral(x), FormatLiteral(y))
						}
					}
				}
				if ran == 0 {
					t.Fatal("no sample fits any form")
				}
			})
		}
	}
}

func TestSumSurvivesOverflowOnTheWay(t *testing.T) {
	f, _ := ResolveAggregate("sum", ArgsOf(vector.BigIntType))
	v := &vector.Vector{Type: vector.BigIntType, Len: 5, Ints: []int64{math.MaxInt64, math.MaxInt64, 7, math.MinInt64, math.MinInt64}}
	for _, groups := range [][]int32{nil, make([]int32, 5)} {
		c := call{columns: []*vector.Vector{v}}
		if got, err := inPieces(t, f, c, groups, 1, []int{0, 3, 5}); err != nil || got.Ints[0] != 5 {
			t.Errorf("sum = %v, %v; want 5", got.Ints, err)
		}
		if _, err := inPieces(t, f, c, groups, 1, []int{0, 3}); sqlerr.CodeOf(err) != sqlerr.NumericOutOfRange {
			t.Errorf("a sum beyond 64 bits gave %v", err)
		}
	}
}

func TestApproximateCountIsClose(t *testing.T) {
	f, _ := ResolveAggregate("approx_count_distinct", ArgsOf(vector.BigIntType))
	for _, distinct := range []int{1, 1024, 1025, 10_000, 45_000, 300_000} {
		v := vector.New(vector.BigIntType)
		for i := range 2 * distinct {
			v.AppendValue(vector.BigIntValue(int64(i % distinct)))
		}
		got, err := inPieces(t, f, call{columns: []*vector.Vector{v}}, nil, 1, []int{0, 1, distinct/2 + 1, 2 * distinct})
		if miss := math.Abs(float64(got.Ints[0])/float64(distinct) - 1); err != nil || miss > 0.025 || distinct <= mostHashes && miss > 0 {
			t.Errorf("%d distinct values counted as %d, %v", distinct, got.Ints[0], err)
		}
	}
}

func TestFewGroupsAreSummedExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		n, groupCount, shift := 100+random.IntN(2000), 1+random.IntN(34), 20+random.IntN(10)
		groups, values, want, got := make([]int32, n), make([]int64, n), make([]exactSum, groupCount), make([]exactSum, groupCount)
		for i := range values {
			groups[i], values[i] = random.Int32N(int32(groupCount)), int64(random.Uint64()|uint64(n)<<63)>>shift
			want[groups[i]].low += values[i]
			want[groups[i]].count++
		}
		exactFold(nil).update(got, groups, []*vector.Vector{{Ints: values}})
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
