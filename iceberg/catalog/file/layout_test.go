package file_test

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func metadataFiles(f *catalogtest.Fixture, table *catalog.Table) []string {
	files, err := table.Store.List(f.Context(), table.Metadata.MetadataLocation(), "")
	f.Must(err)
	var names []string
	for _, info := range files {
		names = append(names, path.Base(info.Location))
	}
	slices.Sort(names)
	return names
}

func TestOldVersionsAreDeleted(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) {
		f := catalogtest.NewFixture(t, opener(warehouse))
		table := f.Create("t")
		keepVersions(f, table, "2")
		for range 4 {
			f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
		}
		f.Equal(metadataFiles(f, table), "[v4.metadata.json v5.metadata.json v6.metadata.json version-hint.text]")
	})
}

func TestHintIsOnlyAHint(t *testing.T) {
	f := catalogtest.NewFixture(t, opener(t.TempDir()))
	table := f.Create("t")
	gzip := iceberg.SetProperties{Properties: map[string]string{"write.metadata.compression-codec": "gzip"}}
	f.Must(f.Commit(catalog.Change{Ident: table.Ident, Updates: iceberg.Updates{gzip}}))
	f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
	for _, hint := range []string{"1\n", "99", "", "-1", "junk", "../x"} {
		f.Must(os.WriteFile(table.Metadata.Location+"/metadata/version-hint.text", []byte(hint), 0o600))
		f.Equal(path.Base(f.Load("t").Metadata.File), "v3.gz.metadata.json")
		opened, err := file.OpenTable(t.Context(), newStore(nil), table.Metadata.Location, false)
		f.Must(err)
		f.Equal(catalogtest.Columns(opened), 2)
	}
}

func TestUnchangedTableIsNotParsedAgain(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) {
		f := catalogtest.NewFixture(t, opener(warehouse))
		created := f.Create("t")
		loaded, err := f.Catalog.LoadTable(t.Context(), created.Ident)
		f.Must(err)
		f.Equal(loaded.Metadata == created.Metadata, true)
	})
}

func TestNamesCannotLeaveTheWarehouse(t *testing.T) {
	root := t.TempDir()
	f := catalogtest.NewFixture(t, opener(root+"/warehouse"))
	for _, name := range []string{"..", ".", "../../x", "a/b", `a\b`, "", ".hidden", "a\x00b", strings.Repeat("n", 256)} {
		_, err := catalog.CreateTable(t.Context(), f.Catalog, f.Ident(name), catalogtest.Definition())
		f.Fails(sqlerr.InvalidName, err)
		f.Fails(sqlerr.InvalidName, f.Catalog.CreateNamespace(t.Context(), catalog.Namespace{name}, nil))
		f.Fails(sqlerr.UndefinedNamespace, f.Catalog.DropNamespace(t.Context(), catalog.Namespace{name}))
		f.Fails(sqlerr.UndefinedTable, f.Commit(catalog.Change{Action: catalog.PurgeTable, Ident: f.Ident(name)}))
	}
	entries, err := os.ReadDir(root)
	f.Must(err)
	f.Equal(len(entries), 1)
}

func TestTablesAndNamespacesDoNotOverlap(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) {
		f := catalogtest.NewFixture(t, opener(warehouse))
		f.Create("t")
		f.Fails(sqlerr.DuplicateTable, f.Catalog.CreateNamespace(t.Context(), catalog.Namespace{f.Namespace[0], "t", "data"}, nil))
		_, err := catalog.CreateTable(t.Context(), f.Catalog, catalog.Ident{Name: f.Namespace[0]}, catalogtest.Definition())
		f.Fails(sqlerr.DuplicateTable, err)
	})
}

func TestNoLocationCoversARenamedTablesFiles(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) {
		f := catalogtest.NewFixture(t, opener(warehouse))
		leftBehind := f.Create("a").Metadata.DataLocation() + "/f.parquet"
		f.Must(f.Commit(catalog.Change{Action: catalog.RenameTable, Ident: f.Ident("a"), To: f.Ident("b")}))
		f.Equal(blobio.Within(leftBehind, f.Create("a").Metadata.Location), false)
		f.Must(f.Load("b").Store.Delete(t.Context(), leftBehind))
	})
}

