package blobio

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/icebergsql/icebergsql/internal/backoff"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// fail gives a bucket's error a SQLSTATE and the name of the file.
func (a address) fail(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the bare error repeats the path
		err = pathErr.Err
	}
	code := sqlerr.CodeOf(err)
	switch {
	case ctx.Err() != nil:
		code, err = sqlerr.Canceled, ctx.Err()
	case code != "":
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrExist):
		code = sqlerr.DuplicateFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	case errors.Is(err, errors.ErrUnsupported):
		code = sqlerr.FeatureNotSupported
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		code = sqlerr.DiskFull
	default:
		code = sqlerr.IO
	}
	return sqlerr.New(code, "cannot %s %s: %w", action, a, err)
}

// transient reports whether trying again could help.
func transient(err error) bool {
	for _, lasting := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, errors.ErrUnsupported} {
		if errors.Is(err, lasting) {
			return false
		}
	}
	return sqlerr.CodeOf(err) == ""
}

const maxAttempts = 5

var retries = backoff.Policy{First: 10 * time.Millisecond, Factor: 4, Attempts: maxAttempts}

// retry repeats an idempotent call while it fails transiently.
func retry(ctx context.Context, call func() error) error {
	for attempt := 1; ; attempt++ {
		err := call()
		if err == nil || !transient(err) || !retries.Again(ctx, attempt) {
			return err
		}
	}
}
