package bind

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

var comparisons = map[string]expr.Op{"=": expr.OpEq, "<>": expr.OpNe, "<": expr.OpLt, "<=": expr.OpLe, ">": expr.OpGt, ">=": expr.OpGe}

// operand is one side of a comparison: a value or a row of them, which may be needed several times.
type operand struct {
	b           *binder
	source      syntax.Expr // nil for one that came bound
	scope       *scope
	items       []*operand // of a row
	ignoresCase bool

	bound *expr.Expr
	taken bool
}

func (b *binder) operand(e syntax.Expr, s *scope) *operand {
	o := &operand{b: b, source: e, scope: s, ignoresCase: ignoresCase(e)}
	if o.ignoresCase {
		o.source = e.(*syntax.Collate).Operand
	}
	if row, ok := e.(*syntax.Row); ok {
		for _, item := range row.Items {
			o.items = append(o.items, b.operand(item, s))
		}
	}
	return o
}

// operandOf returns values as a row or, when there is just one, as itself.
func (b *binder) operandOf(values ...*expr.Expr) *operand {
	if len(values) == 1 {
		return &operand{b: b, bound: values[0]}
	}
	row := &operand{b: b}
	for _, value := range values {
		row.items = append(row.items, b.operandOf(value))
	}
	return row
}

// peek returns the operand for looking at, without using it up.
func (o *operand) peek() *expr.Expr {
	if o.bound == nil {
		o.bound = o.b.expr(o.source, o.scope)
	}
	return o.bound
}

// value returns the operand for one more use.
func (o *operand) value() *expr.Expr {
	if o.taken && o.source != nil {
		return o.b.reuse(o.bound, o.source.Position())
	}
	o.taken = true
	return o.peek()
}

func (o *operand) isVolatile() bool { return o.items == nil && o.peek().Volatile() }

// asRow returns the items of a row, or the fields of a struct.
func (o *operand) asRow(pos sqlerr.Pos) []*operand {
	if o.items != nil {
		return o.items
	}
	if t := o.peek().Type; t.Kind != vector.Struct {
		fail(pos, sqlerr.TypeMismatch, "a row cannot be compared with a value of type %s", t)
	}
	var fields []*operand
	for i := range o.peek().Type.Fields {
		fields = append(fields, o.b.operandOf(expr.FieldOf(o.value(), i)))
	}
	return fields
}

// pair returns the values of two operands, in lower case if either ignores case.
func (b *binder) pair(left, right *operand, pos sqlerr.Pos) []*expr.Expr {
	values := []*expr.Expr{left.value(), right.value()}
	if left.ignoresCase || right.ignoresCase {
		values[0], values[1] = b.call("lower", pos, values[0]), b.call("lower", pos, values[1])
	}
	return values
}

// comparison compares two values or rows.
func (b *binder) comparison(op expr.Op, left, right *operand, pos sqlerr.Pos) *expr.Expr {
	if left.items == nil && right.items == nil {
		values := b.pair(left, right, pos)
		return b.compare(op, values[0], values[1], pos)
	}
	if left.items == nil {
		return b.comparison(op.Mirrored(), right, left, pos)
	}
	if subquery, ok := right.source.(*syntax.Subquery); ok {
		if op == expr.OpSame {
			fail(pos, sqlerr.FeatureNotSupported, "IS DISTINCT FROM cannot compare a row with a subquery; use EXISTS")
		}
		node := b.query(subquery.Query, right.scope)
		test := b.assignment("", b.comparison(op, left, b.rowOf(node, left, pos), pos))
		return b.scalarSubquery(&plan.Project{Input: node, Items: []plan.Assignment{test}}, pos)
	}
	if right.items == nil && right.peek().Type.Kind == vector.Null && op != expr.OpSame {
		return expr.Null(vector.BooleanType)
	}
	return b.compareRows(op, left.items, right.asRow(pos), pos)
}

func (b *binder) compareRows(op expr.Op, left, right []*operand, pos sqlerr.Pos) *expr.Expr {
	if len(left) != len(right) {
		fail(pos, sqlerr.Syntax, "rows of %d and %d values cannot be compared", len(left), len(right))
	}
	if op == expr.OpEq || op == expr.OpSame || op == expr.OpNe {
		terms := make([]*expr.Expr, len(left))
		for i := range left {
			terms[i] = b.comparison(op, left[i], right[i], pos)
		}
		if op == expr.OpNe {
			return expr.Or(terms...)
		}
		return expr.And(terms...)
	}
	if len(left) == 1 {
		return b.comparison(op, left[0], right[0], pos)
	}
	// a <= c AND (a < c OR b op d) has the standard's truth table, and its first term can prune.
	strict, loose := expr.OpLt, expr.OpLe
	if op == expr.OpGt || op == expr.OpGe {
		strict, loose = expr.OpGt, expr.OpGe
	}
	tail := b.compareRows(op, left[1:], right[1:], pos)
	return expr.And(b.comparison(loose, left[0], right[0], pos), expr.Or(b.comparison(strict, left[0], right[0], pos), tail))
}

