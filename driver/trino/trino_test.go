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
