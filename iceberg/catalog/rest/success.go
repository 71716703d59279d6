package rest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// A status of 2xx alone confirms no commit: Glue sends 200 for an operation that it does not have, and so may a proxy's login page.

// confirmsTableCommit reports whether an answer has the table's metadata, even if that cannot be read.
func confirmsTableCommit(resp *response) bool {
	var answer struct{ Metadata map[string]json.RawMessage }
	return json.Unmarshal(resp.body, &answer) == nil && len(answer.Metadata) > 0
}

// confirmsTransaction reports whether an answer says nothing. Not every server marks that with 204.
func confirmsTransaction(resp *response) bool {
	isDone := resp.status == http.StatusNoContent || resp.status == http.StatusOK
	isEmpty := slices.Contains([]string{"", "{}", "null"}, strings.TrimSpace(string(resp.body)))
	return isDone && isEmpty
}

func unconfirmed(req request, resp *response) error {
	return sqlerr.New(sqlerr.CommitUnknown,
		"it is unknown whether the change was made: the answer to %s has status %d, but is not how an Iceberg catalog confirms a commit",
		req.shown(), resp.status)
}
