package files

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

func countDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// wholePart counts the digits after an optional minus. With a leading zero, as codes have, it counts -1.
func wholePart(s string) (digits int, rest string) {
	s = strings.TrimPrefix(s, "-")
	if digits = countDigits(s); digits > 1 && s[0] == '0' {
		return -1, s
	}
	return digits, s[digits:]
}

func isInteger(s string) bool {
	digits, rest := wholePart(s)
	if digits > 18 && rest == "" {
		_, err := strconv.ParseInt(s, 10, 64)
		return err == nil
	}
	return digits > 0 && rest == ""
}

func isLongInteger(s string) bool {
	digits, rest := wholePart(s)
	return digits > 0 && digits <= vector.MaxPrecision && rest == ""
}

func isNumber(s string) bool {
	whole, rest := wholePart(s)
	switch {
	case whole < 0:
		return false
	case rest == "":
		return whole > 0 && whole <= exactDigits
	case whole == 0 && (s == "NaN" || s == "nan" || strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity")):
		return true
	}
	fraction := 0
	if rest[0] == '.' {
		fraction = countDigits(rest[1:])
		rest = rest[1+fraction:]
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(rest[1:])
		return whole+fraction > 0 && err == nil && max(exponent, -exponent)+whole < 310
	}
	return whole+fraction > 0 && rest == "" && whole < 300
}

// localNumber is the notation with a decimal separator and optional thousands separators, of what
// isStandard accepts once it is rewritten.
func localNumber(t *vector.Type, point byte, isStandard func(string) bool) notation {
	return notation{
		t: t, point: point,
		fits: func(s string) bool {
			if point == '.' && isStandard(s) && !strings.Contains(s, ",") {
				return true
			}
			plain, ok := appendStandardNumber(make([]byte, 0, len(s)), s, point)
			return ok && isStandard(borrow(plain)) && !isAddress(s)
		},
	}
}

// anyNumber is the notation of a column whose type is given, which alone judges the digits.
func anyNumber(point byte) *notation {
	return &notation{point: point, fits: func(s string) bool {
		var room [48]byte
		_, ok := appendStandardNumber(room[:0], s, point)
		return ok
	}}
}

// readsTwoWays reports whether a text is like 1.234 or 1,234, which is a fraction or a thousand.
func readsTwoWays(s string) bool {
	s = strings.TrimPrefix(strings.TrimPrefix(s, "-"), "\u2212")
	digits := countDigits(s)
	return digits >= 1 && digits <= 3 && s[0] != '0' && len(s) == digits+len(".234") &&
		(s[digits] == '.' || s[digits] == ',') && countDigits(s[digits+1:]) == 3
}

// hasBareExponent reports whether a text is like 12E3, with neither a point nor a sign.
func hasBareExponent(s string) bool {
	digits := countDigits(s)
	return digits > 0 && digits+1 < len(s) && s[digits]|0x20 == 'e' && digits+1+countDigits(s[digits+1:]) == len(s)
}

// isAddress tells 192.168.100.200 from a number.
func isAddress(s string) bool {
	if strings.Count(s, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(s)
	return err == nil
}

// appendStandardNumber drops the thousands separators of s, and writes its decimal separator as a
// point. It fails if a point or comma stands where neither belongs.
func appendStandardNumber(dst []byte, s string, point byte) (_ []byte, ok bool) {
	other := ","
	if point == ',' {
		other = "."
	}
	if unsigned, ok := strings.CutPrefix(s, "\u2212"); ok { // the minus of Nordic locales
		dst, s = append(dst, '-'), unsigned
	}
	digits, rest := wholePart(s)
	dst = append(dst, s[:len(s)-len(rest)]...)
	if digits >= 1 && digits <= 3 && s[len(s)-len(rest)-digits] != '0' {
		for _, separator := range [...]string{other, " ", "\u00a0", "\u202f", "'", "’"} {
			before := len(rest)
			for strings.HasPrefix(rest, separator) && countDigits(rest[len(separator):]) == 3 {
				dst, rest = append(dst, rest[len(separator):][:3]...), rest[len(separator)+3:]
			}
			if len(rest) < before {
				break
			}
		}
	}
	whole, fraction, found := strings.Cut(rest, string(point))
	if dst = append(dst, whole...); found {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst, !strings.Contains(rest, other)
}
