//go:build peers

package engines

import (
	"flag"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var turns = flag.Int("turns", 30, "how many steps Spark and the driver take on one table")

func TestSparkAndTheDriverTakeTurns(t *testing.T) {
	m := newModel(t, openShared(t), "turns", *firstSeed, 3)
	inSpark := func(statement string) {
		m.log = append(m.log, "/* Spark */ "+statement)
		ask(t, spark(statement))
	}
	inSpark("ALTER TABLE db.turns SET TBLPROPERTIES ('write.delete.mode'='merge-on-read', 'write.merge.mode'='merge-on-read')")
	for step := 0; step < *turns && !t.Failed(); step++ {
		branch := m.step([]runner{inSpark, m.exec}[step%2])
		query := m.selectRows(m.target(branch), m.columns, true)
		wantAnswer(t, spark(query), m.query("%s", query)...)
	}
	m.checkHistory()
}

func TestJavaReadsTheSketches(t *testing.T) {
	db := openShared(t)
	sqltest.Exec(t, db, `CREATE TABLE db.counted AS
		SELECT n AS id, CAST(n % 1000 AS int) AS few, 'name ' || n % 20000 AS name FROM generate_series(1, 50000) AS g(n);
		ANALYZE db.counted`)
	ours := request{Action: "java_sketches", Table: "db.counted"}
	want := map[string]float64{"id": 50000, "few": 1000, "name": 20000}
	for _, line := range ask(t, ours) {
		cells := strings.Split(line, "|")
		for _, cell := range cells[1:] {
			if n, _ := strconv.ParseFloat(cell, 64); math.Abs(n/want[cells[0]]-1) > 0.05 {
				t.Errorf("Java finds %s, but there are %v distinct values", line, want[cells[0]])
			}
		}
		delete(want, cells[0])
	}
	if len(want) > 0 {
		t.Errorf("Java finds no sketch for %v", want)
	}
}
