package memory

import (
	"context"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// leastWorking is what Hold grants under any limit. A page or a value cannot be spilled, and a
	// small limit is meant to make statements spill, not to make tables unreadable.
	leastWorking = 128 << 20
	// assuredWorking is what Hold grants to a statement whatever else is held.
	assuredWorking = 16 << 20
)

// Hold charges bytes of working memory, until Drop or Close. It fails if the statement alone would
// pass MostWorking. If other statements are the cause it waits for them, and then lets one statement
// at a time go ahead. Purpose begins the message of a refusal. A nil account grants everything.
func (a *Account) Hold(ctx context.Context, purpose string, bytes int64) error {
	if a == nil || bytes == 0 {
		return nil
	}
	var waited <-chan time.Time
	for {
		granted, freed := a.holdOrQueue(bytes)
		if granted {
			return nil
		}
		if freed == nil {
			return sqlerr.New(sqlerr.OutOfMemory, "%s needs another %s, and memory_limit (%s) does not leave that much; raise memory_limit",
				purpose, formatBytes(bytes), formatBytes(a.budget.limit))
		}
		if waited == nil {
			waited = time.After(patience)
		}
		select {
		case <-freed:
		case <-waited:
			waited = nil
			a.askToOverdraw()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// MostWorking returns how much Hold grants in all. The rest of the limit is left for the garbage
// that large values make as they grow.
func (a *Account) MostWorking() int64 { return max(a.budget.limit/4*3, leastWorking) }

// holdOrQueue returns, with a refusal, a channel to wait on if other statements are the cause.
func (a *Account) holdOrQueue(bytes int64) (granted bool, freed <-chan struct{}) {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	ceiling := a.MostWorking()
	switch {
	case a.working+bytes <= assuredWorking:
	case a.working+bytes > ceiling:
		return false, nil
	case b.working+bytes > ceiling && !a.overdraws:
		return false, b.awaitFreed()
	}
	a.addWorking(bytes)
	return true, nil
}

func (a *Account) askToOverdraw() {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.lastOverdraft) >= patience {
		a.overdraws, b.lastOverdraft = true, time.Now()
	}
}

// TryHold is Hold for working memory that the caller can do without, such as what it reads ahead.
// All statements together get a quarter of the limit that way.
func (a *Account) TryHold(bytes int64) bool {
	if a == nil {
		return true
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.working+bytes > b.limit/4 || b.used+b.working+bytes > b.limit/4*3 {
		return false
	}
	a.addWorking(bytes)
	return true
}

// Note charges working memory that the caller keeps small by itself, and so is never refused.
func (a *Account) Note(bytes int64) {
	if a == nil || bytes == 0 {
		return
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.addWorking(bytes)
}

// Drop gives back working memory.
func (a *Account) Drop(bytes int64) { a.Note(-bytes) }

func (a *Account) addWorking(delta int64) {
	if !a.closed {
		a.working += delta
		a.budget.working += delta
		a.changed(delta)
	}
}
