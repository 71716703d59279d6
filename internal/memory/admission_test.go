package memory

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(256 << 20)
		var leaves []func()
		for range 32 {
			leave, err := budget.Admit(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			leaves = append(leaves, leave)
		}
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := budget.Admit(short); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("with every place taken: %v", err)
		}

		admitted := make(chan int)
		for i := range 4 {
			go func() {
				if _, err := budget.Admit(t.Context()); err != nil {
					t.Error(err)
				}
				admitted <- i
			}()
			synctest.Wait()
		}
		for want := range 3 {
			select {
			case got := <-admitted:
				t.Fatalf("%d got in without a place, though the queue moves", got)
			case <-time.After(4 * time.Second):
			}
			if leaves[want](); <-admitted != want {
				t.Fatalf("%d lost its turn", want)
			}
		}
		select {
		case <-admitted:
		case <-time.After(2 * patience):
			t.Fatal("a queue that stands still shuts its last query out")
		}
	})
}
