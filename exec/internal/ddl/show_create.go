package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// createSQL returns a script that creates an empty twin of the table or view, wherever it is run.
func (d *definition) createSQL() string {
	if d.view != nil {
		var columns []string
		for _, field := range d.schema.Fields {
			columns = append(columns, sqltext.Name(field.Name)+commentSQL(field.Doc))
		}
		return "CREATE VIEW " + identSQL(d.name) + block("", columns) + propertiesSQL(d.portableProperties()) + "\nAS " + d.viewSQL()
	}
	var elements, later []string
	for _, field := range d.schema.Fields {
		elements = append(elements, d.columnSQL(field))
	}
	for _, c := range d.declared.Constraints {
		if isIndex(c) {
			later = append(later, d.indexSQL(c))
		} else {
			elements = append(elements, "CONSTRAINT "+sqltext.Name(c.Name)+" "+d.constraintSQL(c))
		}
	}
	if ids := d.schema.IdentifierIDs; len(ids) > 0 && d.declared.PrimaryKey() == nil {
		paths := make([]string, len(ids))
		for i, id := range ids {
			paths[i] = d.pathSQL(id)
		}
		later = append(later, "ALTER TABLE "+identSQL(d.name)+" SET IDENTIFIER FIELDS "+strings.Join(paths, ", "))
	}
	text := "CREATE TABLE " + identSQL(d.name) + block("", elements)
	if fields := d.partitionSQL(); fields != "" {
		text += "\nPARTITIONED BY (" + fields + ")"
	}
	if fields := d.sortSQL(); fields != "" {
		text += "\nSORTED BY (" + fields + ")"
	}
	return strings.Join(slices.Insert(later, 0, text+propertiesSQL(d.portableProperties())), ";\n")
}

func block(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
}

func (d *definition) columnSQL(field iceberg.Field) string {
	text := sqltext.Name(field.Name) + " " + d.columnType(field)
	if field.Required {
		text += " NOT NULL"
	}
	if value := d.defaultSQL(field); value != "" {
		text += " DEFAULT " + parenthesiseIfLoose(value)
	}
	if identity := d.declared.Columns[field.ID].Identity; identity != nil {
		text += " GENERATED " + identityGeneration(identity) + " AS IDENTITY"
		if identity.Start != 1 || identity.Increment != 1 {
			text += fmt.Sprintf(" (START WITH %d INCREMENT BY %d)", identity.Start, identity.Increment)
		}
	}
	return text + commentSQL(field.Doc)
}

// parenthesiseIfLoose encloses a default that may hold an operator that a column's definition would not take.
func parenthesiseIfLoose(expression string) string {
	var outside strings.Builder
	for i, part := range strings.Split(expression, "'") {
		if i%2 == 0 {
			outside.WriteString(part)
		}
	}
	if text := strings.TrimSpace(outside.String()); strings.ContainsAny(text, " <=>") && !strings.HasPrefix(text, "(") {
		return "(" + expression + ")"
	}
	return expression
}

func identityGeneration(identity *constraint.Identity) string {
	if identity.Always {
		return "ALWAYS"
	}
	return "BY DEFAULT"
}

// shownProperties leaves out those that record columns and constraints, and adds the format version.
func (d *definition) shownProperties() map[string]string {
	shown := map[string]string{}
	for key, value := range d.properties() {
		if !constraint.IsProperty(key) {
			shown[key] = value
		}
	}
	if d.table != nil {
		shown[versionProperty] = strconv.Itoa(d.table.FormatVersion)
	}
	return shown
}

// portableProperties are those that would suit a table with other files and field ids.
func (d *definition) portableProperties() map[string]string {
	portable := d.shownProperties()
	maps.DeleteFunc(portable, func(key, _ string) bool {
		return key == iceberg.NameMappingProperty || slices.Contains(locationProperties, key)
	})
	return portable
}

func propertiesSQL(properties map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		lines = append(lines, sqltext.String(key)+" = "+sqltext.String(properties[key]))
	}
	return block("\nTBLPROPERTIES", lines)
}
