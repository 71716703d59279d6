package custody

import (
	"context"
	"os"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func failedForCertain(outcome error) bool {
	return outcome != nil && sqlerr.CodeOf(outcome) != sqlerr.CommitUnknown
}

// Drop is a table that a commit has removed from its catalog.
type Drop struct {
	Table *catalog.Table
	Purge bool
	// Successor took the table's name in the same commit, and inherits its files. It may be nil.
	Successor *iceberg.Metadata
	// Saved is the metadata file from which the table can be registered again.
	Saved string
}

// Dropped follows a commit that dropped tables. The drop has happened, so it passes over what it
// cannot read or delete, and leaves every file of which it is unsure. It returns the tables that it purged.
func Dropped(ctx context.Context, cat catalog.Catalog, drops ...Drop) (purged []*catalog.Table) {
	// All let go first, since they may share files with each other.
	for _, drop := range drops {
		drop.release(ctx)
	}
	for _, drop := range drops {
		if drop.Purge && collects(drop.Table.Metadata) {
			purged = append(purged, purge(ctx, cat, drop.Table)...)
		}
	}
	return purged
}

func (d Drop) release(ctx context.Context) {
	t, self := d.Table, holderOf(d.Table.Metadata)
	if !d.Purge || !collects(t.Metadata) {
		_ = post(ctx, t.Store, d.obituary())
	}
	notices, _ := noticesFor(ctx, t)
	var ended []*notice
	for _, n := range only(notices, self, holds, imports) {
		if !n.Borrowed {
			ended = append(ended, n)
			continue
		}
		// A purge, or a later registration, must still see which files are only borrowed.
		n.Released = true
		_ = n.write(ctx, t.Store)
	}
	withdraw(ctx, t.Store, ended)
}

// obituary returns the notices that the table is dropped and, if it was replaced, by which.
func (d Drop) obituary() []*notice {
	t, self := d.Table, holderOf(d.Table.Metadata)
	if d.Successor == nil {
		marker := newNotice(t.Metadata.Location, self, dropped)
		marker.Table = t.Ident.String()
		return []*notice{marker}
	}
	link := newNotice(d.Successor.Location, holderOf(d.Successor).lineage(), replaced)
	link.Saved = d.Saved
	// Whoever sweeps any of its locations must know of it, or would delete manifests that lead to its other files.
	var notices []*notice
	for _, home := range unshared(t, Homes(t.Metadata)) {
		marker := newNotice(home, self, dropped)
		marker.Table, marker.Successor, marker.Saved = t.Ident.String(), link.holder, d.Saved
		notices = append(notices, marker)
	}
	return append(notices, link)
}

// IsAlone reports whether a table shares no files with another, so that a server may purge it.
func IsAlone(ctx context.Context, t *catalog.Table) (bool, error) {
	// A server also deletes what the log names and what manifests list as deleted, for which no notice is kept.
	if logsReusedNames(t.Metadata) || len(listed(t.Metadata, importedFrom)) > 0 {
		return false, nil
	}
	notices, err := noticesFor(ctx, t)
	if IsForbidden(err) {
		return !IsRegistered(t.Metadata), nil
	}
	self := holderOf(t.Metadata)
	if err != nil || slices.ContainsFunc(notices, func(n *notice) bool { return n.holder != self }) {
		return false, err
	}
	source, err := fileCatalogSource(ctx, t)
	return len(source) == 0, err
}

// purge deletes the files of a dropped table, and of those that it replaced.
func purge(ctx context.Context, cat catalog.Catalog, t *catalog.Table) []*catalog.Table {
	var chain []*catalog.Table
	earlier, _ := predecessors(ctx, t)
	for _, p := range earlier {
		chain = append(chain, p.Table)
	}
	chain = append(chain, t)
	for _, gone := range chain {
		files, err := remains(ctx, cat, gone, nil)
		if err != nil {
			continue
		}
		_ = Progress(nil).each(ctx, "", len(files), func(ctx context.Context, i int) error {
			_ = gone.Store.Delete(ctx, files[i])
			return nil
		})
		Forget(ctx, gone)
	}
	return chain
}

// remains returns the files of a dropped table that may be deleted.
func remains(ctx context.Context, cat catalog.Catalog, t *catalog.Table, progress Progress) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	walker := Walker{Store: t.Store, Metadata: t.Metadata, Progress: progress, Skip: func(error) bool { return true }}
	add := func(file string) {
		// A file catalog has deleted its versions itself, and may already have given their names to another table.
		if !seen[file] && !IsNumberedVersion(file) {
			seen[file], files = true, append(files, file)
		}
	}
	if err := walker.reach(ctx, t.Metadata.Snapshots, add); err != nil {
		return nil, err
	}
	eachAwaitingDeletion(ctx, t, add)
	files, err := Deletable(ctx, cat, t, files, progress)
	if IsSavedDrop(t.Metadata.File) && !slices.Contains(files, t.Metadata.File) {
		files = append(files, t.Metadata.File) // it lies with the name, which can be above the location
	}
	return files, err
}

// Forget removes what the notices say of a table whose files are gone. Once none of its lineage is
// left, that includes what they say of its dropped ancestors.
func Forget(ctx context.Context, t *catalog.Table) {
	notices, _ := noticesFor(ctx, t)
	self := holderOf(t.Metadata)
	isLast := !slices.ContainsFunc(notices, func(n *notice) bool {
		return n.kind == holds && n.holder != self && n.holder.lineage() == self.lineage()
	})
	for _, home := range unshared(t, Homes(t.Metadata)) {
		past, _ := t.Store.List(ctx, blobio.Join(home, noticeDir, pastDir), string(self.lineage()))
		for _, file := range past {
			n := noticeAt(file)
			if n == nil || n.read(ctx, t.Store) != nil {
				continue
			}
			// An ancestor that was replaced is for its successor to forget.
			if n.holder == self && n.kind == dropped || isLast && n.Successor == "" {
				notices = append(notices, n)
			}
		}
	}
	withdraw(ctx, t.Store, slices.DeleteFunc(notices, func(n *notice) bool {
		return n.holder != self && (!isLast || n.holder.lineage() != self.lineage() || n.kind == imports && !n.Released)
	}))
}

// removeIfEmpty removes a local directory that has nothing in it.
func removeIfEmpty(location string) {
	if dir, ok := blobio.LocalPath(location); ok {
		if stat, err := os.Lstat(dir); err == nil && stat.IsDir() {
			_ = os.Remove(dir) // fails, as it should, unless the directory is empty
		}
	}
}
