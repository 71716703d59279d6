package custody

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

// Each of these properties is a JSON array of directories.
const (
	// formerLocations are where the table was before a rename, a registration or SET LOCATION.
	formerLocations = "icebergsql.former-locations"
	// formerPaths are earlier values of write.data.path and write.metadata.path. They may hold
	// anybody's files, so they are never swept for orphans.
	formerPaths = "icebergsql.former-paths"
	// importedFrom are the directories in which add_files has left notices.
	importedFrom = "icebergsql.imported-from"
)

func listed(md *iceberg.Metadata, property string) []string {
	var dirs []string
	if text, ok := md.Properties[property]; !ok || json.Unmarshal([]byte(text), &dirs) != nil {
		return nil
	}
	return dirs
}

// extend returns the update, if one is needed, that adds directories to a property.
func extend(md *iceberg.Metadata, property string, more ...string) iceberg.Updates {
	known := listed(md, property)
	dirs := distinct(slices.Concat(known, more))
	if len(dirs) == len(known) {
		return nil
	}
	text, _ := json.Marshal(dirs) // strings always encode
	return iceberg.Updates{iceberg.SetProperties{Properties: map[string]string{property: string(text)}}}
}

// Homes returns a table's location and its former ones.
func Homes(md *iceberg.Metadata) []string {
	return distinct(append([]string{md.Location}, listed(md, formerLocations)...))
}

// externalPaths returns the directories outside its location in which a table writes.
func externalPaths(md *iceberg.Metadata) []string {
	paths := distinct([]string{md.DataLocation(), md.MetadataLocation()})
	return slices.DeleteFunc(paths, func(dir string) bool { return blobio.Within(dir, md.Location) })
}

// Directories returns every directory in which a table writes or has written.
func Directories(md *iceberg.Metadata) []string {
	return distinct(slices.Concat(Homes(md), externalPaths(md), listed(md, formerPaths)))
}

// Confinement returns the only directories in which a table's store may delete: its own, and those of its notices.
func Confinement(md *iceberg.Metadata) []string {
	dirs := append(listed(md, formerLocations), md.Location, md.DataLocation(), md.MetadataLocation())
	dirs = append(dirs, listed(md, formerPaths)...)
	for _, dir := range listed(md, importedFrom) {
		dirs = append(dirs, blobio.Join(dir, noticeDir))
	}
	return dirs
}

// RecordMove returns the updates by which a table remembers the directories that an alteration makes it leave.
func RecordMove(before, after *iceberg.Metadata) iceberg.Updates {
	var updates iceberg.Updates
	if before.Location != after.Location && blobio.Canonical(before.Location) != blobio.Canonical(after.Location) {
		updates = extend(after, formerLocations, before.Location)
	}
	if before.DataLocation() == after.DataLocation() && before.MetadataLocation() == after.MetadataLocation() {
		return updates
	}
	kept := externalPaths(after)
	left := slices.DeleteFunc(externalPaths(before), func(dir string) bool { return slices.Contains(kept, dir) })
	return append(updates, extend(after, formerPaths, left...)...)
}

// distinct keeps the first spelling of each directory.
func distinct(dirs []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		key := strings.TrimRight(blobio.Canonical(dir), "/")
		repeated := seen[key]
		seen[key] = true
		return repeated || dir == ""
	})
}

// outermost leaves out the directories that lie in others.
func outermost(dirs []string) []string {
	dirs = distinct(dirs)
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return slices.ContainsFunc(dirs, func(outer string) bool { return outer != dir && blobio.Within(dir, outer) })
	})
}

// unshared leaves out, for a table in a warehouse that was moved or copied, the directories that
// did not come along. The original may still use those.
func unshared(t *catalog.Table, dirs []string) []string {
	stayed := func(dir string) bool { return t.Store.Canonical(dir) == blobio.Canonical(dir) }
	if stayed(t.Metadata.Location) {
		return dirs
	}
	return slices.DeleteFunc(dirs, stayed)
}

// canonical returns where a store really looks for some directories.
func canonical(store *blobio.Store, dirs []string) []string {
	actual := make([]string, len(dirs))
	for i, dir := range dirs {
		actual[i] = strings.TrimRight(store.Canonical(dir), "/")
	}
	return actual
}

func withinAny(location string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return blobio.Within(location, dir) })
}

func baseName(location string) string { return path.Base(filepath.ToSlash(location)) }

// parent returns the directory that holds a canonical location, or "" for a bucket or the root.
func parent(location string) string {
	dir := location[:max(0, strings.LastIndex(location, "/"))]
	if strings.HasSuffix(dir, ":/") {
		return ""
	}
	return dir
}
