package file

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
)

const (
	historyName = ".icebergsql.history"
	historyKept = 256
)

// history lists the latest journaled commits, oldest first. Only running readers need it, so it is
// not synced, and one that cannot be parsed counts as empty.
type history struct {
	Commits []journal `json:"commits"`

	fileVersion string
}

func (h *history) sequence() int64 {
	if len(h.Commits) == 0 {
		return 0
	}
	return h.Commits[len(h.Commits)-1].Sequence
}

func (c *fileCatalog) readHistory(ctx context.Context) (*history, error) {
	location := blobio.Join(c.warehouse, historyName)
	info, found, err := c.store.Probe(ctx, location)
	if err != nil {
		return nil, err
	}
	if !found {
		return &history{}, nil
	}
	if known := c.history.Load(); known != nil && known.fileVersion == info.Version {
		return known, nil
	}
	data, err := c.store.ReadAll(ctx, location)
	if err != nil {
		return nil, err
	}
	h := &history{fileVersion: info.Version}
	if json.Unmarshal(data, h) != nil {
		h.Commits = nil
	}
	c.history.Store(h)
	return h, nil
}

// appendHistory needs the lock.
func (c *fileCatalog) appendHistory(ctx context.Context, j *journal) error {
	past, err := c.readHistory(ctx)
	if err != nil || past.sequence() >= j.Sequence {
		return err
	}
	added := journal{Format: j.Format, Sequence: j.Sequence, Steps: slices.Clone(j.Steps)}
	for i := range added.Steps {
		added.Steps[i].data = nil
	}
	next := &history{Commits: append(slices.Clip(past.Commits[max(0, len(past.Commits)-historyKept+1):]), added)}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	location := blobio.Join(c.warehouse, historyName)
	if err := c.store.WriteAdvisory(ctx, location, data); err != nil {
		return err
	}
	if info, err := c.store.Stat(ctx, location); err == nil {
		next.fileVersion = info.Version
		c.history.Store(next)
	}
	return nil
}

// reader hides every journaled commit that was not complete at its first load, by showing the
// versions that such a commit replaced.
//
// A writer creates the journal, publishes its versions, appends to the history and then removes
// the journal. A reader looks at the table, the journal and the history in that order, so a
// journaled version that it saw is named in one of the other two. Holding a shared lock instead
// would make each query wait for the disk, and could not cover a transaction that meets its
// tables one by one.
type reader struct {
	catalog *fileCatalog

	mu       sync.Mutex
	started  time.Time
	sequence int64 // of the last commit that it shows
}

func (c *fileCatalog) NewReader() catalog.Reader { return &reader{catalog: c} }

func (r *reader) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	entry, err := r.load(ctx, id)
	return r.catalog.asTable(ctx, id, entry, err)
}

func (r *reader) load(ctx context.Context, id catalog.Ident) (entry draft.Entry, err error) {
	c := r.catalog
	if checkIdent(id) != nil {
		return entry, nil //nolint:nilerr // nothing can have such a name
	}
	vs := c.versionsIn(c.dir(id))
	if c.lock == nil {
		_, entry, err = vs.load(ctx)
		return entry, err
	}
	if err := r.start(ctx); err != nil {
		return entry, err
	}
	if entry, ok, err := r.loadUnchanged(ctx, vs); ok || err != nil {
		return entry, err
	}
	newest, entry, err := vs.load(ctx)
	if err != nil {
		return entry, err
	}
	hidden, err := r.firstHidden(ctx, id, newest)
	switch {
	case err != nil:
		return draft.Entry{}, err
	case hidden == 0 || hidden == newest.number+1:
		c.shown.Add(vs.dir, shownVersion{newest, time.Now()})
		return entry, nil
	case hidden == 1:
		return draft.Entry{}, nil
	}
	shown, err := vs.find(ctx, hidden-1)
	if err == nil {
		entry, err = shown.read(ctx, c.store)
	}
	if errors.Is(err, fs.ErrNotExist) || (err == nil && shown.number == 0) {
		return draft.Entry{}, draft.TooOld(id)
	}
	return entry, err
}

func (r *reader) start(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started.IsZero() {
		return nil
	}
	now := time.Now()
	pending, err := r.catalog.finishAbandoned(ctx)
	if err != nil {
		return err
	}
	past, err := r.catalog.readHistory(ctx)
	if err != nil {
		return err
	}
	r.started, r.sequence = now, past.sequence()
	if pending {
		r.started = time.Unix(0, 0) // a version that is already there may have to be hidden
	}
	return nil
}

// finishAbandoned completes the commit of a writer that died, and reports whether one is still pending.
func (c *fileCatalog) finishAbandoned(ctx context.Context) (pending bool, err error) {
	if c.lock == nil {
		return false, nil
	}
	if _, found, err := c.store.Probe(ctx, blobio.Join(c.warehouse, journalName)); !found && err == nil {
		return false, nil
	} else if err != nil || c.store.IsReadOnly() {
		return true, err
	}
	release := c.lock.tryAcquire()
	if release == nil {
		return true, nil
	}
	defer release()
	// A reader that cannot finish the commit, for want of permission or space, can still hide it.
	return c.recover(ctx) != nil, nil
}

// firstHidden returns the lowest version of a name that the reader must not show, or 0.
func (r *reader) firstHidden(ctx context.Context, id catalog.Ident, newest version) (int64, error) {
	pending, err := r.catalog.pendingJournal(ctx)
	if err != nil {
		return 0, err
	}
	past, err := r.catalog.readHistory(ctx)
	if err != nil {
		return 0, err
	}
	commits := past.Commits
	if forgotten := len(commits) > 0 && commits[0].Sequence > r.sequence+1; forgotten && !newest.ModTime.Before(r.started) {
		return 0, draft.TooOld(id)
	}
	if pending != nil {
		commits = append(slices.Clip(commits), *pending)
	}
	dir := relativeDir(id)
	for _, commit := range commits {
		if commit.Sequence <= r.sequence {
			continue
		}
		if i := slices.IndexFunc(commit.Steps, func(s step) bool { return s.Dir == dir }); i >= 0 {
			return versionNumber(commit.Steps[i].File), nil
		}
	}
	return 0, nil
}
