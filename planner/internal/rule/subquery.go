package rule

import (
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// subqueriesToJoins replaces each subquery by a lateral join below the node that held it.
func (o *optimizer) subqueriesToJoins(root plan.Node) plan.Node {
	s := subqueryPlanner{optimizer: o, planned: map[expr.Subquery]plan.Node{}}
	return transform(root, s.plan)
}

type subqueryPlanner struct {
	*optimizer
	planned map[expr.Subquery]plan.Node
}

func hasSubquery(e *expr.Expr) bool {
	return e.Contains(func(node *expr.Expr) bool { return node.Subquery != nil })
}

func (s subqueryPlanner) plan(node plan.Node) plan.Node {
	if !anyExpr(node, hasSubquery) {
		return node
	}
	if _, fixed := node.(*plan.Project); fixed {
		return s.planBelow(node)
	}
	items := plan.Pass(node.Columns())
	switch n := node.(type) {
	case *plan.Filter:
		node = s.planFilter(n.Input, n.Condition)
	case *plan.Join:
		node = s.planJoin(n)
	case *plan.Values:
		node = transform(s.splitValues(n, hasSubquery), s.plan)
	default:
		node = s.planBelow(node)
	}
	return &plan.Project{Input: node, Items: items}
}

// planBelow handles a node with one input.
func (s subqueryPlanner) planBelow(node plan.Node) plan.Node {
	mapExprs(node, s.replacer(node.Inputs()[0]).all)
	return node
}

// joinFor returns the single or mark join that evaluates the subquery e for each row of input.
func (s subqueryPlanner) joinFor(input plan.Node, e *expr.Expr) *plan.Join {
	if s.planned[e.Subquery] == nil {
		s.planned[e.Subquery] = transform(pin(e.Subquery.(plan.Node)), s.plan)
	}
	// One subquery may stand in several places, as in a window's RANGE, so each use gets a copy.
	right, renamed := s.clone(s.planned[e.Subquery])
	join := &plan.Join{Kind: plan.SingleJoin, Left: input, Right: right, Lateral: true}
	if e.Op != expr.OpScalarSubquery {
		join.Kind, join.Mark = plan.MarkJoin, s.IDs.NewColumn("", vector.BooleanType)
	}
	if e.Op == expr.OpAny {
		join.Test = e.Args[0].Substitute(renamed)
	}
	return join
}

// planFilter applies the plain terms first, so that subqueries run for as few rows as can be.
func (s subqueryPlanner) planFilter(input plan.Node, condition *expr.Expr) plan.Node {
	withSubqueries, plain := partition(expr.Conjuncts(condition), hasSubquery)
	input = filtered(input, plain...)
	for _, term := range withSubqueries {
		replacer := s.replacer(&input)
		inner, negated := term, false
		for inner.Op == expr.OpNot {
			inner, negated = inner.Args[0], !negated
		}
		if inner.Op != expr.OpExists && (inner.Op != expr.OpAny || negated) {
			term = replacer.all(term)
			input = filtered(input, term)
			continue
		}
		inner = replacer.operands(inner, nil)
		join := s.joinFor(input, inner)
		input = &plan.Join{Kind: plan.SemiJoin, Left: join.Left, Right: join.Right, Condition: join.Test, Lateral: true}
		if negated {
			input.(*plan.Join).Kind = plan.AntiJoin
		}
	}
	return input
}

func (s subqueryPlanner) planJoin(join *plan.Join) plan.Node {
	withSubqueries, plain := partition(expr.Conjuncts(join.Condition), hasSubquery)
	if join.Kind == plan.InnerJoin {
		join.Condition = conditionOf(plain...)
		return s.planFilter(join, expr.And(withSubqueries...))
	}
	left, right := expr.SetOf(join.Left.Columns()), expr.SetOf(join.Right.Columns())
	onLeft, onRight := s.replacer(&join.Left), s.replacer(&join.Right)
	var place func(*expr.Expr) *expr.Expr
	place = func(e *expr.Expr) *expr.Expr {
		switch {
		case e.Subquery == nil:
			return e.MapArgs(place)
		case !s.reads(e, right):
			return onLeft.all(e)
		case !s.reads(e, left):
			return onRight.all(e)
		}
		return e
	}
	bothSides, oneSide := partition(mapped(withSubqueries, place), hasSubquery)
	join.Condition = conditionOf(append(plain, oneSide...)...)
	if len(bothSides) == 0 {
		return join
	}
	if join.Kind == plan.FullJoin {
		s.check(sqlerr.At(bothSides[0].Pos, sqlerr.FeatureNotSupported,
			"a subquery that reads both sides is not supported in the condition of a FULL JOIN; write it as a LEFT JOIN and a UNION ALL"))
	}
	if join.Kind == plan.RightJoin {
		join.Kind, join.Left, join.Right = plan.LeftJoin, join.Right, join.Left
	}
	join.Right = s.planFilter(join.Right, expr.And(join.Condition, expr.And(bothSides...)))
	join.Condition, join.Lateral = nil, true
	return join
}

// reads reports whether e, or a subquery inside it, reads one of columns.
func (s subqueryPlanner) reads(e *expr.Expr, columns expr.ColumnSet) bool {
	s.watch()
	return e.Contains(func(e *expr.Expr) bool {
		if e.Subquery == nil {
			return e.Op == expr.OpColumn && columns[e.Column.ID]
		}
		subquery := s.planned[e.Subquery]
		if subquery == nil {
			subquery = e.Subquery.(plan.Node)
		}
		return anyNode(subquery, func(node plan.Node) bool {
			return anyExpr(node, func(e *expr.Expr) bool { return s.reads(e, columns) })
		})
	})
}

// splitValues turns the rows that have a special cell into projections, which can have an input.
func (o *optimizer) splitValues(values *plan.Values, special func(*expr.Expr) bool) plan.Node {
	union := &plan.Union{Outputs: values.Outputs}
	var plain *plan.Values
	for _, row := range values.Rows {
		if cells, _ := partition(row, special); len(cells) > 0 {
			project := &plan.Project{Input: plan.OneRow()}
			for i, column := range o.freshColumns(values.Outputs) {
				project.Items = append(project.Items, plan.Assignment{Column: column, Expr: row[i]})
			}
			union.Branches, plain = append(union.Branches, project), nil
			continue
		}
		if plain == nil {
			plain = &plan.Values{Outputs: o.freshColumns(values.Outputs)}
			union.Branches = append(union.Branches, pin(plain))
		}
		plain.Rows = append(plain.Rows, row)
	}
	return union
}
