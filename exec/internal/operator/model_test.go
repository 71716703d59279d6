package operator

import (
	"cmp"
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// model runs plans as their definitions read: a row at a time, with nested loops. It shares only
// expressions and accumulators with the executor.
type model struct {
	ctes map[*plan.CTE][]row
}

func (m *model) tryRows(node plan.Node) (rows []row, err error) {
	defer func() {
		if r := recover(); r != nil {
			failure, ok := r.(*sqlerr.Error)
			if !ok {
				panic(r)
			}
			err = failure
		}
	}()
	m.ctes = map[*plan.CTE][]row{}
	return m.rows(node), nil
}

// compile returns a function from a row to the values of expressions.
func compile(columns []expr.Column, exprs ...*expr.Expr) func(row) row {
	projection, batch := must(expr.CompileAll(exprs, columns, nil)), vector.NewBatch(typesOf(columns))
	return func(r row) (values row) {
		batch.Reset()
		batch.AppendValues(r...)
		for _, column := range must(projection.Eval(batch)).Columns {
			values = append(values, column.Value(0))
		}
		return values
	}
}

func compileTest(columns []expr.Column, condition *expr.Expr) func(row) bool {
	evaluate := compile(columns, expr.And(condition))
	return func(r row) bool { return isTrue(evaluate(r)[0]) }
}

func isTrue(v vector.Value) bool { return !v.Null && v.Bool }

func compileOrder(columns []expr.Column, keys []plan.SortKey) func(a, b row) int {
	return func(a, b row) int {
		for _, key := range keys {
			position := positionOf(columns, key.Expr.Column)
			if order := compareBy(key, a[position], b[position]); order != 0 {
				return order
			}
		}
		return 0
	}
}

func compareBy(key plan.SortKey, x, y vector.Value) int {
	if null := x.Null || y.Null; null && key.NullsFirst || !null && key.Descending {
		return y.Compare(x)
	}
	return x.Compare(y)
}

func nullsOf(columns []expr.Column) (nulls row) {
	for _, column := range columns {
		nulls = append(nulls, vector.NullOf(column.Type))
	}
	return nulls
}

func (m *model) rows(node plan.Node) (out []row) {
	switch n := node.(type) {
	case *plan.Scan:
		return slices.Clone(n.Table.(*testTable).rows)
	case *plan.Filter:
		passes := compileTest(n.Columns(), n.Condition)
		return slices.DeleteFunc(m.rows(n.Input), func(r row) bool { return !passes(r) })
	case *plan.Project:
		evaluate := compile(n.Input.Columns(), exprsOf(n.Items)...)
		for _, r := range m.rows(n.Input) {
			out = append(out, evaluate(r))
		}
	case *plan.Sort:
		out = m.rows(n.Input)
		slices.SortStableFunc(out, compileOrder(n.Columns(), n.Keys))
		return out[:min(len(out), cmp.Or(int(n.Top), len(out)))]
	case *plan.Limit:
		out = m.rows(n.Input)
		if out = out[min(len(out), int(n.Offset)):]; n.Count != plan.NoLimit {
			out = out[:min(len(out), int(n.Count))]
		}
	case *plan.Union:
		for _, branch := range n.Branches {
			out = append(out, m.rows(branch)...)
		}
	case *plan.With:
		m.ctes[n.CTE] = m.rows(n.Definition)
		return m.rows(n.Body)
	case *plan.CTERef:
		return slices.Clone(m.ctes[n.CTE])
	case *plan.Recursive:
		return m.recursive(n)
	case *plan.Unnest:
		return m.unnest(n)
	case *plan.Join:
		return m.join(n)
	case *plan.Aggregate:
		return m.aggregate(n)
	case *plan.Window:
		return m.window(n)
	default:
		panic("the model lacks a node")
	}
	return out
}

func (m *model) recursive(n *plan.Recursive) (out []row) {
	seen := map[string]bool{}
	for round := m.rows(n.Anchor); len(round) > 0; round = m.rows(n.Step) {
		round = slices.DeleteFunc(round, func(r row) bool {
			repeated := n.Distinct && seen[text(r...)]
			seen[text(r...)] = true
			return repeated
		})
		out, m.ctes[n.CTE] = append(out, round...), round
	}
	return out
}

func (m *model) unnest(n *plan.Unnest) (out []row) {
	evaluate := compile(n.Input.Columns(), exprsOf(n.Lists)...)
	for _, r := range m.rows(n.Input) {
		lists := evaluate(r)
		for i := 0; slices.ContainsFunc(lists, func(list vector.Value) bool { return i < len(list.Items) }); i++ {
			result := slices.Clone(r)
			for _, list := range lists {
				result = append(result, append(slices.Clip(list.Items), vector.NullOf(list.Type.Element()))[min(i, len(list.Items))])
			}
			out = append(out, append(result, vector.BigIntValue(int64(i+1)))[:len(n.Columns())])
		}
	}
	return out
}

func (m *model) join(n *plan.Join) (out []row) {
	left, right := n.Left.Columns(), n.Right.Columns()
	both := slices.Concat(left, right)
	holds, test := compileTest(both, n.Condition), compile(both, expr.And(n.Test))
	agree := func(l, r row) bool {
		return !slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool {
			x, y := l[positionOf(left, key.Left.Column)], r[positionOf(right, key.Right.Column)]
			return x.Compare(y) != 0 || x.Null && !key.NullsEqual
		})
	}
	rightRows := m.rows(n.Right)
	used := make([]bool, len(rightRows))
	for _, l := range m.rows(n.Left) {
		var pairs []row
		for i, r := range rightRows {
			if agree(l, r) && holds(slices.Concat(l, r)) {
				pairs, used[i] = append(pairs, slices.Concat(l, r)), true
			}
		}
		switch n.Kind {
		case plan.InnerJoin, plan.RightJoin:
			out = append(out, pairs...)
		case plan.LeftJoin, plan.FullJoin, plan.SingleJoin:
			if len(pairs) > 1 && n.Kind == plan.SingleJoin {
				panic(sqlerr.New(sqlerr.Cardinality, "more than one row returned by a subquery used as an expression"))
			}
			if out = append(out, pairs...); pairs == nil {
				out = append(out, slices.Concat(l, nullsOf(right)))
			}
		case plan.SemiJoin, plan.AntiJoin:
			if pairs == nil == (n.Kind == plan.AntiJoin) {
				out = append(out, l)
			}
		case plan.MarkJoin:
			mark := vector.BoolValue(false)
			for _, pair := range pairs {
				if result := test(pair)[0]; !isTrue(mark) && (result.Null || result.Bool) {
					mark = result
				}
			}
			out = append(out, append(slices.Clip(l), mark))
		}
	}
	for i, r := range rightRows {
		switch {
		case !used[i] && (n.Kind == plan.RightJoin || n.Kind == plan.FullJoin):
			out = append(out, slices.Concat(nullsOf(left), r))
		case used[i] && n.Kind == plan.RightSemiJoin, !used[i] && n.Kind == plan.RightAntiJoin:
			out = append(out, r)
		}
	}
	return out
}

