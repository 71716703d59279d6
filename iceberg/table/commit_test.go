package table

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestATransactionIsOneSnapshot(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1), insert("b", 1))
	tx := f.stage(insert("c", 1), deleteRows("v1", "a"), deleteRows("v2", "a"), insert("d", 1), deleteRows("v3", "d"), drop("d"), drop("b"))
	savepoint := tx.Savepoint()
	insert("e", 1)(f, tx)
	addColumn("x")(f, tx)
	tx.RollbackTo(savepoint)
	f.want(tx, "a-v2 c")
	f.want(f.begin(), "a b")
	f.ok(Commit(t.Context(), tx))
	f.want(f.begin(), "a-v2 c")
	f.wantNoStrays()
	md := tx.Committed().Metadata
	if len(md.Snapshots) != 2 || len(md.Schemas) != 1 {
		t.Errorf("%d snapshots and %d schemas", len(md.Snapshots), len(md.Schemas))
	}
	for name, want := range map[string]string{
		"operation": "overwrite", "added-data-files": "1", "deleted-records": "10", "added-dvs": "1",
		"total-records": "20", "total-delete-files": "1", "total-position-deletes": "1", "total-files-size": "240",
	} {
		if got := md.CurrentSnapshot().Summary[name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestEqualityDeletesKeepTheirOrderWithinATransaction(t *testing.T) {
	f := newFixture(t, 2)
	tx := f.stage(insert("a", 1), deleteKeys("e1", 1), insert("b", 1), deleteKeys("e2", 1), insert("c", 1))
	f.want(tx, "a-e1-e2 b-e2 c")
	f.intercept = func(commit func() error) error {
		f.intercept = nil
		f.runElsewhere(insert("other", 1))
		return commit()
	}
	f.ok(Commit(t.Context(), tx))
	f.want(f.begin(), "a-e1-e2 b-e2 c other-e1-e2")
	f.wantNoStrays()
}

func TestConflicts(t *testing.T) {
	const conflict = sqlerr.SerializationFailure
	notNull := alter(func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.SetColumnRequired([]string{"id"}, true) })
	for _, c := range []struct {
		name         string
		mine, theirs []step
		code         sqlerr.Code
		files        string
	}{
		{"appends", []step{insert("m", 1)}, []step{insert("t", 1)}, "", "a b m t"},
		{"deletes from different files", []step{deleteRows("m", "a")}, []step{deleteRows("t", "b")}, "", "a-m b-t"},
		{"deletes from one file", []step{deleteRows("m", "a")}, []step{deleteRows("t", "a")}, conflict, "a-t b"},
		{"delete after compaction", []step{deleteRows("m", "a")}, []step{compact("t", "a")}, conflict, "b t"},
		{"compaction after delete", []step{compact("m", "a")}, []step{deleteRows("t", "a")}, conflict, "a-t b"},
		{"compaction after equality delete", []step{compact("m", "a")}, []step{deleteKeys("t", 1)}, "", "b m-t"},
		{"update after equality delete", []step{deleteRows("m", "a"), insert("n", 1)}, []step{deleteKeys("t", 1)}, conflict, "a-t b"},
		{"two compactions", []step{compact("m", "a")}, []step{compact("t", "a")}, conflict, "b t"},
		{"new matching rows", []step{drop("a"), require(NoNewRows(inPart(1)))}, []step{insert("t", 1)}, conflict, "a b t"},
		{"new other rows", []step{drop("a"), require(NoNewRows(inPart(1)))}, []step{insert("t", 2)}, "", "b t"},
		{"read rows deleted", []step{insert("m", 1), require(NoDeletedRows(inPart(2)))}, []step{deleteRows("t", "b")}, conflict, "a b-t"},
		{"other rows deleted", []step{insert("m", 1), require(NoDeletedRows(inPart(2)))}, []step{deleteRows("t", "a")}, "", "a-t b m"},
		{"a new column", []step{insert("m", 1)}, []step{addColumn("y")}, "", "a b m"},
		{"two new columns", []step{addColumn("x")}, []step{addColumn("y")}, "", "a b"},
		{"rows for a column whose id is taken", []step{addColumn("x"), insert("m", 1)}, []step{addColumn("y")}, conflict, "a b"},
		{"a column became required", []step{insert("m", 1)}, []step{notNull}, conflict, "a b"},
		{"a new constraint", []step{insert("m", 1)}, []step{setProperty("icebergsql.constraint.k", "{}")}, conflict, "a b"},
		{"a constraint on unseen rows", []step{notNull, require(NoNewRows(nil))}, []step{insert("t", 1)}, conflict, "a b t"},
	} {
		for _, version := range []int{2, 3} {
			for _, forgetful := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/v%d/forgetful=%t", c.name, version, forgetful), func(t *testing.T) {
					f := newFixture(t, version)
					f.forgetful = forgetful
					f.run(insert("a", 1), insert("b", 2))
					mine := f.stage(c.mine...)
					f.run(c.theirs...)
					f.run(insert("later", 9))
					f.run(drop("later"))
					f.wantCode(Commit(t.Context(), mine), c.code)
					f.want(f.begin(), c.files)
					f.wantNoStrays()
				})
			}
		}
	}
}

