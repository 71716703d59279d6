package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const version1 = `{"format-version":1,"location":"/t","last-updated-ms":5,"last-column-id":2,
"schema":{"type":"struct","fields":[{"id":1,"name":"a","required":true,"type":"int"},{"id":2,"name":"b","required":false,"type":"decimal( 9 , 2 )"}]},
"partition-spec":[{"name":"a_b","transform":"bucket[4]","source-id":1}],"vendor":{"x":1},
"current-snapshot-id":9007199254740993,"snapshots":[{"snapshot-id":9007199254740993,"timestamp-ms":5,"manifests":["/t/m.avro"],"note":"kept"}]}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantCode(t *testing.T, err error, code sqlerr.Code) {
	t.Helper()
	if sqlerr.CodeOf(err) != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

func TestOldMetadataSurvivesAnUpgrade(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write([]byte(version1)))
	w.Close()
	old := must(ParseMetadata(zipped.Bytes(), "/t/v1.json"))
	data := must(must(Updates{UpgradeFormatVersion{2}}.Apply(old)).MarshalJSON())
	for _, want := range []string{
		`"vendor":{"x":1}`, `"note":"kept"`, `"current-snapshot-id":9007199254740993`, `"field-id":1000`, `"schema-id":0`,
		`"last-partition-id":1000`, `"metadata-file":"/t/v1.json"`, `"sort-orders":[{"order-id":0,"fields":[]}]`, `"decimal(9, 2)"`,
	} {
		if !bytes.Contains(data, []byte(want)) {
			t.Errorf("%s is missing from %s", want, data)
		}
	}
	if again := must(must(ParseMetadata(data, "")).MarshalJSON()); !bytes.Equal(again, data) {
		t.Errorf("a round trip changed\n%s to\n%s", data, again)
	}
}

func TestHistoryIsSharedOnlyWhereItIsTheSame(t *testing.T) {
	base := withSnapshots(newTable(3), 1, 2, 3, 4)
	for name, c := range map[string]struct {
		next   *Metadata
		shares bool
	}{
		"the same":       {base, true},
		"appended":       {withSnapshots(base, 5, 6), true},
		"middle expired": {must(Updates{RemoveSnapshots{[]int64{3}}}.Apply(base)), true},
		"oldest expired": {must(Updates{RemoveSnapshots{[]int64{1}}}.Apply(base)), false},
		"another table":  {withSnapshots(newTable(2), 7, 8, 9), false},
	} {
		earlier, data := base.WithFile("/t/metadata/v1.json"), must(c.next.MarshalJSON())
		got := must(ParseMetadata(data, "/t/metadata/v2.json"))
		if again := must(got.MarshalJSON()); !bytes.Equal(again, data) || !slices.Equal(got.SnapshotLog, c.next.SnapshotLog) {
			t.Errorf("%s: read\n%s as\n%s", name, data, again)
		}
		if shares := slices.Contains(earlier.Snapshots, got.Snapshots[0]); shares != c.shares {
			t.Errorf("%s: sharing is %t", name, shares)
		}
	}
}

func TestSnapshotsAreFoundAfterManySearches(t *testing.T) {
	m := withSnapshots(newTable(3), 1, 2, 3)
	for range 100 {
		if m.Snapshot(2).ID != 2 || m.Snapshot(4) != nil {
			t.Fatal("a search went wrong")
		}
	}
	next := must(Updates{RemoveSnapshots{[]int64{1}}, SetRef{"t", Ref{SnapshotID: 2, Type: Tag}}}.Apply(m))
	if next.Head("t").ID != 2 || next.Snapshot(1) != nil {
		t.Error("the next version used positions of the one before")
	}
}

func BenchmarkParseMetadata(b *testing.B) {
	m := newTable(3)
	for id := range int64(10000) {
		m = withSnapshots(m, id+1)
	}
	data := must(m.MarshalJSON())
	for name, file := range map[string]string{"first": "", "successor": "/t/metadata/v1.json"} {
		b.Run(name, func(b *testing.B) {
			kept := m.WithFile(file)
			for b.Loop() {
				kept = must(ParseMetadata(data, kept.File))
			}
		})
	}
}

func TestUnsignedSnapshotID(t *testing.T) {
	m := must(ParseMetadata([]byte(strings.ReplaceAll(version1, "9007199254740993", "18446744073709551614")), ""))
	if got := m.CurrentSnapshot().ID; got != -2 {
		t.Errorf("got %d", got)
	}
}

func TestBadMetadata(t *testing.T) {
	for _, c := range []struct {
		old, new string
		code     sqlerr.Code
	}{
		{`"format-version":1`, `"format-version":4`, sqlerr.FeatureNotSupported},
		{`"type":"int"`, `"type":"int128"`, sqlerr.FeatureNotSupported},
		{`"id":2`, `"id":1`, sqlerr.DataCorrupted},
		{`"current-snapshot-id":9`, `"current-snapshot-id":8`, sqlerr.DataCorrupted},
		{`"snapshots":[`, `"snapshots":[null,`, sqlerr.DataCorrupted},
		{`"schema":`, `"scheme":`, sqlerr.DataCorrupted},
		{`"kept"}]}`, `"kept"}]`, sqlerr.DataCorrupted},
	} {
		_, err := ParseMetadata([]byte(strings.Replace(version1, c.old, c.new, 1)), "v1.json")
		if wantCode(t, err, c.code); err != nil && !strings.Contains(err.Error(), "v1.json") {
			t.Errorf("%v does not name the file", err)
		}
	}
}

func FuzzParseMetadata(f *testing.F) {
	f.Add([]byte(version1))
	f.Add(must(withSnapshots(newTable(3), 1, 2).MarshalJSON()))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseViewMetadata(data, "f")
		m, err := ParseMetadata(data, "f")
		if err != nil {
			return
		}
		m.PartitionFields(m.Spec())
		if _, err := ParseMetadata(must(m.MarshalJSON()), "f"); err != nil {
			t.Fatalf("cannot read what was written: %v", err)
		}
	})
}

func newTable(version int) *Metadata {
	return must(NewMetadata(TableDefinition{
		Location: "/t", FormatVersion: version,
		Schema: NewSchema(
			Field{Name: "id", Type: Type{Kind: Int}, Required: true},
			Field{Name: "day", Type: Type{Kind: Date}},
			Field{Name: "points", Type: ListOf(0, StructOf(Field{Name: "x", Type: Type{Kind: Float}}), false)},
			Field{Name: "tags", Type: MapOf(0, Type{Kind: Int}, 0, Type{Kind: Int}, false)},
		),
		Spec:       &PartitionSpec{Fields: []PartitionField{{SourceID: 2}}},
		Order:      &SortOrder{Fields: []SortField{{SourceID: 1}}},
		Properties: map[string]string{"write.metadata.metrics.column.points.element.x": "none"},
	}))
}

// withSnapshots commits snapshots to main, each at the second of its id.
func withSnapshots(m *Metadata, ids ...int64) *Metadata {
	for _, id := range ids {
		s := &Snapshot{ID: id, ParentID: None, SequenceNumber: m.LastSequenceNumber + 1, TimestampMs: id * 1000, ManifestList: "l", FirstRowID: m.NextRowID, AddedRows: 10}
		if parent := m.CurrentSnapshot(); parent != nil {
			s.ParentID = parent.ID
		}
		m = must(Updates{AddSnapshot{s}, SetRef{MainBranch, Ref{SnapshotID: id, Type: Branch}}}.Apply(m))
	}
	return m
}

func TestCommitJSON(t *testing.T) {
	base := newTable(3)
	updates := Updates{SetRef{"t", Ref{SnapshotID: 7, Type: Tag, MaxRefAgeMs: 9}}, RemoveProperties{[]string{"k"}}}
	requirements := append(updates.Requirements(base), AssertUnchanged{base})
	got := string(must(json.Marshal(map[string]any{"requirements": requirements, "updates": updates})))
	want := `{"requirements":[{"type":"assert-table-uuid","uuid":"` + base.UUID + `"},{"ref":"t","snapshot-id":null,"type":"assert-ref-snapshot-id"}],` +
		`"updates":[{"action":"set-snapshot-ref","max-ref-age-ms":9,"ref-name":"t","snapshot-id":7,"type":"tag"},{"action":"remove-properties","removals":["k"]}]}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var decoded Updates
	if err := json.Unmarshal(must(json.Marshal(base.CreateUpdates())), &decoded); err != nil {
		t.Fatal(err)
	}
	if created := must(decoded.Apply(nil)); !created.Schema().sameColumns(base.Schema()) || created.Spec().Fields[0] != base.Spec().Fields[0] {
		t.Error("the table differs after its updates went through JSON")
	}
}

