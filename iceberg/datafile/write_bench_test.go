package datafile_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func BenchmarkWrite(b *testing.B) {
	const rows = 2 << 20
	schema := iceberg.NewSchema(
		optionalField("id", iceberg.Long), optionalField("ts", iceberg.Timestamp), optionalField("user", iceberg.Long), optionalField("product", iceberg.Int),
		optionalField("kind", iceberg.String), optionalField("url", iceberg.String), optionalField("quantity", iceberg.Int), optionalField("price", iceberg.Double))
	r, words := rand.New(rand.NewPCG(1, 1)), []string{"view", "click", "search", "cart", "order", "refund", "review", "share"}
	batch := &vector.Batch{Len: rows}
	for _, field := range schema.Fields {
		column := new(vector.Vector)
		column.Resize(datafile.VectorType(field.Type), rows)
		batch.Columns = append(batch.Columns, column)
	}
	for i := range rows {
		c := batch.Columns
		c[0].Ints[i], c[1].Ints[i], c[2].Ints[i], c[3].Ints[i] = int64(i), 1.7e15+int64(i)*5e6+r.Int64N(5e6), r.Int64N(1e6), r.Int64N(1e4)
		c[4].SetText(i, words[r.IntN(8)])
		c[5].SetText(i, fmt.Sprintf("https://%s.example.com/%s/%d", words[r.IntN(4)], words[r.IntN(7)], r.IntN(5e6)))
		c[6].Ints[i], c[6].EnsureNulls()[i], c[7].Floats[i] = r.Int64N(50), r.IntN(20) == 0, float64(r.IntN(1e5))/100
	}
	for name, def := range map[string]iceberg.TableDefinition{
		"plain":       {},
		"sorted":      {Order: &iceberg.SortOrder{Fields: []iceberg.SortField{{SourceID: 3}}}},
		"partitioned": {Spec: &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: 5}}}},
	} {
		b.Run(name, func(b *testing.B) {
			def.Schema, def.Location = schema, b.TempDir()
			md, err := iceberg.NewMetadata(def)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				w, err := datafile.NewWriter(b.Context(), md, blobio.New(blobio.Options{}), datafile.WriteOptions{Threads: 2, Sketches: datafile.NewSketches(schema.Fields)})
				if err != nil {
					b.Fatal(err)
				}
				if err := w.Write(batch); err != nil {
					b.Fatal(err)
				}
				files, err := w.Close()
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(files[0].Size)/float64(files[0].RecordCount), "bytes/row")
			}
		})
	}
}
