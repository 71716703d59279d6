package driver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
)

// auditedCatalog wraps a catalog, and prints the tables that are changed in it.
type auditedCatalog struct{ catalog.Catalog }

func (c auditedCatalog) Commit(ctx context.Context, changes ...catalog.Change) ([]*catalog.Table, error) {
	tables, err := c.Catalog.Commit(ctx, changes...)
	if err == nil {
		fmt.Println("committed to", changes[0].Ident)
	}
	return tables, err
}

func ExampleConfig_catalog() {
	own := auditedCatalog{file.New(blobio.New(blobio.Options{}), "mem://catalog-example")}
	connector, err := driver.NewConnector(&driver.Config{Catalog: own})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if _, err := db.Exec("CREATE OR REPLACE TABLE t AS SELECT 1 AS n"); err != nil {
		log.Fatal(err)
	}
	// Output: committed to default.t
}