func TestStaleCommitsAreRefused(t *testing.T) {
	base := withSnapshots(newTable(3), 1)
	newer := withSnapshots(base, 2)
	mine := Updates{AddSnapshot{withSnapshots(base, 3).Snapshot(3)}, SetRef{MainBranch, Ref{SnapshotID: 3, Type: Branch}}}
	if err := mine.Requirements(base).Check(base); err != nil {
		t.Error(err)
	}
	wantCode(t, mine.Requirements(base).Check(newer), sqlerr.SerializationFailure)
	wantCode(t, mine.Requirements(base).Check(nil), sqlerr.SerializationFailure)
	_, err := mine.Apply(newer)
	wantCode(t, err, sqlerr.SerializationFailure)
	if len(base.Snapshots) != 1 || base.CurrentSnapshot().ID != 1 || newer.NextRowID != 20 {
		t.Error("applying updates changed their base, or lost row ids")
	}
}

func TestTimeTravelFollowsTheLog(t *testing.T) {
	m := withSnapshots(newTable(3), 1, 2, 3)
	if s := must(m.SnapshotAt(time.UnixMilli(2999))); s.ID != 2 {
		t.Errorf("got snapshot %d", s.ID)
	}
	back := must(must(m.RollbackToSnapshot(1)).Apply(m))
	if s := must(back.SnapshotAt(time.Now())); s.ID != 1 {
		t.Errorf("after a rollback, got snapshot %d", s.ID)
	}
	_, err := back.RollbackToSnapshot(3)
	wantCode(t, err, sqlerr.InvalidParameterValue)
	expired := must(ParseMetadata(must(must(Updates{RemoveSnapshots{[]int64{2}}}.Apply(m)).MarshalJSON()), ""))
	_, err = expired.SnapshotAt(time.UnixMilli(2500))
	wantCode(t, err, sqlerr.UndefinedObject)
}

