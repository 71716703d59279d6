package sql

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

// chain joins n copies of format with separator. In each, {i} is its number from 1 and {prior} the one before.
func chain(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("{i}", fmt.Sprint(i+1), "{prior}", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, separator)
}

// nest puts innermost in the place of the @ in form, and that in form again, n times in all.
func nest(n int, form, innermost string) string {
	before, after, _ := strings.Cut(form, "@")
	return strings.Repeat(before, n) + innermost + strings.Repeat(after, n)
}

const levels = 40

func openLimited(t *testing.T) answer.Conn {
	conn := connect(t, "memory_limit=256MB")
	sqltest.Exec(t, conn, "CREATE TABLE t AS SELECT n AS a, n AS b FROM generate_series(1, 3) n")
	return conn
}

// wantCheaply checks a query's answer, and that it allocates no more than a plan of its length needs.
func wantCheaply(t *testing.T, conn answer.Conn, query, want string) {
	t.Helper()
	const mostBytes = 128 << 20
	ctx, cancel := context.WithTimeout(tuning.With(t.Context(), tuning.Switches{VerifyPlans: true}), time.Minute)
	defer cancel()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := sqltest.Query(ctx, conn, query)
	runtime.ReadMemStats(&after)
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("%.200s: got %v, %v; want %s", query, got, err, want)
	}
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > mostBytes {
		t.Errorf("%.200s: allocated %d MB", query, bytes>>20)
	}
}

// Each step reads the one before, @, and maps the values 1, 2 and 3 of a to themselves.
var modelSteps = map[string]string{
	"case":      "SELECT CASE WHEN a > 9 THEN a - 1 ELSE a END AS a FROM @ p",
	"sum":       "SELECT a + a - a AS a FROM @ p",
	"filter":    "SELECT CASE WHEN a > 9 THEN a - 1 ELSE a END AS a FROM @ p WHERE a + a > a",
	"join":      "SELECT p.a + t.a - p.a AS a FROM @ p JOIN t ON t.a = p.a + p.a - p.a",
	"left join": "SELECT coalesce(p.a + p.a - p.a, t.a) AS a FROM @ p LEFT JOIN t ON t.a = p.a",
	"group":     "SELECT a + a - a AS a FROM @ p GROUP BY 1",
	"distinct":  "SELECT DISTINCT nullif(a, a + a) AS a FROM @ p",
	"union":     "SELECT a + a - a AS a FROM @ p UNION ALL SELECT a FROM t WHERE a > 9",
	"window":    "SELECT a + a - max(a) OVER (PARTITION BY a) AS a FROM @ p",
	"subquery":  "SELECT (SELECT p.a + p.a - t.a FROM t WHERE t.a = p.a) AS a FROM @ p",
	"struct":    "SELECT s.l + s.r - s.l AS a FROM (SELECT named_struct('l', a, 'r', a) AS s FROM @ p) q",

	"twice in a join":     "SELECT x.a + y.a - x.a AS a FROM @ x JOIN @ y ON x.a = y.a",
	"twice in a union":    "SELECT a + a - a AS a FROM @ x WHERE a < 2 UNION ALL SELECT a * a / a FROM @ y WHERE a >= 2",
	"twice by a subquery": "SELECT a + a - a AS a FROM @ x WHERE a IN (SELECT a FROM @ y)",
}

func TestChainsOfModelsAreAnswered(t *testing.T) {
	for name, step := range modelSteps {
		t.Run(name, func(t *testing.T) {
			conn := openLimited(t)
			last := fmt.Sprintf("c%d", levels)
			stepOver := strings.ReplaceAll(step, "@", "c{prior}")
			with := "WITH c0 AS (SELECT a FROM t)" + chain(levels, ", c{i} AS ("+stepOver+")", "")
			wantCheaply(t, conn, with+" SELECT a FROM "+last+" WHERE a = 1", "1")

			sqltest.Exec(t, conn, "CREATE VIEW c0 AS SELECT a FROM t;"+chain(levels, "CREATE VIEW c{i} AS "+stepOver, ";"))
			wantCheaply(t, conn, "SELECT a FROM "+last+" WHERE a = 1", "1")

			if strings.Count(step, "@") == 1 {
				wantCheaply(t, conn, "SELECT a FROM "+nest(levels, "("+step+")", "t")+" p WHERE a = 1", "1")
			}
		})
	}
}

