package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomCodes(r *rand.Rand, n int, limit int32) []int32 {
	codes := make([]int32, n)
	for i := range codes {
		codes[i] = r.Int32N(limit)
	}
	return codes
}

func TestUnpackReadsEachBit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := range uint(33) {
		for range 50 {
			first, want := r.IntN(20), make([]int32, r.IntN(200))
			data := make([]byte, (uint(first+len(want))*width+7)/8+uint(r.IntN(2)*40))
			for i := range data {
				data[i] = byte(r.Uint32())
			}
			for i := range want {
				for b := range width {
					bit := uint(first+i)*width + b
					want[i] |= int32(data[bit/8]>>(bit%8)&1) << b
				}
			}
			for name, unpack := range map[string]func([]int32, []byte, int, uint){"native": Unpack, "portable": unpackPortable} {
				got := make([]int32, len(want)+8)
				if unpack(got[:len(want)], data, first, width); !slices.Equal(got, append(want, make([]int32, 8)...)) {
					t.Fatalf("%s, width %d, from %d:\n got %v\nwant %v", name, width, first, got, want)
				}
			}
		}
	}
}

func TestLargestAndFill(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for n := 1; n < 70; n++ {
		codes := randomCodes(r, n, 1000)
		if got, want := Largest(codes), uint32(slices.Max(codes)); got != want || largestPortable(codes) != want {
			t.Errorf("Largest(%v) = %d", codes, got)
		}
		if codes[r.IntN(n)] = -1; Largest(codes) != 1<<32-1 {
			t.Errorf("Largest(%v) missed the negative code", codes)
		}
		for _, fill := range []func([]int32, int32){Fill, fillPortable} {
			got := make([]int32, n+2)
			if fill(got[1:n+1], 7); !slices.Equal(got, slices.Concat([]int32{0}, slices.Repeat([]int32{7}, n), []int32{0})) {
				t.Errorf("filled %d: %v", n, got)
			}
		}
	}
}

func TestGather(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	from := []int64{5, 6, 7, 1 << 40}
	for n := range 70 {
		rows, got := randomCodes(r, n, 4), make([]int64, n)
		Gather(got, from, rows)
		for i, row := range rows {
			if got[i] != from[row] {
				t.Fatalf("Gather(%v) = %v", rows, got)
			}
		}
	}
	defer func() {
		if recover() == nil {
			t.Error("a row out of range was read")
		}
	}()
	Gather(make([]int64, 64), from, append([]int32{4}, make([]int32, 63)...))
}

func TestOverrideAndSelect(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for n := range 200 {
		flags, where, value := make([]bool, n), make([]bool, n), n%3 == 0
		var want []int32
		for i := range flags {
			if flags[i], where[i] = r.IntN(2) == 0, r.IntN(4) == 0; where[i] && value || !where[i] && flags[i] {
				want = append(want, int32(i))
			}
		}
		Override(flags, where, value)
		for _, got := range [][]int32{Select(make([]int32, n), flags), selectPortable(make([]int32, n), flags, 0, 0)} {
			if !slices.Equal(got, want) {
				t.Fatalf("%d flags:\n got %v\nwant %v", n, got, want)
			}
		}
	}
}

func TestSpread(t *testing.T) {
	t.Run("16", testSpread[int16])
	t.Run("32", testSpread[int32])
	t.Run("64", testSpread[int64])
}

func testSpread[T int16 | int32 | int64](t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for n := range 400 {
		nulls, density, space := make([]bool, n/4), []float64{0, 0.1, 0.8, 1}[n%4], slices.Repeat([]T{-1}, n)
		values := space[:0]
		for i := range nulls {
			if nulls[i] = r.Float64() < density; !nulls[i] {
				values = append(values, T(i)*0x0101+1)
			}
		}
		portable := slices.Clone(space[:len(nulls)])
		spreadPortable(portable, nulls, 0, len(values))
		for _, got := range [][]T{Spread(values, nulls), portable} {
			for i, null := range nulls {
				if got[i] < 0 || !null && got[i] != T(i)*0x0101+1 {
					t.Fatalf("%v gave %v", nulls, got)
				}
			}
		}
	}
}
