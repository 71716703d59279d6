package dml

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const compact = `CALL rewrite_data_files('t', options => map('rewrite-all', 'true'))`

// page is a key that is longer than the bounds of a file, which therefore prune nothing.
func page(n int) string { return fmt.Sprintf("'https://example.org/a/very/long/prefix/%d'", n) }

// TestConflictsAreByRow has all rows in one file. The rows that it wants are those of running theirs and then, if it commits, ours.
func TestConflictsAreByRow(t *testing.T) {
	set := func(n, to int) string { return fmt.Sprintf(`UPDATE t SET n = n + %d WHERE url = %s`, to, page(n)) }
	drop := func(n int) string { return `DELETE FROM t WHERE url = ` + page(n) }
	add := func(n, value int) string { return fmt.Sprintf(`INSERT INTO t VALUES (%s, %d)`, page(n), value) }
	upsert := func(n int) string { return add(n, 1) + ` ON CONFLICT (url) DO UPDATE SET n = t.n + 1` }
	lock := func(n int) string { return `SELECT n FROM t WHERE url = ` + page(n) + ` FOR UPDATE` }
	many := `INSERT INTO t SELECT 'https://example.org/a/very/long/prefix/' || i, 0 FROM` + series(100, 9000)
	then := func(statements ...string) string { return strings.Join(statements, "; ") }
	cases := []struct{ name, ours, theirs, code, rows string }{
		{"other rows", set(1, 1), set(2, 2), "", "1=1 2=2 3=0"},
		{"a delete beside an update", drop(1), set(2, 2), "", "2=2 3=0"},
		{"all rows of the file between them", then(drop(1), drop(2)), drop(3), "", ""},
		{"an insert", set(1, 1), add(4, 4), "", "1=1 2=0 3=0 4=4"},
		{"upserts", then(upsert(1), upsert(4)), then(upsert(2), upsert(5)), "", "1=1 2=1 3=0 4=1 5=1"},
		{"the same row", set(1, 1), set(1, 2), "40001", "1=2 2=0 3=0"},
		{"the same row deleted", set(1, 1), drop(1), "40001", "2=0 3=0"},
		{"the same new key", upsert(4), add(4, 4), "40001", "1=0 2=0 3=0 4=4"},
		{"a row that an empty update would match", set(4, 1), add(4, 4), "40001", "1=0 2=0 3=0 4=4"},
		{"the same beside a write", then(drop(4), set(1, 1)), add(4, 4), "40001", "1=0 2=0 3=0 4=4"},
		{"a row that an empty update would not match", set(4, 1), add(5, 5), "", "1=0 2=0 3=0 5=5"},
		{"a row that comes to match", `DELETE FROM t WHERE n = 2`, set(2, 2), "40001", "1=0 2=2 3=0"},
		{"a row that matched only for a while", then(`DELETE FROM t WHERE n = 4`, set(1, 1)), then(add(4, 4), drop(4)), "", "1=1 2=0 3=0"},
		{"a row on which the condition fails", `DELETE FROM t WHERE 4 / (n - 4) = 7`, add(4, 4), "40001", "1=0 2=0 3=0 4=4"},
		{"a compaction", set(1, 1), compact, "", "1=1 2=0 3=0"},
		{"compactions and other rows", then(set(1, 1), drop(3)), then(compact, set(2, 2), compact), "", "1=1 2=2"},
		{"the same row before a compaction", set(1, 1), then(set(1, 2), compact), "40001", "1=2 2=0 3=0"},
		{"the same row after a compaction", set(1, 1), then(compact, drop(1)), "40001", "2=0 3=0"},
		{"a key put back, and a compaction", then(drop(1), add(1, 7)), then(set(2, 2), compact), "", "1=7 2=2 3=0"},
		{"the whole file, and a compaction", `DELETE FROM t`, compact, "", ""},
		{"the whole file, and a row of it", `DELETE FROM t`, drop(2), "40001", "1=0 3=0"},
		{"a large write", then(set(1, 1), many, `DELETE FROM t WHERE length(url) > 40`), then(set(2, 2), compact), "", "1=1 2=2 3=0"},
		{"a lock on another row", then(lock(1), set(1, 1)), then(set(2, 2), compact), "", "1=1 2=2 3=0"},
		{"a lock on the same row", then(lock(2), set(1, 1)), then(set(2, 2), compact), "40001", "1=0 2=2 3=0"},
		{"a new column", set(1, 1), then(`ALTER TABLE t ADD COLUMN m int`, add(4, 4)[:len(add(4, 4))-1]+`, 9)`), "", "1=1 2=0 3=0 4=4"},
		{"a new column of the same row", set(1, 1), `ALTER TABLE t ADD COLUMN m int; UPDATE t SET m = 1; ` + compact, "40001", "1=0 2=0 3=0"},
	}
	eachMode(t, func(t *testing.T, properties string) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				s := inMemory(t, "", `CREATE TABLE t (url text PRIMARY KEY, n int)`+properties)
				s.exec(fmt.Sprintf(`INSERT INTO t VALUES (%s, 0), (%s, 0), (%s, 0)`, page(1), page(2), page(3)))
				in, tx := s.begin()
				in.exec(c.ours)
				s.another().exec(c.theirs)
				if err := tx.Commit(); sqltest.Code(err) != c.code || c.code == "" && err != nil {
					t.Errorf("got %v, want SQLSTATE %q", err, c.code)
				}
				s.want(`SELECT coalesce(string_agg(right(url, 1) || '=' || n, ' ' ORDER BY url), '') FROM t`, c.rows)
			})
		}
	})
}

