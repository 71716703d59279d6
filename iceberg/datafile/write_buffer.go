package datafile

import (
	"math"

	"github.com/icebergsql/icebergsql/iceberg"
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
}

func newRowBuffer(config *writeConfig) *rowBuffer {
	return &rowBuffer{config: config, rows: vector.NewBatch(config.types), groupers: make([]grouper, len(config.partitionKeys))}
}

// reset empties the buffer, and prepares it to hold as much as another.
func (b *rowBuffer) reset(like *rowBuffer) {
	b.rows.Reset()
	b.size, b.partitionOf, b.partitions = 0, b.partitionOf[:0], nil
	clear(b.groupers)
	for i, column := range b.rows.Columns {
		growFor(column, like.rows.Len, len(like.rows.Columns[i].Data))
	}
}

func (b *rowBuffer) append(batch *vector.Batch) {
	first := b.rows.Len
	b.rows.Append(batch)
	b.size = 0
	for _, column := range b.rows.Columns {
		b.size += valueBytes(column)
		// Left to itself, append grows a large slice by a quarter, and so copies everything five times.
		if first > 0 {
			growFor(column, batch.Len, 2*batch.Len*(len(column.Data)/b.rows.Len+1))
		}
	}
	if len(b.groupers) > 0 {
		b.assignPartitions(b.rows.Slice(first, b.rows.Len))
	}
}

func valueBytes(v *vector.Vector) int64 {
	size := int64(len(v.Nulls) + len(v.Bools) + len(v.Data) + 8*(len(v.Ints)+len(v.High)+len(v.Floats)+len(v.Spans)))
	for _, child := range v.Children {
		size += valueBytes(child)
	}
	return size
}

func growFor(v *vector.Vector, rows, bytes int) {
	switch v.Type.Layout() {
	case vector.IntLayout:
		v.Ints = doubled(v.Ints, rows)
	case vector.FloatLayout:
		v.Floats = doubled(v.Floats, rows)
	case vector.BytesLayout:
		v.Spans, v.Data = doubled(v.Spans, rows), doubled(v.Data, bytes)
	}
}

func doubled[T any](s []T, room int) []T {
	if cap(s)-len(s) >= room {
		return s
	}
	return append(make([]T, 0, len(s)+max(room, len(s))), s...)
}

// footprint estimates the memory that the buffer needs until it is written: its own with room to grow,
// and the row numbers that partitioning and sorting use.
func (b *rowBuffer) footprint() int64 {
	const perPartition = 512
	size := b.size*7/4 + int64(len(b.partitionOf))*12 + int64(len(b.partitions))*perPartition
	if len(b.config.sortKeys) > 0 {
		size += int64(b.rows.Len) * 20
	}
	return size
}

// isFull reports whether waiting would make neither larger row groups nor more of them at once.
func (b *rowBuffer) isFull() bool {
	if b.size >= largestBuffer || b.rows.Len >= math.MaxInt32/4 {
		return true
	}
	groups := max(b.config.Threads, len(b.partitions))
	return len(b.config.sortKeys) == 0 && b.rows.Len/groups >= b.rowsPerGroup()
}

func (b *rowBuffer) rowsPerGroup() int {
	rowSize := b.size/int64(max(1, b.rows.Len)) + 1
	return int(max(1, min(int64(b.config.groupRows), b.config.groupSize/rowSize)))
}

func (b *rowBuffer) assignPartitions(added *vector.Batch) {
	first := len(b.partitionOf)
	b.partitionOf = append(doubled(b.partitionOf, added.Len), make([]int32, added.Len)...)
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

// grouper splits groups of rows further by one partition field.
type grouper struct {
	numbers map[groupKey]int32
	strings map[string]int64
	values  *vector.Vector // of the last batch
	scratch vector.Vector
}

// groupKey has no padding, so that maps hash it as plain memory.
type groupKey struct {
	group     int64 // complemented for a null
	low, high int64
}

func (g *grouper) refine(groups []int32, values *vector.Vector) {
	if g.numbers == nil {
		g.numbers, g.strings = map[groupKey]int32{}, map[string]int64{}
	}
	g.values = values
	var previous groupKey
	for row, group := range groups {
		key := g.key(group, row)
		if row > 0 && key == previous {
			groups[row] = groups[row-1]
			continue
		}
		number, seen := g.numbers[key]
		if !seen {
			number = int32(len(g.numbers))
			g.numbers[key] = number
		}
		groups[row], previous = number, key
	}
}

func (g *grouper) key(group int32, row int) groupKey {
	key, v := groupKey{group: int64(group)}, g.values
	switch {
	case v.IsNull(row):
		key.group = ^key.group
	case len(v.Ints) > 0:
		key.low, key.high = v.Ints[row], v.Int128(row).Hi
	case len(v.Spans) > 0:
		var seen bool
		if key.low, seen = g.strings[string(v.Bytes(row))]; !seen {
			key.low = int64(len(g.strings))
			g.strings[string(v.Bytes(row))] = key.low
		}
	case len(v.Bools) > 0:
		if v.Bools[row] {
			key.low = 1
		}
	case math.IsNaN(v.Floats[row]):
		key.high = 1
	default:
		key.low = int64(math.Float64bits(v.Floats[row]))
	}
	return key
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
