package txn

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// CatalogName is what SQL calls the connected catalog.
const CatalogName = "iceberg_catalog"

// Statement is one statement's view of its session. If the statement fails, the session rolls the
// transaction back to where the statement began.
type Statement struct {
	*Transaction
	Env       *function.Env
	Namespace catalog.Namespace // where unqualified names are
	// Explicit is true inside BEGIN … COMMIT, and false when the statement commits by itself.
	Explicit bool
	// FormatVersion is for new tables. Zero leaves it to the catalog.
	FormatVersion int
	// Execution says how to run a plan.
	Execution operator.Options
	Logger    *slog.Logger
	// Files reaches the paths and URLs that SQL names. Use ExternalStore.
	Files *blobio.Store
	// Shared lives as long as the database handle, for state that its sessions share.
	Shared *sync.Map
	// Input, unless nil, is rows that the program supplies.
	Input plan.Table
	// Locked are the tables that the statement reads FOR UPDATE.
	Locked []plan.Table
	// Plan binds and optimises one statement of SQL text in this transaction.
	Plan func(ctx context.Context, sql string) (plan.Statement, error)
}

// Result is what a statement other than a query returns.
type Result struct {
	RowsAffected    int64
	LastInsertID    int64
	HasLastInsertID bool
	// Columns, unless empty, describe Rows.
	Columns []expr.Column
	Rows    []*vector.Batch
}

// Ident returns the table that a name means as written: t, ns.t or "ns.t".
func (s *Statement) Ident(name []string) catalog.Ident {
	if len(name) == 1 && !strings.Contains("."+name[0]+".", "..") {
		name = strings.Split(name[0], ".")
	}
	last := len(name) - 1
	return catalog.Ident{Namespace: s.NamespaceOf(name[:last]), Name: name[last]}
}

// NamespaceOf returns the namespace that a name means as written. No name means the session's.
func (s *Statement) NamespaceOf(name []string) catalog.Namespace {
	if len(name) > 0 && strings.EqualFold(name[0], CatalogName) {
		name = name[1:]
	}
	if len(name) == 0 {
		return s.Namespace
	}
	return name[:len(name):len(name)]
}

// ExternalStore returns the store for a path or URL that SQL names, unless that is forbidden.
func (s *Statement) ExternalStore(what string) (*blobio.Store, error) {
	if s.Files == nil {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "%s names a path or URL, which external_access=false forbids", what)
	}
	return s.Files, nil
}
