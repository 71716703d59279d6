package connect

import (
	"context"
	"errors"
	"iter"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// outside is a user's own catalog. It gives that catalog's errors the SQLSTATEs that the engine goes by.
type outside struct{ catalog.Catalog }

// versionedOutside keeps the methods of a catalog that has branches.
type versionedOutside struct {
	*outside
	references
}

// references is what catalog.Versioned adds to a catalog.
type references interface {
	Reference() string
	At(context.Context, catalog.Revision) (catalog.Versioned, error)
	ListReferences(context.Context) ([]catalog.Reference, error)
	CreateReference(context.Context, catalog.ReferenceKind, string, catalog.Revision) (catalog.Reference, error)
	DropReference(context.Context, catalog.ReferenceKind, string) error
	Log(context.Context, catalog.Revision) iter.Seq2[catalog.LogEntry, error]
	Merge(context.Context, catalog.Revision, string) (catalog.Reference, error)
}

func (c *versionedOutside) At(ctx context.Context, rev catalog.Revision) (catalog.Versioned, error) {
	other, err := c.references.At(ctx, rev)
	if err != nil {
		return nil, coded(err, sqlerr.IO)
	}
	return &versionedOutside{&outside{other}, other}, nil
}

func adapt(own catalog.Catalog) catalog.Catalog {
	if branching, ok := own.(catalog.Versioned); ok {
		return &versionedOutside{&outside{own}, branching}
	}
	return &outside{own}
}

// coded gives a code to an error that has none.
func coded(err error, code sqlerr.Code) error {
	if err == nil || sqlerr.CodeOf(err) != "" {
		return err
	}
	return sqlerr.New(code, "the catalog: %w", err)
}

// aboutNamespace reads "exists" and "not found" as said of a namespace, where they would be taken for a table.
func aboutNamespace(ns catalog.Namespace, err error) error {
	switch sqlerr.CodeOf(err) {
	case sqlerr.UndefinedTable:
		return sqlerr.New(sqlerr.UndefinedNamespace, "namespace %q: %w", ns, err)
	case sqlerr.DuplicateTable:
		return sqlerr.New(sqlerr.DuplicateNamespace, "namespace %q: %w", ns, err)
	}
	return err
}

// Close leaves the catalog to the user who opened it.
func (*outside) Close() error { return nil }

type outsideReader struct{ catalog.Reader }

func (r outsideReader) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	table, err := r.Reader.LoadTable(ctx, id)
	return table, coded(err, sqlerr.IO)
}

func (c *outside) NewReader() catalog.Reader { return outsideReader{c.Catalog.NewReader()} }

func (c *outside) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	return outsideReader{c.Catalog}.LoadTable(ctx, id)
}

func (c *outside) LoadView(ctx context.Context, id catalog.Ident) (*iceberg.ViewMetadata, error) {
	view, err := c.Catalog.LoadView(ctx, id)
	return view, coded(err, sqlerr.IO)
}

func (c *outside) ListNamespaces(ctx context.Context, parent catalog.Namespace) ([]catalog.Namespace, error) {
	children, err := c.Catalog.ListNamespaces(ctx, parent)
	return children, aboutNamespace(parent, coded(err, sqlerr.IO))
}

func (c *outside) LoadNamespace(ctx context.Context, ns catalog.Namespace) (map[string]string, error) {
	properties, err := c.Catalog.LoadNamespace(ctx, ns)
	return properties, aboutNamespace(ns, coded(err, sqlerr.IO))
}

func (c *outside) ListTables(ctx context.Context, ns catalog.Namespace) ([]string, error) {
	names, err := c.Catalog.ListTables(ctx, ns)
	return names, aboutNamespace(ns, coded(err, sqlerr.IO))
}

func (c *outside) ListViews(ctx context.Context, ns catalog.Namespace) ([]string, error) {
	names, err := c.Catalog.ListViews(ctx, ns)
	return names, aboutNamespace(ns, coded(err, sqlerr.IO))
}

func (c *outside) CreateNamespace(ctx context.Context, ns catalog.Namespace, properties map[string]string) error {
	return aboutNamespace(ns, coded(c.Catalog.CreateNamespace(ctx, ns, properties), sqlerr.CommitUnknown))
}

func (c *outside) AlterNamespace(ctx context.Context, ns catalog.Namespace, set map[string]string, remove []string) error {
	return aboutNamespace(ns, coded(c.Catalog.AlterNamespace(ctx, ns, set, remove), sqlerr.CommitUnknown))
}

func (c *outside) DropNamespace(ctx context.Context, ns catalog.Namespace) error {
	return aboutNamespace(ns, coded(c.Catalog.DropNamespace(ctx, ns), sqlerr.CommitUnknown))
}

func (c *outside) StageTable(ctx context.Context, id catalog.Ident, def iceberg.TableDefinition) (*catalog.Table, error) {
	table, err := c.Catalog.StageTable(ctx, id, def)
	return table, coded(err, sqlerr.IO)
}

func (c *outside) RegisterTable(ctx context.Context, id catalog.Ident, metadataFile string) (*catalog.Table, error) {
	table, err := c.Catalog.RegisterTable(ctx, id, metadataFile)
	return table, coded(err, sqlerr.CommitUnknown)
}

func (c *outside) Commit(ctx context.Context, changes ...catalog.Change) ([]*catalog.Table, error) {
	committed, err := c.Catalog.Commit(ctx, changes...)
	if err != nil {
		return nil, sqlerr.Outcome(err)
	}
	tables := make([]*catalog.Table, len(changes))
	copy(tables, committed)
	return tables, nil
}

// PossibleTwins keeps maintenance from surveying one of our own catalogs that was handed in.
func (c *outside) PossibleTwins(ctx context.Context, t *catalog.Table) ([]*catalog.Table, error) {
	finder, ok := c.Catalog.(interface {
		PossibleTwins(context.Context, *catalog.Table) ([]*catalog.Table, error)
	})
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return finder.PossibleTwins(ctx, t)
}
