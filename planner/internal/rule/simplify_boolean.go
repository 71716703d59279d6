package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
)

// mostTermsCompared bounds the rewrites that compare terms pairwise, to keep long predicates linear.
const mostTermsCompared = 64

func simplifyConnective(op expr.Op, terms []*expr.Expr) *expr.Expr {
	decisive := op == expr.OpOr
	if slices.ContainsFunc(terms, func(term *expr.Expr) bool { return term.IsBool(decisive) }) {
		return expr.Bool(decisive)
	}
	if op == expr.OpAnd {
		return expr.And(withoutRepeats(expr.Conjuncts(expr.And(terms...)))...)
	}
	e := expr.Or(terms...)
	if e.Op != expr.OpOr {
		return e
	}
	return factorOr(equalitiesToIn(e.Args))
}

func hasTerm(terms []*expr.Expr, term *expr.Expr) bool {
	return len(terms) <= mostTermsCompared && slices.ContainsFunc(terms, term.Equal) && !term.Volatile()
}

func withoutRepeats(terms []*expr.Expr) []*expr.Expr {
	var kept []*expr.Expr
	for _, term := range terms {
		if !hasTerm(kept, term) {
			kept = append(kept, term)
		}
	}
	return kept
}

// equalitiesToIn turns `a = 1 OR a = 2` into `a IN (1, 2)`, which is one hash lookup and prunes.
func equalitiesToIn(terms []*expr.Expr) []*expr.Expr {
	var result []*expr.Expr
	place := map[expr.ColumnID]int{}
	merged := map[expr.ColumnID]bool{}
	for _, term := range terms {
		if term.Op != expr.OpEq && term.Op != expr.OpIn || term.Args[0].Op != expr.OpColumn || !all(term.Args[1:], isLiteral) {
			result = append(result, term)
			continue
		}
		id := term.Args[0].Column.ID
		at, seen := place[id]
		if !seen {
			place[id], result = len(result), append(result, term)
			continue
		}
		if !merged[id] {
			merged[id], result[at] = true, expr.Predicate(expr.OpIn, slices.Clone(result[at].Args)...)
		}
		result[at].Args = append(result[at].Args, term.Args[1:]...)
	}
	return result
}

// factorOr turns `(a AND b) OR (a AND c)` into `a AND (b OR c)`, which can expose a join key.
func factorOr(branches []*expr.Expr) *expr.Expr {
	if len(branches) == 1 {
		return branches[0]
	}
	var common []*expr.Expr
	guarded := false
	for _, term := range expr.Conjuncts(branches[0]) {
		inAll := all(branches[1:], func(branch *expr.Expr) bool { return hasTerm(expr.Conjuncts(branch), term) })
		// A term that can fail must not move ahead of one that may be its guard.
		if inAll && (!guarded || !term.CanFail()) {
			common = append(common, term)
		} else {
			guarded = true
		}
	}
	if len(common) == 0 {
		return expr.Or(branches...)
	}
	rest := mapped(branches, func(branch *expr.Expr) *expr.Expr {
		_, own := partition(expr.Conjuncts(branch), func(term *expr.Expr) bool { return hasTerm(common, term) })
		return expr.And(own...)
	})
	return expr.And(append(common, simplifyConnective(expr.OpOr, rest))...)
}
