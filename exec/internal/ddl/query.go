package ddl

import (
	"context"
	"errors"

	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// planOwn plans SQL that this package wrote. Errors lose their place, since the user never saw that text.
func planOwn(ctx context.Context, st *txn.Statement, sql string) (plan.Statement, error) {
	statement, err := st.Plan(ctx, sql)
	return statement, unplaced(err)
}

func unplaced(err error) error {
	if located, ok := errors.AsType[*sqlerr.Error](err); ok && located.Pos.Line != 0 {
		return &sqlerr.Error{Code: located.Code, Message: located.Message, Cause: located.Cause}
	}
	return err
}

func hasRow(ctx context.Context, st *txn.Statement, query string) (bool, error) {
	statement, err := planOwn(ctx, st, query)
	if err != nil {
		return false, err
	}
	batches := operator.Open(ctx, statement.(*plan.Query).Root, st.Execution)
	defer batches.Close()
	batch, err := batches.Next(ctx)
	return batch != nil, unplaced(err)
}
