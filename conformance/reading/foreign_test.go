package reading

import (
	"cmp"
	"math/big"
	"os"
	"path/filepath"
	"slices"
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
		})
	}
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
