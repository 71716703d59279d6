package exec

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

// recentTables keeps loaded tables for metadata_ttl. The engine's own commits clear it.
type recentTables struct {
	mu         sync.Mutex
	tables     map[string]recentTable
	generation int
}

type recentTable struct {
	table   *catalog.Table
	expires time.Time
}

func (r *recentTables) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tables = nil
	r.generation++
}

// recentReader is one statement's way to the recent tables.
type recentReader struct {
	recent  *recentTables
	catalog catalog.Catalog // the one whose tables are kept
	fresh   catalog.Reader
	ttl     time.Duration
	stale   bool // some table came from the cache
}

// readerOf returns how a statement loads a catalog's tables. A nil recentReader has no recent ones.
func (r *recentReader) readerOf(cat catalog.Catalog) catalog.Reader {
	if r == nil || cat != r.catalog {
		return cat.NewReader()
	}
	r.fresh = cat.NewReader()
	return r
}

func (r *recentReader) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	now, recent := time.Now(), r.recent
	recent.mu.Lock()
	kept, generation := recent.tables[id.Key()], recent.generation
	recent.mu.Unlock()
	if now.Before(kept.expires) {
		r.stale = true
		return kept.table, nil
	}
	table, err := r.fresh.LoadTable(ctx, id)
	recent.mu.Lock()
	defer recent.mu.Unlock()
	// A load that began before one of our commits ended may have missed it.
	if err == nil && generation == recent.generation {
		if recent.tables == nil {
			recent.tables = map[string]recentTable{}
		}
		maps.DeleteFunc(recent.tables, func(_ string, old recentTable) bool { return now.After(old.expires) })
		recent.tables[id.Key()] = recentTable{table, now.Add(r.ttl)}
	}
	return table, err
}
