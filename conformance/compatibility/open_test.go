package compatibility

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestEarlierWarehousesOpen(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.zip")
	if len(files) == 0 {
		t.Fatal("there is no warehouse to open")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			checkWarehouse(t, archive)
		})
	}
}

func checkWarehouse(t *testing.T, archive []byte) {
	dir := t.TempDir()
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, journalName))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, options := range []string{"?read_only=true", ""} {
		db := sqltest.Open(t, dir+options)
		// The interrupted commit was never acknowledged, so a reader may see all of it or none.
		sqltest.Want(t, db, "SELECT balance + (SELECT coalesce(sum(amount), 0) FROM transfers) FROM accounts WHERE id = 1", "100.00")
		sqltest.Want(t, db, "SELECT count(*), sum(weight), count(DISTINCT _row_id), max(tags[1]) FROM events", "180|184|180|t")
		sqltest.Want(t, db, "SELECT DISTINCT file_format FROM events.delete_files", "PUFFIN")
		sqltest.Want(t, db, "SELECT count(*) FROM events FOR VERSION AS OF 'loaded'", "200")
		sqltest.Want(t, db, "SELECT e._row_id = l._row_id FROM events e JOIN events FOR VERSION AS OF 'loaded' l USING (n) WHERE n = 4", "true")
		sqltest.Want(t, db, "SELECT * FROM heavy", "4")
		if stats := sqltest.Rows(t, db, "SHOW STATS FOR events"); !strings.HasPrefix(stats[0], "n|180|") {
			t.Errorf("the statistics are %q", stats)
		}
	}

	db := sqltest.Open(t, dir)
	sqltest.Want(t, db, "INSERT INTO accounts (email) VALUES ('d@example.com') RETURNING id > 3, balance, opened IS NOT NULL", "true|0.00|true")
	sqltest.Want(t, db, "INSERT INTO transfers (amount) VALUES (1) RETURNING id > 1", "true")
	sqltest.Want(t, db, "SELECT id, email, balance FROM accounts WHERE id <= 3 ORDER BY id", "1|a@example.com|70.00", "2|b@example.com|80.00")
	sqltest.Want(t, db, "SELECT id, payer, amount FROM transfers WHERE id = 1", "1|1|30.00")
	for statement, code := range map[string]string{
		"INSERT INTO accounts (id, email) VALUES (1, 'e')":                 "23505",
		"INSERT INTO accounts (email) VALUES ('b@example.com')":            "23505",
		"INSERT INTO accounts (email) VALUES (NULL)":                       "23502",
		"INSERT INTO accounts (email) VALUES ('far-too-long@example.com')": "22001",
		"UPDATE accounts SET balance = -1":                                 "23514",
		"INSERT INTO transfers (id) VALUES (7)":                            "428C9",
	} {
		sqltest.Fails(t, db, statement, code)
	}
	sqltest.Exec(t, db, "DELETE FROM events WHERE n = 5; CALL rewrite_data_files('events')")
	sqltest.Want(t, db, "SELECT count(*), sum(weight) FROM events", "179|183")
	if _, err := os.Stat(filepath.Join(dir, journalName)); err == nil {
		t.Error("the journal was never finished")
	}
}
