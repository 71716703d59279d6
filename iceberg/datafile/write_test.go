package datafile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// writeFixture is a table without a catalog.
type writeFixture struct {
	*testing.T
	md    *iceberg.Metadata
	store *blobio.Store
}

func newWriteFixture(t *testing.T, def iceberg.TableDefinition, options blobio.Options) writeFixture {
	def.Location = fmt.Sprintf("mem://write-%d/t", rand.Uint64())
	md, err := iceberg.NewMetadata(def)
	if err != nil {
		t.Fatal(err)
	}
	return writeFixture{t, md, blobio.New(options)}
}

func optionalField(name string, kind iceberg.Kind) iceberg.Field {
	return iceberg.Field{Name: name, Type: iceberg.Type{Kind: kind}}
}

func (f writeFixture) batchOf(count int, value func(row, column int) vector.Value) *vector.Batch {
	batch := &vector.Batch{Len: count}
	for column, field := range f.md.Schema().Fields {
		batch.Columns = append(batch.Columns, vector.New(datafile.VectorType(field.Type)))
		for row := range count {
			batch.Columns[column].AppendValue(value(row, column))
		}
	}
	return batch
}

func (f writeFixture) tryWrite(options datafile.WriteOptions, batch *vector.Batch) ([]manifest.DataFile, error) {
	w, err := datafile.NewWriter(f.Context(), f.md, f.store, options)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := w.Write(batch); err != nil {
		return nil, err
	}
	return w.Close()
}

func (f writeFixture) write(options datafile.WriteOptions, batch *vector.Batch) []manifest.DataFile {
	files, err := f.tryWrite(options, batch)
	if err != nil {
		f.Fatal(err)
	}
	return files
}

func (f writeFixture) open(data manifest.DataFile) *file.Reader {
	content, err := f.store.ReadAll(f.Context(), data.Path)
	if err != nil || int64(len(content)) != data.Size {
		f.Fatalf("%s has %d bytes, not %d: %v", data.Path, len(content), data.Size, err)
	}
	reader, err := file.NewParquetReader(bytes.NewReader(content))
	if err != nil {
		f.Fatal(err)
	}
	return reader
}

// readWithArrow returns the columns of some files as arrow-go decodes them.
func (f writeFixture) readWithArrow(files ...manifest.DataFile) [][]vector.Value {
	columns := make([][]vector.Value, len(f.md.Schema().Fields))
	for _, data := range files {
		reader, err := pqarrow.NewFileReader(f.open(data), pqarrow.ArrowReadProperties{}, arrowmemory.DefaultAllocator)
		if err != nil {
			f.Fatal(err)
		}
		table, err := reader.ReadTable(f.Context())
		if err != nil || table.NumRows() != data.RecordCount {
			f.Fatalf("%s: %v", data.Path, err)
		}
		for i, field := range f.md.Schema().Fields {
			for _, chunk := range table.Column(i).Data().Chunks() {
				for row := range chunk.Len() {
					columns[i] = append(columns[i], arrowValue(chunk, row, datafile.VectorType(field.Type)))
				}
			}
		}
	}
	return columns
}

func arrowValue(a arrow.Array, row int, t *vector.Type) vector.Value {
	v := vector.Value{Type: t, Null: a.IsNull(row)}
	if v.Null {
		return v
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return arrowValue(a.Storage(), row, t)
	case *array.Boolean:
		v.Bool = a.Value(row)
	case *array.Int32:
		v.Int = int64(a.Value(row))
	case *array.Date32:
		v.Int = int64(a.Value(row))
	case *array.Int64:
		v.Int = a.Value(row)
	case *array.Time64:
		v.Int = int64(a.Value(row))
	case *array.Timestamp:
		v.Int = int64(a.Value(row))
	case *array.Decimal128:
		v.Int, v.High = int64(a.Value(row).LowBits()), a.Value(row).HighBits()
	case *array.Float32:
		v.Float = float64(a.Value(row))
	case *array.Float64:
		v.Float = a.Value(row)
	case *array.String:
		v.Text = a.Value(row)
	case interface{ Value(int) []byte }:
		v.Text = string(a.Value(row))
	case *array.Struct:
		for i, field := range t.Fields {
			v.Items = append(v.Items, arrowValue(a.Field(i), row, field.Type))
		}
	case array.ListLike:
		for at, end := a.ValueOffsets(row); at < end; at++ {
			if t.Kind == vector.List {
				v.Items = append(v.Items, arrowValue(a.ListValues(), int(at), t.Element()))
			} else {
				v.Items = append(v.Items, arrowValue(a.ListValues(), int(at), vector.StructOf(t.Fields...)).Items...)
			}
		}
	}
	return v
}