func compileCall(columns []expr.Column, c plan.AggregateCall) func([]row) vector.Value {
	passes, order, evaluate := compileTest(columns, c.Filter), compileOrder(columns, c.OrderBy), compile(columns, c.Args...)
	accumulator, args := c.Func.New(nil), vector.NewBatch(c.Func.Args)
	return func(rows []row) vector.Value {
		seen := map[string]bool{}
		args.Reset()
		for _, r := range slices.SortedStableFunc(slices.Values(rows), order) {
			if c.Filter != nil && !passes(r) {
				continue
			}
			values := evaluate(r)
			if c.Distinct {
				if seen[text(values...)] {
					continue
				}
				seen[text(values...)] = true
			}
			args.AppendValues(values...)
		}
		var result vector.Vector
		accumulator.Reset()
		accumulator.Grow(1)
		must(0, accumulator.Update(nil, args.Columns, args.Len))
		must(0, accumulator.Finish([]int32{0}, &result))
		return result.Value(0)
	}
}

func (m *model) aggregate(n *plan.Aggregate) (out []row) {
	columns, input, sets := n.Input.Columns(), m.rows(n.Input), n.Sets
	if sets == nil {
		sets = [][]int{firstPositions(len(n.Groups))}
	}
	var calls []func([]row) vector.Value
	for _, c := range n.Calls {
		calls = append(calls, compileCall(columns, c))
	}
	evaluate, noKeys := compile(columns, exprsOf(n.Groups)...), nullsOf(n.Columns()[:len(n.Groups)])
	for number, set := range sets {
		keys, members := map[string]row{}, map[string][]row{}
		if len(set) == 0 {
			keys[text(noKeys...)] = noKeys
		}
		for _, r := range input {
			key, values := slices.Clone(noKeys), evaluate(r)
			for _, position := range set {
				key[position] = values[position]
			}
			keys[text(key...)], members[text(key...)] = key, append(members[text(key...)], r)
		}
		for name, key := range keys {
			result := slices.Clone(key)
			for _, call := range calls {
				result = append(result, call(members[name]))
			}
			out = append(out, append(result, vector.BigIntValue(int64(number)))[:len(n.Columns())])
		}
	}
	return out
}

