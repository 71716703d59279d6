package backoff

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesGrowUpToTheLongest(t *testing.T) {
	p := Policy{First: time.Second, Factor: 3, Longest: time.Minute}
	for failures, limit := range map[int]time.Duration{1: time.Second, 3: 9 * time.Second, 5: time.Minute, 1000: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 100 {
			pause := p.Pause(failures)
			if pause < limit/2 || pause >= limit {
				t.Fatalf("after %d failures the pause is %v", failures, pause)
			}
			seen[pause] = true
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures every pause is the same", failures)
		}
	}
}

func TestAWaitEndsWithItsAttemptsOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := Policy{First: time.Second, Attempts: 3}, time.Now()
		if p.Again(t.Context(), 3) || time.Since(start) > 0 {
			t.Error("it waited after the last attempt")
		}
		if !p.AgainAfter(t.Context(), 1, time.Minute) || time.Since(start) != time.Minute {
			t.Errorf("asked for a minute, it waited %v", time.Since(start))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if p.Again(ctx, 2) || time.Since(start) != time.Minute+time.Millisecond {
			t.Error("it outlasted its context")
		}
	})
}
