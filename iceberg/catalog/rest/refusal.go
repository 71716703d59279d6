package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/icebergsql/icebergsql/internal/secret"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// refusal is a server's answer that is not a success.
type refusal struct {
	status int
	// kind is the name of a Java exception, or one of Nessie's error codes.
	kind    string
	message string
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("HTTP %d %s", r.status, cmp.Or(r.kind, http.StatusText(r.status)))
	if r.message != "" {
		text += ": " + r.message
	}
	return text
}

// Is matches fs.ErrNotExist if the server has the table but not its metadata file.
func (r *refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.kind == "NotFoundException" && r.mentions(".metadata.json") //nolint:errorlint // this is the comparison
}

func (r *refusal) mentions(text string) bool {
	return strings.Contains(strings.ToLower(r.kind+" "+r.message), text)
}

// saysMissing reports whether the name that was asked for does not exist. The server's own trouble
// with a file or a bucket can have the same status, or an exception of a like name.
func (r *refusal) saysMissing() bool {
	switch r.kind {
	case "NoSuchTableException", "NoSuchIcebergTableException", "NoSuchViewException", "NoSuchIcebergViewException", "NoSuchNamespaceException":
		return true
	case "NotFoundException":
		if r.mentions(".metadata.json") {
			return false
		}
	case "NoSuchKeyException", "NoSuchBucketException":
		return false
	}
	return r.status == http.StatusNotFound
}

func (c *client) refused(req request, resp *response, token string) error {
	var body struct {
		Error struct{ Type, Message string }
		// Nessie's own API and AWS answer with these.
		ErrorCode, Message string
	}
	if json.Unmarshal(resp.body, &body) != nil {
		body.Message = strings.Join(strings.Fields(string(resp.body)), " ")
	}
	scrub := func(text string) string {
		const longest = 1000
		text = secret.Scrub(c.auth.scrub(text, token), c.secrets...)
		return strings.ToValidUTF8(text[:min(len(text), longest)], "")
	}
	r := &refusal{resp.status, scrub(cmp.Or(body.Error.Type, body.ErrorCode)), scrub(cmp.Or(body.Error.Message, body.Message))}

	code := sqlerr.ServerRejected
	switch {
	case r.status == http.StatusUnauthorized, r.status == statusExpired:
		code = sqlerr.InvalidAuthorization
	case r.status == http.StatusForbidden:
		code = sqlerr.InsufficientPrivilege
	case r.status == http.StatusMethodNotAllowed, r.status == http.StatusNotAcceptable, r.status == http.StatusNotImplemented:
		code = sqlerr.FeatureNotSupported
	case r.status == http.StatusNotFound && req.doubtful && !strings.HasPrefix(r.kind, "NoSuch"):
		return sqlerr.New(sqlerr.FeatureNotSupported, "this catalog does not offer %s: %w", req.shown(), r)
	case r.kind == "NoSuchReferenceException", r.kind == "REFERENCE_NOT_FOUND":
		code = sqlerr.UndefinedObject
	}
	return sqlerr.New(code, "the catalog refused %s: %w", req.shown(), r)
}

// refusalOf returns the answer behind an error that has no better code than ServerRejected, else a refusal of status 0.
func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok && sqlerr.CodeOf(err) == sqlerr.ServerRejected {
		return r
	}
	return &refusal{}
}

// meaning says what 404 and 409 mean for one request. A nil error leaves the refusal as it is.
type meaning struct {
	missing, conflict error
	// noNamespace is a 404 that is about the namespace.
	noNamespace error
}

// explain restates a refusal in the catalog's terms, keeping the server's status and message.
func (m meaning) explain(err error) error {
	var meant error
	switch r := refusalOf(err); {
	case m.noNamespace != nil && r.status != 0 && (r.kind == "NoSuchNamespaceException" || (r.status == http.StatusNotFound && m.missing == nil)):
		meant = m.noNamespace
	case r.saysMissing():
		meant = m.missing
	case r.status == http.StatusConflict, r.kind == "NamespaceNotEmptyException", r.kind == "AlreadyExistsException":
		meant = m.conflict
	}
	if meant == nil {
		return err
	}
	return sqlerr.New(sqlerr.CodeOf(meant), "%s (%w)", meant.Error(), refusalOf(err))
}
