package function

import (
	"math"

	"github.com/icebergsql/icebergsql/internal/function/internal/decimal"
	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// castNumber converts among booleans and numbers, and sets what the cast promises.
func castNumber(f *Scalar, from, to *vector.Type) implementation {
	f.Increasing = to.Kind != vector.Boolean
	switch {
	case to.Kind == vector.Boolean:
		f.Total = true
		return perRow(func(r *row) error {
			if from.Kind.IsFloat() {
				return r.setBool(r.float(0) != 0)
			}
			return r.setBool(r.exact(0) != vector.Int128{})
		})
	case from.Kind == vector.Boolean:
		f.Total, f.Injective = to.Kind != vector.Decimal || wholeDigits(to) > 0, true
		return perRow(func(r *row) error { return r.setNumber(vector.Int128From(oneIf(r.bool(0))), 0) })
	case from.Kind.IsFloat():
		return perRow(castFromFloat)
	case to.Kind.IsFloat():
		f.Total = true
		f.Injective = to.Kind == vector.Double && wholeDigits(from)+from.Scale <= 15
		return accelerated(exactToDouble, castExact)
	}
	f.Injective = to.Scale >= from.Scale
	needed, room := wholeDigits(from), wholeDigits(to)
	if !f.Injective {
		needed++ // rounding can carry
	}
	if to.Kind.IsInteger() {
		room-- // not every number of that many digits fits
	}
	f.Total = needed <= room
	return accelerated(rescaleNarrow, castExact)
}

func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func castExact(r *row) error { return r.setNumber(r.exact(0), r.f.Args[0].Scale) }

// setNumber stores an unscaled value in a result of any numeric type.
func (r *row) setNumber(x vector.Int128, scale int) error {
	to := r.f.Result
	if to.Kind.IsFloat() {
		return r.setFloat(decimal.ToFloat(x, scale, floatBits(to.Kind)))
	}
	y, ok := decimal.Rescale(x, scale, to.Scale)
	var err error
	if to.Kind == vector.Decimal {
		err = r.setExact(y, ok)
	} else {
		err = r.setChecked(int64(y.Lo), y.IsInt64())
	}
	if err != nil {
		return unreadable(string(decimal.Append(nil, x, scale)), to, errOutOfRange)
	}
	return nil
}

func castFromFloat(r *row) error {
	f, bitSize := r.float(0), floatBits(r.kind(0))
	var err error
	switch to := r.f.Result; to.Kind {
	case vector.Float:
		if narrow := float64(float32(f)); isFinite(narrow) == isFinite(f) && (narrow != 0 || f == 0) {
			return r.setFloat(narrow)
		}
		err = errOutOfRange
	case vector.Decimal:
		err = r.setExact(decimal.FromFloat(f, to.Scale, bitSize))
	default:
		err = r.setChecked(floatToInt(math.RoundToEven(f)))
	}
	if err != nil {
		return unreadable(string(appendFloat(nil, f, bitSize)), r.f.Result, errOutOfRange)
	}
	return nil
}

func floatToInt(whole float64) (int64, bool) { return int64(whole), whole >= -(1<<63) && whole < 1<<63 }

func exactToDouble(args []*vector.Vector, out *vector.Vector) bool {
	in, scale := args[0], args[0].Type.Scale
	if in.IsWide() || out.Type.Kind != vector.Double || scale > decimal.ExactFloatScale {
		return false
	}
	values := in.Ints[:len(out.Floats)]
	if scale == 0 {
		for i, n := range values {
			out.Floats[i] = float64(n)
		}
		return true
	}
	divisor := math.Pow10(scale)
	for i, n := range values {
		out.Floats[i] = float64(n) / divisor
	}
	return simd.MagnitudeBits(values) < decimal.ExactFloatBits
}

// rescaleNarrow casts among integers and decimals when no fraction digit is lost.
func rescaleNarrow(args []*vector.Vector, out *vector.Vector) bool {
	in, to := args[0], out.Type
	shift := to.Scale - in.Type.Scale
	if in.IsWide() || shift < 0 || shift > decimal.MaxNarrowDigits || !scaleInts(in.Ints, out.Ints, decimal.NarrowPow10(shift)) {
		return false
	}
	if to.Kind != vector.Decimal {
		return fitsResult(out)
	}
	return to.Precision > decimal.MaxNarrowDigits || wholeDigits(in.Type) <= wholeDigits(to) ||
		uint64(1)<<simd.MagnitudeBits(out.Ints) < uint64(decimal.NarrowPow10(to.Precision))
}
