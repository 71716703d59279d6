// Package decimal does exact arithmetic on the unscaled values of decimals of up to 38 digits.
// Functions that return a bool report with it whether the result has at most 38 digits.
package decimal

import (
	"math/big"
	"math/bits"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Int is an unscaled value.
type Int = vector.Int128

// MaxNarrowDigits is the most digits that always fit in an int64.
const MaxNarrowDigits = 18

var powers = func() (table [vector.MaxPrecision + 1]Int) {
	table[0].Lo = 1
	for i := 1; i < len(table); i++ {
		hi, lo := bits.Mul64(table[i-1].Lo, 10)
		table[i] = Int{Hi: table[i-1].Hi*10 + int64(hi), Lo: lo}
	}
	return table
}()

// Pow10 returns 10^n for n from 0 to 38.
func Pow10(n int) Int { return powers[n] }

// NarrowPow10 returns 10^n for n from 0 to 18.
func NarrowPow10(n int) int64 { return int64(powers[n].Lo) }

// Abs returns the magnitude of x.
func Abs(x Int) Int { return withSign(x, x.Hi < 0) }

// Sign returns -1, 0 or 1.
func Sign(x Int) int { return x.Compare(Int{}) }

func withSign(x Int, negative bool) Int {
	if negative {
		return x.Neg()
	}
	return x
}

// Fits reports whether x has at most precision digits.
func Fits(x Int, precision int) bool {
	x = Abs(x)
	return x.Hi >= 0 && x.Compare(powers[precision]) < 0
}

// Digits returns how many digits x has; zero has one.
func Digits(x Int) int {
	n := 1
	for n < vector.MaxPrecision && !Fits(x, n) {
		n++
	}
	return n
}

// Add returns a+b.
func Add(a, b Int) (Int, bool) {
	sum := a.Add(b)
	return sum, (sum.Hi^a.Hi)&(sum.Hi^b.Hi) >= 0 && Fits(sum, vector.MaxPrecision)
}

// Mul returns a×b.
func Mul(a, b Int) (Int, bool) {
	if a.IsInt64() && b.IsInt64() {
		return vector.MulInt64(int64(a.Lo), int64(b.Lo)), true
	}
	x, y := Abs(a), Abs(b)
	if y.Hi != 0 {
		x, y = y, x
	}
	carry, lo := bits.Mul64(x.Lo, y.Lo)
	over, hi := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, more := bits.Add64(hi, carry, 0)
	product := Int{Hi: int64(hi), Lo: lo}
	ok := y.Hi == 0 && over|more == 0 && product.Hi >= 0 && Fits(product, vector.MaxPrecision)
	return withSign(product, a.Hi^b.Hi < 0), ok
}

// MulRounded returns a×b without its last drop digits, rounded half away from zero.
func MulRounded(a, b Int, drop int) (Int, bool) {
	if product, ok := Mul(a, b); ok {
		return Drop(product, drop, HalfUp), true
	} else if drop == 0 {
		return Int{}, false
	}
	product := a.Big()
	return divideBig(product.Mul(product, b.Big()), bigPow10(drop))
}

// QuoRem divides a by b, which is not zero, as Go divides integers.
func QuoRem(a, b Int) (quotient, remainder Int) {
	x, y := Abs(a), Abs(b)
	if y.Hi == 0 {
		quotient.Hi = int64(uint64(x.Hi) / y.Lo)
		quotient.Lo, remainder.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	} else {
		// Dividing by the top 64 bits of y gives an estimate that is at most one too large.
		shift := uint(bits.LeadingZeros64(uint64(y.Hi)))
		estimate, _ := bits.Div64(uint64(x.Hi)>>1, x.Lo>>1|uint64(x.Hi)<<63, uint64(y.Hi)<<shift|y.Lo>>(64-shift))
		quotient.Lo = max(estimate>>(63-shift), 1) - 1
		hi, lo := bits.Mul64(y.Lo, quotient.Lo)
		remainder = x.Sub(Int{Hi: y.Hi*int64(quotient.Lo) + int64(hi), Lo: lo})
		if remainder.Hi < 0 || remainder.Compare(y) >= 0 {
			quotient.Lo++
			remainder = remainder.Sub(y)
		}
	}
	return withSign(quotient, a.Hi^b.Hi < 0), withSign(remainder, a.Hi < 0)
}

// Rounding says which way an inexact quotient goes.
type Rounding uint8

// The ways to round. HalfUp takes ties away from zero.
const (
	HalfUp Rounding = iota
	HalfEven
	TowardZero
	Floor
	Ceiling
)

func divide(a, b Int, mode Rounding) Int {
	quotient, remainder := QuoRem(a, b)
	if remainder == (Int{}) {
		return quotient
	}
	negative, away := a.Hi^b.Hi < 0, false
	remainder = Abs(remainder)
	switch half := remainder.Compare(Abs(b).Sub(remainder)); mode {
	case HalfUp:
		away = half >= 0
	case HalfEven:
		away = half > 0 || half == 0 && quotient.Lo&1 == 1
	case Floor:
		away = negative
	case Ceiling:
		away = !negative
	}
	if away {
		return quotient.Add(withSign(powers[0], negative))
	}
	return quotient
}

// Div returns a×10^shift÷b, rounded half away from zero. b is not zero.
func Div(a, b Int, shift int) (Int, bool) {
	if scaled, ok := Shift(a, shift); ok {
		return divide(scaled, b, HalfUp), true
	}
	scaled := a.Big()
	return divideBig(scaled.Mul(scaled, bigPow10(shift)), b.Big())
}

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func divideBig(a, b *big.Int) (Int, bool) {
	sign := int64(a.Sign() * b.Sign())
	quotient, remainder := a.QuoRem(a, b, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(b) >= 0 {
		quotient.Add(quotient, big.NewInt(sign))
	}
	x, ok := vector.Int128FromBig(quotient)
	return x, ok && Fits(x, vector.MaxPrecision)
}

// Shift returns x×10^n, for n of at least zero.
func Shift(x Int, n int) (Int, bool) {
	if n > vector.MaxPrecision {
		return x, x == Int{}
	}
	return Mul(x, powers[n])
}

// Drop returns x÷10^n, for n of at least zero.
func Drop(x Int, n int, mode Rounding) Int {
	switch {
	case n == 0:
		return x
	case n > vector.MaxPrecision:
		return divide(vector.Int128From(int64(Sign(x))), powers[1], mode)
	}
	return divide(x, powers[n], mode)
}

// Rescale changes the number of fraction digits, rounding half away from zero.
func Rescale(x Int, from, to int) (Int, bool) {
	if to < from {
		return Drop(x, from-to, HalfUp), true
	}
	return Shift(x, to-from)
}
