package txn

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// largestGroup bounds how long a commit can take for the sake of those who share it.
const largestGroup = 256

// longestPause bounds the wait for the members of the last group.
const longestPause = 20 * time.Millisecond

// Committer lets the small transactions of one catalog share commits. The zero Committer is ready.
//
// A commit costs a few syncs whatever it holds. So while one is under way on a table, the transactions that
// want that table wait, and then go together: each is checked in order, and one that fails is left out. Groups
// that have no table in common run at the same time.
//
// Those whom a commit releases are often back at once, and would just miss the next one. So after a group its tables
// rest until as many have come, for at most half the time that it took. A lone writer never waits.
//
// A group runs on a goroutine of its own, since on a member's goroutine it would end with that member's context.
type Committer struct {
	mu      sync.Mutex
	waiting []*member
	busy    map[string]bool // by Ident.Key
	resting []*group
}

// member is a transaction on its way through a Committer.
type member struct {
	ctx     context.Context
	catalog catalog.Catalog
	tables  []*Table
	done    chan outcome // receives once, unless the member has left

	// These belong to the Committer's mutex.
	group *group // nil while it waits
	// alone is set after a shared commit failed for a reason that may be one member's.
	alone bool
	// admitted is set while the changes may be in a commit that was sent.
	admitted bool
	left     bool
}

type outcome struct {
	err     error
	retries int
}

type group struct {
	members []*member
	// first has, for each table, the first member's that names it.
	first  map[string]*Table
	cancel context.CancelFunc
	// awaited is how many members end the rest that follows the group. Otherwise alarm does.
	awaited int
	alarm   *time.Timer
}

func (g *group) sharesTableWith(m *member) bool {
	return slices.ContainsFunc(m.tables, func(t *Table) bool { return g.first[keyOf(t)] != nil })
}

func keyOf(t *Table) string { return t.Base().Ident.Key() }

// commit returns when the tables' changes have been committed, or have failed.
func (c *Committer) commit(ctx context.Context, cat catalog.Catalog, tables []*Table) outcome {
	m := &member{ctx: ctx, catalog: cat, tables: tables, done: make(chan outcome, 1)}
	c.mu.Lock()
	c.waiting = append(c.waiting, m)
	c.startGroups()
	c.mu.Unlock()
	select {
	case result := <-m.done:
		return result
	case <-ctx.Done():
		if err := c.leave(m); err != nil {
			return outcome{err: err}
		}
		return <-m.done
	}
}

// leave returns the error of a member whose context has ended, or nil if it can learn its outcome at once.
func (c *Committer) leave(m *member) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(m.done) > 0 {
		return nil
	}
	if m.group == nil {
		c.waiting = slices.DeleteFunc(c.waiting, func(other *member) bool { return other == m })
		c.startGroups()
		return m.ctx.Err()
	}
	if !slices.ContainsFunc(m.group.members, func(other *member) bool { return other != m && !other.left }) {
		m.group.cancel()
		return nil
	}
	m.left = true
	if !m.admitted {
		return m.ctx.Err()
	}
	return sqlerr.New(sqlerr.CommitUnknown, "the commit was under way, and may or may not have happened: %w", m.ctx.Err())
}

// startGroups starts every group that can run. Nobody passes an earlier member who wants one of the same tables.
func (c *Committer) startGroups() {
	c.endRests()
	var groups []*group
	wanted := map[string]bool{}
	c.waiting = slices.DeleteFunc(c.waiting, func(m *member) bool {
		blocked := slices.ContainsFunc(m.tables, func(t *Table) bool { return wanted[keyOf(t)] || c.busy[keyOf(t)] })
		if !blocked && place(m, &groups) {
			return true
		}
		for _, t := range m.tables {
			wanted[keyOf(t)] = true
		}
		return false
	})
	if c.busy == nil {
		c.busy = map[string]bool{}
	}
	for _, g := range groups {
		for key := range g.first {
			c.busy[key] = true
		}
		ctx := g.members[0].ctx
		g.cancel = func() {}
		if len(g.members) > 1 {
			ctx, g.cancel = context.WithCancel(context.WithoutCancel(ctx))
		}
		go c.run(ctx, g)
	}
}

