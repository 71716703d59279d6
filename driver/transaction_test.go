package driver_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const accounts = `CREATE TABLE a (id int, n int); CREATE TABLE b (id int, n int);
	INSERT INTO a VALUES (1, 100), (2, 100); INSERT INTO b VALUES (1, 100)`

func TestTransactionSeesItsOwnWorkAndOthersSeeAllOrNone(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	sqltest.Exec(t, db, accounts)
	const totals = "SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b)"
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, "UPDATE a SET n = n - 10 WHERE id = 1; INSERT INTO b VALUES (2, 10); CREATE TABLE log AS SELECT 'moved' AS what")
	sqltest.Want(t, tx, totals, "190|110")
	sqltest.Want(t, tx, "SELECT * FROM LOG", "moved")
	sqltest.Want(t, db, totals, "200|100")
	sqltest.Fails(t, db, "SELECT * FROM log", "42P01")
	must(t, tx.Commit())
	sqltest.Want(t, db, totals, "190|110")
	sqltest.Want(t, db, "SELECT * FROM log", "moved")
}

func TestTransactionReadsOneSnapshot(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, accounts)
	tx := begin(t, db, nil)
	sqltest.Want(t, tx, "SELECT count(*) FROM a", "2")
	sqltest.Exec(t, db, "BEGIN; INSERT INTO a VALUES (3, 1); INSERT INTO b VALUES (3, 1); COMMIT")
	sqltest.Want(t, tx, "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)", "2|1")
	sqltest.Exec(t, tx, "INSERT INTO a VALUES (4, 1)")
	must(t, tx.Commit())
	sqltest.Want(t, db, "SELECT id FROM a", "1", "2", "3", "4")
}

func dataFiles(t *testing.T, dir string) (count int) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") || strings.HasSuffix(path, ".puffin") {
			count++
		}
		return err
	}))
	return count
}

func TestRollbackLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	db := sqltest.Open(t, dir)
	sqltest.Exec(t, db, accounts)
	before := dataFiles(t, dir)
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, `UPDATE a SET n = 0 WHERE id = 1; ALTER TABLE a ADD COLUMN c int; DROP TABLE b PURGE;
		CREATE NAMESPACE n; CREATE TABLE n.t AS SELECT 1 AS x; CREATE VIEW v AS SELECT 1 AS x`)
	must(t, tx.Rollback())
	sqltest.Want(t, db, "SELECT * FROM a UNION ALL SELECT * FROM b ORDER BY 1", "1|100", "1|100", "2|100")
	sqltest.Want(t, db, "SHOW NAMESPACES", "default")
	sqltest.Fails(t, db, "SELECT * FROM v", "42P01")
	if after := dataFiles(t, dir); after != before {
		t.Errorf("%d data files, want the %d from before", after, before)
	}
}

func TestTablesCanBeSwappedInOneTransaction(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	sqltest.Exec(t, db, accounts)
	sqltest.Exec(t, db, `BEGIN;
		CREATE TABLE fresh (id bigint); INSERT INTO fresh SELECT id FROM a; DROP TABLE a; ALTER TABLE fresh RENAME TO a; INSERT INTO a VALUES (3);
		INSERT INTO b VALUES (2, 2); ALTER TABLE b RENAME TO c; CREATE TABLE b AS SELECT 'new' AS s;
		CREATE TABLE scratch AS SELECT 1 AS x; DROP TABLE scratch;
		COMMIT`)
	sqltest.Want(t, db, "SELECT * FROM a", "1", "2", "3")
	sqltest.Want(t, db, "SELECT * FROM b", "new")
	sqltest.Want(t, db, "SELECT id FROM c", "1", "2")
	sqltest.Want(t, db, "SELECT table_name FROM information_schema.tables WHERE table_schema = 'default' ORDER BY 1", "a", "b", "c")
}

func TestSavepoints(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, "CREATE TABLE t (a int NOT NULL); CREATE TABLE u (a int)")
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, "INSERT INTO t VALUES (1); SAVEPOINT one; INSERT INTO t VALUES (2); SAVEPOINT two; DELETE FROM t; INSERT INTO u VALUES (9); DROP TABLE t")
	sqltest.Exec(t, tx, "ROLLBACK TO SAVEPOINT two")
	sqltest.Want(t, tx, "SELECT a FROM t UNION ALL SELECT a FROM u", "1", "2")
	sqltest.Exec(t, tx, "ROLLBACK TO one; INSERT INTO t VALUES (3); ROLLBACK TO one; INSERT INTO t VALUES (4); RELEASE SAVEPOINT one")
	sqltest.Fails(t, tx, "ROLLBACK TO two", "3B001")
	sqltest.Fails(t, tx, "INSERT INTO t VALUES (5), (NULL)", "23502")
	must(t, tx.Commit())
	sqltest.Want(t, db, "SELECT a FROM t UNION ALL SELECT a FROM u", "1", "4")
}

func TestConflictingTransactionFailsWholly(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, accounts)
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, "INSERT INTO b VALUES (2, 1); UPDATE a SET n = n - 1 WHERE id = 1")
	sqltest.Exec(t, db, "UPDATE a SET n = n - 5 WHERE id = 1")
	sqltest.WantError(t, tx.Commit(), "40001")
	sqltest.Want(t, db, "SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b)", "195|100")
}

