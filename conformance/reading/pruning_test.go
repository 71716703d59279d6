package reading

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

var randomTables = flag.Int("tables", 20, "how many random tables the pruning test makes")

// sample is a column's type, the transforms that it takes, and values around their edges in ascending order.
type sample struct {
	name, of, wider string
	transforms      []string
	values          []string
}

func literals(format string, values ...string) []string {
	for i, value := range values {
		values[i] = fmt.Sprintf(format, value)
	}
	return values
}

var (
	long       = strings.Repeat("m", 16)
	times      = []string{"%s", "year(%s)", "month(%s)", "day(%s)", "hour(%s)", "bucket(3, %s)"}
	truncation = []string{"%s", "truncate(2, %s)", "truncate(10, %s)", "bucket(4, %s)"}
	moments    = []string{
		"1968-12-31 23:59:59.999999", "1969-12-31 00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00",
		"1970-01-01 00:59:59.999999", "1970-01-01 01:00:00", "2024-02-29 12:00:00", "2024-03-01 00:00:00",
	}
	samples = []sample{
		{"i", "int", "bigint", truncation, strings.Fields("-2147483640 -11 -10 -1 0 1 9 10 2147483647")},
		{"l", "bigint", "", truncation, strings.Fields("-9223372036854775800 -10 -1 0 5 4294967296 9223372036854775807")},
		{"f", "float", "double", []string{"%s"}, literals("CAST('%s' AS float)", "-Infinity", "-1.5", "-0", "0", "0.1", "Infinity", "NaN")},
		{"d", "double", "", []string{"%s"}, literals("CAST('%s' AS double)", "-1e300", "-0", "0", "0.1", "7", "Infinity", "NaN")},
		{"n", "decimal(9,2)", "decimal(22,2)", truncation, strings.Fields("-9999999.00 -1.29 -0.01 0.00 0.10 1.28 9999999.99")},
		{"w", "decimal(30,1)", "", truncation, strings.Fields("-99999999999999999999999.0 -12.8 0.0 12.8 922337203685477580.8")},
		{"s", "string", "", truncation, literals("'%s'", "", "a", "a%", "ab", "abc", "b", long, long+"a", long+"z", "é", "日本語", "\U0010FFFF")},
		{"b", "boolean", "", []string{"%s"}, []string{"false", "true"}},
		{"day", "date", "", slices.Delete(slices.Clone(times), 4, 5), literals("DATE '%s'", "1968-12-31", "1969-12-01", "1969-12-31", "1970-01-01", "2024-02-29", "2024-03-01")},
		{"ts", "timestamp", "", times, literals("TIMESTAMP '%s'", slices.Clone(moments)...)},
		{"tz", "timestamptz", "", times, literals("CAST('%s+00' AS timestamptz)", slices.Clone(moments)...)},
		{"u", "uuid", "", []string{"%s", "bucket(4, %s)"}, literals("CAST('%s-0000-0000-8000-000000000000' AS uuid)", "00000000", "7fffffff", "80000000", "ffffffff")},
	}
)

// randomTable makes a table t and predicates on it.
type randomTable struct {
	*rand.Rand
	t       *testing.T
	db      *sql.DB
	columns []sample
	nextID  int
	script  []string
}

func pick[T any](r *randomTable, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomTable) exec(format string, args ...any) {
	r.t.Helper()
	statement := fmt.Sprintf(format, args...)
	r.script = append(r.script, statement)
	sqltest.Exec(r.t, r.db, statement)
}

