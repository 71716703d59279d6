package source

import (
	"context"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Batches yields the rows of a Sequence, with a vector for each field.
type Batches interface {
	// Next returns a batch that is borrowed until the next call, or nil at the end.
	Next(ctx context.Context) (*vector.Batch, error)
	Close()
}

// Sequence returns a table that one goroutine reads from start to end. Each scan calls open anew;
// columns and filters are applied to what that yields.
func Sequence(name string, fields []plan.TableField, open func(context.Context) (Batches, error)) Table {
	return &sequence{name, fields, open}
}

// InMemory is a Sequence whose rows load computes all at once.
func InMemory(name string, fields []plan.TableField, load func(context.Context) (*vector.Batch, error)) Table {
	return Sequence(name, fields, func(ctx context.Context) (Batches, error) {
		batch, err := load(ctx)
		return &oneBatch{batch}, err
	})
}

// EmptyBatch returns a batch for rows with these fields.
func EmptyBatch(fields []plan.TableField) *vector.Batch {
	types := make([]*vector.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
	}
	return vector.NewBatch(types)
}

type oneBatch struct {
	batch *vector.Batch
}

func (b *oneBatch) Next(context.Context) (*vector.Batch, error) {
	batch := b.batch
	b.batch = nil
	return batch, nil
}

func (b *oneBatch) Close() {}

type sequence struct {
	name   string
	fields []plan.TableField
	open   func(context.Context) (Batches, error)
}

func (s *sequence) Name() string              { return s.name }
func (s *sequence) Fields() []plan.TableField { return s.fields }

func (s *sequence) Statistics(context.Context, *plan.Scan) (plan.Statistics, error) {
	const guessedRows = 1000
	return plan.Statistics{Rows: guessedRows}, nil
}

func (s *sequence) Open(_ context.Context, request Request) (Source, error) {
	return &sequenceScan{sequence: s, request: request}, nil
}

type sequenceScan struct {
	*sequence
	request Request
	claimed atomic.Bool
}

func (s *sequenceScan) Morsels() int { return 1 }
func (s *sequenceScan) Close()       {}

func (s *sequenceScan) NewReader() (Reader, error) {
	stored := make([]expr.Column, len(s.fields))
	for i, field := range s.fields {
		stored[i] = expr.Column{ID: expr.ColumnID(-1 - i), Type: field.Type}
	}
	scan := s.request.Scan
	reads := make([]*expr.Expr, len(scan.Reads))
	definitions := map[expr.ColumnID]*expr.Expr{}
	for i, read := range scan.Reads {
		reads[i] = expr.Ref(stored[read.Path[0]])
		for _, field := range read.Path[1:] {
			reads[i] = expr.FieldOf(reads[i], field)
		}
		definitions[read.Column.ID] = reads[i]
	}
	r := &sequenceReader{scan: s}
	var err error
	if r.filter, err = expr.Compile(expr.And(scan.Filter.Substitute(definitions)), stored, s.request.Env); err != nil {
		return nil, err
	}
	r.projection, err = expr.CompileAll(reads[:len(reads)-scan.FilterOnly], stored, s.request.Env)
	return r, err
}

type sequenceReader struct {
	scan       *sequenceScan
	filter     *expr.Evaluator
	projection *expr.Projection
	batches    Batches
	current    *vector.Batch
	position   int
	kept       vector.Batch
}

func (r *sequenceReader) Claim(ctx context.Context) (int, bool, error) {
	if r.scan.claimed.Swap(true) {
		return 0, false, nil
	}
	batches, err := r.scan.open(ctx)
	if err != nil {
		return 0, false, err
	}
	r.batches = batches
	return 0, true, nil
}

func (r *sequenceReader) Next(ctx context.Context) (*vector.Batch, error) {
	for ctx.Err() == nil {
		if r.current == nil || r.position == r.current.Len {
			var err error
			r.position = 0
			if r.current, err = r.batches.Next(ctx); r.current == nil || err != nil {
				return nil, err
			}
			continue
		}
		part := r.current.Slice(r.position, min(r.position+r.scan.request.BatchSize, r.current.Len))
		r.position += part.Len
		r.scan.request.Counters.RowsRead.Add(int64(part.Len))
		rows, err := r.filter.Select(part)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			r.kept.Gather(part, rows)
			return r.projection.Eval(&r.kept)
		}
	}
	return nil, ctx.Err()
}

func (r *sequenceReader) Close() {
	if r.batches != nil {
		r.batches.Close()
	}
}
