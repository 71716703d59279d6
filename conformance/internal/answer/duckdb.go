package answer

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

//go:embed duckdb_server.py
var duckDBServer string

// ErrCrashed marks a failure or a timeout of DuckDB itself, after which it has lost its tables.
var ErrCrashed = errors.New("DuckDB crashed")

// DuckDB is an in-memory DuckDB in a Python process. It divides integers and sorts nulls as icebergsql does.
type DuckDB struct {
	requests *json.Encoder
	replies  *json.Decoder
}

// StartDuckDB starts a DuckDB that ends with the test.
func StartDuckDB(t testing.TB) *DuckDB {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cmd, err := peers.PythonCommand([]peers.Name{peers.DuckDB}, "-c", duckDBServer)
	must(err)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(err)
	stdout, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait() // a crash was reported to the statement that met it
	})
	return &DuckDB{requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout)}
}

// LoadIceberg loads the extensions that read Iceberg tables, from their Python packages.
func (d *DuckDB) LoadIceberg(t testing.TB) {
	t.Helper()
	for _, name := range []string{"avro", "iceberg"} {
		pattern := "venv/lib/*/site-packages/duckdb_extension_" + name + "/extensions/*/" + name + ".duckdb_extension"
		found, _ := filepath.Glob(filepath.Join(peers.Dir(t, peers.DuckDB), pattern))
		if len(found) != 1 {
			t.Fatalf("%s matches %q, want one file", pattern, found)
		}
		if err := d.Exec(t.Context(), "LOAD "+sqltext.String(found[0])); err != nil {
			t.Fatal(err)
		}
	}
}

// Query runs a statement and returns its rows.
func (d *DuckDB) Query(_ context.Context, text string) (Table, error) {
	var reply struct {
		Table
		Error      string
		Fatal, Cut bool
	}
	if err := errors.Join(d.requests.Encode(text), d.replies.Decode(&reply)); err != nil {
		return Table{}, fmt.Errorf("%w: %w", ErrCrashed, err)
	}
	if reply.Fatal {
		return Table{}, fmt.Errorf("%w: %s", ErrCrashed, reply.Error)
	}
	if reply.Error != "" {
		return Table{}, errors.New(reply.Error)
	}
	if reply.Cut {
		return reply.Table, ErrTooManyRows
	}
	return reply.Table, nil
}

// Exec runs a statement for its effect.
func (d *DuckDB) Exec(ctx context.Context, text string) error {
	_, err := d.Query(ctx, text)
	return err
}
