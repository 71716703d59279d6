package show

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/ndv"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/scan"
)

// showStats returns a row for each column and a last one for the table, as Trino does. Rows that were
// deleted but not yet compacted away may still count.
func showStats(ctx context.Context, st *statement.Context, name []string) (*rowset.Rows, error) {
	st, id := st.Locate(name)
	table, err := st.Table(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := table.Flush(ctx); err != nil {
		return nil, err
	}
	files, err := table.View().Plan(ctx, scan.Options{})
	if err != nil {
		return nil, err
	}
	var stored int64
	for _, task := range files.Tasks {
		stored += task.RecordCount
	}
	md := table.Metadata()
	distinct, err := ndv.Estimates(ctx, table.View(), md.CurrentSnapshot(), st.Execution)
	if err != nil {
		return nil, err
	}
	out := rowset.New("column_name distinct_values_count:int nulls_fraction:double row_count:int low_value high_value")
	for _, field := range md.Schema().Fields {
		column := files.Column(&field)
		estimate, estimated := distinct[field.ID]
		out.Add(field.Name, rowset.When(estimated, estimate),
			rowset.When(column.Nulls != iceberg.None && stored > 0 && !field.Type.Kind.IsNested(), float64(column.Nulls)/float64(stored)), nil,
			rowset.When(!column.Lower.IsNull(), column.Lower), rowset.When(!column.Upper.IsNull(), column.Upper))
	}
	count, _ := files.Rows()
	return out.Add(nil, nil, nil, count, nil, nil), nil
}
