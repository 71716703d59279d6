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
	o.watch()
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
		return o.pushIntoUnion(n, terms)
	case *plan.With:
		n.Definition, n.Body = o.push(n.Definition, nil), o.push(n.Body, terms)
		return n
	case *plan.Sort, *plan.Unnest, *plan.Series:
		var input expr.ColumnSet
		if len(terms) > 0 {
			input = expr.SetOf((*n.Inputs()[0]).Columns())
		}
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
	var below, above []*expr.Expr
	for _, term := range terms {
		switch {
		case !passes(term):
			above = append(above, term)
		case len(above) > 0 && term.CanFail():
			below, above = append(below, unlessFails(term)), append(above, term)
		default:
			below = append(below, term)
		}
	}
	for _, input := range node.Inputs() {
		*input = o.push(*input, below)
	}
	return filtered(node, above...)
}

// unlessFails returns the form in which a term may run ahead of its guard. The term itself stays behind that.
func unlessFails(term *expr.Expr) *expr.Expr { return expr.Predicate(expr.OpUnlessFails, term) }

// pushIntoUnion gives each branch a copy of terms, unless the copies would be too large together.
func (o *optimizer) pushIntoUnion(union *plan.Union, terms []*expr.Expr) plan.Node {
	const mostNodes, literalsPerNode = 1 << 18, 16
	literals := 0
	for _, term := range terms {
		term.Walk(func(e *expr.Expr) bool {
			literals += len(e.Args)
			return true
		})
	}
	below, above := terms, []*expr.Expr(nil)
	if (extentOf(terms...).nodes+literals/literalsPerNode)*len(union.Branches) > mostNodes {
		below, above = nil, terms
	}
	for i, branch := range union.Branches {
		union.Branches[i] = o.push(branch, o.restate(below, renaming(union.Outputs, branch.Columns())))
	}
	return filtered(union, above...)
}

// pushThrough passes on the terms that read only the given, repeatable, items of node.
func (o *optimizer) pushThrough(node plan.Node, items []plan.Assignment, terms []*expr.Expr) plan.Node {
	var below, above []*expr.Expr
	if len(terms) > 0 {
		repeatable := expr.ColumnSet{}
		for _, item := range items {
			repeatable[item.Column.ID] = isRepeatable(item.Expr)
		}
		defined := definitions(items)
		for _, term := range terms {
			// A term that stays, such as a HAVING, may be the guard of a later one.
			guarded := len(above) > 0 && term.CanFail()
			if term.UsesOnly(repeatable) && term.UsesAny(repeatable) && !guarded && staysSmall(term, defined) {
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

// restate rewrites terms over items as terms over what the items read.
func (o *optimizer) restate(terms []*expr.Expr, items []plan.Assignment) []*expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	return expr.Conjuncts(o.simplify(expr.And(terms...).Substitute(definitions(items))))
}

func keysOfEverySet(aggregate *plan.Aggregate) []plan.Assignment {
	setsWith := make([]int, len(aggregate.Groups))
	for _, set := range aggregate.Sets {
		for _, key := range set {
			setsWith[key]++
		}
	}
	return keepPositions(aggregate.Groups, func(key int) bool { return setsWith[key] == len(aggregate.Sets) })
}
