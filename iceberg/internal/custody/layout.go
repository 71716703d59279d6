package custody

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

// The files of a file catalog that bear on custody.
const (
	// DroppedPrefix begins the name under which a dropped table's metadata is saved.
	DroppedPrefix = "dropped-"
	// RenamedMarker is in the metadata directory of a table that keeps its files there under another name.
	RenamedMarker = "renamed.text"
)

var numberedVersion = regexp.MustCompile(`^v([0-9]+)\..*json`)

// IsNumberedVersion reports whether a file is named as a file catalog names the versions of a table or view.
func IsNumberedVersion(location string) bool { return numberedVersion.MatchString(baseName(location)) }

// logsReusedNames reports whether a table that has left a file catalog still logs its versions
// there. That catalog gives the same names to the next table.
func logsReusedNames(md *iceberg.Metadata) bool {
	return !IsNumberedVersion(md.File) && len(WithoutVersions(md).MetadataLog) < len(md.MetadataLog)
}

// mayBeAnothers reports whether a metadata file must be read to tell whose it is, though a table knows its
// name. The name of a file catalog's version says so only in the directory that the table has in that catalog.
func mayBeAnothers(t *catalog.Table, location string) bool {
	isAtHome := parent(t.Store.Canonical(location)) == parent(t.Store.Canonical(t.Metadata.File))
	return IsNumberedVersion(location) && (!isAtHome || !IsNumberedVersion(t.Metadata.File))
}

// WithoutVersions returns a copy of md whose log has none of a file catalog's versions.
func WithoutVersions(md *iceberg.Metadata) *iceberg.Metadata {
	stripped := *md
	stripped.MetadataLog = nil
	for _, logged := range md.MetadataLog {
		if !IsNumberedVersion(logged.File) {
			stripped.MetadataLog = append(stripped.MetadataLog, logged)
		}
	}
	return &stripped
}

// versionOf returns the number of such a file, and otherwise 0.
func versionOf(location string) int {
	match := numberedVersion.FindStringSubmatch(baseName(location))
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// IsSavedDrop reports whether a file is named as a file catalog names a dropped table's metadata.
func IsSavedDrop(location string) bool {
	name := baseName(location)
	return strings.HasPrefix(name, DroppedPrefix) && strings.HasSuffix(name, ".json")
}

func isMetadataFile(name string) bool {
	return strings.Contains(name, ".metadata.json") && !strings.HasPrefix(name, ".")
}

// belongsToName reports whether a file is a catalog's record of a name, and not part of a snapshot.
func belongsToName(name string) bool {
	return isMetadataFile(name) || IsNumberedVersion(name) || IsSavedDrop(name) || name == RenamedMarker || name == "version-hint.text"
}
