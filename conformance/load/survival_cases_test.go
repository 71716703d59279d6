package load_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// hazard is a statement that would take far more memory or time than its text suggests.
type hazard struct {
	name, sql string
	// completes says that it must give its rows when it has the time.
	completes bool
	atOnce    int
}

// createHazardTables also writes files to dir, for which @dir stands in a hazard.
func createHazardTables(t testing.TB, db sqltest.Runner, dir string) {
	sqltest.Exec(t, db, `
		CREATE TABLE many AS SELECT i AS id, 1 AS k, '' AS note FROM generate_series(1, 6000) g(i);
		CREATE TABLE wide AS SELECT 1 AS k, repeat('x', 1000000) AS s;
		CREATE TABLE noise AS SELECT 1 AS k, string_agg(md5(i::text), '') AS s FROM generate_series(1, 100000) g(i);
		CREATE TABLE lists AS SELECT 1 AS k, range(125000) AS l;
		CREATE TABLE words AS SELECT i AS id, repeat(md5(i::text), 64) AS s FROM generate_series(1, 2000) g(i);
		CREATE TABLE edited AS SELECT * FROM many;
		CREATE TABLE keyed (id bigint PRIMARY KEY, note text);
		INSERT INTO keyed SELECT id, note FROM many;
		CREATE TABLE upserted (id bigint PRIMARY KEY, v bigint) TBLPROPERTIES ('write.upsert.enabled' = 'true')`)
	const scattered = "INSERT INTO upserted SELECT i * 1000003 % 6500000, i FROM generate_series(1, 6500000) g(i)"
	sqltest.Exec(t, db, scattered)
	sqltest.Exec(t, db, scattered+" ON CONFLICT (id) DO UPDATE SET v = excluded.v")
	writeDictionaryFile(t, filepath.Join(dir, "flat.parquet"), parquet.Repetitions.Required, 6000)
	writeDictionaryFile(t, filepath.Join(dir, "nested.parquet"), parquet.Repetitions.Repeated, 6000)
}

// writeDictionaryFile writes a few kilobytes in which each row has one of two values of 400 KB.
func writeDictionaryFile(t testing.TB, path string, repetition parquet.Repetition, rows int) {
	out, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	root := schema.MustGroup(schema.NewGroupNode("row", parquet.Repetitions.Required, schema.FieldList{
		schema.MustPrimitive(schema.NewPrimitiveNodeLogical("s", repetition, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1)),
	}, -1))
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd), parquet.WithStats(false))
	writer := file.NewParquetWriter(out, root, file.WithWriterProps(properties))
	group, err := writer.AppendRowGroupChecked()
	if err != nil {
		t.Fatal(err)
	}
	column, err := group.NextColumn()
	if err != nil {
		t.Fatal(err)
	}
	two := []parquet.ByteArray{[]byte(strings.Repeat("a", 400_000)), []byte(strings.Repeat("b", 400_000))}
	for range rows / len(two) {
		if _, err := column.(*file.ByteArrayColumnChunkWriter).WriteBatch(two, []int16{1, 1}, []int16{0, 0}); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
}

// nest wraps inner in a form so many times. In the form, $ stands for what is wrapped.
func nest(form, inner string, times int) string {
	for range times {
		inner = strings.Replace(form, "$", inner, 1)
	}
	return inner
}

func chainOfCases(steps int) string {
	text := "WITH c0 AS (SELECT id AS a FROM many WHERE id <= 3)"
	for i := 1; i <= steps; i++ {
		text += fmt.Sprintf(", c%d AS (SELECT CASE WHEN a > %[1]d THEN a - 1 ELSE a END AS a FROM c%d)", i, i-1)
	}
	return text + fmt.Sprintf(" SELECT a FROM c%d WHERE a = 1", steps)
}

const (
	joined = " FROM many JOIN wide USING (k)"
	// huge is a value of 30 MB that is not a constant.
	huge = "repeat(s, 30)"
)

func doubling(first, next string) string {
	return "WITH RECURSIVE r(s) AS (SELECT " + first + " UNION ALL SELECT " + next + " FROM r) SELECT count(*) FROM r"
}