func TestSchemaEvolution(t *testing.T) {
	m := newTable(3)
	apply := func(updates Updates, err error) { m = must(must(updates, err).Apply(m)) }
	apply(m.AlterProperties(map[string]string{NameMappingProperty: NameMapping(nil).With(m.Schema().Fields).String()}, nil))
	apply(m.AddColumn([]string{"points"}, Field{Name: "y", Type: Type{Kind: Int}, InitialDefault: IntValue(Int, 1)}, Position{First: true}))
	apply(m.WidenColumn([]string{"points", "element", "y"}, Type{Kind: Long}))
	apply(m.RenameColumn([]string{"POINTS"}, "path"))
	apply(m.DropColumn("tags"))
	apply(m.AddColumn(nil, Field{Name: "tags", Type: Type{Kind: String}}, Position{After: "id"}))
	apply(m.MoveColumn([]string{"day"}, Position{First: true}))
	if got, want := StructOf(m.Schema().Fields...).String(), "struct<day: date, id: int, tags: string, path: list<struct<y: long, x: float>>>"; got != want {
		t.Errorf("got %s", got)
	}
	if tags := must(m.Schema().Find("tags")); tags.ID != 10 || m.Field(4).Type.Kind != Map || m.Field(9).InitialDefault != IntValue(Long, 1) {
		t.Errorf("tags has id %d, the dropped column is %v, and y is %v", tags.ID, m.Field(4), m.Field(9))
	}
	mapping := must(m.NameMapping())
	if *mapping.Find("points").ID != 3 || *mapping.Find("path").ID != 3 || *mapping.Find("tags").ID != 4 {
		t.Errorf("the name mapping is %s", mapping)
	}
	if m.Properties["write.metadata.metrics.column.path.element.x"] != "none" || len(m.Properties) != 2 {
		t.Errorf("the properties are %v", m.Properties)
	}
}

