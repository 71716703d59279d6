package dml

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/rebase"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// removals are the rows that an edit deletes.
type removals struct {
	files   map[string]*fileRemoval // every file that a row may come from
	touched []*fileRemoval
	last    *fileRemoval
	scans   int // that were learnt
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
	node.Table = table.WithTasks(unread)
	return rows, nil
}

// add deletes a row, and reports whether this is the first time.
func (r *removals) add(paths, positions *vector.Vector, row int) (bool, error) {
	path, position := addressOf(paths, positions, row)
	if r.last == nil || r.last.Path != path {
		file := r.files[path]
		switch {
		case file == nil:
			return false, sqlerr.New(sqlerr.Internal, "a row to delete comes from a file that was not planned")
		case len(file.copies) > 0 && !file.whole():
			return false, sqlerr.New(sqlerr.FeatureNotSupported,
				"the table lists %s more than once, so its rows cannot be changed singly; CALL rewrite_data_files first",
				blobio.Redact(path))
		}
		r.last = file
		r.touch(file)
	}
	if len(r.last.copies) > 0 {
		return true, nil
	}
	return r.last.positions.CheckedAdd(uint64(position)), nil
}

func addressOf(paths, positions *vector.Vector, row int) (path string, position int64) {
	storedPaths, pathAt := paths.Locate(row)
	storedPositions, positionAt := positions.Locate(row)
	return storedPaths.Text(pathAt), storedPositions.Ints[positionAt]
}

// rows returns what was removed. Nothing may be added afterwards.
func (r *removals) rows() rebase.Rows {
	rows := make(rebase.Rows, len(r.touched))
	for _, file := range r.touched {
		if file.whole() {
			file.positions.AddRange(0, uint64(file.RecordCount))
		}
		rows[file.Path] = &rebase.File{Task: datafile.WithoutHeld(*file.Task), Copies: file.copies, Positions: file.positions}
	}
	return rows
}
