package manifest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hamba/avro/v2/ocf"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var partitionValues = [][2]string{
	{"boolean", `true`}, {"int", `-1`}, {"long", `5000000000`}, {"float", `"NaN"`}, {"double", `-0.0`}, {"decimal(20,2)", `"-1.50"`},
	{"date", `"1969-01-01"`}, {"time", `"01:02:03"`}, {"timestamptz", `"2020-01-01T00:00:00+00:00"`}, {"string", `""`},
	{"uuid", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`}, {"fixed[2]", `"00ff"`}, {"binary", `"ff"`}, {"int", `null`},
}

// fixture returns a table partitioned by every type, and a file of it.
func fixture(version int) (*iceberg.Metadata, DataFile) {
	var columns []iceberg.Field
	spec := &iceberg.PartitionSpec{}
	file := DataFile{
		Path: "mem://t/a.parquet", Format: Parquet, RecordCount: 10, Size: 99, SplitOffsets: []int64{4, 50}, SortOrderID: 1,
		Metrics: NewMetrics([]ColumnMetrics{{ID: 10, Size: 7, Values: 10, Nulls: 0, NaNs: iceberg.None, Lower: []byte{}, Upper: []byte("z")}}),
	}
	for i, c := range partitionValues {
		t := must(iceberg.ParseType(c[0]))
		columns = append(columns, iceberg.Field{Name: fmt.Sprintf("%d é", i), Type: t})
		spec.Fields = append(spec.Fields, iceberg.PartitionField{SourceID: i + 1})
		file.Partition = append(file.Partition, must(iceberg.ValueFromJSON(t, []byte(c[1]))))
	}
	return must(iceberg.NewMetadata(iceberg.TableDefinition{Location: "mem://t", Schema: iceberg.NewSchema(columns...), Spec: spec, FormatVersion: version})), file
}

var compareEntries = []cmp.Option{cmp.AllowUnexported(Metrics{}), cmpopts.EquateComparable(iceberg.Value{})}

func TestRoundTrip(t *testing.T) {
	for version := 1; version <= 3; version++ {
		ctx, store := t.Context(), blobio.New(blobio.Options{})
		md, file := fixture(version)
		entries := []Entry{
			{Status: Existing, SnapshotID: 5, SequenceNumber: 2, FileSequenceNumber: 3, FirstRowID: 7, DataFile: file},
			{Status: Deleted, SnapshotID: 6, SequenceNumber: 1, FileSequenceNumber: 1, FirstRowID: iceberg.None, DataFile: file},
			{Status: Existing, SnapshotID: 5, SequenceNumber: 3, FileSequenceNumber: 3, FirstRowID: iceberg.None, DataFile: file},
			{Status: Added, SnapshotID: 6, SequenceNumber: iceberg.None, FileSequenceNumber: iceberg.None, FirstRowID: iceberg.None, DataFile: file},
		}
		dir := t.TempDir()
		m := must(Write(ctx, store, md, dir+"/m.avro", 6, entries))
		if m.MinSequenceNumber != 2 || m.LiveFiles() != 3 || m.Rows[Deleted] != 10 || !*m.Partitions[3].ContainsNaN || !m.Partitions[13].ContainsNull {
			t.Errorf("version %d: the manifest is described as %+v", version, m)
		}
		m.SequenceNumber, entries[3].SequenceNumber, entries[3].FileSequenceNumber = 9, 9, 9
		switch version {
		case 3:
			m.FirstRowID, entries[2].FirstRowID, entries[3].FirstRowID = 100, 100, 110
		case 1:
			m.SequenceNumber, m.MinSequenceNumber = 0, 0
			for i := range entries {
				entries[i].SequenceNumber, entries[i].FileSequenceNumber = 0, 0
			}
			fallthrough
		default:
			entries[0].FirstRowID = iceberg.None
		}
		snapshot := &iceberg.Snapshot{ID: 6, ManifestList: dir + "/list.avro"}
		if err := WriteList(ctx, store, version, snapshot, []*Manifest{m}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]*Manifest{m}, must(ReadList(ctx, store, snapshot))); diff != "" {
			t.Errorf("version %d: %s", version, diff)
		}
		if diff := cmp.Diff(entries, must(Read(ctx, store, md, m)), compareEntries...); diff != "" {
			t.Errorf("version %d: %s", version, diff)
		}
		for _, location := range []string{m.Path, snapshot.ManifestList} {
			library := must(ocf.NewDecoder(bytes.NewReader(must(store.ReadAll(ctx, location)))))
			for library.HasNext() {
				if err := library.Decode(new(map[string]any)); err != nil {
					t.Errorf("version %d: another Avro reader fails on %s: %v", version, location, err)
				}
			}
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	ctx, store := t.Context(), blobio.New(blobio.Options{})
	md, file := fixture(3)
	m := must(Write(ctx, store, md, "mem://cut/m.avro", 1, []Entry{{Status: Added, DataFile: file}}))
	snapshot := &iceberg.Snapshot{ManifestList: "mem://cut/list.avro", Summary: map[string]string{"total-data-files": "1"}}
	if err := WriteList(ctx, store, 3, snapshot, []*Manifest{m}); err != nil {
		t.Fatal(err)
	}
	for location, read := range map[string]func() error{
		m.Path:                func() error { _, err := Read(ctx, store, md, m); return err },
		snapshot.ManifestList: func() error { _, err := ReadList(ctx, store, snapshot); return err },
	} {
		whole := must(store.ReadAll(ctx, location))
		for size := len(whole) - 500; size < len(whole); size++ {
			if err := store.WriteFile(ctx, location, whole[:size]); err != nil {
				t.Fatal(err)
			}
			if err := read(); sqlerr.CodeOf(err) != sqlerr.DataCorrupted {
				t.Fatalf("%d of the %d bytes of %s: got %v", size, len(whole), location, err)
			}
		}
	}
}

func TestStatsProveOnlyWhatIsRecorded(t *testing.T) {
	double, id := iceberg.Type{Kind: iceberg.Double}, iceberg.Type{Kind: iceberg.UUID}
	one, nan := iceberg.FloatValue(iceberg.Float, 1).AppendBytes(nil), iceberg.FloatValue(iceberg.Double, math.NaN()).AppendBytes(nil)
	f := DataFile{Format: Parquet, RecordCount: 5, SplitOffsets: []int64{4, 90}, Metrics: NewMetrics([]ColumnMetrics{
		{ID: 1, Values: 5, Nulls: 0, NaNs: iceberg.None, Lower: one, Upper: nan[:3]},
		{ID: 2, Values: 3, Nulls: 0, NaNs: 0},
		{ID: 3, Values: 5, Nulls: 3, NaNs: 2},
		{ID: 4, Values: 5, Lower: make([]byte, 16), Upper: make([]byte, 16)},
	})}
	if s := f.Stats(1, double); !s.NoNulls || s.NoNaNs || s.Lower != iceberg.FloatValue(iceberg.Double, 1) || !s.Upper.IsNull() {
		t.Errorf("a promoted column with a broken bound: %+v", s)
	}
	if f.Stats(2, double).NoNulls || !f.Stats(3, double).NoValues || !f.Stats(4, id).Lower.IsNull() {
		t.Error("uncounted rows, null and NaN rows, or UUID bounds were misjudged")
	}
	if s := f.Stats(9, double); s.NoNulls || s.NoNaNs || s.NoValues {
		t.Errorf("a column without statistics: %+v", s)
	}
	if got := f.Metrics.Columns(); len(got) != 4 || !cmp.Equal(got[0], f.Metrics.Column(1)) {
		t.Errorf("got %+v", got)
	}
}

func TestOddWritersAreUnderstood(t *testing.T) {
	millis := valueReader(&avro.Schema{Type: avro.Long, Logical: "timestamp-millis"}, iceberg.Type{Kind: iceberg.Timestamp})
	if got := millis(avro.NewDecoder(binary.AppendVarint(nil, 1500))).String(); got != "1970-01-01T00:00:01.5" {
		t.Errorf("1,500 milliseconds were read as %s", got)
	}
	deletes := DataFile{Content: PositionDeletes, Metrics: NewMetrics([]ColumnMetrics{{ID: iceberg.DeletePathFieldID, Lower: []byte("a"), Upper: []byte{}}})}
	if !deletes.MayDeleteFrom("b") {
		t.Error("an empty upper bound hid a delete file")
	}
	store := blobio.New(blobio.Options{})
	md, file := fixture(2)
	m := must(Write(t.Context(), store, md, "mem://odd/m.avro", 1, []Entry{{Status: Added, DataFile: file}}))
	m.Files[Added]++
	if entries, err := Read(t.Context(), store, md, m); err != nil || len(entries) != 1 {
		t.Errorf("a whole manifest whose count is overstated gave %d entries, %v", len(entries), err)
	}
}

func FuzzRead(f *testing.F) {
	store := blobio.New(blobio.Options{})
	md, file := fixture(3)
	m := must(Write(f.Context(), store, md, "mem://fuzz/m.avro", 1, []Entry{{Status: Added, DataFile: file}}))
	snapshot := &iceberg.Snapshot{ManifestList: m.Path}
	f.Add(uncompressed(f, must(store.ReadAll(f.Context(), m.Path))))
	if err := WriteList(f.Context(), store, 3, snapshot, []*Manifest{m}); err != nil {
		f.Fatal(err)
	}
	f.Add(uncompressed(f, must(store.ReadAll(f.Context(), m.Path))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := store.WriteFile(t.Context(), m.Path, data); err != nil {
			t.Fatal(err)
		}
		_, listErr := ReadList(t.Context(), store, snapshot)
		entries, err := Read(t.Context(), store, md, m)
		for _, err := range []error{listErr, err} {
			if err != nil && sqlerr.CodeOf(err) != sqlerr.DataCorrupted {
				t.Fatal(err)
			}
		}
		for i := range entries {
			entries[i].Metrics.Columns()
		}
	})
}

// uncompressed rewrites a file of one block so that mutations reach its records.
func uncompressed(t testing.TB, file []byte) []byte {
	r := must(avro.NewReader(bytes.NewReader(file)))
	count, data, err := r.Next(nil)
	var out bytes.Buffer
	if err == nil {
		err = must(avro.NewWriter(&out, r.Metadata["avro.schema"], avro.Uncompressed, nil)).WriteBlock(count, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
