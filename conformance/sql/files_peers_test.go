//go:build peers

package sql

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
)

func TestPeersExchangeFilesWithUs(t *testing.T) {
	const rows = `SELECT i, i * 3000000000 AS l, CAST(i AS double) / 8 AS d, CAST(i AS decimal(20,2)) AS n, i %% 2 = 0 AS b,
		CASE WHEN i %% 5 > 0 THEN 'a "' || i || '",' || chr(10) || 'é' END AS s, DATE '2024-02-28' + CAST(i AS int) AS dt,
		TIMESTAMP '1969-12-31 23:59:59.5' + i * INTERVAL '1 hour' AS ts%s FROM generate_series(1, 900) g(i)`
	nested := map[string]string{"json": `, ARRAY[i, NULL] AS li`, "parquet": `, ARRAY[ARRAY[i], NULL] AS li, map(ARRAY['k'], ARRAY[i]) AS m`}
	engines := map[string]answer.Engine{"duckdb": answer.StartDuckDB(t), "icebergsql": connect(t, "threads=2")}
	for _, format := range []string{"csv", "json", "parquet"} {
		query := fmt.Sprintf(rows, nested[format])
		want, err := engines["duckdb"].Query(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		for writer, reader := range map[string]string{"duckdb": "icebergsql", "icebergsql": "duckdb"} {
			path := filepath.Join(t.TempDir(), "rows."+format)
			if err := engines[writer].Exec(t.Context(), fmt.Sprintf("COPY (%s) TO '%s'", query, path)); err != nil {
				t.Fatal(err)
			}
			columns := "*"
			if reader == "duckdb" && format == "json" { // it infers text for ISO 8601 timestamps with a fraction
				columns = "* REPLACE (CAST(ts AS timestamp) AS ts)"
			}
			got, err := engines[reader].Query(t.Context(), fmt.Sprintf("SELECT %s FROM read_%s('%s')", columns, format, path))
			if err != nil {
				t.Fatal(err)
			}
			if diff := want.Diff(got, true); diff != "" {
				t.Errorf("%s reading the %s of %s: %.400s", reader, format, writer, diff)
			}
		}
	}
}
