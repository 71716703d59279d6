package dml

import (
	"fmt"
	"sync"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestConflictsBetweenTransactions(t *testing.T) {
	for _, c := range []struct{ ours, theirs, code string }{
		{`INSERT INTO t VALUES (5, 'a', 0)`, `INSERT INTO t VALUES (6, 'a', 0)`, ""},
		{`INSERT INTO t VALUES (5, 'a', 0)`, `INSERT INTO t VALUES (5, 'b', 0)`, "23505"},
		{`INSERT INTO t VALUES (5, 'a', 0)`, `INSERT INTO t VALUES (5, 'b', 0), (6, 'b', 0); DELETE FROM t WHERE id = 5`, ""},
		{`INSERT INTO t VALUES (5, 'a', 0)`, `UPDATE t SET id = 5 WHERE id = 3; CALL rewrite_data_files('t')`, "23505"},
		{`INSERT INTO t SELECT i, 'a', 0 FROM` + series(5, 20000), `INSERT INTO t VALUES (777, 'b', 0)`, "23505"},
		{`INSERT INTO t VALUES (5, 'a', 0) ON CONFLICT DO NOTHING`, `INSERT INTO t VALUES (5, 'b', 0)`, "40001"},
		{`UPDATE t SET n = 1 WHERE id = 1`, `UPDATE t SET n = 2 WHERE id = 1`, "40001"},
		{`UPDATE t SET n = 1 WHERE id = 1`, `UPDATE t SET n = 2 WHERE id = 3`, ""},
		{`UPDATE t SET n = 1 WHERE id = 1`, compact, ""},
		{`DELETE FROM t WHERE p = 'a'`, `INSERT INTO t VALUES (5, 'a', 0)`, "40001"},
		{`DELETE FROM t WHERE p = 'a'`, `INSERT INTO t VALUES (5, 'b', 0)`, ""},
		{`DELETE FROM t WHERE id = 1 AND (SELECT count(*) FROM t) > 3`, `DELETE FROM t WHERE id = 3`, "40001"},
		{`CALL rewrite_data_files('t', options => map('rewrite-all', 'true'))`, `DELETE FROM t WHERE id = 3`, "40001"},
		{`CALL rewrite_data_files('t', options => map('rewrite-all', 'true'))`, `INSERT INTO t VALUES (5, 'a', 0)`, ""},
	} {
		t.Run(c.ours+" against "+c.theirs, func(t *testing.T) {
			s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, p text, n int) PARTITIONED BY (p);
				INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, 'b', 0)`)
			in, tx := s.begin()
			in.exec(c.ours)
			s.exec(c.theirs)
			if err := tx.Commit(); sqltest.Code(err) != c.code || c.code == "" && err != nil {
				t.Errorf("got %v, want SQLSTATE %q", err, c.code)
			}
			s.want(`SELECT count(*) - count(DISTINCT id) FROM t`, "0")
		})
	}
}

func TestSnapshotIsolationAcceptsNewRows(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (n int) TBLPROPERTIES ('write.delete.isolation-level'='snapshot'); INSERT INTO t VALUES (1)`)
	in, tx := s.begin()
	in.exec(`DELETE FROM t`)
	s.exec(`INSERT INTO t VALUES (2)`)
	s.commit(tx)
	s.want(`SELECT n FROM t`, "2")
}

func TestRivalWriters(t *testing.T) {
	const writers, rounds = 4, 12
	s := inMemory(t, "", `CREATE TABLE ids (id bigserial); CREATE TABLE claims (k int PRIMARY KEY); CREATE TABLE counters (k int PRIMARY KEY, n int)`)
	var group sync.WaitGroup
	for range writers {
		db := s.another().db
		group.Go(func() {
			for round := range rounds {
				if _, err := db.Exec(`INSERT INTO ids DEFAULT VALUES`); err != nil {
					t.Error(err)
				}
				if _, err := db.Exec(`INSERT INTO claims VALUES (?)`, round); err != nil && sqltest.Code(err) != "23505" {
					t.Error(err)
				}
				if _, err := db.Exec(`INSERT INTO counters VALUES (?, 1) ON CONFLICT (k) DO UPDATE SET n = counters.n + 1`, round%3); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	s.want(`SELECT count(DISTINCT id) FROM ids`, fmt.Sprint(writers*rounds))
	s.want(`SELECT count(*) FROM claims`, fmt.Sprint(rounds))
	s.want(`SELECT count(*), sum(n) FROM counters`, fmt.Sprint("3|", writers*rounds))
}
