package dml

import (
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// session runs statements that must have a given outcome.
type session struct {
	*testing.T
	sqltest.Runner
	db  *sql.DB
	dsn string
}

func connect(t *testing.T, dsn string) session {
	db := sqltest.Open(t, dsn)
	return session{t, db, db, dsn}
}

// inMemory opens a new warehouse, with options of the form "?a=b".
func inMemory(t *testing.T, options string, script string) session {
	s := connect(t, "mem://"+filepath.Base(filepath.Dir(t.TempDir()))+filepath.Base(t.TempDir())+options)
	s.exec(script)
	return s
}

func onDisk(t *testing.T, script string) session {
	s := connect(t, t.TempDir())
	s.exec(script)
	return s
}

// eachMode runs a test under each way of deleting rows. It is given the clause that selects the way.
func eachMode(t *testing.T, test func(t *testing.T, properties string)) {
	const copying = `, 'write.delete.mode'='copy-on-write', 'write.update.mode'='copy-on-write', 'write.merge.mode'='copy-on-write'`
	for name, properties := range map[string]string{
		"v1": `'1'`, "v2": `'2'`, "v3": `'3'`, "v3 copying": `'3'` + copying, "v2 avro": `'2', 'write.format.default'='avro'`,
	} {
		t.Run(name, func(t *testing.T) { test(t, " TBLPROPERTIES ('format-version'="+properties+")") })
	}
}

// another opens the same warehouse with nothing shared, as another process would.
func (s session) another() session { return connect(s.T, s.dsn) }

func (s session) begin() (session, *sql.Tx) {
	s.Helper()
	tx, err := s.db.BeginTx(s.Context(), nil)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = tx.Rollback() })
	s.Runner = tx
	return s, tx
}

func (s session) commit(tx *sql.Tx) {
	s.Helper()
	if err := tx.Commit(); err != nil {
		s.Fatal(err)
	}
}

func (s session) exec(script string, args ...any) {
	s.Helper()
	sqltest.Exec(s, s.Runner, script, args...)
}

func (s session) affects(rows int64, statement string, args ...any) {
	s.Helper()
	if got := sqltest.Exec(s, s.Runner, statement, args...); got != rows {
		s.Errorf("%s: affected %d rows, want %d", statement, got, rows)
	}
}

func (s session) insertsID(id int64, statement string) {
	s.Helper()
	result, err := s.ExecContext(s.Context(), statement)
	if err != nil {
		s.Fatalf("%s: %v", statement, err)
	}
	if got, err := result.LastInsertId(); got != id || err != nil {
		s.Errorf("%s: the last id is %d (%v), want %d", statement, got, err, id)
	}
}

func (s session) want(query string, rows ...string) {
	s.Helper()
	sqltest.Want(s, s.Runner, query, rows...)
}

func (s session) fails(statement, code string, words ...string) {
	s.Helper()
	sqltest.Fails(s, s.Runner, statement, code, words...)
}

// files lists what a warehouse on disk holds.
func (s session) files() string {
	var paths []string
	err := filepath.WalkDir(s.dsn, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		s.Fatal(err)
	}
	return strings.Join(paths, "\n")
}

// series is a FROM item with the column i.
func series(from, to int) string { return fmt.Sprintf(" generate_series(%d, %d) AS g(i) ", from, to) }
