package reading

import (
	"cmp"
	"database/sql"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// foreignCase is the contents of a table, or else their totals.
type foreignCase struct {
	Table, Metadata string
	Columns         []string
	Rows            [][]cell
	RowCount        *int           `json:"row_count"`
	NonNull         map[string]int `json:"non_null"`
	Sums            map[string]string
}

func TestTablesOfOtherEngines(t *testing.T) {
	dir := cmp.Or(os.Getenv("ICEBERG_FOREIGN_TABLES"), "../../../shared/tables")
	if _, err := os.Stat(dir); err != nil && os.Getenv("ICEBERG_FOREIGN_TABLES") == "" {
		t.Skip("no foreign tables: set ICEBERG_FOREIGN_TABLES to a directory of tables and their cases.json")
	}
	db := sqltest.Open(t, "mem://"+t.Name())
	for _, c := range readJSON[[]foreignCase](t, filepath.Join(dir, "cases.json")) {
		t.Run(c.Table+"/"+filepath.Base(c.Metadata), func(t *testing.T) {
			got := query(t, db, "SELECT * FROM iceberg_scan(?, allow_moved_paths => true)", filepath.Join(dir, c.Table, c.Metadata))
			if !slices.Equal(got.columns, c.Columns) {
				t.Fatalf("got columns %q, want %q", got.columns, c.Columns)
			}
			if c.RowCount == nil {
				got.wantRows(t, c.Rows)
			} else {
				got.wantTotals(t, c)
			}
			got.wantFiltersToAgree(t, db, filepath.Join(dir, c.Table, c.Metadata))
		})
	}
}

// wantFiltersToAgree compares conditions that a scan prunes by with the same ones tested on every row.
func (r result) wantFiltersToAgree(t *testing.T, db *sql.DB, metadata string) {
	const from, mostValues = " FROM iceberg_scan($1, allow_moved_paths => true)", 3
	check := func(condition string, args ...any) {
		args = append([]any{metadata}, args...)
		want := sqltest.Rows(t, db, "SELECT count(CASE WHEN "+condition+" THEN 1 END)"+from, args...)
		if got := sqltest.Rows(t, db, "SELECT count(*)"+from+" WHERE "+condition, args...); !slices.Equal(got, want) {
			t.Errorf("%s with %v: got %s rows, want %s", condition, args[1:], got, want)
		}
	}
	for i, name := range r.columns {
		column := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		check(column + " IS NULL")
		check(column + " IS NOT NULL")
		if !r.isOrdered(i) {
			continue
		}
		for n := range min(len(r.rows), mostValues) {
			if value := r.rows[n*(len(r.rows)-1)/max(min(len(r.rows), mostValues)-1, 1)][i]; value != nil {
				for _, op := range []string{"=", "<>", "<", ">"} {
					check(column+op+"$2", value)
				}
			}
		}
	}
}

func (r result) isOrdered(column int) bool {
	return !slices.ContainsFunc([]string{"STRUCT", "LIST", "MAP", "ARRAY", "VARIANT", "GEO", "UNKNOWN", "NULL"}, func(name string) bool {
		return strings.HasPrefix(r.types[column], name)
	})
}

func (r result) wantTotals(t *testing.T, c foreignCase) {
	if len(r.rows) != *c.RowCount {
		t.Errorf("got %d rows, want %d", len(r.rows), *c.RowCount)
	}
	for i, name := range r.columns {
		want, summed := c.Sums[name]
		values, sum := 0, new(big.Rat)
		for _, row := range r.rows {
			if row[i] != nil {
				if values++; summed {
					sum.Add(sum, rational(show(row[i])))
				}
			}
		}
		if values != c.NonNull[name] || summed && sum.Cmp(rational(want)) != 0 {
			t.Errorf("%s: got %d values with sum %s, want %d with sum %s", name, values, sum.RatString(), c.NonNull[name], want)
		}
	}
}

func rational(text string) *big.Rat {
	number, _ := new(big.Rat).SetString(text)
	return number
}
