package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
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
		namespace: func(out *rows, ns string) { out.add(txn.CatalogName, ns) },
	},
	"tables": {
		header: tableHeader + "table_type",
		name: func(out *rows, id catalog.Ident, isView bool) {
			out.add(txn.CatalogName, id.Namespace, id.Name, choose(isView, "VIEW", "BASE TABLE"))
		},
	},
	"views": {
		header: tableHeader + "view_definition",
		definition: func(out *rows, d *definition, _ bool) {
			if d.view != nil {
				out.add(d.tableRow(d.viewSQL())...)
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
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			out.add(d.constraintRow(c, d.tableRow(constraintKeywords[c.Kind], "NO", "NO", yesNo(c.Kind != constraint.ForeignKey))...)...)
		}),
	},
	"key_column_usage": {
		header: constraintHeader + tableHeader + "column_name ordinal_position:int referenced_table_name referenced_column_name",
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			for i, name := range d.columnNames(c.Fields) {
				var table, column any
				if target := c.References; target != nil {
					if table = target.Table[len(target.Table)-1]; i < len(target.Columns) {
						column = target.Columns[i]
					}
				}
				out.add(d.constraintRow(c, d.tableRow(name, i+1, table, column)...)...)
			}
		}),
	},
	// The standard lists a foreign key here under the table that it refers to. That would mean loading
	// every table to describe one, so foreign keys are in key_column_usage only.
	"constraint_column_usage": {
		header: constraintHeader + tableHeader + "column_name",
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			if c.Kind != constraint.ForeignKey {
				for _, name := range d.columnNames(c.FieldIDs()) {
					out.add(d.constraintRow(c, d.tableRow(name)...)...)
				}
			}
		}),
	},
	"check_constraints": {
		header: constraintHeader + "check_clause",
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			if c.Kind == constraint.Check {
				out.add(d.constraintRow(c, d.conditionSQL(c.Condition))...)
			}
		}),
	},
	"referential_constraints": {
		header: constraintHeader + "update_rule delete_rule table_name referenced_table_name",
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			if target := c.References; target != nil {
				out.add(d.constraintRow(c, cmp.Or(target.OnUpdate, "NO ACTION"), cmp.Or(target.OnDelete, "NO ACTION"), d.name.Name, target.Table[len(target.Table)-1])...)
			}
		}),
	},
	"statistics": {
		header: tableHeader + "non_unique:int index_name seq_in_index:int column_name",
		definition: eachIndex(func(out *rows, d *definition, c constraint.Constraint) {
			for i, name := range d.columnNames(c.Fields) {
				out.add(d.tableRow(choose(c.IsKey(), 0, 1), choose(c.Kind == constraint.PrimaryKey, "PRIMARY", c.Name), i+1, name)...)
			}
		}),
	},
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func yesNo(yes bool) string { return choose(yes, "YES", "NO") }

func (d *definition) tableRow(rest ...any) []any {
	return append([]any{txn.CatalogName, d.name.Namespace, d.name.Name}, rest...)
}

func (d *definition) constraintRow(c constraint.Constraint, rest ...any) []any {
	return append([]any{txn.CatalogName, d.name.Namespace, c.Name}, rest...)
}

type constraintRows func(out *rows, d *definition, c constraint.Constraint)

func eachMatching(matches func(constraint.Constraint) bool, add constraintRows) func(*rows, *definition, bool) {
	return func(out *rows, d *definition, _ bool) {
		for _, c := range d.declared.Constraints {
			if matches(c) {
				add(out, d, c)
			}
		}
	}
}

func eachConstraint(add constraintRows) func(*rows, *definition, bool) {
	return eachMatching(func(c constraint.Constraint) bool { return !isIndex(c) }, add)
}

// eachIndex counts keys as indexes, as other databases do.
func eachIndex(add constraintRows) func(*rows, *definition, bool) {
	return eachMatching(func(c constraint.Constraint) bool { return isIndex(c) || c.IsKey() }, add)
}

func addColumnRows(out *rows, d *definition, mysql bool) {
	for i, field := range d.schema.Fields {
		c := d.systemColumn(field, mysql)
		var generation, start, increment any
		identity := d.declared.Columns[field.ID].Identity
		if identity != nil {
			generation, start, increment = identityGeneration(identity), strconv.FormatInt(identity.Start, 10), strconv.FormatInt(identity.Increment, 10)
		}
		out.add(d.tableRow(
			field.Name, i+1, d.shownDefault(field, mysql), yesNo(!field.Required), choose(mysql, c.MySQL, c.Standard), c.length,
			c.precision, c.radix, c.scale, c.datetimePrecision, "pg_catalog", c.Name,
			yesNo(identity != nil), generation, start, increment, "NEVER", c.full, d.columnKey(field), choose(identity != nil, "auto_increment", ""), field.Doc,
		)...)
	}
}

// shownDefault is an expression, except that MySQL shows a string without its quotes.
func (d *definition) shownDefault(field iceberg.Field, mysql bool) any {
	text := d.defaultSQL(field)
	if mysql && len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return strings.ReplaceAll(text[1:len(text)-1], "''", "'")
	}
	return orNull(text)
}

// columnKey is MySQL's summary of the keys that a column leads.
func (d *definition) columnKey(field iceberg.Field) string {
	key := ""
	for _, c := range d.declared.Constraints {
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
