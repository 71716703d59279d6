package gocloud_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/blobio/gocloud"
	"github.com/icebergsql/icebergsql/driver"
)

func ExampleBucket() {
	bucket := memblob.OpenBucket(nil) // or any other *blob.Bucket
	defer bucket.Close()

	connector, err := driver.NewConnector(&driver.Config{
		Location: "store://lake/warehouse",
		OpenBucket: func(_ context.Context, root string, standard func() (blobio.Bucket, error)) (blobio.Bucket, error) {
			if root == "store://lake" {
				return gocloud.Bucket(bucket), nil
			}
			return standard()
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()

	var city string
	if err := db.QueryRow("CREATE TABLE cities AS SELECT 'Oslo' AS name; SELECT name FROM cities").Scan(&city); err != nil {
		log.Fatal(err)
	}
	stored, err := bucket.Exists(context.Background(), "warehouse/default/cities/metadata/v1.metadata.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(city, stored)
	// Output: Oslo true
}