func TestCompactionIsNotNewRows(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1), insert("b", 1))
	first, second := f.stage(drop("a"), require(NoNewRows(nil))), f.stage(insert("m", 2), require(NoNewRows(inPart(1))))
	f.run(compact("b2", "b"))
	f.ok(Commit(t.Context(), first))
	f.run(insert("c", 1))
	f.run(compact("c2", "c"))
	f.wantCode(Commit(t.Context(), second), sqlerr.SerializationFailure)
}

func TestRollbackRestoresRows(t *testing.T) {
	f := newFixture(t, 2)
	f.run(insert("a", 1))
	before := f.begin().Metadata().CurrentSnapshot().ID
	f.run(deleteRows("d", "a"))
	mine := f.stage(insert("m", 2), require(NoNewRows(inPart(1))))
	f.run(alter(func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.RollbackToSnapshot(before) }))
	f.wantCode(Commit(t.Context(), mine), sqlerr.SerializationFailure)
}

func TestOutcomes(t *testing.T) {
	lost := sqlerr.New(sqlerr.CommitUnknown, "the reply was lost")
	for _, forgetful := range []bool{false, true} {
		f := newFixture(t, 2)
		f.forgetful = forgetful
		f.intercept = func(commit func() error) error {
			f.intercept = nil
			f.ok(commit())
			f.runElsewhere(insert("later", 1))
			return lost
		}
		f.run(insert("a", 1))
		f.want(f.begin(), "a later")
		f.wantNoStrays()
	}

	f := newFixture(t, 3)
	f.intercept = func(func() error) error { return sqlerr.New(sqlerr.InsufficientPrivilege, "no") }
	f.wantCode(Commit(t.Context(), f.stage(insert("refused", 1))), sqlerr.InsufficientPrivilege)
	f.wantNoStrays()

	f.intercept = func(commit func() error) error { return errors.Join(commit(), commit()) }
	f.run(insert("resent", 1))

	var late func() error
	f.intercept = func(commit func() error) error {
		late = commit
		return lost
	}
	f.wantCode(Commit(t.Context(), f.stage(insert("late", 1))), sqlerr.CommitUnknown)
	f.ok(late())
	f.want(f.begin(), "late resent")
	f.wantNoStrays()
}

func TestAResentCommitIsNotRepeatedOnceItsSnapshotHasExpired(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1))
	f.intercept = func(commit func() error) error {
		f.intercept = nil
		f.ok(commit())
		f.runElsewhere(insert("later", 1))
		f.runElsewhere(alter(func(md *iceberg.Metadata) (iceberg.Updates, error) {
			return iceberg.Updates{iceberg.RemoveSnapshots{IDs: []int64{md.Snapshots[0].ID, md.Snapshots[1].ID}}}, nil
		}))
		return commit()
	}
	f.run(insert("resent", 1))
	f.want(f.begin(), "a later resent")
}

