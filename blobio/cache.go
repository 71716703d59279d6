package blobio

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Cached returns what load decodes from the immutable file at location, calling it only if the
// Store's cache lacks the value. Concurrent callers share one load, and errors are not kept.
//
// The key is the location together with kind, any comparable value that tells apart the things
// decoded from one file; use a type of your own. load also returns the bytes that its value
// occupies. The value is shared, so nobody may change it.
func Cached[T any](ctx context.Context, s *Store, location string, kind any, load func() (value T, size int64, err error)) (T, error) {
	var zero T
	addr, err := s.resolve(location)
	if err != nil {
		return zero, err
	}
	value, err := s.cache.get(ctx, cacheKey{addr, kind}, func() (any, int64, error) { return load() })
	if err != nil {
		return zero, err
	}
	typed, _ := value.(T) // fails only for a nil interface, whose zero value is right
	return typed, nil
}

// Remember puts a value where Cached will find it, to spare the writer of a file from decoding it.
func (s *Store) Remember(location string, kind, value any, size int64) {
	if addr, err := s.resolve(location); err == nil {
		s.cache.mu.Lock()
		defer s.cache.mu.Unlock()
		s.cache.add(cacheKey{addr, kind}, value, size)
	}
}

// Forget drops a cached value that will not be asked for again.
func (s *Store) Forget(location string, kind any) {
	if addr, err := s.resolve(location); err == nil {
		s.cache.mu.Lock()
		defer s.cache.mu.Unlock()
		s.cache.entries.Remove(cacheKey{addr, kind})
	}
}

type cacheKey struct {
	addr address
	kind any
}

type cacheEntry struct {
	value any
	size  int64
}

// flight is a load in progress.
type flight struct {
	done   chan struct{}
	value  any
	loaded bool
}

type cache struct {
	budget int64

	mu      sync.Mutex
	used    int64
	entries *simplelru.LRU[cacheKey, cacheEntry]
	flights map[cacheKey]*flight
}

func newCache(budget int64) *cache {
	c := &cache{budget: budget, flights: map[cacheKey]*flight{}}
	// NewLRU fails only for a count that is not positive.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, evicted cacheEntry) { c.used -= evicted.size })
	return c
}

func (c *cache) get(ctx context.Context, key cacheKey, load func() (any, int64, error)) (any, error) {
	for {
		c.mu.Lock()
		if entry, ok := c.entries.Get(key); ok {
			c.mu.Unlock()
			return entry.value, nil
		}
		running, ok := c.flights[key]
		if !ok {
			running = &flight{done: make(chan struct{})}
			c.flights[key] = running
			c.mu.Unlock()
			return c.lead(key, running, load)
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil, sqlerr.New(sqlerr.Canceled, "%w", ctx.Err())
		case <-running.done:
		}
		// A failure may be the leader's own, such as its cancellation, so each waiter tries in turn.
		if running.loaded {
			return running.value, nil
		}
	}
}

func (c *cache) lead(key cacheKey, running *flight, load func() (any, int64, error)) (value any, err error) {
	var size int64
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if running.loaded {
			c.add(key, value, size)
		}
		delete(c.flights, key)
		close(running.done)
	}()
	value, size, err = load()
	running.value, running.loaded = value, err == nil
	return value, err
}

// add needs c.mu.
func (c *cache) add(key cacheKey, value any, size int64) {
	const entryOverhead = 200
	size += entryOverhead + int64(len(key.addr.key))
	c.entries.Remove(key)
	if size > c.budget {
		return
	}
	for c.used+size > c.budget {
		c.entries.RemoveOldest()
	}
	c.entries.Add(key, cacheEntry{value, size})
	c.used += size
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}
