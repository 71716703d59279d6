package reading

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	parquetfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const noID = -1

// crafted is a table t that takes files which this library would not write.
type crafted struct {
	*sql.DB
	t     *testing.T
	dir   string
	files int
}

func craft(t *testing.T, script string) *crafted {
	dir := t.TempDir()
	c := &crafted{DB: sqltest.Open(t, dir), t: t, dir: dir}
	sqltest.Exec(t, c, script)
	return c
}

func (c *crafted) commit(entry manifest.DataFile, contents []byte) {
	c.files++
	entry.Path, entry.Size = filepath.Join(c.dir, fmt.Sprint("crafted-", c.files)), int64(len(contents))
	must(0, os.WriteFile(entry.Path, contents, 0o600))
	cat := file.New(blobio.New(blobio.Options{}), c.dir)
	tx := table.Begin(cat, must(cat.LoadTable(c.t.Context(), catalog.Ident{Namespace: catalog.Namespace{"default"}, Name: "t"})))
	must(0, tx.Write(table.Change{Added: []manifest.DataFile{entry}, Imported: true}))
	must(0, table.Commit(c.t.Context(), tx))
}

// byteColumn is a BYTE_ARRAY column, whose values are strings or nil.
type byteColumn struct {
	name    string
	id      int32
	logical schema.LogicalType
	values  []any
}

func textColumn(name string, id int32, values ...any) byteColumn {
	return byteColumn{name, id, schema.StringLogicalType{}, values}
}

func encodeParquet(columns []byteColumn, options ...parquet.WriterProperty) []byte {
	var fields schema.FieldList
	for _, c := range columns {
		fields = append(fields, must(schema.NewPrimitiveNodeLogical(c.name, parquet.Repetitions.Optional, c.logical, parquet.Types.ByteArray, -1, c.id)))
	}
	var out bytes.Buffer
	root := must(schema.NewGroupNode("root", parquet.Repetitions.Required, fields, noID))
	writer := parquetfile.NewParquetWriter(&out, root, parquetfile.WithWriterProps(parquet.NewWriterProperties(options...)))
	group := must(writer.AppendRowGroupChecked())
	for _, c := range columns {
		var values []parquet.ByteArray
		levels := make([]int16, len(c.values))
		for i, value := range c.values {
			if text, ok := value.(string); ok {
				values, levels[i] = append(values, parquet.ByteArray(text)), 1
			}
		}
		must(must(group.NextColumn()).(*parquetfile.ByteArrayColumnChunkWriter).WriteBatch(values, levels, nil))
	}
	must(0, writer.Close())
	return out.Bytes()
}

// deleteEqual commits equality deletes under the table's first partition spec.
func (c *crafted) deleteEqual(ids []int, columns ...byteColumn) {
	c.commit(manifest.DataFile{
		Content: manifest.EqualityDeletes, Format: manifest.Parquet, EqualityIDs: ids, RecordCount: int64(len(columns[0].values)),
	}, encodeParquet(columns))
}

func TestUnpartitionedEqualityDeletesReachEveryPartition(t *testing.T) {
	db := craft(t, `CREATE TABLE t (k string, region string, v int);
		INSERT INTO t VALUES ('a', 'north', 1), ('b', 'north', 2);
		ALTER TABLE t ADD PARTITION FIELD region;
		INSERT INTO t VALUES ('a', 'south', 3), ('b', 'south', 4), ('a', NULL, 5), ('a', 'west', 6)`)
	db.deleteEqual([]int{1}, textColumn("k", 1, "a"), textColumn("region", 2, "not a key"))
	sqltest.Exec(t, db, "INSERT INTO t VALUES ('a', 'south', 7)")
	sqltest.Want(t, db, "SELECT v FROM t ORDER BY v", "2", "4", "7")
	sqltest.Want(t, db, "SELECT v FROM t WHERE region = 'south' ORDER BY v", "4", "7")
	sqltest.Want(t, db, "SELECT count(*) FROM t WHERE region IS NULL OR region = 'west'", "0")
}

func TestEqualityDeletesMatchNullToNull(t *testing.T) {
	db := craft(t, `CREATE TABLE t (a string, b string, v int);
		INSERT INTO t VALUES (NULL, 'x', 1), ('', 'x', 2), ('x', NULL, 3), (NULL, 'y', 4);
		INSERT INTO t VALUES (NULL, NULL, 5)`)
	db.deleteEqual([]int{2, 1}, textColumn("b", 2, "x", nil), textColumn("a", 1, nil, nil))
	sqltest.Want(t, db, "SELECT v FROM t", "2", "3", "4")
	sqltest.Want(t, db, "SELECT count(*) FROM t WHERE a IS NULL", "1")

	// Older files read an added key column as its initial default, or as null.
	sqltest.Exec(t, db, `ALTER TABLE t ADD COLUMN c string DEFAULT 'old'; INSERT INTO t VALUES ('n', 'n', 6, NULL), ('n', 'n', 7, 'new');
		ALTER TABLE t ADD COLUMN d string; INSERT INTO t VALUES ('n', 'n', 8, 'new', 'd')`)
	db.deleteEqual([]int{4}, textColumn("c", 4, nil))
	sqltest.Want(t, db, "SELECT v FROM t", "2", "3", "4", "7", "8")
	db.deleteEqual([]int{4}, textColumn("c", 4, "old"))
	sqltest.Want(t, db, "SELECT v FROM t", "7", "8")
	db.deleteEqual([]int{5}, textColumn("d", 5, nil))
	sqltest.Want(t, db, "SELECT v FROM t", "8")
}

