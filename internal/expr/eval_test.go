package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var (
	wideType = vector.DecimalOf(38, 0)
	domains  = map[*vector.Type][]string{
		vector.BigIntType:  {"0", "1", "2", "-1", "100000", "9223372036854775807", "-9223372036854775808"},
		vector.DoubleType:  {"0", "-0", "1.5", "NaN", "-Infinity"},
		vector.StringType:  {"", "1", "12", "ab", "b", "%b%"},
		vector.BooleanType: {"true", "false"},
		wideType:           {"0", "1", "9223372036854775807", "9223372036854775808", "-1e30"},
	}
	types = []*vector.Type{vector.BigIntType, vector.DoubleType, vector.StringType, vector.BooleanType, wideType}
)

// generator makes random expressions over two columns of each type, and batches for them.
type generator struct {
	*rand.Rand
	layout       []Column
	dictionaries []*vector.Vector
	ids          []uint64
	earlier      []*Expr
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var ids IDs
	for _, t := range slices.Repeat(types, 2) {
		g.layout = append(g.layout, ids.NewColumn(fmt.Sprint("c", len(g.layout)), t))
	}
	g.dictionaries, g.ids = make([]*vector.Vector, len(g.layout)), make([]uint64, len(g.layout))
	return g
}

func (g *generator) value(t *vector.Type) vector.Value {
	value, _ := function.Parse(domains[t][g.IntN(len(domains[t]))], t, nil)
	return value
}

func (g *generator) literal(t *vector.Type) *Expr {
	if g.IntN(10) == 0 {
		return Null(t)
	}
	return Literal(g.value(t))
}

func (g *generator) call(name string, args ...*Expr) *Expr {
	f, err := function.ResolveScalar(name, function.ArgsOf(args[0].Type, args[1].Type))
	if err != nil {
		panic(err)
	}
	return Call(f, args...)
}

func (g *generator) expr(t *vector.Type, depth int) *Expr {
	if len(g.earlier) > 0 && g.IntN(4) == 0 {
		if e := g.earlier[g.IntN(len(g.earlier))]; e.Type == t {
			return e
		}
	}
	e := g.fresh(t, depth)
	g.earlier = append(g.earlier, e)
	return e
}

func (g *generator) fresh(t *vector.Type, depth int) *Expr {
	next := func(t *vector.Type) *Expr { return g.expr(t, depth-1-g.IntN(2)) }
	switch choice := g.IntN(10); {
	case depth <= 0 && choice < 3:
		return g.literal(t)
	case depth <= 0:
		return Ref(g.layout[slices.Index(types, t)+len(types)*(choice/8)])
	case choice == 0:
		return &Expr{Op: OpCoalesce, Type: t, Args: []*Expr{next(t), next(t), next(t)}}
	case choice == 1:
		return &Expr{Op: OpCase, Type: t, Args: []*Expr{next(vector.BooleanType), next(t), next(vector.BooleanType), next(t), next(t)}}
	case t == vector.BooleanType:
		return g.condition(next)
	case t == vector.BigIntType && choice < 6:
		return g.call([]string{"+", "*", "/"}[g.IntN(3)], next(t), next(t))
	case t == vector.StringType && choice < 6:
		return g.call("||", next(t), next(t))
	case t == vector.BigIntType:
		return &Expr{Op: OpCast + Op(choice%2), Type: t, Args: []*Expr{next(vector.StringType)}}
	}
	return Cast(next(vector.BigIntType), t)
}

