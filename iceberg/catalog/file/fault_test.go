package file_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// intercepted passes each change of a bucket, as a function that makes it, through around.
type intercepted struct {
	blobio.Bucket
	around func(key string, change func() error) error
}

func (b intercepted) Delete(ctx context.Context, key string) error {
	return b.around(key, func() error { return b.Bucket.Delete(ctx, key) })
}

func (b intercepted) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	upload, err := b.Bucket.Write(ctx, key, mode)
	return interceptedUpload{upload, b, key}, err
}

type interceptedUpload struct {
	blobio.Upload
	bucket intercepted
	key    string
}

func (u interceptedUpload) Commit() error {
	committed := false
	err := u.bucket.around(u.key, func() error {
		committed = true
		return u.Upload.Commit()
	})
	if !committed {
		u.Abort()
	}
	return err
}

func intercept(warehouse string, around func(key string, change func() error) error) catalog.Catalog {
	return file.New(newStore(func(b blobio.Bucket) blobio.Bucket { return intercepted{b, around} }), warehouse)
}

// state describes every table of the fixture, as one reader sees it.
func state(f *catalogtest.Fixture, cat catalog.Catalog) string {
	reader, text := cat.NewReader(), ""
	for _, name := range []string{"a", "b", "c"} {
		table, err := reader.LoadTable(f.Context(), f.Ident(name))
		if sqlerr.CodeOf(err) != sqlerr.UndefinedTable {
			f.Must(err)
			text += fmt.Sprint(name, catalogtest.Columns(table))
		}
	}
	return text
}

// Each change of storage is failed in turn: once, or for good as when the process is killed; before or after it takes effect.
func TestEveryFaultLeavesOldOrNew(t *testing.T) {
	const before = "a1b1"
	for name, test := range map[string]struct {
		changes func(*catalogtest.Fixture) []catalog.Change
		after   string
	}{
		"update": {func(f *catalogtest.Fixture) []catalog.Change {
			return []catalog.Change{catalogtest.AddColumn(f.Load("a"))}
		}, "a2b1"},
		"drop": {func(f *catalogtest.Fixture) []catalog.Change {
			return []catalog.Change{{Action: catalog.DropTable, Ident: f.Ident("a")}}
		}, "b1"},
		"rename": {func(f *catalogtest.Fixture) []catalog.Change {
			return []catalog.Change{{Action: catalog.RenameTable, Ident: f.Ident("a"), To: f.Ident("c")}}
		}, "b1c1"},
		"several": {func(f *catalogtest.Fixture) []catalog.Change {
			return []catalog.Change{catalogtest.AddColumn(f.Load("a")), f.Stage("c"), {Action: catalog.PurgeTable, Ident: f.Ident("b")}}
		}, "a2c1"},
	} {
		for _, scheme := range []string{"mem", "bucket"} {
			for _, mode := range []string{"once before", "once after", "killed before", "killed after"} {
				if scheme == "bucket" && name == "several" {
					continue
				}
				t.Run(name+"/"+scheme+"/"+mode, func(t *testing.T) {
					for failAt, calls := 1, 1; calls >= failAt-1; failAt++ {
						warehouse := scheme + "://" + rand.Text()
						f := catalogtest.NewFixture(t, opener(warehouse))
						f.Create("a")
						f.Create("b")
						calls = 0
						_, err := intercept(warehouse, func(_ string, change func() error) error {
							calls++
							if calls < failAt || (calls > failAt && strings.HasPrefix(mode, "once")) {
								return change()
							}
							if calls == failAt && strings.HasSuffix(mode, "after") {
								_ = change()
							}
							return sqlerr.New(sqlerr.DiskFull, "%w", syscall.ENOSPC)
						}).Commit(t.Context(), test.changes(f)...)

						unsettled := state(f, file.New(newStore(nil).ReadOnly(), warehouse))
						got := state(f, f.Other)
						twoNames := scheme == "bucket" && name == "rename" && got == "a1b1c1"
						switch unknown := sqlerr.CodeOf(err) == sqlerr.CommitUnknown; {
						case unknown && twoNames:
						case err == nil && (got != test.after || unsettled != got),
							err != nil && !unknown && got != before,
							got != before && got != test.after,
							unsettled != before && unsettled != test.after:
							t.Fatalf("fault %d gave %v; read-only readers see %s and others %s", failAt, err, unsettled, got)
						}
						for _, name := range f.Tables() {
							f.Must(f.Commit(catalogtest.AddColumn(f.Load(name))))
						}
					}
				})
			}
		}
	}
}

func TestReadersNeverSeeHalfACommit(t *testing.T) {
	warehouse := t.TempDir()
	f := catalogtest.NewFixture(t, opener(warehouse))
	a, b := f.Create("a"), f.Create("b")
	seen := map[string]bool{}
	_, err := intercept(warehouse, func(_ string, change func() error) error {
		defer func() { seen[state(f, f.Other)] = true }()
		return change()
	}).Commit(t.Context(), catalogtest.AddColumn(a), catalogtest.AddColumn(b))
	f.Must(err)
	f.Equal(seen, map[string]bool{"a1b1": true, "a2b2": true})
}

