// Package remote is where a blank import of driver/trino leaves its client, so that programs without
// that import do not link it.
package remote

import (
	"database/sql"
	"net/http"
	"sync/atomic"
)

// Client reaches Trino.
type Client struct {
	// Open returns a handle on the cluster at a URL, without connecting.
	Open func(url string, client *http.Client) (*sql.DB, error)
	// Refusal returns the server's message if it received a query and failed it, and whether it blames
	// the query rather than itself. The message is empty for any other error.
	Refusal func(err error) (message string, queryAtFault bool)
}

// Trino is nil until the client is linked.
var Trino atomic.Pointer[Client]
