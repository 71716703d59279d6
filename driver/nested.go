package driver

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Into returns a scanner that reads a struct, list, map or variant column into *dest, as
// encoding/json would. NULL gives the zero value.
//
//	var tags []string
//	err := db.QueryRow("SELECT tags FROM posts").Scan(driver.Into(&tags))
//
// Dates and timestamps also scan into time.Time, and decimals into numbers.
func Into[T any](dest *T) sql.Scanner { return nestedScanner[T]{dest} }

type nestedScanner[T any] struct {
	dest *T
}

func (s nestedScanner[T]) Scan(src any) error {
	var text []byte
	switch src := src.(type) {
	case nil:
		text = []byte("null")
	case []byte:
		text = src
	case string:
		text = []byte(src)
	default:
		return toError(sqlerr.New(sqlerr.TypeMismatch, "Into reads nested and JSON columns, not a %T; scan it directly", src))
	}
	var value T
	if s.dest == nil {
		return toError(sqlerr.New(sqlerr.InvalidParameterValue, "Into needs a pointer to a %T, not nil", value))
	}
	if json.Unmarshal(text, &value) != nil {
		if err := unmarshalAdapted(text, &value); err != nil {
			return toError(sqlerr.New(sqlerr.TypeMismatch, "cannot scan the column into a %T: %w", value, err))
		}
	}
	*s.dest = value
	return nil
}

// unmarshalAdapted respells the strings that encoding/json would refuse for their destinations.
func unmarshalAdapted[T any](text []byte, dest *T) error {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	adapted, err := json.Marshal(adapt(tree, reflect.TypeFor[T]()))
	if err != nil {
		return err
	}
	*dest = *new(T)
	return json.Unmarshal(adapted, dest)
}

func adapt(node any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch node.(type) {
	case []any, map[string]any:
		if t.Kind() == reflect.String { // a JSON value within the column
			text, _ := json.Marshal(node) // it was decoded from JSON
			return string(text)
		}
	}
	switch node := node.(type) {
	case string:
		return adaptString(node, t)
	case []any:
		for i := range node {
			if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
				node[i] = adapt(node[i], t.Elem())
			}
		}
	case map[string]any:
		for key := range node {
			if member := memberType(t, key); member != nil {
				node[key] = adapt(node[key], member)
			}
		}
	}
	return node
}

func adaptString(text string, t reflect.Type) any {
	if t == reflect.TypeFor[time.Time]() {
		for _, layout := range []string{"2006-01-02T15:04:05.999999999", time.DateOnly} {
			if parsed, err := time.Parse(layout, text); err == nil {
				return parsed
			}
		}
	}
	if t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 {
		return json.Number(text)
	}
	return text
}

// memberType returns the type that encoding/json decodes an object's key into, or nil.
func memberType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if strings.EqualFold(cmp.Or(name, field.Name), key) && !strings.Contains(options, "string") {
				return field.Type
			}
		}
	}
	return nil
}
