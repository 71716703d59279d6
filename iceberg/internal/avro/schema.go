// Package avro reads and writes Avro container files a block at a time, and
// gives the primitives with which callers decode and encode the records.
//
// Every length is checked against the bytes that are left before anything is
// allocated. A header or block may be at most 512 MiB, also after
// decompression; a schema may nest 500 levels and may not be recursive.
//
// It is the only importer of hamba/avro, which encodes everything that is
// written. Nothing that is read goes through that library: it trusts lengths,
// and refuses the long headers and non-ASCII names that Java writes.
package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Type is an Avro type.
type Type uint8

// The Avro types.
const (
	Null Type = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Fixed
	Enum
	Record
	Array
	Map
	Union
)

var typeNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "record", "array", "map", "union"}

func (t Type) String() string { return typeNames[t] }

// NoID marks a field that has no Iceberg field id.
const NoID = -1

const (
	maxSchemaDepth = 500
	// maxSchemaNodes bounds a schema once its named types are expanded.
	maxSchemaNodes = 1 << 20
)

// Schema is a parsed Avro schema. It is shared, and must not be changed.
type Schema struct {
	Type Type
	// Logical is the logicalType, such as "decimal", "timestamp-micros", "map" or "variant".
	Logical string
	// Size belongs to Fixed; Precision and Scale to decimals.
	Size, Precision, Scale int
	AdjustToUTC            bool
	Symbols                []string
	Fields                 []Field
	// Items is an Array's element or a Map's value; ItemID is its field id, and KeyID that of a Map's key.
	Items         *Schema
	ItemID, KeyID int
	Branches      []*Schema

	nodes int
}

// Field is a field of a Record.
type Field struct {
	Name   string
	ID     int
	Schema *Schema
}

// NonNull returns the one branch of a union that is not null. For any other
// schema, unions with several such branches included, it returns s.
func (s *Schema) NonNull() *Schema {
	found := s
	for _, branch := range s.Branches {
		if branch.Type != Null {
			if found != s {
				return s
			}
			found = branch
		}
	}
	return found
}

// ParseSchema reads a schema's JSON.
func ParseSchema(text []byte) (*Schema, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	s, err := namedSchemas{}.parse(root, 0)
	if err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	return s, nil
}

// namedSchemas holds the types that are completely defined, so none can contain itself.
type namedSchemas map[string]*Schema

func (named namedSchemas) parse(node any, depth int) (*Schema, error) {
	if depth > maxSchemaDepth {
		return nil, errors.New("it is nested too deeply")
	}
	switch node := node.(type) {
	case string:
		if i := slices.Index(typeNames[:Fixed], node); i >= 0 {
			return &Schema{Type: Type(i), nodes: 1}, nil
		}
		for _, name := range []string{node, node[strings.LastIndexByte(node, '.')+1:]} {
			if s := named[name]; s != nil {
				return s, nil
			}
		}
		return nil, fmt.Errorf("type %q is undefined or recursive", node)
	case []any:
		s := &Schema{Type: Union}
		for _, item := range node {
			branch, err := named.parseChild(s, item, depth)
			if err != nil {
				return nil, err
			}
			s.Branches = append(s.Branches, branch)
		}
		return s, nil
	case map[string]any:
		return named.parseObject(node, depth)
	}
	return nil, errors.New("a type is missing")
}

func (named namedSchemas) parseChild(parent *Schema, node any, depth int) (*Schema, error) {
	child, err := named.parse(node, depth+1)
	if err != nil {
		return nil, err
	}
	if parent.nodes += child.nodes + 1; parent.nodes > maxSchemaNodes {
		return nil, errors.New("it is too large")
	}
	return child, nil
}

func (named namedSchemas) parseObject(node map[string]any, depth int) (s *Schema, err error) {
	typeName, _ := node["type"].(string)
	index := slices.Index(typeNames[:Union], typeName)
	if index < 0 {
		return named.parse(node["type"], depth+1)
	}
	s = &Schema{
		Type: Type(index), Size: number(node, "size", 0), Precision: number(node, "precision", 0), Scale: number(node, "scale", 0),
		ItemID: number(node, "element-id", number(node, "value-id", NoID)), KeyID: number(node, "key-id", NoID),
		AdjustToUTC: node["adjust-to-utc"] == true || node["adjust-to-utc"] == "true", nodes: 1,
	}
	s.Logical, _ = node["logicalType"].(string)
	switch s.Type {
	case Array:
		s.Items, err = named.parseChild(s, node["items"], depth)
	case Map:
		s.Items, err = named.parseChild(s, node["values"], depth)
	case Enum:
		symbols, _ := node["symbols"].([]any)
		for _, symbol := range symbols {
			s.Symbols = append(s.Symbols, fmt.Sprint(symbol))
		}
	case Record:
		fields, _ := node["fields"].([]any)
		for _, item := range fields {
			field, _ := item.(map[string]any)
			f := Field{ID: number(field, "field-id", NoID)}
			f.Name, _ = field["name"].(string)
			if f.Schema, err = named.parseChild(s, field["type"], depth); err != nil {
				return nil, err
			}
			s.Fields = append(s.Fields, f)
		}
	}
	if name, ok := node["name"].(string); ok {
		named[name[strings.LastIndexByte(name, '.')+1:]], named[name] = s, s
		if namespace, ok := node["namespace"].(string); ok {
			named[namespace+"."+name] = s
		}
	}
	return s, err
}

func number(node map[string]any, key string, fallback int) int {
	text, ok := node[key].(json.Number)
	if quoted, isString := node[key].(string); isString {
		text, ok = json.Number(quoted), true
	}
	if n, err := text.Int64(); ok && err == nil && n >= 0 && n <= 1<<31-1 {
		return int(n)
	}
	return fallback
}
