package upkeep

import (
	"sync"
	"time"
)

// readers are those of the whole process, since several database handles may use one table.
var readers = struct {
	sync.Mutex
	open map[*Reader]struct{}
}{open: map[*Reader]struct{}{}}

// Reader stands for a statement or transaction that may still read old versions of tables. While it is open,
// upkeep deletes no file that expired after it began. It does not name tables, because a transaction can meet one
// late and still be shown the version that was current at its start.
type Reader struct {
	since time.Time
}

// OpenReader notes a reader of the versions that have been current since a moment.
func OpenReader(since time.Time) *Reader {
	r := &Reader{since: since}
	readers.Lock()
	defer readers.Unlock()
	readers.open[r] = struct{}{}
	return r
}

// Close may be called more than once.
func (r *Reader) Close() {
	readers.Lock()
	defer readers.Unlock()
	delete(readers.open, r)
}

// readersBeganAfter reports whether no open reader can have seen a version that was gone by a moment.
func readersBeganAfter(moment time.Time) bool {
	readers.Lock()
	defer readers.Unlock()
	for r := range readers.open {
		if !r.since.After(moment) {
			return false
		}
	}
	return true
}
