package bind

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// mostViewCopies is how many views are written out within one before those that recur are shared.
// A copy can be optimised for its own place, but views that each read the one before twice would
// double at every level.
const mostViewCopies = 64

// nestedViews is the views that have been met within one that the statement names.
type nestedViews struct {
	copies      int
	seen        map[viewKey]bool
	shared      map[viewKey]*plan.With
	definitions []*plan.With // each reads only those before it
}

type viewKey struct {
	name    string
	locking bool
}

// view binds a reference to a view.
func (b *binder) view(view *plan.View, pos sqlerr.Pos) plan.Node {
	if b.views != nil {
		return b.nestedView(view, pos)
	}
	b.views = &nestedViews{seen: map[viewKey]bool{}, shared: map[viewKey]*plan.With{}}
	defer func() { b.views = nil }()
	node := b.viewQuery(view, pos)
	for _, with := range slices.Backward(b.views.definitions) {
		with.Body, node = node, with
	}
	return node
}

func (b *binder) nestedView(view *plan.View, pos sqlerr.Pos) plan.Node {
	views, key := b.views, viewKey{view.Name, b.locking}
	if views.shared[key] == nil {
		recurs := views.seen[key]
		views.seen[key] = true
		views.copies++
		node := b.viewQuery(view, pos)
		if views.copies <= mostViewCopies || !recurs || isVolatile(node) {
			return node
		}
		views.shared[key] = &plan.With{CTE: &plan.CTE{Name: view.Name}, Definition: node}
		views.definitions = append(views.definitions, views.shared[key])
	}
	return b.referTo(views.shared[key].CTE, views.shared[key].Definition.Columns(), pos)
}

// isVolatile reports whether two runs of a query may give different rows.
func isVolatile(query plan.Node) bool {
	volatile := false
	walkDeep(&expr.Expr{Op: expr.OpExists, Subquery: query}, func(e *expr.Expr) {
		volatile = volatile || e.Op == expr.OpCall && e.Func.Volatile
	})
	return volatile
}
