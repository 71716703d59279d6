// Package pipeline runs streams of batches on several goroutines.
//
// A stream is a source.Source: a scan, or an operator wrapped around another stream. Each worker
// has a reader of its own, and so its own chain of operators, and pulls whole morsels through it.
// Taken by number, the morsels of any stream give its rows in order.
//
// A reader's Claim may wait for other readers to reach the end of their morsels, so a goroutine
// uses one reader of a stream at a time, and closes a reader that it abandons.
package pipeline

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Sink takes one worker's share of a stream. Its methods are called on that worker's goroutine.
type Sink interface {
	// Write takes a batch with at least one row, borrowed for the call.
	Write(ctx context.Context, batch *vector.Batch) error
	// Finish is called after the last Write, unless this worker has failed.
	Finish(ctx context.Context) error
}

// MorselSink is a Sink that wants to know where in the stream its rows lie.
type MorselSink interface {
	Sink
	// Begin is called before the rows of each morsel, in ascending order.
	Begin(morsel int) error
}

// Workers returns how many goroutines are worth starting for a stream.
func Workers(stream source.Source, threads int) int { return max(1, min(threads, stream.Morsels())) }

// Drain writes all of a stream to sinks, with one worker each. It does not close the stream.
func Drain[S Sink](ctx context.Context, stream source.Source, sinks []S) error {
	return Parallel(ctx, len(sinks), func(ctx context.Context, worker int) error {
		if err := pump(ctx, stream, sinks[worker]); err != nil {
			return err
		}
		return sinks[worker].Finish(ctx)
	})
}

func pump(ctx context.Context, stream source.Source, sink Sink) error {
	reader, err := stream.NewReader()
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		morsel, ok, err := reader.Claim(ctx)
		if !ok || err != nil {
			return err
		}
		if sink, ok := sink.(MorselSink); ok {
			if err := sink.Begin(morsel); err != nil {
				return err
			}
		}
		if err := pumpMorsel(ctx, reader, sink); err != nil {
			return err
		}
	}
}

func pumpMorsel(ctx context.Context, reader source.Reader, sink Sink) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, err := reader.Next(ctx)
		if batch == nil || err != nil {
			return err
		}
		if err := sink.Write(ctx, batch); err != nil {
			return err
		}
	}
}

// Parallel calls work for workers 0 to n-1, the first on the calling goroutine, and waits for them
// all. The first error or panic cancels the others and is returned.
func Parallel(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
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

// Each calls work for tasks 0 to n-1 on at most threads goroutines, as Parallel does.
func Each(ctx context.Context, n, threads int, work func(ctx context.Context, task int) error) error {
	var claimed atomic.Int64
	return Parallel(ctx, max(1, min(n, threads)), func(ctx context.Context, _ int) error {
		for {
			task := int(claimed.Add(1)) - 1
			if err := ctx.Err(); task >= n || err != nil {
				return err
			}
			if err := work(ctx, task); err != nil {
				return err
			}
		}
	})
}
