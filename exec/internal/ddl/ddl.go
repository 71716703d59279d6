// Package ddl runs the statements that define, describe and maintain what a catalog holds, and
// serves information_schema and pg_catalog.
//
// It stages its changes in the statement's transaction and never commits: the session does that, and
// undoes a statement that fails. Only the references of a versioned catalog and the maintenance
// procedures that delete files act at once, so they are refused inside BEGIN … COMMIT.
package ddl

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Run runs a statement that is neither a query nor DML.
func Run(ctx context.Context, st *txn.Statement, statement plan.Statement) (txn.Result, error) {
	if command, ok := statement.(plan.Command); ok && command.Writes() {
		if err := st.CheckWritable(); err != nil {
			return txn.Result{}, err
		}
	}
	var err error
	switch s := statement.(type) {
	case *plan.CreateTable:
		return createTable(ctx, st, s)
	case *plan.Show:
		return resultOf(show(ctx, st, s))
	case *plan.CallProcedure:
		return call(ctx, st, s)
	case *plan.CreateReference:
		return resultOf(createReference(ctx, st, s))
	case *plan.MergeReference:
		return resultOf(mergeReference(ctx, st, s))
	case *plan.DropReference:
		err = dropReference(ctx, st, s)
	case *plan.CreateNamespace:
		err = createNamespace(ctx, st, s)
	case *plan.AlterNamespace:
		err = alterNamespace(ctx, st, s)
	case *plan.CreateView:
		err = createView(ctx, st, s)
	case *plan.Drop:
		err = drop(ctx, st, s)
	case *plan.AlterTable:
		err = alterTable(ctx, st, s)
	case *plan.RenameIndex:
		err = renameIndex(ctx, st, s)
	default:
		err = sqlerr.New(sqlerr.Internal, "cannot run a %T", statement)
	}
	return txn.Result{}, err
}

// tolerate drops an error with one of the codes, when IF EXISTS or IF NOT EXISTS was said.
func tolerate(said bool, err error, codes ...sqlerr.Code) error {
	if said && slices.Contains(codes, sqlerr.CodeOf(err)) {
		return nil
	}
	return err
}

func refuseInTransaction(st *txn.Statement, what string) error {
	if st.Explicit {
		return sqlerr.New(sqlerr.ActiveTransaction, "%s cannot be rolled back, so it cannot run inside a transaction", what)
	}
	return nil
}
