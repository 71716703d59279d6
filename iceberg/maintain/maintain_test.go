package maintain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type fixture struct {
	*testing.T
	cat catalog.Catalog
	id  catalog.Ident
	dir string
}

func newFixture(t *testing.T) *fixture {
	warehouse := t.TempDir()
	f := &fixture{T: t, cat: file.New(blobio.New(blobio.Options{}), warehouse), dir: filepath.Join(warehouse, "ns", "t")}
	f.id = catalog.Ident{Namespace: catalog.Namespace{"ns"}, Name: "t"}
	f.ok(f.cat.CreateNamespace(t.Context(), f.id.Namespace, nil))
	must(catalog.CreateTable(t.Context(), f.cat, f.id, iceberg.TableDefinition{Schema: iceberg.NewSchema(iceberg.Field{Name: "a", Type: iceberg.Type{Kind: iceberg.Int}})}))
	return f
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) load() *catalog.Table { return must(f.cat.LoadTable(f.Context(), f.id)) }

func (f *fixture) put(name string, data []byte) string {
	location := filepath.Join(f.dir, name)
	f.ok(os.MkdirAll(filepath.Dir(location), 0o755))
	f.ok(os.WriteFile(location, data, 0o644))
	return location
}

// write commits a file, named from the table's directory, in addition to the table's or in their place.
func (f *fixture) write(name string, overwrite bool) {
	tx := table.Begin(f.cat, f.load())
	change := table.Change{Added: []manifest.DataFile{{Path: f.put(name, nil), Format: manifest.Parquet, RecordCount: 1}}}
	for _, task := range must(tx.View().Plan(f.Context(), scan.Options{})).Tasks {
		if overwrite {
			change.Removed = append(change.Removed, task.Entry)
		}
	}
	f.ok(tx.Write(change))
	f.ok(table.Commit(f.Context(), tx))
}

func (f *fixture) alter(alteration table.Alteration) {
	tx := table.Begin(f.cat, f.load())
	f.ok(tx.Alter(alteration))
	f.ok(table.Commit(f.Context(), tx))
}

func (f *fixture) createRef(name string, ref iceberg.Ref) {
	ref.SnapshotID = iceberg.None
	f.alter(func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.CreateRef(name, ref) })
}

func (f *fixture) wantFiles(exist bool, names ...string) {
	f.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(f.dir, name)); (err == nil) != exist {
			f.Errorf("%s: should exist is %t, and Stat says %v", name, exist, err)
		}
	}
}

func (f *fixture) wantEverySnapshotReadable() {
	t := f.load()
	for _, s := range t.Metadata.Snapshots {
		for _, task := range must((&scan.Table{Metadata: t.Metadata, Store: t.Store}).Plan(f.Context(), scan.Options{Snapshot: s})).Tasks {
			must(os.Stat(task.Path))
		}
	}
}

func soon() time.Time { return time.Now().Add(time.Minute) }

func TestExpireSnapshots(t *testing.T) {
	f := newFixture(t)
	f.write("../outside", false)
	f.write("data/old", true)
	f.write("data/tagged", true)
	f.createRef("kept", iceberg.Ref{Type: iceberg.Tag})
	f.write("data/shortlived", true)
	f.createRef("lapsing", iceberg.Ref{Type: iceberg.Tag, MaxRefAgeMs: 1 << 40})
	f.write("data/carried", true)
	f.write("data/new", false)
	if got := must(ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{})); got != (Expired{}) {
		t.Errorf("the default age expired %+v", got)
	}
	f.alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.ReplaceRef("lapsing", iceberg.Ref{SnapshotID: md.Head("lapsing").ID, Type: iceberg.Tag, MaxRefAgeMs: 1})
	})
	time.Sleep(2 * time.Millisecond)

	dry := must(ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon(), DryRun: true}))
	f.wantFiles(true, "data/old")
	steps := map[string]bool{}
	got := must(ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{
		OlderThan: soon(), Progress: func(step string, done, total int64) { steps[step] = done == total },
	}))
	if got != dry || got.Snapshots != 4 || got.DataFiles != 2 || got.ManifestLists != 4 || !steps["deleting files"] {
		t.Errorf("expired %+v after a dry run of %+v, with progress %v", got, dry, steps)
	}
	f.wantFiles(false, "data/old", "data/shortlived")
	f.wantFiles(true, "../outside", "data/tagged", "data/carried", "data/new")
	f.wantEverySnapshotReadable()
	if left := must(RemoveOrphanFiles(t.Context(), f.cat, f.load(), OrphanOptions{OlderThan: soon()})); len(left) > 0 {
		t.Errorf("expiry left %v", left)
	}
}

