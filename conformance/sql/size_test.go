package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// repeat joins format, given each number from 1 to n, with separator.
func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, separator)
}

// largeQueries return, for a size, a query over the numbers 1 to 10 in t, and its answer.
var largeQueries = []struct {
	name  string
	size  int
	query func(n int) (text string, want int)
}{
	{"in list", 100_000, func(n int) (string, int) {
		return "SELECT count(*) FROM t WHERE n IN (" + repeat(n, "%d", ", ") + ")", 10
	}},
	{"in list of strings", 100_000, func(n int) (string, int) {
		return "SELECT count(*) FROM t WHERE n * 1.0 IN (" + repeat(n, "'%d'", ", ") + ")", 10
	}},
	{"in list of rows", 10_000, func(n int) (string, int) {
		return "SELECT count(*) FROM t WHERE (n, n + 0) IN (" + repeat(n, "(%[1]d, %[1]d)", ", ") + ")", 10
	}},
	{"values", 100_000, func(n int) (string, int) {
		return "SELECT count(DISTINCT column2) FROM (VALUES " + repeat(n, "(%[1]d, 'v%[1]d')", ", ") + ") v", n
	}},
	{"or", 10_000, func(n int) (string, int) {
		return "SELECT count(*) FROM t WHERE " + repeat(n, "n = %[1]d AND n < %[1]d + 1", " OR "), 10
	}},
	{"sum", 10_000, func(n int) (string, int) {
		return "SELECT " + repeat(n, "n * %d", " + ") + " FROM t WHERE n = 1 GROUP BY n", n * (n + 1) / 2
	}},
	{"case", 10_000, func(n int) (string, int) {
		return "SELECT sum(CASE n " + repeat(n, "WHEN %[1]d THEN %[1]d", " ") + " END) FROM t", 55
	}},
	{"columns", 5000, func(n int) (string, int) {
		wide := "(SELECT " + repeat(n, "n + %[1]d AS c%[1]d", ", ") + " FROM t) w"
		return "SELECT count(*) FROM (SELECT DISTINCT " + repeat(n, "w.c%d", ", ") + " FROM " + wide + " GROUP BY " + repeat(n, "c%d", ", ") + ") x", 10
	}},
	{"aggregates", 5000, func(n int) (string, int) {
		return "SELECT greatest(" + repeat(n, "min(n + %d)", ", ") + ") FROM t", n + 1
	}},
	{"unions", 2000, func(n int) (string, int) {
		return "SELECT count(*) FROM (" + repeat(n, "SELECT %d", " UNION ALL ") + ") u", n
	}},
}

func TestLargeQueries(t *testing.T) {
	conn := connect(t, "")
	sqltest.Exec(t, conn, "CREATE TABLE t AS SELECT n FROM generate_series(1, 10) n")
	for _, c := range largeQueries {
		t.Run(c.name, func(t *testing.T) {
			text, want := c.query(c.size)
			if got := cells(t, conn, text); got != fmt.Sprint(want) {
				t.Errorf("got %s, want %d", got, want)
			}
		})
	}
}

// BenchmarkLargeQueries shows that the cost of a term does not grow with their number.
func BenchmarkLargeQueries(b *testing.B) {
	conn := connect(b, "")
	sqltest.Exec(b, conn, "CREATE TABLE t AS SELECT n FROM generate_series(1, 10) n")
	for _, c := range largeQueries {
		for _, size := range []int{c.size / 4, c.size} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				text, _ := c.query(size)
				for b.Loop() {
					cells(b, conn, text)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/term")
			})
		}
	}
}

// BenchmarkLargeWrites shows the same for the columns of a table and the rows of an INSERT.
func BenchmarkLargeWrites(b *testing.B) {
	conn := connect(b, "")
	for _, shape := range [][2]int{{1250, 1}, {5000, 1}, {2, 25_000}, {2, 100_000}} {
		columns, rows := shape[0], shape[1]
		b.Run(fmt.Sprintf("%d columns/%d rows", columns, rows), func(b *testing.B) {
			create := "CREATE OR REPLACE TABLE w (" + repeat(columns, "c%d int", ", ") + ")"
			insert := "INSERT INTO w VALUES " + repeat(rows, "("+strings.Repeat("%[1]d, ", columns-1)+"%[1]d)", ", ")
			for b.Loop() {
				sqltest.Exec(b, conn, create)
				sqltest.Exec(b, conn, insert)
				sqltest.Exec(b, conn, "UPDATE w SET c1 = 0 WHERE c2 = 1")
				if got := cells(b, conn, "SELECT * FROM w WHERE c2 = 1"); strings.Count(got, "1") != columns-1 {
					b.Fatalf("got %.100s", got)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*columns*rows), "ns/term")
		})
	}
}

func TestExplodingQueriesAreRefused(t *testing.T) {
	conn := connect(t, "")
	const depth = 60
	for name, text := range map[string]string{
		"struct": "SELECT 1 FROM " + strings.Repeat("(SELECT named_struct('l', a, 'r', a) AS a FROM ", depth) + "(SELECT 1 AS a) t" + strings.Repeat(") t", depth),
		"cube":   "SELECT 1 FROM (SELECT 1) t (n) GROUP BY CUBE (" + repeat(depth, "n + %d", ", ") + ")",
		"tables": "SELECT 1 FROM " + repeat(1001, "(SELECT 1) t%d", ", "),
	} {
		if _, err := conn.Query(t.Context(), text); sqltest.Code(err) != "54001" {
			t.Errorf("%s: got %v, want SQLSTATE 54001", name, err)
		}
	}
}
