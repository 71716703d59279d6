package table_test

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
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
)

// This commits a Parquet file that another program has written.
func ExampleCommit() {
	ctx := context.Background()
	cat := file.New(blobio.New(blobio.Options{}), "mem://"+rand.Text())
	schema := iceberg.NewSchema(iceberg.Field{Name: "id", Type: iceberg.Type{Kind: iceberg.Long}})
	events, err := catalog.CreateTable(ctx, cat, catalog.Ident{Name: "events"}, iceberg.TableDefinition{Schema: schema})
	if err != nil {
		log.Fatal(err)
	}

	tx := table.Begin(cat, events)
	defer tx.Abort(ctx)
	written := manifest.DataFile{Path: events.Metadata.DataLocation() + "/1.parquet", Format: manifest.Parquet, RecordCount: 500, Size: 4096}
	if err := tx.Write(table.Change{Added: []manifest.DataFile{written}}); err != nil {
		log.Fatal(err)
	}
	switch err := table.Commit(ctx, tx); {
	case errors.Is(err, catalog.ErrUnknownOutcome):
		fmt.Println("look at the table before trying again")
	case err != nil:
		fmt.Println("nothing changed, and the file was deleted:", err)
	default:
		summary := tx.Committed().Metadata.CurrentSnapshot().Summary
		fmt.Println(summary["operation"], summary["total-records"])
	}
	// Output: append 500
}
