package maintain

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const defaultOrphanAge = 3 * 24 * time.Hour

// renamedMarker is what the file catalog leaves in the directory of a table that keeps its files there under another name.
const renamedMarker = "renamed.text"

// OrphanOptions choose the files to remove.
type OrphanOptions struct {
	// OlderThan defaults to three days ago. The files of a write in progress
	// look like orphans, so it must be earlier than the start of any.
	OlderThan time.Time
	// Location is the directory to sweep, within the table's location. Empty means all of that.
	Location string
	DryRun   bool
	Progress Progress
}

// RemoveOrphanFiles deletes the files below a table's location that no snapshot
// reaches, and returns their locations in order. It leaves hidden files and directories, and
// any other table that lies below the location.
func RemoveOrphanFiles(ctx context.Context, cat catalog.Catalog, t *catalog.Table, opts OrphanOptions) ([]string, error) {
	if err := checkCollectable(cat, t, "remove_orphan_files"); err != nil {
		return nil, err
	}
	if opts.OlderThan.IsZero() {
		opts.OlderThan = time.Now().Add(-defaultOrphanAge)
	}
	store, md := t.Store, t.Metadata
	root, dir := store.Canonical(md.Location), store.Canonical(cmp.Or(opts.Location, md.Location))
	if !blobio.Within(dir, root) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s is outside the location of %s", blobio.Redact(opts.Location), t.Ident)
	}
	var files []blobio.Info
	for file, err := range store.Walk(ctx, md.Location) {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	// Loading after listing means that whatever was committed meanwhile is kept.
	t, err := cat.LoadTable(ctx, t.Ident)
	if err != nil {
		return nil, err
	}
	if t.Metadata.UUID != md.UUID {
		return nil, sqlerr.New(sqlerr.SerializationFailure, "%s was replaced while its files were listed", t.Ident)
	}
	needed, err := neededNames(ctx, t, opts.Progress)
	if err != nil {
		return nil, err
	}
	foreign, err := foreignDirectories(ctx, t, files, needed, opts.Progress)
	if err != nil {
		return nil, err
	}
	var orphans []string
	for _, file := range files {
		name, location := baseName(file.Location), store.Canonical(file.Location)
		isForeign := slices.ContainsFunc(foreign, func(other string) bool { return blobio.Within(location, other) })
		if !needed[name] && !isHidden(location, root) && !isForeign && file.ModTime.Before(opts.OlderThan) && blobio.Within(location, dir) {
			orphans = append(orphans, file.Location)
		}
	}
	if slices.Sort(orphans); opts.DryRun {
		return orphans, nil
	}
	return orphans, opts.Progress.deleteFiles(ctx, store, orphans)
}

// unfinishedName is that of a local file until it is whole, and so of what a killed writer leaves.
var unfinishedName = regexp.MustCompile(`^\.[A-Z2-7]{26,}\.tmp$`)

// isHidden follows Java: streaming jobs keep their checkpoints in such directories, but _key=1 is a partition.
func isHidden(location, root string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(strings.TrimPrefix(location, root)), "/"), func(part string) bool {
		return (strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_")) && !strings.Contains(part, "=") && !unfinishedName.MatchString(part)
	})
}

func baseName(location string) string { return path.Base(filepath.ToSlash(location)) }

// neededNames returns the last elements of the locations that a table reaches.
// Whole locations would not do: the metadata may spell a scheme, a host or a
// link differently from the listing, and then every file would look unneeded.
func neededNames(ctx context.Context, t *catalog.Table, progress Progress) (map[string]bool, error) {
	manifests, err := manifestsOf(ctx, t.Store, t.Metadata.Snapshots, progress, failIfMissing)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{"version-hint.text": true}
	for _, location := range metadataFiles(t.Metadata, manifests) {
		names[baseName(location)] = true
	}
	return names, visitFiles(ctx, t.Store, t.Metadata, slices.Collect(maps.Values(manifests)), progress, failIfMissing, func(e *manifest.Entry) {
		names[baseName(e.Path)] = true
	})
}

// foreignDirectories returns the tables and views below a table's location. It
// fails if another table shares the location itself.
func foreignDirectories(ctx context.Context, t *catalog.Table, files []blobio.Info, needed map[string]bool, progress Progress) ([]string, error) {
	root, own := t.Store.Canonical(t.Metadata.Location), t.Store.Canonical(t.Metadata.MetadataLocation())
	foreign := map[string]bool{}
	var unexplained []string
	for _, file := range files {
		name, location := baseName(file.Location), t.Store.Canonical(file.Location)
		if name == renamedMarker && location[:len(location)-len(name)-1] == own {
			return nil, sqlerr.New(sqlerr.InvalidState, "the location of %s holds the files of a table that was renamed, which would look like orphans: "+
				"if no renamed table uses them, delete %s first", t.Ident, blobio.Redact(file.Location))
		}
		if !strings.Contains(name, ".metadata.json") || strings.HasPrefix(name, ".") {
			continue
		}
		dir := location[:len(location)-len(name)-1]
		if home := strings.TrimSuffix(filepath.ToSlash(dir), "/metadata"); dir != own && len(home) > len(root) {
			foreign[home] = true
		} else if !needed[name] {
			unexplained = append(unexplained, file.Location)
		}
	}
	return slices.Collect(maps.Keys(foreign)), progress.each(ctx, "reading old metadata", len(unexplained), func(ctx context.Context, i int) error {
		data, err := t.Store.ReadAll(ctx, unexplained[i])
		if err != nil && sqlerr.CodeOf(err) != sqlerr.UndefinedFile {
			return err
		}
		// A file that does not parse belongs to nobody.
		if other, err := iceberg.ParseMetadata(data, unexplained[i]); err == nil && other.UUID != t.Metadata.UUID && other.UUID != "" {
			return sqlerr.New(sqlerr.InvalidState, "%s shares its location with another table, whose files would look like orphans: "+
				"if that table was dropped, delete %s and its other metadata files first", t.Ident, blobio.Redact(unexplained[i]))
		}
		return nil
	})
}
