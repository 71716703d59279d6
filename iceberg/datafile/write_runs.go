package datafile

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/icebergsql/icebergsql/internal/order"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// A sorted table's rows are sorted twice: in runs as they arrive, and again within each row group,
// which takes a range of every run. Both fit the processor's cache, where one large sort would miss
// it for every value. Rows that tie keep their order.

// Buffered rows become a run at runBytes, unless they are too few to repay a step for each partition.
const (
	runBytes            = 1 << 20
	runRowsPerPartition = 32
)

// sortedRun is rows in the order of their partitions' numbers and then of the sort keys.
type sortedRun struct {
	rows        *vector.Batch
	by          sortColumns
	partitionOf []int32 // empty for a spec without fields
}

// runRange is some neighbouring rows of a run.
type runRange struct {
	run      *sortedRun
	from, to int
}

// sortColumns are the values by which some rows are sorted.
type sortColumns struct {
	values *vector.Batch
	keys   []order.Key
}

func (c *writeConfig) keysOf(rows *vector.Batch) sortColumns {
	columns := sortColumns{values: &vector.Batch{Len: rows.Len}}
	for i, field := range c.table.SortOrder().Fields {
		key := &c.sortKeys[i]
		columns.values.Columns = append(columns.values.Columns, key.Apply(rows.Columns[key.Column], new(vector.Vector)))
		columns.keys = append(columns.keys, order.Key{Column: i, Descending: field.Descending, NullsFirst: field.NullsFirst})
	}
	return columns
}

var sorters = sync.Pool{New: func() any { return new(order.Sorter) }}

// order returns the numbers of the rows in order, or nil if that is as they are.
func (s sortColumns) order() []int32 {
	sorter := sorters.Get().(*order.Sorter)
	defer sorters.Put(sorter)
	rows, err := sorter.Sort(context.Background(), s.values, s.keys, 1)
	if err != nil {
		panic(err) // Nothing cancels the sort, so this is a panic that it caught.
	}
	if slices.IsSorted(rows) {
		return nil
	}
	return slices.Clone(rows)
}

// fill copies rows into the run.
func (r *sortedRun) fill(c *writeConfig, rows *vector.Batch, partitionOf []int32) {
	by := c.keysOf(rows)
	if len(partitionOf) > 0 {
		partitions := new(vector.Vector)
		partitions.Resize(vector.BigIntType, len(partitionOf))
		for row, partition := range partitionOf {
			partitions.Ints[row] = int64(partition)
		}
		by.keys = slices.Insert(by.keys, 0, order.Key{Column: len(by.values.Columns)})
		by.values.Columns = append(by.values.Columns, partitions)
	}
	if sorted := by.order(); sorted == nil {
		r.rows = rows.Compact()
	} else {
		r.rows = vector.NewBatch(c.types)
		r.rows.AppendRows(rows, sorted)
	}
	slices.Sort(partitionOf)
	r.by, r.partitionOf = c.keysOf(r.rows), partitionOf
}

// rangesByPartition returns where the rows of each partition are, in the order of the runs.
func rangesByPartition(runs []*sortedRun, partitions int) [][]runRange {
	ranges := make([][]runRange, partitions)
	for _, run := range runs {
		for from := 0; from < run.rows.Len; {
			partition, to := int32(0), run.rows.Len
			if len(run.partitionOf) > 0 {
				partition = run.partitionOf[from]
				to, _ = slices.BinarySearch(run.partitionOf, partition+1)
			}
			ranges[partition], from = append(ranges[partition], runRange{run, from, to}), to
		}
	}
	return ranges
}

func countRows(ranges []runRange) (count int) {
	for _, r := range ranges {
		count += r.to - r.from
	}
	return count
}

// cutRanges divides the rows of some ranges into groups that follow each other in sort order. It
// goes by a sample, so their sizes are even only to within a sixteenth.
func cutRanges(ranges []runRange, groups int) [][]runRange {
	if groups == 1 {
		return [][]runRange{ranges}
	}
	samples := sampleInOrder(ranges, max(1, countRows(ranges)/groups/len(ranges)/16))
	rest, cut := slices.Clone(ranges), make([][]runRange, groups)
	for group := range groups - 1 {
		next := samples[len(samples)*(group+1)/groups]
		for i := range rest {
			r, end := &rest[i], next.row
			if i != next.place {
				end = r.from + sort.Search(r.to-r.from, func(n int) bool {
					sign := order.Compare(r.run.by.keys, r.run.by.values, r.from+n, ranges[next.place].run.by.values, next.row)
					return sign > 0 || sign == 0 && i > next.place
				})
			}
			if end > r.from {
				cut[group], r.from = append(cut[group], runRange{r.run, r.from, end}), end
			}
		}
	}
	cut[groups-1] = slices.DeleteFunc(rest, func(r runRange) bool { return r.from == r.to })
	return slices.DeleteFunc(cut, func(group []runRange) bool { return len(group) == 0 })
}

// sampledRow is a row of the run that is at some place in a list of ranges.
type sampledRow struct{ place, row int }

func sampleInOrder(ranges []runRange, stride int) []sampledRow {
	by := sortColumns{values: new(vector.Batch), keys: ranges[0].run.by.keys}
	for _, column := range ranges[0].run.by.values.Columns {
		by.values.Columns = append(by.values.Columns, vector.New(column.Type))
	}
	var samples []sampledRow
	var rows []int32
	for place, r := range ranges {
		rows = rows[:0]
		for row := r.from; row < r.to; row += stride {
			rows, samples = append(rows, int32(row)), append(samples, sampledRow{place, row})
		}
		by.values.AppendRows(r.run.by.values, rows)
	}
	sorted := slices.Clone(samples)
	for i, position := range by.order() {
		sorted[i] = samples[position]
	}
	return sorted
}

// mergeRanges returns a batch, which may be scratch, and the order of its rows or nil if they are in it.
func (c *writeConfig) mergeRanges(ranges []runRange, scratch *vector.Batch) (*vector.Batch, []int32) {
	if only := ranges[0]; len(ranges) == 1 {
		return only.run.rows.Slice(only.from, only.to), nil
	}
	scratch.Reset()
	for _, column := range scratch.Columns {
		column.Reserve(countRows(ranges))
	}
	var numbers []int32
	for _, r := range ranges {
		if len(numbers) < r.to {
			numbers = vector.Identity(2 * r.to)
		}
		scratch.AppendRows(r.run.rows, numbers[r.from:r.to])
	}
	return scratch, c.keysOf(scratch).order()
}
