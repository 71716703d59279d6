package reading

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// withoutIDs saves the rows of a query as a file that was written for no table, and returns the call that adds it to t.
func (c *crafted) withoutIDs(query string) string {
	file := withFooter(c.exported(query), func(footer *metadata.FileMetaData) {
		for _, element := range footer.FileMetaData.Schema {
			element.FieldID = nil
		}
	})
	return "CALL add_files('t', " + saved(c.t, file) + ", check_duplicate_files => false)"
}

func TestAFileThatIsListedTwice(t *testing.T) {
	for _, properties := range []string{"'format-version'='2'", "'format-version'='3'", "'write.update.mode'='copy-on-write'"} {
		twice := func() *crafted {
			db := craft(t, "CREATE TABLE t (id int) TBLPROPERTIES ("+properties+")")
			add := db.withoutIDs("SELECT * FROM (VALUES (1), (2)) v (id)")
			sqltest.Exec(t, db, add+";"+add)
			return db
		}
		db := twice()
		for _, statement := range []string{
			"UPDATE t SET id = 9 WHERE id = 1",
			"DELETE FROM t WHERE id = 1",
			"MERGE INTO t USING (VALUES (1)) s (id) ON t.id = s.id WHEN MATCHED THEN DELETE",
			"DELETE FROM t WHERE coalesce(_row_id, 0) = 0 AND (_row_id = 0 OR id = 1)",
		} {
			sqltest.Fails(t, db, statement, "0A000", "more than once", "rewrite_data_files")
		}
		sqltest.Exec(t, db, "CALL rewrite_data_files('t', options => map('min-file-size-bytes', '1')); UPDATE t SET id = 9 WHERE id = 1")
		sqltest.Want(t, db, "SELECT id FROM t ORDER BY id", "2", "2", "9", "9")

		db = twice()
		db.wantDeleted("DELETE FROM t WHERE id < 5", 4)
		sqltest.Want(t, db, "SELECT count(*) FROM t", "0")
	}
}

func TestOneCopyOfAFileNeverTakesTheOtherWithIt(t *testing.T) {
	db := craft(t, "CREATE TABLE t (id int) TBLPROPERTIES ('format-version'='3')")
	add := db.withoutIDs("SELECT * FROM (VALUES (1), (2)) v (id)")
	sqltest.Exec(t, db, add+"; DELETE FROM t WHERE id = 1;"+add)
	sqltest.Fails(t, db, "DELETE FROM t WHERE _row_id < 2", "0A000", "more than once")
	sqltest.Fails(t, db, "CALL rewrite_data_files('t', where => '_row_id < 2')", "0A000", "more than once")
	sqltest.Want(t, db, "SELECT id FROM t ORDER BY id", "1", "2", "2")

	tx := must(db.Begin())
	if deleted := sqltest.Exec(t, tx, "DELETE FROM t"); deleted != 3 {
		t.Errorf("deleted %d rows, want 3", deleted)
	}
	sqltest.Exec(t, tx, add+";"+add+"; CALL rewrite_data_files('t'); DELETE FROM t WHERE id = 2")
	must(0, tx.Commit())
	sqltest.Want(t, db, "SELECT id FROM t", "1", "1")
}

func TestImportedColumnsKeepTheirValuesThroughSchemaChanges(t *testing.T) {
	for change, want := range map[string]string{
		"RENAME COLUMN a TO kept; ALTER TABLE t ADD COLUMN a text":                                     "a|b|NULL",
		"DROP COLUMN a; ALTER TABLE t ADD COLUMN a text":                                               "b|NULL",
		"DROP COLUMN a; ALTER TABLE t RENAME COLUMN b TO a":                                            "b",
		"RENAME COLUMN a TO c; ALTER TABLE t RENAME COLUMN b TO a; ALTER TABLE t RENAME COLUMN c TO b": "a|b",
	} {
		db := craft(t, "CREATE TABLE t (a text, b text)")
		sqltest.Exec(t, db, "BEGIN; "+db.withoutIDs("SELECT 'a' AS a, 'b' AS b")+"; ALTER TABLE t "+change+"; COMMIT")
		sqltest.Want(t, db, "SELECT * FROM t", want)
		sqltest.Want(t, db, "SELECT count(*) FROM t WHERE a = 'a'", "0")
		sqltest.Fails(t, db, db.withoutIDs("SELECT 'new' AS a"), "0A000", `"a"`, "INSERT")
		sqltest.Want(t, db, "SELECT * FROM t", want)
	}
}

func TestNestedImportedFieldsKeepTheirValues(t *testing.T) {
	db := craft(t, "CREATE TABLE t (s struct<a int, b int>, l list<struct<a int>>, m map<string, struct<a int>>)")
	sqltest.Exec(t, db, db.withoutIDs(`SELECT {'a': 1, "B": 2} AS s, [{'a': 3}] AS l, map('k', {'a': 4}) AS m`))
	for _, parent := range []string{"s", "l.element", "m.value"} {
		sqltest.Exec(t, db, fmt.Sprintf("ALTER TABLE t RENAME COLUMN %[1]s.a TO kept; ALTER TABLE t ADD COLUMN %[1]s.a int", parent))
	}
	sqltest.Want(t, db, "SELECT s.kept, s.b, s.a, l[1].kept, l[1].a, m['k'].kept, m['k'].a FROM t", "1|2|NULL|3|NULL|4|NULL")
}