func TestEqualityDeletesNeverGuessTheirColumns(t *testing.T) {
	db := craft(t, "CREATE TABLE t (a string, b string); INSERT INTO t VALUES ('1', 'x'), ('2', 'y'), ('3', NULL)")
	db.deleteEqual([]int{2}, textColumn("b", noID, "x"))
	sqltest.Want(t, db, "SELECT a FROM t", "2", "3")
	db.deleteEqual([]int{2}, textColumn("a", 1, "2"))
	sqltest.Fails(t, db, "SELECT a FROM t", "XX001", "crafted-2", "lacks the column b")
}

func TestDecimalsOfVariableLength(t *testing.T) {
	const wide = "\x01\x00\x00\x00\x00\x00\x00\x00\x00" // 2^64
	narrow := []any{"\x00", "\x7f", "\x00\x80", "\xff", nil, "\xff\xff\xff\x7f"}
	columns := []byteColumn{
		{"n", 1, schema.NewDecimalLogicalType(9, 2), narrow},
		{"w", 2, schema.NewDecimalLogicalType(30, 2), []any{"\x80", wide, nil, "\xff" + wide[1:], "\x01", "\x80"}},
	}
	for _, options := range [][]parquet.WriterProperty{
		{parquet.WithPageIndexEnabled(true)},
		{parquet.WithDictionaryDefault(false)},
		{parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaByteArray)},
	} {
		db := craft(t, "CREATE TABLE t (n decimal(9,2), w decimal(30,2))")
		db.commit(manifest.DataFile{Format: manifest.Parquet, RecordCount: int64(len(narrow))}, encodeParquet(columns, options...))
		sqltest.Want(t, db, "SELECT * FROM t",
			"0.00|-1.28", "1.27|184467440737095516.16", "1.28|NULL", "-0.01|-184467440737095516.16", "NULL|0.01", "-1.29|-1.28")
		sqltest.Want(t, db, "SELECT w FROM t WHERE n < 0", "-184467440737095516.16", "-1.28")
		sqltest.Want(t, db, "SELECT n FROM t WHERE n = 1.28 OR w > 1", "1.27", "1.28")
	}
}

func TestAvroWithoutIDsIsMatchedByName(t *testing.T) {
	text := func(s string) []byte { return append(binary.AppendVarint(nil, int64(len(s))), s...) }
	const one, record = "\x02", `{"type":"record","name":"r","fields":[{"name":"b","type":"string"},{"name":"a","type":"string"}]}`
	sync, row := make([]byte, 16), slices.Concat(text("is b"), text("is a"))
	header := slices.Concat([]byte("Obj\x01"+one), text("avro.schema"), text(record), []byte{0}, sync)

	db := craft(t, "CREATE TABLE t (a string, b string, c string)")
	db.commit(manifest.DataFile{Format: manifest.Avro, RecordCount: 1}, slices.Concat(header, []byte(one), text(string(row)), sync))
	sqltest.Want(t, db, "SELECT * FROM t", "is a|is b|NULL")
}

func TestStatisticsOfAnUnmappedColumnProveNothing(t *testing.T) {
	db := craft(t, "CREATE TABLE t (a string, b string)")
	db.commit(manifest.DataFile{
		Format: manifest.Parquet, RecordCount: 1,
		Metrics: manifest.NewMetrics([]manifest.ColumnMetrics{{ID: 2, Values: 1, Lower: []byte("y"), Upper: []byte("y")}}),
	}, encodeParquet([]byteColumn{textColumn("a", noID, "x"), textColumn("b", noID, "y")}))
	for _, mapping := range []string{`[{"field-id":1,"names":["a"]}]`, `[{"field-id":1,"names":["a"]},{"field-id":2,"names":[]}]`} {
		sqltest.Exec(t, db, "ALTER TABLE t SET TBLPROPERTIES ('"+iceberg.NameMappingProperty+"'='"+mapping+"')")
		sqltest.Want(t, db, "SELECT * FROM t WHERE b IS NULL", "x|NULL")
		sqltest.Want(t, db, "SELECT count(*) FROM t WHERE b = 'y'", "0")
		if deleted := sqltest.Exec(t, db, "DELETE FROM t WHERE b IS NOT NULL"); deleted != 0 {
			t.Errorf("deleted %d rows, want none", deleted)
		}
	}
}