func TestARollbackBringsBackKeysAndRows(t *testing.T) {
	for ours, code := range map[string]string{
		`INSERT INTO t VALUES (2)`: "23505", `INSERT INTO t VALUES (4)`: "", `DELETE FROM t WHERE id < 3`: "40001", `DELETE FROM t WHERE id = 3`: "",
	} {
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
			ALTER TABLE t CREATE TAG before; DELETE FROM t WHERE id = 2`)
		in, tx := s.begin()
		in.exec(ours)
		s.exec(`CALL set_current_snapshot('t', ref => 'before'); INSERT INTO t VALUES (9)`)
		if err := tx.Commit(); sqltest.Code(err) != code {
			t.Errorf("%s: got %v, want SQLSTATE %q", ours, err, code)
		}
		s.want(`SELECT count(*) FROM t WHERE id = 2`, "1")
	}
}

func TestAnEmptyUpdateIsCheckedWhenAnotherTableIsWritten(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE a (n int); CREATE TABLE b (n int)`)
	first, firstTx := s.begin()
	second, secondTx := s.another().begin()
	first.exec(`DELETE FROM a WHERE n = 1; INSERT INTO b VALUES (1)`)
	second.exec(`DELETE FROM b WHERE n = 1; INSERT INTO a VALUES (1)`)
	s.commit(firstTx)
	sqltest.WantError(t, secondTx.Commit(), "40001")
}

func TestTwinRowsAreFollowedOnlyTogether(t *testing.T) {
	for ours, code := range map[string]string{`DELETE FROM t WHERE n = 1`: "", `DELETE FROM t WHERE n = 1 AND _pos = 0`: "40001"} {
		s := inMemory(t, "", `CREATE TABLE t (n int) TBLPROPERTIES ('format-version'='2'); INSERT INTO t VALUES (1), (1), (2)`)
		in, tx := s.begin()
		in.exec(ours)
		s.exec(compact)
		if err := tx.Commit(); sqltest.Code(err) != code {
			t.Errorf("%s: got %v, want SQLSTATE %q", ours, err, code)
		}
		s.want(`SELECT count(*) FROM t`, map[string]string{"": "1", "40001": "3"}[code])
	}
}

func TestEqualityDeletesConflictByRow(t *testing.T) {
	for theirs, code := range map[int]string{1: "40001", 2: ""} {
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, n int) TBLPROPERTIES ('write.upsert.enabled'='true');
			INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)`)
		in, tx := s.begin()
		in.exec(`UPDATE t SET n = 1 WHERE id = 1`)
		s.exec(`DELETE FROM t WHERE id = ?`, theirs)
		if err := tx.Commit(); sqltest.Code(err) != code {
			t.Errorf("after a delete of %d: got %v, want SQLSTATE %q", theirs, err, code)
		}
		s.want(fmt.Sprint(`SELECT count(*) FROM t WHERE id = `, theirs), "0")
	}
}

func TestSerializableIgnoresOnlyCompactions(t *testing.T) {
	for theirs, code := range map[string]string{compact: "", `UPDATE t SET n = 5 WHERE n = 2; ` + compact: "40001"} {
		s := inMemory(t, "", `CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)`)
		tx, err := s.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Exec(t, tx, `SELECT sum(n) FROM t; UPDATE t SET n = 3 WHERE n = 1`)
		s.exec(theirs)
		if err := tx.Commit(); sqltest.Code(err) != code {
			t.Errorf("%s: got %v, want SQLSTATE %q", theirs, err, code)
		}
	}
}

func TestAJoinWithListedRowsConflictsOnlyByTheirKeys(t *testing.T) {
	merge := func(source, clauses string) string {
		return `MERGE INTO t USING (` + source + `) v (id) ON t.id = v.id WHEN MATCHED THEN UPDATE SET n = 8 ` + clauses
	}
	const (
		other, add4 = `UPDATE t SET n = 1 WHERE id = 3`, `INSERT INTO t VALUES (4, 1)`
		orInsert    = `WHEN NOT MATCHED THEN INSERT VALUES (v.id, 9)`
		from        = `UPDATE t SET n = 8 FROM (VALUES (1), (4)) v (id) WHERE t.id = v.id`
	)
	for _, version := range []string{version2, version3} {
		for _, r := range []race{
			{"another row", version, merge(`VALUES (1), (4)`, orInsert), other + "; " + compact, "", "1=8 2=0 3=1 4=9"},
			{"wider keys", version, merge(`VALUES (1), (5000000000), (NULL)`, ""), other, "", "1=8 2=0 3=1"},
			{"a computed key", version, merge(`SELECT 1::bigint + 1`, orInsert), other, "", "1=0 2=8 3=1"},
			{"only NULL", version, merge(`VALUES (NULL::int)`, ""), other, "", "1=0 2=0 3=1"},
			{"a new partner", version, merge(`VALUES (1), (4)`, ""), add4, "40001", "1=0 2=0 3=0 4=1"},
			{"a new partner of a wider key", version, merge(`VALUES (4), (5000000000)`, ""), add4, "40001", "1=0 2=0 3=0 4=1"},
			{"a new row without one", version, merge(`VALUES (1)`, `WHEN NOT MATCHED BY SOURCE THEN DELETE`), add4, "40001", "1=0 2=0 3=0 4=1"},
			{"FROM and another row", version, from, other, "", "1=8 2=0 3=1"},
			{"FROM and a new partner", version, from, add4, "40001", "1=0 2=0 3=0 4=1"},
			{"NOT IN", version, `DELETE FROM t WHERE id NOT IN (VALUES (1), (2))`, add4, "40001", "1=0 2=0 3=0 4=1"},
		} {
			t.Run(r.name, r.run)
		}
	}
}
