package orms

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/XSAM/otelsql"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestOpenTelemetryWrapper(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	db, err := otelsql.Open("iceberg", t.TempDir(), otelsql.WithTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(spans))))
	must(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)

	const insert, wrong = "INSERT INTO t VALUES (:id, :tags)", "SELECT missing FROM t"
	sqltest.Exec(t, db, "CREATE TABLE t (id int, tags list<string>)")
	tx, err := db.Begin()
	must(t, err)
	sqltest.Exec(t, tx, insert, sql.Named("id", 1), sql.Named("tags", []string{"a"}))
	must(t, tx.Commit())
	sqltest.Fails(t, db, wrong, "42703")

	// The wrapper must pass on the reset of a pooled session, and the types of columns.
	sqltest.Exec(t, db, "SET namespace = other")
	sqltest.Want(t, db, "SELECT * FROM t", `1|["a"]`)
	rows, err := db.Query("SELECT tags FROM t")
	must(t, err)
	types, err := rows.ColumnTypes()
	must(t, err)
	equal(t, types[0].DatabaseTypeName(), "LIST")
	must(t, rows.Close())

	for _, want := range []struct {
		name, text string
		status     codes.Code
	}{{"sql.conn.exec", insert, codes.Unset}, {"sql.tx.commit", "", codes.Unset}, {"sql.conn.query", wrong, codes.Error}} {
		if !slices.ContainsFunc(spans.Ended(), func(span trace.ReadOnlySpan) bool {
			hasText := slices.ContainsFunc(span.Attributes(), func(a attribute.KeyValue) bool { return a.Value.AsString() == want.text })
			return span.Name() == want.name && span.Status().Code == want.status && (hasText || want.text == "")
		}) {
			t.Errorf("no span %v", want)
		}
	}
}
