package catalog_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
)

func Example() {
	ctx := context.Background()
	cat := file.New(blobio.New(blobio.Options{}), "mem://"+rand.Text())
	id := catalog.Ident{Namespace: catalog.Namespace{"sales"}, Name: "orders"}
	if err := cat.CreateNamespace(ctx, id.Namespace, nil); err != nil {
		log.Fatal(err)
	}

	_, err := cat.LoadTable(ctx, id)
	fmt.Println("missing:", errors.Is(err, catalog.ErrNotFound))

	def := iceberg.TableDefinition{Schema: iceberg.NewSchema(iceberg.Field{Name: "id", Type: iceberg.Type{Kind: iceberg.Long}})}
	if _, err := catalog.CreateTable(ctx, cat, id, def); err != nil {
		log.Fatal(err)
	}
	_, err = catalog.CreateTable(ctx, cat, id, def)
	fmt.Println("taken:", errors.Is(err, catalog.ErrExists))

	names, err := cat.ListTables(ctx, id.Namespace)
	fmt.Println(names, err)
	// Output:
	// missing: true
	// taken: true
	// [orders] <nil>
}
