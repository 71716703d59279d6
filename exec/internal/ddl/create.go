package ddl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/exec/internal/dml"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// viewDialect names our SQL among a view's representations.
const viewDialect = "icebergsql"

func newIdent(st *txn.Statement, name []string) (catalog.Ident, error) {
	id := st.Ident(name)
	if len(id.Namespace) > 0 && isSystemNamespace(id.Namespace[0]) {
		return id, sqlerr.New(sqlerr.InsufficientPrivilege, "nothing can be created in %s", id.Namespace[0])
	}
	return id, nil
}

func createTable(ctx context.Context, st *txn.Statement, s *plan.CreateTable) (txn.Result, error) {
	id, err := newIdent(st, s.Name)
	if err != nil {
		return txn.Result{}, err
	}
	def, model, err := tableDefinition(ctx, st, s)
	if err != nil {
		return txn.Result{}, err
	}
	if s.OrReplace {
		if err := tolerate(true, st.DropTable(ctx, id, false), sqlerr.UndefinedTable); err != nil {
			return txn.Result{}, err
		}
	}
	table, err := st.CreateTable(ctx, id, def)
	if err != nil {
		return txn.Result{}, tolerate(s.IfNotExists, err, sqlerr.DuplicateTable)
	}
	// The catalog may have renumbered the fields, so what refers to them by id is added only now.
	e := &editor{ctx: ctx, st: st, table: table}
	e.declare(func(md *iceberg.Metadata, declared *constraint.Set) error {
		if model != nil {
			return copyDeclarations(model, md.Schema(), declared)
		}
		for i, column := range s.Columns {
			declared.SetColumn(md.Schema().Fields[i].ID, declarationOf(column, md.FormatVersion))
		}
		return nil
	})
	e.recordConstraints(s.Constraints...)
	if e.err != nil || s.Source == nil {
		return txn.Result{}, e.err
	}
	count, err := dml.Append(ctx, st, table, s.Source)
	return txn.Result{RowsAffected: count}, err
}

// tableDefinition also returns the table that LIKE names.
func tableDefinition(ctx context.Context, st *txn.Statement, s *plan.CreateTable) (def iceberg.TableDefinition, model *definition, err error) {
	if err := checkTableProperties(st, s.Properties); err != nil {
		return def, nil, err
	}
	def.Properties = map[string]string{}
	if s.Like != nil {
		if model, err = lookupDefinition(ctx, st, st.Ident(s.Like)); err != nil {
			return def, nil, err
		}
		def = model.twin()
	}
	maps.Copy(def.Properties, s.Properties)
	def.Location = def.Properties[locationProperty]
	delete(def.Properties, locationProperty)
	if model == nil {
		asked, _ := strconv.Atoi(def.Properties[versionProperty])
		if def.Schema, err = newSchema(s, cmp.Or(asked, st.FormatVersion, st.Catalog().Capabilities().MaxFormatVersion)); err != nil {
			return def, nil, err
		}
	}
	if s.PartitionBy != nil {
		def.Spec = &iceberg.PartitionSpec{}
	}
	for _, field := range s.PartitionBy {
		resolved, err := partitionField(def.Schema, field)
		if err != nil {
			return def, nil, err
		}
		def.Spec.Fields = append(def.Spec.Fields, resolved)
	}
	if s.SortBy != nil {
		def.Order = &iceberg.SortOrder{}
		def.Order.Fields, err = sortFields(def.Schema, s.SortBy)
	}
	return def, model, err
}

func newSchema(s *plan.CreateTable, formatVersion int) (*iceberg.Schema, error) {
	var key []string
	for _, c := range s.Constraints {
		if c.Constraint.Kind == constraint.PrimaryKey {
			key = c.Columns
		}
	}
	fields, err := fieldsOf(s.Columns, formatVersion)
	if err != nil {
		return nil, err
	}
	for i := range fields {
		fields[i].Required = fields[i].Required || slices.Contains(key, fields[i].Name)
	}
	numbered := iceberg.NewSchema(fields...)
	ids, err := fieldIDs(numbered, key)
	return &iceberg.Schema{Fields: numbered.Fields, IdentifierIDs: identifierIDs(numbered, ids, formatVersion)}, err
}

// twin defines an empty table like d, somewhere else.
func (d *definition) twin() iceberg.TableDefinition {
	def := iceberg.TableDefinition{Schema: d.schema, Properties: d.portableProperties()}
	if d.table != nil {
		fields := slices.DeleteFunc(slices.Clone(d.table.Spec().Fields), func(f iceberg.PartitionField) bool { return f.Transform.Kind == iceberg.Void })
		def.Spec, def.Order = &iceberg.PartitionSpec{Fields: fields}, d.table.SortOrder()
	}
	return def
}

// copyDeclarations gives the twin of model, whose fields have other ids, the same declarations.
func copyDeclarations(model *definition, schema *iceberg.Schema, declared *constraint.Set) error {
	ids := map[int]int{}
	for i, field := range model.schema.Fields {
		ids[field.ID] = schema.Fields[i].ID
		declared.SetColumn(ids[field.ID], model.declared.Columns[field.ID])
	}
	for _, c := range model.declared.Constraints {
		c.Fields = slices.Clone(c.Fields)
		for i, id := range c.Fields {
			c.Fields[i] = ids[id]
		}
		if c.Condition != nil {
			c.Condition = &constraint.Expression{SQL: c.Condition.SQL, Columns: maps.Clone(c.Condition.Columns)}
			for name, id := range c.Condition.Columns {
				c.Condition.Columns[name] = ids[id]
			}
		}
		if err := declared.Add(c); err != nil {
			return err
		}
	}
	return nil
}

func createView(ctx context.Context, st *txn.Statement, s *plan.CreateView) error {
	id, err := newIdent(st, s.Name)
	if err != nil {
		return err
	}
	if err := checkLocations(st, s.Properties); err != nil {
		return err
	}
	fields, err := fieldsOf(s.Columns, 0)
	if err != nil {
		return err
	}
	def := iceberg.ViewDefinition{
		Location: s.Properties[locationProperty], Schema: iceberg.NewSchema(fields...), SQL: s.SQL, Dialect: viewDialect,
		DefaultNamespace: st.Namespace, Properties: maps.Clone(s.Properties),
	}
	delete(def.Properties, locationProperty)
	return tolerate(s.IfNotExists, st.CreateView(ctx, id, def, s.OrReplace), sqlerr.DuplicateTable)
}
