//go:build unix

package sql

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// growing is a statement with n parts, over a table t whose id and v are 1 to 3. In the formats, {i} is a part's number.
type growing struct {
	name                        string
	n                           int
	head, part, separator, tail string
	columnsOfW                  bool // it changes a table w that has a column c{i} for each part
}

const (
	selectAll = "SELECT "
	fromT     = " FROM t"
	withC0    = "WITH c0 AS (SELECT * FROM t)"
	alterW    = "ALTER TABLE w "
)

var growingStatements = []growing{
	{name: "chain of joins", n: 60, head: "SELECT count(*) FROM t t0", part: " JOIN t t{i} ON t{i}.id = t{prior}.id"},
	{name: "star of joins", n: 60, head: "SELECT count(*) FROM t t0", part: " JOIN t t{i} ON t{i}.id = t0.id", tail: " WHERE t0.id = 1"},
	{name: "joins on two columns", n: 60, head: "SELECT count(*) FROM t t0", part: " JOIN t t{i} ON t{i}.id = t{prior}.v"},
	{name: "joins with USING", n: 60, head: "SELECT count(*) FROM t t0", part: " JOIN t t{i} USING (id)"},
	{name: "left joins", n: 30, head: "SELECT count(*) FROM t t0", part: " LEFT JOIN t t{i} ON t{i}.id = t{prior}.id"},
	{name: "star of left joins", n: 30, head: "SELECT count(*) FROM t t0", part: " LEFT JOIN t t{i} ON t{i}.id = t0.id"},
	{name: "left joins that are all read", n: 30, head: "SELECT * FROM t t0", part: " LEFT JOIN t t{i} ON t{i}.id = t0.id"},
	{name: "different windows", n: 50, head: selectAll, part: "sum(v) OVER (ORDER BY id + {i})", separator: ", ", tail: fromT},
	{
		name: "different partitions", n: 50, head: selectAll,
		part: "rank() OVER (PARTITION BY id % {i} ORDER BY v)", separator: ", ", tail: fromT,
	},
	{name: "calls of one window", n: 50, head: selectAll, part: "sum(v + {i}) OVER (ORDER BY id)", separator: ", ", tail: fromT},
	{name: "UNION ALL", n: 100, part: "SELECT id + {i} FROM t", separator: " UNION ALL "},
	{name: "UNION", n: 100, part: "SELECT id + {i} FROM t", separator: " UNION "},
	{name: "EXCEPT", n: 100, part: "SELECT id + {i} FROM t", separator: " EXCEPT "},
	{
		name: "chain of CTEs", n: 100, head: withC0,
		part: ", c{i} AS (SELECT id, v + 1 AS v FROM c{prior} WHERE v > 0)", tail: " SELECT * FROM c{n}",
	},
	{
		name: "CTEs that are read twice", n: 50, head: withC0,
		part: ", c{i} AS (SELECT a.id, b.v FROM c{prior} a JOIN c{prior} b ON a.id = b.id)", tail: " SELECT * FROM c{n}",
	},
	{name: "scalar subqueries", n: 30, head: selectAll, part: "(SELECT max(v) + {i} FROM t)", separator: ", ", tail: fromT},
	{
		name: "correlated subqueries", n: 30, head: selectAll,
		part: "(SELECT max(v + {i}) FROM t u WHERE u.id = t.id)", separator: ", ", tail: fromT,
	},
	{
		name: "EXISTS", n: 30, head: "SELECT id FROM t WHERE ",
		part: "EXISTS (SELECT 1 FROM t u WHERE u.id = t.id AND v > -{i})", separator: " AND ",
	},
	{name: "aggregates", n: 100, head: selectAll, part: "sum(v + {i})", separator: ", ", tail: " FROM t GROUP BY id"},
	{name: "distinct aggregates", n: 100, head: selectAll, part: "count(DISTINCT v + {i})", separator: ", ", tail: " FROM t GROUP BY id"},
	{name: "CASE arms", n: 500, head: "SELECT CASE", part: " WHEN v = {i} + id THEN {i}", tail: " END FROM t"},
	{name: "select list", n: 500, head: selectAll, part: "v + {i} AS c{i}", separator: ", ", tail: " FROM t ORDER BY id"},
	{
		name: "MERGE clauses", n: 50, head: "MERGE INTO w USING t ON w.id = t.id",
		part: " WHEN MATCHED AND t.v = {i} THEN UPDATE SET id = t.v + {i}",
	},
	{name: "ADD COLUMN", n: 100, head: alterW, part: "ADD COLUMN c{i} int", separator: ", "},
	{name: "ADD COLUMN with declarations", n: 100, head: alterW, part: "ADD COLUMN c{i} varchar(9) DEFAULT 'x'", separator: ", "},
	{name: "DROP COLUMN", n: 100, head: alterW, part: "DROP COLUMN c{i}", separator: ", ", columnsOfW: true},
	{name: "RENAME COLUMN", n: 100, head: alterW, part: "RENAME COLUMN c{i} TO d{i}", separator: ", ", columnsOfW: true},
	{name: "ALTER COLUMN", n: 100, head: alterW, part: "ALTER COLUMN c{i} TYPE bigint", separator: ", ", columnsOfW: true},
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cost returns the processor time of parsing, planning and running the statement with n parts.
func (g growing) cost(b *testing.B, conn answer.Conn, n int) time.Duration {
	create := "CREATE TABLE w (id int)"
	if g.columnsOfW {
		create = "CREATE TABLE w (id int, " + chain(n, "c{i} int", ", ") + ")"
	}
	sqltest.Exec(b, conn, "DROP TABLE IF EXISTS w; "+create+"; INSERT INTO w (id) VALUES (1)")
	text := g.head + chain(n, g.part, g.separator) + strings.ReplaceAll(g.tail, "{n}", fmt.Sprint(n))
	text += fmt.Sprint(" -- ", time.Now().UnixNano()) // no cache knows it
	start := processorTime(b)
	sqltest.Rows(b, conn, text)
	return processorTime(b) - start
}

// walks are the steps of a recursive query r along a table of links, in which next is id + 1.
var walks = []struct {
	name string
	rows int
	step string
}{
	{"recursive walk", 5000, "SELECT next FROM r JOIN links USING (id)"},
	{"recursive walk by two joins", 5000, "SELECT b.next FROM r JOIN links a USING (id) JOIN links b ON b.name = a.name"},
	{"recursive walk by IN", 900, "SELECT next FROM links WHERE id IN (SELECT id FROM r)"},
}

func walkCost(b *testing.B, conn answer.Conn, step string, rows int) time.Duration {
	sqltest.Exec(b, conn, fmt.Sprintf(
		"CREATE OR REPLACE TABLE links AS SELECT n AS id, n + 1 AS next, 'link ' || n AS name FROM generate_series(1, %d) n", rows))
	start := processorTime(b)
	sqltest.Want(b, conn, "WITH RECURSIVE r(id) AS (SELECT 1::bigint UNION ALL "+step+") SELECT max(id) FROM r", fmt.Sprint(rows+1))
	return processorTime(b) - start
}

func reportGrowth(b *testing.B, n int, cost func(n int) time.Duration) {
	var small, large time.Duration
	for b.Loop() {
		for range 10 {
			small += cost(n)
		}
		large += cost(10 * n)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.Seconds()*100/float64(b.N), "cpu-ms/small")
	b.ReportMetric(large.Seconds()*1000/float64(b.N), "cpu-ms/large")
	b.ReportMetric(10*large.Seconds()/small.Seconds(), "times")
}

// BenchmarkGrowth reports how many times as much a statement costs at ten times the size. Ten is linear.
func BenchmarkGrowth(b *testing.B) {
	for _, g := range growingStatements {
		b.Run(g.name, func(b *testing.B) {
			conn := connect(b, "")
			sqltest.Exec(b, conn, "CREATE TABLE t AS SELECT n AS id, n AS v FROM generate_series(1, 3) n")
			reportGrowth(b, g.n, func(n int) time.Duration { return g.cost(b, conn, n) })
		})
	}
	for _, walk := range walks {
		b.Run(walk.name, func(b *testing.B) {
			conn := connect(b, "")
			reportGrowth(b, walk.rows, func(rows int) time.Duration { return walkCost(b, conn, walk.step, rows) })
		})
	}
}
