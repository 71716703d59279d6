package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	"github.com/icebergsql/icebergsql/iceberg"
)

type sample struct {
	ID    int64     `avro:"id"`
	Name  *string   `avro:"a_x2Eb"`
	Marks []float64 `avro:"marks"`
}

var sampleFields = iceberg.NewSchema(
	iceberg.Field{Name: "id", Type: iceberg.Type{Kind: iceberg.Long}, Required: true},
	iceberg.Field{Name: "a.b", Type: iceberg.Type{Kind: iceberg.String}},
	iceberg.Field{Name: "marks", Type: iceberg.ListOf(0, iceberg.Type{Kind: iceberg.Double}, true), Required: true},
).Fields

var sampleSchema = SchemaFor("sample", sampleFields)

func encoded(t testing.TB, records ...sample) Encoder {
	layout, err := LayoutOf(sampleFields)
	check(t, err)
	e := NewEncoder(0)
	for _, record := range records {
		e.WriteFields(layout, &record)
	}
	check(t, e.Error)
	return e
}

var codecs = []Codec{Uncompressed, Deflate, Snappy, Zstandard}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheLibraryReadsWhatIsWritten(t *testing.T) {
	for _, codec := range codecs {
		var file bytes.Buffer
		w, err := NewWriter(&file, sampleSchema, codec, map[string]string{"k": "v"})
		check(t, err)
		check(t, w.WriteBlock(1, encoded(t, sample{ID: -300, Name: new("é"), Marks: []float64{2.5}}).Buffer()))
		r, err := ocf.NewDecoder(&file)
		check(t, err)
		var got sample
		r.HasNext()
		check(t, r.Decode(&got))
		if got.ID != -300 || *got.Name != "é" || got.Marks[0] != 2.5 || string(r.Metadata()["k"]) != "v" {
			t.Errorf("%s: got %+v", codec, got)
		}
	}
}

func writtenByLibrary(t testing.TB, codec Codec) []byte {
	var file bytes.Buffer
	w, err := ocf.NewEncoder(string(sampleSchema), &file, ocf.WithCodec(ocf.CodecName(codec)), ocf.WithSchemaMarshaler(ocf.FullSchemaMarshaler))
	check(t, err)
	check(t, w.Encode(sample{ID: 1 << 62, Marks: []float64{1, 2}}))
	check(t, w.Close())
	return file.Bytes()
}

func TestReadingWhatTheLibraryWrote(t *testing.T) {
	for _, codec := range codecs {
		r, err := NewReader(bytes.NewReader(writtenByLibrary(t, codec)))
		check(t, err)
		count, data, err := r.Next(nil)
		check(t, err)
		d, fields := NewDecoder(data), r.Schema.Fields
		id, name := d.Long(), d.Branch(fields[1].Schema)
		d.Skip(fields[2].Schema)
		if count != 1 || id != 1<<62 || name.Type != Null || d.Err() != nil || len(d.Rest()) != 0 || fields[2].Schema.ItemID != 4 {
			t.Errorf("%s: %d records, id %d, error %v, %d bytes left", codec, count, id, d.Err(), len(d.Rest()))
		}
		if _, _, err := r.Next(nil); !errors.Is(err, io.EOF) {
			t.Errorf("%s: after the last block: %v", codec, err)
		}
	}
}

func skipAll(file []byte) (records int, err error) {
	r, err := NewReader(bytes.NewReader(file))
	for err == nil {
		var count int
		var data []byte
		count, data, err = r.Next(nil)
		d := NewDecoder(data)
		for i := 0; i < min(count, len(data)) && err == nil; i++ {
			d.Skip(r.Schema)
			records, err = records+1, d.Err()
		}
	}
	return records, err
}

func TestACutFileNeverGivesItsRecord(t *testing.T) {
	file := writtenByLibrary(t, Deflate)
	cleanEnds := 0
	for size := range file {
		records, err := skipAll(file[:size])
		if errors.Is(err, io.EOF) {
			cleanEnds++
		}
		if records != 0 {
			t.Fatalf("%d of %d bytes gave a record", size, len(file))
		}
	}
	if cleanEnds != 1 {
		t.Errorf("%d cuts read cleanly, but only the one after the header should", cleanEnds)
	}
}

func TestHostileInput(t *testing.T) {
	if _, err := ParseSchema([]byte(`{"type":"record","name":"r","fields":[{"name":"f","type":"r"}]}`)); err == nil {
		t.Error("a recursive schema was accepted")
	}
	nulls, err := ParseSchema([]byte(`{"type":"array","items":"null"}`))
	check(t, err)
	for _, data := range [][]byte{binary.AppendVarint(nil, 1<<60), binary.AppendVarint(nil, -1<<63), bytes.Repeat([]byte{0xff}, 20)} {
		d := NewDecoder(data)
		if d.Skip(nulls); d.Err() == nil {
			t.Errorf("%x was accepted as an array", data)
		}
		if d = NewDecoder(data); d.Bytes() != nil && d.Err() == nil {
			t.Errorf("%x was accepted as bytes", data)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, codec := range codecs {
		f.Add(writtenByLibrary(f, codec))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := skipAll(file); err == nil {
			t.Fatal("reading stopped without a reason")
		}
	})
}
