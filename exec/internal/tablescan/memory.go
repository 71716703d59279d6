package tablescan

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// scanOptions tell the scanner where its memory comes from, and which deleted keys cannot matter.
//
// Only the terms that run before the deletes are applied may decide that. A deleted row that is left
// in is then gone before a term that can fail sees it.
func (r *running) scanOptions() (options datafile.ScanOptions) {
	if r.Space != nil {
		options.Memory, options.Space = r.Space.Account, r.Space
	}
	if !r.prunes || r.Scan.Offset > 0 {
		return options
	}
	var predicates []*predicate.Predicate
	for _, term := range r.terms {
		if !term.guarded {
			predicates = append(predicates, term.predicate)
		}
	}
	options.Filter, options.NewTest = predicate.And(predicates...), r.newKeyTest
	return options
}

// newKeyTest returns the test of the terms that read only some columns, or nil if there is no such term.
func (r *running) newKeyTest(columns []int) (func(*vector.Batch) ([]int32, error), error) {
	isOther := func(column int) bool { return !slices.Contains(columns, column) }
	var conditions []*expr.Expr
	for _, term := range r.terms {
		if !term.guarded && !slices.ContainsFunc(term.columns, isOther) {
			conditions = append(conditions, term.expr)
		}
	}
	if len(conditions) == 0 {
		return nil, nil
	}
	layout := make([]expr.Column, len(columns))
	for i, column := range columns {
		if column < len(r.Scan.Reads) { // the others are read only for the deletes
			layout[i] = r.Scan.Reads[column].Column
		}
	}
	evaluator, err := expr.Compile(expr.And(conditions...), layout, r.Env)
	return evaluator.Select, err
}

// readAhead returns how many bytes of morsels may be fetched before they are claimed. As many again may
// be lent to morsels with a large row group.
func (r *running) readAhead() int64 {
	if r.Space == nil {
		return bytesAhead
	}
	return min(bytesAhead, r.Space.Limit()/16)
}

// mostReaders returns how many readers the limit has room for, since each holds pages of every column.
func (r *running) mostReaders(tasks []scan.Task) int {
	const (
		pagesPerColumn = 2 << 20 // a page as stored and as decompressed
		expansion      = 8       // of a file that is smaller than that
		leastRoom      = 64 << 20
	)
	if r.Space == nil {
		return len(r.morsels)
	}
	var largest int64
	for _, task := range tasks {
		largest = max(largest, task.Size)
	}
	perReader := max(1, min(int64(len(r.Scan.Reads))*pagesPerColumn, expansion*largest))
	return int(min(max(1, max(r.Space.Limit()/2, leastRoom)/perReader), int64(len(r.morsels))))
}
