package reading

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestEqualityDeletesUseColumnsThatAreNotRead(t *testing.T) {
	db := sqltest.Open(t, "mem://"+t.Name())
	sqltest.Exec(t, db, `CREATE TABLE t (id int, tag string, v int, PRIMARY KEY (id, tag)) TBLPROPERTIES ('write.upsert.enabled'='true');
		INSERT INTO t VALUES (1, 'a', 10), (1, 'b', 20), (2, 'a', 30), (3, 'a', 40);
		ALTER TABLE t CREATE TAG loaded;
		INSERT INTO t VALUES (1, 'a', 11) ON CONFLICT (id, tag) DO UPDATE SET v = excluded.v;
		INSERT INTO t VALUES (1, 'a', 12) ON CONFLICT (id, tag) DO UPDATE SET v = excluded.v;
		DELETE FROM t WHERE id = 2 AND tag = 'a'`)
	sqltest.Want(t, db, `SELECT content, count(*) FROM "t$delete_files" GROUP BY 1`, "2|3")
	sqltest.Want(t, db, "SELECT _change_ordinal, _change_type, v FROM table_changes('t', 'loaded')",
		"0|UPDATE_BEFORE|10", "0|UPDATE_AFTER|11", "1|UPDATE_BEFORE|11", "1|UPDATE_AFTER|12", "2|DELETE|30")
	for _, change := range []string{
		"SELECT 1",
		"ALTER TABLE t ALTER COLUMN id TYPE bigint",
		"ALTER TABLE t DROP CONSTRAINT t_pkey; ALTER TABLE t DROP COLUMN tag; ALTER TABLE t ADD COLUMN tag string",
	} {
		sqltest.Exec(t, db, change)
		sqltest.Want(t, db, "SELECT v FROM t", "20", "40", "12")
		sqltest.Want(t, db, "SELECT count(*) FROM t", "3")
		sqltest.Want(t, db, "SELECT v FROM t WHERE id = 1", "20", "12")
		sqltest.Want(t, db, "SELECT v FROM t OFFSET 1", "40", "12")
	}
}
