package bind

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// Every statement on a table or view binds its stored SQL, so the trees are kept, by their text.
var (
	parsedViews = newParsed(syntax.Parse)
	parsedExprs = newParsed(syntax.ParseExpr)
)

type parsed[T any] struct {
	parse func(string, syntax.Options) (T, error)
	trees *lru.Cache[storedSQL, T]
}

type storedSQL struct {
	text    string
	dialect syntax.Options
}

func newParsed[T any](parse func(string, syntax.Options) (T, error)) parsed[T] {
	const mostKept = 256
	trees, _ := lru.New[storedSQL, T](mostKept) // fails only for a size below one
	return parsed[T]{parse, trees}
}

// get returns a tree that is shared, and must not be changed.
func (p parsed[T]) get(text string, dialect syntax.Options) (T, error) {
	key := storedSQL{text, dialect}
	if tree, ok := p.trees.Get(key); ok {
		return tree, nil
	}
	tree, err := p.parse(text, dialect)
	const longestKept = 16 << 10
	if err == nil && len(text) <= longestKept {
		p.trees.Add(key, tree)
	}
	return tree, err
}