func TestSeveralTablesCommitTogether(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1))
	other := catalog.Ident{Namespace: f.id.Namespace, Name: "other"}
	created, doomed := f.create(other, 3), f.stage(deleteRows("m", "a"))
	insert("x", 1)(f, created)
	f.run(drop("a"))
	f.wantCode(Commit(t.Context(), created, doomed), sqlerr.SerializationFailure)
	_, err := f.LoadTable(t.Context(), other)
	f.wantCode(err, sqlerr.UndefinedTable)

	created = f.create(other, 3)
	insert("x", 1)(f, created)
	f.ok(Commit(t.Context(), created, f.stage(insert("b", 1))))
	f.want(Begin(f, created.Committed()), "x")
	f.want(f.begin(), "b")
}

func TestALostReplyIsSettledOnlyByEveryTable(t *testing.T) {
	for reach, want := range map[int]sqlerr.Code{1: sqlerr.CommitUnknown, 2: ""} {
		f := newFixture(t, 3)
		f.reach = reach
		f.intercept = func(commit func() error) error {
			f.ok(commit())
			return sqlerr.New(sqlerr.CommitUnknown, "the reply was lost")
		}
		other := f.create(catalog.Ident{Namespace: f.id.Namespace, Name: "other"}, 3)
		f.wantCode(Commit(t.Context(), f.stage(insert("a", 1)), other), want)
	}
}

func TestRowIDsAreStableAndDistinct(t *testing.T) {
	f := newFixture(t, 1)
	f.run(insert("v1", 1))
	f.run(setProperty("format-version", "2"))
	f.run(insert("v2", 1))
	f.run(setProperty("format-version", "3"))
	seen, owners := map[string]int64{}, map[int64]string{}
	for i := range 300 {
		f.run(insert(numbered("f", i), int64(i%3)))
		if i%50 == 49 {
			f.run(drop(numbered("f", i-20)))
		}
		for _, task := range f.tasks(f.begin()) {
			name := path.Base(task.Path)
			if id, ok := seen[name]; ok && id != task.FirstRowID || !ok && owners[task.FirstRowID] != "" || task.FirstRowID%10 != 0 {
				t.Fatalf("after %d commits %s starts at row %d", i, name, task.FirstRowID)
			}
			seen[name], owners[task.FirstRowID] = task.FirstRowID, name
		}
	}
	table := f.begin().Base()
	manifests := must(manifest.ReadList(t.Context(), table.Store, table.Metadata.CurrentSnapshot()))
	if table.Metadata.NextRowID != 3020 || len(manifests) > 35 {
		t.Errorf("the next row id is %d, and there are %d manifests", table.Metadata.NextRowID, len(manifests))
	}
}

func TestDeletesGoWithTheirData(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1), insert("b", 1))
	f.run(deleteRows("va", "a"), deleteRows("vb", "b"), deleteKeys("e", 1))
	for _, c := range [][2]string{{"a", "2"}, {"b", "0"}} {
		f.run(drop(c[0]))
		if got := f.begin().Metadata().CurrentSnapshot().Summary["total-delete-files"]; got != c[1] {
			t.Errorf("after %s is gone, %s delete files are left", c[0], got)
		}
	}
}

func TestASecondVectorIsRefused(t *testing.T) {
	f := newFixture(t, 3)
	f.run(insert("a", 1))
	f.run(deleteRows("v1", "a"))
	tx := f.begin()
	second := f.task(tx, "a").Deletes[0].DataFile
	second.Path = f.newFile(tx, "v2", 1).Path
	f.ok(tx.Write(Change{Added: []manifest.DataFile{second}}))
	f.wantCode(Commit(t.Context(), tx), sqlerr.Internal)
}

