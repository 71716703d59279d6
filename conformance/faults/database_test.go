//go:build !peers

// The driver below stands in for PostgreSQL's, which the tag peers brings in and which would be preferred.

package faults

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"net/url"
	"strings"
	"sync"
	"testing"

	"modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func init() { sql.Register("postgres", faultyDatabase{}) }

// injectors has the injector for each user name in a DSN.
var injectors sync.Map

// faultyDatabase serves postgres://user@/file from a SQLite file, with the faults of the user's injector.
// A fault leaves its connection as it is, even within a transaction, which is the worst that a driver can do.
type faultyDatabase struct{}

func databasePlace(t *testing.T) place {
	rest := "@localhost" + t.TempDir() + "/catalog.db?warehouse=mem://" + rand.Text()
	return place{dsn: "postgres://nobody" + rest, injected: func(in *injector) string {
		user := rand.Text()
		injectors.Store(user, in)
		t.Cleanup(func() { injectors.Delete(user) })
		return "postgres://" + user + rest
	}}
}

func (faultyDatabase) Open(dsn string) (driver.Conn, error) {
	u, err := url.Parse(dsn)
	if err != nil {
		return nil, err
	}
	conn, err := new(sqlite.Driver).Open("file:" + u.Path + "?_pragma=synchronous(off)&_pragma=journal_mode(memory)&_txlock=immediate")
	in, ok := injectors.Load(u.User.Username())
	if err != nil || !ok {
		return conn, err
	}
	return faultyConn{conn, in.(*injector)}, nil
}

type faultyConn struct {
	driver.Conn
	*injector
}

func (c faultyConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (result driver.Result, err error) {
	err = c.strike(ctx, c.next(statement), func() error {
		result, err = c.Conn.(driver.ExecerContext).ExecContext(ctx, statement, args)
		return err
	})
	return result, err
}

func (c faultyConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	f := c.next(query)
	if f != nil && !f.effective {
		return nil, c.strike(ctx, f, nil)
	}
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, query, args)
	if f == nil || err != nil {
		return rows, err
	}
	return lostRows{rows, func() error { return c.strike(ctx, f, func() error { return nil }) }}, nil
}

// lostRows is a reply that breaks off before its first row, and so looks empty to a careless reader.
type lostRows struct {
	driver.Rows
	fail func() error
}

func (r lostRows) Next([]driver.Value) error { return r.fail() }

func (c faultyConn) BeginTx(ctx context.Context, options driver.TxOptions) (tx driver.Tx, err error) {
	err = c.strike(ctx, c.next("BEGIN"), func() error {
		tx, err = c.Conn.(driver.ConnBeginTx).BeginTx(ctx, options)
		return err
	})
	return faultyTx{tx, ctx, c.injector}, err
}

type faultyTx struct {
	driver.Tx
	ctx context.Context
	*injector
}

func (tx faultyTx) Commit() error   { return tx.strike(tx.ctx, tx.next("COMMIT"), tx.Tx.Commit) }
func (tx faultyTx) Rollback() error { return tx.strike(tx.ctx, tx.next("ROLLBACK"), tx.Tx.Rollback) }

func TestDatabaseFaults(t *testing.T) {
	t.Parallel()
	testFaults(t, everything, 4, databasePlace)
}

// A handle whose first use met a fault must still record its commits of several tables,
// so that a transaction which began earlier can hide them.
func TestDatabaseFaultsWhileOpening(t *testing.T) {
	t.Parallel()
	try := func(f fault, at int) (calls int) {
		p, in := databasePlace(t), &injector{}
		faulty, healthy := p.open(t, "ns", in), p.open(t, "ns", nil)
		defer faulty.Close()
		defer healthy.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		in.arm(f, at, cancel)
		err := faulty.PingContext(ctx)
		calls, struck := in.disarm()

		sqltest.Exec(t, healthy, `CREATE TABLE t (n int); CREATE TABLE u (n int)`)
		reader, beginErr := healthy.Begin()
		must(t, beginErr)
		defer reader.Rollback() //nolint:errcheck // it has written nothing
		var before, after int
		must(t, reader.QueryRow(`SELECT count(*) FROM t`).Scan(&before))
		sqltest.Exec(t, faulty, `BEGIN; INSERT INTO t VALUES (1); INSERT INTO u VALUES (1); COMMIT`)
		must(t, reader.QueryRow(`SELECT count(*) FROM u`).Scan(&after))
		if before != after {
			t.Errorf("after %q at call %d (%s), which gave %v, a reader saw half of a commit", f.name, at, strings.Join(strings.Fields(struck), " "), err)
		}
		return calls
	}
	for at := range try(fault{}, 0) {
		for _, f := range faults {
			try(f, at+1)
		}
	}
}
