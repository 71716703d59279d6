package planner

import (
	"context"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/bind"
	"github.com/icebergsql/icebergsql/planner/internal/rule"
)

// template is an optimised plan without its tables, and with slots for what differs between executions.
// It holds wherever the settings are the same and each name has the same identity. Only plans without
// joins have one, since nothing else that is decided for those depends on a table's rows.
type template struct {
	settings   function.Env
	identities []identity
	statement  plan.Statement
	ids        expr.IDs

	filling sync.Mutex
	slots   *bind.Slots
}

// tableNumber stands in a template for the table of one of its identities.
type tableNumber struct {
	plan.Table // nil
	number     int
}

// newTemplate returns nil if the statement can have none.
func (p planning) newTemplate(ctx context.Context, asked *names) *template {
	t := &template{settings: p.env.Settings(), slots: new(bind.Slots)}
	var readsNow *bool
	p.env, readsNow = p.env.Watched()
	p.ids = &t.ids
	asked.restart()
	bound, err := p.afresh(ctx, asked, t.slots)
	if err != nil || asked.unfit || t.slots.Unfit || *readsNow {
		return nil
	}
	t.slots.ForgetTables()
	answers, fits, groups := asked.answers[:asked.next], true, false
	t.statement = copier{
		table: func(table plan.Table) plan.Table {
			number := slices.IndexFunc(answers, func(a *answer) bool { return a.Table == table })
			fits = fits && number >= 0
			return tableNumber{number: number}
		},
		node: func(node plan.Node) {
			_, isAggregate := node.(*plan.Aggregate)
			groups, fits = groups || isAggregate, fits && t.canFill(node)
		},
	}.statement(bound, nil)
	if write, ok := bound.(*plan.Write); ok {
		// The slots of defaults keep what they were bound in, which must not keep this version of the table.
		write.Source, write.Reads, write.Upsert, write.Target = nil, nil, nil, withoutTable(write.Target)
		fits = fits && write.Overwrite == nil
	}
	if !fits {
		return nil
	}
	for _, a := range answers {
		t.identities = append(t.identities, identityOf(a, groups))
	}
	return t
}

// canFill reports whether a node may be in a template, and is planned as well as it would be afresh.
func (t *template) canFill(node plan.Node) bool {
	if copyOf(node) == nil {
		return false
	}
	_, isFilter := node.(*plan.Filter)
	isUnfit := func(e *expr.Expr) bool {
		// Of a struct, a fresh plan would read only some fields.
		isComputed := func(arg *expr.Expr) bool { return arg.Op != expr.OpColumn || arg.Type.Kind == vector.Struct }
		return t.slots.Number(e) >= 0 && (isFilter || slices.ContainsFunc(e.Args, isComputed))
	}
	return !slices.ContainsFunc(node.Exprs(), func(place **expr.Expr) bool { return (*place).Contains(isUnfit) })
}

// instantiate returns the plan of one execution, or nil if the template, which may be nil, does not hold for it.
func (t *template) instantiate(ctx context.Context, p planning, asked *names) plan.Statement {
	if t == nil || t.settings != p.env.Settings() {
		return nil
	}
	asked.restart()
	var target *plan.WriteTarget
	for i := range t.identities {
		id := &t.identities[i]
		a := asked.ask(ctx, id.question)
		if !id.describes(a) || id.locked && asked.Lock(ctx, a.Table) != nil {
			return nil
		}
		if id.writes {
			target = a.target
		}
	}
	f := &filler{ctx: ctx, slots: t.slots, rules: rule.Context{IDs: new(t.ids), Env: p.env, Budget: p.newBudget(ctx, asked)}}
	if f.filled, f.fits = t.fill(ctx, p, f.rules); !f.fits {
		return nil
	}
	table := func(table plan.Table) plan.Table { return asked.answers[table.(tableNumber).number].Table }
	bound := copier{table: table, node: f.fillNode}.statement(t.statement, target)
	for _, root := range bound.Queries() {
		var err error
		if *root, err = rule.Complete(ctx, *root, f.rules); err != nil || !f.fits {
			return nil
		}
	}
	return bound
}

