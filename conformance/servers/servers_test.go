//go:build peers

package servers

import (
	"bytes"
	"database/sql"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/icebergsql/icebergsql/blobio"
	_ "github.com/icebergsql/icebergsql/blobio/s3"
	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	_ "github.com/icebergsql/icebergsql/driver/azure"
	_ "github.com/icebergsql/icebergsql/driver/gcs"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/catalog/rest"
	"github.com/icebergsql/icebergsql/iceberg/catalog/sqldb"
	"github.com/icebergsql/icebergsql/internal/catalogtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, properties map[string]string) *blobio.Store {
	store := blobio.New(blobio.Options{Properties: properties, CacheSize: 16 << 20})
	t.Cleanup(func() { store.Close() })
	return store
}

func with(options map[string]string, pairs ...string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, options)
	for i := 0; i < len(pairs); i += 2 {
		merged[pairs[i]] = pairs[i+1]
	}
	return merged
}

func restOpener(uri string, options map[string]string) func(*testing.T) catalog.Catalog {
	return func(t *testing.T) catalog.Catalog {
		cat, err := rest.Open(t.Context(), newStore(t, options), rest.Config{URI: uri, Options: options})
		must(t, err)
		return cat
	}
}

// testBucket tests a store, and the file catalog in it.
func testBucket(t *testing.T, root string, properties map[string]string) {
	t.Run("Files", func(t *testing.T) { testFiles(t, newStore(t, properties), root+"/files") })
	t.Run("Suite", func(t *testing.T) {
		catalogtest.Run(t, func(t *testing.T) catalog.Catalog { return file.New(newStore(t, properties), root+"/suite") })
	})
}

func testFiles(t *testing.T, store *blobio.Store, dir string) {
	ctx, large := t.Context(), make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	location := dir + "/k=a%2Fb #?+/large.bin"
	for _, commit := range []bool{false, true} {
		w, err := store.Create(ctx, location)
		must(t, err)
		_, err = w.Write(large)
		must(t, err)
		if commit {
			must(t, w.Commit())
		}
		w.Abort()
		if _, err := store.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) == commit {
			t.Fatalf("with commit=%v, Stat gave %v", commit, err)
		}
	}
	for _, hint := range []int64{0, 100, int64(len(large)), 1 << 30} {
		f, err := store.Open(ctx, location, hint)
		must(t, err)
		tail, err := f.Tail(ctx, 1000)
		must(t, err)
		if !bytes.Equal(tail, large[len(large)-1000:]) {
			t.Fatalf("wrong tail with the size hint %d", hint)
		}
	}
	f, err := store.Open(ctx, location, 0)
	must(t, err)
	ranges := []blobio.Range{{Offset: 9 << 20, Buf: make([]byte, 10<<20)}, {Offset: 5, Buf: make([]byte, 10)}, {Offset: 500, Buf: make([]byte, 10)}}
	must(t, f.ReadRanges(ctx, ranges))
	for _, r := range ranges {
		if !bytes.Equal(r.Buf, large[r.Offset:][:len(r.Buf)]) {
			t.Fatalf("wrong bytes at %d", r.Offset)
		}
	}
	listed, err := store.List(ctx, dir+"/k=a%2Fb #?+", "")
	must(t, err)
	if len(listed) != 1 || listed[0].Location != location {
		t.Fatalf("listed %v", listed)
	}
	must(t, store.CreateExclusive(ctx, dir+"/once", []byte("first")))
	if err := store.CreateExclusive(ctx, dir+"/once", []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("a second exclusive creation gave %v", err)
	}
	must(t, store.Delete(ctx, location))
	must(t, store.Delete(ctx, location))
}

func TestS3(t *testing.T) {
	s3 := peers.StartS3(t)
	testBucket(t, "s3://"+peers.Bucket, s3.Properties())
}

func TestGCS(t *testing.T) { testBucket(t, "gs://"+peers.Bucket, peers.StartGCS(t)) }

func TestAzure(t *testing.T) { testBucket(t, peers.AzureRoot, peers.StartAzurite(t)) }

func TestSeaweedFSCatalog(t *testing.T) {
	s3 := peers.StartS3(t)
	options := with(s3.Properties(), "warehouse", "s3://"+peers.TableBucket+"/", "prefix", peers.TableBucket, "authorization_type", "sigv4", "signing_name", "s3")
	t.Run("Suite", func(t *testing.T) {
		catalogtest.Run(t, restOpener(s3.Catalog, options),
			"NamespaceProperties", "Rename", "Register", "MultiTable", // it lacks the endpoints
			"AwkwardNames", "Resolve", // it answers 500 to any name outside [a-z0-9_]
			"NestedNamespaces",  // it drops a namespace that has children
			"ConcurrentCommits", // it can accept two commits that were made from the same version
		)
	})
}

func TestJavaREST(t *testing.T) {
	dir := t.TempDir()
	uri := peers.StartJavaREST(t, filepath.Join(dir, "catalog.db"), dir)
	t.Run("Suite", func(t *testing.T) { catalogtest.Run(t, restOpener(uri, map[string]string{"page_size": "2"})) })
}

func TestNessie(t *testing.T) {
	s3 := peers.StartS3(t)
	uri := peers.StartNessie(t, s3)
	t.Run("Suite", func(t *testing.T) { catalogtest.Run(t, restOpener(uri+"/iceberg", nil)) })
}

func TestPostgres(t *testing.T) {
	uri, warehouse := peers.StartPostgres(t), t.TempDir()
	t.Run("Suite", func(t *testing.T) {
		catalogtest.Run(t, func(t *testing.T) catalog.Catalog {
			db, err := sql.Open("pgx", uri)
			must(t, err)
			t.Cleanup(func() { db.Close() })
			cat, err := sqldb.Open(t.Context(), db, newStore(t, nil), sqldb.Config{Warehouse: warehouse})
			must(t, err)
			return cat
		})
	})
}
