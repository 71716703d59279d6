package driver_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// mapCatalog keeps metadata in a map. It uses only what another module could.
type mapCatalog struct {
	catalog.Catalog // nil: the methods that the tests do not reach
	store           *blobio.Store
	root            string

	mu         sync.Mutex
	namespaces map[string]bool
	tables     map[string]*catalog.Table
	// before and after, if set, are the error of the next commit, without it and with it.
	before, after error
}

func newMapCatalog() *mapCatalog {
	return &mapCatalog{
		store: blobio.New(blobio.Options{}), root: "mem://" + rand.Text(), namespaces: map[string]bool{}, tables: map[string]*catalog.Table{},
	}
}

func (c *mapCatalog) NewReader() catalog.Reader { return c }

func (c *mapCatalog) Capabilities() catalog.Capabilities {
	return catalog.Capabilities{MaxFormatVersion: 3, History: true}
}

func (c *mapCatalog) CreateNamespace(_ context.Context, ns catalog.Namespace, _ map[string]string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.namespaces[ns.String()] {
		return catalog.ErrExists
	}
	c.namespaces[ns.String()] = true
	return nil
}

func (c *mapCatalog) LoadNamespace(_ context.Context, ns catalog.Namespace) (map[string]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.namespaces[ns.String()] {
		return nil, catalog.ErrNotFound
	}
	return nil, nil
}

func (c *mapCatalog) ListNamespaces(_ context.Context, parent catalog.Namespace) (children []catalog.Namespace, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		if len(parent) == 0 {
			children = append(children, catalog.Namespace{name})
		}
	}
	return children, nil
}

func (c *mapCatalog) ListTables(_ context.Context, ns catalog.Namespace) (names []string, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(c.tables)) {
		if id := c.tables[key].Ident; slices.Equal(id.Namespace, ns) {
			names = append(names, id.Name)
		}
	}
	return names, nil
}

func (c *mapCatalog) LoadTable(_ context.Context, id catalog.Ident) (*catalog.Table, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.tables[id.Key()]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s: %w", id, catalog.ErrNotFound)
}

func (c *mapCatalog) StageTable(_ context.Context, id catalog.Ident, def iceberg.TableDefinition) (*catalog.Table, error) {
	def.Location = blobio.Join(c.root, rand.Text())
	md, err := iceberg.NewMetadata(def)
	return &catalog.Table{Ident: id, Metadata: md, Store: c.store}, err
}

func (c *mapCatalog) Commit(_ context.Context, changes ...catalog.Change) ([]*catalog.Table, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change, before, after := changes[0], c.before, c.after
	c.before, c.after = nil, nil
	if before != nil {
		return nil, before
	}
	key := change.Ident.Key()
	if change.Action == catalog.DropTable {
		delete(c.tables, key)
		return nil, after
	}
	var base *iceberg.Metadata
	if current := c.tables[key]; current != nil {
		base = current.Metadata
	}
	if err := change.Requirements.Check(base); err != nil {
		return nil, fmt.Errorf("%w: %w", catalog.ErrConflict, err)
	}
	md, err := change.Updates.Apply(base)
	if err != nil {
		return nil, err
	}
	c.tables[key] = &catalog.Table{Ident: change.Ident, Metadata: md.WithFile(blobio.Join(md.Location, rand.Text())), Store: c.store}
	return []*catalog.Table{c.tables[key]}, after
}

func (c *mapCatalog) dataFiles(t *testing.T) (count int) {
	for file, err := range c.store.Walk(t.Context(), c.root) {
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(file.Location, ".parquet") {
			count++
		}
	}
	return count
}

func openCatalog(t *testing.T, own catalog.Catalog) *sql.DB {
	connector, err := driver.NewConnector(&driver.Config{Catalog: own})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db
}

// wantClass checks that an error matches one of the catalog's, and no other.
func wantClass(t *testing.T, err, want error) {
	t.Helper()
	for _, class := range []error{catalog.ErrConflict, catalog.ErrUnknownOutcome, catalog.ErrExists, catalog.ErrNotFound} {
		if errors.Is(err, class) != errors.Is(want, class) {
			t.Errorf("got %v; that it matches %q is %t", err, class, errors.Is(err, class))
		}
	}
}

