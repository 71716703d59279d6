package ddl_test

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestShowCreateTableRunsAgain(t *testing.T) {
	for _, version := range []string{"2", "3"} {
		db, other := sqltest.Open(t, t.TempDir()), sqltest.Open(t, t.TempDir())
		sqltest.Exec(t, db, `
			CREATE TABLE "a table" (
				id int GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5) PRIMARY KEY,
				"select" varchar(9) DEFAULT 'it''s' COMMENT 'x''y', b binary DEFAULT x'00ff', f double DEFAULT 'NaN', n decimal(9,2) DEFAULT 100,
				yes boolean DEFAULT (1 < 2), at timestamptz DEFAULT '2024-01-01 00:00+02', l list<int NOT NULL> DEFAULT [1, 2], x fixed(4),
				m map<string, struct<"a b" int COMMENT 'c'>>, CHECK (n > 0 AND "select" <> 'n'), FOREIGN KEY (n) REFERENCES ns.other ON UPDATE SET NULL)
			PARTITIONED BY (hour(at), bucket(3, id) AS shard, truncate(2, "select")) SORTED BY (n DESC NULLS FIRST, id)
			COMMENT 'about' TBLPROPERTIES ('format-version' = ?);
			CREATE UNIQUE INDEX i ON "a table" (n) WHERE yes;
			ALTER TABLE "a table" RENAME n TO "order"`, version)
		const show, insert = `SHOW CREATE TABLE "a table"`, `INSERT INTO "a table" DEFAULT VALUES RETURNING *`
		script := sqltest.Rows(t, db, show)
		sqltest.Exec(t, other, script[0])
		sqltest.Want(t, other, show, script...)
		for _, each := range []*sql.DB{db, other} {
			sqltest.Want(t, each, insert, "10|it's|\x00\xff|NaN|100.00|true|2023-12-31T22:00:00Z|[1,2]|NULL|NULL")
			sqltest.Fails(t, each, `INSERT INTO "a table" ("order") VALUES (0)`, "23514")
			sqltest.Fails(t, each, insert, "23505")
		}
	}
}

func TestConstraintConflictsWithRowsAddedMeanwhile(t *testing.T) {
	for _, change := range []string{"ALTER a SET NOT NULL", "ADD UNIQUE (b)", "ADD CHECK (b > 5)", "ADD c int NOT NULL"} {
		db := sqltest.Open(t, t.TempDir())
		sqltest.Exec(t, db, "CREATE TABLE t (a int, b int)")
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Exec(t, tx, "ALTER TABLE t "+change)
		sqltest.Exec(t, db, "INSERT INTO t VALUES (NULL, 1), (NULL, 1)")
		if err := tx.Commit(); sqltest.Code(err) != "40001" {
			t.Errorf("%s: %v", change, err)
		}
		sqltest.Want(t, db, "SELECT * FROM t", "NULL|1", "NULL|1")
	}
}

