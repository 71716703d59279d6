package iceberg

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Field ids that the specification reserves for metadata columns and position delete files.
const (
	FileFieldID        = 2147483646 // _file
	PosFieldID         = 2147483645 // _pos
	SpecIDFieldID      = 2147483643 // _spec_id
	PartitionFieldID   = 2147483642 // _partition
	DeletePathFieldID  = 2147483546 // file_path
	DeletePosFieldID   = 2147483545 // pos
	RowIDFieldID       = 2147483540 // _row_id
	LastUpdatedFieldID = 2147483539 // _last_updated_sequence_number

	maxFieldID = 2147483447
)

// Schema is a table's columns at one time. It must not change once a method has been called.
type Schema struct {
	ID     int
	Fields []Field
	// IdentifierIDs are the fields that identify a row.
	IdentifierIDs []int

	encoded   encoded
	indexOnce sync.Once
	index     map[int]indexedField
}

type indexedField struct {
	field, parent *Field
}

func (s *Schema) lookup(id int) indexedField {
	s.indexOnce.Do(func() {
		s.index = make(map[int]indexedField, len(s.Fields))
		walkFields(s.Fields, nil, func(f, parent *Field) bool {
			s.index[f.ID] = indexedField{f, parent}
			return true
		})
	})
	return s.index[id]
}

func walkFields(fields []Field, parent *Field, visit func(f, parent *Field) bool) bool {
	for i := range fields {
		if f := &fields[i]; !visit(f, parent) || !walkFields(f.Type.Fields, f, visit) {
			return false
		}
	}
	return true
}

// All yields every field at every depth, each before its children.
func (s *Schema) All() iter.Seq[*Field] {
	return func(yield func(*Field) bool) {
		walkFields(s.Fields, nil, func(f, _ *Field) bool { return yield(f) })
	}
}

// Field returns the field with the given id, at any depth, or nil.
func (s *Schema) Field(id int) *Field { return s.lookup(id).field }

// Path returns the fields from a top-level column down to the given field, or nil.
func (s *Schema) Path(id int) []*Field {
	var path []*Field
	for f := s.Field(id); f != nil && len(path) <= maxTypeDepth+1; f = s.lookup(f.ID).parent {
		path = append(path, f)
	}
	slices.Reverse(path)
	return path
}

// Name returns the dotted name of a field, or "" when the schema lacks it.
func (s *Schema) Name(id int) string {
	var names []string
	for _, f := range s.Path(id) {
		names = append(names, f.Name)
	}
	return strings.Join(names, ".")
}

// InCollection reports whether a field lies inside a list or a map.
func (s *Schema) InCollection(id int) bool {
	return slices.ContainsFunc(s.Path(id), func(f *Field) bool {
		return f.ID != id && (f.Type.Kind == List || f.Type.Kind == Map)
	})
}

// Find returns the field at a path of names. Case is ignored unless a name matches exactly.
func (s *Schema) Find(path ...string) (*Field, error) {
	var found *Field
	fields := s.Fields
	for depth, name := range path {
		var names []string
		var matches []*Field
		for i := range fields {
			if fields[i].Name == name {
				matches = []*Field{&fields[i]}
				break
			}
			if names = append(names, fields[i].Name); strings.EqualFold(fields[i].Name, name) {
				matches = append(matches, &fields[i])
			}
		}
		dotted := strings.Join(path[:depth+1], ".")
		switch {
		case len(matches) == 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist%s", dotted, sqlerr.Suggest(name, names))
		case len(matches) > 1:
			return nil, sqlerr.New(sqlerr.AmbiguousColumn, "column %q is ambiguous: spell it with its exact case", dotted)
		}
		found, fields = matches[0], matches[0].Type.Fields
	}
	if found == nil {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "a column name is missing")
	}
	return found, nil
}

// NewSchema numbers fields afresh from 1, in the order that catalogs do when they create a table.
func NewSchema(fields ...Field) *Schema {
	lastID := 0
	return &Schema{Fields: renumber(fields, &lastID, nil)}
}

// renumber copies fields with new ids: siblings first, then their children.
func renumber(fields []Field, lastID *int, newIDs map[int]int) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		*lastID++
		if newIDs != nil {
			newIDs[fields[i].ID] = *lastID
		}
		fields[i].ID = *lastID
	}
	for i := range fields {
		fields[i].Type.Fields = renumber(fields[i].Type.Fields, lastID, newIDs)
	}
	return fields
}

func (s *Schema) highestFieldID() int {
	highest := 0
	for f := range s.All() {
		highest = max(highest, f.ID)
	}
	return highest
}

