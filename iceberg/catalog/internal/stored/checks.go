package stored

import (
	"context"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// CheckName refuses a name that could not be one directory of a warehouse.
func CheckName(name string) error {
	const longest = 255
	if len(name) > longest {
		return sqlerr.New(sqlerr.InvalidName, "the name %.20q… is longer than %d bytes", name, longest)
	}
	if !filepath.IsLocal(name) || name[0] == '.' || strings.ContainsAny(name, `/\`) ||
		strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return sqlerr.New(sqlerr.InvalidName,
			"%q cannot be a name in this catalog: it names a directory, so it may not be empty, begin with a dot, or hold slashes or control characters", name)
	}
	return nil
}

// Absolute makes a relative path absolute, so that it can be recorded. Other locations keep their spelling.
func Absolute(location string) string {
	if _, local := blobio.LocalPath(location); local && !strings.HasPrefix(location, "file:/") {
		return blobio.Canonical(location)
	}
	return location
}

// ReadNamed returns the table in a metadata file that a user named, and that may since have been
// replaced. It refuses a remote file that claims a location which it may not refer to.
func ReadNamed(ctx context.Context, store *blobio.Store, location string) (*iceberg.Metadata, error) {
	data, err := store.ReadAll(ctx, location)
	if err != nil {
		return nil, err
	}
	table, err := iceberg.ParseMetadata(data, location)
	if err != nil {
		return nil, err
	}
	return table, store.Confine(location).Check(table.Location)
}
