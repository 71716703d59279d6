package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

type doubtKey struct{}

// WithDoubt returns a context for the requests of one change, and a function that reports whether
// one of them, sent through a Watched client, may have taken effect unseen. SDKs and net/http itself
// resend requests and report only the last outcome, which says nothing about the earlier copies.
func WithDoubt(ctx context.Context) (context.Context, func() bool) {
	doubt := new(atomic.Bool)
	return context.WithValue(ctx, doubtKey{}, doubt), doubt.Load
}

// NotConnected reports whether a request failed for want of a connection.
func NotConnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// Inconclusive reports whether a change that was answered with this status may yet have been made.
func Inconclusive(status int) bool {
	return status == http.StatusRequestTimeout || (status >= http.StatusInternalServerError && status != http.StatusNotImplemented)
}

func notingDoubt(next http.RoundTripper) Func {
	return func(req *http.Request) (*http.Response, error) {
		doubt, ok := req.Context().Value(doubtKey{}).(*atomic.Bool)
		if !ok || req.Method == http.MethodGet || req.Method == http.MethodHead {
			return next.RoundTrip(req)
		}
		var copies atomic.Int64
		trace := &httptrace.ClientTrace{WroteHeaders: func() { copies.Add(1) }}
		resp, err := next.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
		lost := err != nil && (copies.Load() > 0 || !NotConnected(err))
		if lost || copies.Load() > 1 || (err == nil && Inconclusive(resp.StatusCode)) {
			doubt.Store(true)
		}
		return resp, err
	}
}
