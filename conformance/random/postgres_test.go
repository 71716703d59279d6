//go:build peers

package random

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

const (
	sameNoRows      verdict = "equal, without rows"
	bothFail        verdict = "refused by both"
	postgresRefuses verdict = "refused by PostgreSQL alone"
	refusedByName   verdict = "refused by name here"
)

func startPostgres(t *testing.T) answer.Conn {
	db, err := sql.Open("pgx", peers.StartPostgres(t)+"?default_query_exec_mode=exec")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	conn := answer.Connect(t, db)
	must(t, conn, "SET jit = off; SET statement_timeout = '2s'; SET log_min_messages = fatal")
	return conn
}

func TestAgreesWithPostgres(t *testing.T) {
	ours, theirs := connect(t), startPostgres(t)
	must(t, theirs, "CREATE TYPE pair AS (n integer, s text)")
	counts := map[verdict]int{}
	for seed := range seeds(t, 2000, counts) {
		if startsDataset(seed) {
			for _, s := range rich.setup(seed) {
				must(t, ours, s.ours)
				must(t, theirs, s.theirs)
			}
		}
		query, kinds := rich.generate(seed)
		dropFilter(query, func() bool {
			table, err := theirs.Query(t.Context(), query.String())
			return err == nil && len(table.Rows) == 0
		})
		mode := modes[seed%uint64(len(modes))]
		compare := func() (verdict, string) { return compareWithPostgres(t, ours, theirs, query.String(), kinds, mode) }
		result, detail := compare()
		counts[result]++
		if result == different {
			t.Errorf("seed %d, %+v\n%s", seed, mode, shrunk(query, detail, compare))
		} else if detail != "" && testing.Verbose() {
			t.Logf("seed %d, %s: %.3000s", seed, result, detail)
		}
	}
	undecided := counts[bothFail] + counts[postgresRefuses] + counts[refusedByName] + counts[overflows] + counts[tooLarge]
	if undecided > 2+counts[same]/25 {
		t.Errorf("%d queries had no answer to compare", undecided)
	}
}

// withJSONColumns has PostgreSQL write its nested values as JSON, as the driver does.
func withJSONColumns(query string, kinds []kind) string {
	columns := make([]string, len(kinds))
	for i, k := range kinds {
		columns[i] = fmt.Sprint("c", i)
		if isNested(k) {
			columns[i] = "to_jsonb(" + columns[i] + ")"
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM (" + query + ") answer"
}

func compareWithPostgres(t *testing.T, ours, theirs answer.Conn, query string, kinds []kind, mode tuning.Switches) (verdict, string) {
	want, refusal := theirs.Query(t.Context(), withJSONColumns(query, kinds))
	if errors.Is(refusal, answer.ErrTooManyRows) || sqltest.Code(refusal) == string(sqlerr.Canceled) {
		return tooLarge, ""
	}
	got, err := ask(t, ours, query, mode)
	switch code := sqlerr.Code(sqltest.Code(err)); {
	case code == sqlerr.Internal:
		return failure(err)
	case refusal != nil && err != nil:
		return bothFail, refusal.Error()
	case refusal != nil:
		return postgresRefuses, refusal.Error()
	case code == sqlerr.FeatureNotSupported:
		return refusedByName, err.Error()
	case code == sqlerr.NumericOutOfRange:
		return overflows, err.Error() + "\n" + query
	case err != nil:
		return failure(err)
	}
	result, detail := compareRows(want, got, kinds)
	if result == same && len(want.Rows) == 0 {
		return sameNoRows, ""
	}
	return result, detail
}

// dropFilter drops a filter from a query without rows if that gives it some, since an empty answer shows little.
func dropFilter(query *node, empty func() bool) {
	if !empty() {
		return
	}
	for part := range query.all() {
		before := *part
		if !part.optional || part.format != " WHERE %s" && part.format != " HAVING %s" {
			continue
		}
		*part = *word("")
		if !empty() {
			return
		}
		*part = before
	}
}
