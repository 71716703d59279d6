package planner

import (
	"container/list"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

const (
	cacheBytes    = 1 << 20  // of text; the trees take some twenty times as much
	maxCachedText = 64 << 10 // longer texts carry their data as literals, and seldom come twice
	entryOverhead = 64
)

// Script is a parsed text. It is immutable.
type Script struct {
	Statements []*Statement
	// Positional is how many values the ? or $n of the whole script need.
	Positional int
	// Names are its named parameters, each once.
	Names []string
}

// Statement is one statement of a Script.
type Statement struct {
	Text string
	tree syntax.Statement
}

// Cache keeps the scripts that were parsed most recently. The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	entries map[cacheKey]*list.Element
	recent  list.List // of cacheEntry, the latest first
	size    int
}

type cacheKey struct {
	text  string
	mysql bool
}

type cacheEntry struct {
	key    cacheKey
	script *Script
}

// Parse parses text, in MySQL's dialect if mysql is set.
func (c *Cache) Parse(text string, mysql bool) (*Script, error) {
	key := cacheKey{text, mysql}
	if len(text) > maxCachedText {
		return parse(key)
	}
	if script := c.get(key); script != nil {
		return script, nil
	}
	script, err := parse(key)
	if err == nil {
		c.put(key, script)
	}
	return script, err
}

func (c *Cache) get(key cacheKey) *Script {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cacheEntry).script
}

func (c *Cache) put(key cacheKey, script *Script) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != nil {
		return
	}
	if c.entries == nil {
		c.entries = map[cacheKey]*list.Element{}
	}
	c.entries[key] = c.recent.PushFront(cacheEntry{key, script})
	c.size += len(key.text) + entryOverhead
	for c.size > cacheBytes {
		oldest := c.recent.Remove(c.recent.Back()).(cacheEntry).key
		delete(c.entries, oldest)
		c.size -= len(oldest.text) + entryOverhead
	}
}

func parse(key cacheKey) (*Script, error) {
	statements, err := syntax.Parse(key.text, syntax.Options{MySQL: key.mysql})
	if err != nil {
		return nil, err
	}
	script := new(Script)
	for _, parsed := range statements {
		script.Statements = append(script.Statements, &Statement{Text: parsed.Text, tree: parsed.Statement})
		for _, param := range parsed.Params {
			script.Positional = max(script.Positional, param.Ordinal)
			if param.Name != "" {
				script.Names = append(script.Names, param.Name)
			}
		}
	}
	slices.Sort(script.Names)
	script.Names = slices.Compact(script.Names)
	return script, nil
}
