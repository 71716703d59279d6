package system

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/pgtype"
)

// udtNames maps the names of Iceberg's kinds and of declared types, where PostgreSQL's differ.
var udtNames = map[string]string{
	"boolean": "bool", "int": "int4", "long": "int8", "float": "float4", "double": "float8", "decimal": "numeric",
	"string": "text", "binary": "bytea", "smallint": "int2", "char": "bpchar",
}

func findSystemType(name string) (pgtype.Type, bool) {
	if udt, ok := udtNames[name]; ok {
		name = udt
	}
	for _, t := range pgtype.All {
		if t.Name == name {
			return t, true
		}
	}
	return pgtype.Type{}, false
}

// systemColumn is what the system tables say of a column's type. Sizes that do not apply are nil.
type systemColumn struct {
	pgtype.Type
	modifier int64
	// full is the type with its parameters, in the session's dialect.
	full                                               string
	length, precision, radix, scale, datetimePrecision any
}

func describeColumn(d *definition.Definition, field iceberg.Field, mysql bool) systemColumn {
	declared := d.Declared.Columns[field.ID]
	base, argument, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(declared.Type, " unsigned"), ")"), "(")
	c := systemColumn{modifier: pgtype.NoModifier, length: rowset.OrNull(declared.MaxLength)}
	var ok bool
	if c.Type, ok = findSystemType(base); !ok || strings.HasSuffix(declared.Type, " unsigned") {
		c.Type, _ = findSystemType(field.Type.Kind.String())
	}
	parameters := ""
	switch t := field.Type; {
	case declared.MaxLength > 0:
		c.modifier = pgtype.LengthModifier(declared.MaxLength)
	case t.Kind == iceberg.Decimal && declared.Type == "":
		c.precision, c.radix, c.scale, parameters = t.Precision, 10, t.Scale, fmt.Sprintf("(%d,%d)", t.Precision, t.Scale)
		c.modifier = pgtype.DecimalModifier(t.Precision, t.Scale)
	case c.BinaryDigits > 0:
		c.precision, c.radix, c.scale = c.BinaryDigits, 2, rowset.When(!t.Kind.IsFloating(), 0)
	case t.Kind == iceberg.TimestampNs || t.Kind == iceberg.TimestampTzNs:
		c.datetimePrecision = 9
	case t.Kind.IsTimestamp() || t.Kind == iceberg.Time:
		c.datetimePrecision = 6
		if digits, err := strconv.Atoi(argument); err == nil {
			c.datetimePrecision = digits
		}
	}
	switch {
	case field.Type.Kind.IsNested() || field.Type.Kind == iceberg.Fixed:
		c.full = d.ColumnType(field)
	case mysql && declared.Type != "":
		c.full, c.MySQL = declared.Type, base
	case mysql:
		c.full = c.MySQL + parameters
	default:
		c.full = pgtype.Format(c.OID, c.modifier)
	}
	return c
}
