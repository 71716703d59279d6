package scan_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
)

const idField, partField = 1, 2

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func long(n int64) iceberg.Value { return iceberg.IntValue(iceberg.Long, n) }

// build commits each list of files to a table (id long, part long), whose spec 0 is by part and spec 1 unpartitioned.
func build(t *testing.T, version int, commits ...[]manifest.DataFile) *scan.Table {
	cat := file.New(blobio.New(blobio.Options{}), t.TempDir())
	id, column := catalog.Ident{Namespace: catalog.Namespace{"ns"}, Name: "t"}, iceberg.Type{Kind: iceberg.Long}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(cat.CreateNamespace(t.Context(), id.Namespace, nil))
	tx := must(table.Create(t.Context(), cat, id, iceberg.TableDefinition{
		Schema: iceberg.NewSchema(iceberg.Field{Name: "id", Type: column}, iceberg.Field{Name: "part", Type: column}),
		Spec:   &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: partField}}}, FormatVersion: version,
	}))
	check(tx.Alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.AlterPartitioning(md.Spec().Fields, nil)
	}))
	for _, files := range commits {
		check(tx.Write(table.Change{Added: files, Imported: true, DeletesFrom: []string{"unnamed"}}))
		check(table.Commit(t.Context(), tx))
		tx = table.Begin(cat, tx.Committed())
	}
	return tx.View()
}

// data describes a file of ten rows, with ids from first.
func data(name string, part, first int64) manifest.DataFile {
	return manifest.DataFile{
		Path: name, Format: manifest.Parquet, Partition: []iceberg.Value{long(part)}, RecordCount: 10,
		Metrics: manifest.NewMetrics([]manifest.ColumnMetrics{{ID: idField, Values: 10, Lower: long(first).AppendBytes(nil), Upper: long(first + 9).AppendBytes(nil)}}),
	}
}

func equality(name string, part, first int64) manifest.DataFile {
	f := data(name, part, first)
	f.Content, f.EqualityIDs = manifest.EqualityDeletes, []int{idField}
	return f
}

func positions(name string, part int64, lowerPath, upperPath string) manifest.DataFile {
	f := data(name, part, 0)
	f.Content = manifest.PositionDeletes
	f.Metrics = manifest.NewMetrics([]manifest.ColumnMetrics{{ID: iceberg.DeletePathFieldID, Lower: []byte(lowerPath), Upper: []byte(upperPath)}})
	return f
}

// describe lists the tasks as "file-deletes", with a star where all rows match.
func describe(plan *scan.Plan) string {
	var tasks []string
	for _, task := range plan.Tasks {
		text := path.Base(task.Path)
		for _, d := range task.Deletes {
			text += "-" + d.Path
		}
		if task.MatchesAll {
			text += "*"
		}
		tasks = append(tasks, text)
	}
	return strings.Join(tasks, " ")
}

func TestPruning(t *testing.T) {
	view := build(t, 3, []manifest.DataFile{data("a", 1, 0), data("b", 2, 10)}, []manifest.DataFile{data("c", 3, 20)})
	for _, c := range []struct {
		opts scan.Options
		want string
	}{
		{scan.Options{}, "a* b* c* {2 0 3 0 0} 30 true"},
		{scan.Options{Filter: predicate.In(partField, long(2))}, "b* {1 1 1 2 0} 10 true"},
		{scan.Options{Filter: predicate.Compare(idField, predicate.GtEq, long(15))}, "b c* {2 0 2 1 0} 20 false"},
		{scan.Options{Filter: predicate.Or(predicate.In(partField, long(1)), predicate.In(idField, long(25)))}, "a* c {2 0 2 1 0} 20 false"},
		{scan.Options{Filter: predicate.In(iceberg.RowIDFieldID, long(12))}, "b {2 0 1 2 0} 10 false"},
		{scan.Options{Filter: predicate.In(iceberg.LastUpdatedFieldID, long(2))}, "c* {2 0 1 2 0} 10 true"},
		{scan.Options{Filter: predicate.In(partField, long(2)), NoPruning: true}, "a b c {2 0 3 0 0} 30 false"},
		{scan.Options{Snapshot: view.Metadata.Snapshots[0]}, "a* b* {1 0 2 0 0} 20 true"},
	} {
		plan := must(view.Plan(t.Context(), c.opts))
		rows, exact := plan.Rows()
		if got := fmt.Sprint(describe(plan), " ", plan.Counters, " ", rows, " ", exact); got != c.want {
			t.Errorf("%s: got %s, want %s", c.opts.Filter.Format(view.Metadata.Schema().Name), got, c.want)
		}
	}
	got := must(view.Plan(t.Context(), scan.Options{})).Column(view.Metadata.Field(idField))
	if want := (scan.ColumnSummary{Lower: long(0), Upper: long(29)}); got != want {
		t.Errorf("the column is summarised as %v", got)
	}
}

func TestStatisticsOfAnUnmappedColumnProveNothing(t *testing.T) {
	view := build(t, 2, []manifest.DataFile{data("a", 1, 0)}, []manifest.DataFile{equality("e", 1, 50)})
	for mapping, want := range map[string]string{`[{"field-id":2,"names":["part"]}]`: "a-e", `[{"field-id":1,"names":["id"]}]`: "a*"} {
		md := must(iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{iceberg.NameMappingProperty: mapping}}}.Apply(view.Metadata))
		plan := must((&scan.Table{Metadata: md, Store: view.Store}).Plan(t.Context(), scan.Options{Filter: predicate.Not(predicate.IsNull(idField))}))
		if got := describe(plan); got != want {
			t.Errorf("with %s: got %s, want %s", mapping, got, want)
		}
	}
}

func TestWhichDeletesApply(t *testing.T) {
	global := equality("global", 0, 5)
	global.SpecID, global.Partition = 1, nil
	view := build(t, 2,
		[]manifest.DataFile{data("a", 1, 0), data("b", 1, 10), data("c", 2, 0), data("z", 1, 90)},
		[]manifest.DataFile{data("d", 1, 0), equality("equal", 1, 0), positions("range", 1, "b", "e"), positions("one", 2, "c", "c")},
		[]manifest.DataFile{data("e", 1, 0), global},
	)
	if got, want := describe(must(view.Plan(t.Context(), scan.Options{}))), "a-equal-global* b-range-global* c-one-global* z* d-range-global* e*"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	// A delete file must not be dropped for having no row that the filter matches.
	plan := must(view.Plan(t.Context(), scan.Options{Filter: predicate.In(idField, long(2))}))
	if got, want := describe(plan), "a-equal-global c-one-global d-range-global e"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
