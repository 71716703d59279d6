package ddl

import (
	"context"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// namespaceOf reads a name that may be quoted whole, as "a.b", which is how listings show it.
func namespaceOf(st *txn.Statement, name []string) catalog.Namespace {
	if len(name) == 1 && !strings.Contains("."+name[0]+".", "..") {
		name = strings.Split(name[0], ".")
	}
	return st.NamespaceOf(name)
}

func createNamespace(ctx context.Context, st *txn.Statement, s *plan.CreateNamespace) error {
	ns := namespaceOf(st, s.Name)
	if isSystemNamespace(ns[0]) {
		return sqlerr.New(sqlerr.InvalidName, "the name %q is reserved for the system's own tables", ns[0])
	}
	if err := checkLocations(st, s.Properties); err != nil {
		return err
	}
	if last := len(ns) - 1; last > 0 {
		// Whether a parent must exist is the catalog's rule.
		if parent, err := st.ResolveNamespace(ctx, ns[:last]); err == nil {
			ns = append(parent[:last:last], ns[last])
		}
	}
	return tolerate(s.IfNotExists, st.CreateNamespace(ctx, ns, s.Properties), sqlerr.DuplicateNamespace)
}

func alterNamespace(ctx context.Context, st *txn.Statement, s *plan.AlterNamespace) error {
	if err := checkLocations(st, s.Set); err != nil {
		return err
	}
	ns, err := st.ResolveNamespace(ctx, namespaceOf(st, s.Name))
	if err != nil {
		return err
	}
	return st.AlterNamespace(ns, s.Set, s.Unset)
}

func drop(ctx context.Context, st *txn.Statement, s *plan.Drop) error {
	for _, name := range s.Names {
		var err error
		switch s.Kind {
		case plan.TableObject:
			err = st.DropTable(ctx, st.Ident(name), s.Purge)
		case plan.ViewObject:
			err = st.DropView(ctx, st.Ident(name))
		case plan.IndexObject:
			err = alterIndex(ctx, st, name, &plan.DropConstraint{Name: name[len(name)-1]})
		case plan.NamespaceObject:
			var ns catalog.Namespace
			if ns, err = st.ResolveNamespace(ctx, namespaceOf(st, name)); err == nil {
				err = dropNamespace(ctx, st, ns, s)
			}
		}
		if err := tolerate(s.IfExists, err, sqlerr.UndefinedTable, sqlerr.UndefinedNamespace, sqlerr.UndefinedObject); err != nil {
			return err
		}
	}
	return nil
}

func dropNamespace(ctx context.Context, st *txn.Statement, ns catalog.Namespace, s *plan.Drop) error {
	if s.Cascade {
		if err := emptyNamespace(ctx, st, ns, s); err != nil {
			return err
		}
	}
	return st.DropNamespace(ctx, ns)
}

func emptyNamespace(ctx context.Context, st *txn.Statement, ns catalog.Namespace, s *plan.Drop) error {
	children, err := st.ListNamespaces(ctx, ns)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := dropNamespace(ctx, st, child, s); err != nil {
			return err
		}
	}
	views, err := st.ListViews(ctx, ns)
	if err != nil {
		return err
	}
	for _, name := range views {
		if err := st.DropView(ctx, catalog.Ident{Namespace: ns, Name: name}); err != nil {
			return err
		}
	}
	tables, err := st.ListTables(ctx, ns)
	if err != nil {
		return err
	}
	for _, name := range tables {
		if err := st.DropTable(ctx, catalog.Ident{Namespace: ns, Name: name}, s.Purge); err != nil {
			return err
		}
	}
	return nil
}