func (r *randomTable) create() (spare sample) {
	for _, i := range r.Perm(len(samples))[:4] {
		r.columns = append(r.columns, samples[i])
	}
	spare, r.columns = r.columns[3], r.columns[:3]
	definitions, partitioning := []string{"id bigint"}, []string{}
	properties := []string{
		fmt.Sprintf("'format-version'='%d'", pick(r, 2, 3)),
		"'write.parquet.page-row-limit'='" + pick(r, "4", "16", "1000") + "'",
		"'write.parquet.row-group-limit'='" + pick(r, "20", "1000") + "'",
		"'write.metadata.metrics.default'='" + pick(r, "full", "truncate(16)", "truncate(1)", "counts", "none") + "'",
		"'write.format.default'='" + pick(r, "parquet", "parquet", "parquet", "avro") + "'",
	}
	for _, c := range r.columns {
		definitions = append(definitions, c.name+" "+c.of)
		if r.IntN(4) == 0 {
			partitioning = append(partitioning, fmt.Sprintf(pick(r, c.transforms...), c.name))
		}
		if r.IntN(2) == 0 && c.of != "boolean" {
			properties = append(properties, "'write.parquet.bloom-filter-enabled.column."+c.name+"'='true'")
		}
	}
	definitions = append(definitions, "nested struct<v "+r.columns[0].of+">")
	clause := ""
	if len(partitioning) > 0 {
		clause = "PARTITIONED BY (" + strings.Join(partitioning, ", ") + ")"
	}
	r.exec("CREATE TABLE t (%s) %s TBLPROPERTIES (%s)", strings.Join(definitions, ", "), clause, strings.Join(properties, ", "))
	return spare
}

