package dml

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestSortedRewriteInLittleMemory(t *testing.T) {
	s := inMemory(t, "?memory_limit=8MB", `CREATE TABLE t AS SELECT i * 7919 % 100003 AS k, md5(i::text) AS pad FROM`+series(1, 100002)+`;
		DELETE FROM t WHERE k % 10 = 0; ALTER TABLE t ADD PARTITION FIELD bucket(2, k); ALTER TABLE t WRITE ORDERED BY (k DESC)`)
	const digest = `SELECT count(*), sum(k * _row_id), min(pad) FROM t`
	before := sqltest.Rows(t, s.db, digest)
	s.exec(`CALL rewrite_data_files('t', strategy => 'sort', options => map('target-file-size-bytes', '200000'))`)
	s.want(digest, before...)
	s.want(`SELECT count(*) > 4, min(spec_id), min(sort_order_id), max(content) FROM "t$files"`, "true|1|1|0")
	s.want(`WITH f AS (SELECT _file AS name, _partition AS p, min(k) AS low, max(k) AS high FROM t GROUP BY 1, 2)
		SELECT count(*) FROM f a JOIN f b ON a.p = b.p AND a.name < b.name AND a.low <= b.high AND b.low <= a.high`, "0")
	s.want(`SELECT count(*) FROM (SELECT k - lag(k) OVER (PARTITION BY _file ORDER BY _pos) AS step FROM t) WHERE step > 0`, "0")
}

func TestInsertIntoTenThousandPartitions(t *testing.T) {
	s := inMemory(t, "?memory_limit=64MB", `CREATE TABLE t (p int, n bigint) PARTITIONED BY (p)`)
	s.affects(30000, `INSERT INTO t SELECT i % 10000, i FROM`+series(1, 30000))
	s.want(`SELECT count(*), max(record_count) FROM "t$files"`, "10000|3")
	s.want(`SELECT n FROM t WHERE p = 9999 ORDER BY n`, "9999", "19999", "29999")
}

func TestDistinctCountsFollowWrites(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (n bigint)`)
	for _, step := range []struct {
		script string
		count  string
	}{
		{`INSERT INTO t VALUES (-1), (-2), (NULL)`, "2"},
		{`INSERT INTO t SELECT i % 600 FROM` + series(1, 2000), "602"},
		{`INSERT INTO t VALUES (-3); INSERT INTO t SELECT i FROM` + series(1, 1000), "1004"},
		{`DELETE FROM t WHERE n >= 500; ANALYZE t`, "503"},
		{`INSERT OVERWRITE t SELECT i % 7 FROM` + series(1, 1000), "7"},
	} {
		s.exec(step.script)
		rows, err := s.db.Query(`SHOW STATS FOR t`)
		if err != nil {
			t.Fatal(err)
		}
		names, _ := rows.Columns()
		var count string
		places := make([]any, len(names))
		for i, name := range names {
			if places[i] = new(any); name == "distinct_values_count" {
				places[i] = &count
			}
		}
		rows.Next()
		if err := rows.Scan(places...); err != nil || count != step.count {
			t.Errorf("after %s the count is %q (%v), want %s", step.script, count, err, step.count)
		}
		rows.Close()
	}
}

// writePlainParquet writes the columns ID and name, without field ids, as arrow-go does.
func writePlainParquet(t *testing.T, path, rows string) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "ID", Type: arrow.PrimitiveTypes.Int32, Nullable: true}, {Name: "name", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{rows})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	var file *os.File
	if err == nil {
		file, err = os.Create(path)
	}
	if err == nil {
		err = pqarrow.WriteTable(table, file, 1, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAddFiles(t *testing.T) {
	source := t.TempDir()
	writePlainParquet(t, filepath.Join(source, "region=a%2Fb", "0.parquet"), `[{"ID":1,"name":"x"},{"ID":2}]`)
	writePlainParquet(t, filepath.Join(source, "region=__HIVE_DEFAULT_PARTITION__", "0.parquet"), `[{"ID":11,"name":"y"}]`)
	writePlainParquet(t, filepath.Join(source, "_temporary", "0.parquet"), `[{"ID":99}]`)
	add := func(table string) string { return fmt.Sprintf("CALL add_files('%s', '`parquet`.`%s`')", table, source) }

	s := onDisk(t, `CREATE TABLE t (id bigint, name text, region text) PARTITIONED BY (region, truncate(10, id))`)
	s.want(add("t"), "2|2")
	s.exec(`ALTER TABLE t RENAME COLUMN name TO label`)
	s.want(`SELECT * FROM t ORDER BY id`, "1|x|a/b", "2|NULL|a/b", "11|y|NULL")
	s.want(`SELECT label FROM t WHERE id = 11 AND region IS NULL`, "y")
	s.fails(add("t"), "58P02", "already has")

	for definition, code := range map[string]string{
		`(id int, name text NOT NULL)`: "23502", `(id int PRIMARY KEY)`: "0A000", `(id text)`: "22P04", `(other int)`: "22P04",
		`(id int, region text)`: "22P04", `(id int) PARTITIONED BY (id)`: "22P04",
	} {
		s.exec(`DROP TABLE IF EXISTS u; CREATE TABLE u ` + definition)
		s.fails(add("u"), code)
	}
	s.exec(`DROP TABLE u; CREATE TABLE u (label text, id bigint); CREATE TABLE other AS SELECT 1::bigint AS id, 'x' AS label`)
	s.fails(fmt.Sprintf(`CALL add_files('u', '%s/default/other/data')`, s.dsn), "22P04", "field id")
}
