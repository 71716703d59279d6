package bind

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// Slots are the expressions that a plan leaves open so that it can be used again: each WHERE, each value
// of VALUES and SET, and each default, if it has a parameter or a function.
//
// What a parameter means depends on its value in many ways, from the type of '1.5' to the range that
// stands for 1.5 beside an integer. So a slot is the whole expression around it, which every execution
// binds just as it would without a slot. The rest of the plan sees only a call of an unknown function that
// may fail, on the columns that the expression reads, and so holds whatever comes to fill it.
//
// Slots are for one goroutine at a time.
type Slots struct {
	slots   []slot
	numbers map[*function.Scalar]int
	fixed   []fixedParam
	scopes  []*scope
	// Unfit is set if the statement has an expression that can be neither a slot nor a part of the plan.
	Unfit bool
}

type slot struct {
	bind    func(*binder) *expr.Expr
	unknown *function.Scalar
	columns []expr.ColumnID // its arguments
}

// fixedParam is a parameter outside every slot, such as a LIMIT's, which the plan holds only for one value of.
type fixedParam struct {
	param *syntax.Param
	value vector.Value
}

var errUnfilled = errors.New("a slot of a plan was not filled")

func unfilledKernel(*function.Env) function.Kernel {
	return func([]*vector.Vector, int, *vector.Vector) error { return errUnfilled }
}

// where binds a WHERE clause, which may be nil.
func (b *binder) where(e syntax.Expr, s *scope) *expr.Expr {
	if e == nil {
		return nil
	}
	s = s.in(clause{name: "WHERE"})
	b.slots.keep(s)
	return b.slot(func(b *binder) *expr.Expr { return b.predicate(e, s) })
}

// assigned binds a value to store in a column of type t.
func (b *binder) assigned(e syntax.Expr, s *scope, t *vector.Type, column string) *expr.Expr {
	b.slots.keep(s)
	return b.slot(func(b *binder) *expr.Expr { return b.assign(b.expr(e, s), t, column, e.Position()) })
}

// slot returns what bind does or, if the plan is to be used again, a slot for that.
func (b *binder) slot(bind func(*binder) *expr.Expr) *expr.Expr {
	if b.slots == nil || b.stored != nil || b.intercept != nil {
		return bind(b)
	}
	// What the expression reads of parameters and the clock is no concern of the plan's.
	inner, read := *b, new(Slots)
	env, readsNow := b.env.Watched()
	inner.slots, inner.env = read, env
	bound := bind(&inner)
	computes := bound.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpCall || e.Op == expr.OpCast })
	if hasSubquery(bound) || len(read.slots) > 0 || read.Unfit {
		b.slots.Unfit = true
		return bound
	}
	if len(read.fixed) == 0 && !*readsNow && !computes {
		return bound
	}
	name := "slot " + strconv.Itoa(len(b.slots.slots))
	s := slot{bind: bind, unknown: &function.Scalar{Name: name, Result: bound.Type, Volatile: bound.Volatile(), NewKernel: unfilledKernel}}
	call := &expr.Expr{Op: expr.OpCall, Type: bound.Type, Func: s.unknown}
	bound.Walk(func(e *expr.Expr) bool {
		if e.Op == expr.OpColumn && !slices.Contains(s.columns, e.Column.ID) {
			s.columns, s.unknown.Args, call.Args = append(s.columns, e.Column.ID), append(s.unknown.Args, e.Type), append(call.Args, e)
		}
		return true
	})
	if b.slots.numbers == nil {
		b.slots.numbers = map[*function.Scalar]int{}
	}
	b.slots.numbers[s.unknown] = len(b.slots.slots)
	b.slots.slots = append(b.slots.slots, s)
	return call
}

func (s *Slots) keep(names *scope) {
	if s != nil {
		s.scopes = append(s.scopes, names)
	}
}

// ForgetTables is called once the statement is bound, so that the slots keep no version of a table alive.
func (s *Slots) ForgetTables() {
	for _, names := range s.scopes {
		for ; names != nil; names = names.parent {
			for _, table := range names.tables {
				table.source = nil
			}
		}
	}
	s.scopes = nil
}

// Number returns which slot an expression is, or -1.
func (s *Slots) Number(e *expr.Expr) int {
	if number, ok := s.numbers[e.Func]; ok {
		return number
	}
	return -1
}

// Columns returns the columns that the arguments of a slot's call stand for in its expression.
func (s *Slots) Columns(number int) []expr.ColumnID { return s.slots[number].columns }

// Fill binds the expression of each slot, by number. It reports false if the plan does not hold for
// the parameters of c, or if they are in error.
func (s *Slots) Fill(ctx context.Context, c Context) ([]*expr.Expr, bool) {
	b, filled, fits := newBinder(ctx, c), make([]*expr.Expr, len(s.slots)), true
	err := attempt(func() {
		fits = !slices.ContainsFunc(s.fixed, func(f fixedParam) bool { return !b.paramValue(f.param).Identical(f.value) })
		for i := 0; i < len(s.slots) && fits; i++ {
			filled[i] = s.slots[i].bind(b)
			fits = s.slots[i].admits(filled[i])
		}
	})
	return filled, fits && err == nil
}

// admits reports whether e is as the plan was told. It is no bare column, which SET would have left alone.
func (s *slot) admits(e *expr.Expr) bool {
	isStranger := func(node *expr.Expr) bool {
		return node.Op == expr.OpColumn && !slices.Contains(s.columns, node.Column.ID)
	}
	return e.Op != expr.OpColumn && e.Type.Equal(s.unknown.Result) && e.Volatile() == s.unknown.Volatile && !e.Contains(isStranger)
}
