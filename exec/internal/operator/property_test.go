package operator

import (
	"flag"
	"slices"
	"testing"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var effort = flag.Int("effort", 1, "multiplies the number of random plans")

// The columns of builder.scan.
const (
	idColumn = iota
	smallColumn
	firstKeyColumn
)

func (b *builder) sortKey(e *expr.Expr) plan.SortKey {
	return plan.SortKey{Expr: e, Descending: b.IntN(2) == 0, NullsFirst: b.IntN(2) == 0}
}

func (b *builder) condition(node plan.Node) *expr.Expr {
	return expr.Predicate(oneOf(b, expr.OpLt, expr.OpGe, expr.OpNe), ref(node, smallColumn), integer(int64(b.IntN(7)-3)))
}

func TestSortsAndLimits(t *testing.T) {
	checkAgainstModel(t, 120**effort, true, func(b *builder) plan.Node {
		keys := 1 + b.IntN(3)
		input := b.scan(b.rowCount(), b.domains(keys)...)
		sorted := &plan.Sort{Input: input, Top: oneOf[int64](b, 0, 0, 1, 5, 60)}
		for k := range keys {
			sorted.Keys = append(sorted.Keys, b.sortKey(ref(input, firstKeyColumn+k)))
		}
		if sorted.Top == 0 { // a top-N keeps ties in table order even when a sort would spill
			sorted.Keys = append(sorted.Keys, b.sortKey(ref(input, idColumn)))
		}
		return &plan.Limit{Input: sorted, Count: oneOf[int64](b, plan.NoLimit, plan.NoLimit, 0, 3, 50), Offset: oneOf[int64](b, 0, 0, 4)}
	})
}

func TestStreamingOperatorsKeepTableOrder(t *testing.T) {
	checkAgainstModel(t, 60**effort, true, func(b *builder) plan.Node {
		lists := []domain{b.domainOf(listType), b.domainOf(listType)}
		union := new(plan.Union)
		for range 1 + b.IntN(3) {
			scan := b.scan(b.rowCount(), lists...)
			union.Branches = append(union.Branches, oneOf[plan.Node](b, scan, &plan.Filter{Input: scan, Condition: b.condition(scan)}, &plan.Limit{Input: scan, Count: 20, Offset: 2}))
		}
		for _, column := range union.Branches[0].Columns() {
			union.Outputs = append(union.Outputs, b.column(column.Type))
		}
		unnest := &plan.Unnest{Input: union, Ordinality: oneOf(b, expr.Column{}, b.column(vector.BigIntType))}
		for i := range 1 + b.IntN(2) {
			unnest.Lists = append(unnest.Lists, plan.Assignment{Column: b.column(vector.BigIntType), Expr: ref(union, firstKeyColumn+i)})
		}
		return &plan.Limit{Input: unnest, Count: oneOf[int64](b, plan.NoLimit, 10, 100), Offset: oneOf[int64](b, 0, 30)}
	})
}

// randomCall returns an aggregate whose result does not depend on the order of the input.
func (b *builder) randomCall(input plan.Node) plan.AggregateCall {
	small, other := ref(input, smallColumn), ref(input, len(input.Columns())-1)
	c := oneOf(b, b.aggregateCall("count"), b.aggregateCall("count", other), b.aggregateCall("sum", small),
		b.aggregateCall("min", other), b.aggregateCall("array_agg", other), b.aggregateCall("last", other))
	c.Distinct = len(c.Args) > 0 && b.IntN(3) == 0
	if b.IntN(3) == 0 {
		c.Filter = b.condition(input)
	}
	if c.Func.OrderSensitive && c.Distinct {
		c.OrderBy = []plan.SortKey{b.sortKey(other)}
	} else if c.Func.OrderSensitive {
		c.OrderBy = []plan.SortKey{b.sortKey(small), b.sortKey(ref(input, idColumn))}
	}
	return c
}

func TestAggregates(t *testing.T) {
	checkAgainstModel(t, 150**effort, false, func(b *builder) plan.Node {
		keys := b.IntN(4)
		n := &plan.Aggregate{Input: b.scan(b.rowCount(), b.domains(keys+1)...)}
		for k := range keys {
			n.Groups = append(n.Groups, b.assign(ref(n.Input, firstKeyColumn+k))...)
		}
		for range b.IntN(4) {
			n.Calls = append(n.Calls, b.randomCall(n.Input))
		}
		if b.IntN(3) == 0 { // without ORDER BY it sees table order
			n.Calls = append(n.Calls, b.aggregateCall("array_agg", ref(n.Input, idColumn)))
		}
		if b.IntN(4) == 0 {
			n.SetIndex = b.column(vector.BigIntType)
			for range 1 + b.IntN(3) {
				n.Sets = append(n.Sets, b.Perm(keys)[:b.IntN(keys+1)])
			}
		}
		return n
	})
}

func (b *builder) joinOf(left, right plan.Node, keys ...plan.JoinKey) *plan.Join {
	return &plan.Join{Kind: plan.JoinKind(b.IntN(int(plan.MarkJoin) + 1)), Left: left, Right: right, Keys: keys, Mark: b.column(vector.BooleanType)}
}

func TestJoins(t *testing.T) {
	checkAgainstModel(t, 300**effort, false, func(b *builder) plan.Node {
		domains := b.domains(2)
		left, right := b.scan(b.rowCount(), domains...), b.scan(min(b.rowCount(), 60), domains...)
		n := b.joinOf(left, right)
		var equalities []*expr.Expr
		for k := range oneOf(b, 0, 1, 1, 1, 2) {
			l, r := ref(left, firstKeyColumn+k), ref(right, firstKeyColumn+k)
			n.Keys = append(n.Keys, plan.JoinKey{Left: l, Right: r, NullsEqual: b.IntN(3) == 0})
			equalities = append(equalities, expr.Predicate(expr.OpEq, r, l))
		}
		comparison := expr.Predicate(oneOf(b, expr.OpLt, expr.OpEq), ref(left, smallColumn), ref(right, smallColumn))
		if b.IntN(4) == 0 {
			n.Kind, n.Test = plan.MarkJoin, comparison
			if moved := b.IntN(len(n.Keys) + 1); moved > 0 {
				n.Keys, n.Test = n.Keys[moved:], expr.And(equalities[:moved]...)
			}
		}
		n.Condition = oneOf(b, nil, nil, nil, comparison, b.condition(right))
		return n
	})
}

// tree returns a random plan with at least two columns, all BIGINT.
func (b *builder) tree(depth int) plan.Node {
	if depth == 0 {
		return b.scan(oneOf(b, 0, 3, 10, 25, 25), domain{vector.BigIntType, 30, 1, 1})
	}
	input := b.tree(depth - 1)
	some := func(node plan.Node) *expr.Expr { return ref(node, b.IntN(len(node.Columns()))) }
	switch b.IntN(9) {
	case 0:
		return &plan.Aggregate{Input: input, Groups: b.assign(some(input)), Calls: []plan.AggregateCall{b.aggregateCall("sum", some(input))}}
	case 1:
		call := plan.WindowCall{AggregateCall: b.aggregateCall("count"), Frame: plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}}
		return &plan.Window{Input: input, PartitionBy: []*expr.Expr{some(input)}, Calls: []plan.WindowCall{call}}
	case 2:
		return b.totalOrder(input, oneOf[int64](b, 0, 5))
	case 3:
		other := b.tree(depth - 1)
		return &plan.Union{Outputs: []expr.Column{b.column(vector.BigIntType), b.column(vector.BigIntType)}, Branches: []plan.Node{
			&plan.Project{Input: input, Items: b.assign(some(input), some(input))},
			&plan.Project{Input: other, Items: b.assign(some(other), apply("+", some(other), integer(1)))},
		}}
	case 4:
		cte := &plan.CTE{Name: "shared"}
		left, right := b.cteRef(cte, len(input.Columns())), oneOf(b, b.cteRef(cte, len(input.Columns())), b.tree(0))
		return &plan.With{CTE: cte, Definition: input, Body: &plan.Join{Kind: plan.SemiJoin, Left: left, Right: right, Keys: []plan.JoinKey{{Left: some(left), Right: some(right)}}}}
	}
	right := b.tree(b.IntN(min(depth, 2)))
	n := b.joinOf(input, right, plan.JoinKey{Left: some(input), Right: some(right), NullsEqual: b.IntN(5) == 0})
	if n.Kind >= plan.SingleJoin {
		n.Kind = plan.InnerJoin
	}
	return n
}

