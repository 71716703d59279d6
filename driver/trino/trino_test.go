package trino_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	_ "github.com/icebergsql/icebergsql/driver/trino"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestOnlyLargeQueriesNeedTheCluster(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no entry for hunter2", http.StatusForbidden)
	}))
	defer server.Close()
	db := sqltest.Open(t, t.TempDir()+"?engine_min_bytes=20KB&engine="+server.URL+"?catalog=lake%26accessToken=hunter2")
	sqltest.Exec(t, db, `CREATE TABLE t (id bigint, s text);
		INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 10000) g(i); INSERT INTO t VALUES (0, 'small')`)
	sqltest.Want(t, db, "SELECT s FROM t WHERE id = 0", "small")
	if where := sqltest.Rows(t, db, "EXPLAIN SELECT md5(s) FROM t")[0]; !strings.Contains(where, "differently for md5") {
		t.Errorf("EXPLAIN says %q", where)
	}
	_, err := db.Exec("SELECT max(s) FROM t")
	if sqltest.WantError(t, err, "08006", "option engine"); err != nil && strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error shows the token: %v", err)
	}
}

func TestJSONBIsNeverComparedByTheCluster(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "closed", http.StatusForbidden)
	}))
	defer server.Close()
	db := sqltest.Open(t, t.TempDir()+"?engine_min_bytes=1&engine="+server.URL+"?catalog=lake")
	sqltest.Exec(t, db, `CREATE TABLE t (j jsonb); INSERT INTO t VALUES ('9'), ('9.0'), ('10')`)
	for query, want := range map[string]string{
		"SELECT count(*) FROM t WHERE j = '9'":              "2",
		"SELECT count(DISTINCT j) FROM t":                   "2",
		"SELECT max(j) FROM t":                              "10",
		"SELECT j FROM t ORDER BY j DESC LIMIT 1":           "10",
		"SELECT count(*) FROM t a JOIN t b USING (j)":       "5",
		"SELECT j || j FROM t WHERE j::text = '10'":         "[10,10]",
		"SELECT count(*) FROM (SELECT j FROM t GROUP BY j)": "2",
	} {
		sqltest.Want(t, db, query, want)
	}
	// Its text may go there.
	sqltest.Fails(t, db, "SELECT count(*) FROM t WHERE j LIKE '%.0'", "08006")
}