var storedPrimitives = []iceberg.Type{
	{Kind: iceberg.Boolean}, {Kind: iceberg.Int}, {Kind: iceberg.Long}, {Kind: iceberg.Float}, {Kind: iceberg.Double},
	iceberg.DecimalOf(9, 2), iceberg.DecimalOf(18, 0), iceberg.DecimalOf(20, 3), iceberg.DecimalOf(38, 10), {Kind: iceberg.Date},
	{Kind: iceberg.Time}, {Kind: iceberg.Timestamp}, {Kind: iceberg.TimestampTzNs}, {Kind: iceberg.String}, {Kind: iceberg.UUID},
	iceberg.FixedOf(3), {Kind: iceberg.Binary},
}

func randomStoredType(r *rand.Rand, depth int) iceberg.Type {
	switch choice := r.IntN(6); {
	case depth == 0 || choice > 2:
		return storedPrimitives[r.IntN(len(storedPrimitives))]
	case choice == 0:
		return iceberg.ListOf(0, randomStoredType(r, depth-1), r.IntN(3) == 0)
	case choice == 1:
		return iceberg.MapOf(0, iceberg.Type{Kind: iceberg.String}, 0, randomStoredType(r, depth-1), r.IntN(3) == 0)
	}
	return iceberg.StructOf(
		iceberg.Field{Name: "a.b", Type: randomStoredType(r, depth-1), Required: r.IntN(3) == 0},
		iceberg.Field{Name: "c", Type: randomStoredType(r, depth-1)})
}

// randomStoredValue draws from about variety values.
func randomStoredValue(r *rand.Rand, field iceberg.Field, variety int64, nulls float64) vector.Value {
	v := vector.Value{Type: datafile.VectorType(field.Type), Null: !field.Required && r.Float64() < nulls}
	n := r.Int64N(variety) - variety/2
	switch kind := field.Type.Kind; {
	case v.Null:
	case kind == iceberg.Boolean:
		v.Bool = n%2 != 0
	case kind.IsFloating():
		v.Float = []float64{float64(n % 1e6), math.Inf(-1), math.Copysign(0, -1)}[max(0, n%9-6)]
	case kind == iceberg.Decimal && field.Type.Precision > 18:
		return vector.DecimalValue(v.Type, vector.MulInt64(n%90, 1e18))
	case kind == iceberg.String, kind == iceberg.Binary:
		v.Text = strings.Repeat("é", int(n&63)) + fmt.Sprint(n)[:n&1]
	case kind == iceberg.UUID:
		v.Text = fmt.Sprintf("%16d", n)
	case kind == iceberg.Fixed:
		v.Text = fmt.Sprintf("%03d", n&511)
	case kind.IsNested():
		count := r.IntN(4)
		if kind == iceberg.Struct {
			count = 1
		}
		for range count {
			for _, child := range field.Type.Fields {
				v.Items = append(v.Items, randomStoredValue(r, child, variety, nulls))
			}
		}
	case kind == iceberg.Int && variety > 100:
		v.Int = int64(int32(r.Uint32()))
	case kind == iceberg.Long && variety > 100:
		v.Int = int64(r.Uint64()) >> r.IntN(2)
	default:
		return vector.IntValue(v.Type, n)
	}
	return v
}

