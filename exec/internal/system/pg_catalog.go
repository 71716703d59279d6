package system

import (
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/pgtype"
)

var constraintLetters = map[constraint.Kind]string{constraint.PrimaryKey: "p", constraint.Unique: "u", constraint.Check: "c", constraint.ForeignKey: "f"}

// pgCatalog has the tables and columns of PostgreSQL's catalog that migrators read.
var pgCatalog = map[string]systemView{
	"pg_namespace": {
		header:    "oid:int nspname",
		namespace: func(out *output, ns string) { out.Add(namespaceOID(ns), ns) },
	},
	"pg_class": {
		header: "oid:int relname relnamespace:int relkind",
		name: func(out *output, id catalog.Ident, isView bool) {
			out.Add(tableOID(id), id.Name, namespaceOID(id.Namespace.String()), rowset.Choose(isView, "v", "r"))
		},
		definition: eachIndex(func(out *output, d *definition.Definition, c constraint.Constraint) {
			out.Add(objectOID(d, "index", c), c.Name, namespaceOID(d.Name.Namespace.String()), "i")
		}),
	},
	"pg_index": {
		header: "indexrelid:int indrelid:int indisunique:bool indisprimary:bool indkey:ints",
		definition: eachIndex(func(out *output, d *definition.Definition, c constraint.Constraint) {
			out.Add(objectOID(d, "index", c), tableOID(d.Name), c.IsKey(), c.Kind == constraint.PrimaryKey, ordinals(d, c.Fields))
		}),
	},
	"pg_tables": {
		header: "schemaname tablename",
		name: func(out *output, id catalog.Ident, isView bool) {
			if !isView {
				out.Add(id.Namespace, id.Name)
			}
		},
	},
	"pg_views": {
		header: "schemaname viewname definition",
		definition: func(out *output, d *definition.Definition) {
			if d.View != nil {
				out.Add(d.Name.Namespace, d.Name.Name, d.ViewSQL())
			}
		},
	},
	"pg_type": {
		header: "oid:int typname typlen:int",
		fixed: func(out *output) {
			for _, t := range pgtype.All {
				out.Add(t.OID, t.Name, t.Bytes)
			}
		},
	},
	"pg_attribute": {
		header: "attrelid:int attname atttypid:int atttypmod:int attnum:int attnotnull:bool atthasdef:bool attisdropped:bool",
		definition: func(out *output, d *definition.Definition) {
			for i, field := range d.Schema.Fields {
				c := describeColumn(d, field, false)
				out.Add(tableOID(d.Name), field.Name, c.OID, c.modifier, i+1, field.Required, d.DefaultSQL(field) != "", false)
			}
		},
	},
	"pg_description": {
		header: "objoid:int objsubid:int description",
		definition: func(out *output, d *definition.Definition) {
			if comment := d.Properties()["comment"]; comment != "" {
				out.Add(tableOID(d.Name), 0, comment)
			}
			for i, field := range d.Schema.Fields {
				if field.Doc != "" {
					out.Add(tableOID(d.Name), i+1, field.Doc)
				}
			}
		},
	},
	"pg_indexes": {
		header: "schemaname tablename indexname indexdef",
		definition: eachIndex(func(out *output, d *definition.Definition, c constraint.Constraint) {
			out.Add(d.Name.Namespace, d.Name.Name, c.Name, d.IndexSQL(c))
		}),
	},
	"pg_constraint": {
		header: "oid:int conname connamespace:int contype conrelid:int conindid:int conkey:ints",
		definition: eachConstraint(func(out *output, d *definition.Definition, c constraint.Constraint) {
			out.Add(objectOID(d, "constraint", c), c.Name, namespaceOID(d.Name.Namespace.String()), constraintLetters[c.Kind], tableOID(d.Name),
				rowset.Choose(c.IsKey(), objectOID(d, "index", c), 0), ordinals(d, c.FieldIDs()))
		}),
	},
}

func objectOID(d *definition.Definition, kind string, c constraint.Constraint) int64 {
	return oid(kind + " " + d.Name.Key() + " " + c.Name)
}

// ordinals returns the positions of columns, from 1.
func ordinals(d *definition.Definition, ids []int) []int {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = 1 + slices.IndexFunc(d.Schema.Fields, func(f iceberg.Field) bool { return f.ID == id })
	}
	return positions
}
