package dml

import (
	"context"
	"maps"

	"github.com/icebergsql/icebergsql/exec/internal/ndv"
	"github.com/icebergsql/icebergsql/exec/internal/sequence"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	largestPending = 32 << 20
	// keyOverhead is about what an entry of an index costs.
	keyOverhead = 64
)

// pending is a transaction's txn.Pending for one table.
type pending struct {
	rows        *pendingRows // nil when there are none
	account     *memory.Account
	reservation memory.Reservation
	statistics  ndv.Tracker
	// sequences are the blocks of identity values that only this transaction may use.
	sequences sequence.Blocks
}

// pendingRows are inserted rows that have passed every check. The table is flushed before it is altered,
// so they all have the schema and keys of the first statement's target.
type pendingRows struct {
	*target
	batch *vector.Batch
	// indexes give the row that has each value, for each of the target's keys.
	indexes []map[string]int32
	// plain is set while every statement was a plain INSERT.
	plain bool
}

// pendingMark keeps its rows alive after they are flushed, for as long as a savepoint may need them.
type pendingMark struct {
	rows  *pendingRows
	count int
}

func pendingOf(t *target) *pending {
	if t.table.Pending == nil {
		p := &pending{account: t.st.Execution.Budget.NewAccount()}
		p.reservation = p.account.Reserve("buffering inserts")
		t.table.Pending = p
	}
	return t.table.Pending.(*pending)
}

// rowsOf returns the pending rows, if there are any, after flushing those of another branch.
func (p *pending) rowsOf(ctx context.Context, t *target) (*pendingRows, error) {
	if p.rows != nil && (p.rows.branch != t.branch || len(p.rows.keys) != len(t.keys)) {
		return nil, p.Flush(ctx)
	}
	return p.rows, nil
}

func (r *pendingRows) has(key int, value string) bool {
	if r == nil {
		return false
	}
	_, found := r.indexes[key][value]
	return found
}

// add takes the rows of a small insert, if their keys are free.
func (p *pending) add(ctx context.Context, e *edit) error {
	rows, err := p.rowsOf(ctx, e.target)
	if err != nil {
		return err
	}
	indexes := make([]map[string]int32, len(e.keys))
	for i := range indexes {
		if indexes[i], err = e.indexNewKeys(ctx, rows, i); err != nil {
			return err
		}
	}
	if rows == nil {
		if e.st.Explicit() { // a table that cannot be written should say so now, and not at commit
			writer, err := e.newWriter(ctx, nil, false)
			if err != nil {
				return err
			}
			writer.Abort()
		}
		p.rows = &pendingRows{target: e.target, batch: e.held, indexes: indexes, plain: true}
	} else {
		for i, index := range indexes {
			for value, row := range index {
				rows.indexes[i][value] = int32(rows.batch.Len) + row
			}
		}
		rows.batch.Append(e.held)
	}
	p.rows.plain = p.rows.plain && e.isPlainInsert()
	if size := p.rows.size(); size > largestPending || !p.reservation.TryResize(size) {
		return p.Flush(ctx)
	}
	return nil
}

func (r *pendingRows) size() int64 {
	return r.batch.MemorySize() + int64(len(r.indexes)*r.batch.Len)*keyOverhead
}

// indexNewKeys returns the held rows by one of their keys, after checking that none of them is taken.
func (e *edit) indexNewKeys(ctx context.Context, earlier *pendingRows, position int) (map[string]int32, error) {
	keys := e.newKeys[position]
	values, err := e.encodeKeys(keys.key, e.held)
	if err != nil {
		return nil, err
	}
	index := make(map[string]int32, len(values))
	for row, value := range values {
		if value == "" {
			continue
		}
		if _, repeated := index[value]; repeated || earlier.has(position, value) {
			return nil, e.duplicateKey(keys.key, pick(e.held.Columns, keys.key.Columns), row)
		}
		index[value] = int32(row)
	}
	if keys.verified {
		return index, nil
	}
	taken, err := e.lookup(ctx, keys.key, keys.bounds, index, keys.bounds.columns...)
	if taken == nil || err != nil {
		return index, err
	}
	return index, e.each(ctx, taken, func(batch *vector.Batch) error { return e.duplicateKey(keys.key, batch.Columns, 0) })
}

// Flush writes the rows and stages their files.
func (p *pending) Flush(ctx context.Context) error {
	rows := p.rows
	if rows == nil {
		return nil
	}
	writer, err := rows.newWriter(ctx, p.account, false)
	if err != nil {
		return err
	}
	defer writer.Abort()
	if err := writer.Write(rows.batch); err != nil {
		return err
	}
	files, err := writer.Close()
	if err != nil {
		return err
	}
	change := table.Change{Branch: rows.branch}
	for i := range rows.keys {
		key := &rows.keys[i]
		bounds := rows.newKeyBounds(key)
		bounds.add(pick(rows.batch.Columns, key.Columns), vector.Identity(rows.batch.Len))
		change.Checks = append(change.Checks, rows.noConcurrentDuplicates(key, bounds, files, rows.plain))
	}
	if err := rows.stageFiles(change, files); err != nil {
		return err
	}
	p.rows = nil
	p.reservation.Release()
	return nil
}

// Mark costs the same however many rows there are.
func (p *pending) Mark() any {
	if p.rows == nil {
		return nil
	}
	return pendingMark{p.rows, p.rows.batch.Len}
}

// RollbackTo holds the rows of a mark again.
func (p *pending) RollbackTo(mark any) {
	marked, _ := mark.(pendingMark)
	if p.rows = marked.rows; p.rows == nil {
		p.reservation.Release()
		return
	}
	if p.rows.batch.Len > marked.count {
		p.rows.batch = p.rows.batch.Slice(0, marked.count).Clone()
		for _, index := range p.rows.indexes {
			maps.DeleteFunc(index, func(_ string, row int32) bool { return int(row) >= marked.count })
		}
	}
	p.reservation.TryResize(p.rows.size())
}

// Close frees the rows.
func (p *pending) Close() {
	p.rows = nil
	p.account.Close()
}
