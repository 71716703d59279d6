package manifest

import (
	"cmp"
	"iter"
	"slices"
	"unsafe"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/internal/bounds"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
)

// The six maps from field id, in the order in which a manifest stores them.
const (
	columnSizes = iota
	valueCounts
	nullCounts
	nanCounts
	lowerBounds
	upperBounds
	metricCount
)

// Metrics is the statistics of a file's columns. The zero value has none.
type Metrics struct {
	// Each map is an Avro array of keys and values, or nil.
	maps [metricCount][]byte
}

// ColumnMetrics is the statistics of one column in one file.
type ColumnMetrics struct {
	ID int
	// Each count is iceberg.None when it is not known. Values includes nulls and NaNs.
	Size, Values, Nulls, NaNs int64
	// Lower and Upper are in the binary single-value form. Nil is unknown, and empty is the empty string.
	Lower, Upper []byte
}

func (c *ColumnMetrics) count(metric int) *int64 {
	return [...]*int64{&c.Size, &c.Values, &c.Nulls, &c.NaNs}[metric]
}

func (c *ColumnMetrics) bound(metric int) *[]byte {
	return [...]*[]byte{&c.Lower, &c.Upper}[metric-lowerBounds]
}

// NewMetrics encodes the statistics of a file's columns.
func NewMetrics(columns []ColumnMetrics) Metrics {
	var m Metrics
	items := avro.NewEncoder(16 * len(columns))
	for metric := range metricCount {
		items.Clear()
		var n int64
		for i := range columns {
			switch c := &columns[i]; {
			case metric < lowerBounds && *c.count(metric) >= 0:
				items.WriteLong(int64(c.ID))
				items.WriteLong(*c.count(metric))
				n++
			case metric >= lowerBounds && *c.bound(metric) != nil:
				items.WriteLong(int64(c.ID))
				items.WriteBytes(*c.bound(metric))
				n++
			}
		}
		if n > 0 {
			size := items.Buffered()
			items.WriteLong(n)
			count := items.Buffer()[size:]
			m.maps[metric] = slices.Concat(count, items.Buffer()[:size], []byte{0})
		}
	}
	return m
}

// EncodedSize returns the bytes that the statistics take in a manifest, before compression.
func (m *Metrics) EncodedSize() (size int) {
	for _, encoded := range m.maps {
		size += len(encoded)
	}
	return size
}

type metricValue struct {
	count int64
	bound []byte
}

func (m *Metrics) all(metric int) iter.Seq2[int, metricValue] {
	return func(yield func(int, metricValue) bool) {
		if m.maps[metric] == nil {
			return
		}
		d := avro.NewDecoder(m.maps[metric])
		for n := d.Count(); n > 0; n = d.Count() {
			for range n {
				id, value := int(d.Long()), metricValue{}
				if metric < lowerBounds {
					value.count = d.Long()
				} else {
					value.bound = d.Bytes()
				}
				if !yield(id, value) {
					return
				}
			}
		}
	}
}

func (m *Metrics) find(metric, id int) metricValue {
	for key, value := range m.all(metric) {
		if key == id {
			return value
		}
	}
	return metricValue{count: iceberg.None}
}

// Column returns the statistics of one column. Its bounds must not be modified.
func (m *Metrics) Column(id int) ColumnMetrics {
	return ColumnMetrics{
		ID: id, Size: m.find(columnSizes, id).count, Values: m.find(valueCounts, id).count,
		Nulls: m.find(nullCounts, id).count, NaNs: m.find(nanCounts, id).count,
		Lower: m.find(lowerBounds, id).bound, Upper: m.find(upperBounds, id).bound,
	}
}

// Columns returns every column that has some statistic, by id. Their bounds must not be modified.
func (m *Metrics) Columns() []ColumnMetrics {
	var columns []ColumnMetrics
	positions := map[int]int{}
	for metric := range metricCount {
		for id, value := range m.all(metric) {
			i, ok := positions[id]
			if !ok {
				i, positions[id] = len(columns), len(columns)
				columns = append(columns, ColumnMetrics{ID: id, Size: iceberg.None, Values: iceberg.None, Nulls: iceberg.None, NaNs: iceberg.None})
			}
			if metric < lowerBounds {
				*columns[i].count(metric) = value.count
			} else {
				*columns[i].bound(metric) = value.bound
			}
		}
	}
	slices.SortFunc(columns, func(a, b ColumnMetrics) int { return cmp.Compare(a.ID, b.ID) })
	return columns
}

// Bounds returns a column's bounds as values of its type. One that is absent or unreadable is null.
func (m *Metrics) Bounds(id int, t iceberg.Type) (lower, upper iceberg.Value) {
	return decodeBound(t, m.find(lowerBounds, id).bound), decodeBound(t, m.find(upperBounds, id).bound)
}

func decodeBound(t iceberg.Type, b []byte) iceberg.Value {
	if b == nil || !t.Kind.IsOrdered() {
		return iceberg.Value{}
	}
	v, _ := iceberg.ValueFromBytes(t, view(b)) // An unreadable bound is an unknown one.
	return v
}

// view returns a string that shares b, which never changes again.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Stats returns what the file's metrics prove about a column outside lists and maps. A time that
// may have been cut to milliseconds stands for the whole of its millisecond.
func (f *DataFile) Stats(id int, t iceberg.Type) predicate.ColumnStats {
	if t.Kind.IsNested() || t.Kind == iceberg.Variant {
		return predicate.ColumnStats{}
	}
	m := &f.Metrics
	nulls, nans := m.find(nullCounts, id).count, int64(0)
	if t.Kind.IsFloating() {
		nans = m.find(nanCounts, id).count
	}
	stats := predicate.ColumnStats{
		// Some writers do not count the rows in which an enclosing struct is null.
		NoNulls:  nulls == 0 && m.find(valueCounts, id).count == f.RecordCount,
		NoNaNs:   nans == 0 || nulls == f.RecordCount,
		NoValues: max(nulls, 0)+max(nans, 0) == f.RecordCount,
	}
	// Java orders UUIDs as signed numbers when it combines the bounds of row groups.
	if t.Kind != iceberg.UUID || f.Format == Parquet && len(f.SplitOffsets) == 1 {
		stats.Lower, stats.Upper = bounds.Loosen(m.Bounds(id, t))
	}
	return stats
}

// Stats returns what the summary proves about a partition field of type t.
func (s *Summary) Stats(t iceberg.Type) predicate.ColumnStats {
	stats := predicate.ColumnStats{
		Lower: decodeBound(t, s.Lower), Upper: decodeBound(t, s.Upper),
		NoNulls: !s.ContainsNull, NoNaNs: !t.Kind.IsFloating() || s.ContainsNaN != nil && !*s.ContainsNaN,
	}
	if t.Kind == iceberg.UUID && stats.Lower != stats.Upper {
		stats.Lower, stats.Upper = iceberg.Value{}, iceberg.Value{}
	}
	// Absent bounds mean that there are no values, unless the writer gave none at all.
	stats.NoValues = s.Lower == nil && s.Upper == nil && (s.ContainsNull || s.ContainsNaN != nil && *s.ContainsNaN)
	return stats
}
