package lookup

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

// afresh is a context whose statements use no template, like those under any other switch.
func afresh(t *testing.T) context.Context {
	return tuning.With(t.Context(), tuning.Switches{VerifyPlans: true})
}

var parameterValues = []any{
	nil, true, false, 0, 1, 2, 3, -1, 7, math.MaxInt32 + 1, math.MaxInt64, math.MinInt64,
	1.0, 1.5, 2.25, math.Copysign(0, -1), math.NaN(), math.Inf(1), float32(0.1),
	"", "1", " 2 ", "1.5", "1.005", "n1", "n%", "N2", "far too long a name", "\xff", "true",
	"2024-01-02", "2024-01-02 03:04:05+02", `{"a": 1}`,
	[]byte("n1"), []byte("2"), []byte{0xff}, []byte{},
	time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(2024, 1, 2, 23, 30, 0, 1500, time.FixedZone("", -7200)),
	[]int64{}, []int64{2}, []int64{1, 3}, []string{"n1", "2"},
}

var reusedStatements = []string{
	"SELECT * FROM t WHERE {c} = ?",
	"SELECT id FROM t WHERE ? < {c} AND {c} <> ? ORDER BY id DESC LIMIT 2",
	"SELECT id FROM t WHERE {c} IN (?)",
	"SELECT id FROM t WHERE NOT ({c} IN (?, ?) OR {c} IS NOT DISTINCT FROM ?)",
	"SELECT id, ? FROM t WHERE {c} BETWEEN ? AND ? OR ?",
	"SELECT id FROM t WHERE name LIKE ? LIMIT ? OFFSET ?",
	"SELECT id FROM t WHERE id <> ? AND 6 / (id - ?) > 1",
	"SELECT id FROM t WHERE date_trunc('day', at) = ? OR home.city = ?",
	"SELECT count(*) FROM t WHERE {c} >= ?",
	"SELECT name, sum(id) FROM t WHERE {c} <= ? GROUP BY name HAVING count(*) >= ? ORDER BY 1",
	"SELECT * FROM v WHERE inverse > ? AND id > ?",
	"SELECT * FROM (SELECT id, ? AS p FROM t WHERE {c} > ?) s WHERE id = ?",
	"SELECT id FROM t WHERE id IN (SELECT id + 1 FROM t WHERE {c} = ?)",
	"INSERT INTO t (id, {c}) VALUES (9, ?) RETURNING *",
	"INSERT INTO t (id, name) VALUES (?, ?), (? + 10, upper(?)) RETURNING *",
	"INSERT INTO t (id, name) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name, price = t.price + ? RETURNING *",
	"INSERT INTO t (id, {c}) SELECT id + 10, ? FROM t WHERE id < ? RETURNING *",
	"UPDATE t SET {c} = ? WHERE id = ? RETURNING *",
	"UPDATE t SET price = price * ?, name = coalesce(?, name) WHERE {c} > ? RETURNING id, price, name, ?",
	"DELETE FROM t WHERE {c} = ? RETURNING id",
}

// outcome runs a statement in a transaction that it rolls back.
func outcome(ctx context.Context, t *testing.T, db *sql.DB, statement string, args []any) (rows []string, failure string) {
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	if rows, err = sqltest.Query(ctx, tx, statement, args...); err != nil {
		failure = sqltest.Code(err) + " " + err.Error()
	}
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
	return rows, failure
}