func TestArrowReadsWhatIsWritten(t *testing.T) {
	codecs := []string{"zstd", "snappy", "gzip", "uncompressed", "lz4", "brotli"}
	for seed := range uint64(48) {
		r := rand.New(rand.NewPCG(seed, 1))
		fields := []iceberg.Field{{Name: "flat", Type: storedPrimitives[seed%17], Required: seed%3 == 0}}
		for i := range 3 {
			fields = append(fields, iceberg.Field{Name: fmt.Sprint("c", i), Type: randomStoredType(r, 3), Required: r.IntN(3) == 0})
		}
		f := newWriteFixture(t, iceberg.TableDefinition{Schema: iceberg.NewSchema(fields...), Properties: map[string]string{
			"write.parquet.compression-codec": codecs[seed%6], "write.parquet.page-row-limit": fmt.Sprint(50 + r.IntN(300)),
			"write.parquet.row-group-limit": fmt.Sprint(200 + r.IntN(900)), "write.parquet.page-size-bytes": "2000",
		}}, blobio.Options{})
		variety, nulls := []int64{1, 3, 40, 1e9}[r.IntN(4)], []float64{0, 0.01, 0.3, 1}[r.IntN(4)]
		batch := f.batchOf(1+r.IntN(1200), func(_, column int) vector.Value { return randomStoredValue(r, fields[column], variety, nulls) })
		for column, values := range f.readWithArrow(f.write(datafile.WriteOptions{Threads: 3}, batch)...) {
			for row := range batch.Len {
				if want := batch.Columns[column].Value(row); !values[row].Identical(want) {
					t.Fatalf("seed %d, column %s, row %d: got %+v, want %+v", seed, fields[column].Type, row, values[row], want)
				}
			}
		}
	}
}

func TestDeltasOfEveryWidth(t *testing.T) {
	f := newWriteFixture(t, iceberg.TableDefinition{Schema: iceberg.NewSchema(optionalField("l", iceberg.Long), optionalField("i", iceberg.Int))}, blobio.Options{})
	r := rand.New(rand.NewPCG(5, 6))
	batch := f.batchOf(65*128+7, func(row, column int) vector.Value {
		if column == 0 {
			return vector.BigIntValue(int64(r.Uint64() >> (row / 128)))
		}
		return vector.IntValue(vector.IntegerType, int64(int32(r.Uint32()>>(row/256))))
	})
	files := f.write(datafile.WriteOptions{}, batch)
	for column, values := range f.readWithArrow(files...) {
		chunk, _ := f.open(files[0]).MetaData().RowGroup(0).ColumnChunk(column)
		if encodings := fmt.Sprint(chunk.Encodings()); !strings.Contains(encodings, "DELTA_BINARY_PACKED") {
			t.Errorf("column %d has %s", column, encodings)
		}
		for row, want := range batch.Columns[column].Ints {
			if values[row].Int != want {
				t.Fatalf("column %d, row %d: got %d, want %d", column, row, values[row].Int, want)
			}
		}
	}
}

func TestWrittenMetrics(t *testing.T) {
	schema := iceberg.NewSchema(optionalField("d", iceberg.Double), optionalField("s", iceberg.String), optionalField("b", iceberg.Binary), optionalField("n", iceberg.Int))
	f := newWriteFixture(t, iceberg.TableDefinition{Schema: schema, Properties: map[string]string{
		"write.metadata.metrics.default": "truncate(2)", "write.metadata.metrics.column.n": "counts", "write.parquet.row-group-limit": "1",
	}}, blobio.Options{})
	binary := func(text string) vector.Value { return vector.Value{Type: vector.BinaryType, Text: text} }
	rows := [][]vector.Value{
		{vector.DoubleValue(0), vector.StringValue("é\U0010FFFFz"), binary("\xff\xff\x01"), vector.IntValue(vector.IntegerType, 1)},
		{vector.DoubleValue(math.NaN()), vector.StringValue("abc"), binary(""), vector.NullOf(vector.IntegerType)},
		{vector.DoubleValue(math.Copysign(0, -1)), vector.NullOf(vector.StringType), binary("a"), vector.NullOf(vector.IntegerType)},
	}
	files := f.write(datafile.WriteOptions{}, f.batchOf(3, func(row, column int) vector.Value { return rows[row][column] }))
	var got []string
	for _, c := range files[0].Metrics.Columns() {
		got = append(got, fmt.Sprintf("%d %d %d %q/%v %q/%v", c.Values, c.Nulls, c.NaNs, c.Lower, c.Lower != nil, c.Upper, c.Upper != nil))
	}
	want := []string{
		`3 0 1 "\x00\x00\x00\x00\x00\x00\x00\x80"/true "\x00\x00\x00\x00\x00\x00\x00\x00"/true`,
		`3 1 -1 "ab"/true "ê"/true`, `3 0 -1 ""/true ""/false`, `3 2 -1 ""/false ""/false`,
	}
	if !slices.Equal(got, want) || len(files[0].SplitOffsets) != 3 {
		t.Errorf("got %q in %d row groups, want %q", got, len(files[0].SplitOffsets), want)
	}
}

