package dml

import (
	"testing"
)

func TestDelete(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s := inMemory(t, "", `CREATE TABLE t (id bigint, p bigint) PARTITIONED BY (p)`+properties+`;
			INSERT INTO t SELECT i, i % 3 FROM`+series(1, 30)+`; CREATE TABLE gone (id bigint); INSERT INTO gone VALUES (7), (7), (8), (1)`)
		s.affects(2, `DELETE FROM t WHERE id IN (1, 2, 99)`)
		s.affects(2, `DELETE FROM t WHERE id <= 4`)
		s.affects(0, `DELETE FROM t WHERE id <= 4 OR p IS NULL`)
		s.affects(9, `DELETE FROM t WHERE p = 0`)
		s.affects(2, `DELETE FROM t USING gone g WHERE t.id = g.id`)
		s.want(`DELETE FROM t WHERE id > (SELECT max(id) * 3 + 4 FROM gone) RETURNING id, p`, "29|2")
		s.affects(10, `DELETE FROM t ORDER BY id DESC LIMIT 10`)
		s.want(`SELECT id FROM t ORDER BY id`, "5", "10", "11", "13")
		s.affects(4, `DELETE FROM t`)
		s.want(`SELECT count(*) FROM "t$files"`, "0")
	})
}

func TestOneDeleteFilePerDataFile(t *testing.T) {
	for version, format := range map[string]string{"2": "PARQUET", "3": "PUFFIN"} {
		s := inMemory(t, "?format_version="+version, `CREATE TABLE t AS SELECT i FROM`+series(1, 10))
		s.exec(`DELETE FROM t WHERE i = 2; DELETE FROM t WHERE i = 9`)
		s.want(`SELECT content, file_format, record_count FROM "t$delete_files"`, "1|"+format+"|2")
		s.affects(8, `DELETE FROM t WHERE i % 11 <> 0`)
		s.want(`SELECT count(*) FROM "t$files"`, "0")
	}
}

func TestUpdate(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, p text DEFAULT 'd', at struct<x int, y int>) PARTITIONED BY (p)`+properties+`;
			INSERT INTO t VALUES (1, 'a', '{"x":1,"y":2}'), (2, 'a', NULL), (3, 'b', NULL)`)
		s.affects(3, `UPDATE t SET id = id + 1`)
		s.affects(2, `UPDATE t AS u SET u.p = DEFAULT, at.y = id WHERE p = 'a'`)
		s.want(`UPDATE t SET p = v.p FROM (VALUES (4, 'z', 'why'), (4, 'z', 'why')) v(id, p, note) WHERE v.id = t.id RETURNING t.id, t.p, note`, "4|z|why")
		s.affects(1, `UPDATE t SET (id, p) = (SELECT max(id) + 1, 'm' FROM t) WHERE id = 4`)
		s.want(`SELECT * FROM t ORDER BY id`, `2|d|{"x":1,"y":2}`, `3|d|{"x":null,"y":3}`, "5|m|NULL")
		s.fails(`UPDATE t SET p = 'x', p = 'y'`, "42601", "more than once")
		s.fails(`UPDATE t SET id = NULL`, "23502")
		s.want(`SELECT count(*) FROM "t$snapshots"`, "5")
	})
}

func TestMerge(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s := inMemory(t, "", `CREATE TABLE t (id int, n int DEFAULT 9)`+properties+`; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6);
			CREATE TABLE s (id int, n int); INSERT INTO s VALUES (1, 10), (2, 0), (3, -1), (7, 70), (8, 0), (NULL, -1)`)
		s.affects(6, `MERGE INTO t USING s ON t.id = s.id
			WHEN MATCHED AND s.n = 0 THEN DELETE
			WHEN MATCHED AND 100 / s.n < 0 THEN DO NOTHING
			WHEN MATCHED THEN UPDATE SET n = t.n + s.n
			WHEN NOT MATCHED AND n > 0 THEN INSERT *
			WHEN NOT MATCHED AND n = 0 THEN INSERT (id) VALUES (id)
			WHEN NOT MATCHED BY SOURCE AND id = 4 THEN UPDATE SET n = -n
			WHEN NOT MATCHED BY SOURCE AND id = 5 THEN DELETE`)
		s.want(`SELECT * FROM t ORDER BY id`, "1|11", "3|3", "4|-4", "6|6", "7|70", "8|9")
		s.want(`MERGE INTO t USING (SELECT 3 AS id, 33 AS n) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * RETURNING merge_action(), s.id, t.n`, "UPDATE|3|33")
		s.affects(1, `MERGE INTO t USING (VALUES (0)) v(id) ON t.id < v.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES`)
		s.fails(`MERGE INTO t USING (VALUES (1), (1)) v(id) ON t.id = v.id WHEN MATCHED THEN DELETE`, "21000")
		s.want(`SELECT count(*), (SELECT count(*) FROM "t$snapshots") FROM t`, "7|4")
	})
}

func TestRowsKeepTheirLineage(t *testing.T) {
	for _, mode := range []string{"merge-on-read", "copy-on-write"} {
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, n int) TBLPROPERTIES
			('write.update.mode'='`+mode+`', 'write.merge.mode'='`+mode+`', 'write.delete.mode'='`+mode+`');
			INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0);
			UPDATE t SET n = 1 WHERE id = 1;
			MERGE INTO t USING (VALUES (2), (5)) v(id) ON t.id = v.id WHEN MATCHED THEN UPDATE SET n = 2 WHEN NOT MATCHED THEN INSERT VALUES (id, 2);
			INSERT INTO t VALUES (3, 3) ON CONFLICT (id) DO UPDATE SET n = excluded.n;
			DELETE FROM t WHERE id = 4`)
		for range 2 {
			s.want(`SELECT id, least(_row_id, 5), _last_updated_sequence_number FROM t ORDER BY id`, "0|0|1", "1|1|2", "2|2|3", "3|3|4", "5|5|3")
			s.exec(`CALL rewrite_data_files('t')`)
		}
	}
}

