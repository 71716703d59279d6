package lookup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestALimitReadsOnlyTheManifestsThatItNeeds(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, "CREATE TABLE t (id int, part int) PARTITIONED BY (part) TBLPROPERTIES ('commit.manifest-merge.enabled' = 'false')")
	for commit := range 12 {
		sqltest.Exec(t, db, "INSERT INTO t SELECT ? * 100 + i, i % 10 FROM range(30) t(i)", commit)
	}
	plan := strings.Join(sqltest.Rows(t, db, "EXPLAIN ANALYZE SELECT * FROM t LIMIT 5"), "\n")
	if !strings.Contains(plan, "manifests: 2 read, 10 skipped") {
		t.Errorf("it should read two manifests:\n%s", plan)
	}
	check := func(db sqltest.Runner) {
		for _, filter := range []string{"true", "id % 100 = 29", "id > 1000", "part = 3"} {
			for _, window := range [][2]int{{1, 0}, {4, 2}, {7, 200}, {100, 31}, {1000, 0}, {5, 1000}} {
				agrees(t, db, fmt.Sprintf("SELECT id FROM t WHERE %s LIMIT %d OFFSET %d", filter, window[0], window[1]))
			}
		}
	}
	check(db)
	// Manifests by partition each hold files of every age.
	sqltest.Exec(t, db, `DELETE FROM t WHERE id % 7 = 0;
		ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.target-size-bytes' = '2000');
		CALL rewrite_manifests('t')`)
	check(db)
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	sqltest.Exec(t, tx, "DELETE FROM t WHERE id IN (10, 1101); INSERT INTO t VALUES (2029, 3)")
	check(tx)
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
}
