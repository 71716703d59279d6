package operator

import (
	"context"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/exec/internal/hashtable"
	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// maxRounds is how often the step of a recursive query may yield rows.
const maxRounds = 1_000_000

// roundsPerRepeatCheck is how often a step that the standard forbids is checked for making its own input again.
const roundsPerRepeatCheck = 10_000

func (x executor) openRecursive(n *plan.Recursive) stream {
	return iterated(1, func(context.Context, int) (iterator, error) {
		types := typesOf(n.Outputs)
		r := &recursion{
			x: x, node: n, types: types, loop: x.newLoop(n),
			last: x.space.NewBuffer(types), current: x.space.NewBuffer(types),
			memory: x.space.Reserve("WITH RECURSIVE with UNION"),
		}
		if n.Distinct {
			return r, r.rememberRows()
		}
		return r, nil
	})
}

// rememberRows prepares to drop the rows whose values were seen before.
func (r *recursion) rememberRows() (err error) {
	keys, types := make([]*expr.Expr, len(r.types)), make([]*vector.Type, len(r.types))
	for i, column := range r.node.Outputs {
		keys[i] = expr.ByValue(expr.Ref(column))
		types[i] = keys[i].Type
	}
	r.seen = hashtable.NewTable(types, r.x.space.Limit()/16)
	r.keys, err = expr.CompileAll(keys, r.node.Outputs, nil)
	return err
}

// recursion yields each row as soon as it is made, so a LIMIT above ends even an endless one.
type recursion struct {
	x     executor
	node  *plan.Recursive
	types []*vector.Type
	loop  *loop

	round         int
	rows          *pipeline.Serial // of this round
	last, current *spill.Buffer
	held          int64 // for the largest batch so far

	seen   *hashtable.Table
	keys   *expr.Projection // of the rows in seen
	memory memory.Reservation
	fresh  vector.Batch
}

func (r *recursion) Next(ctx context.Context) (*vector.Batch, error) {
	for {
		if r.rows == nil {
			if err := r.startRound(ctx); err != nil {
				return nil, err
			}
		}
		batch, err := r.rows.Next(ctx)
		switch {
		case err != nil || batch == nil && r.current.Rows() == 0:
			return nil, err
		case batch == nil:
			if err := r.refuseRepeat(); err != nil {
				return nil, err
			}
			r.endRound()
			continue
		case r.seen != nil:
			keys, err := r.keys.Eval(batch)
			if err != nil {
				return nil, err
			}
			r.seen.Insert(keys.Columns, batch.Len)
			if err := r.memory.Resize(ctx, r.seen.MemorySize()); err != nil {
				return nil, err
			}
			r.fresh.Gather(batch, r.seen.Added())
			if batch = &r.fresh; batch.Len == 0 {
				continue
			}
		}
		if err := r.checkRounds(); err != nil {
			return nil, err
		}
		return batch, r.keep(ctx, batch)
	}
}

// keep adds rows to this round's. Every round makes its buffers anew, so a large row is copied more often
// than the stream has charged for: to be spilled, to be read back, and as the last round's garbage.
func (r *recursion) keep(ctx context.Context, batch *vector.Batch) error {
	const copies = 3
	if more := copies*batch.Weight(0, batch.Len) - r.held; more > copies*vector.BatchBytes {
		if err := r.x.space.Hold(ctx, "a very large row of a recursive query", more); err != nil {
			return err
		}
		r.held += more
	}
	return r.current.Append(batch)
}

func (r *recursion) checkRounds() error {
	if r.round <= maxRounds {
		return nil
	}
	return sqlerr.New(sqlerr.LimitExceeded,
		"recursive query %s still yields rows after %d rounds, which is the limit; give it a condition that ends it", r.node.CTE.Name, maxRounds)
}

// refuseRepeat stops a step that PostgreSQL would have refused, once it is certain never to end.
func (r *recursion) refuseRepeat() error {
	if r.node.Irregular == "" || r.round == 0 || r.round%roundsPerRepeatCheck != 0 || isVolatile(r.node.Step) {
		return nil
	}
	if r.last.Rows() != r.current.Rows() || r.last.Rows() > vector.DefaultBatchSize {
		return nil
	}
	var rounds [2][]vector.Value
	for i, buffer := range []*spill.Buffer{r.last, r.current} {
		blocks, err := buffer.Blocks()
		batches, inMemory := spill.Batches(blocks)
		if err != nil || !inMemory {
			return err
		}
		rounds[i] = valuesOf(batches)
	}
	if !slices.EqualFunc(rounds[0], rounds[1], vector.Value.Identical) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidRecursion,
		"recursive query %s %s, and yields the same rows in every round; move that to the query that reads it",
		r.node.CTE.Name, r.node.Irregular)
}

func valuesOf(batches []*vector.Batch) (values []vector.Value) {
	for _, batch := range batches {
		for row := range batch.Len {
			for _, column := range batch.Columns {
				values = append(values, column.Value(row))
			}
		}
	}
	return values
}

func isVolatile(tree plan.Node) (found bool) {
	plan.Walk(tree, func(node plan.Node) {
		found = found || slices.ContainsFunc(node.Exprs(), func(e **expr.Expr) bool { return (*e).Volatile() })
	})
	return found
}

