package files_test

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestJSONColumnsThatWereExportedAsTextLoadAsJSON(t *testing.T) {
	db := open(t, "old.json", `{"j":"{\"a\": 1}"} {"j":"[1]"} {"j":"\"s\""} {"j":"[word"} {"j":"12"}`)
	sqltest.Exec(t, db, "CREATE TABLE t (j jsonb); COPY t FROM 'old.json'")
	sqltest.Want(t, db, "SELECT j FROM t ORDER BY j::text", `"12"`, `"[word"`, `"s"`, `[1]`, `{"a": 1}`)
}

func TestStringsThatHoldJSONAreReadBackEqual(t *testing.T) {
	db := open(t)
	sqltest.Exec(t, db, `CREATE TABLE t (j jsonb); CREATE TABLE u (j jsonb);
		INSERT INTO t VALUES ('[1]'), ('"[1]"'), (to_json('"[1]"'::text)), ('"12"'), ('12'), (NULL);
		COPY t TO 'new.json'; COPY u FROM 'new.json'`)
	sqltest.Want(t, db, "SELECT j FROM u ORDER BY j::text", sqltest.Rows(t, db, "SELECT j FROM t ORDER BY j::text")...)
}
