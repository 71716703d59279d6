package txn_test

import (
	"slices"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestASetChangesOneCatalogOrNone(t *testing.T) {
	ctx, namespace := t.Context(), catalog.Namespace{"n"}
	catalogs := txn.Catalogs{}
	for _, name := range []string{"one", "two"} {
		catalogs[name] = txn.Catalog{Catalog: file.New(blobio.New(blobio.Options{}), t.TempDir())}
		if err := catalogs[name].CreateNamespace(ctx, namespace, nil); err != nil {
			t.Fatal(err)
		}
	}
	create := func(set *txn.Set, in string) {
		t.Helper()
		schema := iceberg.NewSchema(iceberg.Field{Name: "a", Type: iceberg.Type{Kind: iceberg.Int}})
		id := catalog.Ident{Namespace: namespace, Name: "t"}
		if _, err := set.In(in).CreateTable(ctx, id, iceberg.TableDefinition{Schema: schema}); err != nil {
			t.Fatal(err)
		}
	}
	wantTables := func(in string, want ...string) {
		t.Helper()
		if got, err := catalogs[in].ListTables(ctx, namespace); err != nil || !slices.Equal(got, want) {
			t.Errorf("catalog %s has %q, %v; want %q", in, got, err, want)
		}
	}

	both := txn.BeginSet(catalogs, txn.Options{}, catalog.Catalog.NewReader)
	create(both, "one")
	create(both, "TWO")
	if err := both.Commit(ctx); sqlerr.CodeOf(err) != sqlerr.FeatureNotSupported {
		t.Errorf("a commit to two catalogs gave %v", err)
	}
	wantTables("one")
	wantTables("two")

	undone := txn.BeginSet(catalogs, txn.Options{}, catalog.Catalog.NewReader)
	start := undone.Mark()
	create(undone, "one")
	undone.RollbackTo(ctx, start)
	create(undone, "two")
	if err := undone.Commit(ctx); err != nil {
		t.Fatal(err)
	}
	wantTables("one")
	wantTables("two", "t")
}
