package resolve

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/files"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func init() {
	for name, format := range map[string]files.Format{
		"read_csv": files.CSV, "read_csv_auto": files.CSV, "read_parquet": files.Parquet, "parquet_scan": files.Parquet,
		"read_json": files.JSON, "read_json_auto": files.JSON, "read_ndjson": files.JSON,
	} {
		tableFunctions[name] = func(c Catalog, ctx context.Context, name string, args plan.Arguments) (plan.Table, error) {
			return files.Read(ctx, c.Context, name, format, args)
		}
	}
}

// Import implements plan.Importer.
func (c Catalog) Import(ctx context.Context, path string, options map[string]vector.Value, columns []vector.Field) (plan.Table, []int, error) {
	return files.Import(ctx, c.Context, path, options, columns)
}
