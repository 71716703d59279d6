package maintenance

import (
	"cmp"
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/ndv"
	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/progress"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Compact writes new files, of the current partition spec and without deleted rows, in place of old ones. Rows
// keep their lineage. Each zero value is its default.
//
// It commits at once, and carries over what others have deleted meanwhile. In an explicit transaction it is
// staged instead, and such deletes fail the commit.
type Compact struct {
	Branch string
	// Filter chooses the files that may have a matching row. All their rows are kept.
	Filter *predicate.Predicate
	// Sort rewrites every chosen file into files that do not overlap within a partition, by Order or
	// else by the table's sort order.
	Sort  bool
	Order []iceberg.SortField
	// TargetSize defaults to the table's. Files outside MinSize and MaxSize, by default 75% and 180% of it, are rewritten.
	TargetSize, MinSize, MaxSize int64
	// MinInputFiles is how many small files make a partition worth rewriting: by default two.
	MinInputFiles int
	// DeleteFileThreshold is how many delete files make a data file worth rewriting: by default one.
	DeleteFileThreshold int
	RewriteAll          bool
	// Choose, unless nil, picks the files in place of the options above.
	Choose func(tasks []scan.Task, targetSize int64) []scan.Task
	// Background gives way to the user's work: it leaves main alone while a branch could be fast-forwarded onto
	// it, and does not hold up other commits for the statistics of a small part of the table.
	Background bool
}

// Rewritten says what Compact did.
type Rewritten struct {
	RewrittenFiles, AddedFiles, RewrittenBytes, RemovedDeleteFiles int64
}

func (c Compact) run(ctx context.Context, w *workplace) (Rewritten, error) {
	t := w.table
	if err := t.Flush(ctx); err != nil {
		return Rewritten{}, err
	}
	r := &rewrite{Compact: c, workplace: w, md: t.Metadata()}
	if err := r.applyDefaults(); err != nil {
		return Rewritten{}, err
	}
	matching, err := t.View().Plan(ctx, scan.Options{Branch: r.Branch, Filter: r.Filter})
	if err != nil {
		return Rewritten{}, err
	}
	tasks := r.choose(matching.Tasks)
	if len(tasks) == 0 {
		return Rewritten{}, nil
	}
	r.sketches = !r.Background || 2*storedRows(tasks) >= storedRows(matching.Tasks)
	change := table.Change{Branch: r.Branch, Rewrite: true}
	if change.Removed, err = r.obsoleteDeletes(ctx, tasks); err != nil {
		return Rewritten{}, err
	}
	if change.Added, err = r.copyRows(ctx, tasks); err != nil {
		return Rewritten{}, err
	}
	result := Rewritten{RewrittenFiles: int64(len(tasks)), AddedFiles: int64(len(change.Added)), RemovedDeleteFiles: int64(len(change.Removed))}
	for _, task := range tasks {
		result.RewrittenBytes += task.Size
	}
	if !w.tx.Explicit() && !listsTwice(tasks) {
		return result, (&replacement{rewrite: r, inputs: tasks, outputs: change.Added, obsolete: change.Removed}).commit(ctx)
	}
	for _, task := range tasks {
		change.Removed = append(change.Removed, task.Entry)
	}
	r.noteWritten(t.Transaction, change.Added)
	return result, t.Write(change)
}

func (r *rewrite) noteWritten(tx *table.Transaction, files []manifest.DataFile) {
	if r.sketches {
		r.statistics.Wrote(tx, files)
	}
}

func storedRows(tasks []scan.Task) (rows int64) {
	for _, task := range tasks {
		rows += task.RecordCount
	}
	return rows
}

// listsTwice reports whether two tasks have one file, whose rows a position then cannot tell apart.
func listsTwice(tasks []scan.Task) bool {
	paths := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		paths[task.Path] = true
	}
	return len(paths) < len(tasks)
}

type rewrite struct {
	Compact
	*workplace
	md *iceberg.Metadata
	// sketches tells whether the new files are counted in statistics.
	sketches   bool
	statistics ndv.Tracker
}

