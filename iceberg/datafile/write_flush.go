package datafile

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parallel"
	"github.com/icebergsql/icebergsql/iceberg/internal/rowsort"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// mostOpenFiles is how many partitions keep their file open for the next buffer. Each holds a
// descriptor or an upload's buffers.
const mostOpenFiles = 32

// fileFormat encodes row groups apart from any file, on any goroutine.
type fileFormat interface {
	// encode takes the given rows of a batch, or all when rows is nil.
	encode(ctx context.Context, batch *vector.Batch, rows []int32) (encodedGroup, error)
	open(out io.Writer) (groupFile, error)
}

type encodedGroup interface {
	Size() int64
}

// groupFile strings together the groups of its format.
type groupFile interface {
	append(group encodedGroup) error
	size() int64
	// finish ends the file and fills in its record count, metrics and split offsets.
	finish(file *manifest.DataFile) error
}

// openFile is a file that was begun. Its upload is nil once it may be in the store.
type openFile struct {
	manifest.DataFile
	upload *blobio.Writer
	groups groupFile
}

// output is where one partition's row groups go.
type output struct {
	partition []iceberg.Value
	file      *openFile
}

// groupTask is one step of a flush: a row group to add to an output, or just its file to close.
type groupTask struct {
	output *output
	batch  *vector.Batch // nil when there are no rows
	rows   []int32
	closes bool
	// after is closed by the output's previous task, if it has one, and done by this one.
	after, done chan struct{}
}

// flush writes a buffer. With last it closes every file.
func (w *Writer) flush(buffer *rowBuffer, last bool) (err error) {
	defer sqlerr.Recover(&err)
	tasks, err := w.planFlush(buffer, last)
	if err != nil {
		return err
	}
	// More workers than threads hide the wait for each small file to become durable.
	encoding := make(chan struct{}, w.config.Threads)
	workers := w.config.Threads
	if len(buffer.partitions) > 1 {
		workers = max(workers, parallel.Requests)
	}
	return parallel.For(w.ctx, len(tasks), workers, func(ctx context.Context, i int) error {
		return w.runTask(ctx, &tasks[i], encoding)
	})
}

func (w *Writer) planFlush(buffer *rowBuffer, last bool) ([]groupTask, error) {
	partitions, rows := buffer.partitions, buffer.rowsByPartition()
	if len(buffer.groupers) == 0 && buffer.rows.Len > 0 {
		partitions, rows = [][]iceberg.Value{w.config.template.Partition}, [][]int32{nil}
	}
	if err := w.sortRows(buffer, rows); err != nil {
		return nil, err
	}
	var tasks []groupTask
	kept := map[string]*output{}
	for i, partition := range partitions {
		key := iceberg.PartitionKey(w.config.spec.ID, partition)
		out := w.outputs[key]
		if delete(w.outputs, key); out == nil {
			out = &output{partition: partition}
		}
		tasks = appendGroupTasks(tasks, out, buffer, rows[i])
		// A sorted file ends with its run. Where input is clustered, the last partitions are those that go on.
		if last || len(w.config.sortKeys) > 0 || i < len(partitions)-mostOpenFiles {
			tasks[len(tasks)-1].closes = true
		} else {
			kept[key] = out
		}
	}
	for key, idle := range w.outputs {
		if last || len(kept) >= mostOpenFiles {
			tasks = append(tasks, groupTask{output: idle, closes: true, done: make(chan struct{})})
		} else {
			kept[key] = idle
		}
	}
	w.outputs = kept
	return tasks, nil
}

