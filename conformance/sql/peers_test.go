//go:build peers

package sql

import (
	"database/sql"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	_ "github.com/jackc/pgx/v5/stdlib"
)

var update = flag.Bool("update", false, "write the peers' answers into the files")

func TestPeersConfirmTheAnswers(t *testing.T) {
	postgres, err := sql.Open("pgx", peers.StartPostgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer postgres.Close()
	for _, s := range scripts(t) {
		t.Run(s.name(), func(t *testing.T) {
			var engine answer.Engine
			if s.peer == "postgres" {
				engine = emptySchema(t, postgres)
			} else {
				engine = answer.StartDuckDB(t)
			}
			if *update {
				s.update(t, engine)
			} else {
				s.run(t.Context(), t, engine, s.peer)
			}
		})
	}
}

func emptySchema(t *testing.T, db *sql.DB) answer.Engine {
	conn := answer.Connect(t, db)
	const reset = `DROP SCHEMA public CASCADE; CREATE SCHEMA public; SET TIME ZONE 'UTC'; DISCARD PLANS`
	if _, err := conn.ExecContext(t.Context(), reset); err != nil {
		t.Fatal(err)
	}
	return conn
}

// update rewrites the file with the peer's answers.
func (s script) update(t *testing.T, engine answer.Engine) {
	var paragraphs []string
	for _, r := range s.records {
		if r.runsOn(s.peer) {
			if problem := r.fill(t, engine, s.peer); problem != "" {
				t.Errorf("%s\n%s\n%s", r.place, r.sql, problem)
			}
		}
		if !r.included {
			paragraphs = append(paragraphs, r.String())
		}
	}
	if err := os.WriteFile(s.path, []byte(strings.Join(paragraphs, "\n\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (r *record) fill(t *testing.T, engine answer.Engine, peer string) string {
	if r.is("statement") && !slices.Contains(r.command, "?") {
		return r.check(t.Context(), engine, peer)
	}
	got, err := engine.Query(t.Context(), r.sql)
	if r.is("statement") {
		if sqltest.Code(err) == "" {
			return "the peer gives no SQLSTATE"
		}
		r.command[2] = sqltest.Code(err)
		return ""
	}
	if err != nil {
		return err.Error()
	}
	if r.has("rowsort") {
		got.Sort()
	}
	if r.has("names") {
		got.Rows = slices.Insert(got.Rows, 0, got.Names)
	}
	r.command[1], r.lines = got.Kinds, nil
	for _, row := range got.Rows {
		r.lines = append(r.lines, strings.Join(row, "\t"))
	}
	return ""
}

func (r *record) String() string {
	lines := slices.Clone(r.preamble)
	if r.command != nil {
		lines = append(lines, strings.Join(r.command, " "))
	}
	if r.sql != "" {
		lines = append(lines, r.sql)
	}
	if r.is("query") {
		lines = append(append(lines, "----"), r.lines...)
	}
	return strings.Join(lines, "\n")
}
