package function

import (
	"math"
	"math/bits"

	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// The loops of integer arithmetic. Each reports whether it is sure that nothing overflowed.

func addInts(a, b, out []int64) bool      { return simd.Add(out, a, b, false) }
func subtractInts(a, b, out []int64) bool { return simd.Add(out, a, b, true) }
func multiplyInts(a, b, out []int64) bool { return simd.Multiply(out, a, b) }

// scaleInts multiplies by a positive factor.
func scaleInts(in, out []int64, factor int64) bool {
	in = in[:len(out)]
	if simd.MagnitudeBits(in)+bits.Len64(uint64(factor)) > 63 {
		return false
	}
	for i, n := range in {
		out[i] = n * factor
	}
	return true
}

func divideInts(a, b, out []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if uint64(b[i]+1) <= 1 { // 0 or -1
			return false
		}
		out[i] = a[i] / b[i]
	}
	return true
}

func remainderInts(a, b, out []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if b[i] == 0 {
			return false
		}
		out[i] = a[i] % b[i]
	}
	return true
}

// fitsResult reports whether out's values fit its type, where that has 32 bits.
func fitsResult(out *vector.Vector) bool {
	return out.Type.Kind != vector.Integer && out.Type.Kind != vector.Date || simd.MagnitudeBits(out.Ints) <= 31
}

// overInts makes a loop of integer arithmetic serve integers, dates, and decimals that fit in 64 bits.
func overInts(compute func(a, b, out []int64) bool) loop {
	return func(args []*vector.Vector, out *vector.Vector) bool {
		return !args[0].IsWide() && !args[1].IsWide() && compute(args[0].Ints, args[1].Ints, out.Ints) && fitsResult(out)
	}
}

// overFloats makes a loop that leaves infinities and NaNs to the rowFunc.
func overFloats(operator byte) loop {
	return func(args []*vector.Vector, out *vector.Vector) bool {
		results := out.Floats
		a, b := args[0].Floats[:len(results)], args[1].Floats[:len(results)]
		switch operator {
		case '+':
			for i := range results {
				results[i] = a[i] + b[i]
			}
		case '-':
			for i := range results {
				results[i] = a[i] - b[i]
			}
		case '*':
			for i := range results {
				results[i] = a[i] * b[i]
			}
		case '/':
			for i := range results {
				results[i] = a[i] / b[i]
			}
		}
		if out.Type.Kind == vector.Float {
			for i, f := range results {
				results[i] = float64(float32(f))
			}
		}
		return allFinite(results)
	}
}

func allFinite(values []float64) bool {
	const exponentMask, exponentOne = 0x7ff << 52, 1 << 52
	var carried uint64 // only the greatest exponent carries into the sign bit
	for _, f := range values {
		carried |= math.Float64bits(f)&exponentMask + exponentOne
	}
	return carried>>63 == 0
}
