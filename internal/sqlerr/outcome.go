package sqlerr

import (
	"errors"
	"io/fs"
	"slices"
)

// The errors that package catalog exports. Each stands for the errors with the codes in classes.
var (
	ErrConflict       error = &Error{Code: SerializationFailure, Message: "another commit came first"}
	ErrUnknownOutcome error = &Error{Code: CommitUnknown, Message: "the commit may or may not have happened"}
	ErrExists         error = &Error{Code: DuplicateTable, Message: "it already exists"}
	ErrNotFound       error = &Error{Code: UndefinedTable, Message: "it does not exist"}
)

var classes = map[Code]error{
	SerializationFailure: ErrConflict,
	CommitUnknown:        ErrUnknownOutcome,
	DuplicateTable:       ErrExists,
	DuplicateNamespace:   ErrExists,
	UndefinedTable:       ErrNotFound,
	UndefinedNamespace:   ErrNotFound,
}

// Matches reports whether target is the exported error that stands for a code.
func (c Code) Matches(target error) bool {
	class := classes[c]
	return class != nil && class == target //nolint:errorlint // this is what errors.Is asks
}

// Is lets errors.Is find the exported errors.
func (e *Error) Is(target error) bool { return e.Code.Matches(target) }

// settled is the error of a commit that is known to have changed nothing.
type settled struct{ error }

func (e settled) Unwrap() error { return e.error }

// Settle, when deferred by one of our catalogs, vouches that a commit's error is CommitUnknown if it may have happened.
func Settle(err *error) {
	if *err != nil && classes[CodeOf(*err)] == nil {
		*err = settled{*err}
	}
}

// Outcome makes the error of any catalog's commit CommitUnknown, unless it says that nothing changed. Another
// SQLSTATE does not say so: it may be that of a file which the catalog wrote after the commit had happened.
func Outcome(err error) error {
	code := CodeOf(err)
	_, isSettled := errors.AsType[settled](err)
	isRefusal := slices.Contains([]Code{InsufficientPrivilege, ReadOnly}, code) && !errors.Is(err, fs.ErrPermission)
	switch {
	case err == nil || code == CommitUnknown:
		return err
	case !errors.Is(err, ErrUnknownOutcome) && (classes[code] != nil || isSettled || isRefusal):
		return err
	}
	return New(CommitUnknown, "the commit may or may not have happened: %w", err)
}
