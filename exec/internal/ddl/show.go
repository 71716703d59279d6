package ddl

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltext"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const describeHeader = "column_name data_type nullable:bool default comment"

func show(ctx context.Context, st *txn.Statement, s *plan.Show) (*rows, error) {
	switch s.Kind {
	case plan.ShowNamespaces:
		return showNamespaces(ctx, st, s)
	case plan.ShowTables, plan.ShowViews:
		return showTables(ctx, st, s)
	case plan.ShowNamespace:
		return showNamespace(ctx, st, s.Name)
	case plan.ShowCatalogConfig:
		return propertyRows(st.Catalog().Config()), nil
	case plan.ShowReferences, plan.ShowCurrentReference:
		return showReferences(ctx, st, s.Kind == plan.ShowCurrentReference)
	case plan.ShowLog:
		return showLog(ctx, st, s.Name)
	case plan.ShowStats:
		return showStats(ctx, st, s.Name)
	}
	if len(s.Name) == 0 {
		return describeColumns(s.Columns), nil
	}
	d, err := lookupDefinition(ctx, st, st.Ident(s.Name))
	switch {
	case s.Kind == plan.ShowColumns && sqlerr.CodeOf(err) == sqlerr.UndefinedTable:
		return describeDerived(ctx, st, s.Name)
	case err != nil:
		return nil, err
	case s.Kind == plan.ShowColumns:
		return describe(d, s.Extended), nil
	case s.Kind == plan.ShowCreate:
		return newRows("create_statement").add(d.createSQL()), nil
	case s.Kind == plan.ShowIndexes:
		return showIndexes(d), nil
	}
	return showProperties(d, s.Key)
}

func lookupDefinition(ctx context.Context, st *txn.Statement, id catalog.Ident) (*definition, error) {
	found, err := st.Lookup(ctx, id)
	if err != nil {
		return nil, err
	}
	return define(found.Name, metadataOf(found), found.View)
}

func metadataOf(relation txn.Relation) *iceberg.Metadata {
	if relation.Table == nil {
		return nil
	}
	return relation.Table.Metadata()
}

// nameRows lists the names that match a pattern of ILIKE, or all for none.
func nameRows(st *txn.Statement, header string, names []string, like *string) (*rows, error) {
	out := newRows(header)
	ilike, err := function.ResolveScalar("ilike", function.ArgsOf(vector.StringType, vector.StringType))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if like != nil {
			matches, err := expr.Fold(expr.Call(ilike, expr.Literal(vector.StringValue(name)), expr.Literal(vector.StringValue(*like))), st.Env)
			if err != nil {
				return nil, err
			}
			if !matches.Bool {
				continue
			}
		}
		out.add(name)
	}
	return out, nil
}

func showNamespaces(ctx context.Context, st *txn.Statement, s *plan.Show) (*rows, error) {
	var parent catalog.Namespace
	var err error
	if len(s.Name) > 1 || len(s.Name) == 1 && !strings.EqualFold(s.Name[0], txn.CatalogName) {
		if parent, err = st.ResolveNamespace(ctx, namespaceOf(st, s.Name)); err != nil {
			return nil, err
		}
	}
	children, err := st.ListNamespaces(ctx, parent)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.String()
	}
	return nameRows(st, "namespace", names, s.Like)
}

func showTables(ctx context.Context, st *txn.Statement, s *plan.Show) (*rows, error) {
	list := st.ListTables
	if s.Kind == plan.ShowViews {
		list = st.ListViews
	}
	var names []string
	asked := namespaceOf(st, s.Name)
	ns, err := st.ResolveNamespace(ctx, asked)
	if err == nil {
		names, err = list(ctx, ns)
	}
	// The session's namespace is created on first use, and is empty until then.
	if err := tolerate(slices.Equal(asked, st.Namespace), err, sqlerr.UndefinedNamespace); err != nil {
		return nil, err
	}
	return nameRows(st, "name", names, s.Like)
}

func showNamespace(ctx context.Context, st *txn.Statement, name []string) (*rows, error) {
	ns, err := st.ResolveNamespace(ctx, namespaceOf(st, name))
	if err != nil {
		return nil, err
	}
	properties, err := st.LoadNamespace(ctx, ns)
	return propertyRows(properties), err
}

func propertyRows(properties map[string]string) *rows {
	out := newRows("key value")
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		out.add(key, properties[key])
	}
	return out
}

func showProperties(d *definition, key string) (*rows, error) {
	shown := d.shownProperties()
	if key == "" {
		return propertyRows(shown), nil
	}
	maps.Copy(shown, d.properties())
	value, ok := shown[key]
	if !ok {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "%q has no property %q%s", d.name, key, sqlerr.Suggest(key, slices.Sorted(maps.Keys(shown))))
	}
	return propertyRows(map[string]string{key: value}), nil
}

func describe(d *definition, extended bool) *rows {
	out := newRows(describeHeader)
	for _, field := range d.schema.Fields {
		value := d.defaultSQL(field)
		if identity := d.declared.Columns[field.ID].Identity; identity != nil {
			value = "GENERATED " + identityGeneration(identity) + " AS IDENTITY"
		}
		out.add(field.Name, d.columnType(field), !field.Required, orNull(value), orNull(field.Doc))
	}
	if !extended {
		return out
	}
	detail := func(name string, value any) { out.add("# "+name, value, nil, nil, nil) }
	detail("Name", d.name)
	detail("Comment", orNull(d.properties()["comment"]))
	if d.view != nil {
		detail("Query", d.viewSQL())
		return out
	}
	detail("Location", d.table.Location)
	detail("Metadata file", orNull(d.table.File))
	detail("Format version", strconv.Itoa(d.table.FormatVersion))
	detail("Partitioned by", orNull(d.partitionSQL()))
	detail("Sorted by", orNull(d.sortSQL()))
	return out
}

// describeDerived describes what only a query can resolve: a metadata table, a branch, a system table.
func describeDerived(ctx context.Context, st *txn.Statement, name []string) (*rows, error) {
	statement, err := planOwn(ctx, st, "DESCRIBE SELECT * FROM "+sqltext.Name(name...))
	if err != nil {
		return nil, err
	}
	return describeColumns(statement.(*plan.Show).Columns), nil
}

func describeColumns(columns []plan.ColumnDef) *rows {
	out := newRows(describeHeader)
	for _, column := range columns {
		name := strings.ToLower(column.Type.String())
		if stored, err := datafile.IcebergType(column.Type); err == nil {
			name = typeSQL(stored)
		}
		out.add(column.Name, name, true, nil, nil)
	}
	return out
}

func showIndexes(d *definition) *rows {
	out := newRows("name kind columns enforced:bool definition")
	for _, c := range d.declared.Constraints {
		text := d.constraintSQL(c)
		if isIndex(c) {
			text = d.indexSQL(c)
		}
		out.add(c.Name, constraintKeywords[c.Kind], nameList(d.columnNames(choose(c.Kind == constraint.Check, c.FieldIDs(), c.Fields))), c.IsKey() || c.Kind == constraint.Check, text)
	}
	return out
}
