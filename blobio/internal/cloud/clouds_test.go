package cloud_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	_ "github.com/icebergsql/icebergsql/blobio/azure"
	_ "github.com/icebergsql/icebergsql/blobio/gcs"
	_ "github.com/icebergsql/icebergsql/blobio/s3"
	"github.com/icebergsql/icebergsql/internal/transport"
)

// Other engines find a file only under the very name that the metadata has.
func TestCloudsKeepNamesAsTheyAre(t *testing.T) {
	const dir, key = "t/k=%2F__0x41__ etc..", "t/k=%2F__0x41__ etc../f"
	const modified = "Mon, 02 Jan 2006 15:04:05 GMT"
	azureEntry := func(name, kind string) string {
		return "<Blob><Name>" + name + "</Name><Properties><Last-Modified>" + modified + "</Last-Modified><Content-Length>0</Content-Length>" +
			"<ResourceType>" + kind + "</ResourceType></Properties></Blob>"
	}
	for root, listing := range map[string]string{
		"s3://lake": "<ListBucketResult><Contents><Key>" + key + "</Key></Contents></ListBucketResult>",
		"gs://lake": `{"items":[{"name":"` + key + `"}]}`,
		"abfss://lake@account.test": "<EnumerationResults><Blobs>" + azureEntry(dir+"/empty", "directory") + azureEntry(key, "file") +
			"</Blobs></EnumerationResults>",
	} {
		t.Run(root[:2], func(t *testing.T) {
			store := blobio.New(blobio.Options{
				Properties: map[string]string{
					"s3.endpoint": "http://store.test", "s3.anonymous": "true", "s3.region": "us-east-1",
					"gcs.service.host": "http://store.test", "gcs.no-auth": "true",
					"adls.endpoint": "http://store.test", "adls.anonymous": "true",
				},
				HTTPClient: &http.Client{Transport: transport.Func(func(req *http.Request) (*http.Response, error) {
					w, query, answer := httptest.NewRecorder(), req.URL.Query(), "{}"
					w.Header().Set("Last-Modified", modified)
					w.Header().Set("X-Ms-Creation-Time", modified)
					named := strings.HasSuffix(req.URL.Path, "/"+key)
					switch isAzure := strings.HasPrefix(root, "abfss"); {
					case query.Has("prefix"):
						named, answer = query.Get("prefix") == dir+"/", listing
					case query.Has("uploadType"):
						body, _ := io.ReadAll(req.Body)
						named = query.Get("name") == key && strings.Contains(string(body), `"name":"`+key+`"`) && query.Get("ifGenerationMatch") == "0"
						answer = `{"crc32c":"AAAAAA=="}`
					case isAzure && req.Method == http.MethodPut:
						w.WriteHeader(http.StatusCreated)
					case isAzure && req.Method == http.MethodDelete:
						w.WriteHeader(http.StatusAccepted)
					}
					if !named {
						t.Errorf("%s %s names something else", req.Method, req.URL)
					}
					fmt.Fprint(w, answer)
					resp := w.Result()
					resp.Request = req
					return resp, nil
				})},
			})
			ctx, location := t.Context(), root+"/"+key
			_, statErr := store.Stat(ctx, location)
			_, readErr := store.ReadAll(ctx, location)
			if err := errors.Join(statErr, readErr, store.CreateExclusive(ctx, location, nil), store.Delete(ctx, location)); err != nil {
				t.Error(err)
			}
			var listed []string
			for info, err := range store.Walk(ctx, root+"/"+dir) {
				if listed = append(listed, info.Location); err != nil {
					t.Error(err)
				}
			}
			if len(listed) != 1 || listed[0] != location {
				t.Errorf("listed %q", listed)
			}
			_, readErr = store.ReadAll(ctx, root+"/t/../other")
			if writeErr := store.WriteFile(ctx, root+"/../other", nil); !errors.Is(readErr, fs.ErrInvalid) || !errors.Is(writeErr, fs.ErrInvalid) {
				t.Errorf("a way out of the directory gave %v and %v", readErr, writeErr)
			}
		})
	}
}

func TestAReplyWithoutItsUsualHeadersIsAnError(t *testing.T) {
	store := blobio.New(blobio.Options{
		Properties: map[string]string{"adls.endpoint": "http://store.test", "adls.anonymous": "true"},
		HTTPClient: &http.Client{Transport: transport.Func(func(req *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Request: req}, nil
		})},
	})
	if info, err := store.Stat(t.Context(), "abfss://lake@account.test/f"); err == nil {
		t.Errorf("got %v", info)
	}
}
