//go:build icebergsql_noaws

package driver_test

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestWithoutAWSTheErrorNamesTheTag(t *testing.T) {
	sqltest.Fails(t, sqltest.Open(t, "mem://"), "SELECT * FROM read_csv('s3://lake/f.csv')", "0A000", "icebergsql_noaws")
	for _, dsn := range []string{"s3://lake/warehouse", "http://127.0.0.1:1?endpoint_type=glue"} {
		sqltest.Fails(t, sqltest.Open(t, dsn), "SHOW TABLES", "0A000", "icebergsql_noaws")
	}
}
