package blobio_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// serve starts a web server, and counts its requests.
func serve(t *testing.T, handler func(w http.ResponseWriter, r *http.Request, number int64)) (string, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(w, r, requests.Add(1)) }))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func content(data []byte) func(http.ResponseWriter, *http.Request, int64) {
	return func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.ServeContent(w, r, "f.bin", time.Time{}, bytes.NewReader(data))
	}
}

func readRanges(t *testing.T, location string, data []byte, bounds ...[2]int) {
	t.Helper()
	file, err := blobio.New(blobio.Options{}).Open(t.Context(), location, int64(len(data)))
	must(t, err)
	var ranges []blobio.Range
	for _, b := range bounds {
		ranges = append(ranges, blobio.Range{Offset: int64(b[0]), Buf: make([]byte, b[1]-b[0])})
	}
	must(t, file.ReadRanges(t.Context(), ranges))
	for i, b := range bounds {
		if !bytes.Equal(ranges[i].Buf, data[b[0]:b[1]]) {
			t.Errorf("wrong bytes in %v", b)
		}
	}
}

func TestRangesAreCoalesced(t *testing.T) {
	data := randomBytes(20 << 20)
	url, requests := serve(t, content(data))
	readRanges(t, url+"/f", data, [2]int{5000, 6000}, [2]int{0, 100}, [2]int{7, 7}, [2]int{100, 200}, [2]int{3 << 20, 3<<20 + 1})
	equal(t, requests.Swap(0), 2)
	readRanges(t, url+"/f", data, [2]int{1, len(data)})
	equal(t, requests.Swap(0), 3)
	readRanges(t, url+"/f", data, [2]int{0, 100}, [2]int{50, 60}, [2]int{50, 500})
}

func TestWrongSizeHint(t *testing.T) {
	data := randomBytes(1000)
	url, _ := serve(t, content(data))
	for _, hint := range []int64{0, 1, 999, 1000, 1001, 5000} {
		file, err := blobio.New(blobio.Options{}).Open(t.Context(), url+"/f", hint)
		must(t, err)
		tail, err := file.Tail(t.Context(), 8)
		must(t, err)
		equal(t, tail, data[992:])
	}
}

func TestTailServesLaterReads(t *testing.T) {
	data := randomBytes(1000)
	url, requests := serve(t, content(data))
	file, err := blobio.New(blobio.Options{}).Open(t.Context(), url+"/f", 1000)
	must(t, err)
	must(t, errOf(file.Tail(t.Context(), 600)))
	for offset, want := range map[int64]int{400: 0, 990: 0, 399: 1} {
		requests.Store(0)
		got := make([]byte, 10)
		must(t, file.ReadAt(t.Context(), got, offset))
		equal(t, got, data[offset:offset+10])
		equal(t, requests.Load(), want)
	}
}

func TestServerThatIgnoresRange(t *testing.T) {
	data := randomBytes(100_000)
	url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request, _ int64) { _, _ = w.Write(data) })
	readRanges(t, url+"/f", data, [2]int{70_000, 70_010})
	info, err := blobio.New(blobio.Options{}).Stat(t.Context(), url+"/f")
	must(t, err)
	equal(t, info.Size, len(data))
}

// cutShort drops the connection after some bytes of the body.
type cutShort struct {
	http.ResponseWriter
	left int
}

func (w *cutShort) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; n < len(p) {
		w.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestReadResumesWhereItStopped(t *testing.T) {
	data := randomBytes(10_000)
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request, number int64) {
		if number == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		content(data)(&cutShort{w, 1500}, r, number)
	})
	readRanges(t, url+"/f", data, [2]int{0, 2000}, [2]int{4000, 10_000})
	equal(t, requests.Load(), 7)
}

func TestStalledConnectionIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		client := &http.Client{Transport: transport.Func(func(req *http.Request) (*http.Response, error) {
			resp := &http.Response{StatusCode: http.StatusOK, ContentLength: 2, Body: io.NopCloser(strings.NewReader("ok"))}
			switch requests++; requests {
			case 1:
				<-req.Context().Done()
				return nil, req.Context().Err()
			case 2:
				body, silent := io.Pipe()
				go func() {
					<-req.Context().Done()
					silent.CloseWithError(req.Context().Err())
				}()
				resp.Body = body
			}
			return resp, nil
		})}
		data, err := blobio.New(blobio.Options{HTTPClient: client}).ReadAll(t.Context(), "https://store.test/f")
		must(t, err)
		equal(t, fmt.Sprint(string(data), requests), "ok3")
	})
}

func TestTokenStaysWithItsHost(t *testing.T) {
	elsewhere, _ := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		equal(t, strings.Contains(fmt.Sprint(r.Header), "hush"), false)
		w.WriteHeader(http.StatusForbidden)
	})
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		equal(t, r.Header.Get("Authorization"), "Bearer hush")
		http.Redirect(w, r, elsewhere, http.StatusFound)
	})
	store := blobio.New(blobio.Options{Properties: map[string]string{"http.token": "hush"}})
	_, err := store.ReadAll(t.Context(), url+"/f?signature=hush")
	fails(t, err, sqlerr.InsufficientPrivilege)
	equal(t, strings.Contains(err.Error(), "hush"), false)
	equal(t, requests.Load(), 1)
	fails(t, store.WriteFile(t.Context(), url+"/f", nil), sqlerr.FeatureNotSupported)
}
