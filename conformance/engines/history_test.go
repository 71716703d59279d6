package engines

import (
	"fmt"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestMaintenanceSparesATableThatSharedTheName(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	sqltest.Exec(t, db, `CREATE TABLE t AS SELECT 1 AS n; ALTER TABLE t RENAME TO old; INSERT INTO old VALUES (2);
		CREATE TABLE t AS SELECT 3 AS n; INSERT INTO t VALUES (4)`)
	for _, table := range []string{"old", "t"} {
		sqltest.Exec(t, db, fmt.Sprintf(`CALL expire_snapshots('%s', older_than => now() + interval '1 minute');
			CALL remove_orphan_files('%[1]s', older_than => now() + interval '1 minute')`, table))
	}
	sqltest.Want(t, db, "SELECT n FROM old UNION ALL SELECT n FROM t ORDER BY n", "1", "2", "3", "4")
}

// BenchmarkLongHistory shows how work grows with the number of snapshots. Each
// time at 10,000 should be at most about ten times that at 1,000.
func BenchmarkLongHistory(b *testing.B) {
	for _, snapshots := range []int{1000, 10000} {
		dir := b.TempDir()
		db := sqltest.Open(b, dir)
		sqltest.Exec(b, db, "CREATE TABLE t (n bigint)")
		for n := range snapshots {
			sqltest.Exec(b, db, "INSERT INTO t VALUES (?)", n)
		}
		for _, c := range [][2]string{
			{"query", "SELECT * FROM t WHERE n = 7"},
			{"history", "SELECT * FROM t.history"},
			{"expiry", "CALL expire_snapshots('t', older_than => now(), dry_run => true)"},
			{"insert", "INSERT INTO t VALUES (-1)"},
		} {
			b.Run(fmt.Sprintf("%s/%d", c[0], snapshots), func(b *testing.B) {
				for b.Loop() {
					sqltest.Rows(b, db, c[1])
				}
			})
		}
	}
}