func TestWriteSkewIsCaughtWhenAskedFor(t *testing.T) {
	for _, c := range []struct {
		level       sql.IsolationLevel
		read, state string
	}{
		{sql.LevelRepeatableRead, "SELECT n FROM a WHERE id = 1", ""},
		{sql.LevelSerializable, "SELECT n FROM a WHERE id = 1", "40001"},
		{sql.LevelDefault, "SELECT n FROM a WHERE id = 1 FOR UPDATE", "40001"},
	} {
		db := open(t, "")
		sqltest.Exec(t, db, accounts)
		for _, interfere := range []bool{false, true} {
			tx := begin(t, db, &sql.TxOptions{Isolation: c.level})
			sqltest.Want(t, tx, c.read, "100")
			sqltest.Exec(t, tx, "INSERT INTO b VALUES (2, 1)")
			want := ""
			if interfere {
				want = c.state
				sqltest.Exec(t, db, "UPDATE a SET n = 0 WHERE id = 1")
			}
			if err := tx.Commit(); sqltest.Code(err) != want {
				t.Errorf("%s, %s: got %v, want SQLSTATE %q", c.level, c.read, err, want)
			}
		}
	}
}

func TestIsolationLevelsThatWeCannotHonourAreRefused(t *testing.T) {
	for _, level := range []sql.IsolationLevel{sql.LevelLinearizable, sql.LevelWriteCommitted, 99} {
		_, err := open(t, "").BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
		sqltest.WantError(t, err, "0A000", "isolation level")
	}
}

func TestTextTransactionDoesNotLeakIntoThePool(t *testing.T) {
	db := open(t, "")
	db.SetMaxOpenConns(1)
	sqltest.Exec(t, db, "CREATE TABLE t (a int); BEGIN; INSERT INTO t VALUES (1)")
	sqltest.Exec(t, db, "INSERT INTO t VALUES (2)")
	sqltest.Fails(t, db, "COMMIT", "25P01", "BeginTx")
	sqltest.Want(t, db, "SELECT a FROM t", "2")
}

func TestConflictingStatementsAreRunAgain(t *testing.T) {
	dir := t.TempDir()
	handles := []*sql.DB{sqltest.Open(t, dir), sqltest.Open(t, dir)}
	sqltest.Exec(t, handles[0], accounts)
	const workers, increments = 8, 5
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			for range increments {
				if _, err := handles[worker%2].Exec("UPDATE a SET n = n + 1 WHERE id = 1"); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	sqltest.Want(t, handles[0], "SELECT n FROM a WHERE id = 1", fmt.Sprint(100+workers*increments))
}

func TestCreateIfNotExistsSurvivesARace(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	var group errgroup.Group
	for worker := range 8 {
		group.Go(func() error {
			_, err := db.Exec("CREATE NAMESPACE IF NOT EXISTS n; CREATE TABLE IF NOT EXISTS n.t (a int);"+
				"CREATE VIEW IF NOT EXISTS n.v AS SELECT a FROM n.t; INSERT INTO n.t VALUES (?)", worker)
			return err
		})
	}
	must(t, group.Wait())
	sqltest.Want(t, db, "SELECT count(DISTINCT a) FROM n.v", "8")
}

func TestCommitNeverDiscardsAConcurrentWrite(t *testing.T) {
	for name, c := range map[string]struct{ work, written string }{
		"retention of main": {"ALTER TABLE a REPLACE BRANCH main WITH SNAPSHOT RETENTION 5 SNAPSHOTS", "a"},
		"reset of a branch": {"ALTER TABLE a CREATE OR REPLACE BRANCH staging RETAIN 9 DAYS", "a.branch_staging"},
		"publish and drop":  {"CALL fast_forward('a', 'main', 'staging'); ALTER TABLE a DROP BRANCH staging", "a.branch_staging"},
		"replace by a copy": {"CREATE OR REPLACE TABLE a AS SELECT * FROM a", "a"},
		"copy and drop":     {"INSERT INTO b SELECT * FROM a; DROP TABLE a PURGE", "a"},
		"copy and swap":     {"ALTER TABLE a RENAME TO old; CREATE TABLE a AS SELECT * FROM old; DROP TABLE old", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, "")
			sqltest.Exec(t, db, accounts+"; ALTER TABLE a CREATE BRANCH staging; INSERT INTO a.branch_staging VALUES (3, 1)")
			tx := begin(t, db, nil)
			sqltest.Exec(t, tx, c.work)
			sqltest.Exec(t, db, "INSERT INTO "+c.written+" VALUES (9, 9)")
			sqltest.WantError(t, tx.Commit(), "40001")
			sqltest.Want(t, db, "SELECT n FROM "+c.written+" WHERE id = 9", "9")
			sqltest.Exec(t, db, "BEGIN; "+c.work+"; COMMIT")
		})
	}
}

func TestDropOfAnUnreadTableIgnoresConcurrentWrites(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, accounts)
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, "CREATE OR REPLACE TABLE a AS SELECT * FROM b")
	sqltest.Exec(t, db, "INSERT INTO a VALUES (9, 9)")
	must(t, tx.Commit())
	sqltest.Want(t, db, "SELECT * FROM a", "1|100")
}

func TestFastForwardPublishesOnlyWhatItSaw(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, accounts+"; ALTER TABLE a CREATE BRANCH staging; INSERT INTO a.branch_staging VALUES (3, 1)")
	tx := begin(t, db, nil)
	sqltest.Exec(t, tx, "CALL fast_forward('a', 'main', 'staging')")
	sqltest.Exec(t, db, "INSERT INTO a.branch_staging VALUES (4, 1)")
	must(t, tx.Commit())
	sqltest.Want(t, db, "SELECT id FROM a ORDER BY 1", "1", "2", "3")
	sqltest.Want(t, db, "SELECT max(id) FROM a.branch_staging", "4")
}