func TestCorrelatedChainsAreAnswered(t *testing.T) {
	conn := openLimited(t)
	inner := nest(levels, "("+modelSteps["case"]+")", "(SELECT u.a FROM t u WHERE u.b = t.b)")
	wantCheaply(t, conn, "SELECT a FROM t WHERE EXISTS (SELECT 1 FROM "+inner+" p WHERE a = 2)", "2")
	wantCheaply(t, conn, "SELECT t.a FROM t, LATERAL "+inner+" p WHERE p.a = 2", "2")
	wantCheaply(t, conn, "SELECT a FROM t WHERE 2 IN (SELECT a FROM "+inner+" p)", "2")

	twice := chain(levels, ", c{i} AS (SELECT x.a FROM c{prior} x JOIN c{prior} y USING (a))", "")
	wantCheaply(t, conn, fmt.Sprintf("SELECT (WITH c0 AS (SELECT t.a)%s SELECT a FROM c%d) FROM t ORDER BY 1", twice, levels), "1 2 3")
}

func TestNestedFormsThatRepeatAnOperandAreAnswered(t *testing.T) {
	conn := openLimited(t)
	// With b = 1, each form maps 1 to 1.
	for _, form := range []string{
		"(@ IN (b, b + 1, 3))::int",
		"(@ NOT IN (b + 1, b + 2))::int",
		"(@ BETWEEN b AND b + 1)::int",
		"(b BETWEEN SYMMETRIC @ AND b + 1)::int",
		"CASE @ WHEN b + 1 THEN 0 WHEN b + 2 THEN 0 WHEN b THEN 1 END",
		"nullif(@, b + 1)",
		"nullif((@, b), (0, 0)).f1",
		"coalesce(@, b)",
		"greatest(@, b)",
		"(@ IS NOT DISTINCT FROM b)::int",
		"((@, b) <= (b, b))::int",
		"((b, b) >= (@, b))::int",
		"((@, b) IN ((0, 0), (b, b)))::int",
		"((b, b) = ({'x': @, 'y': b}))::int",
		"(@ >= ALL (ARRAY[b, b - 1]))::int",
		"(@ <> 1.5)::int",
		"(@ IN (SELECT 1))::int",
		"((@, b) <= ANY (SELECT 1, 1))::int",
		"CASE @ WHEN b + 1 THEN (SELECT a FROM t) WHEN b THEN 1 END",
		"(SELECT (@ BETWEEN 1 AND 2)::int)",
		"nullif((SELECT @), 0)",
		"({'l': @, 'r': b}).l",
	} {
		wantCheaply(t, conn, "SELECT "+nest(levels, form, "a")+" FROM t WHERE b = 1", "1")
		wantCheaply(t, conn, "SELECT a FROM t WHERE b = 1 AND "+nest(levels, form, "a")+" = 1", "1")
	}
}

func TestPlansThatOutgrowTheMemoryLimitAreRefused(t *testing.T) {
	conn := openLimited(t)
	for name, query := range map[string]string{
		"stars":   "SELECT 1 FROM " + nest(levels, "(SELECT *, * FROM @ p)", "t") + " p",
		"carried": "SELECT " + chain(2000, "(SELECT b FROM t u WHERE u.a = t.a + {i})", ", ") + " FROM t",
		"rollup":  "SELECT 1 FROM t GROUP BY ROLLUP (" + chain(4000, "a + {i}", ", ") + ")",
	} {
		if _, err := conn.Query(t.Context(), query); sqltest.Code(err) != "53200" {
			t.Errorf("%s: got %v, want SQLSTATE 53200", name, err)
		}
	}
}

func TestManyWindowsKeepTheirRows(t *testing.T) {
	conn := openLimited(t)
	windows := chain(levels, "sum(a) OVER (ORDER BY a * {i} DESC)", " + ")
	want := fmt.Sprint(6*levels+1, 5*levels+2, 3*levels+3)
	wantCheaply(t, conn, "SELECT "+windows+" + a FROM t ORDER BY a", want)
}
