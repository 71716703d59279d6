package dml

import (
	"path/filepath"
	"testing"
)

// Iceberg's specification makes time a time of day, and Java's LocalTime ends before 24:00.
func TestTheEndOfTheDayIsNotStored(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, x time, nested struct<xs list<time>>);
		INSERT INTO t (id, x) VALUES (1, '23:59:59.999999')`)
	file := "'" + filepath.Join(t.TempDir(), "t.csv") + "'"
	onDisk(t, "COPY (SELECT 2 AS id, TIME '24:00' AS x) TO "+file)
	for _, statement := range []string{
		`INSERT INTO t (id, x) VALUES (2, '24:00')`,
		`INSERT INTO t (id, x) VALUES (2, '12:00'), (3, '23:59:59.9999999')`,
		`INSERT INTO t (id, nested) VALUES (2, {'xs': [TIME '24:00']})`,
		`INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET x = '24:00'`,
		`INSERT OVERWRITE t SELECT 2, TIME '24:00', NULL`,
		`UPDATE t SET x = greatest(x, TIME '24:00')`,
		`MERGE INTO t USING (SELECT 1 AS id) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET x = '24:00'`,
		`CREATE TABLE u AS SELECT TIME '24:00' AS x`,
		`CREATE TABLE u (x time DEFAULT '24:00')`,
		`ALTER TABLE t ADD COLUMN y time DEFAULT '24:00'`,
		`ALTER TABLE t ALTER COLUMN x SET DEFAULT '24:00'`,
	} {
		s.fails(statement, "22008", "24:00:00")
	}
	onDisk(t, "CREATE TABLE t (id int, x time)").fails("COPY t FROM "+file, "22008", "24:00:00")
	s.want(`SELECT id, x FROM t WHERE x < '24:00'`, "1|23:59:59.999999")
}
