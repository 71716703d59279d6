package tablescan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// openLookup answers from the cache for the files that it settles, and scans the others.
func (t *Table) openLookup(ctx context.Context, request source.Request, lookup *datafile.Lookup) (source.Source, error) {
	tasks, err := t.planTasks(ctx, request)
	if err != nil {
		return nil, err
	}
	tasks, found, err := lookUp(ctx, request, lookup, tasks)
	if err != nil {
		return nil, err
	}
	from := slices.IndexFunc(found, func(f datafile.Found) bool { return !f.Settled })
	if from < 0 {
		return newFoundRows(request, found), nil
	}
	// Rows keep the table's order, so a file that lies between two that are scanned is scanned too.
	to := len(found)
	for found[to-1].Settled {
		to--
	}
	scanned, err := t.scanTasks(ctx, request, tasks[from:to])
	if err != nil {
		return nil, err
	}
	c := &chain{workers: scanned.Morsels()}
	c.add(newFoundRows(request, found[:from]), min(from, 1))
	c.add(scanned, len(scanned.morsels))
	c.add(newFoundRows(request, found[to:]), min(len(found)-to, 1))
	before := request.Counters.RowsRead.Load()
	c.closed = func() { shareOut(request.Counters.RowsRead.Load()-before, tasks[from:to], found[from:to]) }
	return c, nil
}

// shareOut charges files for the rows that a scan has read of them all, by their sizes.
func shareOut(read int64, tasks []scan.Task, found []datafile.Found) {
	var total float64
	for _, task := range tasks {
		total += float64(task.RecordCount)
	}
	for i, task := range tasks {
		found[i].Scanned(int64(float64(read) * float64(task.RecordCount) / max(total, 1)))
	}
}

// lookUp returns the tasks that are left to scan or have rows to return, with what was found for each.
// Those rows have passed the filter.
func lookUp(
	ctx context.Context, request source.Request, lookup *datafile.Lookup, tasks []scan.Task,
) ([]scan.Task, []datafile.Found, error) {
	found, err := lookup.Find(ctx, tasks)
	if err != nil {
		return nil, nil, err
	}
	counters := request.Counters
	counters.BytesRead.Add(lookup.BytesRead())
	filter := foundFilter{request: request}
	defer filter.close()
	var left []scan.Task
	for i, f := range found {
		if f.Rows != nil {
			counters.RowsRead.Add(int64(f.Rows.Len))
			if f.Rows, err = filter.apply(f.Rows); err != nil {
				return nil, nil, err
			}
		}
		if f.Settled && f.Rows == nil {
			counters.FilesSkipped.Add(1)
			counters.BytesSkipped.Add(tasks[i].Size)
			continue
		}
		found[len(left)] = f
		left = append(left, tasks[i])
	}
	return left, found[:len(left)], nil
}

// foundRows is the rows of files that a lookup has settled. They are one morsel, or none.
type foundRows struct {
	found     []datafile.Found
	batchSize int
	claimed   atomic.Bool
}

func newFoundRows(request source.Request, found []datafile.Found) *foundRows {
	request.Counters.FilesRead.Add(int64(len(found)))
	return &foundRows{found: found, batchSize: request.BatchSize}
}

func (f *foundRows) Morsels() int                      { return 1 }
func (f *foundRows) NewReader() (source.Reader, error) { return &foundReader{foundRows: f}, nil }
func (f *foundRows) Close()                            {}

type foundReader struct {
	*foundRows
	left  []datafile.Found
	given int // rows of the first
}

func (r *foundReader) Claim(context.Context) (int, bool, error) {
	if len(r.found) == 0 || r.claimed.Swap(true) {
		return 0, false, nil
	}
	r.left = r.found
	return 0, true, nil
}

func (r *foundReader) Next(context.Context) (*vector.Batch, error) {
	if len(r.left) == 0 {
		return nil, nil
	}
	rows, from := r.left[0].Rows, r.given
	to := min(from+r.batchSize, rows.Len)
	r.given = to
	if to == rows.Len {
		r.left, r.given = r.left[1:], 0
	}
	if to-from < rows.Len {
		return rows.Slice(from, to), nil
	}
	return rows, nil
}
