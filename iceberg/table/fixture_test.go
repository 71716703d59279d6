package table

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a table (id long, part long), partitioned by part, whose files are empty stand-ins.
type fixture struct {
	testing.TB
	catalog.Catalog
	id catalog.Ident
	// intercept, if set, takes the place of the catalog's Commit.
	intercept func(commit func() error) error
	commits   atomic.Int64
	// reach, if positive, is how many of a commit's changes take effect.
	reach int
	// forgetful leaves one parentless snapshot in each loaded table, as Nessie does.
	forgetful bool
}

func newFixture(t testing.TB, version int) *fixture {
	return newFixtureIn(t, "mem://"+uuid.NewString(), version)
}

func newFixtureIn(t testing.TB, warehouse string, version int) *fixture {
	f := &fixture{TB: t, Catalog: file.New(blobio.New(blobio.Options{CacheSize: 256 << 20}), warehouse)}
	f.id = catalog.Ident{Namespace: catalog.Namespace{"ns"}, Name: "t"}
	f.ok(f.CreateNamespace(t.Context(), f.id.Namespace, nil))
	f.ok(Commit(t.Context(), f.create(f.id, version)))
	return f
}

func (f *fixture) create(id catalog.Ident, version int) *Transaction {
	long := iceberg.Type{Kind: iceberg.Long}
	return must(Create(f.Context(), f, id, iceberg.TableDefinition{
		Schema: iceberg.NewSchema(iceberg.Field{Name: "id", Type: long}, iceberg.Field{Name: "part", Type: long}),
		Spec:   &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: 2}}}, FormatVersion: version,
	}))
}

func (f *fixture) Commit(ctx context.Context, changes ...catalog.Change) (tables []*catalog.Table, err error) {
	f.commits.Add(1)
	if f.reach > 0 {
		changes = changes[:f.reach]
	}
	commit := func() (err error) {
		tables, err = f.Catalog.Commit(ctx, changes...)
		return err
	}
	if f.intercept != nil {
		err = f.intercept(commit)
	} else {
		err = commit()
	}
	return tables, err
}

func (f *fixture) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	t, err := f.Catalog.LoadTable(ctx, id)
	if err != nil || !f.forgetful || t.Metadata.CurrentSnapshot() == nil {
		return t, err
	}
	md, s := *t.Metadata, t.Metadata.CurrentSnapshot()
	md.Snapshots = []*iceberg.Snapshot{{
		ID: s.ID, ParentID: iceberg.None, SequenceNumber: s.SequenceNumber, ManifestList: s.ManifestList, Summary: s.Summary, FirstRowID: iceberg.None,
	}}
	return &catalog.Table{Ident: t.Ident, Metadata: &md, Store: t.Store}, nil
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) wantCode(err error, code sqlerr.Code) {
	f.Helper()
	if sqlerr.CodeOf(err) != code || code == "" && err != nil {
		f.Fatalf("got %v, want SQLSTATE %q", err, code)
	}
}

func (f *fixture) begin() *Transaction { return Begin(f, must(f.LoadTable(f.Context(), f.id))) }

// step stages something in a transaction.
type step func(f *fixture, tx *Transaction)

func (f *fixture) stage(steps ...step) *Transaction {
	tx := f.begin()
	for _, s := range steps {
		s(f, tx)
	}
	return tx
}

func (f *fixture) run(steps ...step) {
	f.Helper()
	f.ok(Commit(f.Context(), f.stage(steps...)))
}

// runElsewhere commits as another process would, outside this one's queue.
func (f *fixture) runElsewhere(steps ...step) {
	f.Helper()
	f.ok(commitLoop(f.Context(), []*Transaction{f.stage(steps...)}, nil))
}

func long(n int64) iceberg.Value { return iceberg.IntValue(iceberg.Long, n) }

func inPart(part int64) *predicate.Predicate { return predicate.In(2, long(part)) }

// newFile returns a stored file of ten rows.
func (f *fixture) newFile(tx *Transaction, name string, part int64) manifest.DataFile {
	location := blobio.Join(tx.Metadata().DataLocation(), name)
	f.ok(tx.Base().Store.WriteFile(f.Context(), location, nil))
	return manifest.DataFile{Path: location, Format: manifest.Parquet, Partition: []iceberg.Value{long(part)}, RecordCount: 10, Size: 100}
}

func (f *fixture) tasks(tx *Transaction) []scan.Task {
	return must(tx.View().Plan(f.Context(), scan.Options{})).Tasks
}