func TestChangingOwnUncommittedRows(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s := inMemory(t, "", `CREATE TABLE t (id int, n int)`+properties+`; INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)`)
		in, tx := s.begin()
		in.exec(`INSERT INTO t VALUES (4, 0), (5, 0), (6, 0); DELETE FROM t WHERE id IN (1, 4); UPDATE t SET n = n + 1 WHERE id IN (2, 5); UPDATE t SET n = n + 1 WHERE id < 4`)
		s.commit(tx)
		s.want(`SELECT * FROM t ORDER BY id`, "2|2", "3|1", "5|1", "6|0")
		s.want(`SELECT count(*) FROM "t$snapshots"`, "2")
	})
}

func TestEqualityDeletes(t *testing.T) {
	for _, partitioning := range []string{"", "PARTITIONED BY (bucket(2, id))", "PARTITIONED BY (v)"} {
		s := inMemory(t, "", `CREATE TABLE t (id bigint PRIMARY KEY, v text) `+partitioning+` TBLPROPERTIES ('write.upsert.enabled'='true');
			INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a')`)
		const upsert = ` ON CONFLICT (id) DO UPDATE SET v = excluded.v`
		s.affects(2, `INSERT INTO t VALUES (1, 'b'), (4, 'b')`+upsert)
		s.affects(1, `DELETE FROM t WHERE id = 2`)
		in, tx := s.begin()
		in.exec(`INSERT INTO t VALUES (5, 'c'), (6, 'c'); INSERT INTO t VALUES (5, 'd')` + upsert + `; DELETE FROM t WHERE id IN (6, 3); INSERT INTO t VALUES (3, 'e')`)
		s.commit(tx)
		s.want(`SELECT DISTINCT content FROM "t$delete_files"`, "2")
		s.fails(`INSERT INTO t VALUES (1, 'x')`, "23505")
		s.affects(0, `DELETE FROM t WHERE id = 1 AND v = 'other'`)
		for range 2 {
			s.want(`SELECT * FROM t ORDER BY id`, "1|b", "3|e", "4|b", "5|d")
			s.exec(`CALL rewrite_data_files('t')`)
		}
		s.want(`SELECT count(*) FROM "t$delete_files"`, "0")
	}
}

func TestIdentifierFieldsAreTheKeyOfAnUpsertTable(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int NOT NULL, v text) TBLPROPERTIES ('write.upsert.enabled'='true');
		ALTER TABLE t SET IDENTIFIER FIELDS id; INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b') ON CONFLICT (id) DO UPDATE SET v = excluded.v`)
	s.want(`SELECT v, (SELECT content FROM "t$delete_files") FROM t`, "b|2")
}
