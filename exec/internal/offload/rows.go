package offload

import (
	"context"
	"database/sql"
	"encoding/hex"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Run returns the rows of a query that was routed to the cluster. If Trino turns it down before any
// row is out, they come from local instead, and so does the error if the query really is at fault.
func (c *Cluster) Run(route Route, columns []expr.Column, local func() source.Batches) source.Batches {
	types := make([]*vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	return &rows{cluster: c, route: route, batch: vector.NewBatch(types), openLocal: local}
}

type rows struct {
	cluster   *Cluster
	route     Route
	remote    *sql.Rows
	cancel    context.CancelFunc
	batch     *vector.Batch
	delivered bool
	openLocal func() source.Batches
	local     source.Batches
}

func (r *rows) Next(ctx context.Context) (*vector.Batch, error) {
	if r.local != nil {
		return r.local.Next(ctx)
	}
	err := r.fill(ctx)
	if _, queryAtFault := r.cluster.client.Refusal(err); queryAtFault && !r.delivered {
		r.Close()
		r.local = r.openLocal()
		return r.local.Next(ctx)
	}
	if err != nil {
		return nil, r.cluster.failure(ctx, err)
	}
	if r.delivered = true; r.batch.Len == 0 {
		return nil, nil
	}
	return r.batch, nil
}

func (r *rows) fill(ctx context.Context) (err error) {
	if r.remote == nil {
		ctx, r.cancel = context.WithCancel(ctx)
		if r.remote, err = r.cluster.db.QueryContext(ctx, r.route.SQL, r.route.args...); err != nil {
			return err
		}
	}
	r.batch.Reset()
	cells, places := make([]any, len(r.batch.Columns)), make([]any, len(r.batch.Columns))
	for i := range places {
		places[i] = &cells[i]
	}
	for ; r.batch.Len < vector.DefaultBatchSize && r.remote.Next(); r.batch.Len++ {
		if err := r.remote.Scan(places...); err != nil {
			return err
		}
		for i, column := range r.batch.Columns {
			value, err := decode(cells[i], column.Type)
			if err != nil {
				return err
			}
			column.AppendValue(value)
		}
	}
	return r.remote.Err()
}

func (r *rows) Close() {
	if r.local != nil {
		r.local.Close()
		return
	}
	// Closing the client's rows first waits for another page; the cancellation cuts that short.
	if r.cancel != nil {
		r.cancel()
	}
	if r.remote != nil {
		_ = r.remote.Close()
	}
}

// encode returns a result column in a form that arrives without loss, whatever the client makes of
// Trino's other types.
func (t *translator) encode(column expr.Column) string {
	name := columnName(column)
	switch column.Type.Kind {
	case vector.Boolean, vector.Integer, vector.BigInt, vector.Double, vector.String:
		return name
	case vector.Float:
		return "CAST(" + name + " AS double)"
	case vector.Binary, vector.Fixed:
		return "to_hex(" + name + ")"
	case vector.TimestampTZ:
		return "CAST(CAST(" + name + " AT TIME ZONE 'UTC' AS timestamp(6)) AS varchar)"
	}
	t.typeName(column.Type)
	return "CAST(" + name + " AS varchar)"
}

func decode(cell any, t *vector.Type) (vector.Value, error) {
	switch cell := cell.(type) {
	case nil:
		return vector.NullOf(t), nil
	case bool:
		return vector.BoolValue(cell), nil
	case int64:
		return vector.IntValue(t, cell), nil
	case float64:
		return vector.Value{Type: t, Float: cell}, nil
	case string:
		if t.Kind == vector.Binary || t.Kind == vector.Fixed {
			bytes, err := hex.DecodeString(cell)
			return vector.Value{Type: t, Text: string(bytes)}, err
		}
		return function.Parse(cell, t, nil)
	}
	return vector.Value{}, sqlerr.New(sqlerr.ProtocolViolation, "a %s arrived as a %T", t, cell)
}
