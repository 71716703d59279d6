package dml

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/exec/internal/rebase"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// concurrentReads hides the latency of fetching many small delete files.
const concurrentReads = 16

// contents are changes in memory that are to become files.
type contents struct {
	// rows have the table's columns and then _row_id, which matters only if some of them are updates.
	rows    []*vector.Batch
	updates bool
	// deleted have the tasks of the version that is written to.
	deleted rebase.Rows
	copies  bool
}

func batches(list ...*vector.Batch) []*vector.Batch {
	return slices.DeleteFunc(list, func(batch *vector.Batch) bool { return batch == nil })
}

// fileWriter turns contents into a change to one version of a table.
type fileWriter struct {
	*target
	view     *scan.Table
	sketches *datafile.Sketches // may be nil
}

// write leaves no file behind if it fails.
func (w fileWriter) write(ctx context.Context, c contents) (table.Change, error) {
	change := table.Change{Branch: w.branch}
	surviving, err := w.dropDeadFiles(ctx, c.deleted, &change)
	if err != nil {
		return change, err
	}
	var copied []*rebase.File
	if c.copies {
		copied, surviving = surviving, nil
	}
	// Each of the two waits for the disk.
	var data, deletes []manifest.DataFile
	steps := []func(context.Context) error{
		func(ctx context.Context) (err error) {
			data, err = w.writeRows(ctx, c, copied)
			return err
		},
		func(ctx context.Context) (err error) {
			deletes, err = w.writeDeletes(ctx, surviving)
			return err
		},
	}
	err = parallel.For(ctx, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
	change.Added = slices.Concat(deletes, data)
	if err != nil {
		datafile.Discard(ctx, w.view.Store, change.Added)
		return change, err
	}
	for _, file := range copied {
		change.Removed = append(change.Removed, file.Entry)
	}
	for _, file := range surviving {
		for _, earlier := range file.Deletes {
			if earlier.Target() == file.Path {
				change.Removed = append(change.Removed, earlier)
			}
		}
	}
	return change, nil
}

// dropDeadFiles removes the files that have no row left. It returns the others, with their earlier deletes added.
func (w fileWriter) dropDeadFiles(ctx context.Context, deleted rebase.Rows, change *table.Change) (surviving []*rebase.File, err error) {
	paths := slices.Sorted(maps.Keys(deleted))
	files := make([]*rebase.File, len(paths))
	err = parallel.For(ctx, len(paths), concurrentReads, func(ctx context.Context, i int) error {
		files[i] = deleted[paths[i]]
		if files[i].Whole() || len(files[i].Deletes) == 0 {
			return nil
		}
		earlier, err := datafile.DeletedPositions(ctx, w.view.Store, files[i].Task)
		if err == nil {
			files[i] = &rebase.File{Task: files[i].Task, Positions: roaring64.Or(earlier, files[i].Positions)}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Whole() {
			change.Removed = append(append(change.Removed, file.Entry), file.Copies...)
		} else {
			surviving = append(surviving, file)
		}
	}
	return surviving, nil
}

// writeDeletes is merge-on-read: each data file gets one vector or delete file, in place of its own earlier ones.
func (w fileWriter) writeDeletes(ctx context.Context, files []*rebase.File) ([]manifest.DataFile, error) {
	if len(files) == 0 {
		return nil, nil
	}
	deletions := make([]datafile.Deletion, len(files))
	for i, file := range files {
		deletions[i] = datafile.Deletion{File: &file.DataFile, Positions: file.Positions}
	}
	return datafile.WritePositionDeletes(ctx, w.table.Metadata(), w.view.Store, deletions)
}

// writeRows writes the new rows, and then what is left of the files that are copied.
func (w fileWriter) writeRows(ctx context.Context, c contents, copied []*rebase.File) ([]manifest.DataFile, error) {
	if len(c.rows)+len(copied) == 0 {
		return nil, nil
	}
	account := w.st.Execution.Budget.NewAccount()
	defer account.Close()
	lineage := w.table.Metadata().FormatVersion >= 3 && (c.updates || len(copied) > 0)
	writer, err := w.newWriter(ctx, account, w.sketches, lineage)
	if err != nil {
		return nil, err
	}
	defer writer.Abort()
	for _, rows := range c.rows {
		columns := slices.Clip(rows.Columns[:len(w.row)])
		if lineage {
			columns = append(columns, rows.Columns[len(w.row)], unknownNumbers(rows.Len))
		}
		if err := writer.Write(&vector.Batch{Len: rows.Len, Columns: columns}); err != nil {
			return nil, err
		}
	}
	if err := w.copySurvivors(ctx, writer, copied, lineage); err != nil {
		return nil, err
	}
	return writer.Close()
}

func unknownNumbers(rows int) *vector.Vector {
	unknown := new(vector.Vector)
	unknown.SetConstant(vector.NullOf(vector.BigIntType), rows)
	return unknown
}

// copySurvivors is copy-on-write: the other rows of each file go to new files.
func (w fileWriter) copySurvivors(ctx context.Context, writer *datafile.Writer, files []*rebase.File, lineage bool) error {
	if len(files) == 0 {
		return nil
	}
	deleted, plan := rebase.Rows{}, &scan.Plan{}
	for _, file := range files {
		deleted.Add(file)
		plan.Tasks = append(plan.Tasks, file.Task)
	}
	columns := w.row
	if lineage {
		columns = append(slices.Clip(columns), rowIDColumn, lastUpdatedColumn)
	}
	overlay := deletesOnly(deleted)
	survivors := w.in(w.view).Holding(overlay).WithTasks(overlay.Overlay(plan).Tasks)
	return w.each(ctx, w.scan(survivors, nil, columns...), writer.Write)
}
