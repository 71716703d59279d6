//go:build peers

package engines

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// Here Iceberg Java checks and applies every update, and the driver reads the metadata that it makes.
func TestRandomLifeOnTheReferenceServer(t *testing.T) {
	dir := t.TempDir()
	db := sqltest.Open(t, peers.StartJavaREST(t, filepath.Join(dir, "catalog.db"), dir))
	for version := 1; version <= 3; version++ {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) {
			m := newModel(t, db, fmt.Sprint("life", version), *firstSeed+100+uint64(version), version)
			for range 50 {
				m.step(m.exec)
			}
			m.checkHistory()
		})
	}
}

// Nessie shows one snapshot, without a parent, so only files can tell what others did.
func TestConflictsWithoutHistory(t *testing.T) {
	db := sqltest.Open(t, "nessie+"+peers.StartNessie(t, peers.StartS3(t)))
	sqltest.Exec(t, db, "CREATE TABLE t (id int, part int) PARTITIONED BY (part); INSERT INTO t VALUES (1, 1), (2, 1), (3, 1), (4, 2), (5, 2), (8, 1), (9, 1)")
	for _, c := range []struct{ mine, theirs, code string }{
		{"DELETE FROM t WHERE id IN (1, 2)", "DELETE FROM t WHERE id = 2", "40001"},
		{"DELETE FROM t WHERE id = 8", "DELETE FROM t WHERE id = 9", ""},
		{"UPDATE t SET id = -id WHERE part = 1", "INSERT INTO t VALUES (6, 1)", "40001"},
		{"DELETE FROM t WHERE id = 4", "INSERT INTO t VALUES (7, 1); DELETE FROM t WHERE id = 3", ""},
	} {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Exec(t, tx, c.mine)
		sqltest.Exec(t, db, c.theirs)
		if err := tx.Commit(); sqltest.Code(err) != c.code {
			t.Errorf("%s after %s: got %v, want SQLSTATE %q", c.mine, c.theirs, err, c.code)
		}
	}
	sqltest.Want(t, db, "SELECT id FROM t ORDER BY id", "1", "5", "6", "7")

	// One snapshot takes several sequence numbers here, and the next must follow them all.
	upsert := func(values string) string {
		return "INSERT INTO u VALUES " + values + " ON CONFLICT (id) DO UPDATE SET v = excluded.v; SELECT * FROM u; "
	}
	sqltest.Exec(t, db, `CREATE TABLE u (id int PRIMARY KEY, v int) TBLPROPERTIES ('write.upsert.enabled'='true'); BEGIN; `+
		upsert("(1, 1), (2, 1)")+upsert("(1, 2)")+upsert("(1, 3)")+"COMMIT; "+upsert("(1, 4)"))
	sqltest.Want(t, db, "SELECT * FROM u ORDER BY id", "1|4", "2|1")
}
