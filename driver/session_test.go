package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const endless = "generate_series(1, 1000000000000) g(i)"

func TestErrorsHaveAPlaceAndASuggestion(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, "CREATE TABLE orders (amount int); INSERT INTO orders VALUES (0)")
	for query, want := range map[string]driver.Error{
		"SELECT\n  amuont FROM orders":     {Code: "42703", Message: `"amount"`, Line: 2, Column: 3},
		"SELECT 1 FROM ordrs":              {Code: "42P01", Message: "orders", Line: 1, Column: 15},
		"SELECT lowr('a')":                 {Code: "42883", Message: `"lower"`, Line: 1, Column: 8},
		"SELECT 1;\nSELECT 1 +":            {Code: "42601", Line: 2, Column: 11},
		"SELECT 1 / amount FROM orders":    {Code: "22012", Line: 1, Column: 10},
		"SELECT * FROM iceberg_scn('x/y')": {Code: "42883", Message: `"iceberg_scan"`, Line: 1, Column: 15},
	} {
		_, err := db.Exec(query)
		sqltest.WantError(t, err, want.Code, want.Message)
		if got, ok := errors.AsType[*driver.Error](err); !ok || got.Line != want.Line || got.Column != want.Column {
			t.Errorf("%q: got %v, want line %d, column %d", query, err, want.Line, want.Column)
		}
	}
}

func TestScriptStopsAtItsFirstError(t *testing.T) {
	db := open(t, "")
	if affected := sqltest.Exec(t, db, "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2); DELETE FROM t WHERE a = 2;"); affected != 3 {
		t.Errorf("%d rows affected, want 3", affected)
	}
	conn := connection(t, db)
	sqltest.Fails(t, conn, "INSERT INTO t VALUES (3); BEGIN; INSERT INTO t VALUES (4); SELECT 1/0; COMMIT; INSERT INTO t VALUES (5)", "22012")
	sqltest.Want(t, conn, "SELECT a FROM t", "1", "3")
	sqltest.Want(t, conn, "-- nothing")
}

func TestClosingRowsStopsTheWork(t *testing.T) {
	db := open(t, "threads=4")
	must(t, db.Ping())
	before := goleak.IgnoreCurrent()
	rows, err := db.Query("SELECT i FROM " + endless)
	must(t, err)
	for range 50_000 {
		if !rows.Next() {
			t.Fatal(rows.Err())
		}
	}
	must(t, rows.Close())
	goleak.VerifyNone(t, before)
}

func TestCancellingStopsTheWork(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, "CREATE TABLE t (i bigint)")
	for _, statement := range []string{
		"SELECT sum(i) FROM " + endless,
		"SELECT i FROM " + endless + " WHERE i % 2 = 3",
		"SELECT i FROM " + endless + " ORDER BY i DESC",
		"INSERT INTO t SELECT i FROM " + endless,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := db.ExecContext(ctx, statement)
		cancel()
		if sqltest.WantError(t, err, "57014"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v does not wrap the context's error", statement, err)
		}
	}
	sqltest.Want(t, db, "SELECT count(*) FROM t", "0")
	sqltest.Fails(t, db, "SET statement_timeout = 20; SELECT sum(i) FROM "+endless, "57014")
}

func TestSettingsLastUntilThePoolTakesTheConnectionBack(t *testing.T) {
	db := open(t, "")
	db.SetMaxOpenConns(1)
	conn := connection(t, db)
	sqltest.Exec(t, conn, "CREATE NAMESPACE sales; USE SALES; SET TIME ZONE 'Asia/Tokyo'; CREATE TABLE t (a int)")
	const query = "SELECT current_schema(), TIMESTAMPTZ '2024-01-01 00:00:00+00'"
	sqltest.Want(t, conn, query, "sales|2024-01-01T09:00:00+09:00")
	sqltest.Want(t, conn, "SHOW timezone", "Asia/Tokyo")
	sqltest.Fails(t, conn, "SET timezoen = 'UTC'", "42704", `"timezone"`)
	sqltest.Fails(t, conn, "SET client_encoding = 'LATIN1'", "22023", "UTF8")
	sqltest.Fails(t, conn, "USE nowhere", "3F000")
	must(t, conn.Close())
	sqltest.Want(t, db, query, "default|2024-01-01T00:00:00Z")
	for _, name := range []string{"sales.t", `"sales.t"`, "iceberg_catalog.sales.T", "`SALES`.`t`"} {
		sqltest.Want(t, db, "SELECT count(*) FROM "+name, "0")
	}
}

