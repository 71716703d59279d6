package reading

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const (
	parquetFiles    = "../../iceberg/internal/parquet/testdata"
	encodingColumns = `id bigint NOT NULL, flag boolean, i32 int, i64 bigint, u32 bigint, f32 float, f64 double,
		d9 decimal(9,2), d18 decimal(18,4), d25 decimal(25,0), d38 decimal(38,10), day date, clock time, ts timestamp,
		word string, blob binary, code fixed(3), uid uuid, nothing bigint, point struct<x int, tags list<string>>,
		grid list<list<bigint>>, places map<string, struct<x int, tags list<string>>>`
	encodingRows = 200
)

// adopt returns a database whose table t is one Parquet file without field ids or statistics.
func adopt(t *testing.T, columns string, contents []byte, entry manifest.DataFile) *sql.DB {
	t.Helper()
	dir := t.TempDir()
	db := sqltest.Open(t, dir)
	sqltest.Exec(t, db, "CREATE TABLE t ("+columns+")")
	entry.Path, entry.Format, entry.Size = filepath.Join(dir, "adopted.parquet"), manifest.Parquet, int64(len(contents))
	if contents != nil {
		must(0, os.WriteFile(entry.Path, contents, 0o600))
	}
	cat := file.New(blobio.New(blobio.Options{}), dir)
	tx := table.Begin(cat, must(cat.LoadTable(t.Context(), catalog.Ident{Namespace: catalog.Namespace{"default"}, Name: "t"})))
	must(0, tx.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		mapping := iceberg.NameMapping(nil).With(md.Schema().Fields).String()
		return iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{iceberg.NameMappingProperty: mapping}}}, nil
	}))
	must(0, tx.Write(table.Change{Added: []manifest.DataFile{entry}, Imported: true}))
	must(0, table.Commit(t.Context(), tx))
	return db
}

func parquetFile(name string) []byte { return must(os.ReadFile(filepath.Join(parquetFiles, name))) }

func TestEveryCodecAndEncoding(t *testing.T) {
	want := readJSON[[][]cell](t, "testdata/encodings.json")
	for _, path := range must(filepath.Glob(filepath.Join(parquetFiles, "*_v[12].parquet"))) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			db := adopt(t, encodingColumns, must(os.ReadFile(path)), manifest.DataFile{RecordCount: encodingRows})
			query(t, db, "SELECT * FROM t").wantRows(t, want)
			for _, condition := range []string{
				"id BETWEEN 88 AND 92", "id = 91", "flag", "i32 = 37", "u32 > 2147483647", "f32 = 13", "f64 > 100", "d18 = 0.0066",
				"d25 < -1000", "d38 IN (-0.0000000016, 5)", "day < '1961-01-01'", "clock > '23:00:00'", "ts < '1960-09-01'",
				"word = 'banana35'", "word LIKE '日%'", "word > 'b'", "blob IS NULL", "uid = 'e8ca816b-e3dd-b89e-243d-253d80487649'",
				"nothing IS NULL AND id > 390", "point.x = 2", "point.x IS NULL", "point IS NULL",
			} {
				var passing [][]cell
				for i, row := range query(t, db, "SELECT "+condition+" FROM t").rows {
					if row[0] == true {
						passing = append(passing, want[i])
					}
				}
				if (len(passing) == 0) != (condition == "id = 91") {
					t.Errorf("%s holds for %d rows", condition, len(passing))
				}
				query(t, db, "SELECT * FROM t WHERE "+condition).wantRows(t, passing)
			}
		})
	}
}

func TestShreddedVariantsAndGeometry(t *testing.T) {
	want := readJSON[[][]cell](t, "testdata/variants.json")
	db := adopt(t, "id bigint, doc variant, place geometry", parquetFile("variant_shredded.parquet"), manifest.DataFile{RecordCount: int64(len(want))})
	query(t, db, "SELECT * FROM t").wantRows(t, want)
}

func TestTimestampsOfEachUnitAsNanoseconds(t *testing.T) {
	for _, name := range []string{"plain_none_v1.parquet", "dictionary_gzip_v1.parquet", "fallback_brotli_v1.parquet"} {
		db := adopt(t, "id bigint, ts timestamp_ns, day timestamp_ns", parquetFile(name), manifest.DataFile{RecordCount: encodingRows})
		sqltest.Want(t, db, "SELECT ts, day FROM t WHERE id = 0", "2002-05-03T11:43:52.187Z|1978-08-04T00:00:00Z")
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	good := parquetFile("indexed_zstd_v2.parquet")
	flipped := bytes.Clone(good)
	flipped[200] ^= 0x10
	whole := manifest.DataFile{RecordCount: encodingRows}
	for name, c := range map[string]struct {
		columns    string
		contents   []byte
		entry      manifest.DataFile
		code, word string
	}{
		"missing":          {"id bigint", nil, whole, "58P01", ""},
		"truncated":        {"id bigint", good[:len(good)-100], whole, "XX001", "truncated"},
		"flipped bit":      {"id bigint", flipped, whole, "XX001", "checksum"},
		"too few rows":     {"id bigint", good, manifest.DataFile{RecordCount: encodingRows + 1}, "XX001", "200 rows"},
		"another type":     {"word bigint", good, whole, "42804", "word"},
		"another scale":    {"d9 decimal(9,3)", good, whole, "42804", "d9"},
		"out of range":     {"u32 int", good, whole, "22003", "u32"},
		"encrypted table":  {"id bigint", good, manifest.DataFile{RecordCount: encodingRows, KeyMetadata: []byte{1}}, "0A000", "encrypted"},
		"encrypted footer": {"id bigint", []byte(strings.TrimSuffix(string(good), "PAR1") + "PARE"), whole, "0A000", "encrypted"},
	} {
		t.Run(name, func(t *testing.T) {
			sqltest.Fails(t, adopt(t, c.columns, c.contents, c.entry), "SELECT * FROM t", c.code, "adopted.parquet", c.word)
		})
	}
}

func TestColumnsAreMatchedByPositionWithoutIDsOrMapping(t *testing.T) {
	db := adopt(t, "first bigint, second boolean", parquetFile("plain_none_v1.parquet"), manifest.DataFile{RecordCount: encodingRows})
	sqltest.Want(t, db, "SELECT * FROM t LIMIT 1", "NULL|NULL")
	sqltest.Exec(t, db, "ALTER TABLE t UNSET TBLPROPERTIES ('"+iceberg.NameMappingProperty+"')")
	sqltest.Want(t, db, "SELECT * FROM t LIMIT 3", "0|NULL", "2|false", "4|true")
}
