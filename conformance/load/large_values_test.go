package load_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// openTight returns a database with a memory_limit of 8 MB, and where the peak of its last statement is.
func openTight(t *testing.T) (db *sql.DB, peak *atomic.Int64) {
	peak = new(atomic.Int64)
	connector, err := driver.NewConnector(&driver.Config{
		Location: filepath.Join(t.TempDir(), "warehouse"), MemoryLimit: 8 << 20, Threads: 2, TempDir: t.TempDir(),
		OnStatement: func(_ context.Context, stats driver.Stats) { peak.Store(stats.PeakMemory) },
	})
	if err != nil {
		t.Fatal(err)
	}
	db = sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db, peak
}

func TestRowsThatShareALargeValuePassThroughASmallLimit(t *testing.T) {
	db, peak := openTight(t)
	dir := t.TempDir()
	writeDictionaryFile(t, filepath.Join(dir, "flat.parquet"), parquet.Repetitions.Required, 100)
	writeDictionaryFile(t, filepath.Join(dir, "nested.parquet"), parquet.Repetitions.Repeated, 100)
	sqltest.Exec(t, db, `
		CREATE TABLE many AS SELECT i AS id, 1 AS k, '' AS note FROM generate_series(1, 400) g(i);
		CREATE TABLE wide AS SELECT 1 AS k, repeat('x', 100000) AS s, range(10000) AS l`)
	for _, c := range [][2]string{
		{"SELECT sum(length(upper(s || id)))" + joined + " WHERE lower(id || s) LIKE '%0x%'", "4000111"},
		{"SELECT count(*) FILTER (WHERE CASE WHEN id % 4 = 0 THEN s ELSE note END <> '')" + joined, "100"},
		{"SELECT count(DISTINCT s || id % 300)" + joined, "300"},
		{"SELECT sum(list_sum(l || id))::bigint" + joined, "19998080200"},
		{"SELECT min(id), max(length(s)) FROM (SELECT id, s" + joined + " ORDER BY id DESC LIMIT 300) top", "101|100000"},
		{"SELECT substr(t, 100001) FROM (SELECT s || id AS t" + joined + " ORDER BY 1 OFFSET 399) sorted", "99"},
		{"SELECT sum(length(p)) FROM (SELECT lag(s) OVER (ORDER BY id) AS p" + joined + ") w", "39900000"},
		{"SELECT count(*) FROM many WHERE note || id || (SELECT s FROM wide) NOT IN (SELECT id || s" + joined + " WHERE id > 3)", "3"},
		{"CREATE TABLE u AS SELECT id, s" + joined + "; SELECT sum(length(s)), sum(id) FROM u", "40000000|80200"},
		{"UPDATE many SET note = (SELECT s FROM wide) || id; SELECT count(*) FROM many WHERE note LIKE '%x' || id", "400"},
		{"CREATE TABLE f AS SELECT * FROM read_parquet('@dir/flat.parquet'); SELECT count(*) FROM f WHERE s LIKE 'b%'", "50"},
		{"SELECT count(*), sum(length(s[1])) FROM read_parquet('@dir/nested.parquet') WHERE s[1] LIKE 'b%'", "50|20000000"},
		{"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r " +
			"WHERE length(repeat('x', 1000000 + n)) < 1000100) SELECT max(n) FROM r", "100"},
	} {
		for statement := range strings.SplitSeq(strings.ReplaceAll(c[0], "@dir", dir), "; ") {
			if strings.HasPrefix(statement, "CREATE") || strings.HasPrefix(statement, "UPDATE") {
				sqltest.Exec(t, db, statement)
			} else {
				sqltest.Want(t, db, statement, c[1])
			}
			const rows = 40e6
			if peak.Load() == 0 || peak.Load() > rows*3/4 {
				t.Errorf("%s had a peak of %d bytes", statement, peak.Load())
			}
		}
	}
}

func TestAValueIsRefusedBeforeItOutgrowsTheLimit(t *testing.T) {
	db, _ := openTight(t)
	sqltest.Exec(t, db, "CREATE TABLE wide AS SELECT 1 AS k, repeat('x', 1000000) AS s")
	for _, statement := range []string{
		doubling("'x'", "s || s"),
		"SELECT length(repeat(s, 200)) FROM wide",
		"SELECT length(concat(" + strings.Repeat("s, ", 200) + "s)) FROM wide",
		"SELECT cardinality(range(60000000 + k)) FROM wide",
		"SELECT length(string_agg('', repeat('x', 1000000))) FROM generate_series(1, 500)",
		"SELECT try_cast('[' || repeat('1,', 1000000 + k) || '1]' AS int[]) FROM wide",
		"SELECT " + strings.Repeat("s, ", 200) + "k FROM wide",
	} {
		sqltest.Fails(t, db, statement, "53200", "memory_limit")
	}
	sqltest.Want(t, db, "SELECT length(repeat(s, 20)) FROM wide", "20000000")
}

// Each of these would take from minutes to days.
func TestALongCallEndsWithItsStatement(t *testing.T) {
	db, _ := openTight(t)
	sqltest.Exec(t, db, "CREATE TABLE wide AS SELECT repeat('x', 1000000) AS s, to_json(range(100000)) AS j")
	for _, call := range []string{
		"sum(levenshtein(left(s, 9000) || i, repeat('y', 9000))) FROM wide, generate_series(1, 2000) g(i)",
		"repeat(s, 10) ~ '(x|y){1000}(x|z){1000}z' FROM wide",
		"regexp_count(s, 'x.*y|x') FROM wide",
		"regexp_replace(s, 'x.*y|x', '', 'g') FROM wide",
		"repeat(s, 10) LIKE '%' || repeat('x_', 50000) || 'y%' FROM wide",
		"translate(repeat(s, 10), repeat('é', 500000) || 'x', 'y') FROM wide",
		"ltrim(repeat(s, 10), repeat('é', 500000) || 'x') FROM wide",
		"j @> j FROM wide",
		"regexp_count(repeat('x', 1000000), 'x.*y|x')",
	} {
		if err := readAll(t.Context(), db, 50*time.Millisecond, "SELECT "+call); sqltest.Code(err) != "57014" {
			t.Errorf("%s: %v", call, err)
		}
	}
}
