package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, c *Cache, text string, mysql bool) *Script {
	t.Helper()
	script, err := c.Parse(text, mysql)
	if err != nil {
		t.Fatal(err)
	}
	return script
}

func TestScriptListsItsParameters(t *testing.T) {
	for text, want := range map[string]Script{
		"SELECT 1":                      {},
		"SELECT ?, ?; SELECT ?":         {Positional: 3},
		"SELECT $3, $1":                 {Positional: 3},
		"SELECT :b, @a, ?; SELECT :b":   {Positional: 1, Names: []string{"a", "b"}},
		"SELECT '?', 1::int /* :a ? */": {},
	} {
		got := mustParse(t, new(Cache), text, false)
		if got.Positional != want.Positional || !slices.Equal(got.Names, want.Names) {
			t.Errorf("%s: got %d and %q, want %d and %q", text, got.Positional, got.Names, want.Positional, want.Names)
		}
	}
}

func TestCacheKeepsWhatIsInUse(t *testing.T) {
	var c Cache
	const hotText, coldText = `SELECT "hot"`, `SELECT "cold"`
	hot, cold := mustParse(t, &c, hotText, false), mustParse(t, &c, coldText, false)
	if mustParse(t, &c, hotText, true) == hot {
		t.Error("the dialects share a parse")
	}
	padding := strings.Repeat(" ", maxCachedText/2)
	for i := range 3 * cacheBytes / len(padding) {
		mustParse(t, &c, fmt.Sprint("SELECT ", i, padding), false)
		if mustParse(t, &c, hotText, false) != hot {
			t.Fatal("a text in constant use was dropped")
		}
	}
	if mustParse(t, &c, coldText, false) == cold || c.size > cacheBytes {
		t.Errorf("an unused text was kept, in a cache of %d bytes", c.size)
	}
}
