package txn_test

import (
	"context"
	"slices"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// overtaken checks only the requirements that a REST catalog has, and lets a rival commit first, once.
type overtaken struct {
	catalog.Catalog
	rival func()
}

func (c *overtaken) Commit(ctx context.Context, changes ...catalog.Change) ([]*catalog.Table, error) {
	if rival := c.rival; rival != nil {
		c.rival = nil
		rival()
	}
	for i := range changes {
		changes[i].Requirements = slices.DeleteFunc(changes[i].Requirements, func(r iceberg.Requirement) bool {
			_, local := r.(iceberg.AssertUnchanged)
			return local
		})
	}
	return c.Catalog.Commit(ctx, changes...)
}

func TestSerializableGuardsTheBranchesThatItDoesNotWrite(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, id := t.Context(), catalog.Ident{Namespace: catalog.Namespace{"n"}, Name: "t"}
	cat := file.New(blobio.New(blobio.Options{}), t.TempDir())
	must(cat.CreateNamespace(ctx, id.Namespace, nil))
	schema := iceberg.NewSchema(iceberg.Field{Name: "a", Type: iceberg.Type{Kind: iceberg.Int}})
	created, err := table.Create(ctx, cat, id, iceberg.TableDefinition{Schema: schema})
	must(err)
	must(created.Write(table.Change{Branch: "other", NewBranch: true}))
	must(table.Commit(ctx, created))

	tx := txn.Begin(&overtaken{cat, func() {
		moveMain := iceberg.SetRef{Name: iceberg.MainBranch, Ref: created.Committed().Metadata.Refs["other"]}
		_, err := cat.Commit(ctx, catalog.Change{Ident: id, Updates: iceberg.Updates{moveMain}})
		must(err)
	}}, txn.Options{Serializable: true})
	written, err := tx.Write(ctx, id)
	must(err)
	must(written.Write(table.Change{Branch: "side", NewBranch: true}))
	if err := tx.Commit(ctx); sqlerr.CodeOf(err) != sqlerr.SerializationFailure {
		t.Errorf("the commit gave %v although main had changed, want a serialization failure", err)
	}
}
