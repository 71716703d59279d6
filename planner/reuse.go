package planner

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

const (
	plansKept      = 512
	maxPlannedText = 8 << 10
)

// keptPlan is the template of a statement, if it has one.
type keptPlan struct {
	template atomic.Pointer[template]
	misses   atomic.Uint32 // executions since it last served
}

func hasTemplate(s syntax.Statement) bool {
	switch s.(type) {
	case *syntax.Query, *syntax.Insert, *syntax.Update, *syntax.Delete:
		return true
	}
	return false
}

func (c *Cache) planOf(s *Statement) *keptPlan {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans == nil {
		c.plans, _ = simplelru.NewLRU[*Statement, *keptPlan](plansKept, nil) // fails only for a size below one
	}
	kept, ok := c.plans.Get(s)
	if !ok {
		kept = new(keptPlan)
		c.plans.Add(s, kept)
	}
	return kept
}

// reuse plans from the statement's template. Where that does not serve, or meets any error, the statement
// is planned afresh, so errors are always those of a fresh plan.
func (p planning) reuse(ctx context.Context, catalog sessionCatalog) (plan.Statement, error) {
	kept, asked := p.cache.planOf(p.Statement), &names{sessionCatalog: catalog}
	bound := kept.template.Load().instantiate(ctx, p, asked)
	// A template is made after 2, 4, 8, … misses, so a statement that cannot use one wastes little.
	if bound == nil && isRoundNumber(kept.misses.Add(1)) {
		made := p.newTemplate(ctx, asked)
		kept.template.Store(made)
		bound = made.instantiate(ctx, p, asked)
	}
	if bound != nil {
		kept.misses.Store(0)
		return bound, nil
	}
	asked.restart()
	return p.afresh(ctx, asked, nil)
}

func isRoundNumber(n uint32) bool { return n > 1 && bits.OnesCount32(n) == 1 || n%1024 == 0 }