func TestReadOnlyBlocksEveryWrite(t *testing.T) {
	dsn := newDSN()
	sqltest.Exec(t, sqltest.Open(t, dsn), "CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT 1 AS a; CREATE NAMESPACE n")
	writes := []string{
		"INSERT INTO t VALUES (2)", "UPDATE t SET a = 2", "DELETE FROM t", "TRUNCATE t", "INSERT OVERWRITE t VALUES (1)",
		"MERGE INTO t USING v ON t.a = v.a WHEN MATCHED THEN DELETE", "EXPLAIN ANALYZE DELETE FROM t", "ANALYZE t",
		"CREATE TABLE u (a int)", "CREATE TABLE u AS SELECT 1 AS a", "DROP TABLE t", "DROP TABLE t PURGE", "CREATE INDEX i ON t (a)",
		"ALTER TABLE t ADD COLUMN b int", "ALTER TABLE t RENAME TO u", "ALTER TABLE t CREATE TAG x", "COMMENT ON TABLE t IS 'x'",
		"CREATE VIEW w AS SELECT 1 AS a", "DROP VIEW v", "CREATE NAMESPACE m", "DROP NAMESPACE n", "ALTER NAMESPACE n SET PROPERTIES ('a'='b')",
		"CALL rewrite_data_files('t')", "CALL rewrite_manifests('t')", "CALL expire_snapshots('t')", "CALL remove_orphan_files('t')",
	}
	readOnly := sqltest.Open(t, dsn+"?read_only=true")
	tx := begin(t, sqltest.Open(t, dsn), &sql.TxOptions{ReadOnly: true})
	for _, db := range []sqltest.Runner{readOnly, tx} {
		for _, write := range writes {
			if _, err := db.ExecContext(t.Context(), write); sqltest.Code(err) != "25006" {
				t.Errorf("%s: got %v, want SQLSTATE 25006", write, err)
			}
		}
		sqltest.Want(t, db, "SELECT * FROM t", "1")
	}
	must(t, tx.Commit())
	sqltest.Fails(t, readOnly, "SET read_only = off", "25006")
}

func TestExternalAccessCanBeForbidden(t *testing.T) {
	dsn := newDSN()
	db := sqltest.Open(t, dsn+"?external_access=false")
	sqltest.Exec(t, db, "CREATE TABLE t AS SELECT 1 AS a")
	byPath := "SELECT a FROM iceberg_scan('" + dsn + "/default/t')"
	sqltest.Fails(t, db, byPath, "42501", "external_access")
	sqltest.Want(t, db, "SELECT a FROM iceberg_scan('default.t')", "1")
	sqltest.Want(t, open(t, ""), byPath, "1")
}

func TestMetadataTTLHidesOnlyOthersCommitsAndOnlyFromQueries(t *testing.T) {
	dsn := newDSN()
	other, db := sqltest.Open(t, dsn), sqltest.Open(t, dsn+"?metadata_ttl=1h")
	sqltest.Exec(t, db, "CREATE TABLE t AS SELECT 1 AS a")
	sqltest.Want(t, db, "SELECT a FROM t", "1")
	sqltest.Exec(t, other, "INSERT INTO t VALUES (2)")
	sqltest.Want(t, db, "SELECT a FROM t", "1")
	sqltest.Exec(t, db, "INSERT INTO t SELECT max(a) + 1 FROM t")
	sqltest.Want(t, db, "SELECT a FROM t", "1", "2", "3")
}

func TestStatsDescribeEachStatement(t *testing.T) {
	var seen []driver.Stats
	connector, err := driver.NewConnector(&driver.Config{
		Location: newDSN(), OnStatement: func(_ context.Context, stats driver.Stats) { seen = append(seen, stats) },
	})
	must(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	sqltest.Exec(t, db, "CREATE TABLE t (a int, b int) PARTITIONED BY (a); INSERT INTO t VALUES (1, 1), (1, 2), (2, 3)")
	sqltest.Want(t, db, "SELECT b FROM t WHERE a = 1", "1", "2")
	sqltest.Fails(t, db, "SELECT 1 / (b - b) FROM t", "22012")
	if len(seen) != 4 {
		t.Fatalf("%d statements were reported, want 4", len(seen))
	}
	insert, query, failed := seen[1], seen[2], seen[3]
	if insert.RowsAffected != 3 || sqltest.Code(failed.Err) != "22012" || query.SQL != "SELECT b FROM t WHERE a = 1" ||
		query.RowsReturned != 2 || query.RowsScanned != 2 || query.FilesRead != 1 || query.FilesSkipped != 1 || query.BytesRead == 0 {
		t.Errorf("got %+v", seen)
	}
}