func (b *builder) cteRef(cte *plan.CTE, width int) plan.Node {
	n := &plan.CTERef{CTE: cte}
	for range width {
		n.Outputs = append(n.Outputs, b.column(vector.BigIntType))
	}
	return n
}

func (b *builder) totalOrder(input plan.Node, top int64) plan.Node {
	n := &plan.Sort{Input: input, Top: top}
	for _, position := range b.Perm(len(input.Columns())) {
		n.Keys = append(n.Keys, b.sortKey(ref(input, position)))
	}
	return n
}

// Run-time filters travel down through these plans, and the tables obey them in part.
func TestHintsChangeNoResult(t *testing.T) {
	checkAgainstModel(t, 200**effort, false, func(b *builder) plan.Node { return b.tree(2 + b.IntN(2)) })
}

func TestRecursion(t *testing.T) {
	checkAgainstModel(t, 40**effort, false, func(b *builder) plan.Node {
		cte := &plan.CTE{Name: "walk"}
		start, edges, last := b.scan(3), b.scan(12, domain{vector.BigIntType, 9, 1, 0}), b.cteRef(cte, 2)
		key := plan.JoinKey{Left: ref(last, 0), Right: ref(edges, smallColumn)}
		join := &plan.Join{Kind: oneOf(b, plan.InnerJoin, plan.LeftJoin, plan.FullJoin), Left: last, Right: edges, Keys: []plan.JoinKey{key}}
		if b.IntN(2) == 0 {
			join.Left, join.Right, join.Keys = edges, last, []plan.JoinKey{{Left: key.Right, Right: key.Left}}
		}
		shallow := &plan.Filter{Input: join, Condition: expr.Predicate(expr.OpLt, ref(last, 1), integer(4))}
		n := &plan.Recursive{
			CTE: cte, Distinct: b.IntN(2) == 0, Outputs: b.cteRef(cte, 2).Columns(),
			Anchor: &plan.Project{Input: start, Items: b.assign(ref(start, smallColumn), integer(0))},
		}
		n.Step = &plan.Project{Input: shallow, Items: b.assign(ref(edges, firstKeyColumn), apply("+", ref(last, 1), integer(int64(count(!n.Distinct)))))}
		return n
	})
}

