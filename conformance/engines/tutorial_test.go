//go:build peers

package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/conformance/internal/tutorial"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestOtherEnginesGiveTheTutorialsAnswers(t *testing.T) {
	steps := tutorial.Read(t, "../../docs/tutorial.md")
	duckDB := answer.StartDuckDB(t)
	duckDB.LoadIceberg(t)
	tutorial.Follow(t, sqltest.Open(t, peer.warehouse), steps)

	inSpark := tutorial.Find(t, steps, "sql spark")
	wantAnswer(t, spark(inSpark.Text), inSpark.Rows...)

	inDuckDB := tutorial.Find(t, steps, "sql duckdb")
	got, err := duckDB.Query(t.Context(), strings.Replace(inDuckDB.Text, "'warehouse", "'"+peer.warehouse, 1))
	if err != nil || len(got.Rows) != 1 || fmt.Sprint(got.Rows[0][0], "|", got.Rows[0][1]) != inDuckDB.Rows[0] {
		t.Errorf("DuckDB gives %v, %v; want %q", got.Rows, err, inDuckDB.Rows)
	}
}
