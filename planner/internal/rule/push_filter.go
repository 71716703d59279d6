package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// pushFilters moves each predicate as far towards the scans as it can go.
func (o *optimizer) pushFilters(root plan.Node) plan.Node { return o.push(root, nil) }

// push returns node restricted by terms. Terms met on the way down go first, since they may guard
// the later ones against errors.
func (o *optimizer) push(node plan.Node, terms []*expr.Expr) plan.Node {
	if slices.ContainsFunc(terms, isLiteral) {
		return &plan.Values{Outputs: node.Columns()}
	}
	var passes func(*expr.Expr) bool
	switch n := node.(type) {
	case *plan.Filter:
		if !n.Condition.Volatile() {
			return o.push(n.Input, slices.Concat(expr.Conjuncts(n.Condition), terms))
		}
		volatile, stable := partition(expr.Conjuncts(n.Condition), (*expr.Expr).Volatile)
		return filtered(o.push(n.Input, stable), slices.Concat(volatile, terms)...)
	case *plan.Scan:
		n.Filter = conditionOf(withoutRepeats(slices.Concat(expr.Conjuncts(n.Filter), terms))...)
		return n
	case *plan.Join:
		return o.pushIntoJoin(n, terms)
	case *plan.Project:
		return o.pushThrough(n, n.Items, terms)
	case *plan.Aggregate:
		return o.pushThrough(n, keysOfEverySet(n), terms)
	case *plan.Union:
		for i, branch := range n.Branches {
			n.Branches[i] = o.push(branch, o.restate(terms, renaming(n.Outputs, branch.Columns())))
		}
		return n
	case *plan.With:
		n.Definition, n.Body = o.push(n.Definition, nil), o.push(n.Body, terms)
		return n
	case *plan.Sort, *plan.Unnest, *plan.Series:
		input := expr.SetOf((*n.Inputs()[0]).Columns())
		passes = func(term *expr.Expr) bool { return term.UsesOnly(input) }
	case *plan.Window:
		keys := expr.ColumnSet{}
		for _, key := range n.PartitionBy {
			keys[key.Column.ID] = true
		}
		passes = func(term *expr.Expr) bool { return term.UsesOnly(keys) }
	default:
		passes = func(*expr.Expr) bool { return false }
	}
	below, above := partition(terms, passes)
	for _, input := range node.Inputs() {
		*input = o.push(*input, below)
	}
	return filtered(node, above...)
}

// pushThrough passes on the terms that read only the given, repeatable, items of node.
func (o *optimizer) pushThrough(node plan.Node, items []plan.Assignment, terms []*expr.Expr) plan.Node {
	var below, above []*expr.Expr
	if len(terms) > 0 {
		repeatable := expr.ColumnSet{}
		for _, item := range items {
			repeatable[item.Column.ID] = isRepeatable(item.Expr)
		}
		for _, term := range terms {
			// A term that stays, such as a HAVING, may be the guard of a later one.
			if term.UsesOnly(repeatable) && term.UsesAny(repeatable) && (len(above) == 0 || !term.CanFail()) {
				below = append(below, term)
			} else {
				above = append(above, term)
			}
		}
	}
	input := node.Inputs()[0]
	*input = o.push(*input, o.restate(below, items))
	return filtered(node, above...)
}

// isRepeatable reports whether e may be copied to another place. The size limit keeps stacked
// projections from doubling an expression at every level.
func isRepeatable(e *expr.Expr) bool {
	const largestCopied = 200
	size := 0
	return !e.Volatile() && !e.Contains(func(*expr.Expr) bool { size++; return size > largestCopied })
}

// restate rewrites terms over items as terms over what the items read.
func (o *optimizer) restate(terms []*expr.Expr, items []plan.Assignment) []*expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	return expr.Conjuncts(o.simplify(expr.And(terms...).Substitute(definitions(items))))
}

func keysOfEverySet(aggregate *plan.Aggregate) []plan.Assignment {
	var keys []plan.Assignment
	for i, key := range aggregate.Groups {
		if all(aggregate.Sets, func(set []int) bool { return slices.Contains(set, i) }) {
			keys = append(keys, key)
		}
	}
	return keys
}
