package files

import (
	"math/bits"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// notation is one way of writing the values of a type. It accepts only what the type holds exactly.
type notation struct {
	t    *vector.Type
	fits func(text string) bool
	// standardise, unless nil, rewrites an accepted text as a cast reads it.
	standardise func(dst []byte, text string) []byte
}

// notationSet has a bit for each of notations.
type notationSet uint32

const (
	asBoolean notationSet = 1 << iota
	asInteger
	asLongInteger
	asPlainNumber
	asPointInteger // 1,234
	asPointNumber  // 1,234.5
	asCommaInteger // 1.234
	asCommaNumber  // 1.234,5
	asDate
	asTimestamp
	asZonedTimestamp
	asTime
	asSpelledDate // 31 Jan 2024
	asSpelledTimestamp
	asDayFirstDate
	asDayFirstTimestamp
	asMonthFirstDate
	asMonthFirstTimestamp
	everyNotation notationSet = 1<<iota - 1

	decimalPoint    = asPlainNumber | asPointInteger | asPointNumber
	decimalComma    = asCommaInteger | asCommaNumber
	numbers         = asInteger | asLongInteger | decimalPoint | decimalComma
	dayFirst        = asDayFirstDate | asDayFirstTimestamp
	monthFirst      = asMonthFirstDate | asMonthFirstTimestamp
	momentNotations = asDate | asTimestamp | asZonedTimestamp | asTime
	// standardNotations are those that programs write, in any locale.
	standardNotations = asBoolean | asInteger | asLongInteger | asPlainNumber | momentNotations
)

// notations are in the order of the bits above, which is that of preference.
var notations = [...]notation{
	{t: vector.BooleanType, fits: func(s string) bool { return strings.EqualFold(s, "true") || strings.EqualFold(s, "false") }},
	{t: vector.BigIntType, fits: isInteger},
	{t: vector.DecimalOf(vector.MaxPrecision, 0), fits: isLongInteger},
	{t: vector.DoubleType, fits: isNumber},
	localNumber(vector.BigIntType, '.', isInteger), localNumber(vector.DoubleType, '.', isNumber),
	localNumber(vector.BigIntType, ',', isInteger), localNumber(vector.DoubleType, ',', isNumber),
	standardDate(vector.DateType), standardDate(vector.TimestampType), standardDate(vector.TimestampTZType),
	{t: vector.TimeType, fits: isTime},
	localDate(vector.DateType, 0), localDate(vector.TimestampType, 0),
	localDate(vector.DateType, dayFirst), localDate(vector.TimestampType, dayFirst),
	localDate(vector.DateType, monthFirst), localDate(vector.TimestampType, monthFirst),
}

// first returns the preferred notation of a set, or nil for text.
func (s notationSet) first() *notation {
	if s == 0 {
		return nil
	}
	return &notations[bits.TrailingZeros32(uint32(s))]
}

// prefers reports whether the preferred notation of s is one of some.
func (s notationSet) prefers(some notationSet) bool { return s&-s&some != 0 }

// guess narrows down the notation of a column. Its zero value has seen nothing.
type guess struct {
	seen     bool
	excluded notationSet
	// What its texts had. Without a digit, "nan" is a word; without a mark, both decimal separators agree.
	hasDigit, hasMark bool
}

func (g *guess) observe(text string) {
	g.seen = true
	left := everyNotation &^ g.excluded
	if left&numbers != 0 {
		if len(text) <= exactDigits && isInteger(text) { // the commonest case, which fits them all
			g.excluded, g.hasDigit = g.excluded|everyNotation&^numbers, true
			return
		}
		g.hasDigit, g.hasMark = g.hasDigit || strings.ContainsAny(text, "0123456789"), g.hasMark || strings.ContainsAny(text, ".,")
	}
	for ; left != 0; left &= left - 1 {
		if !left.first().fits(text) {
			g.excluded |= left & -left
		}
	}
}

// fitting returns the notations that fit every value.
func (g guess) fitting() notationSet {
	switch {
	case !g.seen:
		return 0
	case !g.hasDigit:
		return everyNotation &^ (g.excluded | numbers)
	}
	return everyNotation &^ g.excluded
}

// looksLikeText reports whether no notation fits.
func looksLikeText(text string) bool {
	var g guess
	g.observe(text)
	return g.excluded == everyNotation
}
