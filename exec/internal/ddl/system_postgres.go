package ddl

import (
	"slices"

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
		namespace: func(out *rows, ns string) { out.add(namespaceOID(ns), ns) },
	},
	"pg_class": {
		header: "oid:int relname relnamespace:int relkind",
		name: func(out *rows, id catalog.Ident, isView bool) {
			out.add(tableOID(id), id.Name, namespaceOID(id.Namespace.String()), choose(isView, "v", "r"))
		},
		definition: eachIndex(func(out *rows, d *definition, c constraint.Constraint) {
			out.add(d.objectOID("index", c), c.Name, namespaceOID(d.name.Namespace.String()), "i")
		}),
	},
	"pg_index": {
		header: "indexrelid:int indrelid:int indisunique:bool indisprimary:bool indkey:ints",
		definition: eachIndex(func(out *rows, d *definition, c constraint.Constraint) {
			out.add(d.objectOID("index", c), tableOID(d.name), c.IsKey(), c.Kind == constraint.PrimaryKey, d.ordinals(c.Fields))
		}),
	},
	"pg_tables": {
		header: "schemaname tablename",
		name: func(out *rows, id catalog.Ident, isView bool) {
			if !isView {
				out.add(id.Namespace, id.Name)
			}
		},
	},
	"pg_views": {
		header: "schemaname viewname definition",
		definition: func(out *rows, d *definition, _ bool) {
			if d.view != nil {
				out.add(d.name.Namespace, d.name.Name, d.viewSQL())
			}
		},
	},
	"pg_type": {
		header: "oid:int typname typlen:int",
		fixed: func(out *rows) {
			for _, t := range pgtype.All {
				out.add(t.OID, t.Name, t.Bytes)
			}
		},
	},
	"pg_attribute": {
		header: "attrelid:int attname atttypid:int atttypmod:int attnum:int attnotnull:bool atthasdef:bool attisdropped:bool",
		definition: func(out *rows, d *definition, _ bool) {
			for i, field := range d.schema.Fields {
				c := d.systemColumn(field, false)
				out.add(tableOID(d.name), field.Name, c.OID, c.modifier, i+1, field.Required, d.defaultSQL(field) != "", false)
			}
		},
	},
	"pg_description": {
		header: "objoid:int objsubid:int description",
		definition: func(out *rows, d *definition, _ bool) {
			if comment := d.properties()["comment"]; comment != "" {
				out.add(tableOID(d.name), 0, comment)
			}
			for i, field := range d.schema.Fields {
				if field.Doc != "" {
					out.add(tableOID(d.name), i+1, field.Doc)
				}
			}
		},
	},
	"pg_indexes": {
		header: "schemaname tablename indexname indexdef",
		definition: eachIndex(func(out *rows, d *definition, c constraint.Constraint) {
			out.add(d.name.Namespace, d.name.Name, c.Name, d.indexSQL(c))
		}),
	},
	"pg_constraint": {
		header: "oid:int conname connamespace:int contype conrelid:int conindid:int conkey:ints",
		definition: eachConstraint(func(out *rows, d *definition, c constraint.Constraint) {
			out.add(d.objectOID("constraint", c), c.Name, namespaceOID(d.name.Namespace.String()), constraintLetters[c.Kind], tableOID(d.name),
				choose(c.IsKey(), d.objectOID("index", c), 0), d.ordinals(c.FieldIDs()))
		}),
	},
}

func (d *definition) objectOID(kind string, c constraint.Constraint) int64 {
	return oid(kind + " " + d.name.Key() + " " + c.Name)
}

// ordinals returns the positions of columns, from 1.
func (d *definition) ordinals(ids []int) []int {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = 1 + slices.IndexFunc(d.schema.Fields, func(f iceberg.Field) bool { return f.ID == id })
	}
	return positions
}
