package ddl

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// hint only makes sure that what the statement names exists.
func hint(ctx context.Context, st *statement.Context, s *plan.Hint) error {
	for _, name := range s.Names {
		err := checkExists(ctx, st, s.Kind, name)
		err = tolerate(s.IfExists, err, sqlerr.UndefinedTable, sqlerr.UndefinedNamespace, sqlerr.UndefinedObject)
		if err != nil {
			return err
		}
	}
	return nil
}

func checkExists(ctx context.Context, st *statement.Context, kind plan.ObjectKind, name []string) error {
	switch kind {
	case plan.IndexObject:
		_, _, err := indexOwner(ctx, st, name)
		return err
	case plan.NamespaceObject:
		in, ns := st.LocateNamespace(name)
		if slices.Equal(ns, st.Namespace) {
			return nil
		}
		_, err := in.ResolveNamespace(ctx, ns)
		return err
	case plan.TableObject:
		in, id := st.Locate(name)
		_, err := in.Lookup(ctx, id)
		return err
	case plan.ObjectKind(txn.TypeObject):
		in, id := st.Locate(name)
		_, found, err := in.Object(ctx, txn.TypeObject, id)
		if err == nil && !found {
			err = sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", id)
		}
		return err
	}
	return nil
}
