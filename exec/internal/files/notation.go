package files

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// verdict is how well a text fits a notation.
type verdict uint8

const (
	misfit   verdict = iota
	doubtful         // it fits, but 1,234 may be a thousand and 1.234 may be too
	sure
)

// notation is one way of writing the values of a type. It accepts only what the type holds exactly.
type notation struct {
	t     *vector.Type
	judge func(text string) verdict
	// standardise, unless nil, rewrites an accepted text as a cast reads it.
	standardise func(dst []byte, text string) []byte
}

// notationSet has a bit for each of notations.
type notationSet uint16

const (
	asBoolean notationSet = 1 << iota
	asInteger
	asLongInteger
	asPointNumber
	asCommaNumber
	asDate
	asTimestamp
	asZonedTimestamp
	asTime
	asDayFirstDate
	asDayFirstTimestamp
	asMonthFirstDate
	asMonthFirstTimestamp

	dayFirst          = asDayFirstDate | asDayFirstTimestamp
	monthFirst        = asMonthFirstDate | asMonthFirstTimestamp
	momentNotations   = asDate | asTimestamp | asZonedTimestamp | asTime
	standardNotations = asBoolean | asInteger | asLongInteger | asPointNumber | momentNotations
	localNotations    = asCommaNumber | dayFirst | monthFirst
)

// notations are in the order of the bits above, which is that of preference.
var notations = [...]notation{
	{t: vector.BooleanType, judge: func(s string) verdict { return sureIf(strings.EqualFold(s, "true") || strings.EqualFold(s, "false")) }},
	{t: vector.BigIntType, judge: judgeInteger},
	{t: vector.DecimalOf(vector.MaxPrecision, 0), judge: func(s string) verdict {
		digits, rest := wholePart(s)
		return sureIf(digits > 0 && digits <= vector.MaxPrecision && rest == "")
	}},
	{t: vector.DoubleType, judge: func(s string) verdict { return judgeNumber(s, '.') }},
	{t: vector.DoubleType, judge: func(s string) verdict { return judgeNumber(s, ',') }, standardise: appendWithPoint},
	{t: vector.DateType, judge: func(s string) verdict { return judgeMoment(s, vector.Date) }},
	{t: vector.TimestampType, judge: func(s string) verdict { return judgeMoment(s, vector.Timestamp) }},
	{t: vector.TimestampTZType, judge: func(s string) verdict { return judgeMoment(s, vector.TimestampTZ) }},
	{t: vector.TimeType, judge: func(s string) verdict {
		rest, ok := cutClock(s)
		return sureIf(ok && rest == "" && len(s) >= len("15:04:05"))
	}},
	localDate(vector.DateType, true), localDate(vector.TimestampType, true),
	localDate(vector.DateType, false), localDate(vector.TimestampType, false),
}

func notationOf(bit notationSet) *notation { return &notations[bits.TrailingZeros16(uint16(bit))] }

func sureIf(fits bool) verdict {
	if fits {
		return sure
	}
	return misfit
}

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

func judgeInteger(s string) verdict {
	digits, rest := wholePart(s)
	if digits > 18 && rest == "" {
		_, err := strconv.ParseInt(s, 10, 64)
		return sureIf(err == nil)
	}
	return sureIf(digits > 0 && rest == "")
}

