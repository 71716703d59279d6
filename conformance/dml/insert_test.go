package dml

import (
	"testing"
)

func TestInsertForms(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (a int, b text DEFAULT 'none', c bigint DEFAULT 2 + 3, d timestamptz DEFAULT now())`)
	s.affects(2, `INSERT INTO t (a, b) VALUES (1, DEFAULT), (?, NULL)`, 2)
	s.affects(1, `INSERT INTO t DEFAULT VALUES`)
	s.affects(1, `INSERT INTO t VALUES (3, upper('x'))`)
	s.affects(1, `INSERT INTO t (c, a) SELECT '7', max(a) + 1 FROM t`)
	s.affects(1, `INSERT INTO t BY NAME SELECT 'named' AS B, 5 AS a`)
	s.affects(1, `WITH six AS (SELECT 6 AS n) INSERT INTO t (a) VALUES ((SELECT n FROM six))`)
	s.affects(0, `INSERT INTO t SELECT * FROM t WHERE false`)
	s.want(`SELECT a, b, c, d IS NOT NULL FROM t ORDER BY a`,
		"1|none|5|true", "2|NULL|5|true", "3|X|5|true", "4|none|7|true", "5|named|5|true", "6|none|5|true", "NULL|none|5|true")

	s.fails(`INSERT INTO t (a, b) VALUES (1)`, "42601", "1 values for 2 columns")
	s.fails(`INSERT INTO t (a, a) VALUES (1, 1)`, "42701")
	s.fails(`INSERT INTO t (aa) VALUES (1)`, "42703", "did you mean")
	s.fails(`INSERT INTO t (a) VALUES (date '2020-01-01')`, "42804")
	s.fails(`INSERT INTO t (a) VALUES (3000000000)`, "22003")
}

func TestVolatileDefaultDiffersByRow(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (n int, id uuid DEFAULT gen_random_uuid())`)
	s.exec(`INSERT INTO t (n) VALUES (1), (2), (3); INSERT INTO t (n) SELECT i FROM` + series(1, 50))
	s.want(`SELECT count(DISTINCT id) FROM t`, "53")
}

func TestReturningKeepsTheOrderOfValues(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id serial PRIMARY KEY, k text UNIQUE, n int) PARTITIONED BY (bucket(4, k)) SORTED BY (k)`)
	s.want(`INSERT INTO t (k, n) VALUES ('z', 1), ('a', (SELECT 2)), ('m', 1 + 2) RETURNING id, k || '!' AS loud, n`, "1|z!|1", "2|a!|2", "3|m!|3")
	s.want(`INSERT INTO t (k, n) VALUES ('y', 4), ('m', 5), ('b', 6), ('z', 7) ON CONFLICT (k) DO UPDATE SET n = t.n + excluded.n RETURNING *`,
		"4|y|4", "3|m|8", "6|b|6", "1|z|8")
}

func TestFailedStatementLeavesNothing(t *testing.T) {
	s := onDisk(t, `CREATE TABLE t (id bigint PRIMARY KEY, n bigint NOT NULL CHECK (n >= 0)) PARTITIONED BY (bucket(3, id))
		TBLPROPERTIES ('write.parquet.row-group-limit'='1000'); INSERT INTO t SELECT i, i FROM`+series(1, 10))
	before := s.files()
	s.fails(`INSERT INTO t SELECT i, 100 / (30000 - i) FROM`+series(11, 30000), "22012")
	s.fails(`INSERT INTO t SELECT i, nullif(i, 29000) FROM`+series(11, 30000), "23502", `"n"`)
	s.fails(`INSERT INTO t SELECT i, 29000 - i FROM`+series(11, 30000), "23514")
	s.fails(`INSERT INTO t SELECT i, i FROM`+series(10, 30000), "23505", "(id)=(10)")
	s.fails(`UPDATE t SET id = 1 WHERE id = 2`, "23505")
	if after := s.files(); after != before {
		t.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
	s.want(`SELECT count(*), sum(n) FROM t`, "10|55")
}

func TestDeclaredTypesAreEnforced(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (s varchar(3), n smallint, j jsonb)`)
	s.affects(1, `INSERT INTO t VALUES ('ééé', -32768)`)
	s.fails(`INSERT INTO t VALUES ('four', 0)`, "22001", `"s"`)
	s.fails(`UPDATE t SET n = n - 1`, "22003", `"n"`)
	s.affects(1, `UPDATE t SET j = '{"a": null}'`)
	s.fails(`UPDATE t SET j = '{a}'`, "22P02")
}