func (r *rewrite) applyDefaults() error {
	r.TargetSize = cmp.Or(r.TargetSize, r.md.IntProperty("write.target-file-size-bytes", 512<<20))
	r.MinSize, r.MaxSize = cmp.Or(r.MinSize, r.TargetSize/4*3), cmp.Or(r.MaxSize, r.TargetSize+min(r.TargetSize, 1<<50)/5*4)
	r.MinInputFiles, r.DeleteFileThreshold = cmp.Or(r.MinInputFiles, 2), cmp.Or(r.DeleteFileThreshold, 1)
	if r.Order == nil {
		r.Order = r.md.SortOrder().Fields
	}
	switch {
	case r.TargetSize < 1 || r.MinSize < 0 || r.MaxSize < r.MinSize:
		return sqlerr.New(sqlerr.InvalidParameterValue, "file sizes must be positive, and the least no more than the greatest")
	case r.Sort && len(r.Order) == 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "table %q has no sort order; give sort_order, or set one with ALTER TABLE … WRITE ORDERED BY", r.table.Name())
	}
	return nil
}

// choose returns the files to rewrite, partition by partition.
func (r *rewrite) choose(tasks []scan.Task) (chosen []scan.Task) {
	if r.Choose != nil {
		chosen = r.Choose(tasks, r.TargetSize)
		slices.SortStableFunc(chosen, func(a, b scan.Task) int { return cmp.Compare(a.SequenceNumber, b.SequenceNumber) })
		return chosen
	}
	type partition struct {
		tasks  []scan.Task
		forced bool
	}
	var partitions []*partition
	byKey := map[string]*partition{}
	// Rows that move to the current spec may join the small files of any partition.
	moves := slices.ContainsFunc(tasks, func(task scan.Task) bool { return task.SpecID != r.md.DefaultSpecID })
	listings := make(map[string]int, len(tasks))
	for _, task := range tasks {
		listings[task.Path]++
	}
	for _, task := range tasks {
		forced := r.Sort || r.RewriteAll || task.SpecID != r.md.DefaultSpecID || len(task.Deletes) >= r.DeleteFileThreshold || task.Size > r.MaxSize
		forced = forced || listings[task.Path] > 1 // its copies can only leave the table together
		if !forced && task.Size >= r.MinSize {
			continue
		}
		key := iceberg.PartitionKey(task.SpecID, task.Partition)
		if byKey[key] == nil {
			byKey[key] = &partition{forced: moves}
			partitions = append(partitions, byKey[key])
		}
		byKey[key].tasks, byKey[key].forced = append(byKey[key].tasks, task), byKey[key].forced || forced
	}
	for _, p := range partitions {
		if p.forced || len(p.tasks) >= max(r.MinInputFiles, 2) {
			chosen = append(chosen, p.tasks...)
		}
	}
	return chosen
}

// obsoleteDeletes returns the deletes that apply to none but the given files.
func (r *rewrite) obsoleteDeletes(ctx context.Context, tasks []scan.Task) ([]*manifest.Entry, error) {
	rewritten, listed := map[string]bool{}, map[manifest.FileID]bool{}
	var deletes []*manifest.Entry
	for _, task := range tasks {
		rewritten[task.Path] = true
		for _, entry := range task.Deletes {
			if !listed[entry.ID()] {
				listed[entry.ID()], deletes = true, append(deletes, entry)
			}
		}
	}
	if len(deletes) == 0 {
		return nil, nil
	}
	all, err := r.table.View().Plan(ctx, scan.Options{Branch: r.Branch})
	if err != nil {
		return nil, err
	}
	needed := map[manifest.FileID]bool{}
	for _, task := range all.Tasks {
		for _, entry := range task.Deletes {
			needed[entry.ID()] = needed[entry.ID()] || !rewritten[task.Path]
		}
	}
	return slices.DeleteFunc(deletes, func(entry *manifest.Entry) bool { return needed[entry.ID()] }), nil
}

