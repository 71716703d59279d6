package resolve

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/dml"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// WriteTarget implements plan.WritableCatalog.
func (c Catalog) WriteTarget(ctx context.Context, name []string, reads bool) (*plan.WriteTarget, error) {
	table, branch, err := c.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	return dml.Describe(ctx, table, branch, reads)
}

// locate finds the table that a statement writes to, and the branch that its name selects, if any.
func (c Catalog) locate(ctx context.Context, name []string) (*txn.Table, string, error) {
	if err := c.CheckWritable(); err != nil {
		return nil, "", err
	}
	found, err := c.find(ctx, name)
	switch {
	case err != nil:
	case found.metadata != "":
		err = sqlerr.New(sqlerr.WrongObjectType, "the metadata table %s of %q cannot be written to", found.metadata, found.Name)
	case found.refType == iceberg.Tag:
		err = sqlerr.New(sqlerr.WrongObjectType, "tag %q cannot be written to; create a branch from it", found.ref)
	case found.ref != "":
		err = found.checkRef()
	}
	if err != nil {
		return nil, "", err
	}
	table, err := c.Write(ctx, found.Name)
	return table, found.ref, err
}
