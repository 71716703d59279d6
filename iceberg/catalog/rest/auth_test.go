package rest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/catalogtest"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/rest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// issuer hands out credentials that spell their own expiry.
type issuer struct {
	lifetime time.Duration
	issued   atomic.Int64
	revoked  atomic.Int64 // the highest number that is no longer valid
}

func (i *issuer) issue() (credential string, expiry time.Time) {
	expiry = time.Now().Add(i.lifetime)
	return fmt.Sprintf("c%d-%d", i.issued.Add(1), expiry.UnixMilli()), expiry
}

func (i *issuer) valid(credential string) bool {
	var number, expiry int64
	_, err := fmt.Sscanf(credential, "c%d-%d", &number, &expiry)
	return err == nil && number > i.revoked.Load() && time.Now().UnixMilli() < expiry
}

// requireOAuth serves tokens, and returns a wrapper for the handlers that need one.
func requireOAuth(s *server, tokens *issuer, refusals *atomic.Int64) func(http.HandlerFunc) http.HandlerFunc {
	s.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		equal(s.t, []string{r.FormValue("grant_type"), r.FormValue("client_id"), r.FormValue("client_secret"), r.FormValue("scope")},
			[]string{"client_credentials", "me", "hush", "catalog"})
		time.Sleep(20 * time.Millisecond)
		token, _ := tokens.issue()
		reply(w, object{"access_token": token, "token_type": "bearer", "expires_in": tokens.lifetime.Seconds()})
	})
	return func(handler http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if tokens.valid(bearer(r)) {
				handler(w, r)
				return
			}
			refusals.Add(1)
			refuse(401, "NotAuthorizedException", "expired")(w, r)
		}
	}
}

var oauthConfig = rest.Config{URI: "https://catalog.test", Options: map[string]string{"client_id": "me", "client_secret": "hush"}}

func TestTokenIsRenewedOnceForAll(t *testing.T) {
	s, tokens := newServer(t), &issuer{lifetime: time.Hour}
	var refusals atomic.Int64
	s.HandleFunc(loadPattern, requireOAuth(s, tokens, &refusals)(func(w http.ResponseWriter, _ *http.Request) { s.table(w, nil) }))
	synctest.Test(t, func(t *testing.T) {
		cat := open(t, inProcess(s.ServeMux), oauthConfig)
		tokensAfterLoads := func() int64 {
			var wg sync.WaitGroup
			for range 20 {
				wg.Go(func() { load(t, cat) })
			}
			wg.Wait()
			return tokens.issued.Load()
		}
		time.Sleep(time.Hour - 31*time.Second)
		equal(t, tokensAfterLoads(), 1)
		time.Sleep(2 * time.Second)
		equal(t, tokensAfterLoads(), 2)
		equal(t, refusals.Load(), 0)
		tokens.revoked.Store(2)
		equal(t, tokensAfterLoads(), 3)
	})
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func TestTablesOwnToken(t *testing.T) {
	for _, via := range []string{"credentials", "sign"} {
		s, tokens := newServer(t), &issuer{lifetime: time.Minute}
		const route = " /v1/{prefix}/namespaces/{namespace}/tables/{table}"
		s.config["endpoints"] = []string{"GET" + route, "POST" + route, "GET" + route + "/credentials", "POST" + route + "/sign"}
		keys := func() []object {
			expiry := strconv.FormatInt(time.Now().Add(10*time.Second).UnixMilli(), 10)
			return []object{{"prefix": "s3://lake/", "config": object{"s3.access-key-id": "id", "s3.secret-access-key": "secret", "s3.session-token-expires-at-ms": expiry}}}
		}
		s.HandleFunc(loadPattern, func(w http.ResponseWriter, r *http.Request) {
			equal(t, bearer(r), "catalog")
			token, _ := tokens.issue()
			more := object{"config": object{"token": token, "s3.endpoint": "https://store.test", "s3.remote-signing-enabled": "true"}}
			if via == "credentials" {
				more["storage-credentials"] = keys()
			}
			s.table(w, more)
		})
		accepted := map[string]int{}
		guard := func(pattern string, handler http.HandlerFunc) {
			s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				if !tokens.valid(bearer(r)) {
					refuse(401, "NotAuthorizedException", "expired")(w, r)
					return
				}
				accepted[path.Base(pattern)]++
				handler(w, r)
			})
		}
		guard(commitPattern, func(w http.ResponseWriter, _ *http.Request) { s.table(w, nil) })
		guard(loadPattern+"/credentials", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"storage-credentials": keys()}) })
		guard(commitPattern+"/sign", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"uri": "https://store.test/lake/t/f"}) })
		s.HandleFunc("GET store.test/lake/t/f", serveObject)

		synctest.Test(t, func(t *testing.T) {
			cat := open(t, inProcess(s.ServeMux), rest.Config{URI: "https://catalog.test", Options: map[string]string{"token": "catalog", "s3.region": "eu-west-1"}})
			table := load(t, cat)
			read := func() {
				_, err := table.Store.ReadAll(t.Context(), "s3://lake/t/f")
				must(t, err)
			}
			commit := func() {
				_, err := cat.Commit(t.Context(), catalogtest.AddColumn(table))
				must(t, err)
			}
			time.Sleep(20 * time.Second)
			read()
			commit()
			equal(t, []any{accepted, tokens.issued.Load()}, []any{map[string]int{via: 1, "t": 1}, 1})
			for _, afterExpiry := range []func(){read, commit} {
				time.Sleep(time.Minute)
				afterExpiry()
			}
			equal(t, tokens.issued.Load(), 3)
		})
	}
}