func TestANameThatNoFileDependsOnChangesHands(t *testing.T) {
	db := craft(t, "CREATE TABLE t (id int, a text)")
	sqltest.Exec(t, db, db.withoutIDs("SELECT 1 AS id")+`; INSERT INTO t VALUES (2, 'old');
		ALTER TABLE t RENAME COLUMN a TO kept; ALTER TABLE t ADD COLUMN a text`)
	sqltest.Exec(t, db, db.withoutIDs("SELECT 3 AS id, 'new' AS a, 'k' AS kept"))
	sqltest.Want(t, db, "SELECT * FROM t", "1|NULL|NULL", "2|old|NULL", "3|k|new")

	sqltest.Exec(t, db, "ALTER TABLE t RENAME COLUMN id TO number")
	sqltest.Fails(t, db, db.withoutIDs("SELECT 0 AS id, 4 AS number"), "22P04", "both names")
}

func TestAColumnThatReusesANameStillSkipsFiles(t *testing.T) {
	db := craft(t, "CREATE TABLE t (id int, a int)")
	sqltest.Exec(t, db, db.withoutIDs("SELECT 1 AS id, 1 AS a")+`; ALTER TABLE t DROP COLUMN a; ALTER TABLE t ADD COLUMN a int;
		INSERT INTO t VALUES (2, 5)`)
	nine := iceberg.IntValue(iceberg.Int, 9).AppendBytes(nil)
	metrics := manifest.NewMetrics([]manifest.ColumnMetrics{{ID: 3, Values: 1, Lower: nine, Upper: nine}})
	db.commit(manifest.DataFile{Format: manifest.Parquet, RecordCount: 1, Metrics: metrics}, []byte("not to be opened"))
	sqltest.Want(t, db, "SELECT id FROM t WHERE a < 7", "2")
}

func TestANameMappingWrappedInAStruct(t *testing.T) {
	db := craft(t, "CREATE TABLE t (a text)")
	sqltest.Exec(t, db, db.withoutIDs("SELECT 'x' AS a"))
	set := "ALTER TABLE t SET TBLPROPERTIES ('" + iceberg.NameMappingProperty + "'='%s')"
	sqltest.Exec(t, db, fmt.Sprintf(set, `{"type": "struct", "fields": [{"field-id": 1, "names": ["a"]}]}`))
	sqltest.Want(t, db, "SELECT a FROM t", "x")
	if _, err := db.Exec(fmt.Sprintf(set, `{"type": "struct"}`)); err == nil {
		t.Error("an object without fields was accepted")
	}
}

func TestNestedFieldsAddedAfterAFileWasWritten(t *testing.T) {
	for _, format := range []string{"parquet", "avro"} {
		for kind, value := range map[string]string{
			"bigint": "i % 3", "double": "(i % 3)::double", "string": "(i % 3)::text", "boolean": "i % 3 = 0",
			"decimal(30,2)": "(i % 3)::decimal(30,2)", "date": "DATE '2020-01-01'", "uuid": "'f79c3e09-677c-4bbd-a479-3f349cb785e7'::uuid",
			"list<int>": "[1, 1]",
		} {
			t.Run(format+" "+kind, func(t *testing.T) {
				db := craft(t, fmt.Sprintf(`CREATE TABLE t (i int, s %[1]s, l list<%[1]s>, m map<string, %[1]s>)
						TBLPROPERTIES ('write.format.default'='%[3]s');
					INSERT INTO t SELECT i, CASE WHEN i > 1 THEN {'a': %[2]s} END, [{'a': %[2]s}, NULL], map('k', {'a': %[2]s})
						FROM generate_series(1, 200) g (i);
					ALTER TABLE t ADD COLUMN s.b int; ALTER TABLE t ADD COLUMN s.c int DEFAULT 7;
					ALTER TABLE t ADD COLUMN l.element.b int DEFAULT 8; ALTER TABLE t ADD COLUMN m.value.b int`,
					"struct<a "+kind+">", value, format))
				check := func() {
					t.Helper()
					sqltest.Want(t, db, "SELECT count(*) FROM t WHERE s.b IS NULL", "200")
					sqltest.Want(t, db, "SELECT count(*), sum(s.c) FROM t WHERE s.c = 7 AND i % 2 = 1", "99|693")
					sqltest.Want(t, db, "SELECT count(s), sum(l[1].b), count(l[2]), count(m['k']), count(m['k'].b) FROM t",
						"199|1600|0|200|0")
				}
				check()
				sqltest.Exec(t, db, "ALTER TABLE t DROP COLUMN s.a; ALTER TABLE t DROP COLUMN l.element.a")
				sqltest.Exec(t, db, "ALTER TABLE t DROP COLUMN m.value.a")
				check()
			})
		}
	}
}
