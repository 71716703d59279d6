// Package custody decides which files a table may delete. Expiry, orphan removal, PURGE and the
// clean-up after a commit all ask it.
//
// A table may delete a file only if
//   - its catalog keeps history and gc.enabled is not false,
//   - the file lies in one of its present or former directories, and
//   - no other table needs the file.
//
// Tables come to share files by register_table, by add_files and by overlapping directories, often
// across catalogs that know nothing of each other. So the table that starts the sharing leaves a
// notice in the storage, where the other looks before it deletes. That costs a listing for each of
// a table's directories, however large the catalog is. The last table to let go of a file deletes it.
//
// Other engines leave no notices. To find their tables, orphan removal surveys the whole catalog,
// and the other operations ask the catalog for a table's likely twins.
package custody

import (
	"context"
	"slices"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func collects(md *iceberg.Metadata) bool { return md.BoolProperty("gc.enabled", true) }

// Check refuses a procedure on a table that may delete nothing.
func Check(cat catalog.Catalog, t *catalog.Table, procedure string) error {
	if !cat.Capabilities().History {
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"%s is not supported on this catalog: its branches share files, so use the catalog's own garbage collection", procedure)
	}
	if !collects(t.Metadata) {
		return sqlerr.New(sqlerr.InvalidState, "%s refuses %s: gc.enabled is false, so other tables may share its files", procedure, t.Ident)
	}
	return nil
}

// Deletable returns those of some files that t may delete. Its snapshots once named them, and no longer do.
func Deletable(ctx context.Context, cat catalog.Catalog, t *catalog.Table, files []string, progress Progress) ([]string, error) {
	dirs := canonical(t.Store, unshared(t, Directories(t.Metadata)))
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !withinAny(t.Store.Canonical(file), dirs) })
	if len(files) == 0 {
		return nil, nil
	}
	notices, err := noticesFor(ctx, t)
	if err != nil {
		return nil, err
	}
	twins, err := twinsOf(ctx, cat, t)
	if err != nil {
		return nil, err
	}
	others := needs{catalog: cat, table: t, progress: progress, names: names{}}
	if err := others.gather(ctx, notices, twins); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, others.names.has), nil
}

// OldMetadata returns the metadata files, oldest first, that the commit from before to after has
// dropped from the log, if the table asks for them to be deleted. Adopt keeps other tables' files out of the log.
func OldMetadata(before, after *iceberg.Metadata) []string {
	if before == nil || after == nil || before.UUID != after.UUID || len(after.MetadataLog) == 0 ||
		!after.BoolProperty(deleteAfterCommit, false) || !collects(after) {
		return nil
	}
	var old []string
	for _, logged := range before.MetadataLog {
		if logged == after.MetadataLog[0] {
			break
		}
		old = append(old, logged.File)
	}
	return old
}

// cleanupTimeout bounds the work that goes on after a context is cancelled.
const cleanupTimeout = 10 * time.Second

// Discard deletes files that were written for a commit and that it certainly did not take, so that
// no table has seen them. The transaction may have moved the table to directories that store does
// not know: staged has its versions. A file that stays is a harmless orphan.
func Discard(ctx context.Context, store *blobio.Store, files []string, staged ...*iceberg.Metadata) {
	if len(files) == 0 {
		return
	}
	var dirs []string
	for _, md := range staged {
		dirs = append(dirs, md.DataLocation(), md.MetadataLocation())
	}
	dirs = outermost(dirs)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_ = parallel.For(ctx, len(files), parallel.Requests, func(ctx context.Context, i int) error {
		view := store
		if withinAny(files[i], dirs) && store.Check(files[i]) == nil {
			view = store.Confine(store.Canonical(files[i]), dirs...)
		}
		_ = view.Delete(ctx, files[i])
		return nil
	})
}