func (t *template) fill(ctx context.Context, p planning, c rule.Context) ([]*expr.Expr, bool) {
	// Slots take microseconds, unless one computes a huge constant: planning afresh is better than waiting.
	if !t.filling.TryLock() {
		return nil, false
	}
	defer t.filling.Unlock()
	return t.slots.Fill(ctx, bind.Context{Env: c.Env, IDs: c.IDs, Params: p.params, Budget: c.Budget})
}

// filler puts the expressions of one execution in the slots of a template's copy.
type filler struct {
	ctx    context.Context
	slots  *bind.Slots
	filled []*expr.Expr
	rules  rule.Context
	fits   bool
}

func (f *filler) fillNode(node plan.Node) {
	isSlot := func(e *expr.Expr) bool { return f.slots.Number(e) >= 0 }
	for _, place := range node.Exprs() {
		if (*place).Contains(isSlot) {
			simple, err := rule.Simplify(f.ctx, (*place).Rewrite(f.fillSlot), f.rules)
			*place, f.fits = simple, f.fits && err == nil
		}
	}
	if scan, ok := node.(*plan.Scan); ok && scan.Filter != nil {
		// With a constant filter, a fresh plan has another shape.
		isLiteral := func(e *expr.Expr) bool { return e.Op == expr.OpLiteral }
		f.fits = f.fits && !isLiteral(scan.Filter) && !slices.ContainsFunc(expr.Conjuncts(scan.Filter), isLiteral)
	}
}

func (f *filler) fillSlot(e *expr.Expr) *expr.Expr {
	number := f.slots.Number(e)
	if number < 0 {
		return e
	}
	columns := f.slots.Columns(number)
	return f.filled[number].Rewrite(func(node *expr.Expr) *expr.Expr {
		if node.Op == expr.OpColumn {
			return e.Args[slices.Index(columns, node.Column.ID)]
		}
		return node
	})
}

// copier copies a statement so that the copy shares no place with it.
type copier struct {
	table func(plan.Table) plan.Table
	node  func(plan.Node) // is called on each new node
}

func (c copier) statement(s plan.Statement, target *plan.WriteTarget) plan.Statement {
	write, ok := s.(*plan.Write)
	if !ok {
		return &plan.Query{Root: c.tree(s.(*plan.Query).Root)}
	}
	write = new(*write)
	write.Target, write.Source, write.Reads = target, c.tree(write.Source), slices.Clone(write.Reads)
	for i, table := range write.Reads {
		write.Reads[i] = c.table(table)
	}
	if write.Upsert != nil && write.Upsert.Update != nil {
		write.Upsert = new(*write.Upsert)
		write.Upsert.Update = c.tree(write.Upsert.Update)
	}
	return write
}

func (c copier) tree(original plan.Node) plan.Node {
	node := copyOf(original)
	if node == nil {
		c.node(original)
		return original
	}
	if scan, ok := node.(*plan.Scan); ok {
		if _, isConflicts := scan.Table.(*plan.Conflicts); !isConflicts {
			scan.Table = c.table(scan.Table)
		}
	}
	for _, input := range node.Inputs() {
		*input = c.tree(*input)
	}
	c.node(node)
	return node
}

// copyOf returns nil for a kind of node that no template has.
func copyOf(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		scan := *n
		scan.Reads = slices.Clone(n.Reads)
		return &scan
	case *plan.Values:
		values := &plan.Values{Outputs: slices.Clip(n.Outputs), Rows: slices.Clone(n.Rows)}
		for i, row := range values.Rows {
			values.Rows[i] = slices.Clone(row)
		}
		return values
	case *plan.Filter:
		return new(*n)
	case *plan.Limit:
		return new(*n)
	case *plan.Project:
		return &plan.Project{Input: n.Input, Items: slices.Clone(n.Items)}
	case *plan.Sort:
		return &plan.Sort{Input: n.Input, Keys: slices.Clone(n.Keys), Top: n.Top}
	case *plan.Aggregate:
		aggregate := *n
		aggregate.Groups, aggregate.Calls = slices.Clone(n.Groups), slices.Clone(n.Calls)
		for i := range aggregate.Calls {
			call := &aggregate.Calls[i]
			call.Args, call.OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
		}
		return &aggregate
	}
	return nil
}
