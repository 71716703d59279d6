package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

func randomInt(random *rand.Rand) Int {
	digits := random.IntN(vector.MaxPrecision + 1)
	x := Pow10(digits).Sub(Pow10(0))
	if random.IntN(4) > 0 {
		n := Int{Hi: random.Int64(), Lo: random.Uint64()}.Big()
		x, _ = vector.Int128FromBig(n.Mod(n, Pow10(digits).Big()))
	}
	return withSign(x, random.IntN(2) == 0)
}

// rounded relies on big.Rat, which rounds halves away from zero.
func rounded(numerator, denominator *big.Int) *big.Int {
	n, _ := new(big.Int).SetString(new(big.Rat).SetFrac(numerator, denominator).FloatString(0), 10)
	return n
}

func TestArithmeticAgreesWithBigNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b, n := randomInt(random), randomInt(random), random.IntN(45)
		check := func(operation string, want *big.Int) func(Int, bool) {
			return func(got Int, ok bool) {
				t.Helper()
				if fits := want.CmpAbs(bigPow10(vector.MaxPrecision)) < 0; ok != fits || ok && got.Big().Cmp(want) != 0 {
					t.Fatalf("%s(%v, %v, %d) = %v, %v; want %v", operation, a.Big(), b.Big(), n, got.Big(), ok, want)
				}
			}
		}
		product := new(big.Int).Mul(a.Big(), b.Big())
		check("Add", new(big.Int).Add(a.Big(), b.Big()))(Add(a, b))
		check("Mul", product)(Mul(a, b))
		check("MulRounded", rounded(product, bigPow10(n)))(MulRounded(a, b, n))
		check("Floor", new(big.Int).Div(a.Big(), bigPow10(n)))(Drop(a, n, Floor), true)
		if Sign(b) != 0 {
			quotient, remainder := QuoRem(a, b)
			check("Quo", new(big.Int).Quo(a.Big(), b.Big()))(quotient, true)
			check("Rem", new(big.Int).Rem(a.Big(), b.Big()))(remainder, true)
			check("Div", rounded(new(big.Int).Mul(a.Big(), bigPow10(n)), b.Big()))(Div(a, b, n))
		}
		scale := n % (vector.MaxPrecision + 1)
		exact := new(big.Rat).SetFrac(a.Big(), bigPow10(scale))
		text := string(Append(nil, a, scale))
		if nearest, _ := exact.Float64(); text != exact.FloatString(scale) || ToFloat(a, scale, 64) != nearest {
			t.Fatalf("%s is written %s, and is nearest to %v", exact.FloatString(scale), text, ToFloat(a, scale, 64))
		}
		parsed, err := Parse(text, 5)
		check("Parse", rounded(new(big.Int).Mul(a.Big(), bigPow10(5)), bigPow10(scale)))(parsed, err == nil)
	}
}
