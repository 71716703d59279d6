package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/icebergsql/icebergsql/driver/internal/arrowconv"
	"github.com/icebergsql/icebergsql/exec"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// ArrowConn moves rows in bulk, as Arrow record batches. The value that sql.Conn.Raw passes to its
// function implements it. Its statements join the connection's transaction, if there is one.
type ArrowConn interface {
	// QueryArrow runs a query. Release the reader before Raw's function returns.
	QueryArrow(ctx context.Context, query string, args ...any) (array.RecordReader, error)
	// AppendArrow inserts all of records into a table, such as "t" or "ns.t", as one statement.
	// Fields are matched to columns by name; columns without a field get their default.
	AppendArrow(ctx context.Context, table string, records array.RecordReader) (rows int64, err error)
}

var _ ArrowConn = (*conn)(nil)

func (c *conn) QueryArrow(ctx context.Context, query string, args ...any) (array.RecordReader, error) {
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
		if named, ok := arg.(sql.NamedArg); ok {
			values[i].Name, values[i].Value = named.Name, named.Value
		}
	}
	cursor, err := prepared.(*stmt).open(ctx, values)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	for _, column := range cursor.Columns() {
		fields = append(fields, arrowconv.Field(column.Name, column.Type, !column.NotNull))
	}
	reader := &recordReader{cursor: cursor, schema: arrow.NewSchema(fields, nil)}
	reader.Retain()
	return reader, nil
}

type recordReader struct {
	references atomic.Int64
	cursor     *exec.Cursor
	schema     *arrow.Schema
	record     arrow.RecordBatch
	err        error
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }
func (r *recordReader) Record() arrow.RecordBatch      { return r.record }
func (r *recordReader) Err() error                     { return toError(r.err) }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.cursor.Close()
	}
}

func (r *recordReader) Next() bool {
	defer sqlerr.Recover(&r.err)
	if r.record = nil; r.err != nil {
		return false
	}
	var batch *vector.Batch
	if batch, r.err = r.cursor.Next(); batch != nil {
		r.record, r.err = arrowconv.Export(batch, r.schema, r.cursor.Env())
	}
	return r.record != nil
}

func (c *conn) AppendArrow(ctx context.Context, table string, records array.RecordReader) (int64, error) {
	if records == nil {
		return 0, toError(sqlerr.New(sqlerr.InvalidParameterValue, "AppendArrow needs a record reader, not nil"))
	}
	input := &recordBatches{records: records}
	for _, field := range records.Schema().Fields() {
		t, err := arrowconv.SQLType(field)
		if err != nil {
			return 0, toError(err)
		}
		input.columns = append(input.columns, exec.Column{Name: field.Name, Type: t})
		input.batch.Columns = append(input.batch.Columns, new(vector.Vector))
	}
	rows, err := c.session.Append(ctx, table, input.columns, input.next)
	return rows, toError(err)
}

// recordBatches converts records a slice at a time, so that a large one costs no second copy.
type recordBatches struct {
	records  array.RecordReader
	columns  []exec.Column
	record   arrow.RecordBatch
	position int64
	batch    vector.Batch
}

func (r *recordBatches) next() (*vector.Batch, error) {
	for r.record == nil || r.position == r.record.NumRows() {
		if !r.records.Next() {
			if err := r.records.Err(); err != nil {
				return nil, sqlerr.New(sqlerr.DataException, "reading the Arrow records: %w", err)
			}
			return nil, nil
		}
		if r.record, r.position = r.records.RecordBatch(), 0; !r.record.Schema().Equal(r.records.Schema()) {
			return nil, sqlerr.New(sqlerr.TypeMismatch, "a record's schema differs from its reader's")
		}
	}
	part := r.record.NewSlice(r.position, min(r.position+vector.DefaultBatchSize, r.record.NumRows()))
	defer part.Release()
	r.position += part.NumRows()
	r.batch.Len = int(part.NumRows())
	for i, column := range r.columns {
		if err := arrowconv.Import(r.batch.Columns[i], column.Type, part.Column(i)); err != nil {
			return nil, sqlerr.New(sqlerr.CodeOf(err), "field %q: %w", column.Name, err)
		}
	}
	return &r.batch, nil
}
