package file

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
)

// shownVersion is a version that a reader found to be the newest, and to be part of no unfinished commit.
type shownVersion struct {
	version
	at time.Time
}

// shownFor is how long a shownVersion stands in for the hint and the listings, which lead past gaps.
const shownFor = time.Second

// loadUnchanged loads the version that was last shown, if that is still the newest. Every commit creates its
// successor, so it misses none; and as the version was settled before this reader started, the journal and
// the history cannot hide it. The directory's time of change would be cheaper yet, but some file systems
// do not keep one.
func (r *reader) loadUnchanged(ctx context.Context, vs versions) (entry draft.Entry, ok bool, err error) {
	last, known := r.catalog.shown.Get(vs.dir)
	if !known || !last.isLive() || !last.at.Before(r.started) || time.Since(last.at) > shownFor {
		return entry, false, nil
	}
	if next, err := vs.find(ctx, last.number+1); next.number > 0 || err != nil {
		return entry, false, err
	}
	if info, found, err := vs.store.Probe(ctx, last.Location); !found || info.Version != last.Version {
		return entry, false, err
	}
	entry, err = last.read(ctx, vs.store)
	if errors.Is(err, fs.ErrNotExist) {
		return entry, false, nil
	}
	return entry, true, err
}
