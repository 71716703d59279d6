package blobio_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, err error, code sqlerr.Code) {
	t.Helper()
	if sqlerr.CodeOf(err) != code {
		t.Errorf("got %v (%s), want code %s", err, sqlerr.CodeOf(err), code)
	}
}

func errOf[T any](_ T, err error) error { return err }

func forEachStore(t *testing.T, test func(t *testing.T, store *blobio.Store, dir string)) {
	t.Run("path", func(t *testing.T) { test(t, blobio.New(blobio.Options{}), t.TempDir()) })
	t.Run("file", func(t *testing.T) { test(t, blobio.New(blobio.Options{}), "file:"+t.TempDir()) })
	t.Run("mem", func(t *testing.T) { test(t, blobio.New(blobio.Options{}), "mem://"+rand.Text()) })
}

func walk(t *testing.T, store *blobio.Store, dir string) []string {
	var names []string
	for info, err := range store.Walk(t.Context(), dir) {
		must(t, err)
		names = append(names, strings.TrimPrefix(info.Location, dir))
	}
	slices.Sort(names)
	return names
}

func TestWriteListDelete(t *testing.T) {
	forEachStore(t, func(t *testing.T, store *blobio.Store, dir string) {
		ctx := t.Context()
		for _, name := range []string{"/t/v1", "/t/v2", "/t/x", "/t/vs/k=a%2Fb/f", "/t2/other"} {
			must(t, store.WriteFile(ctx, dir+name, []byte(name)))
		}
		equal(t, walk(t, store, dir+"/t"), "[/v1 /v2 /vs/k=a%2Fb/f /x]")
		equal(t, walk(t, store, dir+"/missing"), "[]")
		listed, err := store.List(ctx, dir+"/t", "v")
		must(t, err)
		var names []string
		for _, info := range listed {
			names = append(names, fmt.Sprint(strings.TrimPrefix(info.Location, dir), ":", info.IsDir))
		}
		slices.Sort(names)
		equal(t, names, "[/t/v1:false /t/v2:false /t/vs:true]")

		must(t, store.Delete(ctx, dir+"/t/x"))
		must(t, store.Delete(ctx, dir+"/t/x"))
		_, err = store.ReadAll(ctx, dir+"/t/x")
		fails(t, err, sqlerr.UndefinedFile)
		equal(t, errors.Is(err, fs.ErrNotExist) && strings.Contains(err.Error(), "/t/x"), true)
	})
}

func TestOnlyCommitPublishes(t *testing.T) {
	forEachStore(t, func(t *testing.T, store *blobio.Store, dir string) {
		ctx, cancel := context.WithCancel(t.Context())
		aborted, err := store.Create(ctx, dir+"/a")
		must(t, err)
		canceled, err := store.Create(ctx, dir+"/b")
		must(t, err)
		must(t, errOf(aborted.Write(make([]byte, 1<<20))))
		fails(t, errOf(store.Stat(ctx, dir+"/a")), sqlerr.UndefinedFile)
		aborted.Abort()
		fails(t, aborted.Commit(), sqlerr.IO)
		cancel()
		fails(t, canceled.Commit(), sqlerr.Canceled)
		equal(t, walk(t, store, dir), "[]")
	})
}

func TestVersionChangesWithEachWrite(t *testing.T) {
	forEachStore(t, func(t *testing.T, store *blobio.Store, dir string) {
		seen := map[string]bool{}
		for range 50 {
			must(t, store.WriteAdvisory(t.Context(), dir+"/f", []byte("same")))
			info, err := store.Stat(t.Context(), dir+"/f")
			must(t, err)
			seen[info.Version] = true
		}
		equal(t, len(seen), 50)
	})
}

func TestOneExclusiveCreatorWins(t *testing.T) {
	forEachStore(t, func(t *testing.T, store *blobio.Store, dir string) {
		var winners atomic.Int32
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				mine := []byte{byte(i)}
				if err := store.CreateExclusive(t.Context(), dir+"/new/f", mine); err != nil {
					fails(t, err, sqlerr.DuplicateFile)
				} else if found, _ := store.ReadAll(t.Context(), dir+"/new/f"); bytes.Equal(found, mine) {
					winners.Add(1)
				} else {
					t.Error("a creator succeeded, but the file is another's")
				}
			})
		}
		wg.Wait()
		equal(t, winners.Load(), 1)
		equal(t, walk(t, store, dir), "[/new/f]")
	})
}

