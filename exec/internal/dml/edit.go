package dml

import (
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// An edit that only inserts, and no more than this, joins the pending rows.
const (
	smallInsertRows  = 4 * vector.DefaultBatchSize
	smallInsertBytes = 4 << 20
)

// edit gathers one change of files.
type edit struct {
	*execution
	change   table.Change
	removals *removals
	// copies is set under copy-on-write, and lineage when the new rows have _row_id and
	// _last_updated_sequence_number after their columns.
	copies, lineage bool
	// held has the new rows until they are too many, and writer takes over.
	held    *vector.Batch
	writer  *datafile.Writer
	newKeys []*newKeys // one for each of the target's keys
	staged  []manifest.DataFile
}

func (x *execution) newEdit() *edit {
	e := &edit{execution: x, change: table.Change{Branch: x.branch}, removals: &removals{}}
	md := x.table.Metadata()
	verb := x.plan.Verb
	if x.plan.Upsert != nil && x.plan.Upsert.Update != nil {
		verb = plan.MergeVerb
	}
	if verb != plan.InsertVerb {
		e.copies = md.FormatVersion == 1 || strings.EqualFold(md.Properties["write."+strings.ToLower(string(verb))+".mode"], "copy-on-write")
		e.lineage = md.FormatVersion >= 3 && (e.copies || x.plan.Assigned != nil)
	}
	for i := range x.keys {
		e.newKeys = append(e.newKeys, x.trackKey(&x.keys[i]))
	}
	return e
}

// newWriter starts the data files of one change.
func (t *target) newWriter(ctx context.Context, account *memory.Account, lineage bool) (*datafile.Writer, error) {
	options := datafile.WriteOptions{
		Fields: t.schema.Fields, Threads: t.st.Execution.Threads, Memory: account,
		Sketches: pendingOf(t).statistics.Sketches(t.schema, t.st.Execution),
	}
	if lineage {
		options.Fields = datafile.WithLineage(options.Fields)
	}
	for _, key := range t.keys {
		for _, position := range key.Columns {
			options.Keys = append(options.Keys, t.schema.Fields[position].ID)
		}
	}
	return datafile.NewWriter(ctx, t.table.Metadata(), t.table.Base().Store, options)
}

// stageFiles hands a change, with the files of a writer, to the transaction.
func (t *target) stageFiles(change table.Change, data []manifest.DataFile) error {
	change.Added = append(change.Added, data...)
	pendingOf(t).statistics.Wrote(t.table.Transaction, data)
	return t.table.Write(change)
}

// add takes new rows that have passed the table's rules.
func (e *edit) add(ctx context.Context, rows *vector.Batch) error {
	if e.writer != nil {
		return e.writer.Write(rows)
	}
	if e.held == nil {
		e.held = rows.Clone()
	} else {
		e.held.Append(rows)
	}
	if e.held.Len <= smallInsertRows && e.held.MemorySize() <= smallInsertBytes {
		return nil
	}
	return e.startWriter(ctx)
}

func (e *edit) startWriter(ctx context.Context) (err error) {
	if e.writer != nil {
		return nil
	}
	if e.writer, err = e.newWriter(ctx, e.account, e.lineage); err != nil || e.held == nil {
		return err
	}
	held := e.held
	e.held = nil
	return e.writer.Write(held)
}

// abort deletes the files that were not staged.
func (e *edit) abort() {
	if e.writer != nil {
		e.writer.Abort()
	}
}

func (e *edit) stage(ctx context.Context) error {
	onlyInserts := len(e.removals.touched) == 0 && len(e.change.Removed) == 0 && len(e.change.Added) == 0 && !e.plan.DynamicOverwrite
	if onlyInserts && e.writer == nil {
		return e.stageSmallInsert(ctx)
	}
	data, err := e.finishFiles(ctx)
	if err != nil {
		datafile.Discard(ctx, e.table.Base().Store, slices.Concat(e.change.Added, data))
		return err
	}
	for _, keys := range e.newKeys {
		if keys.bounds.rows > 0 && !keys.replacing {
			e.change.Checks = append(e.change.Checks, e.noConcurrentDuplicates(keys.key, keys.bounds, data, e.isPlainInsert()))
		}
	}
	e.staged = data
	if err := e.stageFiles(e.change, data); err != nil {
		return err
	}
	for _, keys := range e.newKeys {
		if keys.bounds.rows > 0 && !keys.verified {
			if err := e.refuseDuplicates(ctx, e.current(), keys.key, keys.bounds.filter()); err != nil {
				return err
			}
		}
	}
	return nil
}

// isPlainInsert reports whether the statement would fail, and not do something else, if a key were taken.
func (x *execution) isPlainInsert() bool {
	return x.plan.Verb == plan.InsertVerb && x.plan.Upsert == nil && x.plan.Overwrite == nil && !x.plan.DynamicOverwrite && !definition.UpsertEnabled(x.table.Metadata())
}

func (e *edit) stageSmallInsert(ctx context.Context) error {
	if len(e.change.Checks) > 0 {
		if err := e.table.Write(e.change); err != nil {
			return err
		}
	}
	if e.held == nil {
		return nil
	}
	e.held.Columns = e.held.Columns[:len(e.row)]
	return pendingOf(e.target).add(ctx, e)
}

// finishFiles writes the deletes into the change, and returns the data files.
func (e *edit) finishFiles(ctx context.Context) (data []manifest.DataFile, err error) {
	if err := e.table.Flush(ctx); err != nil {
		return nil, err
	}
	if e.copies {
		err = e.copySurvivors(ctx)
	} else {
		err = e.writeDeletes(ctx)
	}
	if err == nil && e.held != nil {
		err = e.startWriter(ctx)
	}
	if err != nil || e.writer == nil {
		return nil, err
	}
	if data, err = e.writer.Close(); err == nil && e.plan.DynamicOverwrite {
		err = e.replacePartitions(ctx, data)
	}
	return data, err
}

// replacePartitions removes the files of each partition that has new ones.
func (e *edit) replacePartitions(ctx context.Context, data []manifest.DataFile) error {
	replaced := map[string]bool{}
	for _, file := range data {
		replaced[iceberg.PartitionKey(file.SpecID, file.Partition)] = true
	}
	current := e.current()
	files, err := current.Plan(ctx, e.scan(current, nil))
	if err != nil {
		return err
	}
	for _, task := range files.Tasks {
		if task.SpecID != data[0].SpecID {
			return sqlerr.New(sqlerr.FeatureNotSupported,
				"some files of %q have an earlier partitioning, so its partitions cannot be replaced; CALL rewrite_data_files first, or give each PARTITION column a value", e.table.Name())
		}
		if replaced[iceberg.PartitionKey(task.SpecID, task.Partition)] {
			e.change.Removed = append(e.change.Removed, task.Entry)
		}
	}
	return nil
}
