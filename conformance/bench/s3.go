package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/tpc"
)

func init() { register("s3", s3Suite) }

const s3Latency = 30 * time.Millisecond

// slowS3 serves each directory as a bucket that can only be read, on the loopback interface.
func slowS3(buckets map[string]string) *httptest.Server {
	mux := http.NewServeMux()
	for bucket, dir := range buckets {
		mux.Handle("GET /"+bucket+"/", http.StripPrefix("/"+bucket, http.FileServerFS(os.DirFS(dir))))
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(s3Latency)
		mux.ServeHTTP(w, r)
	}))
}

// s3Suite gives DuckDB the list of Parquet files and lets it cache their footers, so that neither
// engine reads metadata again once it is warm.
func s3Suite(b *bench) error {
	events, err := b.events()
	if err != nil {
		return err
	}
	tpch, err := tpc.Generate("tpch", 1)
	if err != nil {
		return err
	}
	lineitem, err := b.loaded("lineitem", "CREATE TABLE lineitem AS SELECT * FROM iceberg_scan('"+tpch.Sources["lineitem"]+"')")
	if err != nil {
		return err
	}
	tables := map[string]string{"events": firstMetadata(events, "events"), "lineitem": firstMetadata(lineitem, "lineitem")}
	buckets := map[string]string{}
	for table, metadata := range tables {
		buckets[table] = filepath.Dir(filepath.Dir(metadata))
	}
	server := slowS3(buckets)
	defer server.Close()

	peerSetup := []string{
		fmt.Sprintf("CREATE SECRET (TYPE s3, KEY_ID 'bench', SECRET 'bench', ENDPOINT '%s', USE_SSL false, URL_STYLE 'path')", server.Listener.Addr()),
		"SET parquet_metadata_cache = true", "SET enable_http_metadata_cache = true",
	}
	var setup []string
	for table, dir := range buckets {
		files, err := filepath.Glob(filepath.Join(dir, "data", "*.parquet"))
		if err != nil {
			return err
		}
		list := strings.ReplaceAll(strings.Join(files, "', '"), dir, "s3://"+table)
		peerSetup = append(peerSetup, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(['%s'])", table, list))
		setup = append(setup, fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM iceberg_scan('s3://%[1]s/metadata/%s', allow_moved_paths => true)",
			table, filepath.Base(tables[table])))
	}
	peer, err := b.openPythonDuckDB(peerSetup...)
	if err != nil {
		return err
	}
	defer peer.close()
	ours, err := b.openOurs("mem://views?s3.endpoint="+server.URL+
		"&s3.region=us-east-1&s3.path-style-access=true&s3.access-key-id=bench&s3.secret-access-key=bench", setup...)
	if err != nil {
		return err
	}
	defer ours.close()
	q6 := tpch.Queries[slices.IndexFunc(tpch.Queries, func(q tpc.Query) bool { return q.Number == 6 })]
	_, err = b.compare(ours, peer,
		query{name: "TPC-H Q6, 30 ms a request", sql: q6.SQL, ratioGoal: 1},
		query{name: "one row by sorted key, 30 ms a request", sql: lookupSQL, ratioGoal: 1})
	return err
}
