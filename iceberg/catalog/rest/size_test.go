package rest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

func TestATableAtTheLimitOfAnAnswerMayOnlyShrink(t *testing.T) {
	commits := 0
	server := transport.Func(func(req *http.Request) (*http.Response, error) {
		answer := "{}"
		if req.Method == http.MethodPost {
			commits++
			answer = `{"metadata": {"format-version": 2}}`
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(answer))}, nil
	})
	store := blobio.New(blobio.Options{HTTPClient: &http.Client{Transport: server}})
	cat, err := Open(t.Context(), store, Config{URI: "http://localhost"})
	if err != nil {
		t.Fatal(err)
	}
	c, id := cat.(*restCatalog), catalog.Ident{Namespace: catalog.Namespace{"ns"}, Name: "t"}
	c.etags.Add(c.url(tableRoute, id), cachedLoad{size: maxResponse})

	grow := iceberg.SetProperties{Properties: map[string]string{"k": "v"}}
	_, err = c.Commit(t.Context(), catalog.Change{Ident: id, Updates: iceberg.Updates{grow}})
	if sqlerr.CodeOf(err) != sqlerr.LimitExceeded || commits != 0 {
		t.Errorf("growing gave %v after %d commits", err, commits)
	}
	_, err = c.Commit(t.Context(), catalog.Change{Ident: id, Updates: iceberg.Updates{iceberg.RemoveSnapshots{IDs: []int64{1}}}})
	if err != nil || commits != 1 {
		t.Errorf("shrinking gave %v after %d commits", err, commits)
	}
}
