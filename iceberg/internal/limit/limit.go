// Package limit has the sizes past which readers refuse a file. Writers check them too, so that no
// commit makes a table that cannot be read.
package limit

import "github.com/icebergsql/icebergsql/internal/sqlerr"

// Limit is a size in bytes, before any compression.
type Limit int

// The limits.
const (
	// WholeFile is for files that are read in one piece: metadata, manifests, manifest lists and a catalog's own.
	WholeFile     Limit = 1 << 30
	ParquetPage   Limit = 512 << 20
	ParquetFooter Limit = 256 << 20
	// PuffinPart is for a blob or a footer.
	PuffinPart Limit = 256 << 20
)

// Check refuses to write something of a size past the limit.
func (l Limit) Check(size int, what, wayOut string) error {
	if size <= int(l) {
		return nil
	}
	return sqlerr.New(sqlerr.LimitExceeded, "%s would be larger than the limit of %d MiB, and could not be read: %s", what, l>>20, wayOut)
}
