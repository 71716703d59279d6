package ddl

import (
	"cmp"
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/exec/internal/show"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// versionedOutsideTransaction is versioned for a statement that takes effect at once.
func versionedOutsideTransaction(st *statement.Context, what string) (catalog.Versioned, error) {
	cat, err := st.Versioned(what)
	if err != nil {
		return nil, err
	}
	return cat, st.CheckAutocommit(what)
}

func referenceKind(tag bool) catalog.ReferenceKind {
	if tag {
		return catalog.Tag
	}
	return catalog.Branch
}

func createReference(ctx context.Context, st *statement.Context, s *plan.CreateReference) (*rowset.Rows, error) {
	kind := referenceKind(s.Tag)
	cat, err := versionedOutsideTransaction(st, "CREATE "+string(kind))
	if err != nil {
		return nil, err
	}
	created, err := cat.CreateReference(ctx, kind, s.Name, catalog.Revision(s.From))
	if err != nil {
		return show.References(), tolerate(s.IfNotExists, err, sqlerr.DuplicateObject)
	}
	return show.References(created), nil
}

func dropReference(ctx context.Context, st *statement.Context, s *plan.DropReference) error {
	kind := referenceKind(s.Tag)
	cat, err := versionedOutsideTransaction(st, "DROP "+string(kind))
	if err != nil {
		return err
	}
	return tolerate(s.IfExists, cat.DropReference(ctx, kind, s.Name), sqlerr.UndefinedObject)
}

func mergeReference(ctx context.Context, st *statement.Context, s *plan.MergeReference) (*rowset.Rows, error) {
	cat, err := versionedOutsideTransaction(st, "MERGE BRANCH")
	if err != nil {
		return nil, err
	}
	from, into := cmp.Or(s.From, cat.Reference()), cmp.Or(s.Into, cat.Reference())
	if from == into {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "cannot merge branch %q into itself; write MERGE BRANCH source INTO target", from)
	}
	head, err := cat.Merge(ctx, catalog.Revision{Name: from}, into)
	return show.References(head), err
}