var hazards = []hazard{
	{name: "planning/chain-of-cases", sql: chainOfCases(40), completes: true},
	{name: "planning/nested-in", sql: "SELECT " + nest("($ IN (k, k + 1, 3))::int", "id", 14) + " FROM many"},
	{name: "planning/nested-structs", sql: nest("SELECT named_struct('l', a, 'r', a) AS a FROM ($) t", "SELECT k AS a FROM wide", 30)},
	{name: "planning/constants", sql: "SELECT length(" + strings.Repeat("upper(repeat('x', 50000000)) || ", 40) + "s) FROM wide"},

	{name: "shared/select", sql: "SELECT id, s" + joined, completes: true},
	{name: "shared/write", sql: "CREATE OR REPLACE TABLE u AS SELECT id, s" + joined, completes: true},
	{name: "shared/write-noise", completes: true,
		sql: "CREATE OR REPLACE TABLE u AS SELECT id || s AS s FROM many JOIN noise USING (k) WHERE id <= 300"},
	{name: "shared/write-sorted", sql: "CREATE OR REPLACE TABLE u SORTED BY (id DESC) AS SELECT id, s" + joined, completes: true},
	{name: "shared/write-partitioned", completes: true,
		sql: "CREATE OR REPLACE TABLE u PARTITIONED BY (bucket(8, id)) AS SELECT id, s" + joined},
	{name: "shared/write-avro", completes: true,
		sql: "CREATE OR REPLACE TABLE u TBLPROPERTIES ('write.format.default' = 'avro') AS SELECT id, s" + joined},
	{name: "shared/sort", sql: "SELECT id, s" + joined + " ORDER BY s, id DESC", completes: true},
	{name: "shared/top", sql: "SELECT id, s" + joined + " ORDER BY id DESC LIMIT 500", completes: true},
	{name: "shared/distinct", sql: "SELECT count(DISTINCT s)" + joined, completes: true},
	{name: "shared/distinct-each", sql: "SELECT count(DISTINCT s || id)" + joined, completes: true},
	{name: "shared/group", sql: "SELECT id, max(s)" + joined + " GROUP BY id", completes: true},
	{name: "shared/join", completes: true,
		sql: "SELECT count(*) FROM (SELECT s || id AS s" + joined + ") a JOIN (SELECT s || -id AS s" + joined + ") b USING (s)"},
	{name: "shared/window", sql: "SELECT max(length(p)) FROM (SELECT lag(s) OVER (ORDER BY id) AS p" + joined + ") w", completes: true},
	{name: "shared/with", completes: true,
		sql: "WITH c AS MATERIALIZED (SELECT id, s" + joined + ") SELECT max(s) FROM c UNION ALL SELECT min(s) FROM c"},
	{name: "shared/update", sql: "UPDATE edited SET note = (SELECT s FROM wide)", completes: true},
	{name: "shared/merge", sql: "MERGE INTO edited e USING wide w ON e.k = w.k WHEN MATCHED THEN UPDATE SET note = s", completes: true},
	{name: "shared/returning", sql: "UPDATE edited SET k = 1 RETURNING repeat('x', 1000000 + k)"},
	{name: "shared/upsert", completes: true,
		sql: "INSERT INTO keyed SELECT id, s" + joined + " ON CONFLICT (id) DO UPDATE SET note = excluded.note"},
	{name: "shared/upsert-assigning",
		sql: "INSERT INTO keyed SELECT id, note FROM many ON CONFLICT (id) DO UPDATE SET note = repeat('x', 1000000)"},
	{name: "shared/copy-csv", sql: "COPY (SELECT id, s" + joined + ") TO '@dir/out.csv.zst'", completes: true},
	{name: "shared/copy-parquet", sql: "COPY (SELECT id, s" + joined + ") TO '@dir/out.parquet'", completes: true},
	{name: "shared/functions", sql: "SELECT sum(length(upper(s || id)))" + joined + " WHERE lower(id || s) <> s", completes: true},
	{name: "shared/case", sql: "SELECT max(CASE WHEN id % 2 = 0 THEN s ELSE note END)" + joined, completes: true},
	{name: "shared/struct", sql: "SELECT count(DISTINCT {'s': s, 'n': id % 2})" + joined, completes: true},
	{name: "shared/unnest", sql: "SELECT s, n FROM wide, unnest(range(3000)) u(n) ORDER BY -n", completes: true},
	{name: "shared/list", completes: true,
		sql: "SELECT max(list_sum(l || id)), max(cardinality(l::double[])) FROM many JOIN lists USING (k)"},
	{name: "shared/string_agg", sql: "SELECT length(string_agg(s, ''))" + joined},
	{name: "shared/array_agg", sql: "SELECT cardinality(array_agg(l)) FROM many JOIN lists USING (k)"},
	{name: "shared/running-string_agg", sql: "SELECT max(length(a)) FROM (SELECT string_agg(s, '') OVER (ORDER BY id) AS a FROM words) w"},
	{name: "shared/columns", sql: "SELECT " + strings.Repeat("s, ", 1500) + "k FROM wide"},
	{name: "shared/large-rows", sql: "SELECT id, repeat(s, 20) || id" + joined + " WHERE id <= 100 ORDER BY 2", completes: true},

	{name: "dictionary/write", sql: "CREATE OR REPLACE TABLE u AS SELECT * FROM read_parquet('@dir/flat.parquet')", completes: true},
	{name: "dictionary/write-nested", completes: true,
		sql: "CREATE OR REPLACE TABLE u AS SELECT * FROM read_parquet('@dir/nested.parquet')"},
	{name: "dictionary/sort", sql: "SELECT * FROM read_parquet('@dir/flat.parquet') ORDER BY s", completes: true},

	{name: "growing/concat", sql: doubling("'x'", "s || s")},
	{name: "growing/concat-at-once", sql: doubling("'x'", "s || s"), atOnce: 8},
	{name: "growing/list", sql: doubling("[1]", "s || s")},
	{name: "growing/list-of-text", sql: doubling("['some text']", "s || s")},
	{name: "growing/replace", sql: doubling("'x'", "replace(s, 'x', 'xxx')")},
	{name: "growing/regexp_replace", sql: doubling("'xx'", "regexp_replace(s, 'x', s, 'g')")},
	{name: "growing/quote", sql: doubling(`''''`, "quote_literal(s)")},
	{name: "growing/json", sql: doubling(`'"'`, "to_json(s)::text")},
	{name: "growing/hex", sql: doubling("'x'", "hex(s)")},
	{name: "growing/format", sql: doubling("'x'", "format('%s%s%s%s', s, s, s, s)")},
	{name: "growing/repeat", sql: "SELECT length(repeat(repeat(repeat('x', 1000), 1000), 260) || s) FROM wide"},
	{name: "growing/split", sql: "SELECT cardinality(split(repeat(s, 60), '')) FROM wide"},
	{name: "growing/range", sql: "SELECT cardinality(range(60000000 + k)) FROM wide"},
	{name: "growing/separator", sql: "SELECT length(string_agg(note, repeat('x', 150000))) FROM many"},
	{name: "growing/json-parsed", sql: "SELECT cardinality(('[' || repeat('1,', 20000000 + k) || '1]')::json::int[]) FROM wide"},

	{name: "slow/levenshtein", sql: "SELECT sum(levenshtein(repeat(s, 4), repeat(reverse(s), 4))) FROM words"},
	{name: "slow/regexp_replace", sql: "SELECT sum(length(regexp_replace(left(s, 400000) || id, '(x|y)', 'z', 'g')))" + joined},
	{name: "slow/one-regexp", sql: "SELECT " + huge + " ~ '(x|y){200}z' FROM wide"},
	{name: "slow/quadratic-regexp", sql: "SELECT regexp_count(s, 'x.*y|x') FROM wide"},
	{name: "slow/one-regexp_split", sql: "SELECT cardinality(regexp_split(" + huge + ", '')) FROM wide"},
	{name: "slow/one-like", sql: "SELECT " + huge + " LIKE '%' || repeat('x_', 5000) || 'y%' FROM wide"},
	{name: "slow/one-translate", sql: "SELECT length(translate(" + huge + ", repeat('é', 50000) || 'x', 'y')) FROM wide"},
	{name: "slow/one-list_sort", sql: "SELECT list_sort(split(repeat(s, 2), ''))[1] FROM noise"},
	{name: "slow/one-unaccent", sql: "SELECT length(unaccent(repeat('é', 30000000 + k))) FROM wide"},
	{name: "slow/one-containment", sql: "SELECT to_json(l) @> to_json(list_reverse(l)) FROM lists"},
	{name: "slow/hashes", sql: "SELECT count(DISTINCT sha256(id || " + huge + "))" + joined},
	{name: "slow/comparisons", sql: "SELECT count(*) FROM (SELECT " + huge + " AS a, " + huge + " || '' AS b FROM wide) w, " +
		"generate_series(1, 9999) g(i) WHERE (a = b) = (i < 0)"},
	{name: "slow/json", sql: "SELECT sum(json_array_length(to_json(l || id))) FROM many JOIN lists USING (k)"},

	{name: "deleted-keys/one-row", sql: "SELECT v FROM upserted WHERE id = 12345", completes: true},
	{name: "deleted-keys/one-row-at-once", sql: "SELECT v FROM upserted WHERE id = 12345", completes: true, atOnce: 8},
	{name: "deleted-keys/scan", sql: "SELECT count(*), sum(v) FROM upserted", completes: true},
	{name: "deleted-keys/scan-at-once", sql: "SELECT count(*), sum(v) FROM upserted", completes: true, atOnce: 8},
}
