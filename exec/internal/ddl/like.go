package ddl

import (
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// twinOf defines an empty table with those parts of a model that are asked for.
func twinOf(model *definition.Definition, wanted plan.Likeness) iceberg.TableDefinition {
	if wanted.Whole {
		return model.Twin()
	}
	schema := &iceberg.Schema{Fields: slices.Clone(model.Schema.Fields)}
	if wanted.Indexes {
		schema.IdentifierIDs = model.Schema.IdentifierIDs
	}
	for i := range schema.Fields {
		field := &schema.Fields[i]
		field.InitialDefault = iceberg.Value{}
		if !wanted.Defaults {
			field.WriteDefault = iceberg.Value{}
		}
		if !wanted.Comments {
			field.Doc = ""
		}
	}
	return iceberg.TableDefinition{Schema: schema, Properties: map[string]string{}}
}

// copyDeclarations gives the twin of model, whose fields have other ids, the declarations that are asked for.
func copyDeclarations(model *definition.Definition, wanted plan.Likeness, table string, schema *iceberg.Schema, declared *constraint.Set) error {
	ids := map[int]int{}
	for i, field := range model.Schema.Fields {
		ids[field.ID] = schema.Fields[i].ID
	}
	for i, field := range model.Schema.Fields {
		declared.SetColumn(ids[field.ID], likeColumn(model, field, wanted, table).Renumbered(ids))
		copyMemberDeclarations(model.Declared, declared, field.Type, schema.Fields[i].Type)
	}
	for _, c := range model.Declared.Constraints {
		isIndex := c.IsKey() || c.Kind == constraint.Index
		if !wanted.Whole && !(isIndex && wanted.Indexes) && !(c.Kind == constraint.Check && wanted.Checks) {
			continue
		}
		if isIndex && !wanted.Whole {
			def := plan.ConstraintDef{Constraint: c, Columns: model.ColumnNames(c.Fields)}
			def.PartNames = slices.Repeat([]string{"expr"}, len(c.Expressions))
			c.Name = constraintName(table, def, declared)
		}
		if !wanted.Comments {
			c.Comment = ""
		}
		if err := declared.Add(c.Renumbered(ids)); err != nil {
			return err
		}
	}
	return nil
}

func likeColumn(model *definition.Definition, field iceberg.Field, wanted plan.Likeness, table string) constraint.Column {
	column := model.Declared.Columns[field.ID]
	if !wanted.Defaults {
		column.Default = nil
	}
	if !wanted.Generated {
		column.Generated = nil
	}
	if !wanted.Identities {
		column.Identity = nil
	}
	return column
}
