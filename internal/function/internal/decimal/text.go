package decimal

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// The ways in which reading a decimal fails.
var (
	ErrSyntax = errors.New("not a number")
	ErrRange  = errors.New("more than 38 digits")
)

// Append writes x with exactly scale fraction digits.
func Append(dst []byte, x Int, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	var buffer [vector.MaxPrecision + 2]byte
	first := len(buffer)
	for x.Hi != 0 {
		var low Int
		x, low = QuoRem(x, powers[MaxNarrowDigits])
		for range MaxNarrowDigits {
			first--
			buffer[first], low.Lo = byte('0'+low.Lo%10), low.Lo/10
		}
	}
	point := len(buffer) - scale
	for n := x.Lo; n != 0 || first >= point; n /= 10 {
		first--
		buffer[first] = byte('0' + n%10)
	}
	dst = append(dst, buffer[first:point]...)
	if scale > 0 {
		dst = append(append(dst, '.'), buffer[point:]...)
	}
	return dst
}

// numeral is a number taken apart: its digits are whole then fraction, times 10^exponent.
type numeral struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func leadingDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return s[:n], s[n:]
}

func scan(s string) (n numeral, ok bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		n.negative, s = s[0] == '-', s[1:]
	}
	n.whole, s = leadingDigits(s)
	if strings.HasPrefix(s, ".") {
		n.fraction, s = leadingDigits(s[1:])
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(s[1:], 10, 24)
		if err != nil {
			return n, false
		}
		n.exponent, s = int(exponent), ""
	}
	return n, s == "" && len(n.whole)+len(n.fraction) > 0
}

func (n numeral) digit(i int) uint64 {
	if i < len(n.whole) {
		return uint64(n.whole[i] - '0')
	}
	return uint64(n.fraction[i-len(n.whole)] - '0')
}

func (n numeral) unscaled(scale int) (Int, error) {
	count, kept := len(n.whole)+len(n.fraction), len(n.whole)+n.exponent+scale
	var x Int
	ok := true
	for i := 0; i < min(count, kept) && ok; i++ {
		if i < MaxNarrowDigits {
			x.Lo = x.Lo*10 + n.digit(i)
		} else {
			x, ok = Mul(x, powers[1])
			x = x.Add(Int{Lo: n.digit(i)})
		}
	}
	if ok && kept > count {
		x, ok = Shift(x, kept-count)
	} else if ok && kept >= 0 && kept < count && n.digit(kept) >= 5 {
		x, ok = Add(x, powers[0])
	}
	if !ok {
		return Int{}, ErrRange
	}
	return withSign(x, n.negative), nil
}

// Parse reads a number, which may have an exponent, and rounds it to scale fraction digits.
func Parse(s string, scale int) (Int, error) {
	n, ok := scan(s)
	if !ok {
		return Int{}, ErrSyntax
	}
	return n.unscaled(scale)
}

// ParseExact reads a number with as many fraction digits as it is written with.
func ParseExact(s string) (x Int, scale int, err error) {
	n, ok := scan(s)
	if !ok {
		return Int{}, 0, ErrSyntax
	}
	scale = max(0, len(n.fraction)-n.exponent)
	if scale > vector.MaxPrecision {
		return Int{}, 0, ErrRange
	}
	x, err = n.unscaled(scale)
	return x, scale, err
}

// The limits within which a float64 holds an integer, and a power of ten, exactly.
const (
	ExactFloatBits  = 53
	ExactFloatScale = 22
)

// ToFloat returns the nearest float of 32 or 64 bits.
func ToFloat(x Int, scale, bitSize int) float64 {
	if magnitude := Abs(x); magnitude.Hi == 0 && magnitude.Lo>>ExactFloatBits == 0 && scale <= ExactFloatScale {
		return narrowed(float64(int64(x.Lo))/math.Pow10(scale), bitSize)
	}
	var buffer [48]byte
	text := Append(buffer[:0], x, scale)
	f, _ := strconv.ParseFloat(unsafe.String(&text[0], len(text)), 64) // 38 digits are always in range
	return narrowed(f, bitSize)
}

func narrowed(f float64, bitSize int) float64 {
	if bitSize == 32 {
		return float64(float32(f))
	}
	return f
}

// FromFloat rounds the shortest numeral that reads back as f, a float of 32 or 64 bits.
func FromFloat(f float64, scale, bitSize int) (Int, bool) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'e', -1, bitSize)
	x, err := Parse(unsafe.String(&text[0], len(text)), scale)
	return x, err == nil
}