func TestAReusedPlanAnswersAsAFreshOneForAnyParameters(t *testing.T) {
	db, random := sqltest.Open(t, newDSN(t, "")), rand.New(rand.NewPCG(3, 4))
	sqltest.Exec(t, db, `CREATE TABLE t (
			id int PRIMARY KEY, name varchar(8), price decimal(6, 2) CHECK (price < 100), ratio float, flag boolean DEFAULT (1 < 2),
			day date, at timestamptz, data bytea, doc jsonb, home struct(city text));
		INSERT INTO t SELECT i, 'n' || i, i * 0.75, i / 10.0, i % 2 = 0, DATE '2024-01-01' + i::int,
			TIMESTAMPTZ '2024-01-01 00:00:00Z' + i * INTERVAL '12 hours', ('n' || i)::bytea, '{"a":' || i || '}', {'city': 'n' || i}
		FROM range(4) r(i);
		INSERT INTO t (id) VALUES (7);
		CREATE VIEW v AS SELECT id, 6 / id AS inverse FROM t WHERE id <> 0`)
	columns := []string{"name", "price", "ratio", "flag", "day", "at", "data", "doc", "id"}
	answered, failed := 0, 0
	for _, form := range reusedStatements {
		for range 4 {
			statement := strings.ReplaceAll(form, "{c}", columns[random.IntN(len(columns))])
			args := slices.Repeat([]any{1}, strings.Count(statement, "?"))
			for range 25 {
				// One value changes at a time, and only a change that works is kept, so that most runs get far.
				tried := slices.Clone(args)
				tried[random.IntN(len(tried))] = parameterValues[random.IntN(len(parameterValues))]
				want, wantFailure := outcome(afresh(t), t, db, statement, tried)
				got, failure := outcome(t.Context(), t, db, statement, tried)
				if !slices.Equal(got, want) || failure != wantFailure {
					t.Fatalf("%s with %#v:\n got %q, %s\nwant %q, %s", statement, tried, got, failure, want, wantFailure)
				}
				if failure == "" {
					args, answered = tried, answered+min(len(got), 1)
				} else if failed++; answered == 0 || random.IntN(4) == 0 {
					args = tried
				}
			}
		}
	}
	if answered < 100 || failed < 100 {
		t.Errorf("only %d runs had rows and %d failed", answered, failed)
	}
}

// settle runs a statement until its plan is kept, and checks its last rows.
func settle(t *testing.T, db sqltest.Runner, statement string, arg any, want ...string) {
	t.Helper()
	for range 4 {
		if got := sqltest.Rows(t, db, statement, arg); !slices.Equal(got, want) {
			t.Fatalf("%s:\n got %q\nwant %q", statement, got, want)
		}
	}
}

func TestAReusedPlanSeesWhatAnotherProcessChanges(t *testing.T) {
	dir := t.TempDir()
	db, other := sqltest.Open(t, dir), sqltest.Open(t, dir)
	const query, viaView = "SELECT * FROM t WHERE id = ?", "SELECT * FROM v WHERE id = ?"
	for _, step := range []struct{ change, want, wantOfView string }{
		{"CREATE TABLE t (id int PRIMARY KEY, a text); INSERT INTO t VALUES (1, 'x'); CREATE VIEW v AS SELECT id, a FROM t", "1|x", "1|x"},
		{"UPDATE t SET a = 'y'", "1|y", "1|y"},
		{"ALTER TABLE t ADD COLUMN b text DEFAULT 'z'", "1|y|z", "1|y"},
		{"ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a", "1|y|z", "1|z"},
		{"ALTER TABLE t DROP COLUMN a; ALTER TABLE t ADD COLUMN a text", "1|y|NULL", "1|NULL"},
		{"CREATE OR REPLACE VIEW v AS SELECT id, upper(c) AS a FROM t", "1|y|NULL", "1|Y"},
		{"DROP TABLE t; CREATE TABLE t (c text, id bigint); INSERT INTO t VALUES ('w', 1)", "w|1", "1|W"},
		{"DROP TABLE t; CREATE VIEW t AS SELECT 'u' AS c, 1 AS id", "u|1", "1|U"},
	} {
		sqltest.Exec(t, other, step.change)
		settle(t, db, query, 1, step.want)
		settle(t, db, viaView, 1, step.wantOfView)
	}
	sqltest.Exec(t, other, "DROP VIEW t")
	_, err := db.Exec(query, 1)
	sqltest.WantError(t, err, "42P01")
}

