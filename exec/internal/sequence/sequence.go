// Package sequence keeps the blocks of identity values that have been reserved and not yet used up.
package sequence

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/internal/constraint"
)

// Key names the identity of a column.
type Key struct {
	TableUUID, Location string
	FieldID             int
	Identity            constraint.Identity
}

// Block is the values that are reserved for one identity. Lock it before using its fields.
type Block struct {
	// Used is the highest value that was handed out or inserted.
	Used  int64
	Claim *constraint.Claim
	// Staged is set when the claim is part of a transaction, and so may be undone.
	Staged    bool
	Size      int64
	ClaimedAt time.Time

	turn chan struct{}
}

// Lock waits for the block, unless the context ends first.
func (b *Block) Lock(ctx context.Context) error {
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unlock lets the next writer have the block.
func (b *Block) Unlock() { <-b.turn }

// Blocks holds a block for each identity. The zero Blocks is ready, and safe for concurrent use.
type Blocks struct {
	mu    sync.Mutex
	byKey map[Key]*Block
}

// Of returns an identity's block, which at first has no values.
func (b *Blocks) Of(key Key) *Block {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey == nil {
		b.byKey = map[Key]*Block{}
	}
	if b.byKey[key] == nil {
		b.byKey[key] = &Block{Used: math.MinInt64, turn: make(chan struct{}, 1)}
	}
	return b.byKey[key]
}