func (g *generator) condition(next func(*vector.Type) *Expr) *Expr {
	t := types[g.IntN(len(types))]
	switch g.IntN(10) {
	case 0, 1, 2:
		return Predicate(OpAnd+Op(g.IntN(2)), next(vector.BooleanType), next(vector.BooleanType), next(vector.BooleanType))
	case 3:
		return Not(next(vector.BooleanType))
	case 4:
		return Predicate(OpIsNull, next(t))
	case 5:
		in := Predicate(OpIn, next(t), g.expr(t, -1))
		for range g.IntN(12) {
			in.Args = append(in.Args, g.literal(t))
		}
		return in
	case 6:
		return g.call("like", next(vector.StringType), g.expr(vector.StringType, 0))
	case 7:
		operand := g.fresh(t, 0)
		return Predicate(OpAnd, Predicate(OpEq+Op(g.IntN(6)), operand, g.literal(t)), Predicate(OpEq+Op(g.IntN(6)), g.literal(t), operand))
	}
	return Predicate(OpEq+Op(g.IntN(7)), next(t), next(t))
}

func (g *generator) batch(n int) *vector.Batch {
	b := &vector.Batch{Len: n}
	for c, column := range g.layout {
		v := vector.New(column.Type)
		switch g.IntN(5) {
		case 0:
			v.SetConstant(*g.literal(column.Type).Value, n)
		case 1, 2:
			if g.dictionaries[c] == nil || g.IntN(3) == 0 {
				g.dictionaries[c], g.ids[c] = vector.New(column.Type), vector.NewDictID()*g.Uint64N(2)
				for range 1 + g.IntN(6) {
					g.dictionaries[c].AppendValue(g.value(column.Type))
				}
			}
			v.SetDictionary(g.dictionaries[c], g.ids[c], n)
			for i := range v.Codes {
				v.Codes[i] = g.Int32N(int32(v.Dict.Len))
			}
		default:
			for range n {
				v.AppendValue(g.value(column.Type))
			}
		}
		for i := 0; v.Form != vector.Constant && i < n && g.IntN(3) > 0; i++ {
			v.SetNull(g.IntN(n))
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

// interpret computes one row by the letter of SQL's three-valued logic.
func interpret(e *Expr, b *vector.Batch, row int) (vector.Value, error) {
	null := vector.NullOf(e.Type)
	var args []vector.Value
	for i := 0; i < len(e.Args); i++ {
		x, err := interpret(e.Args[i], b, row)
		switch isCondition := e.Op == OpCase && i%2 == 0 && i < len(e.Args)-1; {
		case err != nil, e.Op == OpCase && !isCondition, e.Op == OpCoalesce && !x.Null,
			(e.Op == OpAnd || e.Op == OpOr) && !x.Null && x.Bool == (e.Op == OpOr):
			return x, err
		case isCondition && (x.Null || !x.Bool):
			i++
		}
		args = append(args, x)
	}
	anyNull := slices.ContainsFunc(args, func(x vector.Value) bool { return x.Null })
	switch {
	case e.Op == OpLiteral:
		return *e.Value, nil
	case e.Op == OpColumn:
		return b.Columns[e.Column.ID-1].Value(row), nil
	case e.Op == OpIsNull:
		return vector.BoolValue(anyNull), nil
	case e.Op == OpSame:
		return vector.BoolValue(args[0].Compare(args[1]) == 0), nil
	case e.Op == OpIn && !args[0].Null && slices.ContainsFunc(args[1:], func(x vector.Value) bool { return x.Compare(args[0]) == 0 }):
		return vector.BoolValue(true), nil
	case anyNull:
		return null, nil
	case e.Op == OpAnd, e.Op == OpOr, e.Op == OpIn:
		return vector.BoolValue(e.Op == OpAnd), nil
	case e.Op == OpNot:
		return vector.BoolValue(!args[0].Bool), nil
	case e.Op == OpCall:
		return Fold(e.WithArgs(Literal(args[0]), Literal(args[1])), nil)
	case e.Op.IsComparison():
		order := args[0].Compare(args[1])
		return vector.BoolValue(map[Op]bool{OpEq: order == 0, OpNe: order != 0, OpLt: order < 0, OpLe: order <= 0, OpGt: order > 0, OpGe: order >= 0}[e.Op]), nil
	}
	x, err := function.CastValue(args[0], e.Type, nil)
	if err != nil && e.Op == OpTryCast {
		return null, nil
	}
	return x, err
}

func TestEvaluatorAgreesWithAnInterpreter(t *testing.T) {
	compared := 0
	for seed := range uint64(2000) {
		g := newGenerator(seed)
		exprs := []*Expr{g.expr(vector.BooleanType, 1+g.IntN(4)), g.expr(types[g.IntN(len(types))], 3)}
		filter, err := Compile(exprs[0], g.layout, nil)
		projection, projectionErr := CompileAll(exprs, g.layout, nil)
		if err != nil || projectionErr != nil {
			t.Fatal(err, projectionErr)
		}
		for range 4 {
			if compareOnBatch(t, g, exprs, filter, projection) {
				compared++
			}
		}
	}
	if compared < 2500 {
		t.Errorf("only %d batches were free of errors", compared)
	}
}

// compareOnBatch reports whether the batch was free of errors. Where the interpreter fails on a row, the
// evaluator may too; elsewhere it must not.
func compareOnBatch(t *testing.T, g *generator, exprs []*Expr, filter *Evaluator, projection *Projection) bool {
	t.Helper()
	b := g.batch(g.IntN(20))
	got, err := projection.Eval(b)
	var among, want []int32
	failed := false
	for row := range b.Len {
		for i, e := range exprs {
			x, rowErr := interpret(e, b, row)
			failed = failed || rowErr != nil
			if rowErr == nil && err == nil && (got.Columns[i].Len != b.Len || x.Compare(got.Columns[i].Value(row)) != 0) {
				t.Fatalf("row %d of %s is %s, want %s", row, e.Format(function.FormatLiteral), function.Format(got.Columns[i].Value(row), nil), function.Format(x, nil))
			}
			if i == 0 && rowErr == nil && g.IntN(8) > 0 {
				if among = append(among, int32(row)); !x.Null && x.Bool {
					want = append(want, int32(row))
				}
			}
		}
	}
	if err != nil && (!failed || !exprs[0].CanFail() && !exprs[1].CanFail()) {
		t.Fatalf("%s, %s: %v", exprs[0].Format(function.FormatLiteral), exprs[1].Format(function.FormatLiteral), err)
	}
	if rows, err := filter.SelectFrom(b, among); err != nil || !slices.Equal(rows, want) {
		t.Fatalf("%s selects %v, %v; want %v", exprs[0].Format(function.FormatLiteral), rows, err, want)
	}
	return !failed
}

func TestErrorsCarryTheirPosition(t *testing.T) {
	g := newGenerator(0)
	division := g.call("/", Literal(vector.BigIntValue(1)), Literal(vector.BigIntValue(0)))
	division.Pos = sqlerr.Pos{Line: 3, Column: 7}
	_, err := Fold(Predicate(OpIsNull, division), nil)
	if located, ok := errors.AsType[*sqlerr.Error](err); !ok || located.Pos != division.Pos || located.Code != sqlerr.DivisionByZero {
		t.Errorf("got %v", err)
	}
}

func TestSteadyEvaluationDoesNotAllocate(t *testing.T) {
	g := newGenerator(1)
	number, text, zero := Ref(g.layout[0]), Ref(g.layout[2]), Literal(vector.BigIntValue(0))
	e := Or(And(Predicate(OpGt, number, zero), g.call("like", g.call("||", text, text), Literal(vector.StringValue("%b%")))),
		Predicate(OpEq, &Expr{Op: OpCase, Type: number.Type, Args: []*Expr{Predicate(OpIsNull, text), zero, g.call("/", number, Literal(vector.BigIntValue(2)))}}, zero))
	b := g.batch(500).Clone()
	ev, _ := Compile(e, g.layout, nil)
	if allocations := testing.AllocsPerRun(5, func() {
		_, err := ev.Eval(b)
		if _, selectErr := ev.Select(b); err != nil || selectErr != nil {
			t.Fatal(err, selectErr)
		}
	}); allocations != 0 {
		t.Errorf("%v allocations per batch", allocations)
	}
}
