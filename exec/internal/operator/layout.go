package operator

import (
	"github.com/icebergsql/icebergsql/exec/internal/order"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// layout collects the expressions that an operator needs from its input, each once, so that the
// operator itself can work on positions.
type layout struct {
	exprs    []*expr.Expr
	byColumn map[expr.ColumnID]int
	computed []int // the positions of what is not a bare column
}

// layoutOf returns a layout that begins with columns.
func layoutOf(columns []expr.Column) *layout {
	l := new(layout)
	for _, column := range columns {
		l.append(expr.Ref(column))
	}
	return l
}

// append gives e the next position, even if it has one already.
func (l *layout) append(e *expr.Expr) int {
	position := len(l.exprs)
	l.exprs = append(l.exprs, e)
	if e.Op != expr.OpColumn {
		l.computed = append(l.computed, position)
		return position
	}
	if l.byColumn == nil {
		l.byColumn = map[expr.ColumnID]int{}
	}
	if _, ok := l.byColumn[e.Column.ID]; !ok {
		l.byColumn[e.Column.ID] = position
	}
	return position
}

// add returns the position of e.
func (l *layout) add(e *expr.Expr) int {
	if e.Op == expr.OpColumn {
		if position, ok := l.byColumn[e.Column.ID]; ok {
			return position
		}
	} else if !e.Volatile() {
		for _, position := range l.computed {
			if l.exprs[position].Equal(e) {
				return position
			}
		}
	}
	return l.append(e)
}

func (l *layout) addAll(exprs []*expr.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = l.add(e)
	}
	return positions
}

func (l *layout) addKeys(keys []plan.SortKey) []order.Key {
	added := make([]order.Key, len(keys))
	for i, key := range keys {
		added[i] = order.Key{Column: l.add(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return added
}

func (l *layout) types() []*vector.Type {
	types := make([]*vector.Type, len(l.exprs))
	for i, e := range l.exprs {
		types[i] = e.Type
	}
	return types
}

func typesOf(columns []expr.Column) []*vector.Type {
	types := make([]*vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	return types
}

func exprsOf(items []plan.Assignment) []*expr.Expr {
	exprs := make([]*expr.Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}

// newVectors returns n zero vectors.
func newVectors(n int) []*vector.Vector {
	vectors, pointers := make([]vector.Vector, n), make([]*vector.Vector, n)
	for i := range vectors {
		pointers[i] = &vectors[i]
	}
	return pointers
}