func TestReadPastTheEnd(t *testing.T) {
	forEachStore(t, func(t *testing.T, store *blobio.Store, dir string) {
		must(t, store.WriteFile(t.Context(), dir+"/f", []byte("0123456789")))
		file, err := store.Open(t.Context(), dir+"/f", 99)
		must(t, err)
		defer file.Close()
		equal(t, file.Size(), 10)
		fails(t, file.ReadAt(t.Context(), make([]byte, 5), 6), sqlerr.DataCorrupted)
		fails(t, file.ReadAt(t.Context(), make([]byte, 5), -1), sqlerr.DataCorrupted)
	})
}

func TestSpellings(t *testing.T) {
	cwd, err := os.Getwd()
	must(t, err)
	for location, want := range map[string]string{
		"/a//b/": "/a/b", "file:/a/b": "/a/b", "file:///a/%41": "/a/%41", "file://localhost/a": "/a", "./x": cwd + "/x",
		"s3a://b/k": "s3://b/k", "S3N://b": "s3://b/",
	} {
		equal(t, blobio.Canonical(location), want)
	}
	for _, outside := range []string{"s3://b/t2/f", "s3://b/t/../f", "s3://c/t/f", "gs://b/t/f", "/t/f"} {
		equal(t, blobio.Within(outside, "s3://b/t"), false)
	}
	equal(t, blobio.Within("s3a://b/t/f", "s3://b/t/") && blobio.Within("s3://b/t", "s3://b") && blobio.Within("file:/a/b", "/"), true)
	equal(t, blobio.Redact("https://u:p@h/f?sig=x"), "https://***@h/f")
	equal(t, blobio.Redact("abfss://c@a.dfs.core.windows.net/f?"), "abfss://c@a.dfs.core.windows.net/f?")
}

func TestRemap(t *testing.T) {
	store := blobio.New(blobio.Options{})
	for _, test := range []struct{ from, to, location, want string }{
		{"./old/t", "/new", "old/t/data/f", "/new/data/f"},
		{"old/t/", "/new", "./old/t/data/f", "/new/data/f"},
		{"file:/old", "s3://b/t", "/old/f", "s3://b/t/f"},
		{"s3a://b/t", "/new", "s3://b/t/f", "/new/f"},
		{"s3://b/t", "/new", "s3://b/t2/f", "s3://b/t2/f"},
		{"/old", "https://h/t", "/old/k=a%2Fb c/f", "https://h/t/k=a%252Fb%20c/f"},
	} {
		equal(t, store.Remap(test.from, test.to).Canonical(test.location), test.want)
	}
}

func TestConfine(t *testing.T) {
	store := blobio.New(blobio.Options{CacheSize: 1 << 20})
	remote := store.Confine("https://host/t/metadata/v1.json")
	for _, refused := range []string{"/etc/hosts", "file:///x", "relative", "mem://x/f", "https://other/f", "http://host/t/f", "https://host@other/f"} {
		fails(t, remote.Check(refused), sqlerr.InsufficientPrivilege)
	}
	must(t, remote.Check("https://host/t/data/f"))
	must(t, remote.Check("s3://bucket/f"))

	store.Remember("/private", "kind", "cached", 1)
	_, err := blobio.Cached(t.Context(), remote, "/private", "kind", func() (string, int64, error) { return "", 0, nil })
	fails(t, err, sqlerr.InsufficientPrivilege)

	dir := t.TempDir()
	for _, name := range []string{"/t/f", "/t2/f"} {
		must(t, store.WriteFile(t.Context(), dir+name, nil))
	}
	table := store.Confine(dir+"/t/v1.json", dir+"/t")
	fails(t, table.Delete(t.Context(), dir+"/t/../t2/f"), sqlerr.InsufficientPrivilege)
	fails(t, table.ReadOnly().Delete(t.Context(), dir+"/t/f"), sqlerr.ReadOnly)
	must(t, table.Delete(t.Context(), "file://"+dir+"/t/f"))
	equal(t, walk(t, store, dir), "[/t2/f]")
}

func TestUnknownSchemeNamesTheWayOut(t *testing.T) {
	err := blobio.New(blobio.Options{}).CheckBucket(t.Context(), "gs://bucket/t")
	fails(t, err, sqlerr.FeatureNotSupported)
	equal(t, strings.Contains(err.Error(), "driver/gcs"), true)
}

func FuzzLocation(f *testing.F) {
	for _, seed := range []string{"s3a://b/t/../k", "file://localhost/a", "https://u:p@h/f?q", "mem://", "./a", "C:\\a"} {
		f.Add(seed)
	}
	confined := blobio.New(blobio.Options{}).Remap("/old", "s3://b/t").Confine("s3://b/t/v1.json")
	f.Fuzz(func(t *testing.T, location string) {
		blobio.Redact(location)
		if _, local := blobio.LocalPath(confined.Canonical(location)); local && confined.Check(location) == nil {
			t.Fatalf("a remote table may read %q", location)
		}
	})
}
