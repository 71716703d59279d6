package rest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	_ "github.com/icebergsql/icebergsql/blobio/s3"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/rest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

type object = map[string]any

const (
	loadPattern   = "GET /v1/namespaces/ns/tables/t"
	commitPattern = "POST /v1/namespaces/ns/tables/t"
)

var tableID = catalog.Ident{Namespace: catalog.Namespace{"ns"}, Name: "t"}

// server is a scripted catalog that records what it is asked.
type server struct {
	*httptest.Server
	*http.ServeMux
	t        *testing.T
	config   object
	metadata *iceberg.Metadata

	mu       sync.Mutex
	requests []*http.Request
}

func newServer(t *testing.T) *server {
	s := &server{t: t, ServeMux: http.NewServeMux(), config: object{}}
	s.place("s3://lake/t")
	s.HandleFunc("GET /v1/config", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.config) })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) place(location string) {
	def := catalogtest.Definition()
	def.Location = location
	md, err := iceberg.NewMetadata(def)
	must(s.t, err)
	s.metadata = md
}

// table answers as to a load, with further members.
func (s *server) table(w http.ResponseWriter, more object) {
	result := object{"metadata-location": s.metadata.Location + "/metadata/1.metadata.json", "metadata": s.metadata}
	maps.Copy(result, more)
	reply(w, result)
}

func (s *server) serveTable(more object) {
	s.HandleFunc(loadPattern, func(w http.ResponseWriter, _ *http.Request) { s.table(w, more) })
}

// script answers successive requests with successive handlers, and all later ones with the last.
func (s *server) script(pattern string, steps ...http.HandlerFunc) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		steps[min(len(s.asked(pattern)), len(steps))-1](w, r)
	})
}

// asked returns the requests so far whose method and path begin with prefix.
func (s *server) asked(prefix string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool {
		return !strings.HasPrefix(r.Method+" "+r.URL.EscapedPath(), prefix)
	})
}

func (s *server) open(options map[string]string) catalog.Catalog {
	s.t.Helper()
	return open(s.t, nil, rest.Config{URI: s.URL, Options: options})
}

func open(t *testing.T, client *http.Client, cfg rest.Config) catalog.Catalog {
	t.Helper()
	store := blobio.New(blobio.Options{Properties: cfg.Options, CacheSize: 1 << 20, HTTPClient: client})
	t.Cleanup(func() { store.Close() })
	cat, err := rest.Open(t.Context(), store, cfg)
	must(t, err)
	return cat
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(status int, kind, message string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		reply(w, object{"error": object{"code": status, "type": kind, "message": message}})
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, err error, code sqlerr.Code, words ...string) {
	t.Helper()
	if sqlerr.CodeOf(err) != code {
		t.Fatalf("got %v (%s), want code %s", err, sqlerr.CodeOf(err), code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

func load(t *testing.T, cat catalog.Catalog) *catalog.Table {
	t.Helper()
	table, err := cat.LoadTable(t.Context(), tableID)
	must(t, err)
	return table
}
