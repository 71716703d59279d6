package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// longNumeral is a numeral with too many digits for a decimal. It is bound as a double, which is right only
// beside another float. A cast or a column reads its text instead, and anywhere else it is refused.
type longNumeral struct {
	text    string
	pos     sqlerr.Pos
	settled bool
}

func (b *binder) number(text string, pos sqlerr.Pos) *expr.Expr {
	text = strings.TrimSpace(text)
	value, err := function.NumberLiteral(text)
	check(err, pos)
	literal := expr.Literal(value)
	if function.IsLongNumeral(text) {
		if b.longNumerals == nil {
			b.longNumerals = map[*expr.Expr]*longNumeral{}
		}
		b.longNumerals[literal] = &longNumeral{text: text, pos: pos}
	}
	return literal
}

// spelled returns a long numeral as the text for a given type to read, and anything else as it is.
func (b *binder) spelled(e *expr.Expr, t *vector.Type) *expr.Expr {
	long := b.longNumerals[e]
	if long == nil || t.Kind.IsInteger() {
		return e
	}
	long.settled = true
	return textLiteral(long.text)
}

// settleBesideFloats accepts the long numerals among some operands if another is a float.
func (b *binder) settleBesideFloats(operands []*expr.Expr) {
	isFloat := func(e *expr.Expr) bool { return e.Type.Kind.IsFloat() && b.longNumerals[e] == nil }
	if b.longNumerals == nil || !slices.ContainsFunc(operands, isFloat) {
		return
	}
	for _, e := range operands {
		if long := b.longNumerals[e]; long != nil {
			long.settled = true
		}
	}
}

// refuseLongNumerals fails at the first one that has found no place.
func (b *binder) refuseLongNumerals() {
	var first *longNumeral
	for _, long := range b.longNumerals {
		if !long.settled && (first == nil || cmp.Or(long.pos.Line-first.pos.Line, long.pos.Column-first.pos.Column) < 0) {
			first = long
		}
	}
	if first != nil {
		tooManyDigits(first.pos)
	}
}

// refuseLongText fails if e is a string that holds a long numeral.
func refuseLongText(e *expr.Expr, pos sqlerr.Pos) {
	if isUntyped(e) && function.IsLongNumeral(e.Value.Text) {
		tooManyDigits(pos)
	}
}

// refuseRoundedText fails if a call would compute with exact numbers as floats because a string is a long numeral.
func refuseRoundedText(args []*expr.Expr, types []*vector.Type, pos sqlerr.Pos) {
	isExact := func(e *expr.Expr) bool { return e.Type.Kind.IsInteger() || e.Type.Kind == vector.Decimal }
	for i, arg := range args {
		if types[i].Kind.IsFloat() && isUntyped(arg) && slices.ContainsFunc(args, isExact) {
			refuseLongText(arg, pos)
		}
	}
}

func tooManyDigits(pos sqlerr.Pos) {
	fail(pos, sqlerr.NumericOutOfRange, "a number has more than %d digits; to round it, cast it to double or to a decimal with a scale",
		vector.MaxPrecision)
}
