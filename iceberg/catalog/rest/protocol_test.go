package rest_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/rest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

func TestConfigurationLayers(t *testing.T) {
	s := newServer(t)
	s.config = object{
		"defaults":  object{"prefix": "default", "page_size": "5", "only": "server"},
		"overrides": object{"uri": s.URL + "/moved/", "warehouse": "theirs", "namespace-separator": "%2E"},
	}
	s.HandleFunc("/moved/", refuse(404, "NoSuchTableException", "no"))
	cat := s.open(map[string]string{"prefix": "main%7Cw/h", "warehouse": "a b", "token": "hush-token"})
	equal(t, s.asked("GET /v1/config")[0].URL.Query().Get("warehouse"), "a b")
	config := cat.Config()
	equal(t, []string{config["only"], config["warehouse"], config["token"]}, []string{"server", "theirs", "***"})

	_, err := cat.LoadTable(t.Context(), catalog.Ident{Namespace: catalog.Namespace{"a", "b/c"}, Name: "x+y z?"})
	fails(t, err, sqlerr.UndefinedTable, "HTTP 404 NoSuchTableException: no")
	equal(t, s.asked("GET /moved")[0].URL.EscapedPath(), "/moved/v1/main%7Cw/h/namespaces/a.b%2Fc/tables/x%2By%20z%3F")
}

func TestOnlyAdvertisedEndpointsAreCalled(t *testing.T) {
	s := newServer(t)
	s.config = object{"endpoints": []string{"GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"}}
	s.serveTable(nil)
	cat := s.open(nil)
	equal(t, cat.Capabilities().MultiTable || cat.Capabilities().Views, false)
	_, err := cat.Commit(t.Context(), catalogtest.AddColumn(load(t, cat)))
	fails(t, err, sqlerr.FeatureNotSupported, "POST")
	equal(t, len(s.asked("POST")), 0)
}

func TestDotSegmentsAreNeverSent(t *testing.T) {
	s := newServer(t)
	cat := s.open(nil)
	for _, name := range []string{"..", ".", ""} {
		_, err := cat.Commit(t.Context(), catalog.Change{Action: catalog.DropTable, Ident: catalog.Ident{Namespace: tableID.Namespace, Name: name}})
		fails(t, err, sqlerr.InvalidName)
	}
	equal(t, len(s.asked("DELETE")), 0)
}

func TestPaging(t *testing.T) {
	s := newServer(t)
	pages := map[string]object{
		"":    {"identifiers": []object{{"namespace": []string{"ns"}, "name": "b"}}, "next-page-token": "1+&"},
		"1+&": {"identifiers": []object{}, "next-page-token": "2"},
		"2":   {"identifiers": []object{{"namespace": []string{"ns"}, "name": "a"}}, "next-page-token": nil},
	}
	s.HandleFunc("GET /v1/namespaces/ns/tables", func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.URL.Query().Has("pageToken") && r.URL.Query().Get("pageSize") == "1", true)
		reply(w, pages[r.URL.Query().Get("pageToken")])
	})
	s.HandleFunc("GET /v1/namespaces", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"next-page-token": "same"}) })
	cat := s.open(map[string]string{"page_size": "1"})
	names, err := cat.ListTables(t.Context(), tableID.Namespace)
	must(t, err)
	equal(t, names, []string{"a", "b"})
	_, err = cat.ListNamespaces(t.Context(), nil)
	fails(t, err, sqlerr.ProtocolViolation, "never end")
}

func TestETagRevalidation(t *testing.T) {
	s := newServer(t)
	s.HandleFunc(loadPattern, func(w http.ResponseWriter, r *http.Request) {
		etag := `"` + s.metadata.UUID + `"`
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		s.table(w, nil)
	})
	cat := s.open(nil)
	first := load(t, cat)
	equal(t, load(t, cat).Metadata == first.Metadata, true)
	equal(t, s.asked(loadPattern)[1].Header.Get("If-None-Match"), `"`+first.Metadata.UUID+`"`)
	s.place("s3://lake/t")
	equal(t, load(t, cat).Metadata.UUID, s.metadata.UUID)
}

func TestReadsAreRetried(t *testing.T) {
	s := newServer(t)
	s.script(loadPattern, refuse(502, "", ""), hangUp, refuse(429, "", "", "Retry-After", "1"), func(w http.ResponseWriter, _ *http.Request) { s.table(w, nil) })
	start := time.Now()
	load(t, s.open(nil))
	equal(t, time.Since(start) >= time.Second, true)
}