func (f *fixture) task(tx *Transaction, name string) scan.Task {
	tasks := f.tasks(tx)
	return tasks[slices.IndexFunc(tasks, func(task scan.Task) bool { return path.Base(task.Path) == name })]
}

func insert(name string, part int64) step {
	return func(f *fixture, tx *Transaction) {
		f.ok(tx.Write(Change{Added: []manifest.DataFile{f.newFile(tx, name, part)}}))
	}
}

func drop(name string) step {
	return func(f *fixture, tx *Transaction) {
		f.ok(tx.Write(Change{Removed: []*manifest.Entry{f.task(tx, name).Entry}}))
	}
}

// deleteRows adds position deletes, named name, for a data file.
func deleteRows(name, from string) step {
	return func(f *fixture, tx *Transaction) {
		task := f.task(tx, from)
		d := f.newFile(tx, name, task.Partition[0].Int())
		d.Content, d.ReferencedDataFile, d.RecordCount = manifest.PositionDeletes, task.Path, 1
		change := Change{}
		if tx.Metadata().FormatVersion >= 3 {
			d.Format, d.ContentOffset, d.ContentSize = manifest.Puffin, 4, 40
			change.Removed = slices.DeleteFunc(slices.Clone(task.Deletes), func(e *manifest.Entry) bool { return e.Content != manifest.PositionDeletes })
		}
		change.Added = []manifest.DataFile{d}
		f.ok(tx.Write(change))
	}
}

func deleteKeys(name string, part int64) step {
	return func(f *fixture, tx *Transaction) {
		d := f.newFile(tx, name, part)
		d.Content, d.EqualityIDs = manifest.EqualityDeletes, []int{1}
		f.ok(tx.Write(Change{Added: []manifest.DataFile{d}}))
	}
}

func compact(name, from string) step {
	return func(f *fixture, tx *Transaction) {
		old := f.task(tx, from).Entry
		f.ok(tx.Write(Change{Rewrite: true, Added: []manifest.DataFile{f.newFile(tx, name, old.Partition[0].Int())}, Removed: []*manifest.Entry{old}}))
	}
}

func require(checks ...Check) step {
	return func(f *fixture, tx *Transaction) { f.ok(tx.Write(Change{Checks: checks})) }
}

func alter(alteration Alteration) step {
	return func(f *fixture, tx *Transaction) { f.ok(tx.Alter(alteration)) }
}

func addColumn(name string) step {
	return alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.AddColumn(nil, iceberg.Field{Name: name, Type: iceberg.Type{Kind: iceberg.Int}}, iceberg.Position{})
	})
}

func setProperty(name, value string) step {
	return alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.AlterProperties(map[string]string{name: value}, nil)
	})
}

// want checks a transaction's files, given in order as "data-deletes data".
func (f *fixture) want(tx *Transaction, want string) {
	f.Helper()
	var files []string
	for _, task := range f.tasks(tx) {
		text := path.Base(task.Path)
		for _, d := range task.Deletes {
			text += "-" + path.Base(d.Path)
		}
		files = append(files, text)
	}
	if slices.Sort(files); strings.Join(files, " ") != want {
		f.Fatalf("the files are %q, want %q", files, want)
	}
}

// wantNoStrays checks that the stored data and Avro files are exactly those that some snapshot reaches.
func (f *fixture) wantNoStrays() {
	f.Helper()
	t := must(f.Catalog.LoadTable(f.Context(), f.id))
	reached := map[string]bool{}
	for _, s := range t.Metadata.Snapshots {
		reached[path.Base(s.ManifestList)] = true
		for _, m := range must(manifest.ReadList(f.Context(), t.Store, s)) {
			reached[path.Base(m.Path)] = true
			for _, e := range must(manifest.Read(f.Context(), t.Store, t.Metadata, m)) {
				reached[path.Base(e.Path)] = true
			}
		}
	}
	for info, err := range t.Store.Walk(f.Context(), t.Metadata.Location) {
		f.ok(err)
		name := path.Base(info.Location)
		if !reached[name] && !strings.HasSuffix(name, ".json") && !strings.HasSuffix(name, ".text") {
			f.Errorf("%s was left behind", name)
		}
		delete(reached, name)
	}
	if len(reached) > 0 {
		f.Errorf("committed files are missing: %v", reached)
	}
}

func numbered(prefix string, n int) string { return fmt.Sprintf("%s%04d", prefix, n) }