func TestArrowReadsIndexesAndBloomFilters(t *testing.T) {
	f := newWriteFixture(t, iceberg.TableDefinition{Schema: iceberg.NewSchema(optionalField("id", iceberg.Long)), Properties: map[string]string{
		"write.parquet.bloom-filter-enabled.column.id": "true", "write.parquet.page-row-limit": "1000",
	}}, blobio.Options{})
	reader := f.open(f.write(datafile.WriteOptions{}, f.batchOf(3000, func(row, _ int) vector.Value { return vector.BigIntValue(int64(2 * row)) }))[0])
	indexes, _ := reader.GetPageIndexReader().RowGroup(0)
	index, err := indexes.GetColumnIndex(0)
	if err != nil {
		t.Fatal(err)
	}
	if got := index.(*metadata.TypedColumnIndex[int64]).MaxValues(); !slices.Equal(got, []int64{1998, 3998, 5998}) || index.GetBoundaryOrder() != metadata.Ascending {
		t.Errorf("the pages end at %v, in the order %v", got, index.GetBoundaryOrder())
	}
	filters, _ := reader.GetBloomFilterReader().RowGroup(0)
	filter, err := filters.GetColumnBloomFilter(0)
	if err != nil {
		t.Fatal(err)
	}
	var passed [2]int
	for value := range int64(6000) {
		if filter.CheckHash(metadata.GetHash(filter.Hasher(), value)) {
			passed[value%2]++
		}
	}
	if passed[0] != 3000 || passed[1] > 60 {
		t.Errorf("%d of 3000 present values pass, and %d of 3000 absent ones", passed[0], passed[1])
	}
}

// watchedBucket counts open uploads, and fails the nth write.
type watchedBucket struct {
	blobio.Bucket
	open, mostOpen, calls atomic.Int64
	failAt                int64
}

type watchedUpload struct {
	blobio.Upload
	bucket *watchedBucket
}

var errInjectedWrite = errors.New("the disk is full")

func (b *watchedBucket) options() blobio.Options {
	return blobio.Options{OpenBucket: func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (_ blobio.Bucket, err error) {
		b.Bucket, err = standard()
		return b, err
	}}
}

func (b *watchedBucket) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	if b.calls.Add(1) == b.failAt {
		return nil, errInjectedWrite
	}
	upload, err := b.Bucket.Write(ctx, key, mode)
	if err == nil {
		b.mostOpen.Store(max(b.mostOpen.Load(), b.open.Add(1)))
	}
	return watchedUpload{upload, b}, err
}

func (u watchedUpload) Commit() error {
	u.bucket.open.Add(-1)
	if err := u.Upload.Commit(); err != nil || u.bucket.calls.Add(1) != u.bucket.failAt {
		return err
	}
	return errInjectedWrite // the file is there, and the reply is lost
}

func (u watchedUpload) Abort() {
	u.bucket.open.Add(-1)
	u.Upload.Abort()
}

func bucketedTable(buckets int, properties map[string]string) iceberg.TableDefinition {
	return iceberg.TableDefinition{
		Schema: iceberg.NewSchema(optionalField("id", iceberg.Long)), Properties: properties,
		Spec: &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: 1, Transform: iceberg.Transform{Kind: iceberg.Bucket, Param: buckets}}}},
	}
}

