package dml

import (
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestStructsFromFilesMeetByNameOrAreRefused(t *testing.T) {
	for format, code := range map[string]string{"parquet": "42804", "json": "22P02", "csv": "22P02"} {
		t.Run(format, func(t *testing.T) {
			db, dir := sqltest.Open(t, t.TempDir()), t.TempDir()
			turned, drifted := filepath.Join(dir, "turned."+format), filepath.Join(dir, "drifted."+format)
			sqltest.Exec(t, db, `CREATE TABLE t (id int, l list<struct<lat int, lon int, height int>>);
				COPY (SELECT 1 AS id, [{'lon': 10, 'height': 3, 'lat': 59}] AS l) TO $1;
				COPY (SELECT 2 AS id, [{'lon': 10, 'lat': 59, 'alt': 3}] AS l) TO $2;
				COPY t FROM $1`, turned, drifted)
			sqltest.Fails(t, db, "COPY t FROM '"+drifted+"'", code, `"alt"`)
			if format != "csv" {
				sqltest.Fails(t, db, "INSERT INTO t SELECT * FROM read_"+format+"('"+drifted+"')", "42804", `"alt"`)
			}
			sqltest.Want(t, db, "SELECT l FROM t", `[{"lat":59,"lon":10,"height":3}]`)
		})
	}
}

func TestStructsThatShareNoMovedNameGoByPosition(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	sqltest.Exec(t, db, `CREATE TABLE t (s struct<a int, b int>);
		INSERT INTO t VALUES (ROW(1, 2)), ({'x': 3, 'y': 4}), ({'a': 5, 'z': 6}), ({'B': 7})`)
	sqltest.Want(t, db, "SELECT s.a, s.b FROM t ORDER BY s.b", "1|2", "3|4", "5|6", "NULL|7")
}

func TestABareNullIsStoredAsAString(t *testing.T) {
	db := sqltest.Open(t, t.TempDir())
	const query = `SELECT NULL AS n, [{'x': NULL}] AS l, map() AS m`
	sqltest.Exec(t, db, "CREATE TABLE t AS "+query+"; CREATE VIEW v AS "+query)
	for _, name := range []string{"t", "v"} {
		sqltest.Want(t, db, "DESCRIBE "+name, "n|string|true|NULL|NULL", "l|list<struct<x string>>|true|NULL|NULL", "m|map<string, string>|true|NULL|NULL")
		sqltest.Want(t, db, "SELECT * FROM "+name, `NULL|[{"x":null}]|{}`)
	}
}