func TestAnotherEngineWinsOneTableOfTwo(t *testing.T) {
	warehouse := t.TempDir()
	f := catalogtest.NewFixture(t, opener(warehouse))
	a, b := f.Create("a"), f.Create("b")
	_, err := intercept(warehouse, func(key string, change func() error) error {
		if strings.HasSuffix(key, "/b/metadata/v2.metadata.json") {
			theirs, err := b.Metadata.MarshalJSON()
			f.Must(err)
			f.Must(newStore(nil).WriteFile(t.Context(), key, theirs))
		}
		return change()
	}).Commit(t.Context(), catalogtest.AddColumn(a), catalogtest.AddColumn(b))
	f.Fails(sqlerr.SerializationFailure, err)
	f.Equal(state(f, f.Other), "a1b1")
	f.Must(f.Commit(catalogtest.AddColumn(f.Load("a")), catalogtest.AddColumn(f.Load("b"))))
}

func keepVersions(f *catalogtest.Fixture, table *catalog.Table, count string) {
	f.Must(f.Commit(catalog.Change{Ident: table.Ident, Updates: iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{
		"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": count,
	}}}}))
}

func fiveCommits(f *catalogtest.Fixture) {
	for range 5 {
		f.Must(f.Commit(catalogtest.AddColumn(f.Load("a"))))
	}
}

func TestStaleWriterCannotReviveADeletedVersion(t *testing.T) {
	for want, meanwhile := range map[string]func(*catalogtest.Fixture){
		"a6": fiveCommits,
		"": func(f *catalogtest.Fixture) {
			f.Must(f.Commit(catalog.Change{Action: catalog.DropTable, Ident: f.Ident("a")}))
		},
	} {
		warehouse := "bucket://" + rand.Text()
		f := catalogtest.NewFixture(t, opener(warehouse))
		keepVersions(f, f.Create("a"), "1")
		paused := false
		_, err := intercept(warehouse, func(key string, change func() error) error {
			if strings.HasSuffix(key, "v3.metadata.json") && !paused {
				paused = true
				meanwhile(f)
			}
			return change()
		}).Commit(t.Context(), catalogtest.AddColumn(f.Load("a")))
		f.Equal(err != nil, true)
		f.Equal(state(f, f.Other), want)
	}
}

// A writer cannot tell whether its version came before those that passed it, once the log has lost them.
func TestOutrunWriterIsToldWhy(t *testing.T) {
	for _, writtenFirst := range []bool{false, true} {
		warehouse := "bucket://" + rand.Text()
		f := catalogtest.NewFixture(t, opener(warehouse))
		keepVersions(f, f.Create("a"), "1")
		_, err := intercept(warehouse, func(key string, change func() error) error {
			if !strings.HasSuffix(key, "v3.metadata.json") {
				return change()
			}
			if writtenFirst {
				defer fiveCommits(f)
			} else {
				fiveCommits(f)
			}
			return change()
		}).Commit(t.Context(), catalogtest.AddColumn(f.Load("a")))
		f.Fails(sqlerr.CommitUnknown, err)
		f.Equal(strings.Contains(err.Error(), "raise write.metadata.previous-versions-max"), true)
		f.Equal(state(f, f.Other), map[bool]string{false: "a6", true: "a7"}[writtenFirst])
	}
}

func TestRivalsWithDifferentFileNamesDoNotBothWin(t *testing.T) {
	gzip := iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{"write.metadata.compression-codec": "gzip"}}}
	view := iceberg.ViewDefinition{Schema: catalogtest.Definition().Schema, SQL: "SELECT 1", Dialect: "icebergsql"}
	for want, rivals := range map[string]func(*catalogtest.Fixture) (loser, winner catalog.Change){
		"a2": func(f *catalogtest.Fixture) (loser, winner catalog.Change) {
			return catalog.Change{Ident: f.Ident("a"), Updates: gzip}, catalogtest.AddColumn(f.Create("a"))
		},
		"a1": func(f *catalogtest.Fixture) (loser, winner catalog.Change) {
			return catalog.Change{Action: catalog.CreateView, Ident: f.Ident("a"), View: view}, f.Stage("a")
		},
	} {
		warehouse := "bucket://" + rand.Text()
		f := catalogtest.NewFixture(t, opener(warehouse))
		loser, winner := rivals(f)
		overtaken := false
		_, err := intercept(warehouse, func(key string, change func() error) error {
			if strings.Contains(key, "/a/metadata/v") && !overtaken {
				overtaken = true
				f.Must(f.Commit(winner))
			}
			return change()
		}).Commit(t.Context(), loser)
		f.Fails(sqlerr.SerializationFailure, err)
		f.Equal(state(f, f.Other), want)
	}
}

type unconditional struct{ blobio.Bucket }

func (b unconditional) Write(ctx context.Context, key string, _ blobio.WriteMode) (blobio.Upload, error) {
	return b.Bucket.Write(ctx, key, blobio.Replace)
}

func TestStoreThatIgnoresConditionsIsRefused(t *testing.T) {
	warehouse := "bucket://" + rand.Text()
	f := catalogtest.NewFixture(t, opener(warehouse))
	table := f.Create("a")
	lax := file.New(newStore(func(b blobio.Bucket) blobio.Bucket { return unconditional{b} }), warehouse)
	_, err := lax.Commit(t.Context(), catalogtest.AddColumn(table))
	f.Fails(sqlerr.FeatureNotSupported, err)
	f.Equal(state(f, lax), "a1")
}