func TestStagedTablesOwnToken(t *testing.T) {
	for name, test := range map[string]struct {
		options map[string]string
		want    []string
	}{
		"refused, so the catalog's follows": {map[string]string{"token": "catalog"}, []string{"hush", "catalog"}},
		"without OAuth2":                    {map[string]string{"header.Authorization": "Basic catalog"}, []string{"Basic catalog"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.HandleFunc("POST /v1/namespaces/ns/tables", func(w http.ResponseWriter, _ *http.Request) { s.table(w, object{"config": object{"token": "hush"}}) })
			s.HandleFunc("GET /v1/namespaces/ns", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{}) })
			var sent []string
			s.HandleFunc(commitPattern, func(w http.ResponseWriter, r *http.Request) {
				if sent = append(sent, bearer(r)); bearer(r) == "hush" {
					refuse(401, "NotAuthorizedException", "expired")(w, r)
					return
				}
				s.table(w, nil)
			})
			_, err := catalog.CreateTable(t.Context(), s.open(test.options), tableID, catalogtest.Definition())
			must(t, err)
			equal(t, sent, test.want)
		})
	}
}

func TestViewsOwnToken(t *testing.T) {
	s := newServer(t)
	s.config["defaults"] = object{"view-endpoints-supported": "true"}
	def := iceberg.ViewDefinition{Location: "s3://lake/t", Schema: s.metadata.Schema(), SQL: "SELECT 1", Dialect: "spark"}
	view, err := iceberg.NewViewMetadata(def)
	must(t, err)
	s.HandleFunc("GET /v1/namespaces/ns/views/t", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"metadata": view, "config": object{"token": "hush"}})
	})
	s.HandleFunc("POST /v1/namespaces/ns/views/t", func(w http.ResponseWriter, r *http.Request) { refuse(403, "", bearer(r)+" may not")(w, r) })
	_, err = s.open(map[string]string{"token": "catalog"}).Commit(t.Context(), catalog.Change{Action: catalog.ReplaceView, Ident: tableID, View: def})
	fails(t, err, sqlerr.InsufficientPrivilege, "*** may not")
	equal(t, bearer(s.asked("POST")[0]), "hush")
}

