package syntax

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// dump writes a tree without its positions and unset fields, with operators in parentheses.
func dump(n any) string {
	switch n := n.(type) {
	case *Literal:
		switch n.Kind {
		case NullLiteral:
			return "null"
		case StringLiteral:
			return strings.ReplaceAll(sqltext.String(n.Value), "\t", "<tab>")
		case BinaryLiteral:
			return fmt.Sprintf("x'%x'", n.Value)
		}
		return n.Value
	case *ColumnRef:
		return dump(n.Name)
	case Ident:
		return sqltext.Name(n.Name)
	case Name:
		return dumpAll(n, ".")
	case *Unary:
		return "(" + n.Op + " " + dump(n.Operand) + ")"
	case *Binary:
		return "(" + dump(n.Left) + " " + n.Op + " " + dump(n.Right) + ")"
	case *And:
		return "(" + dumpAll(n.Terms, " and ") + ")"
	case *Or:
		return "(" + dumpAll(n.Terms, " or ") + ")"
	case *Not:
		return "(not " + dump(n.Operand) + ")"
	case *Stored:
		return "`" + n.Text + "`"
	case SelectItem:
		if n.Alias.Name != "" {
			return dump(n.Expr) + " as " + dump(n.Alias)
		}
		return dump(n.Expr)
	}
	return dumpValue(reflect.ValueOf(n))
}

func dumpAll[T any](items []T, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = dump(item)
	}
	return strings.Join(parts, separator)
}

func dumpValue(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return dumpValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case field.Name == "At" || value.IsZero():
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, field.Name+":"+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}
