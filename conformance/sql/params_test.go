package sql

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// cells returns the cells of a query's result, with spaces between them.
func cells(t testing.TB, conn sqltest.Runner, text string, args ...any) string {
	t.Helper()
	return strings.ReplaceAll(strings.Join(sqltest.Rows(t, conn, text, args...), " "), "|", " ")
}

func TestParametersCompareExactly(t *testing.T) {
	conn := connect(t, "timezone=America/New_York")
	sqltest.Exec(t, conn, `CREATE TABLE t (id int, big bigint, price decimal(6,2), single float, day date, wall timestamp,
		at timestamptz, fine timestamp_ns, key uuid, name text, on_sale boolean)`)
	noon := time.Date(2024, 3, 10, 12, 0, 0, 123456789, time.UTC)
	tokyo := time.FixedZone("", 9*60*60)
	const key = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
	sqltest.Exec(t, conn, `INSERT INTO t VALUES (1, $1, 19.99, 0.1, $2, $3, $3, $3, $4, '{"a":1}', true)`,
		int64(1<<53+1), time.Date(2024, 3, 10, 0, 0, 0, 0, tokyo), noon, key)
	sqltest.Exec(t, conn, `INSERT INTO t VALUES (2, 9007199254740992, 20, 0.5, '2024-03-11', '2024-03-11', '2024-03-11', '2024-03-11', NULL, 'b', false)`)
	sqltest.Exec(t, conn, `INSERT INTO t (id) VALUES (NULL)`)

	for _, c := range []struct {
		condition string
		value     any
		want      string
	}{
		{"id = ?", int64(1<<32 + 1), ""},
		{"id <> ?", int64(1<<32 + 1), "1 2"},
		{"id < ?", uint64(math.MaxUint64), "1 2"},
		{"id > ?", math.MinInt64, "1 2"},
		{"id >= ?", 1.5, "2"},
		{"NOT id = ?", 1.5, "1 2"},
		{"id < ?", math.NaN(), "1 2"},
		{"id = ?", "2", "2"},
		{"id = ?", nil, ""},
		{"big = ?", float64(1 << 53), "2"},
		{"big > ?", float64(1 << 53), "1"},
		{"price = ?", 19.99, "1"},
		{"price > ?", 19.994, "2"},
		{"price = ?", "19.994", ""},
		{"price = ?", []byte("19.990"), "1"},
		{"price < ?", int64(1e15), "1 2"},
		{"single = ?", float64(float32(0.1)), "1"},
		{"single > ?", 0.1, "1 2"},
		{"day = ?", time.Date(2024, 3, 10, 0, 0, 0, 0, tokyo), "1"},
		{"day = ?", time.Date(2024, 3, 11, 0, 0, 0, 0, time.UTC), "2"},
		{"day > ?", "2024-03-10", "2"},
		{"wall = ?", noon, "1"},
		{"wall = ?", noon.In(tokyo), "1"},
		{"at = ?", noon.In(tokyo), "1"},
		{"at = ?", "2024-03-10 08:00:00.123456", "1"},
		{"fine = ?", noon, "1"},
		{"fine > ?", noon.Add(-1), "1 2"},
		{"fine < ?", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), "1 2"},
		{"key = ?", key, "1"},
		{"name = ?", json.RawMessage(`{"a":1}`), "1"},
		{"on_sale = ?", true, "1"},
		{"id = ANY(?)", []int64{2, 1 << 40}, "2"},
		{"id = ANY(?)", []float64{1, 1.5}, "1"},
		{"id = ANY(?)", "{1,3}", "1"},
		{"id = ANY(?)", []int{}, ""},
		{"id <> ALL(?)", []int{}, "1 2 NULL"},
		{"id IN (?)", []int{1, 2}, "1 2"},
		{"key = ANY(?)", []string{key}, "1"},
		{"wall = ANY(?)", []time.Time{noon, noon.Add(time.Hour)}, "1"},
		{"name LIKE ANY(?)", []string{"b%", "c%"}, "2"},
	} {
		if got := cells(t, conn, "SELECT id FROM t WHERE "+c.condition+" ORDER BY id", c.value); got != c.want {
			t.Errorf("%s with %v: got %q, want %q", c.condition, c.value, got, c.want)
		}
	}
}

