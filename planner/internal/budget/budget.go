// Package budget bounds the work of planning one statement. Views, stars and copied subqueries can
// make a plan exponentially larger than its text, and none of that is charged to the executor's memory.
package budget

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// MaxTerms is the most that any statement may expand to.
	MaxTerms = 10_000_000

	bytesPerTerm = 400
	// leastBytes is allowed under any memory limit, so that a small one refuses no ordinary statement.
	leastBytes = 256 << 20
)

// Budget counts the terms that one phase of planning builds: expressions, columns and plan nodes.
type Budget struct {
	ctx        context.Context
	spent      int
	affordable int64
}

// New returns the budget of a statement with so many bytes of text. The terms that the text itself
// spells out are always afforded. A memoryLimit of zero is none.
func New(ctx context.Context, textBytes int, memoryLimit int64) *Budget {
	if memoryLimit <= 0 {
		return &Budget{ctx: ctx, affordable: MaxTerms}
	}
	return &Budget{ctx: ctx, affordable: int64(textBytes) + max(memoryLimit, leastBytes)/bytesPerTerm}
}

// Spend counts n more terms. It fails once they are too many, or the context has ended.
func (b *Budget) Spend(n int) error {
	b.spent += n
	switch {
	case b.spent > MaxTerms:
		return sqlerr.New(sqlerr.TooComplex, "the statement expands to more than %d terms; split it or simplify its views", MaxTerms)
	case int64(b.spent) > b.affordable:
		return sqlerr.New(sqlerr.OutOfMemory,
			"the statement expands to more than %d terms, which memory_limit has no room for; split it or raise the limit", b.affordable)
	}
	return b.ctx.Err()
}
