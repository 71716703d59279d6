package gormiceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// layout is a model's partition fields and sort keys, spelled as DESCRIBE EXTENDED spells them.
type layout struct {
	partition, sort []string
}

func layoutOf(model *schema.Schema) (layout, error) {
	var l layout
	for _, name := range model.DBNames {
		field, column := model.FieldsByDBName[name], sqltext.Name(name)
		for setting := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(field.Tag.Get("iceberg"), " ", "")), ";") {
			key, value, _ := strings.Cut(setting, ":")
			switch transform := transformOf(value, column); {
			case setting == "":
			case key == "partition" && transform != "":
				l.partition = append(l.partition, transform)
			case key == "sort" && (value == "" || value == "asc"):
				l.sort = append(l.sort, column)
			case key == "sort" && value == "desc":
				l.sort = append(l.sort, column+" DESC")
			default:
				return l, fmt.Errorf("gormiceberg: %s.%s has the tag %q; write partition[:year|month|day|hour|bucket(n)|truncate(n)] or sort[:asc|desc]",
					model.Name, field.Name, setting)
			}
		}
	}
	return l, nil
}

// transformOf returns "" for what is not a transform.
func transformOf(tag, column string) string {
	switch name, size, _ := strings.Cut(strings.TrimSuffix(tag, ")"), "("); {
	case tag == "" || tag == "identity":
		return column
	case slices.Contains([]string{"year", "month", "day", "hour"}, tag):
		return tag + "(" + column + ")"
	case name == "bucket" || name == "truncate":
		if n, err := strconv.Atoi(size); err == nil {
			return fmt.Sprintf("%s(%d, %s)", name, n, column)
		}
	}
	return ""
}

// tableOptions returns the clauses of CREATE TABLE.
func (l layout) tableOptions() (text string) {
	if l.partition != nil {
		text += " PARTITIONED BY (" + strings.Join(l.partition, ", ") + ")"
	}
	if l.sort != nil {
		text += " SORTED BY (" + strings.Join(l.sort, ", ") + ")"
	}
	return text
}

// changesFrom returns the actions of ALTER TABLE that give a table this layout.
func (l layout) changesFrom(partitionedBy, sortedBy string) (actions []string) {
	if l.partition != nil {
		existing := splitList(partitionedBy)
		for _, transform := range existing {
			if !slices.Contains(l.partition, transform) {
				actions = append(actions, "DROP PARTITION FIELD "+transform)
			}
		}
		for _, transform := range l.partition {
			if !slices.Contains(existing, transform) {
				actions = append(actions, "ADD PARTITION FIELD "+transform)
			}
		}
	}
	if keys := strings.Join(l.sort, ", "); l.sort != nil && keys != sortedBy {
		actions = append(actions, "SORTED BY ("+keys+")")
	}
	return actions
}

// splitList splits a list of columns or partition fields, and leaves out the names after AS.
func splitList(list string) (items []string) {
	start, depth, quoted, named := 0, 0, false, false
	for i, c := range list + "," {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (c == ',' || c == ' '):
			if i > start && !named {
				items, named = append(items, list[start:i]), true
			}
			start, named = i+1, named && c != ','
		}
	}
	return items
}
