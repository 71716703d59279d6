//go:build peers

package engines

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// DuckDB can take one vector of a Puffin file for another, depending on their sizes and on which it has read before.
func TestEveryEngineReadsVectorsThatShareAFile(t *testing.T) {
	db := sqltest.Open(t, peer.warehouse+"?namespace=vectors")
	duckDB := answer.StartDuckDB(t)
	duckDB.LoadIceberg(t)
	const rowsInAFile = 5000
	for name, deleted := range map[string][]int{
		"large_first": {2000, 1}, "large_last": {1, 2000}, "falling": {900, 300, 20, 1}, "equal": {3, 3, 3, 3}, "mixed": {5, 5, 2000, 5, 9},
	} {
		sqltest.Exec(t, db, `CREATE TABLE `+name+` (id int, part int) PARTITIONED BY (part)`)
		sqltest.Exec(t, db, `INSERT INTO `+name+` SELECT i % ?, i / ? FROM generate_series(0, ?) AS g (i)`,
			rowsInAFile, rowsInAFile, len(deleted)*rowsInAFile-1)
		var conditions, want []string
		for part, count := range deleted {
			// Every other row from the part's number on, so that the vectors differ and form no runs.
			conditions = append(conditions, fmt.Sprintf("part = %d AND id BETWEEN %[1]d AND %d AND (id - part) %% 2 = 0", part, part+2*count-1))
			want = append(want, fmt.Sprint(part, "|", rowsInAFile*(rowsInAFile-1)/2-count*(part+count-1)))
		}
		sqltest.Exec(t, db, `DELETE FROM `+name+` WHERE `+strings.Join(conditions, " OR "))
		sqltest.Want(t, db, `SELECT count(DISTINCT file_path) FROM `+name+`.delete_files`, "1")
		both := sqltest.Rows(t, db, `SELECT snapshot_id FROM `+name+`.refs`)[0]
		sums := "SELECT part, sum(id) FROM %s GROUP BY part ORDER BY part"
		wantAnswer(t, spark(fmt.Sprintf(sums, "vectors."+name)), want...)
		if rows, live := ask(t, request{Action: "python_read", Table: "vectors." + name}), sqltest.Rows(t, db, `SELECT * FROM `+name); !sameRows(rows, live) {
			t.Errorf("%s: PyIceberg reads other rows than we do", name)
		}

		// DuckDB first meets the later vectors alone.
		sqltest.Exec(t, db, `DELETE FROM `+name+` WHERE part < 2`)
		location := filepath.Join(peer.warehouse, "vectors", name)
		for _, read := range []struct {
			options string
			want    []string
		}{{"", want[2:]}, {", snapshot_from_id = " + both, want}} {
			got, err := duckDB.Query(t.Context(), fmt.Sprintf(sums, "iceberg_scan('"+location+"'"+read.options+")"))
			var rows []string
			for _, row := range got.Rows {
				rows = append(rows, strings.Join(row, "|"))
			}
			if err != nil || !sameRows(rows, read.want) {
				t.Errorf("%s: DuckDB gives %v, %v; want %v", name, rows, err, read.want)
			}
		}
	}
}

func sameRows(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