func TestRacingCreationsIfNotExistsAllSucceed(t *testing.T) {
	dir := t.TempDir()
	var racers sync.WaitGroup
	for range 8 {
		db := sqltest.Open(t, dir)
		racers.Go(func() {
			for i := range 5 {
				script := `CREATE NAMESPACE IF NOT EXISTS n; CREATE TABLE IF NOT EXISTS n.t# (a int); CREATE INDEX IF NOT EXISTS i ON n.t# (a);
					ALTER TABLE n.t# ADD COLUMN IF NOT EXISTS b int`
				if _, err := db.Exec(strings.ReplaceAll(script, "#", strconv.Itoa(i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	racers.Wait()
	sqltest.Want(t, sqltest.Open(t, dir), "SELECT count(*) FROM information_schema.columns", "10")
}

// threeSnapshots returns a table that got the rows 1, 2 and 3 in turn, and its snapshots.
func threeSnapshots(t *testing.T) (db *sql.DB, ids []string) {
	db = sqltest.Open(t, t.TempDir())
	sqltest.Exec(t, db, "CREATE TABLE t (a int)")
	for i := 1; i <= 3; i++ {
		sqltest.Exec(t, db, "INSERT INTO t VALUES (?)", i)
		time.Sleep(2 * time.Millisecond) // snapshots are timed in milliseconds
	}
	return db, sqltest.Rows(t, db, `SELECT snapshot_id FROM "t$snapshots" ORDER BY committed_at`)
}

func TestBranchesAndTags(t *testing.T) {
	db, ids := threeSnapshots(t)
	sqltest.Exec(t, db, "ALTER TABLE t CREATE TAG v1 AS OF VERSION ? RETAIN 2 HOURS", ids[0])
	sqltest.Exec(t, db, `ALTER TABLE t CREATE BRANCH dev WITH SNAPSHOT RETENTION 3 SNAPSHOTS; ALTER TABLE t CREATE BRANCH IF NOT EXISTS dev;
		INSERT INTO default.t.branch_dev VALUES (4)`)
	sqltest.Want(t, db, `SELECT name, max_reference_age_in_ms, min_snapshots_to_keep FROM "t$refs" ORDER BY 1`, "dev|NULL|3", "main|NULL|NULL", "v1|7200000|NULL")
	sqltest.Fails(t, db, "ALTER TABLE t CREATE TAG v1", "42710")
	sqltest.Fails(t, db, "ALTER TABLE t REPLACE TAG v2", "42704")
	sqltest.Fails(t, db, "ALTER TABLE t CREATE TAG v2 AS OF VERSION -1", "42704")
	sqltest.Fails(t, db, "ALTER TABLE t DROP BRANCH v1", "42809")
	sqltest.Exec(t, db, "ALTER TABLE t CREATE OR REPLACE TAG v1 AS OF VERSION "+ids[1])
	sqltest.Want(t, db, "SELECT sum(a) FROM t FOR VERSION AS OF 'v1'", "3")
	if moved := sqltest.Rows(t, db, "CALL system.fast_forward('default.t', 'main', 'dev')"); !strings.HasPrefix(moved[0], "main|"+ids[2]+"|") {
		t.Errorf("fast_forward returned %q", moved)
	}
	sqltest.Exec(t, db, "ALTER TABLE t DROP BRANCH dev, DROP TAG v1, DROP TAG IF EXISTS v1")
	sqltest.Want(t, db, "SELECT sum(a) FROM t", "10")

	sqltest.Exec(t, db, "CREATE TABLE e (a int); ALTER TABLE e CREATE BRANCH b; INSERT INTO default.e.branch_b VALUES (1)")
	sqltest.Want(t, db, "SELECT (SELECT count(*) FROM e), count(*) FROM e FOR VERSION AS OF 'b'", "0|1")
}

func TestRollbackProcedures(t *testing.T) {
	db, ids := threeSnapshots(t)
	sqltest.Want(t, db, "CALL rollback_to_snapshot('t', "+ids[0]+")", ids[2]+"|"+ids[0])
	sqltest.Want(t, db, "SELECT sum(a) FROM t", "1")
	sqltest.Fails(t, db, "CALL rollback_to_snapshot('t', "+ids[2]+")", "22023", "set_current_snapshot")
	sqltest.Want(t, db, "CALL set_current_snapshot(snapshot_id => "+ids[2]+", table => '`T`')", ids[0]+"|"+ids[2])
	second := sqltest.Rows(t, db, `SELECT committed_at FROM "t$snapshots" WHERE snapshot_id = `+ids[1])
	sqltest.Want(t, db, "CALL rollback_to_timestamp('t', '"+second[0]+"')", ids[2]+"|"+ids[1])
	sqltest.Want(t, db, "SELECT sum(a) FROM t", "3")

	sqltest.Fails(t, db, "CALL rollback_to_snapshots('t')", "42883", "did you mean")
	sqltest.Fails(t, db, "CALL rollback_to_snapshot('t')", "22023", "snapshot_id is required")
	sqltest.Fails(t, db, "CALL rollback_to_snapshot('t', true)", "22023", "BIGINT")
	sqltest.Fails(t, db, "CALL rollback_to_snapshot('t', 1, table => 't')", "22023", "twice")
	sqltest.Fails(t, db, "CALL expire_snapshots('t', dryrun => true)", "22023", `"dry_run"`)
}

func TestMaintenanceProcedures(t *testing.T) {
	db, _ := threeSnapshots(t)
	sqltest.Want(t, db, "CALL rewrite_manifests('t')", "3|1")
	expire := "CALL expire_snapshots('t', older_than => now() + INTERVAL '1 day', retain_last => 2"
	dryRun := sqltest.Rows(t, db, expire+", dry_run => true)")
	sqltest.Want(t, db, `SELECT count(*) FROM "t$snapshots"`, "4")
	sqltest.Want(t, db, expire+")", dryRun...)
	sqltest.Want(t, db, `SELECT count(*) FROM "t$snapshots"`, "2")
	sqltest.Want(t, db, "CALL remove_orphan_files('t')")
	sqltest.Want(t, db, "SELECT sum(a) FROM t", "6")
	sqltest.Exec(t, db, "ANALYZE t")
	sqltest.Want(t, db, "SHOW STATS FOR t", "a|3|0|NULL|1|3", "NULL|NULL|NULL|3|NULL|NULL")
	sqltest.Fails(t, db, "BEGIN; CALL expire_snapshots('t')", "25001")
}

func TestRegisterTable(t *testing.T) {
	db, ids := threeSnapshots(t)
	details := sqltest.Rows(t, db, "DESCRIBE EXTENDED t")
	file := strings.Split(details[slices.IndexFunc(details, func(row string) bool { return strings.HasPrefix(row, "# Metadata file") })], "|")[1]
	other := sqltest.Open(t, t.TempDir())
	sqltest.Want(t, other, "CALL register_table('u', '"+file+"')", ids[2]+"|3|3")
	sqltest.Want(t, other, "SELECT sum(a) FROM u", "6")
}
