package txn

import (
	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/internal/function"
)

// Statement is the part of a statement that package files uses.
type Statement struct {
	*Transaction
	Env           *function.Env
	Execution     operator.Options
	ExternalStore func(what string) (*blobio.Store, error)
}

// Result is what package files returns.
type Result struct {
	RowsAffected int64
}