func (m *model) window(n *plan.Window) (out []row) {
	columns, partitions := n.Input.Columns(), map[string][]row{}
	key, order := compile(columns, n.PartitionBy...), compileOrder(columns, n.OrderBy)
	for _, r := range m.rows(n.Input) {
		partitions[text(key(r)...)] = append(partitions[text(key(r)...)], r)
	}
	for _, rows := range partitions {
		slices.SortStableFunc(rows, order)
		p := &modelPartition{node: n, columns: columns, rows: rows, groups: make([]int, len(rows))}
		for i := 1; i < len(rows); i++ {
			p.groups[i] = p.groups[i-1] + count(order(rows[i-1], rows[i]) != 0)
		}
		results := slices.Clone(rows)
		for _, c := range n.Calls {
			compute := p.compile(c)
			for i := range rows {
				results[i] = append(slices.Clip(results[i]), compute(i))
			}
		}
		out = append(out, results...)
	}
	return out
}

type modelPartition struct {
	node    *plan.Window
	columns []expr.Column
	rows    []row
	groups  []int // of peers
}

// side says whether row j lies before, at or after a bound of row i's frame.
func (p *modelPartition) side(unit plan.FrameUnit, bound plan.Bound) func(i, j int) int {
	var offsets row
	if bound.Offset != nil {
		evaluate := compile(p.columns, bound.Offset)
		for _, r := range p.rows {
			offsets = append(offsets, evaluate(r)[0])
		}
	}
	return func(i, j int) int {
		distance := p.groups[j] - p.groups[i]
		if unit == plan.RowsFrame {
			distance = j - i
		}
		switch {
		case bound.Kind == plan.UnboundedPreceding:
			return 1
		case bound.Kind == plan.UnboundedFollowing:
			return -1
		case bound.Kind == plan.CurrentRow:
			return distance
		case unit == plan.RangeFrame:
			key := p.node.OrderBy[0]
			return compareBy(key, p.rows[j][positionOf(p.columns, key.Expr.Column)], offsets[i])
		case bound.Kind == plan.Preceding:
			return distance + int(offsets[i].Int)
		}
		return distance - int(offsets[i].Int)
	}
}

func (p *modelPartition) framer(f plan.Frame) func(i int) []row {
	start, end := p.side(f.Unit, f.Start), p.side(f.Unit, f.End)
	return func(i int) (frame []row) {
		for j, r := range p.rows {
			peer := p.groups[i] == p.groups[j]
			excluded := [...]bool{plan.ExcludeCurrentRow: i == j, plan.ExcludeGroup: peer, plan.ExcludeTies: peer && i != j}
			if start(i, j) >= 0 && end(i, j) <= 0 && !excluded[f.Exclude] {
				frame = append(frame, r)
			}
		}
		return frame
	}
}

func (p *modelPartition) compile(c plan.WindowCall) func(i int) vector.Value {
	frame, args := p.framer(c.Frame), compile(p.columns, c.Args...)
	if c.Kind == plan.WindowAggregate {
		aggregate := compileCall(p.columns, c.AggregateCall)
		return func(i int) vector.Value { return aggregate(frame(i)) }
	}
	// nth returns the value of the nth of rows that counts.
	nth := func(rows []row, backwards bool, n int64, otherwise vector.Value) vector.Value {
		for k := range rows {
			if backwards {
				k = len(rows) - 1 - k
			}
			if value := args(rows[k])[0]; !c.IgnoreNulls || !value.Null {
				if n--; n == 0 {
					return value
				}
			}
		}
		return otherwise
	}
	null, size := vector.NullOf(c.Output.Type), len(p.rows)
	return func(i int) vector.Value {
		before, own := slices.Index(p.groups, p.groups[i]), args(p.rows[i])
		switch c.Kind {
		case plan.RowNumber:
			return vector.BigIntValue(int64(i + 1))
		case plan.Rank:
			return vector.BigIntValue(int64(before + 1))
		case plan.DenseRank:
			return vector.BigIntValue(int64(p.groups[i] + 1))
		case plan.PercentRank:
			return vector.DoubleValue(float64(before) / float64(max(1, size-1)))
		case plan.CumeDist:
			through, _ := slices.BinarySearch(p.groups, p.groups[i]+1)
			return vector.DoubleValue(float64(through) / float64(size))
		case plan.Ntile: // deal the rows out like cards, and sort them
			var tiles []int64
			for k := range size {
				tiles = append(tiles, int64(k)%own[0].Int+1)
			}
			slices.Sort(tiles)
			return vector.BigIntValue(tiles[i])
		case plan.FirstValue, plan.LastValue:
			return nth(frame(i), c.Kind == plan.LastValue, 1, null)
		case plan.NthValue:
			return nth(frame(i), false, own[1].Int, null)
		}
		offset := own[1].Int
		switch {
		case own[1].Null:
			return null
		case offset == 0:
			return own[0]
		case offset > 0 == (c.Kind == plan.Lag):
			return nth(p.rows[:i], true, max(offset, -offset), own[2])
		}
		return nth(p.rows[i+1:], false, max(offset, -offset), own[2])
	}
}
