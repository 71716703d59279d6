package rest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// A status of 2xx alone confirms no commit: Glue sends 200 for an operation that it does not have, and so may a proxy's login page.

// confirmTableCommit accepts an answer that has the table's metadata, even if that cannot be read.
func confirmTableCommit(req request, resp *response) error {
	var answer struct{ Metadata map[string]json.RawMessage }
	if json.Unmarshal(resp.body, &answer) != nil || len(answer.Metadata) == 0 {
		return unconfirmed(req, resp)
	}
	return nil
}

// confirmTransaction accepts an answer that says nothing. Not every server marks it with 204.
func confirmTransaction(req request, resp *response) error {
	isDone := resp.status == http.StatusNoContent || resp.status == http.StatusOK
	isEmpty := slices.Contains([]string{"", "{}", "null"}, strings.TrimSpace(string(resp.body)))
	if !isDone || !isEmpty {
		return unconfirmed(req, resp)
	}
	return nil
}

func unconfirmed(req request, resp *response) error {
	return sqlerr.New(sqlerr.CommitUnknown,
		"it is unknown whether the change was made: the answer to %s has status %d, but is not how an Iceberg catalog confirms a commit",
		req.shown(), resp.status)
}
