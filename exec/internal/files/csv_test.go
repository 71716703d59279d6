package files_test

import (
	"bytes"
	"database/sql"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// reading is a file, the options of its reader, and its names and rows as text.
type reading struct {
	contents, options string
	want              []string
}

func checkReadings(t *testing.T, reader string, readings []reading) {
	t.Helper()
	db := open(t)
	for _, r := range readings {
		write(t, "in", r.contents)
		call := reader + "('in'" + r.options + ")"
		got, err := namesAndRows(t, db, call)
		if err != nil || !slices.Equal(got, r.want) {
			t.Errorf("%s of %.200q:\n got %.200q, %v\nwant %q", call, r.contents, got, err, r.want)
		}
	}
}

func namesAndRows(t *testing.T, db *sql.DB, from string) ([]string, error) {
	rows, err := db.QueryContext(t.Context(), "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	lines, err := sqltest.Query(t.Context(), db, `SELECT "`+strings.Join(names, `"::text, "`)+`"::text FROM `+from)
	return append([]string{strings.Join(names, "|")}, lines...), err
}

func TestNoRowIsLostToAGuess(t *testing.T) {
	checkReadings(t, "read_csv", []reading{
		{"name,,\nBo,x,y\nCy,z,w", ", header => true", []string{"name|column1|column2", "Bo|x|y", "Cy|z|w"}},
		{"name,,\nBo,x,y\nCy,1,2", ", header => true", []string{"name|column1|column2", "Bo|x|y", "Cy|1|2"}},
		{",\nBo,x\nCy,z", ", header => true", []string{"column0|column1", "Bo|x", "Cy|z"}},
		{"name\nAnn Lee\nDiaz, Cy", ", delim => '|'", []string{"name", "Ann Lee", "Diaz, Cy"}},
		{"sku,2024-01-01,2024-02-01\nA,1,2", "", []string{"sku|2024-01-01|2024-02-01", "A|1|2"}},
		{"31/01/2024;29/02/2024\n1,5;2", "", []string{"31/01/2024|29/02/2024", "1.5|2"}},
		{"id,1,2\nA,true,false", "", []string{"id|1|2", "A|true|false"}},
		{"A,1.5\nB,1", "", []string{"column0|column1", "A|1.5", "B|1"}},
		{"sku,2024-01-01\nA,1", ", header => false", []string{"column0|column1", "sku|2024-01-01", "A|1"}},
		{"v\n1\n\n3\n\n", "", []string{"v", "1", "NULL", "3", "NULL"}},
		{"v\r\na\r\n\r\n\"\"\r\n\x1a", "", []string{"v", "a", "NULL", ""}},
		{"\n1\n", ", header => false", []string{"column0", "NULL", "1"}},
		{"v\n1\n\n3", ", skip_empty_rows => true", []string{"v", "1", "3"}},
		{"sep=x\nb", ", header => false", []string{"column0", "sep=x", "b"}},
		{"sep=;\nb", ", header => false, delim => ','", []string{"column0", "sep=;", "b"}},
		{"PAR1,PAR2\n1,2", "", []string{"PAR1|PAR2", "1|2"}},
		{"1,\"x;y;z\"\n2,\"p;q;r\"", "", []string{"column0|column1", "1|x;y;z", "2|p;q;r"}},
		{"Staff list\nname,city\nAnn,Oslo", "", []string{"name|city", "Ann|Oslo"}},
		{"Staff\n\nname,city\nAnn,Oslo", "", []string{"name|city", "Ann|Oslo"}},
		{"Staff\nname,city\nAnn,Oslo", ", skip => 1, header => true", []string{"name|city", "Ann|Oslo"}},
		{"Staff\nname,city\nAnn,Oslo", ", header => true, columns => 'name text, city text'", []string{"name|city", "Ann|Oslo"}},
		{strings.Repeat("x\r\n", 200_000) + "a\n1", ", skip => 200000", []string{"a", "1"}},
	})
}

func TestPlainTitlesArePassedOverAboveAGivenHeader(t *testing.T) {
	readings := []reading{{"Staff list\n\nname,city\nAnn,Oslo", ", header => true", []string{"name|city", "Ann|Oslo"}}}
	for _, title := range []string{"Report", "Report\nMade in 2024\n", "Sales report,,", "Report,,\n,,", ",,"} {
		readings = append(readings, reading{title + "\nid,n,m\n1,2,3", ", header => true", []string{"id|n|m", "1|2|3"}})
	}
	checkReadings(t, "read_csv", readings)
}

func TestDoubtIsRefusedWithTheOptionThatSettlesIt(t *testing.T) {
	db := open(t)
	late := func(row, last string) string { return "a;b\n" + strings.Repeat("x;"+row+"\n", 70_000) + "x;" + last }
	for _, c := range []struct{ contents, options, code, words string }{
		{"name\nAnn Lee\nBo Kim\nDiaz, Cy", ", header => true", "22P04", "line 4: 2 values for 1 columns; check the options delim"},
		{"name\nAnn Lee\nBo Kim\nDiaz, Cy", "", "22P04", "line 4: this may be the header"},
		{"full name\nDiaz, Cy\nLee, Ann\nKim, Bo", "", "22P04", "skip => 1"},
		{"tags\na|b\nc|d", "", "22P04", "delim"},
		{"name,,\nBo,x,y\nCy,z,w", "", "22P04", "header => true"},
		{"Report\nname,city\nAnn,Oslo", ", header => true", "22P04", "skip"},
		{"t\n1500.5", ", types => 't int'", "22P02", "1500.5"},
		{"t\n1e-2", ", types => 't int'", "22P02", "1e-2"},
		{"t\n3000000000.0", ", types => 't int'", "22003", "range"},
		{"t\n[1]\n[1", ", types => 't json'", "22P02", "line 3"},
		{"caf\xe9\n1", ", encoding => 'utf-8'", "22021", "line 1"},
		{"a\n\x82\n", ", encoding => 'shift_jis'", "22021", "line 2"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "", "22021", "encoding"},
		{"a\n1", ", encoding => 'utf-7'", "22023", "encoding"},
		{strings.Repeat("1,", 200_000), "", "54000", "100000 values"},
		{late("1.5", "1234567890123456.78"), ", sample_size => 5", "22P02", "sample_size"},
		{late("1234567890123456.78", "0.125"), ", sample_size => 5", "22P02", "sample_size"},
		{late("15", "1.234"), ", sample_size => 5, types => 'b double'", "22P02", "decimal_separator"},
	} {
		write(t, "in", c.contents)
		sqltest.Fails(t, db, "SELECT * FROM read_csv('in'"+c.options+")", c.code, c.words)
	}
}

func TestValuesKeepTheirDigits(t *testing.T) {
	column := func(options, cells string, want ...string) reading {
		return reading{"v\n" + strings.ReplaceAll(cells, " ", "\n"), ", delim => '|'" + options, append([]string{"v"}, want...)}
	}
	checkReadings(t, "read_csv", []reading{
		column("", `"12E3" "45E2"`, "12E3", "45E2"),
		column("", `12E3 4512 1e5`, "12E3", "4512", "1e5"),
		column("", `"1E5" "2"`, "1E5", "2"),
		column("", `"12E3" "1.5"`, "12000", "1.5"),
		column("", `1e3 2`, "1000", "2"),
		column("", "1234567890123456.78 -1.5 7", "1234567890123456.78", "-1.50", "7.00"),
		column("", "1234567890123456.25", "1234567890123456.25"),
		column("", "9007199254740993.0", "9007199254740993.0"),
		column("", "1,234,567,890,123,456.78", "1234567890123456.78"),
		column("", "1.234.567.890.123.456,78 0,5", "1234567890123456.78", "0.50"),
		column("", "0.1234567890123456789 1E-7", "0.1234567890123456789", "0.0000001000000000000"),
		column("", "1234567890123456.78 NaN", "1234567890123456.78", "NaN"),
		column("", "3.14159265358979323846264338327950288419716", "3.14159265358979323846264338327950288419716"),
		column("", "9e308", "9e308"),
		// Python's repr, C's %.17g and NumPy's %.18e of doubles.
		column("", "0.30000000000000004 0.10000000000000001 1.000000000000000056e-01", "0.30000000000000004", "0.1", "0.1"),
		column(", types => 'v int'", "1500.000 -2.0 1e+05 1.5E3 7.", "1500", "-2", "100000", "1500", "7"),
		column(", types => 'v bigint'", "1.500,00 9007199254740993,0", "1500", "9007199254740993"),
		column(", types => 'v int', decimal_separator => '.'", "1,500.00 007", "1500", "7"),
		column(", nullstr => '0'", `0 "0" 1`, "NULL", "0", "1"),
		column(", nullstr => 'NA'", `"NA" "1"`, "NULL", "1"),
		column(", types => 'v binary'", `31.01.2024 ""`, "31.01.2024", ""),
		column(", dateformat => '%d/%m/%Y'", "01/02/2025 04/13/2025", "01/02/2025", "04/13/2025"),
		column(", dateformat => '%d/%m/%Y'", "01/02/2025T10:00", "2025-02-01 10:00:00"),
	})
	checkReadings(t, "read_json", []reading{
		{`{"a": 1234567890123456.78, "b": [0.1234567890123456789], "c": 12E3} {"a": 1}`, "",
			[]string{"a|b|c", `1234567890123456.78|["0.1234567890123456789"]|12000`, "1.00|NULL|NULL"}},
	})
	db := open(t)
	for first, last := range map[string]string{
		"1.5": "1234567890123456.78", "99999999999999999999": "1.5", "[1.5]": "[9007199254740993]", "1": `"007"`,
		`{"b": 1}`: `{"b": 1, "B": 2}`,
	} {
		write(t, "in", strings.Repeat(`{"a": `+first+"}\n", 40_000)+`{"a": `+last+"}")
		sqltest.Fails(t, db, "SELECT * FROM read_json('in', sample_size => 5)", "22P02", "line 40001")
	}
}

func TestDatesInAnyNotationAreTheSameMoments(t *testing.T) {
	const file = "t\n\"Dec 31, 1969 11:59:59.25 PM\"\n1 Jan 0001 12:05 AM\n29-Feb-2024 12:00 PM\n2024/03/01\n"
	checkReadings(t, "read_csv", []reading{
		{file, "", []string{"t", "1969-12-31 23:59:59.25", "0001-01-01 00:05:00", "2024-02-29 12:00:00", "2024-03-01 00:00:00"}},
		{file, ", types => 't date'", []string{"t", "1969-12-31", "0001-01-01", "2024-02-29", "2024-03-01"}},
	})
	write(t, "in", "t\n31.07.2024 10:00\n")
	sqltest.Want(t, sqltest.Open(t, "mem://?timezone=Europe/Oslo"), "SELECT t::text FROM read_csv('in', types => 't timestamptz')",
		"2024-07-31 10:00:00+02")
}

func TestTextIsTrimmedWhereTheNamesAre(t *testing.T) {
	checkReadings(t, "read_csv", []reading{
		{"id, name\n1, Mira Holt\n 2, \" Bo \"\n3, ", "", []string{"id|name", "1|Mira Holt", "2| Bo ", "3|NULL"}},
		{"name ; city ; \nAnn  ; NA ; ", ", nullstr => 'NA'", []string{"name|city", "Ann|NULL"}},
		{"1, Mira\n2, Bo", "", []string{"column0|column1", "1|Mira", "2|Bo"}},
		{"a,b ,c\n x ,y , z", "", []string{"a|b|c", " x |y| z"}},
		{"id,name\n1, Mira ", "", []string{"id|name", "1| Mira "}},
		{"id,name\n1, Mira ", ", trim => true", []string{"id|name", "1|Mira"}},
		{"id, name\n1, Mira ", ", trim => false", []string{"id|name", "1| Mira "}},
	})
}

func TestEncodingsByName(t *testing.T) {
	var readings []reading
	for names, texts := range map[string][2]string{
		"auto utf8 UTF-8 utf_8":                      {"a\né", "é"},
		"utf16 utf-16 UTF-16LE":                      {"a\x00\n\x00\xe9\x00", "é"},
		"utf16be utf-16 latin-1":                     {"\xfe\xff\x00a\x00\n\x00\xe9", "é"},
		"utf-16be utf16be":                           {"\x00a\x00\n\x00\xe9", "é"},
		"latin1 latin-1 iso88591 ISO-8859-1":         {"a\n\x80\xe9", "\u0080é"},
		"windows1252 cp1252 win1252 windows-1252":    {"a\n\x80\xe9", "€é"},
		"windows1250 windows-1250 iso-8859-2 latin2": {"a\n\xb3", "ł"},
		"windows1251 Windows_1251":                   {"a\n\xff", "я"},
		"macroman mac-roman macintosh":               {"a\n\x8e", "é"},
		"shift_jis":                                  {"a\n\x82\xa0", "あ"},
	} {
		for name := range strings.FieldsSeq(names) {
			readings = append(readings, reading{texts[0], ", encoding => '" + name + "'", []string{"a", texts[1]}})
		}
	}
	checkReadings(t, "read_csv", readings)
}

func TestNamesThatDifferInCaseAreOneColumn(t *testing.T) {
	for _, format := range []string{"csv", "json", "parquet"} {
		db := open(t)
		sqltest.Exec(t, db, `COPY (SELECT 1 AS id, {'x': 1} AS s) TO 'u1' (FORMAT `+format+`);
			COPY (SELECT {'X': 2} AS "S", 3000000000 AS "ID") TO 'u2' (FORMAT `+format+`);
			CREATE TABLE t AS SELECT * FROM read_`+format+`('u?', union_by_name => true)`)
		sqltest.Want(t, db, "SELECT id FROM t ORDER BY id", "1", "3000000000")
		sqltest.Want(t, db, "SELECT id FROM read_"+format+"('u?') WHERE id > 1", "3000000000")
		if format != "csv" {
			sqltest.Want(t, db, "SELECT s.x FROM t ORDER BY id", "1", "2")
		}
	}
	checkReadings(t, "read_json", []reading{
		{`{"t": 1} {"T": 2} {"t": 3, "T": 4}`, "", []string{"t|T", "1|NULL", "NULL|2", "3|4"}},
		{`{"t": 1, "T": 2} {"T": 3, "t": 4} {"T": 5}`, ", columns => 't int'", []string{"t", "1", "4", "5"}},
	})
}

func TestCopyWarnsOfAHeaderThatItLoads(t *testing.T) {
	open(t, "h.csv", "name,e_mail\nAda,a@x\n")
	var log bytes.Buffer
	connector, err := driver.NewConnector(&driver.Config{Location: "mem://", Logger: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	sqltest.Exec(t, db, "CREATE TABLE t (email string, name string); COPY t FROM 'h.csv'")
	sqltest.Want(t, db, "SELECT * FROM t", "name|e_mail", "Ada|a@x")
	if !strings.Contains(log.String(), "the option header") {
		t.Errorf("logged %q", log.String())
	}
	sqltest.Fails(t, db, "COPY t FROM 'h.csv' (HEADER)", "22P04", `"e_mail"`)
}
