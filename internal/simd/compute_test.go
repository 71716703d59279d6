package simd

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomInts(random *rand.Rand, n int) []int64 {
	values, shift := make([]int64, n), []int{0, 1, 31, 32, 33, 60}[random.IntN(6)]
	for i := range values {
		values[i] = int64(random.Uint64()) >> shift
	}
	return values
}

func TestArithmeticIsExactOrSaysSo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		n := random.IntN(20)
		a, b, out := randomInts(random, n), randomInts(random, n), make([]int64, n)
		if got, want := MagnitudeBits(a), bits.Len64(magnitudesPortable(a)); got != want {
			t.Fatalf("%v have %d bits, want %d", a, got, want)
		}
		exact := func(operation func(z, x, y *big.Int) *big.Int) bool {
			for i := range out {
				if operation(new(big.Int), big.NewInt(a[i]), big.NewInt(b[i])).Cmp(big.NewInt(out[i])) != 0 {
					return false
				}
			}
			return true
		}
		if Add(out, a, b, false) != exact((*big.Int).Add) || Add(out, a, b, true) != exact((*big.Int).Sub) ||
			addPortable(out, a, b, -1) != exact((*big.Int).Sub) || Multiply(out, a, b) && !exact((*big.Int).Mul) {
			t.Fatalf("%v and %v gave %v", a, b, out)
		}
	}
}

func TestSelectRangeEqualsItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		values := randomInts(random, 2+random.IntN(40))
		low, width := values[0], uint64(values[1]-values[0])
		got, want := SelectRange(make([]int32, len(values)), values, low, width), selectRangePortable(make([]int32, len(values)), values, low, width, 0, 0)
		if !slices.Equal(got, want) || len(got) < 2 || got[1] != 1 {
			t.Fatalf("%v: got %v, want %v", values, got, want)
		}
	}
}

func TestIndexEqualsTheLibrarys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(n, letters int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = 'a' + byte(random.IntN(letters))
		}
		return string(b)
	}
	for range 5000 {
		letters := 2 + random.IntN(6)
		if s, needle := text(random.IntN(300), letters), text(random.IntN(7), letters); Index(s, needle) != strings.Index(s, needle) {
			t.Fatalf("%q in %q is at %d, not %d", needle, s, strings.Index(s, needle), Index(s, needle))
		}
	}
}
