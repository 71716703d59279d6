package ddl

import (
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// resolveExpression returns a copy of an expression, which may be nil, with the ids of the columns that it names.
func resolveExpression(schema *iceberg.Schema, named *constraint.Expression) (*constraint.Expression, error) {
	if named == nil {
		return nil, nil
	}
	resolved := *named
	resolved.Columns = map[string]int{}
	for name := range named.Columns {
		field, err := schema.Find(name)
		if err != nil {
			return nil, err
		}
		resolved.Columns[name] = field.ID
	}
	return &resolved, nil
}

// resolveIndex gives c the ids of the columns that its expressions and hints name.
func resolveIndex(schema *iceberg.Schema, def plan.ConstraintDef, c *constraint.Constraint) (err error) {
	c.Expressions = nil
	for i := range def.Constraint.Expressions {
		resolved, err := resolveExpression(schema, &def.Constraint.Expressions[i])
		if err != nil {
			return err
		}
		c.Expressions = append(c.Expressions, *resolved)
	}
	c.Hints.Include, err = fieldIDs(schema, def.Include)
	return err
}

// wantsBloomFilter reports whether an index is one that a bloom filter on one of its columns can stand in for.
func wantsBloomFilter(c constraint.Constraint, field *iceberg.Field) bool {
	switch field.Type.Kind {
	case iceberg.Boolean, iceberg.Struct, iceberg.List, iceberg.Map, iceberg.Variant, iceberg.Geometry, iceberg.Geography, iceberg.Unknown:
		return false
	}
	method := c.Hints.Method
	return method == "" || method == "hash" || method == "bloom"
}

func (e *editor) adoptIndex(a *plan.AdoptIndex) {
	d := e.definition()
	index, err := findConstraint(d.Declared, a.Index)
	switch {
	case !e.keep(err):
		return
	case index.IsKey() && !index.AsIndex:
		e.fail(sqlerr.InvalidState, "index %q is already associated with a constraint", index.Name)
	case !index.IsKey() || index.Condition != nil || index.Expressions != nil:
		e.fail(sqlerr.WrongObjectType, "index %q cannot become a key: it must be unique, on plain columns and without WHERE", index.Name)
	}
	def := plan.ConstraintDef{Constraint: *index, Columns: d.ColumnNames(index.Fields), Include: d.ColumnNames(index.Hints.Include)}
	def.Constraint.AsIndex = false
	if a.Name != "" {
		def.Constraint.Name = a.Name
	}
	if a.Primary {
		def.Constraint.Kind, def.Constraint.NullsNotDistinct = constraint.PrimaryKey, false
	}
	e.dropConstraint(index.Name, false)
	e.addConstraint(def, false)
}

func (e *editor) commentConstraint(a *plan.CommentConstraint) {
	e.declare(func(_ *iceberg.Metadata, declared *constraint.Set) error {
		found, err := findConstraint(declared, a.Name)
		if err == nil {
			found.Comment = a.Comment
		}
		return err
	})
}