func TestExpiryHonoursALaterTag(t *testing.T) {
	f := newFixture(t)
	f.write("data/a", false)
	first := f.load().Metadata.CurrentSnapshot().ID
	f.write("data/b", true)
	stale := f.load()
	f.alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.CreateRef("t", iceberg.Ref{SnapshotID: first, Type: iceberg.Tag})
	})
	if got := must(ExpireSnapshots(t.Context(), f.cat, stale, ExpireOptions{OlderThan: soon()})); got != (Expired{}) {
		t.Errorf("expired %+v", got)
	}
	_, err := ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{SnapshotIDs: []int64{first}})
	if sqlerr.CodeOf(err) != sqlerr.DependentObjects {
		t.Errorf("expiring a tag's snapshot: %v", err)
	}
	f.wantEverySnapshotReadable()
}

func TestAnExpiryThatAnotherOvertakesStillEnds(t *testing.T) {
	f := newFixture(t)
	f.write("data/a", false)
	f.write("data/b", false)
	f.write("data/c", true)
	f.write("data/d", false)
	oldest := f.load().Metadata.Snapshots[0].ManifestList
	rival := sync.OnceFunc(func() { must(ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon()})) })
	got := must(ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon(), RetainLast: 3, Progress: func(string, int64, int64) { rival() }}))
	if got.Snapshots != 1 {
		t.Errorf("expired %+v", got)
	}
	f.wantFiles(false, "data/a", "data/b", "metadata/"+filepath.Base(oldest))
	f.wantFiles(true, "data/c", "data/d")
	f.wantEverySnapshotReadable()
}

// The first expiry follows its rivals to the newest version, and so deletes manifests that the last has yet to read.
func TestAnExpiryEndsAfterAnEarlierOneDeletedItsFiles(t *testing.T) {
	f := newFixture(t)
	f.write("data/a", false)
	f.write("data/b", false)
	f.write("data/c", false)
	f.write("data/d", true)
	expire := func(retain int, interruption func()) error {
		once := sync.OnceFunc(interruption)
		_, err := ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon(), RetainLast: retain, Progress: func(string, int64, int64) { once() }})
		return err
	}
	paused, resume, last := make(chan struct{}), make(chan struct{}), make(chan error)
	var second error
	first := expire(3, func() {
		second = expire(2, func() {})
		go func() { last <- expire(1, func() { close(paused); <-resume }) }()
		<-paused
	})
	close(resume)
	f.ok(errors.Join(first, second, <-last))
	f.wantFiles(false, "data/a", "data/b", "data/c")
	f.wantEverySnapshotReadable()
}

func TestExpiryNeedsOnlyTheMetadataOfWhatStays(t *testing.T) {
	for _, lost := range []string{"list", "manifest"} {
		for index, want := range []sqlerr.Code{"", "", sqlerr.UndefinedFile} {
			f := newFixture(t)
			f.write("data/a", false)
			f.write("data/b", true)
			f.write("data/c", true)
			s := f.load().Metadata.Snapshots[index]
			location := s.ManifestList
			if lost == "manifest" {
				manifests := must(manifest.ReadList(t.Context(), f.load().Store, s))
				location = manifests[slices.IndexFunc(manifests, func(m *manifest.Manifest) bool { return !m.IsEmpty() })].Path
			}
			f.ok(f.load().Store.Delete(t.Context(), location))
			_, err := ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon()})
			if (err == nil) != (want == "") || err != nil && sqlerr.CodeOf(err) != want {
				t.Errorf("without the %s of snapshot %d: %v", lost, index, err)
			}
			f.wantFiles(true, "data/c")
			for i, name := range []string{"data/a", "data/b"} {
				f.wantFiles(want != "" || i == index, name)
			}
		}
	}
}

