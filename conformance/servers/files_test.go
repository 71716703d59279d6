//go:build peers

package servers

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
)

// testFiles tests a store by itself.
func testFiles(t *testing.T, store *blobio.Store, dir string) {
	ctx, large := t.Context(), make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	partition := dir + "/k=a%2Fb #?+__0x41__.."
	location := partition + "/large.bin"
	for _, commit := range []bool{false, true} {
		w, err := store.Create(ctx, location)
		must(t, err)
		_, err = w.Write(large)
		must(t, err)
		if commit {
			must(t, w.Commit())
		}
		w.Abort()
		if _, err := store.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) == commit {
			t.Fatalf("with commit=%v, Stat gave %v", commit, err)
		}
	}
	for _, hint := range []int64{0, 100, int64(len(large)), 1 << 30} {
		f, err := store.Open(ctx, location, hint)
		must(t, err)
		tail, err := f.Tail(ctx, 1000)
		must(t, err)
		if !bytes.Equal(tail, large[len(large)-1000:]) {
			t.Fatalf("wrong tail with the size hint %d", hint)
		}
	}
	f, err := store.Open(ctx, location, 0)
	must(t, err)
	ranges := []blobio.Range{{Offset: 9 << 20, Buf: make([]byte, 10<<20)}, {Offset: 5, Buf: make([]byte, 10)}, {Offset: 500, Buf: make([]byte, 10)}}
	must(t, f.ReadRanges(ctx, ranges))
	for _, r := range ranges {
		if !bytes.Equal(r.Buf, large[r.Offset:][:len(r.Buf)]) {
			t.Fatalf("wrong bytes at %d", r.Offset)
		}
	}
	listed, err := store.List(ctx, partition, "")
	must(t, err)
	if len(listed) != 1 || listed[0].Location != location {
		t.Fatalf("listed %v", listed)
	}
	must(t, store.CreateExclusive(ctx, dir+"/once", []byte("first")))
	if err := store.CreateExclusive(ctx, dir+"/once", []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("a second exclusive creation gave %v", err)
	}
	must(t, store.Delete(ctx, location))
	must(t, store.Delete(ctx, location))
}
