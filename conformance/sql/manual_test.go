package sql

import (
	"os"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestTheManualsQueriesRun(t *testing.T) {
	page, err := os.ReadFile("../../docs/sql.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(page), "```sql")[1:]
	if len(blocks) == 0 {
		t.Fatal("the page has no SQL")
	}
	conn := connect(t, "")
	for _, block := range blocks {
		script, _, _ := strings.Cut(block, "```")
		sqltest.Exec(t, conn, script)
	}
}