func TestRemoveOrphanFiles(t *testing.T) {
	f := newFixture(t)
	f.write("data/old", false)
	f.write("data/new", true)
	want := []string{f.put("data/_p=1/stray", nil), f.put("metadata/stray.avro", nil)}
	f.put("data/.hidden", nil)
	f.put("_checkpoints/offsets/1", nil)
	f.put("inner/metadata/v1.metadata.json", nil)
	f.put("inner/data/theirs", nil)
	remove := func(opts OrphanOptions) ([]string, error) {
		return RemoveOrphanFiles(t.Context(), f.cat, f.load(), opts)
	}
	if got := must(remove(OrphanOptions{})); len(got) > 0 {
		t.Errorf("the default age removed %v", got)
	}
	if got := must(remove(OrphanOptions{OlderThan: soon(), DryRun: true, Location: filepath.Join(f.dir, "data")})); !slices.Equal(got, want[:1]) {
		t.Errorf("a dry run found %v", got)
	}
	if _, err := remove(OrphanOptions{Location: f.dir + "/.."}); sqlerr.CodeOf(err) != sqlerr.InvalidParameterValue {
		t.Errorf("a location outside the table: %v", err)
	}
	if got := must(remove(OrphanOptions{OlderThan: soon()})); !slices.Equal(got, want) {
		t.Errorf("removed %v", got)
	}
	f.wantFiles(false, "data/_p=1/stray")
	f.wantFiles(true, "data/.hidden", "_checkpoints/offsets/1", "inner/data/theirs", "metadata/version-hint.text")
	f.wantEverySnapshotReadable()

	marker := f.put("metadata/renamed.text", nil)
	if _, err := remove(OrphanOptions{OlderThan: soon()}); sqlerr.CodeOf(err) != sqlerr.InvalidState {
		t.Errorf("a location that a renamed table uses: %v", err)
	}
	f.ok(os.Remove(marker))
	f.put("metadata/00001-x.metadata.json", must(newFixture(t).load().Metadata.MarshalJSON()))
	if _, err := remove(OrphanOptions{OlderThan: soon()}); sqlerr.CodeOf(err) != sqlerr.InvalidState {
		t.Errorf("a location shared with another table: %v", err)
	}
}

func TestNothingIsDeletedWithoutProof(t *testing.T) {
	f := newFixture(t)
	f.write("data/a", false)
	f.write("data/b", false)
	f.ok(os.Remove(f.load().Metadata.CurrentSnapshot().ManifestList))
	for _, want := range []sqlerr.Code{sqlerr.UndefinedFile, sqlerr.InvalidState} {
		_, orphanErr := RemoveOrphanFiles(t.Context(), f.cat, f.load(), OrphanOptions{OlderThan: soon()})
		_, expireErr := ExpireSnapshots(t.Context(), f.cat, f.load(), ExpireOptions{OlderThan: soon()})
		if sqlerr.CodeOf(orphanErr) != want || sqlerr.CodeOf(expireErr) != want {
			t.Errorf("got %v and %v, want SQLSTATE %s", orphanErr, expireErr, want)
		}
		f.alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
			return md.AlterProperties(map[string]string{"gc.enabled": "false"}, nil)
		})
	}
	f.wantFiles(true, "data/a", "data/b")
}

func TestRewriteManifests(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"a", "b", "c"} {
		f.write("data/"+name, false)
	}
	for _, want := range [][2]int64{{3, 1}, {0, 0}} {
		if rewritten, added, err := RewriteManifests(t.Context(), f.cat, f.load(), nil); err != nil || [2]int64{rewritten, added} != want {
			t.Errorf("rewrote %d as %d, %v", rewritten, added, err)
		}
	}
	for i, task := range must(table.Begin(f.cat, f.load()).View().Plan(t.Context(), scan.Options{})).Tasks {
		if task.FirstRowID != int64(i) || task.SequenceNumber != int64(i+1) {
			t.Errorf("%s has row id %d and sequence number %d", task.Path, task.FirstRowID, task.SequenceNumber)
		}
	}
}

func TestAFileThatWasNeverFinishedIsAnOrphan(t *testing.T) {
	f := newFixture(t)
	upload := must(f.load().Store.Create(t.Context(), filepath.Join(f.dir, "data", "half.parquet")))
	defer upload.Abort()
	must(upload.Write(make([]byte, 1<<20)))
	if got := must(RemoveOrphanFiles(t.Context(), f.cat, f.load(), OrphanOptions{OlderThan: soon(), DryRun: true})); len(got) != 1 {
		t.Errorf("found %v", got)
	}
}
