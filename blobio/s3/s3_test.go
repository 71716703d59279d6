package s3_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/icebergsql/icebergsql/blobio"
	_ "github.com/icebergsql/icebergsql/blobio/s3"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

// storeAt returns a store whose requests are answered within the process.
func storeAt(answer func(*http.Request) (status int, body string)) *blobio.Store {
	return blobio.New(blobio.Options{
		Properties: map[string]string{"s3.endpoint": "http://store.test", "s3.region": "us-east-1", "s3.access-key-id": "id", "s3.secret-access-key": "secret"},
		HTTPClient: &http.Client{Transport: transport.Func(func(req *http.Request) (*http.Response, error) {
			status, body := answer(req)
			header := http.Header{"Content-Length": {fmt.Sprint(len(body))}, "X-Amz-Bucket-Region": {"eu-north-1"}}
			return &http.Response{StatusCode: status, Header: header, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body))}, nil
		})},
	})
}

func TestConditionalPutOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		puts   []int
		stored string
		want   sqlerr.Code
	}{
		"won":                     {puts: []int{200}},
		"lost":                    {puts: []int{412}, stored: "theirs", want: sqlerr.DuplicateFile},
		"resent onto its own":     {puts: []int{500, 412}, stored: "ours"},
		"overlapped, then won":    {puts: []int{409, 200}},
		"overlapped for ever":     {puts: []int{409}, want: sqlerr.CommitUnknown},
		"overlapped, then denied": {puts: []int{409, 403}, want: sqlerr.CommitUnknown},
		"never answered":          {puts: []int{503}, want: sqlerr.CommitUnknown},
		"denied":                  {puts: []int{403}, want: sqlerr.InsufficientPrivilege},
	} {
		synctest.Test(t, func(t *testing.T) {
			puts := 0
			err := storeAt(func(req *http.Request) (int, string) {
				switch {
				case req.Method == http.MethodPut && req.Header.Get("If-None-Match") == "*":
					puts++
					return test.puts[min(puts, len(test.puts))-1], ""
				case test.stored == "":
					return http.StatusNotFound, ""
				}
				return http.StatusOK, test.stored
			}).CreateExclusive(t.Context(), "s3://lake/v1", []byte("ours"))
			if sqlerr.CodeOf(err) != test.want {
				t.Errorf("%s: got %v, want %s", name, err, cmp.Or(test.want, "no error"))
			}
		})
	}
}

func TestRedirectToTheBucketsRegion(t *testing.T) {
	data, err := storeAt(func(req *http.Request) (int, string) {
		if !strings.Contains(req.Header.Get("Authorization"), "/eu-north-1/s3/") {
			return http.StatusMovedPermanently, "<Error><Code>PermanentRedirect</Code></Error>"
		}
		return http.StatusOK, req.URL.EscapedPath()
	}).ReadAll(t.Context(), "s3a://lake/k=a%2Fb")
	if err != nil || string(data) != "/lake/k%3Da%252Fb" {
		t.Errorf("got %q, %v", data, err)
	}
}
