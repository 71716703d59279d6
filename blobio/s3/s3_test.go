package s3_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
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
			if err := req.Context().Err(); err != nil {
				return nil, err
			}
			status, body := answer(req)
			resp := &http.Response{StatusCode: status, Header: http.Header{"X-Amz-Bucket-Region": {"eu-north-1"}}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
			if !strings.HasSuffix(req.URL.Path, "/chunked") {
				resp.ContentLength, resp.Header["Content-Length"] = int64(len(body)), []string{fmt.Sprint(len(body))}
			}
			return resp, nil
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
		"unanswered, then denied": {puts: []int{500, 403}, want: sqlerr.CommitUnknown},
		"timed out, then invalid": {puts: []int{504, 400}, want: sqlerr.CommitUnknown},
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

func TestAnswerWithoutALength(t *testing.T) {
	data, err := storeAt(func(*http.Request) (int, string) { return http.StatusOK, "content" }).ReadAll(t.Context(), "s3://lake/chunked")
	if err != nil || string(data) != "content" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestIgnoredRangeIsRefused(t *testing.T) {
	file, err := storeAt(func(*http.Request) (int, string) { return http.StatusOK, "0123456789" }).Open(t.Context(), "s3://lake/f", 10)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 2)
	if err := file.ReadAt(t.Context(), got, 0); err != nil || string(got) != "01" {
		t.Errorf("at the start: got %q, %v", got, err)
	}
	if err := file.ReadAt(t.Context(), got, 5); err == nil || !strings.Contains(err.Error(), "Range") {
		t.Errorf("in the middle: got %q, %v", got, err)
	}
}

func TestListingPages(t *testing.T) {
	const more = "<IsTruncated>true</IsTruncated>"
	token := func(text string) string { return "<NextContinuationToken>" + text + "</NextContinuationToken>" }
	file := func(name string) string { return "<Contents><Key>t/" + name + "</Key></Contents>" }
	for name, test := range map[string]struct {
		pages map[string]string
		want  []string
	}{
		"an empty page":        {map[string]string{"": file("a") + more + token("1"), "1": more + token("2"), "2": file("b")}, []string{"s3://lake/t/a", "s3://lake/t/b"}},
		"a token on the last":  {map[string]string{"": file("a") + "<IsTruncated>false</IsTruncated>" + token("1"), "1": file("a")}, []string{"s3://lake/t/a"}},
		"truncated, no token":  {map[string]string{"": file("a") + more}, nil},
		"the same token again": {map[string]string{"": more + token("1"), "1": more + token("1")}, nil},
	} {
		listed, err := storeAt(func(req *http.Request) (int, string) {
			return http.StatusOK, "<ListBucketResult>" + test.pages[req.URL.Query().Get("continuation-token")] + "</ListBucketResult>"
		}).List(t.Context(), "s3://lake/t", "")
		var got []string
		for _, info := range listed {
			got = append(got, info.Location)
		}
		if (err != nil) != (test.want == nil) || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestFailedUploadIsAbortedInSilence(t *testing.T) {
	var printed bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&printed)
	for _, canceled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		var aborts atomic.Int64
		err := storeAt(func(req *http.Request) (int, string) {
			switch {
			case req.URL.Path != "/lake/k=a../f":
				t.Errorf("%s %s", req.Method, req.URL)
			case req.URL.Query().Has("uploads"):
				return http.StatusOK, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>"
			case req.Method == http.MethodPost: // S3 can refuse after it has sent the status
				return http.StatusOK, "<Error><Code>InvalidPart</Code></Error>"
			case req.Method == http.MethodDelete:
				aborts.Add(1)
			case canceled:
				cancel()
			}
			return http.StatusOK, ""
		}).WriteFile(ctx, "s3://lake/k=a../f", make([]byte, 17<<20))
		cancel()
		if err == nil || strings.Contains(err.Error(), "InvalidPart") == canceled || aborts.Load() != 1 || printed.Len() > 0 {
			t.Errorf("canceled=%t: got %v after %d aborts, and printed %q", canceled, err, aborts.Load(), &printed)
		}
	}
}
