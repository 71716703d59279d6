package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// fieldSources gives, for each field of to, the field of from that fills it, or -1 for none. Fields
// go by name when every name of from is in to. Otherwise they go by position, unless that would
// drop one, or move one away from its namesake.
func fieldSources(from, to *vector.Type) ([]int, bool) {
	sources, used := make([]int, len(to.Fields)), map[int]bool{}
	for i, field := range to.Fields {
		sources[i] = fieldIndex(from, field.Name)
		if used[sources[i]] {
			sources[i] = -1
		} else if sources[i] >= 0 {
			used[sources[i]] = true
		}
	}
	if len(used) == len(from.Fields) {
		return sources, true
	}
	positional := len(from.Fields) == len(to.Fields)
	for i, source := range sources {
		positional = positional && (source < 0 || source == i)
		sources[i] = i
	}
	return sources, positional
}

// fieldIndex finds a field without regard to case; an exact match wins.
func fieldIndex(t *vector.Type, name string) int {
	if i := slices.IndexFunc(t.Fields, func(f vector.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Fields, func(f vector.Field) bool { return strings.EqualFold(f.Name, name) })
}

// FieldMismatch says why some struct within from does not fit its place in to, and is empty if that is
// not what keeps the types apart.
func FieldMismatch(from, to *vector.Type) string {
	if from.Kind != to.Kind || !from.Kind.IsNested() {
		return ""
	}
	sources, ok := fieldSources(from, to)
	if !ok {
		for _, field := range from.Fields {
			if fieldIndex(to, field.Name) < 0 {
				return fmt.Sprintf("field %q has no place in %s, so build a struct with those names", field.Name, to)
			}
		}
		return ""
	}
	for i, source := range sources {
		if source < 0 {
			continue
		}
		if reason := FieldMismatch(from.Fields[source].Type, to.Fields[i].Type); reason != "" {
			return reason
		}
	}
	return ""
}

// CannotCast is the error for types between which there is no cast.
func CannotCast(from, to *vector.Type) error {
	if reason := FieldMismatch(from, to); reason != "" {
		return sqlerr.New(sqlerr.CannotCast, "cannot cast type %s to %s: %s", from, to, reason)
	}
	return sqlerr.New(sqlerr.CannotCast, "cannot cast type %s to %s", from, to)
}

// checkFieldPlaces refuses types that each fit common, but would put fields of one name in different
// places of it, as structs of (x, y) and of (y, x) would when both meet (a, b) by position.
func checkFieldPlaces(types []*vector.Type, common *vector.Type) error {
	places := map[string]int{}
	parts := make([][]*vector.Type, len(common.Fields))
	for _, t := range types {
		if t.Kind != common.Kind || t == common {
			continue
		}
		sources, _ := fieldSources(t, common)
		for i, source := range sources {
			if source < 0 {
				continue
			}
			field := t.Fields[source]
			name := strings.ToLower(field.Name)
			// A struct may have two fields whose names differ only in case, or not at all.
			if place, seen := places[name]; seen && place != i && (sources[place] < 0 || !strings.EqualFold(t.Fields[sources[place]].Name, name)) {
				return sqlerr.New(sqlerr.TypeMismatch, "structs have the field %q at different positions; give them all the same fields", field.Name)
			}
			places[name] = i
			parts[i] = append(parts[i], field.Type)
		}
	}
	for i, field := range common.Fields {
		if !field.Type.Kind.IsNested() {
			continue
		}
		if err := checkFieldPlaces(parts[i], field.Type); err != nil {
			return err
		}
	}
	return nil
}
