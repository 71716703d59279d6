package file_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
)

// newStore serves bucket://name from memory, so that the catalog takes it for a remote bucket.
func newStore(wrap func(blobio.Bucket) blobio.Bucket) *blobio.Store {
	return blobio.New(blobio.Options{
		CacheSize: 8 << 20,
		OpenBucket: func(ctx context.Context, root string, standard func() (blobio.Bucket, error)) (bucket blobio.Bucket, err error) {
			if name, ok := strings.CutPrefix(root, "bucket://"); ok {
				bucket = memBucket(ctx, name)
			} else if bucket, err = standard(); err != nil {
				return nil, err
			}
			if wrap != nil {
				bucket = wrap(bucket)
			}
			return bucket, nil
		},
	})
}

func memBucket(ctx context.Context, name string) (bucket blobio.Bucket) {
	store := blobio.New(blobio.Options{OpenBucket: func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (_ blobio.Bucket, err error) {
		bucket, err = standard()
		return bucket, err
	}})
	_, _ = store.Stat(ctx, "mem://"+name+"/any")
	return bucket
}

func opener(warehouse string) func(*testing.T) catalog.Catalog {
	return func(*testing.T) catalog.Catalog { return file.New(newStore(nil), warehouse) }
}

func forEachStore(t *testing.T, test func(t *testing.T, warehouse string)) {
	t.Run("local", func(t *testing.T) { test(t, t.TempDir()+"/new/warehouse") })
	t.Run("mem", func(t *testing.T) { test(t, "mem://"+rand.Text()) })
	t.Run("bucket", func(t *testing.T) { test(t, "bucket://"+rand.Text()+"/prefix/") })
}

func TestSuite(t *testing.T) {
	forEachStore(t, func(t *testing.T, warehouse string) { catalogtest.Run(t, opener(warehouse)) })
}
