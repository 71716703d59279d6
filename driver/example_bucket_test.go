package driver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"path"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
)

// announcingBucket wraps a store, and prints the Parquet files that are written to it.
type announcingBucket struct{ blobio.Bucket }

func (b announcingBucket) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	if path.Ext(key) == ".parquet" {
		fmt.Println("writing to", path.Dir(key))
	}
	return b.Bucket.Write(ctx, key, mode)
}

func ExampleConfig_openBucket() {
	connector, err := driver.NewConnector(&driver.Config{
		Location: "mem://bucket-example",
		OpenBucket: func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (blobio.Bucket, error) {
			bucket, err := standard()
			return announcingBucket{bucket}, err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if _, err := db.Exec("CREATE OR REPLACE TABLE t AS SELECT 1 AS n"); err != nil {
		log.Fatal(err)
	}
	// Output: writing to default/t/data
}
