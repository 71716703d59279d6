package dml

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// race is a transaction of ours, before whose commit others commit theirs, on the rows 1=0 2=0 3=0.
type race struct{ name, properties, ours, theirs, code, rows string }

func (r race) run(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, n int) TBLPROPERTIES (`+r.properties+`);
		INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)`)
	in, tx := s.begin()
	in.exec(r.ours)
	s.another().exec(r.theirs)
	if err := tx.Commit(); sqltest.Code(err) != r.code || r.code == "" && err != nil {
		t.Errorf("got %v, want SQLSTATE %q", err, r.code)
	}
	s.want(`SELECT coalesce(string_agg(id || '=' || n, ' ' ORDER BY id), '') FROM t`, r.rows)
}

const (
	version2  = `'format-version'='2'`
	version3  = `'format-version'='3'`
	upserting = `'write.upsert.enabled'='true'`
)

func TestStagedFilesAndHeldChangesAreJudgedTogether(t *testing.T) {
	const toFiles = `SELECT _file FROM t; `
	for _, r := range []race{
		{"a new key that moves from a file to memory", version3,
			`INSERT INTO t VALUES (5, 7); ` + toFiles + `UPDATE t SET n = 8 WHERE n = 7`, `INSERT INTO t VALUES (5, 1)`,
			"40001", "1=0 2=0 3=0 5=1"},
		{"the same beside another key", version3,
			`INSERT INTO t VALUES (5, 7); ` + toFiles + `UPDATE t SET n = 8 WHERE n = 7 OR id = 1`, `INSERT INTO t VALUES (6, 1); ` + compact,
			"", "1=8 2=0 3=0 5=8 6=1"},
		{"a new key that others delete and add", upserting,
			`UPDATE t SET id = 5 WHERE id = 1; ` + toFiles + `SELECT 1`,
			`DELETE FROM t WHERE id = 9; DELETE FROM t WHERE id = 5; INSERT INTO t VALUES (5, 1)`,
			"40001", "1=0 2=0 3=0 5=1"},
		{"a compacted row that others delete by key", upserting,
			compact + `; UPDATE t SET n = 8 WHERE id = 1`, `DELETE FROM t WHERE id = 1`,
			"40001", "2=0 3=0"},
		{"a row deleted by key from a file that both copy", upserting + `, 'write.update.mode'='copy-on-write'`,
			`DELETE FROM t WHERE id = 1; UPDATE t SET n = 8 WHERE id = 2`, `UPDATE t SET n = 1 WHERE id = 3`,
			"", "2=8 3=1"},
	} {
		t.Run(r.name, r.run)
	}
}

func TestARowIsNotFollowedIntoANewPartitioning(t *testing.T) {
	for _, version := range []string{version2, version3} {
		r := race{
			properties: version, ours: `UPDATE t SET n = 8 WHERE id = 1`, theirs: `ALTER TABLE t ADD PARTITION FIELD n; ` + compact,
			code: "40001", rows: "1=0 2=0 3=0",
		}
		t.Run(version, r.run)
	}
}
