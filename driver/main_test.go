package driver_test

import (
	"crypto/rand"
	"database/sql"
	"testing"

	"go.uber.org/goleak"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newDSN() string { return "mem://" + rand.Text() }

func open(t *testing.T, options string) *sql.DB {
	t.Helper()
	return sqltest.Open(t, newDSN()+"?"+options)
}

func connection(t *testing.T, db *sql.DB) *sql.Conn {
	t.Helper()
	conn, err := db.Conn(t.Context())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func begin(t *testing.T, db *sql.DB, options *sql.TxOptions) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), options)
	must(t, err)
	return tx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
