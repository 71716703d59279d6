package scan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg/manifest"
)

// Stream gives the tasks of a Plan in their order, and reads a manifest of data files only when its turn
// comes. It is for one goroutine, and is of no use after an error.
type Stream struct {
	table    *Table
	filter   *filter
	staged   *Staged
	useStats bool
	counters Counters

	unread, unreadDeletes []*manifest.Manifest // oldest first
	started               bool
	step                  int // how many manifests Next reads
	deletes               *deleteIndex
	own                   []Task // the staged files, which come last
	pending               []Task // in order, and younger than something that an unread manifest may have
}

// Stream starts to find the data files that may hold matching rows.
func (t *Table) Stream(ctx context.Context, opts Options) (*Stream, error) {
	snapshot, staged, err := t.resolve(opts)
	if err != nil {
		return nil, err
	}
	manifests, err := manifest.ReadList(ctx, t.Store, snapshot)
	if err != nil {
		return nil, err
	}
	s := &Stream{table: t, filter: t.newFilter(opts), staged: staged, useStats: !opts.NoPruning, step: 2}
	needed := s.filter.needed(manifests, &s.counters)
	slices.Reverse(needed) // lists put new manifests first
	s.unread = needed[:0]
	for _, m := range needed {
		if m.HoldsDeletes {
			s.unreadDeletes = append(s.unreadDeletes, m)
		} else {
			s.unread = append(s.unread, m)
		}
	}
	return s, nil
}

// Done reports whether every task has been given.
func (s *Stream) Done() bool { return s.started && len(s.unread) == 0 }

// Next returns some more tasks, or perhaps none. Each call reads more manifests than the last.
func (s *Stream) Next(ctx context.Context) ([]Task, error) {
	n := min(s.step, len(s.unread))
	s.step = 4 * n
	return s.advance(ctx, n)
}

// Rest returns all the tasks that are left.
func (s *Stream) Rest(ctx context.Context) ([]Task, error) { return s.advance(ctx, len(s.unread)) }

// Counters returns the counts so far, in which what is unread is skipped.
func (s *Stream) Counters() Counters {
	counters := s.counters
	counters.FilesSkipped += int64(len(s.pending))
	for _, m := range s.unread {
		counters.skip(m)
	}
	return counters
}

// advance reads n manifests of data files and, the first time, all those of deletes.
func (s *Stream) advance(ctx context.Context, n int) ([]Task, error) {
	reading := append(s.unreadDeletes, s.unread[:n]...)
	s.unread, s.unreadDeletes = s.unread[n:], nil
	s.counters.ManifestsRead += int64(len(reading))
	found, err := s.table.search(ctx, s.filter, reading, s.staged.Removed)
	if err == nil && !s.started {
		err = s.start(found)
	}
	if err != nil {
		return nil, err
	}
	more := len(s.own)
	for _, part := range found {
		more += len(part.tasks)
	}
	s.pending = slices.Grow(s.pending, more)
	for _, part := range found {
		s.pending = append(s.pending, part.tasks...)
		s.counters.FilesSkipped += part.skipped
	}
	if len(s.unread) == 0 {
		s.pending, s.own = append(s.pending, s.own...), nil
	}
	tasks := s.takeOldest()
	s.counters.FilesMatched += int64(len(tasks))
	return tasks, s.deletes.attach(ctx, tasks)
}

// start matches the staged files, and indexes their deletes with those that were found.
func (s *Stream) start(found []matches) (err error) {
	own := matcher{filter: s.filter}
	for _, e := range s.staged.Added {
		own.offer(e)
	}
	var deletes []*manifest.Entry
	for _, part := range slices.Backward(found) {
		deletes = append(deletes, part.deletes...)
	}
	deletes = append(deletes, own.deletes...)
	s.started, s.own = true, own.tasks
	s.counters.FilesSkipped += own.skipped
	s.counters.DeleteFiles = int64(len(deletes))
	s.deletes, err = newDeleteIndex(s.table.Metadata, deletes, s.useStats)
	return err
}

// takeOldest removes the pending tasks that no file of an unread manifest can come before.
func (s *Stream) takeOldest() []Task {
	bySequence := func(a, b Task) int { return cmp.Compare(a.SequenceNumber, b.SequenceNumber) }
	if !slices.IsSortedFunc(s.pending, bySequence) {
		slices.SortStableFunc(s.pending, bySequence)
	}
	oldestUnread := int64(math.MaxInt64)
	for _, m := range s.unread {
		oldestUnread = min(oldestUnread, m.MinSequenceNumber)
	}
	n := len(s.pending)
	for n > 0 && s.pending[n-1].SequenceNumber > oldestUnread {
		n--
	}
	tasks := s.pending[:n:n]
	s.pending = s.pending[n:]
	return tasks
}
