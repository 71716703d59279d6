package files

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// exactDigits is how many digits a double always keeps, and printedDigits how many tell it from every other.
const (
	exactDigits   = 15
	printedDigits = 17
)

// extent is the room that some numerals need.
type extent struct {
	whole, scale int
	beyondDouble bool // a double would change the digits of one
}

// add takes a numeral that is written as a cast reads it.
func (e *extent) add(numeral string) {
	whole, scale := measure(numeral)
	e.whole, e.scale = max(e.whole, whole), max(e.scale, scale)
	if whole+scale > exactDigits && !e.beyondDouble {
		f, err := strconv.ParseFloat(numeral, 64)
		e.beyondDouble = err != nil || !keepsDigits(f, numeral)
	}
}

// cutExponent returns the parts of a numeral before and after its e.
func cutExponent(numeral string) (mantissa, exponent string) {
	for i := range len(numeral) {
		if numeral[i]|0x20 == 'e' {
			return numeral[:i], numeral[i+1:]
		}
	}
	return numeral, ""
}

// measure counts the digits before and after the point that a decimal would need. None holds NaN or infinity.
func measure(numeral string) (whole, scale int) {
	mantissa, exponent := cutExponent(numeral)
	before, after, _ := strings.Cut(strings.TrimLeft(mantissa, "-0"), ".")
	if countDigits(before) < len(before) {
		return vector.MaxPrecision + 1, 0
	}
	shift := 0
	if exponent != "" {
		shift, _ = strconv.Atoi(exponent) // out of range, it gives the nearest
	}
	return max(len(before)+shift, 0), max(len(after)-shift, 0)
}

// appendSignificant appends the digits of a numeral, from its first to its last that is not zero.
func appendSignificant(dst []byte, numeral string) []byte {
	mantissa, _ := cutExponent(numeral)
	for _, c := range []byte(strings.Trim(mantissa, "+-0.")) {
		if c != '.' {
			dst = append(dst, c)
		}
	}
	return dst
}

// keepsDigits reports whether a numeral is the double f, which is nearest to it, as programs print
// doubles: in the fewest digits, in 17, or with an exponent in any number.
func keepsDigits(f float64, numeral string) bool {
	const smallestNormal = 0x1p-1022
	if len(numeral) <= exactDigits && math.Abs(f) >= smallestNormal || math.IsNaN(f) || math.IsInf(f, 0) {
		return true
	}
	var room [3][32]byte
	if string(strconv.AppendFloat(room[1][:0], f, 'f', -1, 64)) == numeral { // the commonest case
		return true
	}
	written := appendSignificant(room[0][:0], numeral)
	printsSo := func(precision int) bool {
		printed := strconv.AppendFloat(room[1][:0], f, 'e', precision, 64)
		return string(appendSignificant(room[2][:0], borrow(printed))) == string(written)
	}
	if printsSo(-1) {
		return true
	}
	_, exponent := cutExponent(numeral)
	return (len(written) <= printedDigits || exponent != "") && printsSo(len(written)-1)
}

// holdsExactly reports whether a value, read from a numeral, has not been rounded.
func holdsExactly(value vector.Value, numeral string) bool {
	switch value.Type.Kind {
	case vector.Double:
		return keepsDigits(value.Float, numeral)
	case vector.Decimal:
		mantissa, _ := cutExponent(numeral)
		_, scale := measure(numeral)
		zeros := len(mantissa) - len(strings.TrimRight(mantissa, "0"))
		return scale-zeros <= value.Type.Scale
	}
	return true
}

// asWhole rewrites a whole number such as 1500.000 or 1e+05 as an integer, and leaves other text as it is.
func asWhole(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" && isLongInteger(whole) {
		return whole
	}
	const longest = 100
	if len(text) <= longest && isNumber(text) {
		if exact, ok := new(big.Rat).SetString(text); ok && exact.IsInt() {
			return exact.RatString()
		}
	}
	return text
}