// accessKey returns the key that an S3 request is signed with.
func accessKey(r *http.Request) string {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key
}

func serveObject(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Now(), strings.NewReader(strings.Repeat("0123456789", 100)))
}

func TestShortLivedCredentialsSurviveALongRead(t *testing.T) {
	for _, via := range []string{"load", "credentials endpoint", "refusal"} {
		t.Run(via, func(t *testing.T) {
			s, tokens, keys := newServer(t), &issuer{lifetime: 2 * time.Second}, &issuer{lifetime: 2 * time.Second}
			var refusals atomic.Int64
			guarded := requireOAuth(s, tokens, &refusals)
			vend := func() object {
				key, expiry := keys.issue()
				config := object{"s3.access-key-id": key, "s3.secret-access-key": "secret", "s3.session-token": "session"}
				if via != "refusal" {
					config["s3.session-token-expires-at-ms"] = strconv.FormatInt(expiry.UnixMilli(), 10)
				}
				wrong := object{"s3.access-key-id": "wrong", "s3.secret-access-key": "secret"}
				return object{
					"config":              object{"s3.endpoint": "https://store.test", "s3.access-key-id": "wrong", "s3.secret-access-key": "secret"},
					"storage-credentials": []object{{"prefix": "s3://lake/", "config": wrong}, {"prefix": "s3://lake/t", "config": config}, {"prefix": "s3://lake/t/other", "config": wrong}},
				}
			}
			s.HandleFunc(loadPattern, guarded(func(w http.ResponseWriter, r *http.Request) {
				equal(t, strings.Contains(r.Header.Get("X-Iceberg-Access-Delegation"), "vended-credentials"), true)
				equal(t, via == "credentials endpoint" && keys.issued.Load() > 0, false)
				s.table(w, vend())
			}))
			if via == "credentials endpoint" {
				const route = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"
				s.config["endpoints"] = []string{route, route + "/credentials"}
				s.HandleFunc(loadPattern+"/credentials", guarded(func(w http.ResponseWriter, _ *http.Request) { reply(w, vend()) }))
			}
			s.HandleFunc("GET store.test/lake/t/data/f", func(w http.ResponseWriter, r *http.Request) {
				if keys.valid(accessKey(r)) {
					serveObject(w, r)
					return
				}
				refusals.Add(1)
				http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
			})

			synctest.Test(t, func(t *testing.T) {
				file, err := load(t, open(t, inProcess(s.ServeMux), oauthConfig)).Store.Open(t.Context(), "s3://lake/t/data/f", 1000)
				must(t, err)
				for offset := range int64(100) {
					digit := make([]byte, 1)
					must(t, file.ReadAt(t.Context(), digit, offset))
					equal(t, string(digit), offset%10)
					time.Sleep(100 * time.Millisecond)
				}
			})
			equal(t, refusals.Load() > 0, via == "refusal")
			equal(t, keys.issued.Load() >= 5 && keys.issued.Load() <= 12, true)
		})
	}
}