func TestCheckSurvivesRenames(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (low int, high int, CONSTRAINT ordered CHECK (low < high));
		ALTER TABLE t RENAME COLUMN low TO x; ALTER TABLE t RENAME COLUMN high TO low`)
	s.affects(2, `INSERT INTO t (x, low) VALUES (1, 2), (NULL, 2)`)
	s.fails(`INSERT INTO t (x, low) VALUES (2, 1)`, "23514", "ordered")
}

func TestInsertOverwrite(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (n int, p text) PARTITIONED BY (p); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, NULL)`)
	s.affects(1, `INSERT OVERWRITE t PARTITION (p = 'a') VALUES (10)`)
	s.affects(2, `INSERT OVERWRITE t PARTITION (p) VALUES (20, 'b'), (40, NULL)`)
	s.want(`SELECT * FROM t ORDER BY n`, "3|c", "10|a", "20|b", "40|NULL")
	s.affects(2, `INSERT OVERWRITE t SELECT n + 1, p FROM t WHERE n > 10`)
	s.want(`SELECT * FROM t ORDER BY n`, "21|b", "41|NULL")
	s.want(`SELECT operation FROM "t$snapshots" ORDER BY committed_at, operation`, "append", "overwrite", "overwrite", "overwrite")
}

func TestManySmallInsertsMakeOneFile(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id bigserial PRIMARY KEY, email text UNIQUE); INSERT INTO t (email) VALUES ('first')`)
	in, tx := s.begin()
	for i := range 10000 {
		in.exec(`INSERT INTO t (email) VALUES ('u' || ?) ON CONFLICT DO NOTHING`, i%9000)
	}
	s.want(`SELECT count(*) FROM t`, "1")
	s.commit(tx)
	s.want(`SELECT count(*), count(DISTINCT id), count(DISTINCT _file) FROM t`, "9001|9001|2")
	s.want(`SELECT count(*) FROM "t$snapshots"`, "2")
}

func TestSavepointsAroundBufferedRows(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY)`)
	in, tx := s.begin()
	in.exec(`INSERT INTO t VALUES (1); SAVEPOINT a; INSERT INTO t VALUES (2); SAVEPOINT b; INSERT INTO t VALUES (3)`)
	in.want(`SELECT id FROM t ORDER BY id`, "1", "2", "3")
	in.exec(`DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (4); ROLLBACK TO b; INSERT INTO t VALUES (3), (4)`)
	in.fails(`INSERT INTO t VALUES (5), (2)`, "23505")
	in.exec(`ROLLBACK TO a; INSERT INTO t VALUES (2), (5); ALTER TABLE t ADD COLUMN n int; INSERT INTO t VALUES (6, 6)`)
	s.commit(tx)
	s.want(`SELECT * FROM t ORDER BY id`, "1|NULL", "2|NULL", "5|NULL", "6|6")
}

func TestWritingToBranches(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); ALTER TABLE t CREATE BRANCH b`)
	in, tx := s.begin()
	in.exec(`INSERT INTO t.branch_b VALUES (2); INSERT INTO t VALUES (2), (3); UPDATE t.branch_b SET id = id * 10`)
	s.commit(tx)
	s.want(`SELECT id FROM t ORDER BY id`, "1", "2", "3")
	s.want(`SELECT id FROM t.branch_b ORDER BY id`, "10", "20")
}

func TestUnwritableTableIsRefusedBeforeCommit(t *testing.T) {
	in, _ := inMemory(t, "", `CREATE TABLE t (nothing unknown)`).begin()
	in.fails(`INSERT INTO t VALUES (NULL)`, "0A000", "unknown")
}