// place puts a member into the one of groups that has some of its tables, or else into a new one.
func place(m *member, groups *[]*group) bool {
	var found *group
	for _, g := range *groups {
		if !g.sharesTableWith(m) {
			continue
		}
		if found != nil || !g.accepts(m) {
			return false
		}
		found = g
	}
	if found == nil {
		found = &group{first: map[string]*Table{}}
		*groups = append(*groups, found)
	}
	for _, t := range m.tables {
		if found.first[keyOf(t)] == nil {
			found.first[keyOf(t)] = t
		}
	}
	found.members = append(found.members, m)
	m.group = found
	return true
}

func (g *group) accepts(m *member) bool {
	if m.alone || g.members[0].alone || len(g.members) == largestGroup {
		return false
	}
	return !slices.ContainsFunc(m.tables, func(t *Table) bool {
		first := g.first[keyOf(t)]
		return first != nil && !first.changes.CanShare(t.changes)
	})
}

func (c *Committer) run(ctx context.Context, g *group) {
	defer g.cancel()
	verdicts := make([]error, len(g.members))
	started := time.Now()
	result := c.commitGroup(ctx, g, verdicts)

	c.mu.Lock()
	defer c.mu.Unlock()
	failed := result.err != nil && sqlerr.CodeOf(result.err) != sqlerr.CommitUnknown
	var again []*member
	for i, m := range g.members {
		waits := errors.Is(verdicts[i], ErrMustWait)
		switch {
		case m.left:
		case failed && len(g.members) == 1:
			m.done <- result
		case (failed || waits) && m.ctx.Err() != nil:
			m.done <- outcome{err: m.ctx.Err()}
		case failed || waits:
			m.group, m.admitted, m.alone = nil, false, failed
			again = append(again, m)
		case verdicts[i] != nil:
			m.done <- outcome{err: verdicts[i]}
		default:
			m.done <- result
		}
	}
	if len(again) == 0 {
		c.rest(g, min(time.Since(started)/2, longestPause))
	} else {
		c.release(g)
	}
	c.waiting = append(again, c.waiting...)
	c.startGroups()
}

func (c *Committer) release(g *group) {
	for key := range g.first {
		delete(c.busy, key)
	}
}

// rest keeps the tables of a group that has ended busy for a while.
func (c *Committer) rest(g *group, limit time.Duration) {
	g.awaited = min(len(g.members)+c.waitingFor(g), largestGroup)
	if g.awaited == 1 {
		c.release(g)
		return
	}
	c.resting = append(c.resting, g)
	g.alarm = time.AfterFunc(limit, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		g.awaited = 0
		c.startGroups()
	})
}

func (c *Committer) endRests() {
	c.resting = slices.DeleteFunc(c.resting, func(g *group) bool {
		if c.waitingFor(g) < g.awaited {
			return false
		}
		g.alarm.Stop()
		c.release(g)
		return true
	})
}

func (c *Committer) waitingFor(g *group) (members int) {
	for _, m := range c.waiting {
		if g.sharesTableWith(m) {
			members++
		}
	}
	return members
}

// commitGroup commits those members that pass their checks, and leaves in verdicts why the others did not.
func (c *Committer) commitGroup(ctx context.Context, g *group, verdicts []error) (result outcome) {
	defer func() {
		if recovered := recover(); recovered != nil {
			clear(verdicts)
			result.err = sqlerr.New(sqlerr.CommitUnknown, "the commit may or may not have happened: %w", sqlerr.FromPanic(recovered))
		}
	}()
	cat := g.members[0].catalog
	var work []*table.Transaction
	byKey := map[string]*table.Transaction{}
	for _, key := range slices.Sorted(maps.Keys(g.first)) {
		byKey[key] = table.Begin(cat, g.first[key].Base())
		work = append(work, byKey[key])
	}
	result.err = table.CommitRebased(ctx, cat, func(ctx context.Context, attempts []*table.Attempt) error {
		r := newRound(work, attempts)
		for i, m := range g.members {
			verdicts[i] = c.claim(m)
			if verdicts[i] == nil {
				verdicts[i] = r.admit(ctx, m.tables, func(t *Table) *table.Transaction { return byKey[keyOf(t)] })
			}
		}
		return cmp.Or(ctx.Err(), r.write(ctx))
	}, work...)
	result.retries = work[0].Retries()
	return result
}

// claim notes that a member's changes may be committed from now on, unless its context has ended.
func (c *Committer) claim(m *member) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.left && !m.admitted {
		return m.ctx.Err()
	}
	m.admitted = true
	return nil
}
