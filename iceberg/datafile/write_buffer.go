package datafile

import (
	"cmp"
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// rowBuffer holds rows of any partitions until they are encoded.
type rowBuffer struct {
	config *writeConfig
	rows   *vector.Batch
	size   int64 // of the values in rows

	// partitionOf numbers each row's partition in the order of their first rows. It is empty for a
	// spec without fields.
	partitionOf []int32
	partitions  [][]iceberg.Value
	groupers    []grouper

	// A sorted table's rows move on to runs. The last of them is being filled from retired in the
	// background while sealing is not nil.
	runs    []*sortedRun
	runRows int
	runSize int64
	retired *vector.Batch
	sealing chan error
}

func newRowBuffer(config *writeConfig) *rowBuffer {
	return &rowBuffer{config: config, rows: vector.NewBatch(config.types), groupers: make([]grouper, len(config.partitionKeys))}
}

// reset empties the buffer, and prepares it to hold as much as another.
func (b *rowBuffer) reset(like *rowBuffer) {
	b.rows.Reset()
	b.size, b.runRows, b.runSize, b.partitionOf, b.partitions = 0, 0, 0, b.partitionOf[:0], nil
	clear(b.groupers)
	for i, column := range b.rows.Columns {
		column.Reserve(like.rows.Len)
		column.Data = slices.Grow(column.Data, len(like.rows.Columns[i].Data))
	}
}

func (b *rowBuffer) append(batch *vector.Batch) error {
	first := b.rows.Len
	b.rows.Extend(batch)
	b.size = b.rows.ContentSize()
	if len(b.groupers) > 0 {
		b.assignPartitions(b.rows.Slice(first, b.rows.Len))
	}
	if b.config.sorts() && b.size >= runBytes && b.rows.Len >= max(vector.DefaultBatchSize, runRowsPerPartition*len(b.partitions)) {
		return b.seal()
	}
	return nil
}

// seal starts to make a run of the rows.
func (b *rowBuffer) seal() error {
	if err := b.awaitSeal(); err != nil || b.rows.Len == 0 {
		return err
	}
	run, rows, partitionOf, done := new(sortedRun), b.rows, b.partitionOf, make(chan error, 1)
	b.runs, b.runRows, b.runSize = append(b.runs, run), b.runRows+rows.Len, b.runSize+b.size
	if b.rows = b.retired; b.rows == nil {
		b.rows = vector.NewBatch(b.config.types)
	}
	b.rows.Reset()
	b.size, b.partitionOf, b.retired, b.sealing = 0, nil, rows, done
	go func() {
		var err error
		defer func() { done <- err }()
		defer sqlerr.Recover(&err)
		run.fill(b.config, rows, partitionOf)
	}()
	return nil
}

func (b *rowBuffer) awaitSeal() (err error) {
	if b.sealing != nil {
		err, b.sealing = <-b.sealing, nil
	}
	return err
}

// takeRuns returns all the rows of a sorted table.
func (b *rowBuffer) takeRuns() (runs []*sortedRun, err error) {
	err = cmp.Or(b.seal(), b.awaitSeal())
	runs, b.runs = b.runs, nil
	return runs, err
}

func (b *rowBuffer) rowCount() int    { return b.rows.Len + b.runRows }
func (b *rowBuffer) totalSize() int64 { return b.size + b.runSize }

// footprint estimates the memory that the buffer needs until it is written: its own with room to grow,
// and what partitioning and sorting use.
func (b *rowBuffer) footprint() int64 {
	const perPartition, perPartitionedRow, perSortedRow = 512, 12, 20
	size := b.size*7/4 + int64(len(b.partitions))*perPartition
	if len(b.groupers) > 0 {
		size += int64(b.rowCount()) * perPartitionedRow
	}
	if b.config.sorts() {
		merged := min(b.rowCount(), b.config.Threads*b.rowsPerGroup())
		retired := b.runSize / int64(max(1, len(b.runs)))
		size += b.totalSize() + retired*7/4 + int64(merged)*(b.rowSize()+perSortedRow)
	}
	return size
}

// isFull reports whether waiting would make neither larger row groups nor more of them at once.
func (b *rowBuffer) isFull() bool {
	if b.totalSize() >= largestBuffer || b.rowCount() >= math.MaxInt32/4 {
		return true
	}
	groups := max(b.config.Threads, len(b.partitions))
	return !b.config.sorts() && b.rows.Len/groups >= b.rowsPerGroup()
}

func (b *rowBuffer) rowSize() int64 { return b.totalSize()/int64(max(1, b.rowCount())) + 1 }

func (b *rowBuffer) rowsPerGroup() int {
	const longRow = 16 << 10 // a large group of such rows is no quicker to read
	size := b.config.groupSize
	if b.config.Memory != nil && b.rowSize() > longRow {
		size = min(size, max(b.config.Memory.Limit()/assuredShare, vector.BatchBytes))
	}
	return int(max(1, min(int64(b.config.groupRows), size/b.rowSize())))
}

// groupsFor returns how many row groups some of the buffer's rows make.
func (b *rowBuffer) groupsFor(rows int) int {
	// A buffer is found full a batch late, which must not halve its groups.
	limit := b.rowsPerGroup()
	return max(1, (rows-min(limit/16, vector.DefaultBatchSize)+limit-1)/limit)
}

func (b *rowBuffer) assignPartitions(added *vector.Batch) {
	first := len(b.partitionOf)
	b.partitionOf = append(b.partitionOf, make([]int32, added.Len)...)
	groups := b.partitionOf[first:]
	for i := range b.groupers {
		key, g := &b.config.partitionKeys[i], &b.groupers[i]
		g.refine(groups, key.Apply(added.Columns[key.Column], &g.scratch))
	}
	for row, group := range groups {
		if int(group) < len(b.partitions) {
			continue
		}
		partition := make([]iceberg.Value, len(b.groupers))
		for i := range partition {
			partition[i] = IcebergValue(b.groupers[i].values.Value(row))
		}
		b.partitions = append(b.partitions, partition)
	}
}

// rowsByPartition returns the rows of each partition, in order.
func (b *rowBuffer) rowsByPartition() [][]int32 {
	counts := make([]int, len(b.partitions))
	for _, partition := range b.partitionOf {
		counts[partition]++
	}
	space, rows := make([]int32, len(b.partitionOf)), make([][]int32, len(counts))
	for partition, count := range counts {
		rows[partition], space = space[:0:count], space[count:]
	}
	for row, partition := range b.partitionOf {
		rows[partition] = append(rows[partition], int32(row))
	}
	return rows
}
