package bind

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

func (b *binder) interval(e *syntax.Interval, s *scope) *expr.Expr {
	value := b.expr(e.Value, s)
	if e.Unit == "" {
		return b.cast(value, vector.IntervalType, e.Pos)
	}
	if e.Digits != "" && value.Type.Kind.IsNumeric() {
		value = b.call("to_interval", e.Pos, value, textLiteral("second"))
	}
	return b.qualified(value, syntax.IntervalQualifier{Unit: e.Unit, ToUnit: e.ToUnit, Digits: e.Digits}, e.Pos)
}

// qualifiedCast reads text with the qualifier, since that says what a bare number counts.
func (b *binder) qualifiedCast(value *expr.Expr, e *syntax.Cast) *expr.Expr {
	if e.Try {
		fail(e.Pos, sqlerr.FeatureNotSupported, "TRY_CAST cannot take the fields or the precision of an interval; leave them out")
	}
	if value.Type.Kind != vector.String {
		value = b.cast(value, vector.IntervalType, e.Pos)
	}
	return b.qualified(value, e.Type.Qualifier, e.Pos)
}

func (b *binder) qualified(value *expr.Expr, q syntax.IntervalQualifier, pos sqlerr.Pos) *expr.Expr {
	unit := q.Unit
	if q.ToUnit != "" {
		unit += " to " + q.ToUnit
	}
	if q.Digits == "" {
		return b.call("to_interval", pos, value, textLiteral(unit))
	}
	return b.call("to_interval", pos, value, textLiteral(unit), b.number(q.Digits, pos))
}
