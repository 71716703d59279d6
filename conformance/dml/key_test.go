package dml

import (
	"testing"
)

func TestUniqueKeys(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (a int, b text, f double UNIQUE, gone boolean DEFAULT false, code text, UNIQUE (a, b));
		CREATE UNIQUE INDEX live_code ON t (code) WHERE NOT gone`)
	s.affects(4, `INSERT INTO t (a, b) VALUES (1, 'x'), (2, 'y'), (1, NULL), (1, NULL)`)
	s.affects(2, `INSERT INTO t (a, b) VALUES (1, 'y'), (2, 'x')`)
	s.fails(`INSERT INTO t (a, b) VALUES (3, 'z'), (2, 'y')`, "23505", "(a, b)=(2, y)")
	s.fails(`INSERT INTO t (a, b) VALUES (3, 'z'), (3, 'z')`, "23505")
	s.fails(`UPDATE t SET b = 'w' WHERE b IS NULL`, "23505")

	s.affects(2, `INSERT INTO t (f) VALUES (0), ('NaN')`)
	s.fails(`INSERT INTO t (f) VALUES ('-0')`, "23505")
	s.fails(`INSERT INTO t (f) VALUES ('NaN')`, "23505")

	s.affects(3, `INSERT INTO t (code, gone) VALUES ('k', true), ('k', true), ('k', false)`)
	s.fails(`INSERT INTO t (code) VALUES ('k')`, "23505", "live_code")
	s.fails(`UPDATE t SET gone = false WHERE gone`, "23505", "live_code")
	s.affects(0, `INSERT INTO t (code) VALUES ('k') ON CONFLICT (code) WHERE NOT gone DO NOTHING`)
	s.fails(`INSERT INTO t (code) VALUES ('k') ON CONFLICT (code) DO NOTHING`, "42P10")
	s.exec(`DELETE FROM t WHERE code = 'k' AND NOT gone; INSERT INTO t (code) VALUES ('k')`)
}

func TestOnConflict(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, k text CONSTRAINT by_k UNIQUE, n int CHECK (n < 100))`+properties+`;
			INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2)`)
		// The row (1, 'c') is ignored, so it does not stand in the way of (3, 'c').
		s.want(`INSERT INTO t VALUES (1, 'c', 0), (9, 'b', 0), (3, 'c', 3), (3, 'd', 0) ON CONFLICT DO NOTHING RETURNING id`, "3")
		s.affects(2, `INSERT INTO t AS old VALUES (1, 'x', 10), (2, 'x', 10), (4, 'd', 4) ON CONFLICT (id) DO UPDATE SET n = old.n + excluded.n WHERE old.k = 'a'`)
		s.affects(1, `INSERT INTO t VALUES (0, 'b', 0) ON CONFLICT ON CONSTRAINT by_k DO UPDATE SET n = (SELECT max(n) FROM t) + t.id`)
		s.want(`SELECT * FROM t ORDER BY id`, "1|a|11", "2|b|13", "3|c|3", "4|d|4")

		s.fails(`INSERT INTO t VALUES (5, 'a', 0) ON CONFLICT (id) DO NOTHING`, "23505", "by_k")
		s.fails(`INSERT INTO t VALUES (1, 'b', 0) ON CONFLICT (id) DO UPDATE SET k = excluded.k`, "23505", "by_k")
		s.fails(`INSERT INTO t VALUES (1, 'a', 0) ON CONFLICT (id) DO UPDATE SET id = 2`, "23505")
		s.fails(`INSERT INTO t VALUES (1, 'a', 0) ON CONFLICT (id) DO UPDATE SET n = 100`, "23514")
		s.fails(`INSERT INTO t VALUES (7, 'p', 0), (7, 'q', 0) ON CONFLICT (id) DO UPDATE SET n = 1`, "21000")
		s.fails(`INSERT INTO t VALUES (7, 'p', 0) ON CONFLICT (n) DO NOTHING`, "42P10")

		in, tx := s.begin()
		for range 3 {
			in.affects(1, `INSERT INTO t VALUES (8, 'e', 1) ON CONFLICT (id) DO UPDATE SET n = t.n + 1`)
		}
		s.commit(tx)
		s.want(`SELECT n FROM t WHERE id = 8`, "3")
	})
}

