package blobio

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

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

// Peek returns what Cached would, if that takes no load.
func Peek[T any](s *Store, location string, kind any) (value T, ok bool) {
	addr, err := s.resolve(location)
	if err != nil {
		return value, false
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	found, ok := s.cache.find(cacheKey{addr, kind})
	value, _ = found.(T)
	return value, ok
}

// Pinned is a kind of value that is needed all the time, such as a table's current metadata. If such a
// value would take much of the cache, it is kept beside the cache instead, however large it is, until
// its Owner has another or it has not been asked for in some minutes. A Store without a cache keeps none.
type Pinned struct {
	Owner string
	Kind  any
}

// CacheUse returns the bytes that the cache may take, and those that it does.
func (s *Store) CacheUse() (budget, used int64) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.cache.budget, s.cache.used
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
		s.cache.remove(cacheKey{addr, kind})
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

// pin is a Pinned value that is kept beside the cache.
type pin struct {
	key      cacheKey
	value    any
	lastUsed time.Time
}

const pinnedFor = 5 * time.Minute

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
	kinds   map[address]map[any]bool // of the entries
	pins    map[string]*pin          // by owner
	flights map[cacheKey]*flight
}

func newCache(budget int64) *cache {
	c := &cache{budget: budget, kinds: map[address]map[any]bool{}, pins: map[string]*pin{}, flights: map[cacheKey]*flight{}}
	// NewLRU fails only for a count that is not positive.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, c.evicted)
	return c
}

func (c *cache) evicted(key cacheKey, entry cacheEntry) {
	c.used -= entry.size
	delete(c.kinds[key.addr], key.kind)
	if len(c.kinds[key.addr]) == 0 {
		delete(c.kinds, key.addr)
	}
}

// forgetFile drops all that was decoded from a file. Otherwise a busy table's dead files would fill the cache.
func (c *cache) forgetFile(addr address) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind := range c.kinds[addr] {
		c.entries.Remove(cacheKey{addr, kind})
	}
}

func (c *cache) get(ctx context.Context, key cacheKey, load func() (any, int64, error)) (any, error) {
	for {
		c.mu.Lock()
		if value, ok := c.find(key); ok {
			c.mu.Unlock()
			return value, nil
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

// The methods from here to add need c.mu.

func (c *cache) find(key cacheKey) (any, bool) {
	if entry, ok := c.entries.Get(key); ok {
		return entry.value, true
	}
	if kind, ok := key.kind.(Pinned); ok {
		if p := c.pins[kind.Owner]; p != nil && p.key == key {
			p.lastUsed = time.Now()
			return p.value, true
		}
	}
	return nil, false
}

func (c *cache) remove(key cacheKey) {
	c.entries.Remove(key)
	if kind, ok := key.kind.(Pinned); ok && c.pins[kind.Owner] != nil && c.pins[kind.Owner].key == key {
		delete(c.pins, kind.Owner)
	}
}

func (c *cache) add(key cacheKey, value any, size int64) {
	const entryOverhead = 400
	size += entryOverhead + int64(len(key.addr.key))
	c.entries.Remove(key)
	maps.DeleteFunc(c.pins, func(_ string, p *pin) bool { return time.Since(p.lastUsed) > pinnedFor })
	if kind, ok := key.kind.(Pinned); ok && c.budget > 0 {
		delete(c.pins, kind.Owner)
		if size > c.budget/4 {
			c.pins[kind.Owner] = &pin{key, value, time.Now()}
			return
		}
	}
	if size > c.budget {
		return
	}
	for c.used+size > c.budget {
		c.entries.RemoveOldest()
	}
	c.entries.Add(key, cacheEntry{value, size})
	c.used += size
	if c.kinds[key.addr] == nil {
		c.kinds[key.addr] = map[any]bool{}
	}
	c.kinds[key.addr][key.kind] = true
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
	clear(c.pins)
}
