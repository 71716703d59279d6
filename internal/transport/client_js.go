package transport

import "net/http"

// NewClient returns a client that sends by the browser's fetch, as a transport without a dialer does.
func NewClient() *http.Client {
	fetch := &http.Client{Transport: new(http.Transport)}
	return Prepared(fetch, func(req *http.Request) error {
		// The browser follows redirects unseen, so only a plain read may follow one: anything else could carry a secret along.
		isPlainRead := req.Method == http.MethodGet
		for name := range req.Header {
			isPlainRead = isPlainRead && (name == "Range" || name == "Accept-Encoding")
		}
		if !isPlainRead {
			req.Header.Set("js.fetch:redirect", "error")
		}
		return nil
	})
}
