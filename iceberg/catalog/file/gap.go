package file

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// listings guards against gaps in a table's versions. A backup that is copied over a warehouse
// brings back an old hint with its run of versions, and probing stops at the end of that run.
// Only a listing sees past it, but a listing takes as long as the table has manifests. So a
// directory is listed when it is first met, when it seems to have gone back, and after a change
// as often as takes a small share of the time.
type listings struct {
	byDir *lru.Cache[string, listing]
}

// listing is what was last seen of a metadata directory.
type listing struct {
	newest int64
	// stamp is the directory's own Info.Version when it was listed, if it has one.
	stamp string
	due   time.Time
}

const (
	listingsKept = 4096
	// listingPause is the least time between two listings of a directory, in lengths of one.
	listingPause = 100
)

func newListings() *listings {
	byDir, _ := lru.New[string, listing](listingsKept) // fails only for a size that is not positive
	return &listings{byDir}
}

// verify returns the newest version, given the one that probing found. A nil receiver trusts that.
func (l *listings) verify(ctx context.Context, vs versions, probed version) (version, error) {
	if l == nil {
		return probed, nil
	}
	start := time.Now()
	last, known := l.byDir.Get(vs.dir)
	isPlausible := known && probed.number >= last.newest
	if isPlausible && start.Before(last.due) {
		if probed.number > last.newest {
			last.newest = probed.number
			l.byDir.Add(vs.dir, last)
		}
		return probed, nil
	}
	dir, _ := vs.store.Stat(ctx, vs.dir) // memory has no directories
	if isPlausible && dir.Version != "" && dir.Version == last.stamp {
		return probed, nil
	}
	all, err := vs.list(ctx)
	if err != nil {
		return version{}, err
	}
	newest := probed
	if len(all) > 0 && all[len(all)-1].number > probed.number {
		newest = all[len(all)-1]
	}
	l.byDir.Add(vs.dir, listing{newest: newest.number, stamp: dir.Version, due: start.Add(listingPause * time.Since(start))})
	return newest, nil
}
