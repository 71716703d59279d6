package numeral

import (
	"math"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/function/internal/calendar"
)

// AppendExact writes a number given as decimal digits, with an optional sign and point. Ties round away from zero.
func (t *Template) AppendExact(dst []byte, number string) []byte {
	digits, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	if t.has("EEEE") {
		return t.appendScientific(dst, scientific(whole, fraction, t.Fraction), negative)
	}
	digits = rounded(whole+fraction, len(whole)+t.Shift+t.Fraction)
	point := len(digits) - t.Fraction
	whole = strings.TrimLeft(digits[:point-1], "0") + digits[point-1:point]
	return t.append(dst, whole, digits[point:], negative && strings.Trim(digits, "0") != "")
}

// rounded keeps so many of some digits, with zeros after them if they are too few. A carry makes one more.
func rounded(digits string, kept int) string {
	if len(digits) <= kept {
		return digits + strings.Repeat("0", kept-len(digits))
	}
	if digits[kept] < '5' {
		return digits[:kept]
	}
	head := strings.TrimRight(digits[:kept], "9")
	zeros := strings.Repeat("0", kept-len(head))
	if head == "" {
		return "1" + zeros
	}
	return head[:len(head)-1] + string(head[len(head)-1]+1) + zeros
}

// scientific spells a number as 1.23e+04.
func scientific(whole, fraction string, places int) string {
	digits, exponent := strings.TrimLeft(whole+fraction, "0"), 0
	if digits != "" {
		exponent = len(digits) - len(fraction) - 1
	}
	digits = rounded(digits, 1+places)
	point := len(digits) - places
	text := strings.TrimSuffix(digits[:point]+"."+digits[point:], ".") + "e+"
	if exponent < 0 {
		text, exponent = text[:len(text)-1]+"-", -exponent
	}
	return string(calendar.AppendPadded([]byte(text), int64(exponent), 2))
}

// AppendFloat writes a float of 32 or 64 bits, with no more fraction digits than it is sure to hold.
func (t *Template) AppendFloat(dst []byte, f float64, bitSize int) []byte {
	finite := !math.IsInf(f, 0) && !math.IsNaN(f)
	switch {
	case t.has("EEEE") && !finite:
		return t.appendScientific(dst, strings.Repeat("#", t.Whole)+"."+strings.Repeat("#", t.Fraction+len("e+00")), false)
	case t.has("EEEE"):
		return t.appendScientific(dst, strconv.FormatFloat(math.Abs(f), 'e', t.Fraction, 64), math.Signbit(f))
	}
	f *= math.Pow10(t.Shift)
	sure := 15
	if bitSize == 32 {
		f, sure = float64(float32(f)), 6
	}
	whole := strconv.FormatFloat(math.Abs(f), 'f', 0, 64)
	if math.IsInf(f, 0) {
		whole = "Infinity"
	}
	places := max(0, min(t.Fraction, sure-len(whole)))
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return t.withFraction(places).append(dst, whole, "", f < 0)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'f', places, 64), ".")
	return t.withFraction(places).append(dst, whole, fraction, math.Signbit(f))
}

// withFraction returns the template with at most so many places after the point.
func (t *Template) withFraction(places int) *Template {
	shorter := *t
	shorter.Fraction = places
	return &shorter
}

func (t *Template) appendScientific(dst []byte, magnitude string, negative bool) []byte {
	return append(append(dst, choose(negative, "-", " ")...), magnitude...)
}

func choose(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// Marks for a place that shows no character of the number.
const (
	blank   = ' ' // before the first digit
	omitted = 0   // after the last
)

// cells returns what each place shows: # throughout if the number is too large.
func (t *Template) cells(whole, fraction string) []byte {
	if len(whole) > t.Whole {
		whole, fraction = strings.Repeat("#", t.Whole), strings.Repeat("#", t.Fraction)
	}
	cells := make([]byte, len(t.places))
	n := copy(cells, strings.Repeat(" ", t.Whole-len(whole))+whole)
	if fraction != "" || strings.HasPrefix(whole, "#") {
		copy(cells[n:], "."+fraction)
	}
	for i := len(cells) - 1; t.compact && i > t.Whole && t.places[i] == '9' && (cells[i] == '0' || cells[i] == omitted); i-- {
		cells[i] = omitted
	}
	if first := strings.IndexByte(t.places[:t.Whole], '0'); first >= 0 {
		for i := first; i < t.Whole-len(whole); i++ {
			cells[i] = '0'
		}
	} else if whole == "0" && fraction != "" && cells[t.Whole+1] != omitted {
		cells[t.Whole-1] = blank
	}
	return cells
}

// signs returns what stands right before the first digit, and right after the last.
func (t *Template) signs(negative bool, space string) (before, after string) {
	switch {
	case t.signBefore:
		return choose(negative, "-", "+"), ""
	case t.signAfter:
		return "", choose(negative, "-", "+")
	case t.has("PR"):
		return choose(negative, "<", space), choose(negative, ">", space)
	case t.has("MI", "SG"):
		return "", ""
	}
	return choose(negative, "-", space), ""
}

func (t *Template) append(dst []byte, whole, fraction string, negative bool) []byte {
	space := choose(t.compact, "", " ")
	before, after := t.signs(negative, space)
	cells, afterDigit := t.cells(whole, fraction), false
	for _, s := range t.symbols {
		switch s.keyword {
		case "9", "0", ".":
			cell := cells[0]
			cells, afterDigit = cells[1:], cell != blank && cell != omitted && cell != '.'
			if cell == blank {
				dst = append(dst, space...)
			} else if cell != omitted {
				dst, before = append(append(dst, before...), cell), ""
			}
			if len(cells) == 0 || cells[0] == omitted {
				dst, after = append(dst, after...), ""
			}
		case ",":
			dst = append(dst, choose(afterDigit, ",", space)...)
		case "L":
			dst = append(dst, '$')
		case "MI":
			dst = append(dst, choose(negative, "-", space)...)
		case "PL":
			dst = append(dst, choose(negative, space, "+")...)
		case "SG":
			dst = append(dst, choose(negative, "-", "+")...)
		case "RN":
			dst = append(dst, inCaseOf(s, roman(whole, negative, space))...)
		case "TH":
			if !negative && len(whole) <= t.Whole && len(t.places) == t.Whole {
				last, _ := strconv.ParseInt(whole[max(0, len(whole)-2):], 10, 64)
				dst = append(dst, inCaseOf(s, calendar.OrdinalSuffix(last))...)
			}
		case "":
			dst = append(dst, s.text...)
		}
	}
	return dst
}

func inCaseOf(s symbol, upper string) string {
	return choose(s.text == s.keyword, upper, strings.ToLower(upper))
}

// roman spells 1 to 3999, filled on the left to the length of the longest.
func roman(whole string, negative bool, space string) string {
	const longest = len("MMMDCCCLXXXVIII")
	n, err := strconv.Atoi(whole)
	if err != nil || negative || n < 1 || n > 3999 {
		return strings.Repeat("#", longest)
	}
	text := ""
	for _, letters := range [...]string{"IVX", "XLC", "CDM", "M"} {
		shape := [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}[n%10]
		text, n = strings.Map(func(c rune) rune { return rune(letters[c-'0']) }, shape)+text, n/10
	}
	return strings.Repeat(space, longest-len(text)) + text
}
