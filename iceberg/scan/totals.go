package scan

import "github.com/icebergsql/icebergsql/iceberg"

// Rows returns how many rows match the filter. When exact is false, that is an upper bound.
func (p *Plan) Rows() (rows int64, exact bool) {
	exact = true
	for i := range p.Tasks {
		live, known := p.Tasks[i].LiveRows()
		rows, exact = rows+live, exact && known && p.Tasks[i].MatchesAll
	}
	return rows, exact
}

// Bytes returns the total size of the data files.
func (p *Plan) Bytes() (bytes int64) {
	for _, task := range p.Tasks {
		bytes += task.Size
	}
	return bytes
}

// ColumnSummary describes one column over the files of a plan, before deletes and the filter.
type ColumnSummary struct {
	// Lower and Upper bound the values other than null and NaN, as the files record them, and need
	// not be attained. They are null if some file does not record them.
	Lower, Upper iceberg.Value
	// Nulls is iceberg.None if some file does not record it.
	Nulls int64
}

// Column summarises a column outside lists and maps.
func (p *Plan) Column(field *iceberg.Field) ColumnSummary {
	var summary ColumnSummary
	bounded := true
	for _, task := range p.Tasks {
		if nulls := task.Metrics.Column(field.ID).Nulls; nulls < 0 || summary.Nulls < 0 {
			summary.Nulls = iceberg.None
		} else {
			summary.Nulls += nulls
		}
		stats := task.Stats(field.ID, field.Type)
		if stats.NoValues {
			continue
		}
		if !stats.Lower.IsNull() || !stats.Upper.IsNull() {
			stats.Lower, stats.Upper = task.Metrics.Bounds(field.ID, field.Type)
		}
		bounded = bounded && !stats.Lower.IsNull() && !stats.Upper.IsNull() && !stats.Lower.IsNaN() && !stats.Upper.IsNaN()
		if summary.Lower.IsNull() || stats.Lower.Compare(summary.Lower) < 0 {
			summary.Lower = stats.Lower
		}
		if stats.Upper.Compare(summary.Upper) > 0 {
			summary.Upper = stats.Upper
		}
	}
	if !bounded {
		summary.Lower, summary.Upper = iceberg.Value{}, iceberg.Value{}
	}
	return summary
}