func TestParametersLeaveColumnsUncast(t *testing.T) {
	conn := connect(t, "")
	sqltest.Exec(t, conn, `CREATE TABLE t (n int, price decimal(6,2), single float, day date, wall timestamp)`)
	now := time.Now()
	plan := cells(t, conn, `EXPLAIN SELECT 1 FROM t WHERE n < ? AND price >= ? AND single > ? AND day < ? AND wall > ?`, 1.5, 0.125, 0.1, now, now)
	if !strings.Contains(plan, "n <= 1") || strings.Contains(plan, "CAST") {
		t.Errorf("the plan casts a column: %s", plan)
	}
}

func TestParameterStyles(t *testing.T) {
	conn := connect(t, "")
	for _, c := range []struct {
		text string
		args []any
		want string
	}{
		{"SELECT ? - ?", []any{5, 3}, "2"},
		{"SELECT $2 - $1, $2", []any{5, 3}, "-2 3"},
		{"SELECT :a - @b, :a", []any{sql.Named("b", 3), sql.Named("a", 5)}, "2 5"},
		{"SELECT ? - :b", []any{5, sql.Named("b", 3)}, "2"},
		{"SELECT ?", []any{"'; DROP TABLE t; --"}, "'; DROP TABLE t; --"},
		{"SELECT n FROM generate_series(1, ?) n ORDER BY ?, n DESC LIMIT ? OFFSET ?", []any{9, 1, 2, 1}, "8 7"},
		{"SELECT n / $1, count(*) FROM generate_series(1, 3) n GROUP BY n / $1 ORDER BY 1", []any{2}, "0 1 1 2"},
		{"SELECT DATE '2024-01-01' + INTERVAL ? DAY", []any{2}, "2024-01-03T00:00:00Z"},
	} {
		if got := cells(t, conn, c.text, c.args...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTimeTravel(t *testing.T) {
	conn := connect(t, "")
	sqltest.Exec(t, conn, `CREATE TABLE t AS SELECT 1 AS n`)
	first := cells(t, conn, `SELECT snapshot_id FROM "t$snapshots"`)
	time.Sleep(2 * time.Millisecond) // snapshots are stamped in milliseconds
	between := time.Now()
	time.Sleep(2 * time.Millisecond)
	sqltest.Exec(t, conn, `INSERT INTO t VALUES (2)`)
	for text, args := range map[string][]any{
		"t FOR VERSION AS OF " + first: nil,
		"t AT (VERSION => ?::bigint)":  {first},
		"t FOR TIMESTAMP AS OF ? old":  {between},
		"t FOR TIMESTAMP AS OF TIMESTAMP '" + between.UTC().Format("2006-01-02 15:04:05.000") + "' x JOIN t FOR VERSION AS OF ? USING (n)": {"main"},
	} {
		if got := cells(t, conn, "SELECT n FROM "+text, args...); got != "1" {
			t.Errorf("%s: got %q, want 1", text, got)
		}
	}
}

func TestErrorsPointAtTheirCause(t *testing.T) {
	conn := connect(t, "")
	sqltest.Exec(t, conn, `CREATE TABLE t (a int, b int)`)
	for _, marked := range []string{
		"SELECT a,\n  ^c FROM t",
		"SELECT t.^c FROM t",
		"SELECT * FROM t JOIN ^u ON true",
		"SELECT sum(b), 1 + ^b FROM t GROUP BY a",
		"SELECT 'é', ^lowr('x')",
		"SELECT a FROM t WHERE a ^= 'x'",
		"SELECT a FROM t ORDER BY ^3",
	} {
		before, after, _ := strings.Cut(marked, "^")
		lines := strings.Split(before, "\n")
		_, err := conn.Query(t.Context(), before+after)
		var failure *driver.Error
		if !errors.As(err, &failure) || failure.Line != len(lines) || failure.Column != len([]rune(lines[len(lines)-1]))+1 {
			t.Errorf("%q: got %v", marked, err)
		}
	}
}