func (r *recursion) startRound(ctx context.Context) error {
	x, node := r.x, r.node.Anchor
	if r.round > 0 {
		blocks, err := r.last.Blocks()
		if err != nil {
			return err
		}
		x.loop, node = r.loop, r.node.Step
		r.loop.round = r.round
		x.ctes = &binding{cte: r.node.CTE, outer: x.ctes, open: func(context.Context, *plan.CTERef, []hint) (stream, error) {
			return r.x.readBlocks(r.types, blocks), nil
		}}
	}
	rows, err := x.open(ctx, node, nil)
	if err == nil {
		r.rows = x.inOrder(rows, false)
	}
	return err
}

func (r *recursion) endRound() {
	if r.rows != nil {
		r.rows.Close()
	}
	r.last.Reset()
	r.rows, r.last, r.current = nil, r.current, r.last
	r.round++
}

func (r *recursion) Close() {
	r.endRound()
	r.last.Reset()
	r.memory.Release()
	r.x.space.Drop(r.held)
	r.loop.close()
}

// loop keeps what is the same in every round of a recursion. A nil loop keeps nothing.
type loop struct {
	rows    map[plan.Node]*sharedRows
	keeping map[*plan.Join]bool // joins whose right side is invariant
	round   int

	mu      sync.Mutex
	tables  map[*plan.Join]*joinTable
	mirrors map[*plan.Join]*mirror // of joins whose left side is invariant
}

func (x executor) newLoop(n *plan.Recursive) *loop {
	l := &loop{
		rows: map[plan.Node]*sharedRows{}, keeping: map[*plan.Join]bool{},
		tables: map[*plan.Join]*joinTable{}, mirrors: map[*plan.Join]*mirror{},
	}
	varying := map[*plan.CTE]bool{n.CTE: true}
	plan.Walk(n.Step, func(node plan.Node) {
		switch inner := node.(type) {
		case *plan.With:
			varying[inner.CTE] = true
		case *plan.Recursive:
			varying[inner.CTE] = true
		}
	})
	l.findInvariants(x, n.Step, varying)
	return l
}

// findInvariants reports whether node is the same in every round. If not, it notes the largest parts that are.
func (l *loop) findInvariants(x executor, node plan.Node, varying map[*plan.CTE]bool) bool {
	if ref, ok := node.(*plan.CTERef); ok {
		return !varying[ref.CTE]
	}
	invariant := true
	for _, e := range node.Exprs() {
		invariant = invariant && !(*e).Volatile()
	}
	var fixed []plan.Node
	for _, input := range node.Inputs() {
		if l.findInvariants(x, *input, varying) {
			fixed = append(fixed, *input)
		} else {
			invariant = false
		}
	}
	if invariant {
		return true
	}
	for _, input := range fixed {
		l.rows[input] = x.share(input)
		join, ok := node.(*plan.Join)
		if !ok {
			continue
		}
		if join.Right == input {
			l.keeping[join] = true
		} else if m := mirrorOf(join); m != nil {
			l.mirrors[join], l.keeping[m.join] = m, true
		}
	}
	return false
}

// mirror is a join with its sides exchanged.
type mirror struct {
	join  *plan.Join
	tried bool
}

// mirroredKinds leaves out the joins that output every left row, whose rounds would be no cheaper.
var mirroredKinds = map[plan.JoinKind]plan.JoinKind{
	plan.InnerJoin:     plan.InnerJoin,
	plan.RightJoin:     plan.LeftJoin,
	plan.SemiJoin:      plan.RightSemiJoin,
	plan.RightSemiJoin: plan.SemiJoin,
	plan.RightAntiJoin: plan.AntiJoin,
}

func mirrorOf(n *plan.Join) *mirror {
	kind, ok := mirroredKinds[n.Kind]
	if !ok || len(n.Keys) == 0 {
		return nil
	}
	join := &plan.Join{Kind: kind, Left: n.Right, Right: n.Left, Condition: n.Condition, Outputs: n.Columns()}
	for _, key := range n.Keys {
		join.Keys = append(join.Keys, plan.JoinKey{Left: key.Right, Right: key.Left, NullsEqual: key.NullsEqual})
	}
	return &mirror{join: join}
}

// oriented returns the join to run in place of n. The optimiser builds the smaller side, as is best for
// one round. Once probing with an invariant side has cost what it would to build it, that is built instead.
func (l *loop) oriented(n *plan.Join) *plan.Join {
	const probesPerBuild = 3
	if l == nil || l.round <= probesPerBuild {
		return n
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m := l.mirrors[n]; {
	case m == nil:
	case l.tables[m.join] != nil:
		return m.join
	case !m.tried && l.rows[n.Left].inMemory():
		m.tried = true // a table that spills is not kept, and would be partitioned in every round
		return m.join
	}
	return n
}

func (l *loop) invariant(node plan.Node) *sharedRows {
	if l == nil {
		return nil
	}
	return l.rows[node]
}

// keeper returns the function that takes over a join's table, or nil if it cannot be used again.
func (l *loop) keeper(n *plan.Join) func(*joinTable) {
	if l == nil || !l.keeping[n] {
		return nil
	}
	return func(t *joinTable) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.tables[n] = t
	}
}

func (l *loop) keptTable(n *plan.Join) *joinTable {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tables[n]
}

func (x executor) probeKept(ctx context.Context, n *plan.Join, t *joinTable) (stream, error) {
	return x.probe(ctx, t, func(ctx context.Context, _ []hint) (stream, error) {
		return x.openComputed(ctx, n.Left, nil, t.layouts[leftSide].exprs)
	})
}

func (l *loop) close() {
	for _, table := range l.tables {
		table.close()
	}
	for _, rows := range l.rows {
		rows.close()
	}
}
