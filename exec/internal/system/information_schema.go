package system

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/constraint"
)

const (
	tableHeader      = "table_catalog table_schema table_name "
	constraintHeader = "constraint_catalog constraint_schema constraint_name "
)

// informationSchema has the standard's tables, with the further columns that MySQL's clients ask for.
var informationSchema = map[string]systemView{
	"schemata": {
		header:    "catalog_name schema_name",
		namespace: func(out *output, ns string) { out.Add(out.catalog, ns) },
	},
	"tables": {
		header: tableHeader + "table_type",
		name: func(out *output, id catalog.Ident, isView bool) {
			out.Add(out.catalog, id.Namespace, id.Name, rowset.Choose(isView, "VIEW", "BASE TABLE"))
		},
	},
	"views": {
		header: tableHeader + "view_definition",
		definition: func(out *output, d *definition.Definition) {
			if d.View != nil {
				out.Add(tableRow(out, d, d.ViewSQL())...)
			}
		},
	},
	"columns": {
		header: tableHeader + `column_name ordinal_position:int column_default is_nullable data_type character_maximum_length:int
			numeric_precision:int numeric_precision_radix:int numeric_scale:int datetime_precision:int udt_schema udt_name
			is_identity identity_generation identity_start identity_increment is_generated column_type column_key extra column_comment`,
		definition: addColumnRows,
	},
	"table_constraints": {
		header: constraintHeader + tableHeader + "constraint_type is_deferrable initially_deferred enforced",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			out.Add(constraintRow(out, d, c, tableRow(out, d, definition.ConstraintKeywords[c.Kind], "NO", "NO", yesNo(c.Kind != constraint.ForeignKey))...)...)
		}),
	},
	"key_column_usage": {
		header: constraintHeader + tableHeader + "column_name ordinal_position:int referenced_table_name referenced_column_name",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			for i, name := range d.ColumnNames(c.Fields) {
				var table, column any
				if target := c.References; target != nil {
					if table = target.Table[len(target.Table)-1]; i < len(target.Columns) {
						column = target.Columns[i]
					}
				}
				out.Add(constraintRow(out, d, c, tableRow(out, d, name, i+1, table, column)...)...)
			}
		}),
	},
	// The standard lists a foreign key here under the table that it refers to. That would mean loading
	// every table to describe one, so foreign keys are in key_column_usage only.
	"constraint_column_usage": {
		header: constraintHeader + tableHeader + "column_name",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			if c.Kind != constraint.ForeignKey {
				for _, name := range d.ColumnNames(c.FieldIDs()) {
					out.Add(constraintRow(out, d, c, tableRow(out, d, name)...)...)
				}
			}
		}),
	},
	"check_constraints": {
		header: constraintHeader + "check_clause",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			if c.Kind == constraint.Check {
				out.Add(constraintRow(out, d, c, d.ConditionSQL(c.Condition))...)
			}
		}),
	},
	"referential_constraints": {
		header: constraintHeader + "update_rule delete_rule table_name referenced_table_name",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			if target := c.References; target != nil {
				out.Add(constraintRow(out, d, c, cmp.Or(target.OnUpdate, "NO ACTION"), cmp.Or(target.OnDelete, "NO ACTION"), d.Name.Name, target.Table[len(target.Table)-1])...)
			}
		}),
	},
	"statistics": {
		header: tableHeader + "non_unique:int index_name seq_in_index:int column_name",
		definition: eachIndex(func(out *output, d *definition.Definition, c constraint.Constraint) {
			for i, name := range d.ColumnNames(c.Fields) {
				out.Add(tableRow(out, d, rowset.Choose(c.IsKey(), 0, 1), rowset.Choose(c.Kind == constraint.PrimaryKey, "PRIMARY", c.Name), i+1, name)...)
			}
		}),
	},
}

func yesNo(yes bool) string { return rowset.Choose(yes, "YES", "NO") }

func tableRow(out *output, d *definition.Definition, rest ...any) []any {
	return append([]any{out.catalog, d.Name.Namespace, d.Name.Name}, rest...)
}

func constraintRow(out *output, d *definition.Definition, c constraint.Constraint, rest ...any) []any {
	return append([]any{out.catalog, d.Name.Namespace, c.Name}, rest...)
}

type constraintRows func(out *output, d *definition.Definition, c constraint.Constraint)

func eachMatching(matches func(constraint.Constraint) bool, add constraintRows) func(*output, *definition.Definition) {
	return func(out *output, d *definition.Definition) {
		for _, c := range d.Declared.Constraints {
			if matches(c) {
				add(out, d, c)
			}
		}
	}
}

func eachConstraint(add constraintRows) func(*output, *definition.Definition) {
	return eachMatching(func(c constraint.Constraint) bool { return !definition.IsIndex(c) }, add)
}

// eachIndex counts keys as indexes, as other databases do.
func eachIndex(add constraintRows) func(*output, *definition.Definition) {
	return eachMatching(func(c constraint.Constraint) bool { return definition.IsIndex(c) || c.IsKey() }, add)
}

func addColumnRows(out *output, d *definition.Definition) {
	for i, field := range d.Schema.Fields {
		c := describeColumn(d, field, out.mysql)
		var generation, start, increment any
		identity := d.Declared.Columns[field.ID].Identity
		if identity != nil {
			generation, start, increment = definition.IdentityGeneration(identity), strconv.FormatInt(identity.Start, 10), strconv.FormatInt(identity.Increment, 10)
		}
		out.Add(tableRow(out, d,
			field.Name, i+1, shownDefault(d, field, out.mysql), yesNo(!field.Required), rowset.Choose(out.mysql, c.MySQL, c.Standard), c.length,
			c.precision, c.radix, c.scale, c.datetimePrecision, "pg_catalog", c.Name,
			yesNo(identity != nil), generation, start, increment, "NEVER", c.full, columnKey(d, field), rowset.Choose(identity != nil, "auto_increment", ""), field.Doc,
		)...)
	}
}

// shownDefault is an expression, except that MySQL shows a string without its quotes.
func shownDefault(d *definition.Definition, field iceberg.Field, mysql bool) any {
	text := d.DefaultSQL(field)
	if mysql && len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return strings.ReplaceAll(text[1:len(text)-1], "''", "'")
	}
	return rowset.OrNull(text)
}

// columnKey is MySQL's summary of the keys that a column leads.
func columnKey(d *definition.Definition, field iceberg.Field) string {
	key := ""
	for _, c := range d.Declared.Constraints {
		switch {
		case c.Kind == constraint.PrimaryKey && slices.Contains(c.Fields, field.ID):
			return "PRI"
		case len(c.Fields) == 0 || c.Fields[0] != field.ID:
		case c.IsKey() && len(c.Fields) == 1:
			key = "UNI"
		case key == "":
			key = "MUL"
		}
	}
	return key
}