func (b *builder) frame(orderBy []plan.SortKey, unique bool) plan.Frame {
	f := plan.Frame{Unit: oneOf(b, plan.RangeFrame, plan.GroupsFrame), Exclude: plan.Exclusion(b.IntN(4) * b.IntN(2))}
	if unique && b.IntN(2) == 0 {
		f.Unit = plan.RowsFrame
	}
	kinds := []plan.BoundKind{plan.BoundKind(b.IntN(4)), plan.BoundKind(1 + b.IntN(4))}
	slices.Sort(kinds)
	for i, bound := range []*plan.Bound{&f.Start, &f.End} {
		if bound.Kind = kinds[i]; bound.Kind != plan.Preceding && bound.Kind != plan.Following {
			continue
		}
		bound.Offset = integer(oneOf[int64](b, 0, 1, 2, 50))
		if f.Unit == plan.RangeFrame && len(orderBy) != 1 {
			*bound = plan.Bound{Kind: plan.CurrentRow}
		} else if f.Unit == plan.RangeFrame {
			bound.Offset = apply([]string{"+", "-"}[count(bound.Kind == plan.Following == orderBy[0].Descending)], orderBy[0].Expr, bound.Offset)
		}
	}
	return f
}

func (b *builder) windowCall(input plan.Node, orderBy []plan.SortKey, unique bool) plan.WindowCall {
	c := plan.WindowCall{Frame: b.frame(orderBy, unique), Kind: plan.WindowKind(b.IntN(int(plan.NthValue) + 1))}
	value, result := ref(input, len(input.Columns())-1), vector.BigIntType
	byPeers := c.Kind >= plan.Rank && c.Kind <= plan.CumeDist
	switch {
	case c.Kind == plan.WindowAggregate || b.IntN(3) == 0 || !unique && !byPeers:
		c.Kind, c.AggregateCall = plan.WindowAggregate, b.randomCall(input)
		if unique && !c.Distinct && b.IntN(2) == 0 {
			c.OrderBy = nil
		}
		return c
	case c.Kind == plan.PercentRank || c.Kind == plan.CumeDist:
		result = vector.DoubleType
	case c.Kind == plan.Ntile:
		c.Args = []*expr.Expr{integer(oneOf[int64](b, 1, 3, 100))}
	case c.Kind == plan.Lag || c.Kind == plan.Lead:
		c.Args = []*expr.Expr{value, oneOf(b, integer(1), ref(input, smallColumn)), oneOf(b, value, expr.Null(value.Type))}
	case c.Kind == plan.FirstValue || c.Kind == plan.LastValue:
		c.Args = []*expr.Expr{value}
	case c.Kind == plan.NthValue:
		c.Args = []*expr.Expr{value, integer(oneOf[int64](b, 1, 2, 9))}
	}
	if c.Kind >= plan.Lag {
		result, c.IgnoreNulls = value.Type, b.IntN(2) == 0
	}
	c.Output = b.column(result)
	return c
}

func TestWindows(t *testing.T) {
	checkAgainstModel(t, 120**effort, false, func(b *builder) plan.Node {
		n := &plan.Window{Input: b.scan(min(b.rowCount(), 110), b.domains(2)...)}
		if b.IntN(2) == 0 {
			n.PartitionBy = []*expr.Expr{ref(n.Input, firstKeyColumn)}
		}
		order := oneOf(b, nil, []int{smallColumn}, []int{idColumn}, []int{smallColumn, idColumn}, []int{smallColumn, idColumn})
		for _, position := range order {
			n.OrderBy = append(n.OrderBy, b.sortKey(ref(n.Input, position)))
		}
		for range 1 + b.IntN(3) {
			n.Calls = append(n.Calls, b.windowCall(n.Input, n.OrderBy, slices.Contains(order, idColumn)))
		}
		return n
	})
}
