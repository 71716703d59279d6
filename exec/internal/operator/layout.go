package operator

import (
	"hash/maphash"
	"math"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/order"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// layout collects the expressions that an operator needs from its input, each once, so that the
// operator itself can work on positions.
type layout struct {
	exprs  []*expr.Expr
	byHash map[uint64][]int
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
	if l.byHash == nil {
		l.byHash = map[uint64][]int{}
	}
	hash := hashOf(e)
	l.byHash[hash] = append(l.byHash[hash], len(l.exprs))
	l.exprs = append(l.exprs, e)
	return len(l.exprs) - 1
}

// add returns the position of e.
func (l *layout) add(e *expr.Expr) int {
	for _, position := range l.byHash[hashOf(e)] {
		if l.exprs[position].Equal(e) && !e.Volatile() {
			return position
		}
	}
	return l.append(e)
}

var exprSeed = maphash.MakeSeed()

// hashOf is the same for expressions that are Equal.
func hashOf(e *expr.Expr) uint64 {
	const prime = 1099511628211
	hash := uint64(e.Op)<<48 ^ uint64(e.Field)<<32 ^ uint64(e.Column.ID)
	if e.Op == expr.OpLiteral && !e.Value.Null {
		hash ^= uint64(e.Value.Int) ^ math.Float64bits(e.Value.Float) ^ maphash.String(exprSeed, e.Value.Text)
	}
	for _, arg := range e.Args {
		hash = (hash ^ hashOf(arg)) * prime
	}
	return hash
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

// isSpanned reports whether the values at a position may be strings or lists.
func (l *layout) isSpanned(position int) bool {
	return l.exprs[position].Type.Layout() >= vector.BytesLayout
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
