package sqldb

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// existsKey is the property that makes an otherwise empty namespace exist.
	existsKey = "exists"

	// allNamespaces finds the namespaces that have a property or a table. Their parents exist too.
	allNamespaces = `SELECT namespace FROM (
		SELECT catalog_name, namespace FROM iceberg_namespace_properties
		UNION ALL SELECT catalog_name, table_namespace FROM iceberg_tables) AS known WHERE catalog_name = $1`
	// inside avoids LIKE, which in SQLite ignores case. It takes its parameters from insideArgs.
	inside = " AND substr(namespace || '.', 1, $2) = $3"

	whereNamespace = " WHERE catalog_name = $1 AND namespace = $2"
	insertProperty = `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
		VALUES ($1, $2, $3, $4) ON CONFLICT (catalog_name, namespace, property_key) `
)

func (c *sqlCatalog) insideArgs(ns catalog.Namespace) []any {
	prefix := ns.String() + "."
	return []any{c.cfg.Name, utf8.RuneCountInString(prefix), prefix}
}

func (c *sqlCatalog) requireNamespace(ctx context.Context, ns catalog.Namespace) error {
	rows, err := c.texts(ctx, allNamespaces+inside+" LIMIT 1", c.insideArgs(ns)...)
	if err == nil && len(rows) == 0 {
		return draft.NoNamespace(ns)
	}
	return err
}

func (c *sqlCatalog) ListNamespaces(ctx context.Context, parent catalog.Namespace) ([]catalog.Namespace, error) {
	query, args, prefix := allNamespaces, []any{c.cfg.Name}, ""
	if len(parent) > 0 {
		query, args, prefix = query+inside, c.insideArgs(parent), parent.String()+"."
	}
	rows, err := c.texts(ctx, query+" GROUP BY namespace", args...)
	if err == nil && len(rows) == 0 && len(parent) > 0 {
		err = draft.NoNamespace(parent)
	}
	names := map[string]bool{}
	for _, row := range rows {
		if rest, ok := strings.CutPrefix(row[0], prefix); ok && rest != "" {
			name, _, _ := strings.Cut(rest, ".")
			names[name] = true
		}
	}
	var children []catalog.Namespace
	for _, name := range slices.Sorted(maps.Keys(names)) {
		children = append(children, append(slices.Clip(parent), name))
	}
	return children, err
}

func (c *sqlCatalog) LoadNamespace(ctx context.Context, ns catalog.Namespace) (map[string]string, error) {
	rows, err := c.texts(ctx, "SELECT property_key, COALESCE(property_value, '') FROM iceberg_namespace_properties"+whereNamespace, c.cfg.Name, ns.String())
	if err == nil && len(rows) == 0 {
		err = c.requireNamespace(ctx, ns)
	}
	if err != nil {
		return nil, err
	}
	properties := map[string]string{}
	for _, row := range rows {
		properties[row[0]] = row[1]
	}
	delete(properties, existsKey)
	return properties, nil
}

func (c *sqlCatalog) CreateNamespace(ctx context.Context, ns catalog.Namespace, properties map[string]string) error {
	if err := stored.CheckName(ns.String()); err != nil {
		return err
	}
	if slices.ContainsFunc(ns, func(name string) bool { return name == "" || strings.Contains(name, ".") }) {
		return sqlerr.New(sqlerr.InvalidName, "in a SQL catalog, no part of the namespace %q may be empty or hold a dot", ns)
	}
	if err := c.requireNamespace(ctx, ns); err == nil {
		return draft.NamespaceTaken(ns)
	} else if sqlerr.CodeOf(err) != sqlerr.UndefinedNamespace {
		return err
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		created, err := c.mark(ctx, tx, ns)
		if err != nil {
			return err
		}
		if !created {
			return draft.NamespaceTaken(ns)
		}
		return c.setProperties(ctx, tx, ns, properties, nil)
	})
}

// mark makes a namespace and its parents outlast what is in them, and reports whether the namespace was unmarked.
func (c *sqlCatalog) mark(ctx context.Context, tx *sql.Tx, ns catalog.Namespace) (added bool, err error) {
	for depth := 1; depth <= len(ns) && err == nil; depth++ {
		added, err = changed(ctx, tx, insertProperty+"DO NOTHING", c.cfg.Name, ns[:depth].String(), existsKey, "true")
	}
	return added, err
}

func (c *sqlCatalog) setProperties(ctx context.Context, tx *sql.Tx, ns catalog.Namespace, set map[string]string, remove []string) error {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		_, err := tx.ExecContext(ctx, insertProperty+"DO UPDATE SET property_value = excluded.property_value", c.cfg.Name, ns.String(), key, set[key])
		if err != nil {
			return err
		}
	}
	for _, key := range remove {
		if key == existsKey {
			continue
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM iceberg_namespace_properties"+whereNamespace+" AND property_key = $3", c.cfg.Name, ns.String(), key)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sqlCatalog) AlterNamespace(ctx context.Context, ns catalog.Namespace, set map[string]string, remove []string) error {
	if err := c.requireNamespace(ctx, ns); err != nil {
		return err
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		if _, err := c.mark(ctx, tx, ns); err != nil {
			return err
		}
		return c.setProperties(ctx, tx, ns, set, remove)
	})
}

func (c *sqlCatalog) DropNamespace(ctx context.Context, ns catalog.Namespace) error {
	if err := c.requireNamespace(ctx, ns); err != nil {
		return err
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM iceberg_namespace_properties"+whereNamespace, c.cfg.Name, ns.String()); err != nil {
			return err
		}
		var occupied bool
		if err := tx.QueryRowContext(ctx, "SELECT EXISTS ("+allNamespaces+inside+")", c.insideArgs(ns)...).Scan(&occupied); err != nil {
			return err
		}
		if occupied {
			return draft.NamespaceNotEmpty(ns)
		}
		return nil
	})
}