func TestCopiedWarehouseLeavesTheOriginalAlone(t *testing.T) {
	original, copied := t.TempDir(), t.TempDir()
	f := catalogtest.NewFixture(t, opener(original))
	table := f.Create("a")
	data := table.Metadata.DataLocation() + "/f.parquet"
	f.Must(table.Store.WriteFile(t.Context(), data, []byte("original")))
	f.Must(os.CopyFS(copied, os.DirFS(original)))

	f.Catalog, f.Other = opener(copied)(t), opener(copied)(t)
	f.Must(f.Commit(catalog.Change{Action: catalog.RenameTable, Ident: f.Ident("a"), To: f.Ident("b")}))
	f.Must(f.Commit(catalogtest.AddColumn(f.Load("b"))))
	moved := f.Load("b")
	f.Must(moved.Store.WriteFile(t.Context(), moved.Metadata.DataLocation()+"/g.parquet", nil))
	f.Must(moved.Store.Delete(t.Context(), data))
	parquetFiles := func(warehouse string) string {
		matches, err := filepath.Glob(warehouse + "/*/*/data/*.parquet")
		f.Must(err)
		return strings.ReplaceAll(strings.Join(matches, " "), warehouse+"/"+f.Namespace[0], "")
	}
	f.Equal(parquetFiles(original), "/a/data/f.parquet")
	f.Equal(parquetFiles(copied), "/b/data/g.parquet")
}

func TestWaitForTheLockCanBeCanceled(t *testing.T) {
	warehouse := t.TempDir()
	f := catalogtest.NewFixture(t, opener(warehouse))
	table := f.Create("t")
	held := flock.New(filepath.Join(warehouse, ".icebergsql.lock"))
	f.Must(held.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := f.Catalog.Commit(ctx, catalogtest.AddColumn(table))
	f.Fails(sqlerr.Canceled, err)
	f.Equal(catalogtest.Columns(f.Load("t")), 1)
	f.Must(held.Unlock())
	f.Must(f.Commit(catalogtest.AddColumn(table)))
}

func TestOpenTableWithoutAHint(t *testing.T) {
	f := catalogtest.NewFixture(t, opener(t.TempDir()))
	data, err := f.Create("t").Metadata.MarshalJSON()
	f.Must(err)
	for names, want := range map[string]string{
		"v2 v10":                  "v10",
		"00000-a 00001-b 00002-c": "00002-c",
		"snapshot":                "snapshot",
		"00000-a 00001-b 00001-c": string(sqlerr.AmbiguousTable),
		"00000-a 00001-b 00000-c": string(sqlerr.AmbiguousTable),
		"v1 00002-a":              string(sqlerr.AmbiguousTable),
		"":                        string(sqlerr.UndefinedFile),
	} {
		dir, store := t.TempDir(), newStore(nil)
		for name := range strings.FieldsSeq(names) {
			f.Must(store.WriteAdvisory(t.Context(), dir+"/metadata/"+name+".metadata.json", data))
		}
		if table, err := file.OpenTable(t.Context(), store, dir, false); err != nil {
			f.Equal(sqlerr.CodeOf(err), want)
		} else {
			f.Equal(path.Base(table.Metadata.File), want+".metadata.json")
		}
	}
}

func BenchmarkLoadUnchanged(b *testing.B) {
	cat, id := file.New(blobio.New(blobio.Options{CacheSize: 1 << 20}), b.TempDir()), catalog.Ident{Name: "t"}
	_, err := catalog.CreateTable(b.Context(), cat, id, catalogtest.Definition())
	for err == nil && b.Loop() {
		_, err = cat.NewReader().LoadTable(b.Context(), id)
	}
	if err != nil {
		b.Fatal(err)
	}
}
