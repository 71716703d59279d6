package compatibility

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// check reads and writes the tables of a warehouse. It opens the warehouse with open, given further options.
type check func(t *testing.T, open func(options string) *sql.DB)

func TestEarlierWarehousesOpen(t *testing.T) {
	warehouses := map[string]func(*testing.T, []byte){
		"first.zip":        func(t *testing.T, archive []byte) { checkDirectory(t, archive, checkTables) },
		"v1-directory.zip": func(t *testing.T, archive []byte) { checkDirectory(t, archive, checkTables, checkLaterTables) },
		"v1-sqlite.zip":    func(t *testing.T, archive []byte) { checkSQLite(t, archive, checkTables, checkLaterTables) },
	}
	for name, checkWarehouse := range warehouses {
		t.Run(name, func(t *testing.T) {
			archive, err := os.ReadFile(filepath.Join("testdata", name))
			if err != nil {
				t.Fatal(err)
			}
			checkWarehouse(t, archive)
		})
	}
}

func unpack(t *testing.T, archive []byte) (dir string) {
	dir = t.TempDir()
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func checkDirectory(t *testing.T, archive []byte, checks ...check) {
	dir := unpack(t, archive)
	journal := filepath.Join(dir, journalName)
	if _, err := os.Stat(journal); err != nil {
		t.Fatal(err)
	}
	for _, check := range checks {
		check(t, func(options string) *sql.DB { return sqltest.Open(t, dir+"?"+options) })
	}
	if _, err := os.Stat(journal); err == nil {
		t.Error("the journal was never finished")
	}
}

func checkTables(t *testing.T, open func(string) *sql.DB) {
	for _, options := range []string{"read_only=true", ""} {
		db := open(options)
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

	db := open("")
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
	sqltest.Exec(t, db, "CALL expire_snapshots('events', older_than => now()); CALL remove_orphan_files('events', older_than => now())")
	sqltest.Want(t, db, "SELECT count(*), sum(weight) FROM events", "179|183")
	sqltest.Want(t, db, "SELECT count(*), sum(n) FROM events FOR VERSION AS OF 'loaded'", "200|20100")
}

func checkLaterTables(t *testing.T, open func(string) *sql.DB) {
	db := open("")
	sqltest.Want(t, db, "SELECT id, body, note, owner.name, owner.tags['x'] FROM documents ORDER BY id",
		`1|{"b": 1, "a": 2}|[1,  2]|ann|1`, `2|{"a":2,"b":1}|NULL|NULL|NULL`)
	sqltest.Want(t, db, "SELECT body, a FROM bodies WHERE id = 1", `{"b": 1, "a": 2}|2`)
	// A key on JSON compares the text.
	sqltest.Exec(t, db, `INSERT INTO documents (id, body) VALUES (3, '{"b":1,"a":2}')`)
	sqltest.Fails(t, db, `INSERT INTO documents (id, body) VALUES (4, '{"a":2,"b":1}')`, "23505")

	sqltest.Exec(t, db, "INSERT INTO readings VALUES (2, 3.5) ON CONFLICT (sensor) DO UPDATE SET level = excluded.level")
	sqltest.Want(t, db, "SELECT * FROM readings ORDER BY sensor", "1|2.5", "2|3.5")
	sqltest.Want(t, db, "SELECT count(*) FROM readings.delete_files WHERE content = 2", "2")

	sqltest.Want(t, db, "SELECT line, extra ->> 'n' FROM archive.logs WHERE at < '2024-03-02'", "up|1")
	sqltest.Want(t, db, "SELECT line FROM archive.logs.branch_audit ORDER BY at", "up", "down", "checked")
	sqltest.Exec(t, db, "INSERT INTO archive.logs (line) VALUES ('down')")
	sqltest.Fails(t, db, "INSERT INTO archive.logs (line) VALUES ('up')", "23505")
}
