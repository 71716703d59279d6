//go:build trino

package trino_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/conformance/internal/tpc"
	_ "github.com/icebergsql/icebergsql/driver"
	_ "github.com/icebergsql/icebergsql/driver/trino"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// fixture is one catalog, reached with and without the engine, and the server itself.
type fixture struct {
	dsn                   string
	local, remote, server *sql.DB
}

func TestTrino(t *testing.T) {
	postgres, warehouse := peers.StartPostgres(t), "file://"+t.TempDir()
	separator := map[bool]string{true: "&", false: "?"}[strings.Contains(postgres, "?")]
	dsn := postgres + separator + "format_version=2&warehouse=" + warehouse
	f := fixture{local: sqltest.Open(t, dsn)}
	sqltest.Exec(t, f.local, `
		CREATE TABLE v (id int, b boolean, f float, x double, d decimal(20,3), day date, at time, ts timestamp, tz timestamptz,
			s text, u uuid, bin binary, r struct<a int>, l list<int>);
		INSERT INTO v VALUES
			(1, true, 0.1, 'NaN', -12345678901234567.891, '1969-12-31', '01:02:03.000004', '2024-02-29 23:59:59.999999', '2024-07-01 12:00:00+02',
				'it''s ? größe', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', '\x00ff', '{"a":5}', '[1]'),
			(2, false, -2, 1e300, 2, '2024-01-01', '00:00:00', '1960-01-01', '1960-01-01', '', NULL, '', NULL, NULL);
		ALTER TABLE v CREATE TAG two;
		INSERT INTO v (id) VALUES (3), (4);
		DELETE FROM v WHERE id = 4;
		CREATE TABLE three TBLPROPERTIES ('format-version'='3') AS SELECT 1 AS a`)
	engine := startTrino(t, postgres, warehouse)
	f.dsn = dsn + "&engine=" + engine
	f.remote = sqltest.Open(t, f.dsn)
	var err error
	f.server, err = sql.Open("trino", engine)
	must(t, err)
	defer f.server.Close()

	t.Run("values", f.testValues)
	t.Run("local", f.testWhatStaysLocal)
	t.Run("TPC-H", f.testTPCH)
	t.Run("cancel", f.testCancellation)
}

// count returns how many of our queries the server has in a state.
func (f fixture) count(t *testing.T, state string) (n int) {
	t.Helper()
	must(t, f.server.QueryRow(
		"SELECT count(*) FROM system.runtime.queries WHERE source = 'icebergsql' AND state = ? AND query LIKE '% AS t%'", state).Scan(&n))
	return n
}

// agree checks that Trino runs a query to its end, with the rows that we return ourselves.
func (f fixture) agree(t *testing.T, query string, args ...any) {
	t.Helper()
	failed := f.count(t, "FAILED")
	if where := sqltest.Rows(t, f.remote, "EXPLAIN "+query, args...)[0]; !strings.HasPrefix(where, "Runs on Trino") {
		t.Fatalf("%s\n%s", query, where)
	}
	got, want := sqltest.Rows(t, f.remote, query, args...), sqltest.Rows(t, f.local, query, args...)
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("%s:\n got %q\nwant %q", query, got[:min(len(got), 4)], want[:min(len(want), 4)])
	}
	if f.count(t, "FAILED") != failed {
		t.Errorf("%s: Trino refused it, so it ran locally: %q", query, sqltest.Rows(t, f.server,
			"SELECT error_code FROM system.runtime.queries WHERE state = 'FAILED' ORDER BY created DESC LIMIT 1"))
	}
}

func (f fixture) testValues(t *testing.T) {
	f.agree(t, "SELECT id, b, f, x, d, day, at, ts, tz, s, u, bin, r.a FROM v ORDER BY id")
	f.agree(t, "SELECT id FROM v WHERE s = ? OR tz < ? ORDER BY id DESC", "it's ? größe", time.Unix(0, 0))
	f.agree(t, "SELECT id FROM v WHERE x > 5 ORDER BY id")
	f.agree(t, "SELECT id FROM v FOR VERSION AS OF 'two' ORDER BY id")
	f.agree(t, "SELECT id FROM v FOR TIMESTAMP AS OF ? ORDER BY d NULLS FIRST LIMIT 2 OFFSET 1", time.Now())
	f.agree(t, "SELECT avg(d), sum(d) / 7, -7 / min(id + 1), count(DISTINCT s), max(length(s)) FROM v")
	f.agree(t, "SELECT id, rank() OVER (ORDER BY day DESC), sum(id) OVER (ORDER BY id), id NOT IN (SELECT r.a FROM v) FROM v ORDER BY id")
	f.agree(t, "SELECT date_trunc('month', ts), extract(year FROM day), substr(s, 2, 3) || 'x' FROM v UNION ALL VALUES (TIMESTAMP '2000-01-01', 1, 'y') ORDER BY 1")
}

func (f fixture) testWhatStaysLocal(t *testing.T) {
	tx, err := f.remote.Begin()
	must(t, err)
	defer tx.Commit() //nolint:errcheck // it only reads
	for _, c := range []struct {
		db            sqltest.Runner
		query, reason string
	}{
		{f.remote, "SELECT a FROM three", "Trino cannot read"},
		{f.remote, "SELECT x FROM v GROUP BY x ORDER BY x", "comparisons of DOUBLE"},
		{f.remote, "SELECT l FROM v", "type LIST"},
		{f.remote, "SELECT count(*) FROM three", "no data file"},
		{f.remote, "SELECT _pos FROM v", "_pos"},
		{tx, "SELECT id FROM v", "transaction"},
		{sqltest.Open(t, f.dsn+"&engine_min_bytes=1MB"), "SELECT id FROM v", "below engine_min_bytes"},
	} {
		if where := sqltest.Rows(t, c.db, "EXPLAIN "+c.query)[0]; !strings.HasPrefix(where, "Runs locally") || !strings.Contains(where, c.reason) {
			t.Errorf("%s: %s", c.query, where)
		}
		sqltest.Want(t, c.db, c.query, sqltest.Rows(t, f.local, c.query)...)
	}
	// The server is slow to refuse a v3 table, so it is asked once.
	sqltest.Want(t, f.server, `SELECT count(*) FROM system.runtime.queries WHERE source = 'icebergsql' AND query LIKE '%"three" FOR VERSION%'`, "1")
	sqltest.Fails(t, f.remote, "SELECT 1 / (id - 1) FROM v", "22012")
	sqltest.Exec(t, f.remote, "INSERT INTO v (id) SELECT max(id) + 10 FROM v")
	f.agree(t, "SELECT max(id) FROM v")
}

func (f fixture) testTPCH(t *testing.T) {
	suite, err := tpc.Generate("tpch", 1)
	must(t, err)
	must(t, suite.Load(t.Context(), f.local))
	for _, query := range suite.Queries {
		t.Run(fmt.Sprintf("Q%02d", query.Number), func(t *testing.T) { f.agree(t, query.SQL) })
	}
}

func (f fixture) testCancellation(t *testing.T) {
	sqltest.Exec(t, f.local, "CREATE TABLE many AS SELECT i FROM generate_series(1, 1000000) g(i)")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := sqltest.Query(ctx, f.remote, "SELECT sum(a.i % b.i) FROM many a, many b")
		result <- err
	}()
	awaitRunning := func(want int) {
		for deadline := time.Now().Add(time.Minute); f.count(t, "RUNNING") != want; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the server never had %d queries running", want)
			}
		}
	}
	awaitRunning(1)
	cancel()
	sqltest.WantError(t, <-result, "57014")
	awaitRunning(0)
}