func judgeNumber(s string, point byte) verdict {
	const exactDigits = 15
	whole, rest := wholePart(s)
	switch {
	case whole < 0:
		return misfit
	case rest == "" && whole > 0 && whole <= exactDigits:
		return doubtful
	case whole == 0 && (s == "NaN" || s == "nan" || strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity")):
		return doubtful
	case rest == "":
		return misfit
	}
	fraction := 0
	if rest[0] == point {
		fraction = countDigits(rest[1:])
		rest = rest[1+fraction:]
	}
	if rest == "" && fraction == 3 && whole >= 1 && whole <= 3 && !strings.HasPrefix(strings.TrimPrefix(s, "-"), "0") {
		return doubtful
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(rest[1:])
		return sureIf(whole+fraction > 0 && err == nil && max(exponent, -exponent)+whole < 310)
	}
	return sureIf(whole+fraction > 0 && rest == "" && whole < 300)
}

func appendWithPoint(dst []byte, s string) []byte {
	whole, fraction, found := strings.Cut(s, ",")
	if dst = append(dst, whole...); found {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst
}

// cutNumber takes a number of least to most digits, and after it one of the separators unless there are none.
func cutNumber(s string, least, most int, separators string) (n int, rest string, ok bool) {
	digits := countDigits(s)
	if digits < least || digits > most {
		return 0, "", false
	}
	for i := range digits {
		n = n*10 + int(s[i]-'0')
	}
	if rest = s[digits:]; separators == "" {
		return n, rest, true
	}
	if rest == "" || strings.IndexByte(separators, rest[0]) < 0 {
		return 0, "", false
	}
	return n, rest[1:], true
}

// cutClock takes 15:04, 15:04:05 or 15:04:05.999999. Further digits must be zeros.
func cutClock(s string) (rest string, ok bool) {
	hour, rest, ok := cutNumber(s, 1, 2, ":")
	minute, rest, hasMinute := cutNumber(rest, 2, 2, "")
	ok = ok && hasMinute && hour < 24 && minute < 60
	if ok && strings.HasPrefix(rest, ":") {
		var second int
		second, rest, ok = cutNumber(rest[1:], 2, 2, "")
		if ok = ok && second < 60; strings.HasPrefix(rest, ".") {
			digits := countDigits(rest[1:])
			ok, rest = ok && len(strings.TrimRight(rest[1:1+digits], "0")) <= 6, rest[1+digits:]
		}
	}
	return rest, ok
}

func isDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
}

// fitsAfterDate judges what follows the date in a value of kind.
func fitsAfterDate(s string, kind vector.Kind) bool {
	if s == "" || kind == vector.Date || s[0] != ' ' && s[0] != 'T' {
		return s == "" && kind != vector.TimestampTZ
	}
	rest, ok := cutClock(s[1:])
	rest = strings.TrimPrefix(rest, " ")
	switch {
	case kind == vector.Timestamp:
		return ok && (rest == "" || rest == "AM" || rest == "PM")
	case rest == "Z" || rest == "UTC":
		return ok
	}
	return ok && len(rest) >= len("+00") && len(rest) <= len("+00:00") && (rest[0] == '+' || rest[0] == '-') && strings.Trim(rest[1:], "0123456789:") == ""
}

func judgeMoment(s string, kind vector.Kind) verdict {
	year, rest, ok := cutNumber(s, 4, 4, "-/")
	month, rest, _ := cutNumber(rest, 1, 2, "-/")
	day, rest, _ := cutNumber(rest, 1, 2, "")
	return sureIf(ok && isDate(year, month, day) && fitsAfterDate(rest, kind))
}

// cutLocalDate takes a date whose year comes last. With dots, the day always comes first.
func cutLocalDate(s string, dayComesFirst bool) (year, month, day int, rest string, ok bool) {
	separators := "/-"
	if dayComesFirst {
		separators = "/-."
	}
	month, rest, _ = cutNumber(s, 1, 2, separators)
	day, rest, _ = cutNumber(rest, 1, 2, separators)
	if year, rest, ok = cutNumber(rest, 4, 4, ""); dayComesFirst {
		day, month = month, day
	}
	return year, month, day, rest, ok
}

func localDate(t *vector.Type, dayComesFirst bool) notation {
	return notation{
		t: t,
		judge: func(s string) verdict {
			year, month, day, rest, ok := cutLocalDate(s, dayComesFirst)
			return sureIf(ok && isDate(year, month, day) && fitsAfterDate(rest, t.Kind))
		},
		standardise: func(dst []byte, s string) []byte {
			year, month, day, rest, _ := cutLocalDate(s, dayComesFirst)
			return fmt.Appendf(dst, "%04d-%d-%d%s", year, month, day, rest)
		},
	}
}

// guess narrows down the notation of a column. Its zero value has seen nothing.
type guess struct {
	seen              bool
	excluded, certain notationSet
}

func (g *guess) observe(text string) {
	g.seen = true
	for left := (standardNotations | localNotations) &^ g.excluded; left != 0; left &= left - 1 {
		switch bit := left & -left; notationOf(bit).judge(text) {
		case misfit:
			g.excluded |= bit
		case sure:
			g.certain |= bit
		}
	}
}

// best returns the first of the allowed notations that fits every value, or nil for text.
func (g guess) best(allowed notationSet) *notation {
	left := allowed &^ g.excluded
	if left&dayFirst != 0 && left&monthFirst != 0 {
		left &^= dayFirst | monthFirst
	}
	if allowed&asPointNumber != 0 && allowed&asCommaNumber != 0 {
		left &^= (asPointNumber | asCommaNumber) &^ g.certain
	}
	if !g.seen || left == 0 {
		return nil
	}
	return notationOf(left & -left)
}

// looksLikeText reports whether no notation fits.
func looksLikeText(text string) bool {
	var g guess
	g.observe(text)
	return g.excluded == standardNotations|localNotations
}
