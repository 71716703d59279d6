package dml

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// concurrentReads hides the latency of fetching many small delete files.
const concurrentReads = 16

// removals are the rows that an edit deletes.
type removals struct {
	files   map[string]*fileRemoval // every file that a row may come from
	touched []*fileRemoval
	last    *fileRemoval
	scans   int // that were learnt
	// emptiesTable is set when no row is left, so that no delete file is needed any more.
	emptiesTable bool
}

type fileRemoval struct {
	*scan.Task
	scan      int               // the number of the scan that it was learnt from
	positions *roaring64.Bitmap // nil until the file is touched
	matching  int               // how many of its entries are proven to lose every row
	// copies are the file's further entries, as add_files can make. A path and a position do not tell their rows apart.
	copies []*manifest.Entry
}

func (f *fileRemoval) whole() bool { return f.matching > len(f.copies) }

// learn notes the files of a scan.
func (r *removals) learn(ctx context.Context, node *plan.Scan) error {
	table := node.Table.(*tablescan.Table)
	if filtersHiddenColumn(node) { // which may skip one copy of a file and not another
		node = &plan.Scan{Table: table}
	}
	files, err := table.Plan(ctx, node)
	if err != nil {
		return err
	}
	if r.files == nil {
		r.files = make(map[string]*fileRemoval, len(files.Tasks))
	}
	r.scans++
	for i := range files.Tasks {
		task := &files.Tasks[i]
		switch file := r.files[task.Path]; {
		case file == nil:
			r.files[task.Path] = &fileRemoval{Task: task, scan: r.scans}
		case file.scan == r.scans:
			file.copies = append(file.copies, task.Entry)
		}
	}
	return nil
}

func filtersHiddenColumn(node *plan.Scan) bool {
	used, fields := expr.ColumnSet{}.AddUsed(node.Filter), node.Table.Fields()
	return slices.ContainsFunc(node.Reads, func(read plan.ScanColumn) bool { return used[read.Column.ID] && fields[read.Path[0]].Hidden })
}

func (r *removals) touch(file *fileRemoval) {
	if file.positions == nil {
		file.positions, r.touched = roaring64.New(), append(r.touched, file)
	}
}

// dropMatchingFiles removes the files whose rows all pass the filter of a learnt scan. Those whose rows
// metadata can count are taken out of the scan, and the count is returned.
func (r *removals) dropMatchingFiles(ctx context.Context, node *plan.Scan) (rows int64, err error) {
	table := node.Table.(*tablescan.Table)
	files, err := table.Plan(ctx, node)
	if err != nil {
		return 0, err
	}
	for _, task := range files.Tasks {
		if task.MatchesAll {
			r.files[task.Path].matching++
		}
	}
	unread := []scan.Task{}
	for _, task := range files.Tasks {
		live, exact := task.LiveRows()
		file := r.files[task.Path]
		if file.whole() {
			r.touch(file)
		}
		if file.whole() && exact {
			rows += live
		} else {
			unread = append(unread, task)
		}
	}
	r.emptiesTable, node.Table = node.Filter == nil, table.WithTasks(unread)
	return rows, nil
}

// add deletes a row, and reports whether this is the first time.
func (r *removals) add(paths, positions *vector.Vector, row int) (bool, error) {
	stored, at := paths.Locate(row)
	if path := stored.Text(at); r.last == nil || r.last.Path != path {
		file := r.files[path]
		switch {
		case file == nil:
			return false, sqlerr.New(sqlerr.Internal, "a row to delete comes from a file that was not planned")
		case len(file.copies) > 0 && !file.whole():
			return false, sqlerr.New(sqlerr.FeatureNotSupported,
				"the table lists %s more than once, so its rows cannot be changed singly; CALL rewrite_data_files first", blobio.Redact(path))
		}
		r.last = file
		r.touch(file)
	}
	if len(r.last.copies) > 0 {
		return true, nil
	}
	stored, at = positions.Locate(row)
	return r.last.positions.CheckedAdd(uint64(stored.Ints[at])), nil
}

// dropDeadFiles adds earlier deletes to the touched files, removes those with no row left, and returns the others.
func (e *edit) dropDeadFiles(ctx context.Context) (surviving []*fileRemoval, err error) {
	touched := e.removals.touched
	err = parallel.For(ctx, len(touched), concurrentReads, func(ctx context.Context, i int) error {
		if file := touched[i]; !file.whole() && len(file.Deletes) > 0 {
			earlier, err := datafile.DeletedPositions(ctx, e.table.Base().Store, *file.Task)
			if err != nil || earlier == nil {
				return err
			}
			file.positions.Or(earlier)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	obsolete := map[manifest.FileID]bool{}
	for _, file := range touched {
		if !file.whole() && int64(file.positions.GetCardinality()) < file.RecordCount {
			surviving = append(surviving, file)
			continue
		}
		e.change.Removed = append(e.change.Removed, file.Entry)
		e.change.Removed = append(e.change.Removed, file.copies...)
		for _, deletes := range file.Deletes {
			if e.removals.emptiesTable && !obsolete[deletes.ID()] {
				obsolete[deletes.ID()], e.change.Removed = true, append(e.change.Removed, deletes)
			}
		}
	}
	return surviving, nil
}

// writeDeletes is merge-on-read: each data file gets one vector or delete file, in place of its own earlier ones.
func (e *edit) writeDeletes(ctx context.Context) error {
	surviving, err := e.dropDeadFiles(ctx)
	if err != nil || len(surviving) == 0 {
		return err
	}
	deletions := make([]datafile.Deletion, len(surviving))
	for i, file := range surviving {
		deletions[i] = datafile.Deletion{File: &file.DataFile, Positions: file.positions}
		for _, earlier := range file.Deletes {
			if earlier.Target() == file.Path {
				e.change.Removed = append(e.change.Removed, earlier)
			}
		}
	}
	files, err := datafile.WritePositionDeletes(ctx, e.table.Metadata(), e.table.Base().Store, deletions)
	e.change.Added = append(e.change.Added, files...)
	return err
}

// copySurvivors is copy-on-write: the other rows of each touched file go to new files.
func (e *edit) copySurvivors(ctx context.Context) error {
	surviving, err := e.dropDeadFiles(ctx)
	if err != nil || len(surviving) == 0 {
		return err
	}
	tasks := make([]scan.Task, len(surviving))
	for i, file := range surviving {
		tasks[i], e.change.Removed = *file.Task, append(e.change.Removed, file.Entry)
	}
	if err := e.startWriter(ctx); err != nil {
		return err
	}
	columns := slices.Concat([]expr.Column{fileColumn, posColumn}, e.row)
	if e.lineage {
		columns = append(columns, rowIDColumn, lastUpdatedColumn)
	}
	var kept []int32
	var scratch vector.Batch
	return e.each(ctx, e.scan(e.current().WithTasks(tasks), nil, columns...), func(batch *vector.Batch) error {
		kept = kept[:0]
		var file *fileRemoval
		for row := range batch.Len {
			if paths, at := batch.Columns[0].Locate(row); file == nil || file.Path != paths.Text(at) {
				file = e.removals.files[paths.Text(at)]
			}
			if positions, at := batch.Columns[1].Locate(row); !file.positions.Contains(uint64(positions.Ints[at])) {
				kept = append(kept, int32(row))
			}
		}
		return e.writer.Write(subset(&scratch, &vector.Batch{Len: batch.Len, Columns: batch.Columns[2:]}, kept))
	})
}
