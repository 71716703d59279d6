// Package scan turns a snapshot and a filter into the data files to read, each
// with the deletes that apply to it. It skips a manifest or file only on proof,
// and counts each skip.
//
// Besides the table's columns, a filter may test _file, _pos, _spec_id, _row_id
// and _last_updated_sequence_number, by their reserved field ids.
package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/internal/parallel"
)

// Table is one immutable version of a table, and the way to its files.
type Table struct {
	Metadata *iceberg.Metadata
	Store    *blobio.Store
	// Staged holds a transaction's uncommitted files, by branch. It is nil outside one.
	Staged map[string]*Staged
}

// Staged is what a transaction has done to the files of a branch.
type Staged struct {
	// Added have provisional sequence numbers. They have no row ids until they are committed.
	Added []*manifest.Entry
	// Removed are the committed files that are gone.
	Removed map[manifest.FileID]bool
}

// Options choose the rows of a scan. The zero value is all of the main branch.
type Options struct {
	// Snapshot, if set, is read as it was committed.
	Snapshot *iceberg.Snapshot
	// Branch, when Snapshot is nil, is read with its staged files. Empty means main.
	Branch string
	// Schema gives the types of Filter's columns. Nil means Snapshot's schema, or the current one for a branch.
	Schema *iceberg.Schema
	Filter *predicate.Predicate
	// NoPruning ignores all statistics, so that tests can compare results.
	NoPruning bool
}

// Task is one data file to read. Its entries are shared, and must not be changed.
type Task struct {
	*manifest.Entry
	// Deletes holds at most one deletion vector or else any position delete files, then any equality delete files.
	Deletes []*manifest.Entry
	// MatchesAll is set when the filter is proven true for every row of the file.
	MatchesAll bool
}

// LiveRows returns how many rows of the file are not deleted. When exact is false, that is an upper bound.
func (t *Task) LiveRows() (rows int64, exact bool) {
	if len(t.Deletes) > 0 && t.Deletes[0].IsDeletionVector() {
		return t.RecordCount - t.Deletes[0].RecordCount, len(t.Deletes) == 1
	}
	return t.RecordCount, len(t.Deletes) == 0
}

// Counters say how much of the metadata a plan needed.
type Counters struct {
	ManifestsRead, ManifestsSkipped int64
	// FilesSkipped includes the data files of skipped manifests.
	FilesMatched, FilesSkipped int64
	// DeleteFiles counts the delete files and vectors in partitions that may match.
	DeleteFiles int64
}

// Plan is the files of a scan.
type Plan struct {
	// Tasks are in order of sequence number: oldest first.
	Tasks []Task
	Counters
}

// resolve returns what the options read: a snapshot, which may be nil, and the changes staged on top of it.
func (t *Table) resolve(opts Options) (*iceberg.Snapshot, *Staged, error) {
	if opts.Snapshot != nil {
		return opts.Snapshot, &Staged{}, nil
	}
	branch := cmp.Or(opts.Branch, iceberg.MainBranch)
	staged := t.Staged[branch]
	if staged == nil {
		if _, err := t.Metadata.FindRef(branch); err != nil && branch != iceberg.MainBranch {
			return nil, nil, err
		}
		staged = &Staged{}
	}
	return t.Metadata.Head(branch), staged, nil
}

// Plan finds the data files that may hold matching rows.
func (t *Table) Plan(ctx context.Context, opts Options) (*Plan, error) {
	stream, err := t.Stream(ctx, opts)
	if err != nil {
		return nil, err
	}
	tasks, err := stream.Rest(ctx)
	if err != nil {
		return nil, err
	}
	return &Plan{Tasks: tasks, Counters: stream.counters}, nil
}

// needed returns the manifests that may match, and counts the others.
func (f *filter) needed(manifests []*manifest.Manifest, counters *Counters) []*manifest.Manifest {
	needed := make([]*manifest.Manifest, 0, len(manifests))
	for _, m := range manifests {
		if !m.IsEmpty() && f.mayMatchManifest(m) {
			needed = append(needed, m)
		} else {
			counters.skip(m)
		}
	}
	return needed
}

func (c *Counters) skip(m *manifest.Manifest) {
	c.ManifestsSkipped++
	if !m.HoldsDeletes {
		c.FilesSkipped += m.LiveFiles()
	}
}

// search reads manifests, and returns the matches of each.
func (t *Table) search(ctx context.Context, f *filter, needed []*manifest.Manifest, removed map[manifest.FileID]bool) ([]matches, error) {
	// Goroutines would cost more than they save on the first few files that are already decoded.
	const mostInline = 1024
	found, inline := make([]matches, len(needed)), matcher{filter: f}
	var others []int
	for i, room := 0, mostInline; i < len(needed); i++ {
		entries, ok := manifest.Peek(t.Store, t.Metadata, needed[i])
		if !ok || len(entries) > room {
			others = append(others, i)
			continue
		}
		found[i] = inline.among(entries, removed)
		room -= len(entries)
	}
	if len(others) == 0 {
		return found, ctx.Err()
	}
	return found, parallel.For(ctx, len(others), parallel.Requests, func(ctx context.Context, i int) error {
		entries, err := manifest.Read(ctx, t.Store, t.Metadata, needed[others[i]])
		found[others[i]] = (&matcher{filter: f}).among(entries, removed)
		return err
	})
}

// Diff returns the data and delete files that may match filter and are in only
// one of two snapshots. Either may be nil, and they need not be related. It
// reads only the manifests that the snapshots do not share.
func (t *Table) Diff(ctx context.Context, from, to *iceberg.Snapshot, filter *predicate.Predicate) (added, removed []*manifest.Entry, err error) {
	var lists [2][]*manifest.Manifest
	for i, snapshot := range []*iceberg.Snapshot{from, to} {
		if lists[i], err = manifest.ReadList(ctx, t.Store, snapshot); err != nil {
			return nil, nil, err
		}
	}
	f := t.newFilter(Options{Filter: filter})
	f.keepEmpty = true
	var files [2][]*manifest.Entry
	for i := range lists {
		own := subtract(lists[i], lists[1-i], func(m *manifest.Manifest) string { return m.Path })
		found, err := t.search(ctx, f, f.needed(own, new(Counters)), nil)
		if err != nil {
			return nil, nil, err
		}
		for _, part := range found {
			files[i] = append(files[i], part.deletes...)
			for _, task := range part.tasks {
				files[i] = append(files[i], task.Entry)
			}
		}
	}
	return subtract(files[1], files[0], (*manifest.Entry).ID), subtract(files[0], files[1], (*manifest.Entry).ID), nil
}

func subtract[T any, K comparable](items, others []T, key func(T) K) []T {
	drop := make(map[K]bool, len(others))
	for _, other := range others {
		drop[key(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return drop[key(item)] })
}
