package scan_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"path"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
)

func ExampleTable_Plan() {
	ctx := context.Background()
	visits := tableOfCities(ctx, "Lima", "Oslo", "Pune")

	city := visits.Metadata.Schema().Fields[0]
	view := scan.Table{Metadata: visits.Metadata, Store: visits.Store}
	plan, err := view.Plan(ctx, scan.Options{Filter: predicate.In(city.ID, iceberg.StringValue("Oslo"))})
	if err != nil {
		log.Fatal(err)
	}
	for _, task := range plan.Tasks {
		fmt.Println("read", path.Base(task.Path), "with", len(task.Deletes), "delete files")
	}
	fmt.Println("skip", plan.FilesSkipped)
	// Output:
	// read Oslo.parquet with 0 delete files
	// skip 2
}

// tableOfCities returns a table that is partitioned by city, and lists a file for each.
func tableOfCities(ctx context.Context, cities ...string) *catalog.Table {
	schema := iceberg.NewSchema(iceberg.Field{Name: "city", Type: iceberg.Type{Kind: iceberg.String}})
	byCity := iceberg.PartitionField{SourceID: schema.Fields[0].ID, Transform: iceberg.Transform{Kind: iceberg.Identity}}
	def := iceberg.TableDefinition{Schema: schema, Spec: &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{byCity}}}
	tx, err := table.Create(ctx, file.New(blobio.New(blobio.Options{}), "mem://"+rand.Text()), catalog.Ident{Name: "visits"}, def)
	if err != nil {
		log.Fatal(err)
	}
	var change table.Change
	for _, city := range cities {
		change.Added = append(change.Added, manifest.DataFile{
			Path: tx.Metadata().DataLocation() + "/" + city + ".parquet", Format: manifest.Parquet, RecordCount: 100,
			Partition: []iceberg.Value{iceberg.StringValue(city)},
		})
	}
	if err := tx.Write(change); err != nil {
		log.Fatal(err)
	}
	if err := table.Commit(ctx, tx); err != nil {
		log.Fatal(err)
	}
	return tx.Committed()
}
