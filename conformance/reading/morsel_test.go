package reading

import (
	"fmt"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// Large files are cut between readers, in and at the ends of row groups. The sums are arithmetic series.
func TestEachRowOfALargeFileIsReadOnceAndInOrder(t *testing.T) {
	const rows = 400_000
	for _, properties := range []string{
		"'write.parquet.row-group-limit'='1000000'",
		"'write.parquet.row-group-limit'='70001', 'format-version'='2'",
		"'write.format.default'='avro'",
	} {
		db := sqltest.Open(t, "mem://"+t.Name()+fmt.Sprint(len(properties))+"?threads=3")
		sqltest.Exec(t, db, "CREATE TABLE t (id bigint, pair list<bigint>) TBLPROPERTIES ("+properties+")")
		sqltest.Exec(t, db, "INSERT INTO t SELECT n, ARRAY[n, 1] FROM generate_series(0, ?) AS g(n) ORDER BY n", rows-1)
		sqltest.Want(t, db, "SELECT count(*), sum(id), sum(pair[1]), count(*) FILTER (WHERE id = _pos) FROM t", "400000|79999800000|79999800000|400000")
		sqltest.Want(t, db, "SELECT id FROM t WHERE id % 100000 = 65536", "65536", "165536", "265536", "365536")
		sqltest.Want(t, db, "SELECT * FROM t LIMIT 2 OFFSET 333333", "333333|[333333,1]", "333334|[333334,1]")
		sqltest.Exec(t, db, "DELETE FROM t WHERE id % 2 = 1")
		sqltest.Want(t, db, "SELECT count(*), sum(pair[1]) FROM t", "200000|39999800000")
		sqltest.Want(t, db, "SELECT count(*), sum(id) FROM (SELECT id FROM t OFFSET 70000) AS rest", "130000|35099870000")
		sqltest.Want(t, db, "SELECT id FROM t WHERE 10 / (id - 1) = 10", "2") // the deleted row would divide by zero
	}
}
