package faults

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/sqldb"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// lake is a storage in which several catalogs have their warehouses.
type lake struct {
	*testing.T
	root  string
	store *blobio.Store
}

func newLake(t *testing.T, scheme string) *lake {
	l := &lake{T: t, root: scheme + rand.Text(), store: blobio.New(blobio.Options{OpenBucket: inMemory})}
	if scheme == "" {
		l.root = t.TempDir()
	}
	return l
}

// catalogKind starts a catalog whose tables are in a warehouse.
type catalogKind func(t *testing.T, warehouse string) place

func fileCatalog(_ *testing.T, warehouse string) place {
	return place{dsn: warehouse + "?cache_size=0"}
}

func sqliteCatalog(t *testing.T, warehouse string) place {
	return place{dsn: "sqlite://" + t.TempDir() + "/catalog.db?cache_size=0&warehouse=" + warehouse}
}

func restCatalog(t *testing.T, warehouse string) place {
	db, err := sql.Open("sqlite", t.TempDir()+"/catalog.db?_pragma=synchronous(off)")
	must(t, err)
	db.SetMaxOpenConns(1)
	backend, err := sqldb.Open(t.Context(), db, blobio.New(blobio.Options{OpenBucket: inMemory}), sqldb.Config{Warehouse: warehouse})
	must(t, err)
	t.Cleanup(func() { backend.Close() })
	return place{dsn: "http://localhost?cache_size=0", transport: restServer(heedless{backend, db})}
}

// heedless registers and drops as other engines' servers do, with no thought for shared files.
type heedless struct {
	catalog.Catalog
	db *sql.DB
}

func (h heedless) RegisterTable(ctx context.Context, id catalog.Ident, file string) (*catalog.Table, error) {
	if !strings.HasSuffix(file, ".metadata.json") {
		return nil, fs.ErrInvalid
	}
	_, err := h.db.ExecContext(ctx, `INSERT INTO iceberg_tables VALUES ('default', ?, ?, ?, NULL, 'TABLE')`,
		id.Namespace.String(), id.Name, file)
	if err != nil {
		return nil, err
	}
	return h.LoadTable(ctx, id)
}

func (h heedless) Commit(ctx context.Context, changes ...catalog.Change) ([]*catalog.Table, error) {
	id, action := changes[0].Ident, changes[0].Action
	if action != catalog.DropTable && action != catalog.PurgeTable {
		return h.commitAndTrimLog(ctx, changes)
	}
	if action == catalog.PurgeTable {
		table, err := h.LoadTable(ctx, id)
		if err != nil {
			return nil, err
		}
		deleteEverything(ctx, table)
	}
	_, err := h.db.ExecContext(ctx, `DELETE FROM iceberg_tables WHERE table_namespace = ? AND table_name = ?`, id.Namespace.String(), id.Name)
	return nil, err
}

// commitAndTrimLog deletes whatever a commit drops from a table's metadata log, if the table asks for that.
func (h heedless) commitAndTrimLog(ctx context.Context, changes []catalog.Change) ([]*catalog.Table, error) {
	before, loadErr := h.LoadTable(ctx, changes[0].Ident)
	tables, err := h.Catalog.Commit(ctx, changes...)
	if err != nil || loadErr != nil || tables[0] == nil {
		return tables, err
	}
	after := tables[0].Metadata
	anywhere := blobio.New(blobio.Options{OpenBucket: inMemory})
	for _, logged := range before.Metadata.MetadataLog {
		if after.BoolProperty("write.metadata.delete-after-commit.enabled", false) && !slices.Contains(after.MetadataLog, logged) {
			_ = anywhere.Delete(ctx, logged.File)
		}
	}
	return tables, nil
}

func deleteEverything(ctx context.Context, table *catalog.Table) {
	md := table.Metadata
	files := []string{md.File}
	for _, logged := range md.MetadataLog {
		files = append(files, logged.File)
	}
	for _, statistics := range md.Statistics {
		files = append(files, statistics.Path)
	}
	for _, snapshot := range md.Snapshots {
		files = append(files, snapshot.ManifestList)
		manifests, _ := manifest.ReadList(ctx, table.Store, snapshot)
		for _, m := range manifests {
			files = append(files, m.Path)
			entries, _ := manifest.Read(ctx, table.Store, md, m)
			for _, e := range entries {
				files = append(files, e.Path)
			}
		}
	}
	anywhere := blobio.New(blobio.Options{OpenBucket: inMemory})
	for _, file := range files {
		_ = anywhere.Delete(ctx, file)
	}
}

// open starts a catalog. It caches nothing, which would hide a missing file.
func (l *lake) open(kind catalogKind, warehouse string) *sql.DB {
	db := kind(l.T, l.root+"/"+warehouse).open(l.T, "default", nil)
	l.Cleanup(func() { db.Close() })
	sqltest.Exec(l.T, db, `CREATE NAMESPACE "default"; CREATE NAMESPACE other`)
	return db
}

func describe(t *testing.T, db *sql.DB, table, detail string) string {
	t.Helper()
	for _, row := range sqltest.Rows(t, db, `DESCRIBE EXTENDED `+table) {
		if rest, ok := strings.CutPrefix(row, "# "+detail+"|"); ok {
			value, _, _ := strings.Cut(rest, "|")
			return value
		}
	}
	t.Fatalf("DESCRIBE shows no %s of %s", detail, table)
	return ""
}

func metadataFile(t *testing.T, db *sql.DB, table string) string {
	t.Helper()
	return describe(t, db, table, "Metadata file")
}

func (l *lake) files() []string {
	var files []string
	for file, err := range l.store.Walk(l.Context(), l.root) {
		must(l, err)
		files = append(files, file.Location)
	}
	return files
}

// tableFiles leaves out the files of the catalogs themselves.
func (l *lake) tableFiles() []string {
	return slices.DeleteFunc(l.files(), func(file string) bool { return strings.HasPrefix(filepath.Base(file), ".") })
}

// uncompressed lets traces see the values in data files.
const uncompressed = `'write.parquet.compression-codec' = 'uncompressed'`

// secretPattern matches the values whose erasure is tested. They are short enough to be whole bounds.
var secretPattern = regexp.MustCompile(`secret[0-9a-z]{5}!`)

// traces returns the secrets in the names and contents of all files and directories, each with one place where it is.
func (l *lake) traces() map[string]string {
	found := map[string]string{}
	search := func(place string, text []byte) {
		for _, secret := range secretPattern.FindAll(bytes.ReplaceAll(text, []byte("%21"), []byte("!")), -1) {
			found[string(secret)] = place
		}
	}
	for _, file := range l.files() {
		data, err := l.store.ReadAll(l.Context(), file)
		must(l, err)
		search(file, append([]byte(file), data...))
		if strings.HasSuffix(file, ".avro") {
			search(file, inflate(data))
		}
	}
	if dir, local := blobio.LocalPath(l.root); local {
		must(l, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			search(path, []byte(path))
			return err
		}))
	}
	return found
}

// inflate returns the records of an Avro file, whose blocks are a count, a size, the records and the file's marker.
func inflate(file []byte) (records []byte) {
	const markerSize = 16
	for _, block := range bytes.Split(file, file[len(file)-markerSize:])[1:] {
		_, countSize := binary.Varint(block)
		_, sizeSize := binary.Varint(block[countSize:])
		data, _ := io.ReadAll(flate.NewReader(bytes.NewReader(block[countSize+sizeSize:])))
		records = append(records, data...)
	}
	return records
}
