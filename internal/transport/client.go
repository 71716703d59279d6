//go:build !js

package transport

import (
	"net"
	"net/http"
	"time"
)

// NewClient returns a client with a connection pool of its own, sized for parallel scans.
func NewClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 256,
		ForceAttemptHTTP2:   true,
		// An HTTP/2 connection outlives a request that stalls, so retries would all go to a dead one.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}}
}
