package expr

import (
	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// step is a condition that runs only on some rows.
type step struct {
	selector selector
	frame    frame
}

func (s *step) chooseAmong(batch *vector.Batch, rows []int32) ([]int32, error) {
	s.frame.narrow(batch, rows)
	return s.selector.choose(&s.frame)
}

// newConnective builds AND or OR. Negation goes inside by De Morgan's laws, which hold with nulls too.
func (s *scope) newConnective(e *Expr, negated bool) selector {
	all := e.Op == OpAnd != negated
	var steps []step
	for _, term := range s.groupByColumn(e) {
		next := s.child().selector(term, negated)
		if !all || len(steps) == 0 || !intersectRanges(steps[len(steps)-1].selector, next) {
			steps = append(steps, step{selector: next})
		}
	}
	if all {
		return &allSelector{steps: steps}
	}
	return &anySelector{steps: steps}
}

// groupByColumn moves terms that cannot fail forward to an earlier term about the same column, so
// that two bounds become one range and a dictionary is consulted once.
func (s *scope) groupByColumn(e *Expr) []*Expr {
	if s.soleColumn(e) != 0 {
		return e.Args
	}
	var groups [][]*Expr
	groupOf := map[ColumnID]int{}
	for _, term := range e.Args {
		column := s.soleColumn(term)
		if i, ok := groupOf[column]; ok && column != 0 && !term.CanFail() {
			groups[i] = append(groups[i], term)
			continue
		}
		groupOf[column], groups = len(groups), append(groups, []*Expr{term})
	}
	terms := make([]*Expr, len(groups))
	for i, group := range groups {
		if terms[i] = group[0]; len(group) > 1 {
			terms[i] = s.derive(Predicate(e.Op, group...))
		}
	}
	return terms
}

type allSelector struct {
	steps []step
}

func (a *allSelector) choose(f *frame) (rows []int32, err error) {
	rows = f.rows
	for i := 0; i < len(a.steps) && len(rows) > 0 && err == nil; i++ {
		rows, err = a.steps[i].chooseAmong(f.batch, rows)
	}
	return rows, err
}

type anySelector struct {
	steps     []step
	rest, out []int32
}

func (a *anySelector) choose(f *frame) ([]int32, error) {
	rest := f.rows
	for i := range a.steps {
		taken, err := a.steps[i].chooseAmong(f.batch, rest)
		if err != nil || len(taken) == len(rest) {
			return f.rows, err
		}
		rest = without(rest, taken, &a.rest)
	}
	return without(f.rows, rest, &a.out), nil
}

// booleanSelector selects by the value of any boolean expression.
type booleanSelector struct {
	arg     node
	negated bool
	flat    vector.Vector
	out     []int32
}

func (b *booleanSelector) choose(f *frame) ([]int32, error) {
	v, err := b.arg.eval(f)
	if err != nil {
		return nil, err
	}
	v = v.Flat(&b.flat)
	b.out = vector.Sized(b.out, len(f.rows))
	positions := selectBools(v.Bools, !b.negated, vector.Identity(len(f.rows)), b.out)
	return f.rowsAt(dropNulls(v, positions, b.out), &b.out), nil
}

// The select functions write those of rows that pass to out, which may be rows itself. They store
// every row and advance only past those that pass, so that they have no branch to mispredict.

func selectBools(values []bool, want bool, rows, out []int32) []int32 {
	if want && len(rows) == len(values) {
		return simd.Select(out, values)
	}
	kept := 0
	for _, row := range rows {
		out[kept] = row
		kept += oneIf(values[row] == want)
	}
	return out[:kept]
}

// dropNulls removes the rows at which v, of any form, is null.
func dropNulls(v *vector.Vector, rows, out []int32) []int32 {
	switch {
	case !v.HasNulls():
		return rows
	case v.Form != vector.Constant:
		return selectBools(v.Nulls, false, rows, out)
	case v.Nulls[0]:
		return rows[:0]
	}
	return rows
}

// selectRange passes the values from low to low+width, wrapping around.
func selectRange(values []int64, low int64, width uint64, rows, out []int32) []int32 {
	if len(rows) == len(values) {
		return simd.SelectRange(out, values, low, width)
	}
	kept := 0
	for _, row := range rows {
		out[kept] = row
		kept += oneIf(uint64(values[row]-low) <= width)
	}
	return out[:kept]
}

// selectCodes passes the rows whose entry in table is 1.
func selectCodes(codes []int32, table []uint8, rows, out []int32) []int32 {
	kept := 0
	for _, row := range rows {
		out[kept] = row
		kept += int(table[codes[row]])
	}
	return out[:kept]
}