func (s *Schema) sameColumns(t *Schema) bool {
	return slices.EqualFunc(s.Fields, t.Fields, Field.equal) &&
		slices.Equal(slices.Sorted(slices.Values(s.IdentifierIDs)), slices.Sorted(slices.Values(t.IdentifierIDs)))
}

func (s *Schema) checkUniqueIDs() error {
	for f := range s.All() {
		if s.Field(f.ID) != f {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "two fields have the id %d", f.ID)
		}
	}
	return nil
}

// validate checks a schema that is about to be added to a table.
func (s *Schema) validate(formatVersion int) error {
	if err := s.checkUniqueIDs(); err != nil {
		return err
	}
	if err := s.validateFields(s.Fields, formatVersion, 0); err != nil {
		return err
	}
	for _, id := range s.IdentifierIDs {
		f := s.Field(id)
		if f == nil {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "identifier field %d is not in the schema", id)
		}
		optional := slices.ContainsFunc(s.Path(id), func(f *Field) bool { return !f.Required })
		if optional || s.InCollection(id) || !f.Type.Kind.IsOrdered() || f.Type.Kind.IsFloating() {
			return sqlerr.New(sqlerr.InvalidTableDefinition,
				"column %q cannot identify rows: an identifier field is NOT NULL, primitive, not floating-point, and outside lists and maps", s.Name(id))
		}
	}
	return nil
}

func (s *Schema) validateFields(fields []Field, formatVersion, depth int) error {
	if depth > maxTypeDepth {
		return sqlerr.New(sqlerr.LimitExceeded, "a type is nested more than %d levels deep", maxTypeDepth)
	}
	names := make(map[string]bool, len(fields))
	for _, f := range fields {
		invalid := func(code sqlerr.Code, reason string) error {
			return sqlerr.New(code, "column %q of type %s %s", s.Name(f.ID), f.Type, reason)
		}
		const upgrade = "needs format version 3: set the table property 'format-version'='3'"
		switch {
		case names[f.Name]:
			return sqlerr.New(sqlerr.DuplicateColumn, "column %q is specified more than once", s.Name(f.ID))
		case f.Name == "" || f.ID < 0 || f.ID > maxFieldID:
			return invalid(sqlerr.InvalidTableDefinition, "has an empty name or a reserved id")
		case f.Type.Kind.minFormatVersion() > formatVersion:
			return invalid(sqlerr.FeatureNotSupported, upgrade)
		case !f.InitialDefault.IsNull() && formatVersion < 3:
			return invalid(sqlerr.FeatureNotSupported, "has a default for existing rows, which "+upgrade)
		case f.Type.Kind == Unknown && f.Required:
			return invalid(sqlerr.InvalidTableDefinition, "cannot be NOT NULL")
		case f.Type.Kind == Struct && len(f.Type.Fields) == 0:
			return invalid(sqlerr.InvalidTableDefinition, "needs at least one field")
		case !f.Type.holds(f.InitialDefault) || !f.Type.holds(f.WriteDefault):
			return invalid(sqlerr.TypeMismatch, "cannot have that default")
		}
		names[f.Name] = true
		if err := f.Type.checkParameters(); err != nil {
			return err
		}
		if err := s.validateFields(f.Type.Fields, formatVersion, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether v can be stored as a default of type t.
func (t Type) holds(v Value) bool {
	if v.IsNull() {
		return true
	}
	// JSON has no number for these, and Java refuses a string.
	if v.kind.IsFloating() && v.JSON()[0] == '"' {
		return false
	}
	back, err := ValueFromJSON(t, v.JSON())
	return err == nil && back == v
}

type schemaJSON struct {
	Type          string      `json:"type"`
	ID            *int        `json:"schema-id"`
	IdentifierIDs []int       `json:"identifier-field-ids,omitempty"`
	Fields        []fieldJSON `json:"fields"`
}

// MarshalJSON implements json.Marshaler. The result must not be modified.
func (s *Schema) MarshalJSON() ([]byte, error) {
	return s.encoded.orEncode(func() any {
		return schemaJSON{Type: "struct", ID: &s.ID, IdentifierIDs: s.IdentifierIDs, Fields: encodeFields(s.Fields)}
	}), nil
}

// UnmarshalJSON implements json.Unmarshaler for a new Schema.
func (s *Schema) UnmarshalJSON(data []byte) (err error) {
	var in schemaJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	s.ID, s.IdentifierIDs = valueOr(in.ID, 0), in.IdentifierIDs
	if s.Fields, err = decodeFields(in.Fields, 0); err != nil {
		return err
	}
	if in.ID != nil {
		s.encoded.keep(data)
	}
	return s.checkUniqueIDs()
}