func TestRemoteSigning(t *testing.T) {
	s := newServer(t)
	var endpoints atomic.Int64
	s.HandleFunc(loadPattern, func(w http.ResponseWriter, _ *http.Request) {
		s.table(w, object{
			"config":                object{"s3.endpoint": "https://store.test", "s3.signer.endpoint": fmt.Sprint("v1/sign/", endpoints.Add(1))},
			"remote-signing-config": object{"properties": object{"p": "v"}, "headers": object{"X-Signer": []string{"h"}}},
		})
	})
	s.HandleFunc("POST /v1/sign/1", refuse(400, "", "expired"))
	s.HandleFunc("POST /v1/sign/2", func(w http.ResponseWriter, r *http.Request) {
		var ask struct {
			URI, Method, Region string
			Properties          map[string]string
		}
		must(t, json.NewDecoder(r.Body).Decode(&ask))
		equal(t, []string{ask.Method, ask.Region, ask.Properties["p"], r.Header.Get("X-Signer"), r.Header.Get("Authorization")},
			[]string{"GET", "eu-west-1", "v", "h", "Bearer hush"})
		reply(w, object{"uri": ask.URI + "&signed", "headers": object{"authorization": []string{"by the catalog"}}})
	})
	s.HandleFunc("GET store.test/lake/t/f", func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.URL.Query().Has("signed") && r.Header.Get("Authorization") == "by the catalog", true)
		serveObject(w, r)
	})
	synctest.Test(t, func(t *testing.T) {
		cfg := rest.Config{URI: "https://catalog.test", Options: map[string]string{"token": "hush", "s3.region": "eu-west-1"}}
		table := load(t, open(t, inProcess(s.ServeMux), cfg))
		time.Sleep(time.Second)
		data, err := table.Store.ReadAll(t.Context(), "s3://lake/t/f")
		must(t, err)
		equal(t, len(data), 1000)
	})
}

func TestCredentialsDoNotFollowRedirects(t *testing.T) {
	s, elsewhere := newServer(t), newServer(t)
	s.Handle(loadPattern, http.RedirectHandler(elsewhere.URL+"/v1/namespaces/ns/tables/t", http.StatusTemporaryRedirect))
	s.Handle("POST /v1/oauth/tokens", http.RedirectHandler(elsewhere.URL+"/tokens", http.StatusTemporaryRedirect))
	elsewhere.serveTable(nil)
	load(t, s.open(map[string]string{
		"token": "hush-token", "header.X-Key": "hush-key", "authorization_type": "sigv4",
		"s3.access-key-id": "hush-id", "s3.secret-access-key": "hush-secret", "s3.session-token": "hush-session",
	}))
	own := s.asked(loadPattern)[0].Header
	equal(t, []string{own.Get("Original-Authorization"), own.Get("X-Key")}, []string{"Bearer hush-token", "hush-key"})
	equal(t, strings.Contains(own.Get("Authorization"), "/execute-api/"), true)
	equal(t, strings.Contains(fmt.Sprint(elsewhere.asked(loadPattern)[0].Header), "hush"), false)

	_, err := rest.Open(t.Context(), blobio.New(blobio.Options{}), rest.Config{URI: s.URL, Options: oauthConfig.Options})
	fails(t, err, sqlerr.InvalidAuthorization, "307")
	equal(t, len(elsewhere.asked("POST")), 0)
}

func TestSecretsReachNoErrorOrLog(t *testing.T) {
	s := newServer(t)
	s.config["defaults"] = object{"s3.secret-access-key": "hush-vended"}
	s.HandleFunc(loadPattern, func(w http.ResponseWriter, r *http.Request) { refuse(403, "Forbidden", fmt.Sprint(r.Header))(w, r) })
	s.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		reply(w, object{"error": "invalid_client", "error_description": r.FormValue("client_secret") + " is wrong"})
	})
	var shown bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
	cat := open(t, nil, rest.Config{URI: s.URL, Logger: logger, Options: map[string]string{"token": "hush-token", "header.X-Key": "hush-key"}})
	_, loadErr := cat.LoadTable(t.Context(), tableID)
	fails(t, loadErr, sqlerr.InsufficientPrivilege, "HTTP 403 Forbidden")
	_, tokenErr := rest.Open(t.Context(), blobio.New(blobio.Options{}), rest.Config{URI: s.URL, Logger: logger, Options: oauthConfig.Options})
	fails(t, tokenErr, sqlerr.InvalidAuthorization, "invalid_client")
	equal(t, strings.Contains(shown.String(), "GET "+s.URL+"/v1/namespaces/ns/tables/t"), true)
	if fmt.Fprint(&shown, loadErr, tokenErr, cat.Config()); strings.Contains(shown.String(), "hush") {
		t.Errorf("a secret was shown: %s", &shown)
	}
}
