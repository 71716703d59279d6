package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func versioned(st *txn.Statement, what string) (catalog.Versioned, error) {
	cat, ok := st.Catalog().(catalog.Versioned)
	if !ok {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported,
			"%s needs a Nessie catalog; the branches and tags of one table are made by ALTER TABLE … CREATE BRANCH and listed in \"t$refs\"", what)
	}
	return cat, nil
}

// versionedOutsideTransaction is versioned for a statement that takes effect at once.
func versionedOutsideTransaction(st *txn.Statement, what string) (catalog.Versioned, error) {
	cat, err := versioned(st, what)
	if err != nil {
		return nil, err
	}
	return cat, refuseInTransaction(st, what)
}

func referenceKind(tag bool) catalog.ReferenceKind {
	if tag {
		return catalog.Tag
	}
	return catalog.Branch
}

func referenceRows(references ...catalog.Reference) *rows {
	out := newRows("type name hash")
	for _, reference := range references {
		out.add(reference.Kind, reference.Name, reference.Hash)
	}
	return out
}

func createReference(ctx context.Context, st *txn.Statement, s *plan.CreateReference) (*rows, error) {
	kind := referenceKind(s.Tag)
	cat, err := versionedOutsideTransaction(st, "CREATE "+string(kind))
	if err != nil {
		return nil, err
	}
	created, err := cat.CreateReference(ctx, kind, s.Name, catalog.Revision(s.From))
	if err != nil {
		return referenceRows(), tolerate(s.IfNotExists, err, sqlerr.DuplicateObject)
	}
	return referenceRows(created), nil
}

func dropReference(ctx context.Context, st *txn.Statement, s *plan.DropReference) error {
	kind := referenceKind(s.Tag)
	cat, err := versionedOutsideTransaction(st, "DROP "+string(kind))
	if err != nil {
		return err
	}
	return tolerate(s.IfExists, cat.DropReference(ctx, kind, s.Name), sqlerr.UndefinedObject)
}

func mergeReference(ctx context.Context, st *txn.Statement, s *plan.MergeReference) (*rows, error) {
	cat, err := versionedOutsideTransaction(st, "MERGE BRANCH")
	if err != nil {
		return nil, err
	}
	from, into := cmp.Or(s.From, cat.Reference()), cmp.Or(s.Into, cat.Reference())
	if from == into {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "cannot merge branch %q into itself; write MERGE BRANCH source INTO target", from)
	}
	head, err := cat.Merge(ctx, catalog.Revision{Name: from}, into)
	return referenceRows(head), err
}

func showReferences(ctx context.Context, st *txn.Statement, onlyCurrent bool) (*rows, error) {
	cat, err := versioned(st, "SHOW REFERENCES")
	if err != nil {
		return nil, err
	}
	references, err := cat.ListReferences(ctx)
	return referenceRows(slices.DeleteFunc(references, func(r catalog.Reference) bool { return onlyCurrent && r.Name != cat.Reference() })...), err
}

func showLog(ctx context.Context, st *txn.Statement, name []string) (*rows, error) {
	cat, err := versioned(st, "SHOW LOG")
	if err != nil {
		return nil, err
	}
	out := newRows("hash parents author committer message commit_time:time")
	for entry, err := range cat.Log(ctx, catalog.Revision{Name: strings.Join(name, ".")}) {
		if err != nil {
			return nil, err
		}
		out.add(entry.Hash, strings.Join(entry.Parents, ","), entry.Author, entry.Committer, entry.Message, entry.Time)
	}
	return out, nil
}