// compare compares two values.
func (b *binder) compare(op expr.Op, left, right *expr.Expr, pos sqlerr.Pos) *expr.Expr {
	if left.IsConstant() && !right.IsConstant() {
		op, left, right = op.Mirrored(), right, left
	}
	left, right = b.adapt(left, right.Type, pos), b.adapt(right, left.Type, pos)
	if at, ok := b.locate(right, left); ok {
		if narrowed := at.compare(op, left); narrowed != nil {
			return narrowed
		}
	}
	t, err := function.CommonType(b.typesOf([]*expr.Expr{left, right})...)
	if err != nil {
		fail(pos, sqlerr.UndefinedFunction, "values of types %s and %s cannot be compared; cast one of them", left.Type, right.Type)
	}
	return expr.Predicate(op, b.comparable(left, t, pos), b.comparable(right, t, pos))
}

// adapt gives a parameter or literal that is compared with a value of type other the type that it means there.
func (b *binder) adapt(e *expr.Expr, other *vector.Type, pos sqlerr.Pos) *expr.Expr {
	e = b.reading(e, other, pos)
	switch {
	case isUntyped(e) && (other.Kind.IsInteger() || other.Kind == vector.Decimal):
		// With its own scale, so that '1.005' is not rounded to the column's.
		if value, err := function.NumberLiteral(e.Value.Text); err == nil {
			return expr.Literal(value)
		}
	case e.Op == expr.OpLiteral && e.Type.Kind == vector.List && other.Kind == vector.String:
		return b.convert(e, other, pos)
	}
	return e
}

// comparable returns e in a type that compares with t, which leaves it uncast where only the width differs.
func (b *binder) comparable(e *expr.Expr, t *vector.Type, pos sqlerr.Pos) *expr.Expr {
	if e.Type.Kind.IsInteger() && t.Kind.IsInteger() || e.Type.Kind == vector.Decimal && t.Kind == vector.Decimal && e.Type.Scale == t.Scale {
		return e
	}
	return b.convert(e, t, pos)
}

func (b *binder) between(e *syntax.Between, s *scope) *expr.Expr {
	value, low, high := b.operand(e.Operand, s), b.operand(e.Low, s), b.operand(e.High, s)
	within := func(low, high *operand) *expr.Expr {
		return expr.And(b.comparison(expr.OpGe, value, low, e.Pos), b.comparison(expr.OpLe, value, high, e.Pos))
	}
	test := within(low, high)
	if e.Symmetric {
		test = expr.Or(test, within(high, low))
	}
	return negateIf(e.Not, test)
}

func (b *binder) in(e *syntax.In, s *scope) *expr.Expr {
	subject := b.operand(e.Operand, s)
	if e.Query != nil {
		node := b.query(e.Query, s)
		return negateIf(e.Not, anyOf(node, b.comparison(expr.OpEq, subject, b.rowOf(node, subject, e.Pos), e.Pos)))
	}
	if subject.items != nil || subject.ignoresCase {
		var terms []*expr.Expr
		for _, item := range e.List {
			terms = append(terms, b.comparison(expr.OpEq, subject, b.operand(item, s), item.Position()))
		}
		return negateIf(e.Not, expr.Or(terms...))
	}
	value := subject.value()
	var items []*expr.Expr
	for _, item := range e.List {
		bound := b.expr(item, s)
		if _, isParam := item.(*syntax.Param); isParam && bound.Type.Kind == vector.List && value.Type.Kind != vector.List && !bound.Value.Null {
			items = append(items, b.elementsOf(bound, bound.Value)...)
		} else {
			items = append(items, bound)
		}
	}
	return negateIf(e.Not, b.among(value, items, e.Pos))
}

// among returns value IN (items).
func (b *binder) among(value *expr.Expr, items []*expr.Expr, pos sqlerr.Pos) *expr.Expr {
	switch len(items) {
	case 0:
		return expr.Bool(false)
	case 1:
		return b.compare(expr.OpEq, value, items[0], pos)
	}
	args := append(make([]*expr.Expr, 0, len(items)+1), value)
	for _, item := range items {
		item = b.adapt(item, value.Type, pos)
		if at, ok := b.locate(item, value); !ok {
			args = append(args, item)
		} else if at.exact {
			args = append(args, expr.Literal(at.floor))
		}
	}
	if len(args) == 1 {
		// No value of the type equals any item, so one of them speaks for all.
		return b.compare(expr.OpEq, value, items[0], pos)
	}
	t := b.commonType("IN", pos, args...)
	for i, arg := range args {
		args[i] = b.comparable(arg, t, pos)
	}
	return expr.Predicate(expr.OpIn, args...)
}