func (w *Writer) sortRows(buffer *rowBuffer, rows [][]int32) error {
	if len(w.config.sortKeys) == 0 {
		return nil
	}
	keys := make([]rowsort.Key, len(w.config.sortKeys))
	for i, field := range w.config.table.SortOrder().Fields {
		key := &w.config.sortKeys[i]
		keys[i] = rowsort.Key{Values: key.Apply(buffer.rows.Columns[key.Column], new(vector.Vector)), Descending: field.Descending, NullsFirst: field.NullsFirst}
	}
	return parallel.For(w.ctx, len(rows), w.config.Threads, func(_ context.Context, i int) error {
		if rows[i] == nil {
			rows[i] = slices.Clone(vector.Identity(buffer.rows.Len))
		}
		rowsort.Sort(rows[i], keys)
		return nil
	})
}

// appendGroupTasks cuts a partition's rows, or all the buffer's if they are nil, into even row groups.
func appendGroupTasks(tasks []groupTask, out *output, buffer *rowBuffer, rows []int32) []groupTask {
	count := len(rows)
	if rows == nil {
		count = buffer.rows.Len
	}
	// A buffer is found full a batch late, which must not halve its groups.
	limit := buffer.rowsPerGroup()
	groups := max(1, (count-min(limit/16, vector.DefaultBatchSize)+limit-1)/limit)
	var after chan struct{}
	for group := range groups {
		task := groupTask{output: out, batch: buffer.rows, after: after, done: make(chan struct{})}
		if from, to := count*group/groups, count*(group+1)/groups; rows != nil {
			task.rows = rows[from:to]
		} else if groups > 1 {
			task.batch = buffer.rows.Slice(from, to)
		}
		tasks, after = append(tasks, task), task.done
	}
	return tasks
}

// runTask cannot wait for ever, because tasks are claimed in order.
func (w *Writer) runTask(ctx context.Context, task *groupTask, encoding chan struct{}) error {
	if task.batch != nil {
		group, err := w.encode(ctx, task, encoding)
		if err != nil {
			return err
		}
		if task.after != nil {
			select {
			case <-task.after:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := w.appendGroup(task.output, group); err != nil {
			return err
		}
	}
	if task.closes {
		return task.output.closeFile()
	}
	close(task.done)
	return nil
}

func (w *Writer) encode(ctx context.Context, task *groupTask, encoding chan struct{}) (encodedGroup, error) {
	select {
	case encoding <- struct{}{}:
		defer func() { <-encoding }()
		return w.config.format.encode(ctx, task.batch, task.rows)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *Writer) appendGroup(out *output, group encodedGroup) (err error) {
	if out.file != nil && out.file.groups.size()+group.Size() > w.config.TargetSize {
		if err := out.closeFile(); err != nil {
			return err
		}
	}
	if out.file == nil {
		if out.file, err = w.openFile(out.partition); err != nil {
			return err
		}
	}
	return out.file.groups.append(group)
}

func (w *Writer) openFile(partition []iceberg.Value) (*openFile, error) {
	file := &openFile{DataFile: w.config.template}
	file.Partition = partition
	w.mu.Lock()
	file.Path = w.config.newPath(partition, len(w.started))
	w.started = append(w.started, file)
	w.mu.Unlock()
	var err error
	if file.upload, err = w.store.Create(w.ctx, file.Path); err != nil {
		return nil, err
	}
	file.groups, err = w.config.format.open(file.upload)
	return file, err
}

func (c *writeConfig) newPath(partition []iceberg.Value, number int) string {
	suffix := ""
	if c.template.Content != manifest.Data {
		suffix = "-deletes"
	}
	name := fmt.Sprintf("%s-%05d%s.%s", c.namePrefix, number, suffix, strings.ToLower(string(c.template.Format)))
	if len(partition) == 0 || !c.table.BoolProperty("write.object-storage.partitioned-paths", true) {
		return blobio.Join(c.table.DataLocation(), name)
	}
	return blobio.Join(c.table.DataLocation(), c.spec.Path(partition), name)
}

func (o *output) closeFile() error {
	file := o.file
	if err := file.groups.finish(&file.DataFile); err != nil {
		return err
	}
	upload := file.upload
	file.Size, file.upload, file.groups, o.file = upload.Size(), nil, nil, nil
	return upload.Commit()
}
