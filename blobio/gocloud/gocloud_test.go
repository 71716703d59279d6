package gocloud_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync"
	"testing"

	"gocloud.dev/blob"
	blobdriver "gocloud.dev/blob/driver"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/blobio/gocloud"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func openerOf(bucket *blob.Bucket) blobio.BucketOpener {
	return func(context.Context, string, func() (blobio.Bucket, error)) (blobio.Bucket, error) {
		return gocloud.Bucket(bucket), nil
	}
}

func open(t *testing.T, bucket *blob.Bucket) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(&driver.Config{Location: "store://lake", OpenBucket: openerOf(bucket)})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestRacingWritersLoseNoCommit(t *testing.T) {
	bucket := memblob.OpenBucket(nil)
	db := open(t, bucket)
	sqltest.Exec(t, db, "CREATE TABLE t (n int, s text) PARTITIONED BY (s)")
	var writers sync.WaitGroup
	for writer := range 4 {
		own := open(t, bucket)
		writers.Go(func() {
			for i := range 5 {
				if _, err := own.ExecContext(t.Context(), "INSERT INTO t VALUES (?, 'a/b %')", writer*5+i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	sqltest.Want(t, db, "SELECT count(*), sum(n) FROM t", "20|190")
	sqltest.Exec(t, db, "DROP TABLE t PURGE")
	sqltest.Fails(t, db, "SELECT * FROM t", "42P01")
}

func TestFileblobHoldsFilesButNoCatalog(t *testing.T) {
	bucket, err := fileblob.OpenBucket(t.TempDir(), &fileblob.Options{NoTempDir: true})
	if err != nil {
		t.Fatal(err)
	}
	db := open(t, blob.PrefixedBucket(bucket, "in/"))
	sqltest.Fails(t, db, "CREATE TABLE t (n int)", "0A000", "fileblob", "path")
	sqltest.Exec(t, db, "COPY (SELECT 7 AS n) TO 'store://lake/out.parquet'")
	sqltest.Want(t, db, "SELECT n FROM read_parquet('store://lake/*.parquet')", "7")
}

// failing is a driver that has no files, and gives every failure one code.
type failing struct {
	blobdriver.Bucket
	cause error
	code  gcerrors.ErrorCode
}

func (failing) As(any) bool  { return false }
func (failing) Close() error { return nil }

func (f failing) ErrorCode(err error) gcerrors.ErrorCode {
	if errors.Is(err, fs.ErrNotExist) {
		return gcerrors.NotFound
	}
	return f.code
}

func (f failing) Attributes(context.Context, string) (*blobdriver.Attributes, error) {
	return nil, f.cause
}

func (failing) NewRangeReader(context.Context, string, int64, int64, *blobdriver.ReaderOptions) (blobdriver.Reader, error) {
	return nil, fs.ErrNotExist
}

func (f failing) NewTypedWriter(context.Context, string, string, *blobdriver.WriterOptions) (blobdriver.Writer, error) {
	return nil, f.cause
}

func TestFailuresProveNothing(t *testing.T) {
	for _, c := range []struct {
		store failing
		want  sqlerr.Code
	}{
		{failing{cause: &googleapi.Error{Code: http.StatusForbidden}, code: gcerrors.NotFound}, sqlerr.InsufficientPrivilege},
		{failing{cause: &net.DNSError{Err: "no such host"}, code: gcerrors.NotFound}, sqlerr.IO},
		{failing{cause: errors.New("no"), code: gcerrors.PermissionDenied}, sqlerr.InsufficientPrivilege},
	} {
		store := blobio.New(blobio.Options{OpenBucket: openerOf(blob.NewBucket(c.store))})
		if _, err := store.Stat(t.Context(), "store://lake/f"); sqlerr.CodeOf(err) != c.want {
			t.Errorf("%v became %v, want code %s", c.store.cause, err, c.want)
		}
		if err := store.CreateExclusive(t.Context(), "store://lake/f", []byte("x")); sqlerr.CodeOf(err) != sqlerr.CommitUnknown {
			t.Errorf("%v of a commit became %v, want an unknown outcome", c.store.cause, err)
		}
	}
}

// BenchmarkListOneDirectory shows why mem:// is not memblob, which sorts every key of a bucket for each page of a listing.
func BenchmarkListOneDirectory(b *testing.B) {
	for name, opener := range map[string]blobio.BucketOpener{"mem": nil, "memblob": openerOf(memblob.OpenBucket(nil))} {
		b.Run(name, func(b *testing.B) {
			const tables, files = 100, 100
			store, root := blobio.New(blobio.Options{OpenBucket: opener}), "mem://"+rand.Text()
			for i := range tables * files {
				if err := store.WriteFile(b.Context(), fmt.Sprintf("%s/t%d/%d", root, i%tables, i), nil); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				if listed, err := store.List(b.Context(), root+"/t7", ""); len(listed) != files {
					b.Fatal(len(listed), err)
				}
			}
		})
	}
}
