package sql

import (
	"context"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// FuzzQuery checks that no text makes the planner or the executor fail in itself.
func FuzzQuery(f *testing.F) {
	conn := connect(f, "external_access=false&memory_limit=128MB")
	for _, r := range readRecords(f, "testdata/shop.inc") {
		if r.is("statement") {
			sqltest.Exec(f, conn, r.sql)
		}
	}
	for _, name := range []string{"expressions", "joins", "subqueries", "aggregates", "windows", "sets"} {
		for _, r := range readRecords(f, "testdata/"+name+".slt") {
			if r.is("query") {
				f.Add(r.sql)
			}
		}
	}
	f.Fuzz(func(t *testing.T, query string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := conn.Query(ctx, "SELECT * FROM ("+query+") fuzzed LIMIT 1000")
		if sqltest.Code(err) == string(sqlerr.Internal) {
			t.Fatal(err)
		}
	})
}
