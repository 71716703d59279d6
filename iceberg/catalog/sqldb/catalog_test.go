package sqldb_test

import (
	"database/sql"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/sqldb"
	"github.com/icebergsql/icebergsql/internal/catalogtest"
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