func rowNumber(row, _ int) vector.Value { return vector.BigIntValue(int64(row)) }

func TestFanOutStaysWithinLimits(t *testing.T) {
	const rows, limit = 60000, 1 << 20
	bucket := &watchedBucket{}
	f := newWriteFixture(t, bucketedTable(300, nil), bucket.options())
	account := memory.NewBudget(limit).NewAccount()
	files := f.write(datafile.WriteOptions{Threads: 2, Memory: account}, f.batchOf(rows, rowNumber))
	if account.Peak() > limit || bucket.mostOpen.Load() > 100 || len(files) <= 300 {
		t.Errorf("%d bytes and %d open files at most, for %d files", account.Peak(), bucket.mostOpen.Load(), len(files))
	}
	seen := map[int64]bool{}
	for _, data := range files {
		for _, id := range f.readWithArrow(data)[0] {
			if seen[id.Int] = true; f.md.Spec().Fields[0].Transform.Apply(datafile.IcebergValue(id)) != data.Partition[0] {
				t.Fatalf("row %d is in partition %s", id.Int, data.Partition[0])
			}
		}
	}
	if len(seen) != rows {
		t.Errorf("read %d rows", len(seen))
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	for failAt := int64(1); ; failAt++ {
		bucket := &watchedBucket{failAt: failAt}
		f := newWriteFixture(t, bucketedTable(3, map[string]string{"write.target-file-size-bytes": "3000"}), bucket.options())
		_, err := f.tryWrite(datafile.WriteOptions{Threads: 2}, f.batchOf(40000, rowNumber))
		if err == nil {
			if failAt < 8 {
				t.Errorf("only %d calls, so the files did not roll", failAt-1)
			}
			return
		}
		for info := range f.store.Walk(t.Context(), f.md.Location) {
			t.Fatalf("call %d failed with %v, and %s is left", failAt, err, info.Location)
		}
		if bucket.open.Load() != 0 || !errors.Is(err, errInjectedWrite) {
			t.Fatalf("call %d failed with %v, and %d uploads are open", failAt, err, bucket.open.Load())
		}
	}
}

func TestFilesFollowTheSortOrder(t *testing.T) {
	f := newWriteFixture(t, iceberg.TableDefinition{
		Schema: iceberg.NewSchema(optionalField("id", iceberg.Long)), Properties: map[string]string{"write.target-file-size-bytes": "6000", "icebergsql.parquet.delta-encoding": "false"},
		Order: &iceberg.SortOrder{Fields: []iceberg.SortField{{SourceID: 1, Descending: true}}},
	}, blobio.Options{})
	files := f.write(datafile.WriteOptions{Threads: 2}, f.batchOf(10007, func(row, _ int) vector.Value { return vector.BigIntValue(int64(row * 7919 % 10007)) }))
	for i, id := range f.readWithArrow(files...)[0] {
		if id.Int != int64(10006-i) {
			t.Fatalf("row %d is %d", i, id.Int)
		}
	}
	if len(files) < 2 || files[0].SortOrderID != f.md.DefaultSortOrderID {
		t.Errorf("%d files, with sort order %d", len(files), files[0].SortOrderID)
	}
}

func TestNullInRequiredNestedFieldIsRefused(t *testing.T) {
	list := iceberg.Field{Name: "tags", Type: iceberg.ListOf(0, iceberg.Type{Kind: iceberg.Long}, true)}
	f := newWriteFixture(t, iceberg.TableDefinition{Schema: iceberg.NewSchema(list)}, blobio.Options{})
	_, err := f.tryWrite(datafile.WriteOptions{}, f.batchOf(1, func(int, int) vector.Value {
		return vector.Value{Type: datafile.VectorType(list.Type), Items: []vector.Value{vector.NullOf(vector.BigIntType)}}
	}))
	if sqlerr.CodeOf(err) != sqlerr.NotNullViolation || !strings.Contains(err.Error(), "tags.element") {
		t.Errorf("got %v", err)
	}
}
