package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqltext"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// definition is a table or a view, as the statements that describe it see it.
type definition struct {
	name     catalog.Ident
	table    *iceberg.Metadata
	view     *iceberg.ViewMetadata
	schema   *iceberg.Schema
	declared *constraint.Set
}

func define(name catalog.Ident, table *iceberg.Metadata, view *iceberg.ViewMetadata) (*definition, error) {
	if view != nil {
		return &definition{name: name, view: view, schema: view.Schema(), declared: &constraint.Set{}}, nil
	}
	declared, err := declarations(table)
	return &definition{name: name, table: table, schema: table.Schema(), declared: declared}, err
}

// declarations returns what a table declares about the columns that it still has.
func declarations(table *iceberg.Metadata) (*constraint.Set, error) {
	declared, err := constraint.Parse(table.Properties)
	if err == nil {
		declared.Retain(func(id int) bool { return table.Schema().Field(id) != nil })
	}
	return declared, err
}

func (d *definition) properties() map[string]string {
	if d.view != nil {
		return d.view.Properties
	}
	return d.table.Properties
}

func (d *definition) viewSQL() string {
	representations := d.view.Current().Representations
	for _, representation := range representations {
		if representation.Dialect == viewDialect {
			return representation.SQL
		}
	}
	if len(representations) == 0 {
		return ""
	}
	return representations[0].SQL
}

// columnType spells a column's type as it was declared.
func (d *definition) columnType(field iceberg.Field) string {
	if declared := d.declared.Columns[field.ID].Type; declared != "" {
		return declared
	}
	return typeSQL(field.Type)
}

func typeSQL(t iceberg.Type) string {
	switch t.Kind {
	case iceberg.Long:
		return "bigint"
	case iceberg.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case iceberg.Fixed:
		return fmt.Sprintf("fixed(%d)", t.Length)
	case iceberg.Geometry, iceberg.Geography:
		if t.Algorithm != "" {
			return fmt.Sprintf("%s(%s, %s)", t.Kind, sqltext.String(cmp.Or(t.CRS, "OGC:CRS84")), sqltext.String(t.Algorithm))
		}
		if t.CRS != "" {
			return fmt.Sprintf("%s(%s)", t.Kind, sqltext.String(t.CRS))
		}
	case iceberg.Struct, iceberg.List, iceberg.Map:
		members := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			if members[i] = typeSQL(field.Type); field.Required && (t.Kind != iceberg.Map || i > 0) {
				members[i] += " NOT NULL"
			}
			if t.Kind == iceberg.Struct {
				members[i] = sqltext.Name(field.Name) + " " + members[i] + commentSQL(field.Doc)
			}
		}
		return t.Kind.String() + "<" + strings.Join(members, ", ") + ">"
	}
	return t.Kind.String()
}

func commentSQL(comment string) string {
	if comment == "" {
		return ""
	}
	return " COMMENT " + sqltext.String(comment)
}

// defaultSQL returns a column's default, or "".
func (d *definition) defaultSQL(field iceberg.Field) string {
	if expression := d.declared.Columns[field.ID].Default; expression != nil {
		return expression.SQL
	}
	if field.WriteDefault.IsNull() {
		return ""
	}
	value, err := datafile.WriteDefault(&field)
	if err != nil {
		return sqltext.String(field.WriteDefault.String())
	}
	// Migrators compare this with the text that they sent, so it is as plain as it can be.
	switch text, kind := function.Format(value, nil), value.Type.Kind; {
	case kind == vector.Boolean || kind.IsInteger():
		return text
	case kind.IsNumeric() && strings.Trim(text, "-.0123456789") == "":
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		return text
	case kind == vector.Binary || kind == vector.Fixed:
		return function.FormatLiteral(value)
	default:
		return sqltext.String(text)
	}
}

func (d *definition) columnNames(ids []int) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = d.schema.Name(id)
	}
	return names
}

func nameList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqltext.Name(name)
	}
	return strings.Join(quoted, ", ")
}

