package load_test

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// BenchmarkCancellation cancels statements over 6 million rows at random moments, and reports how
// long it then takes until they have returned and given everything back.
func BenchmarkCancellation(b *testing.B) {
	db := open(b, url.Values{"threads": {"2"}, "temp_dir": {b.TempDir()}, "memory_limit": {"4GB"}})
	sqltest.Exec(b, db, `CREATE TABLE t AS
		SELECT i AS id, i * 2654435761 % 1000000007 AS k, 'text ' || i * 40503 % 6000011 AS s FROM generate_series(1, 6000000) g(i)`)
	for _, statement := range [][2]string{
		{"scan", "SELECT count(*) FROM t WHERE regexp_like(s, '(1|2)+3.*x')"},
		{"aggregate", "SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY s, k) g"},
		{"sort", "SELECT * FROM t ORDER BY s OFFSET 5999999"},
		{"join", "SELECT count(*) FROM t a JOIN t b ON a.s = b.s AND a.k = b.k"},
		{"exploding-join", "SELECT count(*) FROM t a JOIN t b ON a.k + b.k < 0"},
		{"window", "SELECT max(n) FROM (SELECT sum(id) OVER (ORDER BY k ROWS 100000 PRECEDING) AS n FROM t) w"},
		{"recursion", "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"},
		{"write", "CREATE OR REPLACE TABLE u AS SELECT * FROM t"},
		{"sorted-write", "CREATE OR REPLACE TABLE u SORTED BY (s) AS SELECT * FROM t"},
	} {
		b.Run(statement[0], func(b *testing.B) {
			random, within := rand.New(rand.NewPCG(1, 0)), 2*time.Second
			var delays []time.Duration
			for b.Loop() {
				for {
					after := time.Duration(random.Int64N(int64(within)))
					if delay, cancelled := cancelAfter(b, db, statement[1], after); cancelled {
						delays = append(delays, delay)
						break
					}
					within = after + 1
				}
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "worst-ms")
		})
	}
}

// cancelAfter reports false if the statement ends first.
func cancelAfter(b *testing.B, db *sql.DB, statement string, after time.Duration) (delay time.Duration, cancelled bool) {
	deadline := time.Now().Add(after)
	ctx, cancel := context.WithDeadline(b.Context(), deadline)
	defer cancel()
	_, err := db.ExecContext(ctx, statement)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		b.Fatal(err)
	}
	return time.Since(deadline), err != nil
}
