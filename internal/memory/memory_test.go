package memory

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestSpillableRequestsLeaveRoom(t *testing.T) {
	budget := NewBudget(3200)
	account := budget.NewAccount()
	large, small, needed := account.Reserve("a"), account.Reserve("b"), account.Reserve("c")
	if large.TryResize(1201) || !large.TryResize(1200) {
		t.Error("large requests should get half of the limit, less an eighth")
	}
	if small.TryResize(101) || !small.TryResize(100) {
		t.Error("only small requests should get more")
	}
	if err := needed.Resize(t.Context(), 1900); err != nil {
		t.Error(err)
	}
	if err := needed.Resize(t.Context(), 1901); sqlerr.CodeOf(err) != sqlerr.OutOfMemory || !strings.Contains(err.Error(), "memory_limit") {
		t.Errorf("got %v", err)
	}
	account.Close()
	large.Release()
	if budget.Used() != 0 || account.Peak() != 3200 {
		t.Errorf("used %d, peak %d", budget.Used(), account.Peak())
	}
}

func TestResizeWaitsForOtherStatementsButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(100)
		other, own := budget.NewAccount().Reserve("a"), budget.NewAccount().Reserve("b")
		if err := other.Resize(t.Context(), 80); err != nil {
			t.Fatal(err)
		}
		if err := own.Resize(t.Context(), 50); sqlerr.CodeOf(err) != sqlerr.OutOfMemory {
			t.Errorf("got %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := own.Resize(ctx, 50); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.AfterFunc(time.Second, other.Release)
		if err := own.Resize(t.Context(), 50); err != nil {
			t.Error(err)
		}
	})
}

func TestCgroupLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		math.MaxInt64: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		1000:          {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "2000\n", "sys/fs/cgroup/a/memory.max": "1000\n"},
		3000:          {"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "3000\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
