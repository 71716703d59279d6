package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestHoldIsRefusedAtTheLimitButNotUnderATinyOne(t *testing.T) {
	for limit, most := range map[int64]int64{1 << 10: leastWorking, 1 << 30: 3 << 28} {
		budget := NewBudget(limit)
		account := budget.NewAccount()
		if err := account.Hold(t.Context(), "a page", most); err != nil {
			t.Fatal(err)
		}
		if err := account.Hold(t.Context(), "a page", 1); sqlerr.CodeOf(err) != sqlerr.OutOfMemory {
			t.Errorf("one byte more than %d: %v", most, err)
		}
		account.Close()
		if budget.Used() != 0 || account.Peak() != most {
			t.Errorf("%d bytes are left, of a peak of %d", budget.Used(), account.Peak())
		}
	}
}

func TestWorkingMemoryMakesOthersSpillButNotFail(t *testing.T) {
	const limit = 256 << 20
	account := NewBudget(limit).NewAccount()
	rows := account.Reserve("a sort")
	if !rows.TryResize(limit / 3) {
		t.Fatal("no room in an empty budget")
	}
	rows.Release()
	if !account.TryHold(limit/4) || account.TryHold(1) {
		t.Error("what can be done without is not a quarter of the limit")
	}
	if rows.TryResize(limit / 3) {
		t.Error("as much is kept in memory as before")
	}
	if err := rows.Resize(t.Context(), limit); err != nil {
		t.Error(err)
	}
}

func TestStatementsPassTheLimitOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 256 << 20
		budget, began := NewBudget(limit), time.Now()
		budget.NewAccount().Note(limit)
		waited := make(chan time.Duration)
		for range 2 {
			go func() {
				if err := budget.NewAccount().Hold(t.Context(), "a page", limit/2); err != nil {
					t.Error(err)
				}
				waited <- time.Since(began)
			}()
		}
		if first, second := <-waited, <-waited; first != patience || second != 2*patience {
			t.Errorf("they waited %v and %v", first, second)
		}
	})
}
