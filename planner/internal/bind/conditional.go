package bind

import (
	"math"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

const anyNumber = math.MaxInt

// conditionals are the functions that evaluate only the arguments that they need, with how many they take.
var conditionals = map[string]struct{ least, most int }{
	"coalesce": {1, anyNumber}, "ifnull": {2, 2}, "nvl": {2, 2}, "nvl2": {3, 3}, "nullif": {2, 2},
	"if": {2, 3}, "iff": {3, 3}, "iif": {3, 3},
}

func (b *binder) conditional(call *syntax.Call, s *scope) *expr.Expr {
	arity := conditionals[call.Name]
	requireArgs(call, arity.least, arity.most)
	switch call.Name {
	case "nullif":
		first := b.operand(call.Args[0], s)
		if first.isVolatile() {
			// The list holds the value while it is compared, so that it is computed once.
			rest := b.call("array_remove", call.Pos, b.call("list_value", call.Pos, first.value()), b.expr(call.Args[1], s))
			return b.call("subscript", call.Pos, rest, bigint(1))
		}
		second := b.operand(call.Args[1], s)
		same := b.comparison(expr.OpEq, first, second, call.Pos)
		value := first.value()
		if isUntyped(value) {
			value = b.unify(call.Name, call.Pos, value, second.value())[0]
		}
		return choose(same, expr.Null(value.Type), value)
	case "coalesce", "ifnull", "nvl":
		args := b.unify(call.Name, call.Pos, b.exprs(call.Args, s)...)
		if len(args) == 1 {
			return args[0]
		}
		return &expr.Expr{Op: expr.OpCoalesce, Type: args[0].Type, Args: args}
	}
	condition := call.Args[0]
	if call.Name == "nvl2" {
		condition = &syntax.Is{At: call.At, Operand: condition, Test: syntax.IsNull, Not: true}
	}
	equivalent := &syntax.Case{At: call.At, Whens: []syntax.When{{Condition: condition, Result: call.Args[1]}}}
	if len(call.Args) == 3 {
		equivalent.Else = call.Args[2]
	}
	return b.caseExpr(equivalent, s)
}

func (b *binder) caseExpr(e *syntax.Case, s *scope) *expr.Expr {
	var results []*expr.Expr
	for _, when := range e.Whens {
		results = append(results, b.expr(when.Result, s))
	}
	otherwise := e.Else
	if otherwise == nil {
		otherwise = &syntax.Literal{At: e.At, Kind: syntax.NullLiteral}
	}
	results = b.unify("CASE", e.Pos, append(results, b.expr(otherwise, s))...)

	var subject *operand
	if e.Operand != nil {
		if subject = b.operand(e.Operand, s); subject.isVolatile() {
			return b.pickOnce(subject.value(), e, results, s)
		}
	}
	args := make([]*expr.Expr, 0, 2*len(results))
	for i, when := range e.Whens {
		pos := when.Condition.Position()
		if subject == nil {
			args = append(args, b.boolean(b.expr(when.Condition, s), "WHEN", pos), results[i])
		} else {
			args = append(args, b.comparison(expr.OpEq, subject, b.operand(when.Condition, s), pos), results[i])
		}
	}
	return choose(append(args, results[len(results)-1])...)
}

// pickOnce is a CASE whose volatile subject, such as floor(random() * 3), must be computed only once.
// It looks the subject up in a list of the cases, and so computes every result.
func (b *binder) pickOnce(subject *expr.Expr, e *syntax.Case, results []*expr.Expr, s *scope) *expr.Expr {
	values := []*expr.Expr{subject}
	for _, when := range e.Whens {
		value := b.expr(when.Condition, s)
		if constant, ok := b.folded(value); !ok || constant.Null {
			fail(when.Condition.Position(), sqlerr.FeatureNotSupported, "a CASE over a volatile value needs constants after WHEN; select the value in a subquery")
		}
		values = append(values, value)
	}
	values = b.unify("CASE", e.Pos, values...)
	found := b.call("list_position", e.Pos, b.call("list_value", e.Pos, values[1:]...), values[0])
	places := b.unify("CASE", e.Pos, found, bigint(int64(len(results))))
	place := &expr.Expr{Op: expr.OpCoalesce, Type: places[0].Type, Args: places}
	return b.call("subscript", e.Pos, b.call("list_value", e.Pos, results...), place)
}

// choose returns the CASE of conditions and results in turn, and last its ELSE. The results have one type.
func choose(args ...*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return &expr.Expr{Op: expr.OpCase, Type: args[1].Type, Args: args}
}
