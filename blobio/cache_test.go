package blobio_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
)

func TestCacheKeepsWithinItsBudget(t *testing.T) {
	store, loads := blobio.New(blobio.Options{CacheSize: 25_000}), ""
	for _, name := range []string{"a", "b", "a", "c", "a", "b", "huge", "huge", "a"} {
		got, err := blobio.Cached(t.Context(), store, "mem://m/"+name, 0, func() (string, int64, error) {
			loads += name + " "
			return name, 10_000 * int64(len(name)), nil
		})
		must(t, err)
		equal(t, got, name)
	}
	equal(t, loads, "a b c b huge huge ")
}

func TestWaitersShareALoadButNotItsFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := blobio.New(blobio.Options{})
		var loads, failures atomic.Int32
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() {
				_, err := blobio.Cached(t.Context(), store, "mem://m/f", 0, func() (int, int64, error) {
					if time.Sleep(time.Second); loads.Add(1) == 1 {
						return 0, 0, context.Canceled
					}
					return 1, 1, nil
				})
				if err != nil {
					failures.Add(1)
				}
			})
		}
		wg.Wait()
		equal(t, []int32{loads.Load(), failures.Load()}, "[2 1]")
	})
}

func TestAPinnedValueIsKeptHoweverLargeWhileItIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := blobio.New(blobio.Options{CacheSize: 25_000})
		kind := func(owner string) blobio.Pinned { return blobio.Pinned{Owner: owner} }
		isKept := func(file, owner string) bool {
			_, ok := blobio.Peek[string](store, "mem://m/"+file, kind(owner))
			return ok
		}
		store.Remember("mem://m/small", 0, "small", 20_000)
		store.Remember("mem://m/a1", kind("a"), "a1", 1<<30)
		store.Remember("mem://m/b1", kind("b"), "b1", 1<<30)
		_, smallKept := blobio.Peek[string](store, "mem://m/small", 0)
		equal(t, [3]bool{isKept("a1", "a"), isKept("b1", "b"), smallKept}, [3]bool{true, true, true})

		for range 10 {
			time.Sleep(time.Minute)
			store.Remember("mem://m/a2", kind("a"), "a2", 1<<30)
		}
		equal(t, [3]bool{isKept("a1", "a"), isKept("a2", "a"), isKept("b1", "b")}, [3]bool{false, true, false})
	})
}

func TestDeletingAFileFreesWhatWasDecodedFromIt(t *testing.T) {
	store := blobio.New(blobio.Options{})
	dead, live := t.TempDir()+"/dead", t.TempDir()+"/live"
	store.Remember(live, "footer", 1, 1000)
	_, before := store.CacheUse()
	store.Remember(dead, "footer", 2, 1000)
	store.Remember(dead, "page", 3, 1000)
	must(t, store.Delete(t.Context(), dead))
	if _, after := store.CacheUse(); after != before {
		t.Errorf("the cache holds %d bytes, and held %d before the deleted file was read", after, before)
	}
}
