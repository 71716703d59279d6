package tablescan

import (
	"context"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/tuning"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// ExactCount implements plan.Counted.
func (t *Table) ExactCount(ctx context.Context, s *plan.Scan) (int64, bool, error) {
	if tuning.From(ctx).NoPruning {
		return 0, false, nil
	}
	planned, err := t.Plan(ctx, s)
	if err != nil {
		return 0, false, err
	}
	rows, exact := planned.Rows()
	return max(rows-s.Offset, 0), exact, nil
}

// Statistics implements plan.Table.
func (t *Table) Statistics(ctx context.Context, s *plan.Scan) (plan.Statistics, error) {
	t.plans.Lock()
	defer t.plans.Unlock()
	m, err := t.plan(ctx, s)
	if err != nil {
		return plan.Statistics{}, err
	}
	live, _ := m.plan.Rows()
	stats := plan.Statistics{Rows: float64(live), Columns: make(map[expr.ColumnID]plan.ColumnStatistics, len(s.Reads))}
	distinct := t.distinctCounts()
	for _, read := range s.Reads {
		field := t.column(read.Path)[len(read.Path)-1]
		if t.fields[read.Path[0]].Hidden || !field.Type.Kind.IsOrdered() || live == 0 {
			continue
		}
		summary, ok := m.summaries[field.ID]
		if !ok {
			summary = sample(m.plan).Column(field)
			m.summaries[field.ID] = summary
		}
		stats.Columns[read.Column.ID] = plan.ColumnStatistics{
			Distinct: min(distinct[field.ID], stats.Rows), NullFraction: nullFraction(summary, m.plan),
			Min: boundValue(summary.Lower, field), Max: boundValue(summary.Upper, field),
		}
	}
	return stats, nil
}

// sample returns evenly spaced files of a large plan, its first and last among them.
func sample(p *scan.Plan) *scan.Plan {
	const most = 512
	if len(p.Tasks) <= most {
		return p
	}
	tasks := make([]scan.Task, most)
	for i := range tasks {
		tasks[i] = p.Tasks[i*(len(p.Tasks)-1)/(most-1)]
	}
	return &scan.Plan{Tasks: tasks}
}

func nullFraction(summary scan.ColumnSummary, p *scan.Plan) float64 {
	if summary.Nulls <= 0 {
		return 0
	}
	var rows int64
	for _, task := range sample(p).Tasks {
		rows += task.RecordCount
	}
	return min(float64(summary.Nulls)/float64(rows), 1)
}

func boundValue(bound iceberg.Value, field *iceberg.Field) *vector.Value {
	if value, err := datafile.VectorValue(bound, field.Type); err == nil && !value.Null {
		return &value
	}
	return nil
}

// distinctCounts returns, by field id, the counts that the newest statistics not after the table's
// snapshot record.
func (t *Table) distinctCounts() map[int]float64 {
	md, snapshot := t.view.Metadata, t.snapshot()
	if snapshot == nil || len(md.Statistics) == 0 {
		return nil
	}
	for ancestor := range md.Ancestors(snapshot.ID) {
		at := slices.IndexFunc(md.Statistics, func(file iceberg.StatisticsFile) bool { return file.SnapshotID == ancestor.ID })
		if at < 0 {
			continue
		}
		counts := map[int]float64{}
		for _, blob := range md.Statistics[at].Blobs {
			if count, err := strconv.ParseUint(blob.Properties["ndv"], 10, 63); err == nil && len(blob.Fields) == 1 {
				counts[blob.Fields[0]] = float64(count)
			}
		}
		if len(counts) > 0 {
			return counts
		}
	}
	return nil
}
