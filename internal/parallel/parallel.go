// Package parallel runs work on several goroutines, and turns their panics into errors.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Requests is a number of workers that hides the latency of an object store.
const Requests = 16

// Run calls work for workers 0 to n-1, the first on the calling goroutine, and waits for them
// all. The first error or panic cancels the others and is returned.
func Run(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	guarded := func(ctx context.Context, worker int) (err error) {
		defer sqlerr.Recover(&err)
		return work(ctx, worker)
	}
	if n == 1 {
		return guarded(ctx, 0)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		group sync.WaitGroup
		once  sync.Once
		first error
	)
	run := func(worker int) {
		if err := guarded(ctx, worker); err != nil {
			once.Do(func() { first = err })
			cancel()
		}
	}
	for worker := 1; worker < n; worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
	return first
}

// For calls work for tasks 0 to n-1 on at most so many workers, as Run does. It begins no task once
// the context has ended.
func For(ctx context.Context, n, workers int, work func(ctx context.Context, task int) error) error {
	var claimed atomic.Int64
	return Run(ctx, max(1, min(n, workers)), func(ctx context.Context, _ int) error {
		for {
			task := int(claimed.Add(1)) - 1
			if task >= n {
				return nil
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := work(ctx, task); err != nil {
				return err
			}
		}
	})
}
