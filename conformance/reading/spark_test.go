package reading

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const sparkWarehouse = "./testdata/spark?read_only=true"

func TestAnswersOfSpark(t *testing.T) {
	type recorded struct {
		Query   string
		Columns []string
		Rows    [][]cell
	}
	db := sqltest.Open(t, sparkWarehouse)
	for _, c := range readJSON[[]recorded](t, "testdata/spark.json") {
		t.Run(c.Query, func(t *testing.T) {
			got := query(t, db, c.Query)
			if !slices.Equal(got.columns, c.Columns) {
				t.Fatalf("got columns %q, want %q", got.columns, c.Columns)
			}
			if strings.HasSuffix(c.Query, "metadata_log_entries") { // the newest file is named where it now is
				for i := range c.Rows {
					got.rows[i][1], *c.Rows[i][1] = filepath.Base(got.rows[i][1].(string)), filepath.Base(*c.Rows[i][1])
				}
			}
			got.wantRows(t, c.Rows)
		})
	}
}

func TestORCIsRefusedByName(t *testing.T) {
	sqltest.Fails(t, sqltest.Open(t, sparkWarehouse), "SELECT * FROM db.orc", "0A000", "ORC", ".orc")
}

func TestChangesThatSparkMade(t *testing.T) {
	db := sqltest.Open(t, sparkWarehouse)
	for table, update := range map[string][2]string{
		"vectors":   {"UPDATE_BEFORE", "UPDATE_AFTER"},
		"rewritten": {"UPDATE_BEFORE", "UPDATE_AFTER"},
		"positions": {"DELETE", "INSERT"}, // version 2 has no row ids to pair them by
	} {
		sqltest.Want(t, db, "SELECT _change_ordinal, _change_type, id, score FROM table_changes('db."+table+"', 'loaded') ORDER BY 1, id, score DESC",
			"0|DELETE|0|0", "0|DELETE|3|0.75", "0|DELETE|4|1",
			"1|"+update[0]+"|5|1.25", "1|"+update[1]+"|5|-1", "1|"+update[0]+"|6|1.5", "1|"+update[1]+"|6|-1")
		sqltest.Want(t, db, "SELECT _change_type, count(*) FROM table_changes('db."+table+"', NULL, 'loaded') GROUP BY 1", "INSERT|16")
	}
	sqltest.Want(t, db, "SELECT count(*) FROM table_changes('db.vectors', 'main', 'main')", "0")
	sqltest.Fails(t, db, "SELECT * FROM table_changes('db.vectors', 'main', 'loaded')", "22023", "not an ancestor")
	sqltest.Fails(t, db, "SELECT * FROM table_changes('db.vectors')", "22023", "version")
}

func TestFunctionsThatDescribeATable(t *testing.T) {
	db := sqltest.Open(t, sparkWarehouse)
	sqltest.Want(t, db, "SELECT sequence_number FROM iceberg_snapshots('db.vectors')", "1", "2", "3")
	sqltest.Want(t, db, "SELECT operation FROM iceberg_snapshots('db.vectors') WHERE sequence_number = 1", "append")
	sqltest.Want(t, db, `SELECT manifest_content, status, file_format, sum(record_count)
		FROM iceberg_metadata('testdata/spark/db/vectors', allow_moved_paths => true) GROUP BY 1, 2, 3 ORDER BY 1, 2`,
		"DATA|ADDED|PARQUET|18", "DELETE|ADDED|PUFFIN|5", "DELETE|DELETED|PUFFIN|3")
}
