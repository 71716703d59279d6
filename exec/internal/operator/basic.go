package operator

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func (x executor) openScan(ctx context.Context, n *plan.Scan, hints []hint, counters *source.Counters) (stream, error) {
	table, ok := n.Table.(source.Table)
	if !ok {
		return nil, sqlerr.New(sqlerr.Internal, "internal error, please report it: cannot scan a %T", n.Table)
	}
	if counters == nil {
		counters = new(source.Counters)
	}
	request := source.Request{Scan: n, Env: x.env, BatchSize: x.batchSize, Threads: x.threads, Counters: counters}
	for _, h := range hints {
		filter, err := h.advice.subscribe(ctx, h.column)
		if err != nil {
			return nil, err
		}
		request.Filters = append(request.Filters, filter)
	}
	return table.Open(ctx, request)
}

func (x executor) openValues(n *plan.Values) stream {
	return iterated(1, func(context.Context, int) (iterator, error) {
		return &valuesIterator{x: x, rows: n.Rows, out: vector.NewBatch(typesOf(n.Outputs))}, nil
	})
}

type valuesIterator struct {
	x    executor
	rows [][]*expr.Expr
	out  *vector.Batch
}

func (v *valuesIterator) Next(context.Context) (*vector.Batch, error) {
	if len(v.rows) == 0 {
		return nil, nil
	}
	v.out.Reset()
	v.out.Len = min(len(v.rows), v.x.batchSize)
	for _, row := range v.rows[:v.out.Len] {
		for i, cell := range row {
			if err := v.appendCell(v.out.Columns[i], cell); err != nil {
				return nil, err
			}
		}
	}
	v.rows = v.rows[v.out.Len:]
	return v.out, nil
}

func (v *valuesIterator) appendCell(column *vector.Vector, cell *expr.Expr) error {
	if cell.Op == expr.OpLiteral {
		column.AppendValue(*cell.Value)
		return nil
	}
	evaluator, err := expr.Compile(cell, nil, v.x.env)
	if err != nil {
		return err
	}
	value, err := evaluator.Eval(&vector.Batch{Len: 1})
	if err == nil {
		column.Append(value)
	}
	return err
}

func (v *valuesIterator) Close() {}

func (x executor) openFilter(ctx context.Context, n *plan.Filter, hints []hint) (stream, error) {
	rows, err := x.open(ctx, n.Input, hints)
	if err != nil {
		return nil, err
	}
	layout := n.Input.Columns()
	return mapBatches(rows, func() (step, error) {
		condition, err := expr.Compile(n.Condition, layout, x.env)
		var passing selection
		return func(batch *vector.Batch) (*vector.Batch, error) {
			rows, err := condition.Select(batch)
			if len(rows) == 0 || err != nil {
				return nil, err
			}
			return passing.of(batch, rows), nil
		}, err
	}), nil
}

func (x executor) openProject(ctx context.Context, n *plan.Project, hints []hint) (stream, error) {
	return x.openComputed(ctx, n.Input, hintsThrough(hints, n.Items), exprsOf(n.Items))
}

// openComputed opens a node and returns a stream of expressions over its columns.
func (x executor) openComputed(ctx context.Context, node plan.Node, hints []hint, exprs []*expr.Expr) (stream, error) {
	rows, err := x.open(ctx, node, hints)
	if err != nil {
		return nil, err
	}
	layout := node.Columns()
	if slices.EqualFunc(exprs, layout, func(e *expr.Expr, c expr.Column) bool { return e.Op == expr.OpColumn && e.Column.ID == c.ID }) {
		return rows, nil
	}
	return mapBatches(rows, func() (step, error) {
		projection, err := expr.CompileAll(exprs, layout, x.env)
		if err != nil {
			return nil, err
		}
		return projection.Eval, nil
	}), nil
}

// firstColumns drops all but the first n columns of rows, which has width.
func firstColumns(rows stream, n, width int) stream {
	if n == width {
		return rows
	}
	return mapBatches(rows, func() (step, error) {
		var out vector.Batch
		return func(batch *vector.Batch) (*vector.Batch, error) {
			out.Len, out.Columns = batch.Len, batch.Columns[:n:n]
			return &out, nil
		}, nil
	})
}

func (x executor) openLimit(ctx context.Context, n *plan.Limit) (stream, error) {
	if n.Count == 0 {
		return noRows(), nil
	}
	rows, err := x.open(ctx, n.Input, nil)
	if err != nil {
		return nil, err
	}
	return x.limit(rows, n.Offset, n.Count), nil
}

func (x executor) limit(rows stream, offset, count int64) stream {
	few := count != plan.NoLimit && max(offset, count) <= int64(batchesPerMorsel*x.batchSize)
	limited := &limitIterator{input: x.inOrder(rows, few), skip: offset, wanted: count}
	return onClose(iterated(1, func(context.Context, int) (iterator, error) { return limited, nil }), limited.Close)
}

type limitIterator struct {
	input        *pipeline.Serial
	skip, wanted int64
}

func (l *limitIterator) Next(ctx context.Context) (*vector.Batch, error) {
	for l.wanted != 0 {
		batch, err := l.input.Next(ctx)
		if batch == nil || err != nil {
			return nil, err
		}
		from := min(l.skip, int64(batch.Len))
		l.skip -= from
		n := int64(batch.Len) - from
		if l.wanted != plan.NoLimit {
			n = min(n, l.wanted)
			l.wanted -= n
		}
		if int(n) == batch.Len {
			return batch, nil
		}
		if n > 0 {
			return batch.Slice(int(from), int(from+n)), nil
		}
	}
	return nil, nil
}

func (l *limitIterator) Close() {
	if l.input != nil {
		l.input.Close()
		l.input = nil
	}
}
