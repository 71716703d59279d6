//go:build peers

package tpc_test

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/tpc"
	_ "github.com/icebergsql/icebergsql/driver"
)

var (
	keep    = flag.String("keep", "", "directory in which to keep the loaded tables between runs")
	options = flag.String("options", "", "DSN options, such as memory_limit=64MB")
)

func TestTPCH(t *testing.T)  { checkSuite(t, "tpch", 1, 22) }
func TestTPCDS(t *testing.T) { checkSuite(t, "tpcds", 0.2, 99) }

func checkSuite(t *testing.T, name string, scale float64, queries int) {
	suite, err := tpc.Generate(name, scale)
	if err != nil {
		t.Fatal(err)
	}
	if len(suite.Queries) != queries {
		t.Fatalf("DuckDB has %d queries, want %d", len(suite.Queries), queries)
	}
	db, err := sql.Open("iceberg", filepath.Join(cmp.Or(*keep, t.TempDir()), name)+"?"+*options)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := suite.Load(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	for _, query := range suite.Queries {
		t.Run(fmt.Sprintf("Q%02d", query.Number), func(t *testing.T) {
			rows, err := query.Run(t.Context(), db)
			if err == nil {
				err = query.Check(rows)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
