//go:build peers

package servers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func respond(status int, body string) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

func testLostReplies(t *testing.T, dsn string) {
	setup, namespace := openInNewNamespace(t, dsn)
	sqltest.Exec(t, setup, `CREATE TABLE t (id int); INSERT INTO t VALUES (1)`)

	var onCommit func(*http.Request) (*http.Response, error)
	db := openThrough(t, withOption(dsn, "namespace="+namespace), func(req *http.Request) (*http.Response, error) {
		if fault := onCommit; fault != nil && req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/tables/t") {
			onCommit = nil
			return fault(req)
		}
		return http.DefaultTransport.RoundTrip(req)
	})

	onCommit = func(*http.Request) (*http.Response, error) { return respond(http.StatusTooManyRequests, "{}"), nil }
	sqltest.Exec(t, db, `INSERT INTO t VALUES (2)`)

	onCommit = func(req *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(req)
		must(t, err)
		resp.Body.Close()
		return nil, errors.New("the reply was lost")
	}
	sqltest.Exec(t, db, `INSERT INTO t VALUES (3)`)

	// This request is held up until after the driver has given up on it.
	var late *http.Request
	onCommit = func(req *http.Request) (*http.Response, error) {
		late = req.Clone(t.Context())
		return respond(http.StatusGatewayTimeout, "{}"), nil
	}
	sqltest.Fails(t, db, `INSERT INTO t VALUES (4)`, "40003")
	sqltest.Want(t, setup, `SELECT id FROM t ORDER BY id`, "1", "2", "3")
	resp, err := http.DefaultTransport.RoundTrip(late)
	must(t, err)
	resp.Body.Close()
	sqltest.Want(t, setup, `SELECT id FROM t ORDER BY id`, "1", "2", "3", "4")
}

// gate stands before SeaweedFS and gives it what it lacks: OAuth2 tokens and vended keys, which
// here last two seconds. It signs the requests that it lets through with the server's real keys.
type gate struct {
	s3           peers.S3
	tokens, keys atomic.Int64
	oneAtATime   sync.Mutex
}

const shortLife = 2 * time.Second

func newCredential(issued *atomic.Int64) string {
	issued.Add(1)
	return strconv.FormatInt(time.Now().Add(shortLife).UnixMilli(), 10)
}

func isCurrent(credential string) bool {
	expiry, err := strconv.ParseInt(credential, 10, 64)
	return err == nil && time.Now().UnixMilli() < expiry
}

func (g *gate) roundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case strings.HasPrefix(req.URL.String(), g.s3.Endpoint+"/"):
		if !isCurrent(req.Header.Get("X-Amz-Security-Token")) {
			return respond(http.StatusBadRequest, "<Error><Code>ExpiredToken</Code></Error>"), nil
		}
		g.oneAtATime.Lock()
		defer g.oneAtATime.Unlock()
		if strings.HasSuffix(req.URL.Path, ".parquet") {
			time.Sleep(100 * time.Millisecond)
		}
		return g.forward(req)
	case strings.HasSuffix(req.URL.Path, "/oauth/tokens"):
		return respond(http.StatusOK, fmt.Sprintf(`{"access_token":%q,"token_type":"bearer","expires_in":2}`, newCredential(&g.tokens))), nil
	case !isCurrent(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")):
		return respond(http.StatusUnauthorized, "{}"), nil
	}
	resp, err := g.forward(req)
	if err != nil || !strings.Contains(req.URL.Path, "/tables/t") || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	var result map[string]json.RawMessage
	if err := json.NewDecoder(resp.Body).Decode(&result); err != nil {
		return nil, err
	}
	result["config"] = fmt.Appendf(nil, `{"s3.endpoint":%q,"s3.access-key-id":"vended","s3.secret-access-key":"vended",
		"s3.session-token":%q,"s3.session-token-expires-at-ms":%[2]q}`, g.s3.Endpoint, newCredential(&g.keys))
	body, err := json.Marshal(result)
	return respond(http.StatusOK, string(body)), err
}

func (g *gate) forward(req *http.Request) (*http.Response, error) {
	const emptyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	req = req.Clone(req.Context())
	req.Header = http.Header{"Range": req.Header["Range"], "X-Amz-Content-Sha256": {emptyHash}}
	if req.Header["Range"] == nil {
		req.Header.Del("Range")
	}
	keys := aws.Credentials{AccessKeyID: g.s3.AccessKey, SecretAccessKey: g.s3.SecretKey}
	if err := v4.NewSigner().SignHTTP(req.Context(), keys, req, emptyHash, "s3", "us-east-1", time.Now()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(req)
}

func testShortLivedCredentials(t *testing.T, s3 peers.S3, direct string) {
	setup, namespace := openInNewNamespace(t, direct)
	sqltest.Exec(t, setup, `CREATE TABLE t (file int, id int) PARTITIONED BY (file); INSERT INTO t SELECT i % 100, i FROM generate_series(1, 1000) AS s(i)`)
	g := &gate{s3: s3}
	db := openThrough(t, dsn(s3.Catalog, map[string]string{
		"warehouse": "s3://" + peers.TableBucket + "/", "prefix": peers.TableBucket, "namespace": namespace, "client_id": "me", "client_secret": "secret",
	}), g.roundTrip)
	// The gate makes each of the 100 files take a tenth of a second.
	sqltest.Want(t, db, `SELECT sum(id) FROM t`, "500500")
	if g.tokens.Load() < 3 || g.keys.Load() < 3 {
		t.Errorf("the scan needed only %d tokens and %d keys, so it proves nothing", g.tokens.Load(), g.keys.Load())
	}
}

// fetch is a GET of a file in the store.
type fetch struct {
	path, byteRange string
	size            int64
	reachesEnd      bool
}

func testPointQuery(t *testing.T, s3 peers.S3) {
	location := dsn("s3://"+peers.Bucket+"/large", s3.Properties())
	setup := sqltest.Open(t, location)
	// Uncompressed, so that the test spends its time on bytes, not on making them random.
	sqltest.Exec(t, setup, `
		CREATE TABLE t (id bigint, payload text) SORTED BY (id) TBLPROPERTIES ('write.parquet.compression-codec' = 'uncompressed');
		INSERT INTO t SELECT i, i::text || repeat('x', 250) FROM generate_series(1, 4200000) AS s(i)`)
	var tableSize int64
	must(t, setup.QueryRow(`SELECT sum(file_size_in_bytes) FROM "t$files"`).Scan(&tableSize))
	if tableSize < 1<<30 {
		t.Fatalf("the table has only %d bytes", tableSize)
	}

	var mu sync.Mutex
	var fetches []fetch
	db := openThrough(t, location, func(req *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		resp.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		fetches = append(fetches, fetch{req.URL.Path, req.Header.Get("Range"), int64(len(body)), bytes.HasSuffix(body, []byte("PAR1"))})
		return resp, err
	})
	const query = `SELECT id, length(payload) FROM t WHERE id = 2345678`
	sqltest.Want(t, db, query, "2345678|257")
	var fetched int64
	for _, f := range fetches {
		fetched += f.size
	}
	t.Logf("%d requests fetched %d of %d bytes", len(fetches), fetched, tableSize)
	if fetched*100 >= tableSize {
		t.Errorf("a point query fetched %d of %d bytes: %v", fetched, tableSize, fetches)
	}

	fetches = nil
	sqltest.Want(t, db, query, "2345678|257")
	t.Logf("repeated, it made %d requests", len(fetches))
	for _, f := range fetches {
		if f.reachesEnd || strings.Contains(f.path, "/metadata/") {
			t.Errorf("the repeated query fetched %v again", f)
		}
	}
}
