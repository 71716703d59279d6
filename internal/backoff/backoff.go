// Package backoff paces the repetition of what has failed. Every wait ends with its context.
package backoff

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

// Policy says how the pauses between attempts grow.
type Policy struct {
	// First is the longest pause after the first failure. Each later one may be Factor times as long, or twice if that is 0.
	First  time.Duration
	Factor int
	// Longest caps the growth, unless it is 0.
	Longest time.Duration
	// Attempts is the most that are made, or 0 for no limit.
	Attempts int
	// Eager draws each pause from all of its range, to spread out rivals of whom one can go on at once.
	// Otherwise it is drawn from the upper half, to give a server time.
	Eager bool
}

// Pause returns a random length for the pause after a number of failures, counted from 1.
func (p Policy) Pause(failures int) time.Duration {
	const forever = 24 * time.Hour
	longest, factor := cmp.Or(p.Longest, forever), time.Duration(cmp.Or(p.Factor, 2))
	limit := max(p.First, 2)
	for ; failures > 1 && limit < longest; failures-- {
		limit *= factor
	}
	limit = min(limit, longest)
	if p.Eager {
		return rand.N(limit)
	}
	return limit/2 + rand.N(limit/2)
}

// Again waits after a number of failures, and reports whether to make another attempt. It does not if the
// attempts are used up or the context ends.
func (p Policy) Again(ctx context.Context, failures int) bool { return p.AgainAfter(ctx, failures, 0) }

// AgainAfter is Again with a least pause, such as a server has asked for.
func (p Policy) AgainAfter(ctx context.Context, failures int, least time.Duration) bool {
	if p.Attempts > 0 && failures >= p.Attempts {
		return false
	}
	timer := time.NewTimer(max(p.Pause(failures), least))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
