package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
)

// fault is one way for a call to go wrong.
type fault struct {
	name string
	// err is what a call to storage returns, and status what a catalog answers; 0 is a broken connection.
	err    error
	status int
	// effective means that the call takes effect before it fails, and lasting that all later calls fail too.
	effective, lasting bool
	// stalls means that the call hangs until the caller cancels the statement.
	stalls bool
	// survivable means that a query must succeed all the same.
	survivable bool
}

var (
	errReset   = errors.New("connection reset")
	errExpired = fmt.Errorf("the credentials have expired: %w", fs.ErrPermission)
)

var faults = []fault{
	{name: "dropped request", err: errReset, status: http.StatusBadGateway, survivable: true},
	{name: "lost reply", err: errReset, effective: true, survivable: true},
	{name: "full disk", err: syscall.ENOSPC, status: http.StatusInsufficientStorage},
	{name: "expired credentials", err: errExpired, status: http.StatusUnauthorized, lasting: true},
	{name: "lost reply, then cut off", err: errReset, effective: true, lasting: true},
	{name: "stall", stalls: true},
	{name: "stalled reply", stalls: true, effective: true},
}

// injector applies a fault to the nth call to storage or to a catalog.
type injector struct {
	// latency is how long each publishing of a file takes.
	latency time.Duration

	mu     sync.Mutex
	fault  fault
	at     int // 0 for never
	calls  int
	struck string
	cancel context.CancelFunc
}

func (in *injector) arm(f fault, at int, cancel context.CancelFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fault, in.at, in.calls, in.struck, in.cancel = f, at, 0, "", cancel
}

// disarm returns the number of calls since arm, and the one that was struck.
func (in *injector) disarm() (calls int, struck string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.at = 0
	return in.calls, in.struck
}

// next counts a call and returns its fault, or nil.
func (in *injector) next(what string) *fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.calls++
	switch {
	case in.at == 0 || in.calls < in.at:
		return nil
	case in.calls == in.at:
		in.struck = what
		return new(in.fault)
	case in.fault.lasting: // a refusal, since waiting out the retries would only slow the test
		return &fault{err: errExpired, status: http.StatusForbidden}
	}
	return nil
}

// strike runs a call under a fault.
func (in *injector) strike(ctx context.Context, f *fault, call func() error) error {
	if f == nil {
		return call()
	}
	if f.effective {
		_ = call()
	}
	if !f.stalls {
		return f.err
	}
	in.cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	return errReset // the driver shields this call from cancellation, so it would time out
}

func (in *injector) wrapBucket(open blobio.BucketOpener) blobio.BucketOpener {
	return func(ctx context.Context, root string, standard func() (blobio.Bucket, error)) (blobio.Bucket, error) {
		bucket, err := open(ctx, root, standard)
		return faultyBucket{bucket, in}, err
	}
}

type faultyBucket struct {
	blobio.Bucket
	*injector
}

func (b faultyBucket) Read(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, size int64, err error) {
	f := b.next("read " + key)
	if f != nil && !f.effective {
		return nil, 0, b.strike(ctx, f, nil)
	}
	if body, size, err = b.Bucket.Read(ctx, key, offset, length); f == nil {
		return body, size, err
	}
	if lost := b.strike(ctx, f, func() error { return nil }); err != nil {
		return nil, 0, lost
	}
	// A short read: the body ends early, with no error.
	if length < 0 {
		length = size
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(body, length/2), body}, size, nil
}

func (b faultyBucket) Stat(ctx context.Context, key string) (info blobio.Info, err error) {
	err = b.strike(ctx, b.next("stat "+key), func() error {
		info, err = b.Bucket.Stat(ctx, key)
		return err
	})
	return info, err
}

func (b faultyBucket) List(ctx context.Context, prefix string, recursive bool, yield func(blobio.Info) bool) error {
	return b.strike(ctx, b.next("list "+prefix), func() error { return b.Bucket.List(ctx, prefix, recursive, yield) })
}

func (b faultyBucket) Delete(ctx context.Context, key string) error {
	return b.strike(ctx, b.next("delete "+key), func() error { return b.Bucket.Delete(ctx, key) })
}

func (b faultyBucket) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	upload, err := b.Bucket.Write(ctx, key, mode)
	return &faultyUpload{upload, ctx, b.injector, key}, err
}

type faultyUpload struct {
	blobio.Upload
	ctx      context.Context
	injector *injector
	key      string
}

func (u *faultyUpload) Write(p []byte) (int, error) {
	f := u.injector.next("write " + u.key)
	if f == nil {
		return u.Upload.Write(p)
	}
	n, _ := u.Upload.Write(p[:len(p)/2])
	return n, u.injector.strike(u.ctx, f, func() error { return nil })
}

func (u *faultyUpload) Commit() error {
	time.Sleep(u.injector.latency)
	f := u.injector.next("publish " + u.key)
	if f != nil && !f.effective {
		u.Abort()
	}
	return u.injector.strike(u.ctx, f, u.Upload.Commit)
}

// wrapTransport applies faults to HTTP requests.
func (in *injector) wrapTransport(next http.RoundTripper) func(*http.Request) (*http.Response, error) {
	return func(req *http.Request) (*http.Response, error) {
		f := in.next(req.Method + " " + req.URL.Path)
		if f == nil {
			return next.RoundTrip(req)
		}
		if f.status != 0 {
			return &http.Response{StatusCode: f.status, Body: io.NopCloser(strings.NewReader(""))}, nil
		}
		return nil, in.strike(req.Context(), f, func() error {
			resp, err := next.RoundTrip(req)
			if err == nil {
				resp.Body.Close()
			}
			return err
		})
	}
}
