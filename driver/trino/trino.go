// Package trino lets the driver send queries to a Trino cluster that uses the same catalog. Import it
// for its effect, and name the cluster in the DSN:
//
//	import _ "github.com/icebergsql/icebergsql/driver/trino"
//
//	db, err := sql.Open("iceberg", "https://catalog/api?warehouse=lake&engine=https://user@trino-host?catalog=iceberg")
//
// Writes, transactions and any query that Trino might answer differently still run in the process.
package trino

import (
	"database/sql"
	"errors"
	"net/http"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/icebergsql/icebergsql/internal/remote"
)

func init() { remote.Trino.Store(&remote.Client{Open: open, Refusal: refusal}) }

func open(url string, client *http.Client) (*sql.DB, error) {
	config, err := trino.ParseDSN(url)
	if err != nil {
		return nil, err
	}
	// A prepared statement travels in a header, which servers keep short.
	config.Source, config.TimeZone, config.DisableExplicitPrepare, config.HTTPClient = "icebergsql", "UTC", true, client
	connector, err := trino.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func refusal(err error) (string, bool) {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return failure.ErrorName + ": " + failure.Message, failure.ErrorType == "USER_ERROR"
	}
	return "", false
}
