// Package pgtype lists column types as PostgreSQL's catalog does, for pg_type and format_type.
package pgtype

import "fmt"

// Type is a row of pg_type.
type Type struct {
	// Name is the short name, such as "int8". Standard and MySQL are what information_schema says.
	Name, Standard, MySQL string
	OID                   int64
	// Bytes is -1 when it varies.
	Bytes int
	// BinaryDigits is the precision of an integer or a float.
	BinaryDigits int
}

// All has every type.
var All = []Type{
	{"bool", "boolean", "boolean", 16, 1, 0},
	{"bytea", "bytea", "blob", 17, -1, 0},
	{"int8", "bigint", "bigint", 20, 8, 64},
	{"int2", "smallint", "smallint", 21, 2, 16},
	{"int4", "integer", "int", 23, 4, 32},
	{"text", "text", "text", 25, -1, 0},
	{"json", "json", "json", 114, -1, 0},
	{"float4", "real", "float", 700, 4, 24},
	{"float8", "double precision", "double", 701, 8, 53},
	{"unknown", "unknown", "unknown", 705, -1, 0},
	{"bpchar", "character", "char", 1042, -1, 0},
	{"varchar", "character varying", "varchar", 1043, -1, 0},
	{"date", "date", "date", 1082, 4, 0},
	{"time", "time without time zone", "time", 1083, 8, 0},
	{"timestamp", "timestamp without time zone", "timestamp", 1114, 8, 0},
	{"timestamptz", "timestamp with time zone", "timestamptz", 1184, 8, 0},
	{"numeric", "numeric", "decimal", 1700, -1, 0},
	{"uuid", "uuid", "uuid", 2950, 16, 0},
	{"jsonb", "jsonb", "json", 3802, -1, 0},
	// PostgreSQL has none of these, so their numbers are from its range for users.
	{"timestamp_ns", "timestamp_ns", "timestamp_ns", 16401, 8, 0},
	{"timestamptz_ns", "timestamptz_ns", "timestamptz_ns", 16402, 8, 0},
	{"fixed", "fixed", "fixed", 16403, -1, 0},
	{"variant", "variant", "variant", 16404, -1, 0},
	{"geometry", "geometry", "geometry", 16405, -1, 0},
	{"geography", "geography", "geography", 16406, -1, 0},
	{"struct", "struct", "struct", 16407, -1, 0},
	{"list", "ARRAY", "list", 16408, -1, 0},
	{"map", "map", "map", 16409, -1, 0},
}

// NoModifier is the modifier of a type without parameters.
const NoModifier = -1

// modifierBase is added to every modifier, as in PostgreSQL.
const modifierBase = 4

// LengthModifier packs the length of a string type.
func LengthModifier(length int) int64 { return int64(length) + modifierBase }

// DecimalModifier packs a precision and a scale.
func DecimalModifier(precision, scale int) int64 { return int64(precision<<16|scale) + modifierBase }

// Format spells a type with the parameters in its modifier.
func Format(oid, modifier int64) string {
	for _, t := range All {
		switch packed := modifier - modifierBase; {
		case t.OID != oid:
		case packed < 0:
			return t.Standard
		case t.Name == "numeric":
			return fmt.Sprintf("%s(%d,%d)", t.Standard, packed>>16, packed&0xffff)
		default:
			return fmt.Sprintf("%s(%d)", t.Standard, packed)
		}
	}
	return "???"
}