func TestSQLRunsOnAUsersOwnCatalog(t *testing.T) {
	own := newMapCatalog()
	db := openCatalog(t, own)
	sqltest.Exec(t, db, `CREATE TABLE t AS SELECT 1 AS n; CREATE NAMESPACE IF NOT EXISTS "default"`)
	own.before = fmt.Errorf("busy: %w", catalog.ErrConflict)
	sqltest.Exec(t, db, `UPDATE t SET n = 2; CALL rewrite_data_files('t'); CALL expire_snapshots('t', older_than => now())`)
	sqltest.Want(t, db, `SELECT n FROM T`, "2")
	if files := own.dataFiles(t); files != 1 {
		t.Errorf("%d data files outlive the expiry", files)
	}
	sqltest.Fails(t, db, `CREATE NAMESPACE "default"`, "42P06")
	sqltest.Fails(t, db, `SHOW TABLES IN nowhere`, "3F000")
	sqltest.Exec(t, db, `DROP TABLE t`)
	sqltest.Fails(t, db, `SELECT * FROM t`, "42P01")

	_, err := driver.NewConnector(&driver.Config{Catalog: own, Location: "mem://both"})
	if err == nil {
		t.Error("a Config may name two catalogs")
	}
}

func TestAnUnclassifiedErrorIsAnUnknownOutcomeAndDeletesNothing(t *testing.T) {
	_, ofStorage := blobio.New(blobio.Options{}).ReadAll(t.Context(), "mem://nothing/here")
	for _, cause := range []error{
		errors.New("timeout"), context.DeadlineExceeded, ofStorage, errors.Join(catalog.ErrConflict, catalog.ErrUnknownOutcome),
	} {
		own := newMapCatalog()
		db := openCatalog(t, own)
		sqltest.Exec(t, db, `CREATE TABLE t (n int)`)

		own.before = cause
		_, err := db.Exec(`INSERT INTO t VALUES (1)`)
		sqltest.WantError(t, err, "40003")
		wantClass(t, err, catalog.ErrUnknownOutcome)
		if files := own.dataFiles(t); files != 1 {
			t.Errorf("after %q there are %d data files", cause, files)
		}

		own.after = cause
		sqltest.Exec(t, db, `INSERT INTO t VALUES (2)`)
		sqltest.Want(t, db, `SELECT n FROM t`, "2")

		base, err := own.LoadTable(t.Context(), catalog.Ident{Namespace: catalog.Namespace{"default"}, Name: "t"})
		if err != nil {
			t.Fatal(err)
		}
		tx := table.Begin(own, base)
		own.before = cause
		err = tx.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
			return md.AlterProperties(map[string]string{"k": "v"}, nil)
		})
		wantClass(t, errors.Join(err, table.Commit(t.Context(), tx)), catalog.ErrUnknownOutcome)

		own.before = cause
		sqltest.Fails(t, db, `DROP TABLE t`, "40003")
	}
}

func TestTheDriversErrorsMatchThoseOfPackageCatalog(t *testing.T) {
	db := sqltest.Open(t, "mem://"+rand.Text())
	sqltest.Exec(t, db, `CREATE TABLE t AS SELECT 1 AS n`)
	for statement, want := range map[string]error{
		`SELECT * FROM u`: catalog.ErrNotFound, `DROP NAMESPACE nowhere`: catalog.ErrNotFound,
		`CREATE TABLE t (n int)`: catalog.ErrExists, `CREATE NAMESPACE "default"`: catalog.ErrExists, `SELECT missing FROM t`: nil,
	} {
		_, err := db.Exec(statement)
		wantClass(t, err, want)
	}
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	sqltest.Exec(t, tx, `UPDATE t SET n = 2`)
	sqltest.Exec(t, db, `UPDATE t SET n = 3`)
	wantClass(t, tx.Commit(), catalog.ErrConflict)
}
