package memory

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// bytesPerPlace is several times what a query has under way without reserving it.
	bytesPerPlace = 8 << 20
	minPlaces     = 16
)

// admission bounds how many queries start at once, and so the memory that they do not reserve.
type admission struct {
	places     chan struct{}
	departures atomic.Int64
}

func placesFor(limit int64) chan struct{} {
	return make(chan struct{}, min(max(limit/bytesPerPlace, minPlaces), 1<<20))
}

// Admit waits for a place, first come first served, and returns the function that gives it up.
// If nobody leaves for a while it admits the caller anyway, so long queries cannot shut out short ones.
func (a *admission) Admit(ctx context.Context) (leave func(), err error) {
	select {
	case a.places <- struct{}{}:
		return a.leave, nil
	default:
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	// A send that is given up loses its turn, so another goroutine watches the queue.
	go func() {
		defer stop()
		for seen := int64(-1); seen != a.departures.Load(); {
			seen = a.departures.Load()
			select {
			case <-time.After(patience):
			case <-waiting.Done():
				return
			}
		}
	}()
	select {
	case a.places <- struct{}{}:
		return a.leave, nil
	case <-waiting.Done():
		return func() {}, ctx.Err()
	}
}

func (a *admission) leave() {
	a.departures.Add(1)
	<-a.places
}
