package catalog

import "github.com/icebergsql/icebergsql/internal/sqlerr"

// errors.Is finds these in the errors of catalogs, of table.Commit and of the driver. A catalog
// of your own returns them, or wraps them with fmt.Errorf and %w.
var (
	// ErrConflict says that another commit came first and nothing changed: reload and try again. It is SQLSTATE 40001.
	ErrConflict = sqlerr.ErrConflict
	// ErrUnknownOutcome says that a commit may have happened or may yet happen: delete nothing and
	// repeat nothing. It is SQLSTATE 40003, and an error that matches it matches none of the others.
	ErrUnknownOutcome = sqlerr.ErrUnknownOutcome
	// ErrExists says that a table, view or namespace has the name already.
	ErrExists = sqlerr.ErrExists
	// ErrNotFound says that there is no such table, view or namespace.
	ErrNotFound = sqlerr.ErrNotFound
)