func TestUnsafeChanges(t *testing.T) {
	m, v2 := withSnapshots(newTable(3), 1), newTable(2)
	refused := func(code sqlerr.Code) func(Updates, error) {
		return func(updates Updates, err error) {
			t.Helper()
			if err == nil {
				_, err = updates.Apply(m)
			}
			wantCode(t, err, code)
		}
	}
	refused(sqlerr.DependentObjects)(m.DropColumn("day"))
	refused(sqlerr.DependentObjects)(m.DropColumn("id"))
	refused(sqlerr.InvalidTableDefinition)(m.DropColumn("points", "element"))
	refused(sqlerr.InvalidTableDefinition)(m.WidenColumn([]string{"tags", "key"}, Type{Kind: Long}))
	refused(sqlerr.InvalidTableDefinition)(m.WidenColumn([]string{"day"}, Type{Kind: Timestamp}))
	refused(sqlerr.TypeMismatch)(m.WidenColumn([]string{"id"}, Type{Kind: String}))
	refused(sqlerr.TypeMismatch)(m.SetColumnDefault([]string{"id"}, StringValue("1")))
	refused(sqlerr.DuplicateColumn)(m.RenameColumn([]string{"id"}, "DAY"))
	refused(sqlerr.NotNullViolation)(m.AddColumn(nil, Field{Name: "n", Type: Type{Kind: Int}, Required: true}, Position{}))
	refused(sqlerr.FeatureNotSupported)(v2.AddColumn(nil, Field{Name: "n", Type: Type{Kind: Variant}}, Position{}))
	refused(sqlerr.FeatureNotSupported)(v2.AddColumn(nil, Field{Name: "n", Type: Type{Kind: Int}, InitialDefault: IntValue(Int, 1)}, Position{}))
	refused(sqlerr.InvalidTableDefinition)(m.SetIdentifierFields(2))
	refused(sqlerr.InvalidTableDefinition)(m.AlterPartitioning(nil, []PartitionField{{SourceID: 2, Transform: Transform{Kind: Hour}}}))
	refused(sqlerr.DuplicateObject)(m.AlterPartitioning(nil, []PartitionField{{SourceID: 2}}))
	refused(sqlerr.InvalidParameterValue)(m.AlterProperties(map[string]string{"format-version": "2"}, nil))
	refused(sqlerr.InvalidParameterValue)(m.DropRef(MainBranch, Branch))
}

func TestPartitionEvolution(t *testing.T) {
	day, bucket := []PartitionField{{SourceID: 2}}, []PartitionField{{SourceID: 1, Transform: ParseTransform("bucket[4]")}}
	for version, want := range map[int]string{
		1: `[{"name":"day_1000","transform":"void","source-id":2,"field-id":1000},{"name":"id_bucket_4","transform":"bucket[4]","source-id":1,"field-id":1001},{"name":"day","transform":"identity","source-id":2,"field-id":1002}]`,
		2: `[{"name":"id_bucket_4","transform":"bucket[4]","source-id":1,"field-id":1001},{"name":"day","transform":"identity","source-id":2,"field-id":1000}]`,
	} {
		m := newTable(version)
		m = must(must(m.AlterPartitioning(day, bucket)).Apply(m))
		m = must(must(m.AlterPartitioning(nil, day)).Apply(m))
		if got := string(encodeJSON(m.Spec().Fields)); got != want {
			t.Errorf("version %d: got %s", version, got)
		}
	}
}

func TestPartitionPathStaysBelowItsDirectory(t *testing.T) {
	spec := &PartitionSpec{Fields: []PartitionField{{Name: "../a"}}}
	if got := spec.Path([]Value{StringValue("../../x y")}); got != "..%2Fa=..%2F..%2Fx+y" {
		t.Errorf("got %s", got)
	}
	if got := spec.Path([]Value{StringValue(strings.Repeat("é", 1000))}); len(got) > 255 {
		t.Errorf("a directory name has %d bytes", len(got))
	}
}

func TestViewVersions(t *testing.T) {
	def := ViewDefinition{Location: "/v", Schema: NewSchema(Field{Name: "a", Type: Type{Kind: Int}}), SQL: "SELECT 1", Dialect: "x"}
	first := must(NewViewMetadata(def))
	def.SQL = "SELECT 2"
	second := must(ParseViewMetadata(must(json.Marshal(must(first.Replace(def)))), "f"))
	if v := second.Current(); v.ID != 2 || v.Representations[0].SQL != "SELECT 2" || len(second.Schemas) != 1 || first.Current().ID != 1 {
		t.Errorf("got %+v", second)
	}
}