func TestCommitOutcomes(t *testing.T) {
	committed := newServer(t)
	accept := func(w http.ResponseWriter, _ *http.Request) { committed.table(w, nil) }
	conflict, busy := refuse(409, "CommitFailedException", "moved"), refuse(503, "", "", "Retry-After", "0")
	redirect := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }
	for name, test := range map[string]struct {
		steps []http.HandlerFunc
		keys  bool
		want  sqlerr.Code
		sent  int
	}{
		"conflict":                {steps: []http.HandlerFunc{conflict}, want: sqlerr.SerializationFailure, sent: 1},
		"bad request":             {steps: []http.HandlerFunc{refuse(400, "BadRequestException", "no")}, want: sqlerr.ServerRejected, sent: 1},
		"forbidden":               {steps: []http.HandlerFunc{refuse(403, "", "")}, want: sqlerr.InsufficientPrivilege, sent: 1},
		"server error":            {steps: []http.HandlerFunc{refuse(500, "", ""), accept}, want: sqlerr.CommitUnknown, sent: 1},
		"gateway timeout":         {steps: []http.HandlerFunc{refuse(504, "", ""), accept}, want: sqlerr.CommitUnknown, sent: 1},
		"unavailable":             {steps: []http.HandlerFunc{refuse(503, "", ""), accept}, want: sqlerr.CommitUnknown, sent: 1},
		"lost reply":              {steps: []http.HandlerFunc{hangUp, accept}, want: sqlerr.CommitUnknown, sent: 1},
		"throttled":               {steps: []http.HandlerFunc{refuse(429, "", ""), accept}, sent: 2},
		"throttled then conflict": {steps: []http.HandlerFunc{refuse(429, "", ""), conflict}, want: sqlerr.SerializationFailure, sent: 2},
		"asked to retry":          {steps: []http.HandlerFunc{busy, accept}, sent: 2},
		"conflict after a resend": {steps: []http.HandlerFunc{busy, conflict}, want: sqlerr.CommitUnknown, sent: 2},
		"idempotency key":         {steps: []http.HandlerFunc{refuse(500, "", ""), accept}, keys: true, sent: 2},
		"redirect to a GET":       {steps: []http.HandlerFunc{redirect}, want: sqlerr.ServerRejected, sent: 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			if test.keys {
				s.config["idempotency-key-lifetime"] = "PT30M"
			}
			s.serveTable(nil)
			s.script(commitPattern, test.steps...)
			cat := s.open(nil)
			_, err := cat.Commit(t.Context(), catalogtest.AddColumn(load(t, cat)))
			fails(t, err, test.want)
			sent := s.asked(commitPattern)
			equal(t, len(sent), test.sent)
			equal(t, sent[0].Header.Get("Idempotency-Key") != "", test.keys)
			equal(t, sent[0].Header.Get("Idempotency-Key"), sent[len(sent)-1].Header.Get("Idempotency-Key"))
		})
	}
}

func TestCommitCanceledInFlightIsUnknown(t *testing.T) {
	s := newServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.serveTable(nil)
	s.HandleFunc(commitPattern, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	})
	cat := s.open(nil)
	change := catalogtest.AddColumn(load(t, cat))
	_, err := cat.Commit(ctx, change)
	fails(t, err, sqlerr.CommitUnknown)
	_, err = cat.Commit(ctx, change)
	fails(t, err, sqlerr.Canceled)
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestBadAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   sqlerr.Code
	}{
		"web page":    {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }, sqlerr.ProtocolViolation},
		"no metadata": {func(w http.ResponseWriter, _ *http.Request) { reply(w, object{}) }, sqlerr.DataCorrupted},
		"huge":        {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9000000000") }, sqlerr.LimitExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.HandleFunc(loadPattern, test.answer)
			_, err := s.open(nil).LoadTable(t.Context(), tableID)
			fails(t, err, test.want)
		})
	}
}

// inProcess returns a client that hands every request to a handler, whatever its host, without a socket.
func inProcess(handler http.Handler) *http.Client {
	return &http.Client{Transport: transport.Func(func(req *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		req.Host = req.URL.Host
		handler.ServeHTTP(recorder, req)
		return recorder.Result(), nil
	})}
}

func TestRemoteCatalogCannotNameLocalFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "private"), []byte("x"), 0o600))
	s := newServer(t)
	s.serveTable(nil)
	read := func(cat catalog.Catalog) error {
		_, err := load(t, cat).Store.ReadAll(t.Context(), "file://"+dir+"/private")
		return err
	}
	fails(t, read(s.open(nil)), sqlerr.InsufficientPrivilege)

	s.place("file://" + dir)
	must(t, read(s.open(nil)))
	remote := rest.Config{URI: "https://catalog.test"}
	fails(t, read(open(t, inProcess(s.ServeMux), remote)), sqlerr.InsufficientPrivilege)
	remote.Options = map[string]string{"warehouse": "file://" + dir}
	must(t, read(open(t, inProcess(s.ServeMux), remote)))
}

func TestOverrideCannotDropTLS(t *testing.T) {
	s := newServer(t)
	s.config = object{"overrides": object{"uri": "http://catalog.test:8181"}}
	equal(t, open(t, inProcess(s.ServeMux), rest.Config{URI: "https://catalog.test"}).Config()["uri"], "https://catalog.test")
	_, err := rest.Open(t.Context(), blobio.New(blobio.Options{HTTPClient: inProcess(s.ServeMux)}), rest.Config{URI: "https://other.test"})
	fails(t, err, sqlerr.ProtocolViolation, "not encrypted")
}

func TestAWSPresets(t *testing.T) {
	for preset, service := range map[string]string{"glue": "glue", "s3_tables": "s3tables"} {
		s := newServer(t)
		s.HandleFunc("GET /v1/namespaces/ns", func(w http.ResponseWriter, _ *http.Request) {
			reply(w, object{"properties": object{"location": "s3://lake/ns"}})
		})
		s.HandleFunc("POST /v1/namespaces/ns/tables", func(w http.ResponseWriter, r *http.Request) {
			var body struct {
				Staged   bool `json:"stage-create"`
				Location string
			}
			must(t, json.NewDecoder(r.Body).Decode(&body))
			equal(t, body.Staged, false)
			equal(t, strings.HasPrefix(body.Location, "s3://lake/ns/t-"), preset == "glue")
			equal(t, strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/"+service+"/aws4_request"), true)
			s.table(w, nil)
		})
		cat := open(t, inProcess(s.ServeMux), rest.Config{URI: "https://" + service + ".eu-west-1.amazonaws.test", Options: map[string]string{
			"endpoint_type": preset, "s3.access-key-id": "id", "s3.secret-access-key": "secret",
		}})
		equal(t, cat.Capabilities().MultiTable, false)
		staged, err := cat.StageTable(t.Context(), tableID, catalogtest.Definition())
		must(t, err)
		fails(t, staged.Store.WriteFile(t.Context(), staged.Metadata.DataLocation()+"/f", nil), sqlerr.FeatureNotSupported, "CREATE TABLE first")
		created, err := catalog.CreateTable(t.Context(), cat, tableID, catalogtest.Definition())
		must(t, err)
		equal(t, created.Metadata.UUID, s.metadata.UUID)
	}
}

// Otherwise DROP TABLE IF EXISTS would report success, and leave the table.
func TestServersOwnTroubleIsNotAMissingTable(t *testing.T) {
	for _, test := range []struct {
		status        int
		kind, message string
		want          sqlerr.Code
	}{
		{404, "NoSuchTableException", "", sqlerr.UndefinedTable},
		{404, "NotFoundException", "no such table", sqlerr.UndefinedTable},
		{404, "", "", sqlerr.UndefinedTable},
		{404, "NotFoundException", "Location does not exist: s3://lake/t/metadata/1.metadata.json", sqlerr.ServerRejected},
		{404, "NoSuchBucketException", "", sqlerr.ServerRejected},
		{500, "NoSuchElementException", "", sqlerr.ServerRejected},
		{500, "NoSuchMethodError", "", sqlerr.ServerRejected},
	} {
		s := newServer(t)
		s.HandleFunc(loadPattern, refuse(test.status, test.kind, test.message))
		synctest.Test(t, func(t *testing.T) {
			_, err := open(t, inProcess(s.ServeMux), rest.Config{URI: "https://catalog.test"}).LoadTable(t.Context(), tableID)
			fails(t, err, test.want, test.kind)
		})
	}
}

// The server takes the commit and goes down, so that the copy which net/http resends finds no listener.
func TestCommitResentByNetHTTPIsUnknown(t *testing.T) {
	s := newServer(t)
	s.config["idempotency-key-lifetime"] = "PT30M"
	s.serveTable(nil)
	s.HandleFunc(commitPattern, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		s.Listener.Close()
		hangUp(w, r)
	})
	cat := s.open(nil)
	_, err := cat.Commit(t.Context(), catalogtest.AddColumn(load(t, cat)))
	fails(t, err, sqlerr.CommitUnknown)
}