func (r *rewrite) writeOptions() (datafile.WriteOptions, error) {
	schema := r.md.Schema()
	options := datafile.WriteOptions{
		Fields: schema.Fields, TargetSize: r.TargetSize, Presorted: r.Sort,
		Threads: r.execution.Threads,
	}
	if r.sketches {
		options.Sketches = r.statistics.Sketches(schema, r.execution)
	}
	if r.md.FormatVersion >= 3 {
		options.Fields = datafile.WithLineage(options.Fields)
	}
	if order := r.md.SortOrder(); r.Sort && slices.Equal(r.Order, order.Fields) {
		options.SortOrderID = order.ID
	}
	declared, err := constraint.Parse(r.md.Properties)
	if err != nil {
		return options, err
	}
	for _, c := range declared.Constraints {
		if c.IsKey() {
			options.Keys = append(options.Keys, c.Fields...)
		}
	}
	return options, nil
}

func (r *rewrite) copyRows(ctx context.Context, tasks []scan.Task) ([]manifest.DataFile, error) {
	options, err := r.writeOptions()
	if err != nil {
		return nil, err
	}
	root, err := r.rowsOf(tasks, options.Fields)
	if err != nil {
		return nil, err
	}
	options.Memory = r.execution.Budget.NewAccount()
	defer options.Memory.Close()
	writer, err := datafile.NewWriter(ctx, r.md, r.table.Base().Store, options)
	if err != nil {
		return nil, err
	}
	defer writer.Abort()
	cursor := operator.Open(ctx, root, r.execution)
	defer cursor.Close()
	var done, total int64
	exact := true
	for i := range tasks {
		rows, known := tasks[i].LiveRows()
		total, exact = total+rows, exact && known
	}
	const step = "rewriting rows"
	report := progress.From(ctx)
	for {
		report(step, done, total)
		batch, err := cursor.Next(ctx)
		if err != nil {
			return nil, err
		}
		if batch == nil {
			break
		}
		if err := writer.Write(batch); err != nil {
			return nil, err
		}
		done += int64(batch.Len)
	}
	if exact && done != total {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the files of %q gave %d rows where its manifests promise %d, so none was rewritten", r.table.Name(), done, total)
	}
	if done < total {
		report(step, total, total)
	}
	return writer.Close()
}

// rowsOf returns the plan that reads some files, sorted if that was asked for.
func (r *rewrite) rowsOf(tasks []scan.Task, fields []iceberg.Field) (plan.Node, error) {
	rows := tablescan.New(r.table.Name().String(), r.table.View(), scan.Options{Branch: r.Branch}).WithTasks(tasks)
	read := &plan.Scan{Table: rows}
	var ids expr.IDs
	for _, field := range fields {
		read.Reads = append(read.Reads, plan.ScanColumn{Column: ids.NewColumn(field.Name, datafile.VectorType(field.Type)), Path: []int{rows.Position(field.ID)}})
	}
	if !r.Sort {
		return read, nil
	}
	var order []iceberg.SortField
	for _, field := range r.md.Spec().Fields {
		if field.Transform.Kind != iceberg.Void {
			order = append(order, iceberg.SortField{SourceID: field.SourceID, Transform: field.Transform})
		}
	}
	sorted := &plan.Sort{Input: read}
	for _, field := range append(order, r.Order...) {
		key, err := datafile.NewTransformedColumn(fields, field.SourceID, field.Transform)
		if err != nil {
			return nil, err
		}
		value := expr.Ref(read.Reads[key.Column].Column)
		if field.Transform.Kind != iceberg.Identity || fields[key.Column].ID != field.SourceID {
			value = expr.Call(transformFunction(key, value.Type), value)
		}
		sorted.Keys = append(sorted.Keys, plan.SortKey{Expr: value, Descending: field.Descending, NullsFirst: field.NullsFirst})
	}
	return sorted, nil
}

func transformFunction(key datafile.TransformedColumn, column *vector.Type) *function.Scalar {
	return &function.Scalar{
		// Calls of one name pass for equal unless they are volatile.
		Name: "transform", Volatile: true, Args: []*vector.Type{column}, Result: key.Type, Total: true,
		NewKernel: func(*function.Env) function.Kernel {
			var scratch vector.Vector
			return func(args []*vector.Vector, n int, out *vector.Vector) error {
				out.Gather(key.Apply(args[0], &scratch), vector.Identity(n))
				return nil
			}
		},
	}
}
