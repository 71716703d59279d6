package transport

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
)

// StatusError is a store's refusal. It matches the io/fs error that its status stands for, and none if it is transient.
type StatusError struct {
	Status int
	// Detail is the store's own code and message.
	Detail string
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

func (e *StatusError) Unwrap() error {
	switch e.Status {
	case http.StatusNotFound, http.StatusGone:
		return fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return fs.ErrPermission
	case http.StatusConflict, http.StatusPreconditionFailed:
		return fs.ErrExist
	case http.StatusNotImplemented:
		return errors.ErrUnsupported
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return nil
	}
	if e.Status < http.StatusInternalServerError {
		return fs.ErrInvalid
	}
	return nil
}
