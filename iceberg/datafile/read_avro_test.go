package datafile_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// avroTable has one column of every kind that the Avro reader decodes in its own way.
func avroTable(t testing.TB) *scan.Table {
	var fields []iceberg.Field
	text := iceberg.Type{Kind: iceberg.String}
	point := iceberg.StructOf(optionalField("x", iceberg.Int), iceberg.Field{Name: "tags", Type: iceberg.ListOf(0, text, true)})
	for i, kind := range append([]iceberg.Type{point, iceberg.ListOf(0, point, false), iceberg.MapOf(0, text, 0, iceberg.DecimalOf(20, 3), false)}, storedPrimitives...) {
		fields = append(fields, iceberg.Field{Name: string(rune('a' + i)), Type: kind, Required: i%5 == 4})
	}
	fields = append(fields, optionalField("variant", iceberg.Variant))
	md, err := iceberg.NewMetadata(iceberg.TableDefinition{
		Location: "mem://avro-rows/t", Schema: iceberg.NewSchema(fields...), Properties: map[string]string{"write.format.default": "avro"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return &scan.Table{Metadata: md, Store: blobio.New(blobio.Options{})}
}

// readAvroBlock reads a file of one block, and returns the values of each column and then of a struct's field.
func readAvroBlock(ctx context.Context, table *scan.Table, schemaJSON string, count int, block []byte) ([][]vector.Value, error) {
	marker := bytes.Repeat([]byte{7}, 16)
	out := avro.NewEncoder(0)
	out.WriteRaw([]byte("Obj\x01"))
	out.WriteLong(1)
	out.WriteString("avro.schema")
	out.WriteString(schemaJSON)
	out.WriteLong(0)
	out.WriteRaw(marker)
	out.WriteLong(int64(count))
	out.WriteBytes(block)
	out.WriteRaw(marker)
	content := out.Buffer()
	task := scan.Task{Entry: &manifest.Entry{FirstRowID: iceberg.None, DataFile: manifest.DataFile{
		Path: "mem://avro-rows/rows.avro", Format: manifest.Avro, RecordCount: int64(count), Size: int64(len(content)),
	}}}
	if err := table.Store.WriteFile(ctx, task.Path, content); err != nil {
		return nil, err
	}
	schema := table.Metadata.Schema()
	var columns []datafile.Column
	for i := range schema.Fields {
		columns = append(columns, datafile.Column{&schema.Fields[i]})
	}
	columns = append(columns, schema.Path(schema.Fields[0].Type.Fields[0].ID))
	scanner, err := datafile.NewScanner(table, schema, columns, []scan.Task{task})
	if err != nil {
		return nil, err
	}
	file, err := scanner.Open(ctx, task)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	values := make([][]vector.Value, len(columns))
	return values, file.Each(ctx, nil, func(cursor *datafile.Cursor) (bool, error) {
		for i := range columns {
			column, err := cursor.Column(i)
			if err != nil {
				return false, err
			}
			for row := range cursor.Len() {
				values[i] = append(values[i], column.Value(row))
			}
		}
		return true, nil
	})
}

// writeAvroBlock has the table's writer encode random rows, and takes its file apart.
func writeAvroBlock(t testing.TB, table *scan.Table, count int, nulls float64) (batch *vector.Batch, schemaJSON string, block []byte) {
	r, fields := rand.New(rand.NewPCG(1, uint64(count))), table.Metadata.Schema().Fields
	batch = writeFixture{md: table.Metadata}.batchOf(count, func(_, column int) vector.Value {
		if fields[column].Type.Kind == iceberg.Variant {
			return vector.Value{Type: datafile.VectorType(fields[column].Type), Text: "\x01\x00\x00\x0c\x2a"} // the int8 42
		}
		return randomStoredValue(r, fields[column], 9, nulls)
	})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := datafile.NewWriter(t.Context(), table.Metadata, table.Store, datafile.WriteOptions{})
	must(err)
	must(w.Write(batch))
	files, err := w.Close()
	must(err)
	content, err := table.Store.ReadAll(t.Context(), files[0].Path)
	must(err)
	container, err := avro.NewReader(bytes.NewReader(content))
	must(err)
	_, block, err = container.Next(nil)
	must(err)
	return batch, string(container.Metadata["avro.schema"]), block
}

func FuzzAvroRows(f *testing.F) {
	table := avroTable(f)
	for count, nulls := range map[int]float64{1: 0, 2: 1, 5: 0.3} {
		batch, schemaJSON, block := writeAvroBlock(f, table, count, nulls)
		values, err := readAvroBlock(f.Context(), table, schemaJSON, count, block)
		if err != nil {
			f.Fatal(err)
		}
		for i, column := range batch.Columns {
			for row := range count {
				if !values[i][row].Identical(column.Value(row)) {
					f.Fatalf("column %d, row %d: got %+v, want %+v", i, row, values[i][row], column.Value(row))
				}
			}
		}
		f.Add(schemaJSON, uint16(count), block)
	}
	// Forms that only other writers use: nulls last in a union, enums, native maps, coarser units and text UUIDs.
	f.Add(`{"type":"record","name":"r","fields":[
		{"name":"c","field-id":3,"type":{"type":"map","values":["null",{"type":"bytes","logicalType":"decimal","scale":3}]}},
		{"name":"e","field-id":5,"type":["int","null"]},
		{"name":"j","field-id":10,"type":{"type":"bytes","logicalType":"decimal","scale":0}},
		{"name":"o","field-id":15,"type":{"type":"long","logicalType":"timestamp-millis"}},
		{"name":"q","field-id":17,"type":{"type":"enum","name":"e","symbols":["a","b"]}},
		{"name":"r","field-id":18,"type":"string"},
		{"name":"t","field-id":20,"type":"bytes"}]}`,
		uint16(1), []byte("\x02\x02k\x02\x02\x07\x00"+"\x00\x04"+"\x02\x01"+"\x06"+"\x02"+"\x48f79c3e09-677c-4bbd-a479-3f349cb785e7"+"\x00"))

	f.Fuzz(func(t *testing.T, schemaJSON string, count uint16, block []byte) {
		values, err := readAvroBlock(t.Context(), table, schemaJSON, int(count), block)
		if err != nil {
			if code := sqlerr.CodeOf(err); code == "" || code == sqlerr.Internal || !strings.Contains(err.Error(), "rows.avro") {
				t.Fatalf("the error has no fitting SQLSTATE or does not name the file: %v", err)
			}
			return
		}
		for i, column := range values {
			if len(column) != int(count) {
				t.Fatalf("column %d has %d of %d rows", i, len(column), count)
			}
		}
	})
}
