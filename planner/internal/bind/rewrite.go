package bind

import (
	"hash/maphash"
	"math"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// exprIndex finds equal expressions among many in constant time.
type exprIndex struct {
	all    []*expr.Expr
	byHash map[uint64][]int
}

func newExprIndex(all ...*expr.Expr) *exprIndex {
	index := &exprIndex{byHash: make(map[uint64][]int, len(all))}
	for _, e := range all {
		index.add(e)
	}
	return index
}

func indexOfItems(items []plan.Assignment) *exprIndex {
	index := newExprIndex()
	for _, item := range items {
		index.add(item.Expr)
	}
	return index
}

// add appends e and returns its position.
func (x *exprIndex) add(e *expr.Expr) int {
	hash := shallowHash(e)
	x.byHash[hash] = append(x.byHash[hash], len(x.all))
	x.all = append(x.all, e)
	return len(x.all) - 1
}

// find returns the position of e itself or else of its first equal, or -1. A literal has no equals:
// the 1 of count(*) + 1 is not the key of GROUP BY ROLLUP (1), which is null in the total.
func (x *exprIndex) find(e *expr.Expr) int {
	candidates := x.byHash[shallowHash(e)]
	for _, i := range candidates {
		if x.all[i] == e {
			return i
		}
	}
	for _, i := range candidates {
		if e.Op != expr.OpLiteral && x.all[i].Equal(e) {
			return i
		}
	}
	return -1
}

var hashSeed = maphash.MakeSeed()

// shallowHash hashes the top levels of e, so that hashing each node of a tree takes linear time.
func shallowHash(e *expr.Expr) uint64 { return hashLevels(e, 4) }

func hashLevels(e *expr.Expr, levels int) uint64 {
	const prime = 1099511628211
	if e == nil {
		return 0
	}
	hash := uint64(e.Op)<<56 ^ uint64(e.Column.ID)<<20 ^ uint64(e.Field)
	if e.Op == expr.OpLiteral && !e.Value.Null {
		hash ^= uint64(e.Value.Int) ^ math.Float64bits(e.Value.Float) ^ maphash.String(hashSeed, e.Value.Text)
	}
	if levels > 1 {
		for _, arg := range e.Args {
			hash = hash*prime + hashLevels(arg, levels-1)
		}
	}
	return hash
}

// replaceAll replaces the largest parts of e that are in known by the columns at their positions,
// inside subqueries too, whose plans it changes in place. Other columns are offered to otherwise,
// which may be nil or return nil to keep them.
func replaceAll(e *expr.Expr, known *exprIndex, columns []expr.Column, otherwise func(expr.Column) *expr.Expr) *expr.Expr {
	var replace func(*expr.Expr) *expr.Expr
	replace = func(e *expr.Expr) *expr.Expr {
		if e == nil {
			return nil
		}
		if i := known.find(e); i >= 0 {
			return expr.Ref(columns[i])
		}
		if e.Op == expr.OpColumn && otherwise != nil {
			if other := otherwise(e.Column); other != nil {
				return other
			}
		}
		eachInSubquery(e, func(place **expr.Expr) { *place = replace(*place) })
		return e.MapArgs(replace)
	}
	return replace(e)
}

// eachInSubquery visits the expressions in the plan of e, if e is a subquery.
func eachInSubquery(e *expr.Expr, visit func(**expr.Expr)) {
	if e.Subquery == nil {
		return
	}
	plan.Walk(e.Subquery.(plan.Node), func(node plan.Node) {
		for _, place := range node.Exprs() {
			visit(place)
		}
	})
}

// usedColumns returns the columns that the expressions read, those in their subqueries included.
func usedColumns(exprs ...*expr.Expr) expr.ColumnSet {
	used := expr.ColumnSet{}
	for _, e := range exprs {
		walkDeep(e, func(node *expr.Expr) {
			if node.Op == expr.OpColumn {
				used[node.Column.ID] = true
			}
		})
	}
	return used
}

// walkDeep visits every node of e and of the expressions in its subqueries.
func walkDeep(e *expr.Expr, visit func(*expr.Expr)) {
	e.Walk(func(node *expr.Expr) bool {
		visit(node)
		eachInSubquery(node, func(place **expr.Expr) { walkDeep(*place, visit) })
		return true
	})
}

func hasSubquery(e *expr.Expr) bool {
	return e.Contains(func(node *expr.Expr) bool { return node.Subquery != nil })
}

func overlap(a, b expr.ColumnSet) bool {
	for id := range a {
		if b[id] {
			return true
		}
	}
	return false
}