func TestBranches(t *testing.T) {
	f := newFixture(t, 3)
	f.run(func(f *fixture, tx *Transaction) {
		f.ok(tx.Write(Change{Branch: "dev", NewBranch: true}))
		f.ok(tx.Write(Change{Branch: "dev", Added: []manifest.DataFile{f.newFile(tx, "d", 1)}}))
	}, insert("a", 1))
	f.want(f.begin(), "a")
	tx := f.stage(insert("b", 1))
	toDev := func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.SetCurrentSnapshot(md.Head("dev").ID) }
	f.wantCode(tx.Alter(toDev), sqlerr.ActiveTransaction)
	f.wantCode(tx.Write(Change{Branch: "deb"}), sqlerr.UndefinedObject)
	tx.Abort(t.Context())
	f.run(alter(toDev), insert("c", 1))
	f.want(f.begin(), "c d")
	f.wantNoStrays()
}

// queueBehind starts a commit that stays in the catalog until n appends wait behind it.
func (f *fixture) queueBehind(n int, ctxOf func(i int) context.Context, second func(commit func() error) error) []error {
	first, errs := f.stage(insert("first", 1)), make([]error, n)
	var appends sync.WaitGroup
	f.intercept = func(commit func() error) error {
		f.intercept = second
		for i := range n {
			tx := f.stage(insert(numbered("f", i), 1))
			appends.Go(func() { errs[i] = Commit(ctxOf(i), tx) })
			for waiting := 0; waiting < i+2; {
				queues.Lock()
				waiting = len(queues.byTable[first.queueKey()])
				queues.Unlock()
			}
		}
		return commit()
	}
	f.commits.Store(0)
	f.ok(Commit(f.Context(), first))
	appends.Wait()
	return errs
}

func TestWaitingAppendsShareACommit(t *testing.T) {
	f := newFixture(t, 3)
	f.ok(errors.Join(f.queueBehind(3, func(int) context.Context { return t.Context() }, nil)...))
	f.want(f.begin(), "f0000 f0001 f0002 first")
	f.wantNoStrays()
	if n := f.commits.Load(); n != 2 {
		t.Errorf("%d commits", n)
	}
}

func TestACancelledPassengerIsToldWhyItsOutcomeIsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 3)
		passenger, cancel := context.WithCancel(t.Context())
		errs := f.queueBehind(2, func(i int) context.Context { return []context.Context{t.Context(), passenger}[i] }, func(commit func() error) error {
			cancel()
			synctest.Wait()
			return commit()
		})
		if f.wantCode(errs[1], sqlerr.CommitUnknown); errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
			t.Errorf("got %v", errs)
		}
		f.want(f.begin(), "f0000 f0001 first")
	})
}

func TestACancelledLeaderDoesNotFailItsGroup(t *testing.T) {
	f := newFixture(t, 3)
	leader, cancel := context.WithCancel(t.Context())
	errs := f.queueBehind(3, func(i int) context.Context { return []context.Context{leader, t.Context(), t.Context()}[i] }, func(commit func() error) error {
		f.intercept = nil
		cancel()
		return commit()
	})
	if !errors.Is(errs[0], context.Canceled) || errs[1] != nil || errs[2] != nil {
		t.Fatal(errs)
	}
	f.want(f.begin(), "f0001 f0002 first")
	f.wantNoStrays()
}

// BenchmarkCommit times a one-file append on disk, to a table that has had some number of them.
func BenchmarkCommit(b *testing.B) {
	for _, history := range []int{20, 2000} {
		b.Run(fmt.Sprint(history), func(b *testing.B) {
			f := newFixtureIn(b, b.TempDir(), 3)
			for i := range history {
				f.run(insert(numbered("old", i), 1))
			}
			for i := 0; b.Loop(); i++ {
				f.run(insert(numbered("new", i), 1))
			}
		})
	}
}
