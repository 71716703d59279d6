// Package parallel runs a loop's iterations on several goroutines.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Requests is a number of workers that hides the latency of an object store.
const Requests = 16

// For calls body for each index below n on at most the given number of
// goroutines. It stops at the first error, and turns a panic into one.
func For(ctx context.Context, n, workers int, body func(ctx context.Context, i int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context) (err error) {
		defer sqlerr.Recover(&err)
		for err == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				break
			}
			if err = ctx.Err(); err == nil {
				err = body(ctx, i)
			}
		}
		return err
	}
	if workers = min(workers, n); workers <= 1 {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}
