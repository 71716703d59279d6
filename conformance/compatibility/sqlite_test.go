package compatibility

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// A SQL catalog records where each table is, so the tables live in a bucket that has one name on every machine.
const (
	bucket      = "mem://compatibility/"
	catalogFile = "catalog.db"
)

func sqliteDSN(dir string) string {
	return "sqlite://" + filepath.ToSlash(filepath.Join(dir, catalogFile)) + "?warehouse=" + bucket
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// moveOutOfBucket empties the bucket into a directory.
func moveOutOfBucket(t *testing.T, dir string) {
	ctx, store := t.Context(), blobio.New(blobio.Options{})
	var locations []string
	for info, err := range store.Walk(ctx, bucket) {
		must(t, err)
		locations = append(locations, info.Location)
	}
	for _, location := range locations {
		data, err := store.ReadAll(ctx, location)
		must(t, err)
		path := filepath.Join(dir, strings.TrimPrefix(location, bucket))
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, data, 0o644))
		must(t, store.Delete(ctx, location))
	}
}

func copyIntoBucket(t *testing.T, dir string) {
	store := blobio.New(blobio.Options{})
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == catalogFile {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		return store.WriteFile(t.Context(), bucket+path, data)
	}))
}

func checkSQLite(t *testing.T, archive []byte, checks ...check) {
	dir := unpack(t, archive)
	copyIntoBucket(t, dir)
	defer moveOutOfBucket(t, t.TempDir())
	for _, check := range checks {
		check(t, func(options string) *sql.DB { return sqltest.Open(t, sqliteDSN(dir)+"&"+options) })
	}

	// The stored history goes on: a transaction sees none of a later commit to two tables.
	db := sqltest.Open(t, sqliteDSN(dir))
	reader, err := db.Begin()
	must(t, err)
	sqltest.Want(t, reader, "SELECT balance FROM accounts WHERE id = 1", "70.00")
	sqltest.Exec(t, db, "BEGIN; DELETE FROM accounts; DELETE FROM transfers; COMMIT")
	sqltest.Want(t, reader, "SELECT amount FROM transfers WHERE id = 1", "30.00")
	must(t, reader.Rollback())
}

// TestWriteSQLite makes a SQLite catalog whose history has a commit of two tables, and checks it as the stored one is checked.
func TestWriteSQLite(t *testing.T) {
	dir := t.TempDir()
	db := sqltest.Open(t, sqliteDSN(dir))
	for _, statements := range []string{script, laterScript, interrupted} {
		sqltest.Exec(t, db, statements)
	}
	must(t, db.Close())
	moveOutOfBucket(t, dir)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(t, w.AddFS(os.DirFS(dir)))
	must(t, w.Close())
	keep(t, "sqlite", archive.Bytes())
	checkSQLite(t, archive.Bytes(), checkTables, checkLaterTables)
}
