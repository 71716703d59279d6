package file_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestARestoredBackupDoesNotHideNewerVersions(t *testing.T) {
	warehouse := t.TempDir()
	f := catalogtest.NewFixture(t, opener(warehouse))
	table := f.Create("t")
	keepVersions(f, table, "2")
	backup := map[string][]byte{}
	names, err := filepath.Glob(table.Metadata.Location + "/metadata/*")
	f.Must(err)
	for _, name := range names {
		backup[name], err = os.ReadFile(name)
		f.Must(err)
	}
	for range 6 {
		f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
	}
	for name, data := range backup {
		f.Must(os.WriteFile(name, data, 0o600))
	}

	f.Equal(catalogtest.Columns(f.Load("t")), 7)
	opened, err := file.OpenTable(t.Context(), newStore(nil), table.Metadata.Location, false)
	f.Must(err)
	f.Equal(catalogtest.Columns(opened), 7)
	f.Catalog, f.Other = opener(warehouse)(t), opener(warehouse)(t)
	f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
	f.Equal(path.Base(f.Load("t").Metadata.File), "v9.metadata.json")
}

func TestAVersionInAnotherCodecIsNeverPassedOver(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) {
		f := catalogtest.NewFixture(t, opener(warehouse))
		first := f.Create("t")
		next, err := catalogtest.AddColumn(first).Updates.Apply(first.Metadata)
		f.Must(err)
		data, err := next.MarshalJSON()
		f.Must(err)
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, err = w.Write(data)
		f.Must(err)
		f.Must(w.Close())
		dir := first.Metadata.MetadataLocation()
		f.Must(first.Store.WriteFile(t.Context(), dir+"/v2.gzip.metadata.json", compressed.Bytes()))
		f.Equal(catalogtest.Columns(f.Load("t")), 2)
		f.Must(f.Commit(catalogtest.AddColumn(f.Load("t"))))
		f.Equal(path.Base(f.Load("t").Metadata.File), "v3.metadata.json")

		f.Must(first.Store.WriteFile(t.Context(), dir+"/v4.zstd.metadata.json", []byte("\x28\xb5\x2f\xfd")))
		_, err = opener(warehouse)(t).LoadTable(t.Context(), first.Ident)
		f.Fails(sqlerr.DataCorrupted, err)
		_, err = file.OpenTable(t.Context(), newStore(nil), first.Metadata.Location, false)
		f.Fails(sqlerr.DataCorrupted, err)
	})
}
