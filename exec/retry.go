package exec

import (
	"context"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/backoff"
)

// A statement that commits by itself is run again after a conflict, at least so often and for at
// least so long.
const (
	leastReruns    = 10
	leastRerunTime = time.Minute
)

// retryQueues make the statements that conflicted on a table take turns. Left to race, all but one
// of them would lose again in every round, and the slowest would never win.
type retryQueues struct {
	mu     sync.Mutex
	queues map[string]*retryQueue
}

type retryQueue struct {
	turn    chan struct{}
	members int
}

// wait returns when it is the caller's turn at the first of tables.
func (r *retryQueues) wait(ctx context.Context, tables []catalog.Ident) (done func(), err error) {
	key := ""
	if len(tables) > 0 {
		key = tables[0].Key()
	}
	r.mu.Lock()
	if r.queues == nil {
		r.queues = map[string]*retryQueue{}
	}
	if r.queues[key] == nil {
		r.queues[key] = &retryQueue{turn: make(chan struct{}, 1)}
	}
	queue := r.queues[key]
	queue.members++
	r.mu.Unlock()
	leave := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if queue.members--; queue.members == 0 {
			delete(r.queues, key)
		}
	}
	select {
	case queue.turn <- struct{}{}:
		return func() { <-queue.turn; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// rerunPauses spread out the processes that conflict. They do not keep growing, since the writer
// that has lost most would then try least.
var rerunPauses = backoff.Policy{First: 2 * time.Millisecond, Longest: 32 * time.Millisecond, Eager: true}