func TestAReusedPlanKeepsToNewConstraintsAndDefaults(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	const insert, grouped = "INSERT INTO t (id) VALUES (?) RETURNING n", "SELECT n FROM k WHERE id = ? GROUP BY id"
	sqltest.Exec(t, db, "CREATE TABLE t (id int, n int DEFAULT 1)")
	settle(t, db, insert, 1, "1")
	sqltest.Exec(t, db, "ALTER TABLE t ALTER n SET DEFAULT 2")
	settle(t, db, insert, 1, "2")
	sqltest.Exec(t, db, "ALTER TABLE t ADD CHECK (id < 5)")
	_, err := db.Exec(insert, 5)
	sqltest.WantError(t, err, "23514")
	settle(t, db, insert, 2, "2")
	sqltest.Exec(t, db, "TRUNCATE t; ALTER TABLE t ADD UNIQUE (id); INSERT INTO t VALUES (2, 0)")
	_, err = db.Exec(insert, 2)
	sqltest.WantError(t, err, "23505")

	sqltest.Exec(t, db, "CREATE TABLE k (id int CONSTRAINT pk PRIMARY KEY, n int); INSERT INTO k VALUES (1, 5)")
	settle(t, db, grouped, 1, "5")
	sqltest.Exec(t, db, "ALTER TABLE k DROP CONSTRAINT pk")
	_, err = db.Exec(grouped, 1)
	sqltest.WantError(t, err, "42803")
}

func TestAReusedPlanFollowsSettingsAndTheClock(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, `CREATE TABLE t (id int, at timestamptz DEFAULT now()); INSERT INTO t VALUES (1, NULL);
		CREATE SCHEMA other; CREATE TABLE other.t (id int, at timestamptz); INSERT INTO other.t VALUES (1, NULL), (1, NULL)`)
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const query = "SELECT extract(hour FROM TIMESTAMPTZ '2024-01-01 00:00:00Z') FROM t WHERE id = ?"
	settle(t, conn, query, 1, "0")
	sqltest.Exec(t, conn, "SET TIME ZONE 'Asia/Tokyo'")
	settle(t, conn, query, 1, "9")
	sqltest.Exec(t, conn, "USE other")
	settle(t, conn, query, 1, "9", "9")

	for _, statement := range []string{
		"SELECT now() FROM t WHERE id = ? LIMIT 1",
		"UPDATE t SET at = now() WHERE id = ? RETURNING at",
		"INSERT INTO t (id) VALUES (? + 1) RETURNING at",
		"INSERT INTO t VALUES (? + 1, current_timestamp) RETURNING at",
		"SELECT random() FROM t WHERE id = ?",
	} {
		seen := map[string]bool{}
		for range 5 {
			seen[fmt.Sprint(sqltest.Rows(t, db, statement, 1))] = true
			time.Sleep(time.Millisecond)
		}
		if len(seen) != 5 {
			t.Errorf("%s gave only %v", statement, seen)
		}
	}
}

func TestAPlanIsReused(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, "CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0)); INSERT INTO t VALUES (1, 1)")
	for _, statement := range []string{
		"SELECT * FROM t WHERE id = ?", "SELECT count(*) FROM t WHERE id = ?", "SELECT n FROM t WHERE id = ? FOR UPDATE",
		"INSERT INTO t VALUES (?, 1) ON CONFLICT DO NOTHING", "UPDATE t SET n = 2 WHERE id = -?", "DELETE FROM t WHERE id = -?",
	} {
		allocations := func() float64 {
			return testing.AllocsPerRun(20, func() {
				if _, err := db.Exec(statement, 1); err != nil {
					t.Fatal(err)
				}
			})
		}
		// A comment makes a text too long for its plan to be kept.
		reused := allocations()
		statement += " -- " + strings.Repeat("x", 10_000)
		if fresh := allocations(); reused > fresh-50 {
			t.Errorf("%.60s allocates %v times, and %v when it is planned afresh", statement, reused, fresh)
		}
	}
}
