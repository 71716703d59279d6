package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/durable"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	journalName   = ".icebergsql.journal"
	journalFormat = 1
)

// journal is a commit of several names. It has happened once its file exists; the file is removed
// when every version in it has been published. The file is one line of JSON, followed by the
// contents of the steps, end to end.
type journal struct {
	Format int `json:"format"`
	// Sequence counts the journaled commits of the warehouse.
	Sequence int64  `json:"sequence"`
	Steps    []step `json:"steps"`
}

// step publishes the next version of one name.
type step struct {
	// Dir is the name's directory, relative to the warehouse.
	Dir  string `json:"dir"`
	File string `json:"file"`
	Size int    `json:"size"`

	data []byte
}

func (c *fileCatalog) target(s step) string {
	return blobio.Join(c.warehouse, s.Dir, metadataDir, s.File)
}

func (j *journal) encode() ([]byte, error) {
	data, err := json.Marshal(j)
	data = append(data, '\n')
	for _, s := range j.Steps {
		data = append(data, s.data...)
	}
	return data, err
}

func decodeJournal(data []byte) (*journal, error) {
	header, contents, _ := bytes.Cut(data, []byte("\n"))
	var j journal
	if err := json.Unmarshal(header, &j); err != nil {
		return nil, err
	}
	if j.Format != journalFormat {
		return nil, errors.New("it was written by a newer version of icebergsql")
	}
	for i, s := range j.Steps {
		if s.Size < 0 || s.Size > len(contents) {
			return nil, errors.New("it is truncated")
		}
		if checkNamespace(strings.Split(s.Dir, "/")) != nil || s.File != path.Base(s.File) || versionNumber(s.File) == 0 {
			return nil, errors.New("it names a file that is no version of a table")
		}
		j.Steps[i].data, contents = contents[:s.Size], contents[s.Size:]
	}
	return &j, nil
}

// pendingJournal returns the commit that is under way or was interrupted, or nil.
func (c *fileCatalog) pendingJournal(ctx context.Context) (*journal, error) {
	location := blobio.Join(c.warehouse, journalName)
	data, err := c.store.ReadAll(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	j, err := decodeJournal(data)
	if err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "cannot finish the commit in %s: %w", location, err)
	}
	return j, nil
}

// exclusively runs a change of the catalog, where possible under the lock and with no commit half done.
func (c *fileCatalog) exclusively(ctx context.Context, change func() error) error {
	if c.store.IsReadOnly() {
		return sqlerr.New(sqlerr.ReadOnly, "the catalog was opened read-only")
	}
	if c.lock == nil {
		if err := c.checkExclusiveWorks(ctx); err != nil {
			return err
		}
		return change()
	}
	release, err := c.lock.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := c.recover(ctx); err != nil {
		return err
	}
	return change()
}

// recover completes an interrupted commit. It needs the lock.
func (c *fileCatalog) recover(ctx context.Context) error {
	j, err := c.pendingJournal(ctx)
	if j == nil {
		return err
	}
	// The outcome is for the interrupted writer. All that matters here is that it is settled.
	outcome := c.complete(ctx, j)
	if left, err := c.pendingJournal(ctx); left != nil || err != nil {
		cause := errors.Join(outcome, err, errors.New("its journal is still there"))
		if ctx.Err() != nil {
			return sqlerr.New(sqlerr.Canceled, "%w", ctx.Err())
		}
		return sqlerr.New(sqlerr.IO, "cannot finish an earlier commit in %s: %s", c.warehouse, cause.Error())
	}
	return nil
}

// commitJournaled publishes the steps, all or none. It needs the lock.
func (c *fileCatalog) commitJournaled(ctx context.Context, steps []step) error {
	past, err := c.readHistory(ctx)
	if err != nil {
		return err
	}
	j := &journal{Format: journalFormat, Sequence: past.sequence() + 1, Steps: steps}
	data, err := j.encode()
	if err == nil {
		err = limit.WholeFile.Check(len(data), "the journal of this commit", "commit fewer tables at once, or expire their snapshots")
	}
	if err != nil {
		return err
	}
	if err := c.store.CreateExclusive(ctx, blobio.Join(c.warehouse, journalName), data); err != nil {
		return err
	}
	return c.complete(context.WithoutCancel(ctx), j)
}

// complete publishes what is missing of a journal, and removes it. It can be repeated.
func (c *fileCatalog) complete(ctx context.Context, j *journal) error {
	for i, s := range j.Steps {
		ours, err := c.publish(ctx, s)
		if err != nil {
			return unfinished(err)
		}
		if !ours {
			return c.withdraw(ctx, j, j.Steps[i])
		}
	}
	if err := c.appendHistory(ctx, j); err != nil {
		return unfinished(err)
	}
	_ = c.removeJournal(ctx) // the commit is whole; the next writer tries again
	return nil
}

func unfinished(cause error) error {
	return sqlerr.New(sqlerr.CommitUnknown, "the commit is recorded but unfinished, and the next use of the warehouse will settle it: %s", cause.Error())
}

// publish creates a step's version, and reports whether the version is now the step's.
func (c *fileCatalog) publish(ctx context.Context, s step) (ours bool, err error) {
	err = c.store.CreateExclusive(ctx, c.target(s), s.data)
	if errors.Is(err, fs.ErrExist) {
		return c.holds(ctx, s)
	}
	return err == nil, err
}

func (c *fileCatalog) holds(ctx context.Context, s step) (bool, error) {
	found, err := c.store.ReadAll(ctx, c.target(s))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return bytes.Equal(found, s.data), err
}

// withdraw undoes a journal of which another engine, which knows nothing of the lock, took one
// version. Our readers have seen none of it yet.
func (c *fileCatalog) withdraw(ctx context.Context, j *journal, lost step) error {
	outcome := sqlerr.New(sqlerr.SerializationFailure, "cannot commit to %s: another engine's commit came first", lost.Dir)
	for _, s := range slices.Backward(j.Steps) {
		ours, err := c.holds(ctx, s)
		if err != nil {
			return unfinished(err)
		}
		if !ours {
			continue
		}
		successor, err := c.versionsIn(blobio.Join(c.warehouse, s.Dir)).find(ctx, versionNumber(s.File)+1)
		if err == nil && successor.number == 0 {
			err = c.removeDurably(ctx, c.target(s))
		}
		if err != nil {
			return unfinished(err)
		}
		if successor.number > 0 {
			outcome = sqlerr.New(sqlerr.CommitUnknown,
				"the commit reached %s but not %s, because another engine wrote to both at the same time", s.Dir, lost.Dir)
		}
	}
	if err := c.removeJournal(ctx); err != nil {
		return unfinished(err)
	}
	return outcome
}

// removeJournal waits for the disk, since a journal that came back could revive versions deleted since.
func (c *fileCatalog) removeJournal(ctx context.Context) error {
	return c.removeDurably(ctx, blobio.Join(c.warehouse, journalName))
}

func (c *fileCatalog) removeDurably(ctx context.Context, location string) error {
	err := c.store.Delete(ctx, location)
	if local, ok := blobio.LocalPath(location); ok && err == nil {
		return durable.SyncDir(filepath.Dir(local))
	}
	return err
}
