package sqldb_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"

	"modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/sqldb"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func database(t *testing.T, dir string) *sql.DB {
	db, err := sql.Open("sqlite", "file:"+dir+"/catalog.db?_pragma=busy_timeout(30000)&_txlock=immediate")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func opener(dir string) func(*testing.T) catalog.Catalog {
	return func(t *testing.T) catalog.Catalog {
		cat, err := sqldb.Open(t.Context(), database(t, dir), blobio.New(blobio.Options{CacheSize: 8 << 20}), sqldb.Config{Warehouse: dir})
		if err != nil {
			t.Fatal(err)
		}
		return cat
	}
}

func TestSuite(t *testing.T) { catalogtest.Run(t, opener(t.TempDir())) }

func TestLayoutWithoutTypeColumn(t *testing.T) {
	dir := t.TempDir()
	_, err := database(t, dir).Exec(`CREATE TABLE iceberg_tables (catalog_name TEXT, table_namespace TEXT, table_name TEXT,
		metadata_location TEXT, previous_metadata_location TEXT, PRIMARY KEY (catalog_name, table_namespace, table_name))`)
	if err != nil {
		t.Fatal(err)
	}
	catalogtest.Run(t, opener(dir))
}

func TestRenamedTableKeepsItsLocationToItself(t *testing.T) {
	f := catalogtest.NewFixture(t, opener(t.TempDir()))
	old := f.Create("t")
	f.Must(f.Commit(catalog.Change{Action: catalog.RenameTable, Ident: old.Ident, To: f.Ident("archive")}))
	fresh := f.Create("t").Metadata.Location
	f.Equal(blobio.Within(old.Metadata.Location, fresh) || blobio.Within(fresh, old.Metadata.Location), false)
}

func TestNamesCannotLeaveTheWarehouse(t *testing.T) {
	f := catalogtest.NewFixture(t, opener(t.TempDir()))
	for _, name := range []string{"..", "../x", "a/b", ""} {
		_, err := f.Catalog.StageTable(t.Context(), f.Ident(name), catalogtest.Definition())
		f.Fails(sqlerr.InvalidName, err)
		f.Fails(sqlerr.InvalidName, f.Catalog.CreateNamespace(t.Context(), catalog.Namespace{name}, nil))
	}
}

func TestOldMetadataIsDeleted(t *testing.T) {
	f := catalogtest.NewFixture(t, opener(t.TempDir()))
	table := f.Create("t")
	f.Must(f.Commit(catalog.Change{Ident: table.Ident, Updates: iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{
		"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "2",
	}}}}))
	for range 5 {
		f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
	}
	files, err := table.Store.List(t.Context(), table.Metadata.MetadataLocation(), "")
	f.Must(err)
	f.Equal(len(files), 3)
}

// unreliable is a database whose COMMIT, while armed, reports a failure, before or after it takes effect.
type unreliable struct {
	sqlite.Driver
	path             string
	armed, effective bool
}

func (u *unreliable) Connect(context.Context) (driver.Conn, error) {
	conn, err := u.Open(u.path)
	return unreliableConn{conn, u}, err
}

type unreliableConnector struct{ *unreliable }

func (c unreliableConnector) Driver() driver.Driver { return c.unreliable }

type unreliableConn struct {
	driver.Conn
	database *unreliable
}

func (c unreliableConn) Begin() (driver.Tx, error) {
	tx, err := c.Conn.(driver.ConnBeginTx).BeginTx(context.Background(), driver.TxOptions{})
	return unreliableTx{tx, c.database}, err
}

type unreliableTx struct {
	driver.Tx
	database *unreliable
}

func (tx unreliableTx) Commit() error {
	if !tx.database.armed {
		return tx.Tx.Commit()
	}
	end := tx.Rollback
	if tx.database.effective {
		end = tx.Tx.Commit
	}
	return errors.Join(end(), errors.New("connection reset"))
}

func TestLostReplyToCommit(t *testing.T) {
	for _, effective := range []bool{true, false} {
		dir := t.TempDir()
		f := catalogtest.NewFixture(t, opener(dir))
		a, b := f.Create("a"), f.Create("b")
		database := &unreliable{path: dir + "/catalog.db", effective: effective}
		cat, err := sqldb.Open(t.Context(), sql.OpenDB(unreliableConnector{database}), blobio.New(blobio.Options{}), sqldb.Config{})
		f.Must(err)
		database.armed = true
		_, err = cat.Commit(t.Context(), catalogtest.AddColumn(a), catalogtest.AddColumn(b))
		f.Must(cat.Close())

		want, columns := sqlerr.CommitUnknown, 1
		if effective {
			want, columns = "", 2
		}
		f.Fails(want, err)
		f.Equal([]int{catalogtest.Columns(f.Load("a")), catalogtest.Columns(f.Load("b"))}, []int{columns, columns})
		files, err := a.Store.List(t.Context(), a.Metadata.MetadataLocation(), "")
		f.Must(err)
		f.Equal(len(files), 2)
	}
}
