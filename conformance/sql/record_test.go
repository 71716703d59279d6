package sql

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// record is a paragraph of a file.
type record struct {
	place    string   // file and line
	preamble []string // comments and conditions
	command  []string // the words of the first other line; nil for a paragraph of comments
	sql      string
	lines    []string // of the answer
	included bool
}

type script struct {
	path    string
	peer    string
	records []*record
}

func scripts(t *testing.T) []script {
	paths, err := filepath.Glob("testdata/*.slt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in testdata: %v", err)
	}
	var all []script
	for _, path := range paths {
		s := script{path: path, records: readRecords(t, path)}
		i := slices.IndexFunc(s.records, func(r *record) bool { return r.is("confirmed-by") })
		if i < 0 {
			t.Fatalf("%s does not say which engine confirms it", path)
		}
		s.peer = s.records[i].command[1]
		all = append(all, s)
	}
	return all
}

func (s script) name() string { return strings.TrimSuffix(filepath.Base(s.path), ".slt") }

func readRecords(t testing.TB, path string) []*record {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var records []*record
	line := 1
	for paragraph := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), "\n\n") {
		r := parseRecord(paragraph)
		r.place = fmt.Sprintf("%s:%d", path, line)
		line += strings.Count(paragraph, "\n") + 2
		records = append(records, r)
		switch {
		case r.is("include"):
			for _, other := range readRecords(t, filepath.Join(filepath.Dir(path), r.command[1])) {
				other.included = true
				records = append(records, other)
			}
		case r.command != nil && !r.is("confirmed-by") && !r.is("query") && !r.is("statement"):
			t.Fatalf("%s: unknown record %q", r.place, r.command)
		}
	}
	return records
}

func parseRecord(paragraph string) *record {
	r := new(record)
	lines := strings.Split(paragraph, "\n")
	for len(lines) > 0 && (strings.HasPrefix(lines[0], "#") || strings.HasPrefix(lines[0], "skipif ") || strings.HasPrefix(lines[0], "onlyif ")) {
		r.preamble, lines = append(r.preamble, lines[0]), lines[1:]
	}
	if len(lines) == 0 {
		return r
	}
	r.command, lines = strings.Fields(lines[0]), lines[1:]
	if i := slices.Index(lines, "----"); i >= 0 {
		lines, r.lines = lines[:i], lines[i+1:]
	}
	r.sql = strings.Join(lines, "\n")
	return r
}

func (r *record) is(word string) bool { return len(r.command) > 1 && r.command[0] == word }

func (r *record) has(option string) bool { return slices.Contains(r.command[2:], option) }

func (r *record) runsOn(engine string) bool {
	for _, line := range r.preamble {
		words := strings.Fields(line)
		if words[0] == "skipif" && words[1] == engine || words[0] == "onlyif" && words[1] != engine {
			return false
		}
	}
	return r.is("query") || r.is("statement")
}

// check runs r on the engine of that name, and returns what is wrong, or "".
func (r *record) check(ctx context.Context, engine answer.Engine, name string) string {
	if r.is("statement") && r.command[1] == "ok" {
		if err := engine.Exec(ctx, r.sql); err != nil {
			return err.Error()
		}
		return ""
	}
	got, err := engine.Query(ctx, r.sql)
	if r.is("statement") {
		return r.checkError(err, name)
	}
	if err != nil {
		return err.Error()
	}
	want := answer.Table{Kinds: r.command[1]}
	for _, line := range r.lines {
		want.Rows = append(want.Rows, strings.Split(line, "\t"))
	}
	if r.has("names") {
		if len(want.Rows) == 0 || !slices.Equal(want.Rows[0], got.Names) {
			return fmt.Sprintf("got the names %q, want %q", got.Names, r.lines[:min(1, len(r.lines))])
		}
		want.Rows = want.Rows[1:]
	}
	return want.Diff(got, !r.has("rowsort"))
}

func (r *record) checkError(err error, engine string) string {
	code, text := r.command[2], strings.Join(r.command[3:], " ")
	switch {
	case err == nil:
		return "succeeded, want the error " + code
	case engine != "duckdb" && sqltest.Code(err) != code:
		return fmt.Sprintf("got %s (%v), want %s", sqltest.Code(err), err, code)
	case engine == "icebergsql" && !strings.Contains(err.Error(), text):
		return fmt.Sprintf("got %q, want it to hold %q", err, text)
	}
	return ""
}

// run checks every record of s that is meant for the engine of that name.
func (s script) run(ctx context.Context, t *testing.T, engine answer.Engine, name string) {
	for _, r := range s.records {
		if !r.runsOn(name) {
			continue
		}
		if problem := r.check(ctx, engine, name); problem != "" {
			t.Errorf("%s\n%s\n%s", r.place, r.sql, problem)
			if r.command[1] == "ok" {
				return
			}
		}
	}
}