// conditionSQL spells a stored condition with the names that its columns have now.
func (d *definition) conditionSQL(condition *constraint.Expression) string {
	return sqltext.ReplaceColumns(condition.SQL, func(written string) string {
		for name, id := range condition.Columns {
			if now := d.schema.Name(id); now != name && strings.EqualFold(name, written) {
				return now
			}
		}
		return ""
	})
}

func isIndex(c constraint.Constraint) bool { return c.Kind == constraint.Index || c.AsIndex }

var constraintKeywords = map[constraint.Kind]string{
	constraint.PrimaryKey: "PRIMARY KEY", constraint.Unique: "UNIQUE", constraint.Check: "CHECK",
	constraint.ForeignKey: "FOREIGN KEY", constraint.Index: "INDEX",
}

// constraintSQL spells a constraint that is not an index, without its name.
func (d *definition) constraintSQL(c constraint.Constraint) string {
	if c.Kind == constraint.Check {
		return "CHECK (" + d.conditionSQL(c.Condition) + ")"
	}
	text := constraintKeywords[c.Kind] + nullsSQL(c) + " (" + nameList(d.columnNames(c.Fields)) + ")"
	if target := c.References; target != nil {
		if text += " REFERENCES " + sqltext.Name(target.Table...); len(target.Columns) > 0 {
			text += " (" + nameList(target.Columns) + ")"
		}
		if target.OnDelete != "" {
			text += " ON DELETE " + target.OnDelete
		}
		if target.OnUpdate != "" {
			text += " ON UPDATE " + target.OnUpdate
		}
	}
	return text
}

func nullsSQL(c constraint.Constraint) string {
	if c.NullsNotDistinct {
		return " NULLS NOT DISTINCT"
	}
	return ""
}

func (d *definition) indexSQL(c constraint.Constraint) string {
	text := "CREATE INDEX "
	if c.IsKey() {
		text = "CREATE UNIQUE INDEX "
	}
	text += sqltext.Name(c.Name) + " ON " + identSQL(d.name) + " (" + nameList(d.columnNames(c.Fields)) + ")" + nullsSQL(c)
	if c.Condition != nil {
		text += " WHERE " + d.conditionSQL(c.Condition)
	}
	return text
}

func identSQL(id catalog.Ident) string {
	return sqltext.Name(append(slices.Clone(id.Namespace), id.Name)...)
}

func (d *definition) pathSQL(id int) string {
	var parts []string
	for _, field := range d.schema.Path(id) {
		parts = append(parts, field.Name)
	}
	return sqltext.Name(parts...)
}

func (d *definition) transformSQL(transform iceberg.Transform, sourceID int) string {
	source := d.pathSQL(sourceID)
	switch transform.Kind {
	case iceberg.Identity:
		return source
	case iceberg.Bucket:
		return fmt.Sprintf("bucket(%d, %s)", transform.Param, source)
	case iceberg.Truncate:
		return fmt.Sprintf("truncate(%d, %s)", transform.Param, source)
	}
	return sqltext.Name(transform.String()) + "(" + source + ")"
}

// partitionSQL lists the partition fields, with the names that differ from the usual ones.
func (d *definition) partitionSQL() string {
	var fields []string
	for _, field := range d.table.Spec().Fields {
		if field.Transform.Kind == iceberg.Void {
			continue
		}
		text, usual := d.transformSQL(field.Transform, field.SourceID), d.schema.Name(field.SourceID)
		switch field.Transform.Kind {
		case iceberg.Identity:
		case iceberg.Bucket:
			usual += "_bucket"
		case iceberg.Truncate:
			usual += "_trunc"
		default:
			usual += "_" + field.Transform.String()
		}
		if field.Name != usual && field.Name != fmt.Sprint(usual, "_", field.Transform.Param) {
			text += " AS " + sqltext.Name(field.Name)
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, ", ")
}

func (d *definition) sortSQL() string {
	var fields []string
	for _, field := range d.table.SortOrder().Fields {
		text := d.transformSQL(field.Transform, field.SourceID)
		switch {
		case field.Descending && field.NullsFirst:
			text += " DESC NULLS FIRST"
		case field.Descending:
			text += " DESC"
		case !field.NullsFirst:
			text += " NULLS LAST"
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, ", ")
}