func TestLargeUpsertInLittleMemory(t *testing.T) {
	s := inMemory(t, "?memory_limit=16MB", `CREATE TABLE t (id bigint PRIMARY KEY, n bigint); INSERT INTO t SELECT i * 2, 1 FROM`+series(1, 60000))
	s.affects(100000, `INSERT INTO t SELECT i, 10 FROM`+series(1, 100000)+`ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n`)
	s.want(`SELECT n, count(*) FROM t GROUP BY n ORDER BY n`, "1|10000", "10|50000", "11|50000")
	s.fails(`INSERT INTO t SELECT i % 100000, 0 FROM`+series(1, 100001)+`ON CONFLICT (id) DO UPDATE SET n = 0`, "21000")
}

func TestOnDuplicateKeyUpdate(t *testing.T) {
	s := inMemory(t, "?dialect=mysql", `CREATE TABLE t (id bigint AUTO_INCREMENT PRIMARY KEY, k varchar(9) UNIQUE, n int, CHECK (k <> "no"))`)
	s.insertsID(1, `INSERT INTO t (k, n) VALUES ('a', 1), ('b', 1)`)
	s.affects(2, `INSERT INTO t (k, n) VALUES ('a', 5) ON DUPLICATE KEY UPDATE n = n + VALUES(n)`)
	s.affects(0, `INSERT INTO t (k, n) VALUES ('a', 5) ON DUPLICATE KEY UPDATE id = id`)
	s.affects(5, `INSERT INTO t (k, n) VALUES ('c', 1), ('c', 2), ('c', 3) AS new ON DUPLICATE KEY UPDATE n = n * 10 + new.n`)
	s.insertsID(2, `INSERT INTO t (k, n) VALUES ('b', 1) ON DUPLICATE KEY UPDATE n = VALUES(n), id = LAST_INSERT_ID(t.id)`)
	s.affects(0, `INSERT IGNORE INTO t VALUES (1, 'z', 0)`)
	s.want(`SELECT k, n FROM t ORDER BY k`, "a|6", "b|1", "c|123")
	s.fails(`INSERT INTO t (k) VALUES ('no')`, "23514")
}

func TestIdentities(t *testing.T) {
	s := onDisk(t, `CREATE TABLE t (id serial PRIMARY KEY, n int)`)
	s.insertsID(1, `INSERT INTO t (n) VALUES (0)`)
	s.another().insertsID(3, `INSERT INTO t (n) VALUES (0), (0)`)
	s.insertsID(100, `INSERT INTO t VALUES (100, 0)`)
	s.another().insertsID(101, `INSERT INTO t VALUES (DEFAULT, 0)`)
	s.exec(`TRUNCATE t`)
	s.insertsID(102, `INSERT INTO t DEFAULT VALUES`)
	s.exec(`BEGIN; TRUNCATE t RESTART IDENTITY; INSERT INTO t (n) VALUES (0), (0); ROLLBACK; TRUNCATE t RESTART IDENTITY`)
	s.insertsID(1, `INSERT INTO t DEFAULT VALUES`)
	s.exec(`INSERT INTO t VALUES (2147483647, 0)`)
	s.fails(`INSERT INTO t DEFAULT VALUES`, "22003", "bigint")

	s.exec(`CREATE TABLE a (id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), n int)`)
	s.want(`INSERT INTO a (n) SELECT i FROM`+series(1, 3)+`RETURNING id`, "10", "15", "20")
	s.fails(`INSERT INTO a VALUES (1, 1)`, "428C9")
	s.fails(`UPDATE a SET id = 1`, "428C9")
	s.affects(1, `INSERT INTO a OVERRIDING SYSTEM VALUE VALUES (1, 1)`)
}

func TestIdentityOfATableThatIsNotCommitted(t *testing.T) {
	s := onDisk(t, `SELECT 1`)
	in, tx := s.begin()
	in.exec(`CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES; SAVEPOINT a; INSERT INTO t DEFAULT VALUES; ROLLBACK TO a; INSERT INTO t DEFAULT VALUES`)
	s.commit(tx)
	for range 6 {
		s.another().exec(`INSERT INTO t DEFAULT VALUES`)
		s.exec(`INSERT INTO t DEFAULT VALUES`)
	}
	s.want(`SELECT count(DISTINCT id) FROM t`, "14")
}
