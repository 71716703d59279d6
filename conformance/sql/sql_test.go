package sql

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

var modes = []struct {
	name     string
	threads  int
	switches tuning.Switches
}{
	{name: "one thread", threads: 1},
	{name: "many threads", threads: 8},
	{name: "tiny batches", threads: 3, switches: tuning.Switches{BatchSize: 2}},
	{name: "forced spill", threads: 2, switches: tuning.Switches{BatchSize: 5, ForceSpill: true}},
	{name: "required rules only", threads: 2, switches: tuning.Switches{RequiredRulesOnly: true, NoPruning: true}},
}

// connect opens an empty warehouse in memory.
func connect(t testing.TB, options string) answer.Conn {
	t.Helper()
	dir := t.TempDir()
	return answer.Connect(t, sqltest.Open(t, fmt.Sprintf("mem://%x?temp_dir=%s&%s", dir, url.QueryEscape(dir), options)))
}

func TestFiles(t *testing.T) {
	for _, s := range scripts(t) {
		for _, mode := range modes {
			t.Run(s.name()+"/"+mode.name, func(t *testing.T) {
				conn := connect(t, fmt.Sprintf("namespace=public&threads=%d", mode.threads))
				s.run(tuning.With(t.Context(), mode.switches), t, conn, "icebergsql")
			})
		}
	}
}
