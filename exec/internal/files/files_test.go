package files_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// open starts a test in an empty directory that holds some files, given as names and contents in turn.
func open(t testing.TB, files ...string) *sql.DB {
	t.Helper()
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		write(t, pair[0], pair[1])
	}
	return sqltest.Open(t, "./warehouse?threads=3")
}

func write(t testing.TB, name, contents string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16Text(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestSpellingsOfOneTable(t *testing.T) {
	const plain = "id,name,price,day\n1,\"Zoë, \"\"Z\"\"\",1.5,2024-01-31\n2,,20.25,2024-02-01\n"
	db := open(t)
	for name, spelling := range map[string][2]string{
		"plain":              {plain},
		"windows":            {"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")},
		"old mac":            {strings.ReplaceAll(plain, "\n", "\r")},
		"no last break":      {strings.TrimSpace(plain)},
		"blank lines":        {"\n" + strings.ReplaceAll(plain, "\n", "\n \n")},
		"titles":             {"Sales report\nMade in 2024,,,\n\n" + plain},
		"last delimiter":     {strings.ReplaceAll(plain, "\n", ",\n")},
		"gzip":               {gzipped(plain)},
		"tabs":               {"id\tname\tprice\tday\n1\tZoë, \"Z\"\t1.5\t2024/01/31\n2\t\t20.25\t2024/02/01\n"},
		"german":             {"sep=;\nid;name;price;day\n1;Zoë, \"Z\";1,5;31.01.2024\n2;;20,25;01.02.2024\n"},
		"american":           {"id, name, price, day\n1, \"Zoë, \"\"Z\"\"\", 1.5, 1/31/2024\n2,, 20.25, 2/1/2024\n"},
		"windows-1252":       {strings.ReplaceAll(plain, "ë", "\xeb")},
		"utf-16":             {utf16Text("\ufeff"+plain, binary.LittleEndian)},
		"utf-16 unmarked":    {utf16Text(plain, binary.LittleEndian)},
		"utf-16be unmarked":  {gzipped(utf16Text(plain, binary.BigEndian))},
		"empty rows":         {",,,\n" + strings.ReplaceAll(plain, "\n", "\n,,,\n")},
		"titles with values": {"Report,,,,\nMade,2024-03-01,,,\n,,,,\n" + strings.ReplaceAll(plain, "\n", ",\n")},
		"month names":        {strings.NewReplacer("2024-01-31", "31-JAN-2024", "2024-02-01", `"February 1, 2024"`).Replace(plain)},
		"quoted commas":      {strings.NewReplacer("1.5", `"1,5"`, "20.25", `"20,25"`).Replace(plain)},
		"latin-1":            {strings.ReplaceAll(plain, "ë", "\xeb"), ", encoding => 'latin-1'"},
		"options": {"x\n# remark\n1|'Zoë, \"Z\"'|1.5|31 Jan 24\n2|NA|20.25|01 Feb 24\n",
			`, skip => 1, comment => '#', quote => '''', escape => '\', nullstr => 'NA', dateformat => '%d %b %y', names => ARRAY['id', 'name', 'price', 'day']`},
	} {
		t.Run(name, func(t *testing.T) {
			write(t, "in.csv", spelling[0])
			sqltest.Want(t, db, "SELECT id + 1, name, price * 2, (day + 1)::text FROM read_csv('in.csv'"+spelling[1]+")",
				`2|Zoë, "Z"|3|2024-02-01`, "3|NULL|40.5|2024-02-02")
		})
	}
}

func TestInferenceLosesNothing(t *testing.T) {
	db := open(t)
	for cells, want := range map[string]string{
		"1 -2": "BIGINT", "1 2.5": "DOUBLE", "1e3 NaN": "DOUBLE", "TRUE false": "BOOLEAN", "1 99999999999999999999": "DECIMAL(38,0)",
		"2024-01-01 2024-01-01T10:00": "TIMESTAMP", "2024-01-01T10:00Z 2024-01-01T10:00+02:00": "TIMESTAMPTZ", "10:00:00": "TIME",
		"13/01/2024 01/02/2024": "DATE", "007 1": "VARCHAR", "+4412345": "VARCHAR", "192.168.100.200": "VARCHAR", "1,2,3": "VARCHAR", "1,5 2.5": "VARCHAR",
		"1,234,567 2": "BIGINT", "1.234,5": "DOUBLE", "012,345": "VARCHAR", "1,234.567,8": "VARCHAR", "1'234’567": "VARCHAR", "1/2/24": "VARCHAR",
		"2023-02-29": "VARCHAR", "0.5 12345678901234567": "VARCHAR", "2024-01-01T10:00 2024-01-01T10:00Z": "VARCHAR",
		"2024-01-01T10:00:00.123456789": "VARCHAR", "1e999": "VARCHAR", "nan inf": "VARCHAR",
	} {
		write(t, "in.csv", "a;b\nx;"+strings.ReplaceAll(cells, " ", "\nx;"))
		if got := sqltest.Rows(t, db, "SELECT typeof(b) FROM read_csv('in.csv')"); got[0] != want {
			t.Errorf("%s became %s, want %s", cells, got[0], want)
		}
	}
}

func TestWhatOneCellLeavesOpenTheFileSettles(t *testing.T) {
	db := open(t)
	for _, c := range []struct{ contents, options, want string }{
		{"a,b\n\"1,234\",\"-1,234,567.5\"\n", "", "1234|-1234567.5"},
		{"a;b\n1.234;-1.234,5\n", "", "1234|-1234.5"},
		{"a;b\n1,234;0,5\n", "", "1.234|0.5"},
		{"a;b\n1.234;1'234.5\n", "", "1.234|1234.5"},
		{"a;b\n1 234;12\u202f345,5\n", "", "1234|12345.5"},
		{"a;b\n\u22125;\u22121 234,5\n", "", "-5|-1234.5"},
		{"a\tb\n1.234\t2\n", "", "1.234|2"},
		{"a;b\n1.234;1,234\n", ", decimal_separator => ','", "1234|1.234"},
		{"a;b\n1.234;1,234\n", ", decimal_separator => '.'", "1.234|1234"},
		{"a;b\n1.234,50;007\n", ", decimal_separator => ',', types => 'a decimal(9,2), b int'", "1234.50|7"},
		{"a;b\n1.234;03/04/2025\n", ", types => 'a text, b text'", "1.234|03/04/2025"},
		{"a,b\n03/04/2025,13/04/2025\n", "", "2025-04-03|2025-04-13"},
		{"a,b\n03/04/2025,4/13/2025 1:05 PM\n", "", "2025-03-04|2025-04-13 13:05:00"},
		{"a,b\n03/04/2025,x\n", ", dateformat => '%d/%m/%Y'", "2025-04-03|x"},
		{"Prices,\n,\na,b\nx,1\n", "", "x|1"},
		{"a,b\n,\n", ", skip_empty_rows => false", "NULL|NULL"},
		{"a,b\n\x93Cr\xe8me\x94 \x80 5,Stra\xdfe\x92s m\xb2", "", "“Crème” € 5|Straße’s m²"},
	} {
		write(t, "in.csv", c.contents)
		sqltest.Want(t, db, "SELECT a::text, b::text FROM read_csv('in.csv'"+c.options+")", c.want)
	}
}

func TestEncodingIsFoundAtAnyOffset(t *testing.T) {
	db := open(t)
	for _, spelling := range []string{"€é", "\x80\xe9"} {
		for padding := 4088; padding < 4098; padding++ {
			write(t, "in.csv", "a\n"+strings.Repeat("-", padding)+strings.Repeat(spelling+"\n", 5000))
			sqltest.Want(t, db, "SELECT ltrim(a, '-'), count(*) FROM read_csv('in.csv') GROUP BY 1", "€é|5000")
		}
	}
}

func TestBadFilesAreRefusedByLine(t *testing.T) {
	late := func(first, row, last string) string { return first + strings.Repeat(row, 100_000) + last }
	db := open(t)
	for _, c := range []struct{ contents, call, code, words string }{
		{"a,b\n1,2\n3\n4,5\n", "read_csv('in')", "22P04", "line 3: 1 values for 2"},
		{"a,b\n1,2\n3,\"x\n", "read_csv('in')", "22P04", "line 3: a quote is never closed"},
		{"a,b\n1,2\n3,\"x\"y\n", "read_csv('in')", "22P04", "line 3: text follows"},
		{"a,b\n1,\xe9\n", "read_csv('in', encoding => 'utf-8')", "22021", "line 2: the text is not UTF-8"},
		{"a,b\n1,\xcc\xee\xf1\xea\xe2\xe0\n", "read_csv('in')", "22021", "line 2"}, // Windows-1251
		{"a,b\n1,Wroc\xb3aw\n", "read_csv('in')", "22021", "line 2"},               // Windows-1250
		{"a,b\n1,caf\x8e\n", "read_csv('in')", "22021", "line 2"},                  // Mac Roman
		{"a,b\n1,é\n2,\xe9\n", "read_csv('in')", "22021", "line 3"},
		{"a,b\n1,\xe9\n2,é\n", "read_csv('in')", "22021", "line 3"},
		{"a,b\n1,\n2,03/04/2025\n", "read_csv('in')", "22007", `in, line 3: column "b": the file does not show whether the day`},
		{"a,b,c\n13/04/2025,04/13/2025,03/04/2025 10:00\n", "read_csv('in')", "22007", "timestampformat"},
		{"a;b\n1;2\n2;1.234\n", "read_csv('in')", "22P02", `line 3: column "b": the file does not show whether "1.234"`},
		{"a\tb\n1\t1,234\n", "read_csv('in', types => 'b decimal(9,3)')", "22P02", "decimal_separator"},
		{"a,b\n\"1,5\",1.234\n", "read_csv('in')", "22P02", "decimal_separator"},
		{gzipped(late("", "1,2\n", ""))[:200], "read_csv('in')", "22P04", "unexpected EOF"},
		{late("a\n", "12345\n", "1.5\n"), "read_csv('in', sample_size => 5)", "22P02", `line 100002: column "a"`},
		{late("a\n", "2024-01-01\n", "2024-01-01 10:00\n"), "read_csv('in', sample_size => 5)", "22P02", "sample_size"},
		{"a\n01/02/2024\n", "read_csv('in', types => 'a date')", "22007", "dateformat"},
		{"", "read_csv('in')", "22P04", "empty"},
		{"a\n1\n", "read_csv('in', heder => true)", "22023", `did you mean "header"`},
		{"a\n1\n", "read_parquet('in')", "22P04", "Parquet"},
		{"", "read_csv('missing.csv')", "58P01", "missing.csv"},
		{"", "read_json('*.json')", "58P01", "*.json"},
		{"{\"a\": 1}\n{\"a\": }\n", "read_json('in')", "22P04", "line 2"},
		{`[{"a": 1}, {"a": 2}`, "read_json('in')", "22P04", "ends inside"},
		{`[{"a": 1} {"a": 2}]`, "read_json('in')", "22P04", "not JSON"},
		{late("", "{\"a\":1}\n", `{"b":1}`), "read_json('in', sample_size => 5)", "22P04", `line 100001: the key "b"`},
	} {
		write(t, "in", c.contents)
		sqltest.Fails(t, db, "CREATE TABLE t AS SELECT * FROM "+c.call, c.code, c.words)
	}
	sqltest.Fails(t, db, "SELECT * FROM t", "42P01")
}

func TestJSONShapes(t *testing.T) {
	records := []string{`{"id": 1, "at": "2024-01-01", "tags": ["a"], "geo": {"lat": 1}, "any": 1}`, `{"geo": {"lat": 2.5, "lon": 3},` + "\n" + ` "id": 2, "any": {"x": []}, "tags": null}`}
	db := open(t, "lines.json", strings.Join(records, "\n"), "array.json", "\ufeff [\n"+strings.Join(records, " ,\r\n")+"]\n", "scalars.json", "[1, null]")
	for _, name := range []string{"lines.json", "array.json"} {
		sqltest.Want(t, db, `SELECT id, (at + 1)::text, tags[1], geo.lat, geo.lon, "any" FROM read_json('`+name+`')`,
			"1|2024-01-02|a|1|NULL|1", `2|NULL|NULL|2.5|3|{"x": []}`)
		sqltest.Want(t, db, `SELECT * FROM read_json('`+name+`', columns => 'ID decimal(3,1)') WHERE id > 1`, "2.0")
	}
	sqltest.Want(t, db, "SELECT json FROM read_json('scalars.json')", "1", "NULL")
}

func TestEveryTypeSurvivesCopy(t *testing.T) {
	const columns = `(i int, l long, f float, d double, n decimal(38,10), b boolean, s string, u uuid, y binary, dt date, tm time, ts timestamp,
		tz timestamptz, ns timestamp_ns, st struct<a int, b list<string>>, m map<string,decimal(4,2)>)`
	db := open(t)
	sqltest.Exec(t, db, `CREATE TABLE t `+columns+`; INSERT INTO t (i) VALUES (NULL);
		INSERT INTO t SELECT i, -9223372036854775807, 0.1, 'NaN', -1234567890123456789012345678.0123456789, true,
			ARRAY['', ' a "b" ', 'x' || chr(13) || chr(10) || 'y', 'NULL', '1;2,3', 'é\'][i % 6 + 1], 'f79c3e09-677c-4bbd-a479-3f349cb785e7', '\x00ff',
			'0044-03-15 BC', '23:59:59.999999', '1969-12-31 23:59:59.5', '2024-01-01 10:00+02', '2024-01-01 00:00:00.000000001',
			'{"a": 1, "b": ["x", null]}', '{"k": 1.5}'
		FROM generate_series(1, 3000) g(i)`)
	for i, target := range []string{"'o.csv'", "'o.tsv.gz'", "'o' (DELIMITER ';', HEADER false, NULL 'NULL', ESCAPE '\\')", "'o.jsonl.zst'",
		"'o' (FORMAT json, ARRAY true)", "'o.parquet'", "'o' (FORMAT parquet)"} {
		copied := fmt.Sprint("c", i)
		sqltest.Exec(t, db, "CREATE TABLE "+copied+columns)
		if out, in := sqltest.Exec(t, db, "COPY t TO "+target), sqltest.Exec(t, db, "COPY "+copied+" FROM "+target); out != 3001 || in != 3001 {
			t.Errorf("%s: %d rows out and %d in", target, out, in)
		}
		sqltest.Want(t, db, "SELECT count(*) FROM (SELECT * FROM t EXCEPT ALL SELECT * FROM "+copied+") missing", "0")
		sqltest.Want(t, db, `SELECT count(*) FROM "`+copied+`$snapshots"`, "1")
	}
}

func TestCopyFromMatchesColumns(t *testing.T) {
	db := open(t, "bare.csv", "a,b\n", "named.csv", "Y,x\nc,d\n", "other.csv", "p,q\ne,f\n", "part.json", `{"y": "g"}`, "one.csv", "h\n\n",
		"crossed.csv", "y,q\n1,2\n", "empty.csv", "")
	sqltest.Exec(t, db, `CREATE TABLE t (x text DEFAULT '-', y text);
		COPY t FROM 'bare.csv'; COPY t FROM 'named.csv'; COPY t FROM 'other.csv' WITH CSV HEADER; COPY t FROM 'part.json';
		COPY t (y) FROM 'one.csv'; COPY t FROM 'empty.csv'`)
	sqltest.Fails(t, db, "COPY t FROM 'crossed.csv' (HEADER)", "22P04", `"q"`)
	sqltest.Want(t, db, "SELECT * FROM t ORDER BY y", "a|b", "d|c", "e|f", "-|g", "-|h", "-|NULL")
	sqltest.Exec(t, db, "CREATE TABLE n (i int NOT NULL, s text)")
	sqltest.Fails(t, db, "COPY n FROM 'bare.csv'", "22P02", "line 1")
}

func TestGlobsAndPartitions(t *testing.T) {
	for _, format := range []string{"csv", "json", "parquet"} {
		t.Run(format, func(t *testing.T) {
			db := open(t, "d/_SUCCESS", "", "d/y=2023/.part.crc", "x")
			sqltest.Exec(t, db, strings.ReplaceAll(`COPY (SELECT 1 AS a, 'x' AS b) TO 'd/y=2023/1.$'; COPY (SELECT 'y' AS b, 3000000000 AS a) TO 'd/y=2024/2.$';
				COPY (SELECT 3 AS a, true AS c) TO 'other.$'`, "$", format))
			read := "SELECT a, b, y + 1, right(_file, " + fmt.Sprint(len(format)+2) + ") FROM read_" + format
			for _, where := range []string{"'d'", "'d/**/*." + format + "'", "'./d/y=202[34]/?.*'", "ARRAY['d/y=2023', 'd/*/2*']"} {
				sqltest.Want(t, db, read+"("+where+")", "1|x|2024|1."+format, "3000000000|y|2025|2."+format)
			}
			sqltest.Want(t, db, "SELECT b FROM read_"+format+"('d') WHERE y = 2024", "y")
			sqltest.Want(t, db, "SELECT * FROM read_"+format+"('**/*."+format+"', union_by_name => true)", "1|x|NULL", "3000000000|y|NULL", "3|NULL|true")
			if format != "json" {
				sqltest.Fails(t, db, "SELECT * FROM read_"+format+"('**/*."+format+"')", "22P04", "union_by_name")
			}
		})
	}
}

func TestParquetFilesAreReadAfreshAndByName(t *testing.T) {
	db := open(t)
	for _, n := range []string{"1", "2"} {
		sqltest.Exec(t, db, "COPY (SELECT "+n+" AS a) TO 'x.parquet' (COMPRESSION uncompressed)")
		sqltest.Want(t, db, "SELECT a FROM read_parquet('x.parquet') WHERE a = "+n, n)
	}
	sqltest.Exec(t, db, "COPY (SELECT NULL AS a, 1 AS b) TO 'x.parquet'")
	sqltest.Want(t, db, "SELECT a, b FROM read_parquet('x.parquet')", "NULL|1")
	sqltest.Exec(t, db, "CREATE TABLE t (gone int, a int, b int); ALTER TABLE t DROP COLUMN gone; INSERT INTO t VALUES (1, 2)")
	sqltest.Want(t, db, "SELECT a, b FROM read_parquet('warehouse/**/*.parquet')", "1|2")
}

func TestExportGuards(t *testing.T) {
	db := open(t, "kept.csv", "a\n1\n")
	sqltest.Fails(t, db, "COPY (SELECT 1 / (5000 - i) FROM generate_series(1, 5000) g(i)) TO 'kept.csv'", "22012")
	sqltest.Want(t, db, "SELECT a FROM read_csv('kept.csv')", "1")
	sqltest.Exec(t, db, "COPY (SELECT '=1+1' AS f, -1 AS n) TO 'sheet.csv' (ESCAPE_FORMULAS)")
	if got, _ := os.ReadFile("sheet.csv"); string(got) != "f,n\n'=1+1,-1\n" {
		t.Errorf("wrote %q", got)
	}
	sqltest.Fails(t, sqltest.Open(t, "./warehouse?read_only=true"), "COPY (SELECT 1) TO 'x.csv'", "25006")
	closed := sqltest.Open(t, "./warehouse?external_access=false")
	sqltest.Exec(t, closed, "CREATE TABLE t (a int)")
	for _, statement := range []string{"COPY t TO 'x.csv'", "COPY t FROM 'kept.csv'", "SELECT * FROM read_csv('kept.csv')"} {
		sqltest.Fails(t, closed, statement, "42501", "external_access")
	}
}

func FuzzTextFiles(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\"\"\"\n", "t\n\na;b;c\r\n1,5;31.01.2024;\r\n", `[{"a": [1, {"b": null}]}, {"a": "x"}]`, "{\"a\":1}\n2", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	db, name := sqltest.Open(f, dir), filepath.Join(dir, "in")
	f.Fuzz(func(t *testing.T, contents string) {
		write(t, name, contents)
		for _, reader := range []string{"read_csv", "read_json"} {
			if _, err := sqltest.Query(t.Context(), db, "SELECT * FROM "+reader+"(?)", name); strings.HasPrefix(sqltest.Code(err), "XX") {
				t.Error(err)
			}
		}
	})
}