// insert adds rows in which each column sweeps, or jumps about in, a part of its values.
func (r *randomTable) insert() {
	rows := make([][]string, 1+r.IntN(60))
	for _, c := range r.columns {
		first := r.IntN(len(c.values))
		values, nulls, sweeps := c.values[first:first+1+r.IntN(len(c.values)-first)], pick(r, 0, 0, 0.2, 1), r.IntN(3) > 0
		for i := range rows {
			value := pick(r, values...)
			if r.Float64() < nulls {
				value = "NULL"
			} else if sweeps {
				value = values[i*len(values)/len(rows)]
			}
			rows[i] = append(rows[i], value)
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		r.nextID++
		nested := "named_struct('v', " + row[0] + ")"
		if r.IntN(30) == 0 {
			nested = "NULL"
		}
		lines[i] = fmt.Sprintf("(%d, %s, %s)", r.nextID, nested, strings.Join(row, ", "))
	}
	names := []string{"id", "nested"}
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	r.exec("INSERT INTO t (%s) VALUES %s", strings.Join(names, ", "), strings.Join(lines, ", "))
}

func (r *randomTable) fill() {
	spare := r.create()
	for range 2 + r.IntN(4) {
		r.insert()
		switch at := r.IntN(len(r.columns)); r.IntN(7) {
		case 0:
			r.exec("DELETE FROM t WHERE id %% %d = 0", 2+r.IntN(9))
		case 1:
			r.exec("UPDATE t SET %s = %s WHERE id %% 7 = 3", r.columns[at].name, pick(r, r.columns[at].values...))
		case 2:
			if c := &r.columns[at]; c.wider != "" {
				r.exec("ALTER TABLE t ALTER COLUMN %s TYPE %s", c.name, c.wider)
				c.wider = ""
			}
		case 3:
			if len(r.columns) == 3 {
				initial := ""
				if strings.Contains(r.script[0], "'format-version'='3'") {
					initial = "DEFAULT " + spare.values[1]
				}
				r.exec("ALTER TABLE t ADD COLUMN %s %s %s", spare.name, spare.of, initial)
				r.exec("ALTER TABLE t ADD PARTITION FIELD "+pick(r, spare.transforms...), spare.name)
				r.columns = append(r.columns, spare)
			}
		}
	}
}

func (r *randomTable) predicate(depth int) string {
	if depth > 0 {
		switch r.IntN(5) {
		case 0:
			return "NOT (" + r.predicate(depth-1) + ")"
		case 1, 2:
			return "(" + r.predicate(depth-1) + pick(r, " AND ", " OR ") + r.predicate(depth-1) + ")"
		}
	}
	at := r.IntN(len(r.columns))
	c, comparison := r.columns[at], pick(r, " = ", " <> ", " < ", " <= ", " > ", " >= ")
	name, value := c.name, func() string { return pick(r, c.values...) }
	if at == 0 && r.IntN(3) == 0 {
		name = "nested.v"
	}
	switch kind := r.IntN(12); {
	case kind == 0:
		return name + pick(r, " IS NULL", " IS NOT NULL")
	case kind == 1:
		return name + pick(r, " IN (", " NOT IN (") + value() + ", " + pick(r, value(), value(), "NULL") + ")"
	case kind == 2:
		return name + pick(r, " IS DISTINCT FROM ", " IS NOT DISTINCT FROM ") + pick(r, value(), value(), "NULL")
	case kind == 3:
		return name + " BETWEEN " + value() + " AND " + value()
	case kind == 4:
		return pick(r, "id", "_pos", "_row_id") + comparison + fmt.Sprint(r.IntN(r.nextID))
	case kind == 5:
		return pick(r, "_spec_id", "_last_updated_sequence_number") + comparison + fmt.Sprint(r.IntN(4))
	case kind < 9 && c.of == "string":
		return pick(r, "starts_with("+name+", "+value()+")", name+" LIKE "+strings.TrimSuffix(value(), "'")+pick(r, "'", "%'", "_%'", "%c'"))
	case kind < 9 && c.of == "boolean":
		return name
	case kind < 9 && strings.HasPrefix(c.of, "timestamp"):
		return pick(r, "CAST("+name+" AS date)"+comparison+"DATE '1970-01-01'", "date_trunc('month', "+name+")"+comparison+value(),
			"extract(year FROM "+name+")"+comparison+pick(r, "1969", "1970"))
	}
	return name + comparison + value()
}

func (r *randomTable) rows(ctx context.Context, query string) []string {
	lines, err := sqltest.Query(ctx, r.db, query)
	if err != nil {
		r.t.Fatalf("%s: %v", query, err)
	}
	return lines
}

func TestPruningChangesNoAnswer(t *testing.T) {
	for seed := range *randomTables {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := &randomTable{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, db: sqltest.Open(t, "mem://"+t.Name())}
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(r.script, ";\n"))
				}
			}()
			r.fill()
			unpruned := tuning.With(t.Context(), tuning.Switches{NoPruning: true, BatchSize: pick(r, 0, 3)})
			all := r.rows(unpruned, "SELECT * FROM t")
			for range 40 {
				condition := r.predicate(2)
				var want []string // by a condition that the scan never sees
				for i, passes := range r.rows(unpruned, "SELECT "+condition+" FROM t") {
					if passes == "true" {
						want = append(want, all[i])
					}
				}
				for _, ctx := range []context.Context{t.Context(), unpruned} {
					got, count := r.rows(ctx, "SELECT * FROM t WHERE "+condition), r.rows(ctx, "SELECT count(*) FROM t WHERE "+condition)
					if !slices.Equal(got, want) || count[0] != fmt.Sprint(len(want)) {
						t.Fatalf("WHERE %s, %+v: counted %s\n got %q\nwant %q", condition, tuning.From(ctx), count, got, want)
					}
				}
			}
			for range 5 {
				offset := r.IntN(len(all) + 2)
				got, want := r.rows(t.Context(), fmt.Sprint("SELECT * FROM t LIMIT 9 OFFSET ", offset)), all[min(offset, len(all)):min(offset+9, len(all))]
				if !slices.Equal(got, want) {
					t.Fatalf("OFFSET %d:\n got %q\nwant %q", offset, got, want)
				}
				top := "SELECT id FROM t ORDER BY " + pick(r, r.columns...).name + pick(r, "", " DESC") + pick(r, "", " NULLS FIRST") + ", id LIMIT 3"
				join := fmt.Sprintf("SELECT a.id, b.id FROM t a JOIN t b ON a.%s = b.%[1]s WHERE b.id %% 41 = %d ORDER BY 1, 2", pick(r, r.columns...).name, r.IntN(41))
				for _, query := range []string{top, join} {
					if got, want := r.rows(t.Context(), query), r.rows(unpruned, query); !slices.Equal(got, want) {
						t.Fatalf("%s:\n got %q\nwant %q", query, got, want)
					}
				}
			}
		})
	}
}
