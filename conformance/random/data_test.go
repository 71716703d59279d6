package random

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// literals are the values of each kind. They are few, so that joins and groups find equal ones.
var literals = [kindCount][]string{
	integer: {"1", "0", "2", "3", "(-1)", "(-2)", "5", "10", "1", "2", "(-7)", "100"},
	extreme: {
		"2147483648", "9223372036854775807", "(-9223372036854775807)", "9007199254740993", "9007199254740992",
		"(-2147483649)", "CAST(0 AS bigint)", "CAST(1 AS bigint)", "CAST(2147483647 AS bigint)",
	},
	decimal: {"1.00", "0.00", "2.50", "(-2.50)", "0.01", "(-0.01)", "2.00", "99.99", "0.5", "10.25"},
	double: {
		"1e0", "0e0", "2.5e0", "(-1.5e0)", "0.25e0", "2e0", "100e0", "CAST('-0.0' AS double precision)", "3e0", "(-2e0)",
		"CAST('NaN' AS double precision)", "CAST('Infinity' AS double precision)", "CAST('-Infinity' AS double precision)",
	},
	text:    {"'a'", "''", "'A'", "'ab'", "'abc'", "'b'", "' a '", "'a%'", "'a_c'", "'é'", "'日本'", "'1'", "'a string that is longer than sixteen bytes'"},
	boolean: {"true", "false"},
	date: {
		"DATE '2024-01-31'", "DATE '2024-02-29'", "DATE '1970-01-01'", "DATE '1969-12-31'", "DATE '2023-12-31'",
		"DATE '2024-01-01'", "DATE '1900-03-01'", "DATE '2100-12-31'",
	},
	timestamp: {
		"TIMESTAMP '2024-01-31 00:00:00'", "TIMESTAMP '2024-02-29 23:59:59.999999'", "TIMESTAMP '1970-01-01 00:00:00'",
		"TIMESTAMP '1969-12-31 23:59:59.999999'", "TIMESTAMP '2024-01-01 00:00:00.000001'", "TIMESTAMP '2023-12-31 12:30:00'",
	},
	instant: typed("timestamptz", "2024-03-10 07:00:00Z", "2024-03-09 07:30:00Z", "2024-11-03 05:30:00Z", "2024-11-03 06:30:00Z",
		"2024-01-01 00:00:00+05:30", "2023-12-31 23:59:59.5Z", "1969-12-31 23:59:59.999999Z", "2024-02-29 12:00"),
	span: typed("interval", "1 day", "24 hours", "1 month", "-1 month", "1 year 2 months 3 days 04:05:06.789", "-1 day 02:00",
		"0", "90 minutes", "30 days", "-00:00:00.5"),
	document: typed("jsonb", `{"a": 1}`, `{"a":1,"b":[1,2]}`, `{"b": [1, 2], "a": 1}`, `{}`, `[]`, `[1, "a", null]`, `[1,2]`, `1`,
		`9`, `10`, `"a"`, `null`,
		`true`, `{"a": {"a": "é", "b": null}, "ab": 2.5}`, `[{"a": 1}, [2]]`, `{"a": "b"}`, `"say \"a\""`, `["a", "b"]`,
		`{"ab":1,"b":2}`),
	integers: typed("integer[]", "{1}", "{}", "{1,2,3}", "{3,2,1}", "{1,NULL}", "{NULL}", "{0,0}", "{1,2}"),
	texts:    typed("text[]", "{a}", "{}", "{a,b}", "{b,a,ab}", `{"",NULL}`, `{"a b","a,b"}`, "{é}", "{b,0}"),
	pair: {pairOf("1, 'a'"), pairOf("1, 'b'"), pairOf("2, 'a'"), pairOf("1, NULL"), pairOf("NULL, 'a'"), pairOf("NULL, NULL"),
		pairOf("0, ''")},
}

func typed(name string, values ...string) []string {
	for i, value := range values {
		values[i] = "CAST('" + value + "' AS " + name + ")"
	}
	return values
}

// pairOf hides the row, which PostgreSQL would compare by other rules than a value of its type.
func pairOf(fields string) string { return "CASE WHEN true THEN CAST(ROW(" + fields + ") AS pair) END" }

// ourSpelling writes out the type that PostgreSQL knows by a name.
func ourSpelling(sql string) string {
	return strings.ReplaceAll(sql, " pair", " struct<n integer, s text>")
}

var tableNames = []string{"t1", "t2", "t3", "t4"}

// statement is set-up in the spelling of each engine.
type statement struct{ ours, theirs string }

// tables returns the statements that make the tables of a seed: some partitioned, most of several
// files, some with deleted rows, and now and then an empty one.
func (words *vocabulary) tables(seed uint64) []statement {
	r := rand.New(rand.NewPCG(seed, 1))
	var statements []statement
	both := func(format string, args ...any) {
		sql := fmt.Sprintf(format, args...)
		statements = append(statements, statement{ourSpelling(sql), sql})
	}
	columns := "id integer"
	for _, column := range words.columns {
		typeName := typeNames[column.kind]
		if column.sql == "j" {
			typeName = "bigint"
		}
		columns += ", " + column.sql + " " + typeName
	}
	for _, table := range tableNames {
		both("DROP TABLE IF EXISTS %s", table)
		both("CREATE TABLE %s (%s)", table, columns)
		if r.IntN(2) == 0 {
			statements[len(statements)-1].ours += " PARTITIONED BY (" + pick(r, words.partitionings) + ")"
		}
		if r.IntN(30) == 0 {
			continue
		}
		id, nulls := 0, pick(r, []float64{0, 0.2, 0.2, 0.3, 0.6})
		for range 1 + r.IntN(3) {
			var rows []string
			for range 3 + r.IntN(7) {
				id++
				rows = append(rows, words.randomRow(r, id, nulls))
			}
			both("INSERT INTO %s VALUES %s", table, strings.Join(rows, ", "))
		}
		if r.IntN(3) == 0 {
			both("DELETE FROM %s WHERE id %% 4 = 2", table)
		}
	}
	return statements
}

func (words *vocabulary) randomRow(r *rand.Rand, id int, nulls float64) string {
	row := fmt.Sprint("(", id)
	for _, column := range words.columns {
		if r.Float64() < nulls {
			row += ", NULL"
		} else {
			row += ", " + pick(r, literals[column.kind])
		}
	}
	return row + ")"
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }
