package files_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var roundTrips = flag.Int("round-trips", 300, "how many random tables are written and read back")

var awkwardTexts = []string{
	"", " ", "  a", "a ", "\ta", "a\u00a0", `"`, `""`, `a"b`, `"a"`, "'", `\`, `a\"`, `\N`,
	"\n", "a\r\nb", "\r", "a\n\nb\n", ",", "a,b", "a, b", "a;b;c",
	"a;b\nc;d\ne;f", "|", "\t", "NULL", "null", "NA", "0", "007", "12E3", "1,5", "1.234", "1,234",
	"-0", "true", "NaN", "2024-01-31", "03/04/2025",
	"13/04/2025", "10:00:00", "c0", "c1", "column0", "sep=", "sep=;", "sep=x", "\ufeffa",
	"PAR1", "PK\x03\x04", "\x1a", "# a", "=1", "é€", "\ufffd", "Sales report",
}

// awkwardValues has, for each type, texts that a cast reads as it.
var awkwardValues = map[string][]string{
	"boolean": {"true", "false"},
	"int":     {"0", "-2147483648", "1234"},
	"long":    {"0", "9223372036854775807", "-1"},
	"float":   {"0", "1.234", "3.4028235e38", "1e-45", "NaN"},
	"double": {"0", "-0", "1.234", "-999.125", "0.30000000000000004", "5e-324", "1.7976931348623157e308",
		"1e15", "-Infinity", "NaN"},
	"decimal(9,3)":   {"0", "1.234", "-100.5", "1500"},
	"decimal(38,10)": {"0", "-1234567890123456789012345678.0123456789"},
	"uuid":           {"f79c3e09-677c-4bbd-a479-3f349cb785e7"},
	"binary":         {`\x`, `\x00ff`, `\x20`, `\x5c78`},
	"fixed(2)":       {`\x0000`, `\x2c0a`},
	"date":           {"2024-02-29", "0044-03-15 BC", "12345-01-02"},
	"time":           {"00:00:00", "23:59:59.999999"},
	"timestamp":      {"1969-12-31 23:59:59.5", "0001-01-01", "2024-01-02 03:04:05"},
	"timestamptz":    {"2024-10-27 00:30Z", "2024-10-27 01:30Z", "1800-01-01 00:00Z"},
	"timestamp_ns":   {"2024-01-01 00:00:00.000000001"},
	"variant":        {`null`, `""`, `"NA"`, `0`, `{"a": [1, "x;y"]}`},
	"json":           {`null`, `""`, " [1,\n 2] "},
	"list<int>":      {"[]", "[1,234]", "[null,1,2]"},
	"list<string>":   {`[""]`, `["a\"b", " ", "x|y"]`},

	"struct<a int, b binary>":  {`{"a": 1, "b": "AP8="}`, `{"a": null, "b": null}`},
	"map<string,decimal(4,2)>": {"{}", `{"k": 1.5, "": null}`},
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// randomTable returns the definitions of some columns, and a query that has them.
func randomTable(random *rand.Rand) (columns, query string) {
	var allTypes, types, names, definitions, rows []string
	for name := range awkwardValues {
		allTypes = append(allTypes, name)
	}
	slices.Sort(allTypes)
	for i := range pick(random, 1, 1, 2, 2, 3, 5) {
		name := fmt.Sprint("c", i)
		if random.IntN(4) == 0 {
			name = fmt.Sprintf(pick(random, "%d", " a%d ", "sep=%d", "a;%d", `a""%d`, "a\n%d", "2024-01-0%d", "PAR1%d"), i+1)
		}
		names, types = append(names, `"`+name+`"`), append(types, pick(random, "string", pick(random, allTypes...)))
		definitions = append(definitions, names[i]+" "+types[i])
	}
	nullsInTen := pick(random, 0, 3, 8)
	for range 1 + random.IntN(6) {
		var cells []string
		for _, t := range types {
			value := "NULL"
			if random.IntN(10) >= nullsInTen && t == "string" {
				value = literal(pick(random, awkwardTexts...))
			} else if random.IntN(10) >= nullsInTen && t != "string" {
				value = literal(pick(random, awkwardValues[t]...))
			}
			cells = append(cells, "CAST("+value+" AS "+t+")")
		}
		rows = append(rows, "("+strings.Join(cells, ", ")+")")
	}
	return strings.Join(definitions, ", "), "SELECT * FROM (VALUES " + strings.Join(rows, ", ") + ") v(" + strings.Join(names, ", ") + ")"
}

// randomOptions returns names and values in turn.
func randomOptions(random *rand.Rand) (options []string) {
	for _, choices := range [][]string{
		{"header", "true", "false", "false"},
		{"delim", "','", "';'", "';'", "'|'", `'\t'`, "' '", "':'", "'.'"},
		{"quote", "''''", "'~'"},
		{"escape", `'\'`},
		{"nullstr", "''", "'NULL'", "'null'", "'NA'", `'\N'`, "'0'", "'c0'"},
	} {
		if random.IntN(3) == 0 {
			options = append(options, choices[0], pick(random, choices[1:]...))
		}
	}
	return options
}

func TestWhatIsWrittenIsReadBackEqual(t *testing.T) {
	open(t)
	db := sqltest.Open(t, "mem://?timezone=Europe/Oslo&format_version=3")
	for seed := range *roundTrips {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		columns, query := randomTable(random)
		file, copyOptions, readOptions := pick(random, "o.csv", "o.csv", "o.tsv", "o.csv.gz"), "FORMAT csv", ""
		for option := range slices.Chunk(randomOptions(random), 2) {
			copyOptions += ", " + option[0] + " " + option[1]
			readOptions += ", " + option[0] + " => " + option[1]
		}
		target := "'" + file + "' (" + copyOptions + ")"
		sqltest.Exec(t, db, "COPY ("+query+") TO "+target+"; DROP TABLE IF EXISTS t PURGE; CREATE TABLE t ("+columns+")")
		want := sqltest.Rows(t, db, "SELECT to_json(r)::text FROM ("+query+") r")
		check := func(from string, err error) {
			var got []string
			if err == nil {
				got, err = sqltest.Query(t.Context(), db, "SELECT to_json(r)::text FROM "+from+" r")
			}
			if err != nil || !slices.Equal(got, want) {
				written, _ := os.ReadFile(file)
				t.Errorf("seed %d, %s from %s, %q:\n got %q, %v\nwant %q", seed, from, target, written, got, err, want)
			}
		}
		_, err := db.ExecContext(t.Context(), "COPY t FROM "+target)
		check("t", err)
		check("read_csv('"+file+"', skip_empty_rows => false, columns => "+literal(columns)+readOptions+")", nil)
	}
}

func TestNullTextThatCouldNotBeReadBackIsRefused(t *testing.T) {
	sqltest.Fails(t, open(t), "COPY (SELECT 1) TO 'o.csv' (NULL 'a,b')", "22023", "nullstr")
}
