// Package transport holds what all our HTTP clients share: defaults, an end to stalled exchanges,
// and the notion of an origin that credentials are bound to.
package transport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Func is a function that serves as an http.RoundTripper.
type Func func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f Func) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Prepared returns a client that lets prepare change a copy of each request, redirected ones
// included, just before it is sent. What prepare adds therefore follows no redirect by itself, and
// appears in no url.Error.
func Prepared(client *http.Client, prepare func(*http.Request) error) *http.Client {
	next, prepared := roundTripper(client), *client
	prepared.Transport = Func(func(req *http.Request) (*http.Response, error) {
		changed := req.Clone(req.Context())
		if err := prepare(changed); err != nil {
			if req.Body != nil {
				req.Body.Close()
			}
			return nil, err
		}
		resp, err := next.RoundTrip(changed)
		if resp != nil {
			resp.Request = req
		}
		return resp, err
	})
	return &prepared
}

func roundTripper(client *http.Client) http.RoundTripper {
	if client.Transport == nil {
		return http.DefaultTransport
	}
	return client.Transport
}

// WithoutRedirects returns a client that hands back a redirect as the response.
func WithoutRedirects(client *http.Client) *http.Client {
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

// Origin returns a URL's scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	defaultPort := "80"
	if u.Scheme == "https" {
		defaultPort = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPort))
}

// Cause strips the URL, whose query may be a secret, from the error of a client.
func Cause(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// ErrStalled ends an exchange that made no progress.
var ErrStalled = errors.New("the connection stalled")

// Watched returns a client that gives up when no byte has moved for the given time while it was
// waiting for one. Unlike a timeout, this puts no bound on a long transfer.
func Watched(client *http.Client, patience time.Duration) *http.Client {
	next, watched := notingDoubt(roundTripper(client)), *client
	watched.Transport = Func(func(req *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancelCause(req.Context())
		w := &watch{ctx: ctx, cancel: cancel, patience: patience}
		w.timer = time.AfterFunc(patience, func() { cancel(ErrStalled) })
		req = req.WithContext(ctx)
		if req.Body != nil && req.Body != http.NoBody {
			req.Body = sentBody{req.Body, w}
		}
		resp, err := next.RoundTrip(req)
		w.timer.Stop()
		if err != nil {
			defer cancel(nil)
			return nil, w.explain(err)
		}
		if resp.Body == nil {
			resp.Body = http.NoBody
		}
		resp.Body = receivedBody{resp.Body, w}
		return resp, nil
	})
	return &watched
}

type watch struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func (w *watch) explain(err error) error {
	if err != nil && errors.Is(context.Cause(w.ctx), ErrStalled) {
		return ErrStalled
	}
	return err
}

type sentBody struct {
	io.ReadCloser
	*watch
}

func (b sentBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	*watch
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	n, err := b.ReadCloser.Read(p)
	b.timer.Stop()
	return n, b.explain(err)
}

func (b receivedBody) Close() error {
	b.timer.Stop()
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
