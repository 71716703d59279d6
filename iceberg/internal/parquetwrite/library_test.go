package parquetwrite

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	ours "github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// events returns the same rows as vectors and as Arrow arrays.
func events(rows int) ([]iceberg.Field, *vector.Batch, arrow.RecordBatch) {
	r, words := rand.New(rand.NewPCG(1, 1)), []string{"view", "click", "search", "cart", "order", "refund", "review", "share"}
	number, text := vector.BigIntValue, vector.StringValue
	columns := []struct {
		name  string
		value func(row int64) vector.Value
	}{
		{"id", number},
		{"micros", func(row int64) vector.Value { return number(1.7e15 + row*5e6 + r.Int64N(5e6)) }},
		{"user", func(int64) vector.Value { return number(r.Int64N(1e6)) }},
		{"product", func(int64) vector.Value { return number(r.Int64N(1e4)) }},
		{"kind", func(int64) vector.Value { return text(words[r.IntN(8)]) }},
		{"url", func(int64) vector.Value {
			return text(fmt.Sprintf("https://%s.example.com/%s/%d", words[r.IntN(4)], words[r.IntN(7)], r.IntN(5e6)))
		}},
		{"quantity", func(int64) vector.Value { return number(r.Int64N(50)) }},
		{"price", func(int64) vector.Value { return vector.DoubleValue(float64(r.IntN(1e5)) / 100) }},
	}
	var fields []iceberg.Field
	var arrowFields []arrow.Field
	var arrays []arrow.Array
	batch := &vector.Batch{Len: rows}
	for i, column := range columns {
		values := vector.New(column.value(0).Type)
		for row := range int64(rows) {
			values.AppendValue(column.value(row))
		}
		kind, converted := toArrow(values)
		fields = append(fields, iceberg.Field{ID: i + 1, Name: column.name, Type: iceberg.Type{Kind: kind}})
		arrowFields = append(arrowFields, arrow.Field{Name: column.name, Type: converted.DataType(), Nullable: true})
		batch.Columns = append(batch.Columns, values)
		arrays = append(arrays, converted)
	}
	return fields, batch, array.NewRecordBatch(arrow.NewSchema(arrowFields, nil), arrays, int64(rows))
}

func toArrow(v *vector.Vector) (iceberg.Kind, arrow.Array) {
	switch v.Type.Kind {
	case vector.BigInt:
		b := array.NewInt64Builder(memory.DefaultAllocator)
		b.AppendValues(v.Ints, nil)
		return iceberg.Long, b.NewArray()
	case vector.Double:
		b := array.NewFloat64Builder(memory.DefaultAllocator)
		b.AppendValues(v.Floats, nil)
		return iceberg.Double, b.NewArray()
	}
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range v.Len {
		b.Append(v.Text(row))
	}
	return iceberg.String, b.NewArray()
}

const pageRows, pageSize, dictionarySize = 8 << 10, 1 << 20, 2 << 20

func writeOurs(out *bytes.Buffer, fields []iceberg.Field, batch *vector.Batch) {
	options := &Options{Codec: must(NewCodec("zstd", 0)), PageRows: pageRows, PageSize: pageSize, DictionarySize: dictionarySize}
	schema := must(NewSchema(fields))
	file := schema.NewFile(out)
	must(0, file.Append(must(schema.Encode(batch, nil, options))))
	must(file.Finish())
}

// BenchmarkWriters writes one row group on one goroutine with a table's default settings: zstd,
// dictionaries, statistics and page indexes. Deltas are off, since pqarrow cannot fall back on them.
// pqarrow is given Arrow arrays, so it does not pay for converting vectors.
func BenchmarkWriters(b *testing.B) {
	for _, rows := range []int{1, 256 << 10} {
		fields, batch, record := events(rows)
		run := func(name string, write func(*bytes.Buffer)) {
			b.Run(fmt.Sprint(rows, " rows/", name), func(b *testing.B) {
				var file bytes.Buffer
				b.ReportAllocs()
				for b.Loop() {
					file.Reset()
					write(&file)
				}
				b.ReportMetric(float64(file.Len()), "file-bytes")
			})
		}
		run("ours", func(out *bytes.Buffer) { writeOurs(out, fields, batch) })
		settings := []parquet.WriterProperty{
			parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(1), parquet.WithPageIndexEnabled(true),
			parquet.WithDataPageSize(pageSize), parquet.WithDictionaryPageSizeLimit(dictionarySize),
		}
		for _, field := range fields { // as ours does, it then gives up a dictionary that does not pay
			settings = append(settings, parquet.WithDictionaryCostFallbackFor(field.Name, true))
		}
		properties := parquet.NewWriterProperties(settings...)
		run("pqarrow", func(out *bytes.Buffer) {
			writer := must(pqarrow.NewFileWriter(record.Schema(), out, properties, pqarrow.DefaultWriterProps()))
			must(0, writer.Write(record))
			must(0, writer.Close())
		})
	}
}

// BenchmarkReaders reads a whole row group from memory on one goroutine.
func BenchmarkReaders(b *testing.B) {
	const rows, location = 256 << 10, "mem://readers/events.parquet"
	fields, batch, _ := events(rows)
	var contents bytes.Buffer
	writeOurs(&contents, fields, batch)
	store := blobio.New(blobio.Options{})
	must(0, store.WriteFile(b.Context(), location, contents.Bytes()))

	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			input := must(store.Open(b.Context(), location, 0))
			readOurs(b.Context(), input)
			input.Close()
		}
	})
	b.Run("pqarrow", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			file := must(arrowfile.NewParquetReader(bytes.NewReader(contents.Bytes())))
			properties := pqarrow.ArrowReadProperties{BatchSize: vector.DefaultBatchSize}
			reader := must(pqarrow.NewFileReader(file, properties, memory.DefaultAllocator))
			records, read := must(reader.GetRecordReader(b.Context(), nil, nil)), int64(0)
			for records.Next() {
				read += records.RecordBatch().NumRows()
			}
			records.Release()
			if read != rows {
				b.Fatalf("read %d rows: %v", read, records.Err())
			}
		}
	})
}

// readOurs decodes every column, with dictionaries expanded as pqarrow's are.
func readOurs(ctx context.Context, input *blobio.File) {
	footer, _, err := ours.ReadFooter(ctx, input)
	file := ours.NewFile(must(footer, err), input, new(atomic.Int64))
	var reader ours.Reader
	defer reader.Close()
	var flat vector.Vector
	for _, node := range footer.Root.Children {
		column := must(ours.Primitive(node, node.NaturalType()))
		fetch := file.Fetch(ctx, 0, []*ours.Projection{column}, []ours.Rows{{To: footer.Rows}}, 1<<20)
		reader.Reset(fetch, column)
		for from := int64(0); from < footer.Rows; from += vector.DefaultBatchSize {
			must(reader.Read(from, vector.DefaultBatchSize, nil)).Flat(&flat)
		}
		fetch.Close()
	}
}
