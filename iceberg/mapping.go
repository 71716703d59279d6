package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// NameMappingProperty is the table property that holds a NameMapping as JSON.
const NameMappingProperty = "schema.name-mapping.default"

// NameMapping gives field ids to the columns of data files that lack them.
type NameMapping []MappedField

// MappedField maps any of Names to a field. ID is nil for a column that the table does not have.
type MappedField struct {
	ID     *int        `json:"field-id,omitempty"`
	Names  []string    `json:"names"`
	Fields NameMapping `json:"fields,omitempty"`
}

// NameMapping returns the table's name mapping, or nil when it has none.
func (m *Metadata) NameMapping() (NameMapping, error) {
	text, ok := m.Properties[NameMappingProperty]
	if !ok {
		return nil, nil
	}
	mapping, err := parseNameMapping([]byte(text))
	if err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "table property %s is not a name mapping: %w", NameMappingProperty, err)
	}
	return mapping, nil
}

func parseNameMapping(text []byte) (mapping NameMapping, err error) {
	// Some writers wrap the list in a struct, as a schema does.
	var wrapped struct {
		Fields NameMapping `json:"fields"`
	}
	if json.Unmarshal(text, &wrapped) == nil && wrapped.Fields != nil {
		return wrapped.Fields, nil
	}
	err = json.Unmarshal(text, &mapping)
	return mapping, err
}

// Find returns the entry for a name at this level, or nil.
func (n NameMapping) Find(name string) *MappedField {
	for i := range n {
		if slices.Contains(n[i].Names, name) {
			return &n[i]
		}
	}
	return nil
}

// With returns a mapping that also maps the current names of fields. Earlier
// names stay, unless another field has taken them. n may be nil.
func (n NameMapping) With(fields []Field) NameMapping {
	owners := make(map[string]int, len(fields))
	for _, f := range fields {
		owners[f.Name] = f.ID
	}
	result := slices.Clone(n)
	positions := make(map[int]int, len(n))
	for i := range result {
		mapped := &result[i]
		if mapped.ID != nil {
			positions[*mapped.ID] = i
		}
		mapped.Names = slices.DeleteFunc(nonNil(slices.Clone(mapped.Names)), func(name string) bool {
			owner, taken := owners[name]
			return taken && owner != valueOr(mapped.ID, -1)
		})
	}
	for _, f := range fields {
		i, ok := positions[f.ID]
		if !ok {
			i, result = len(result), append(result, MappedField{ID: &f.ID})
		}
		if !slices.Contains(result[i].Names, f.Name) {
			result[i].Names = append(result[i].Names, f.Name)
		}
		result[i].Fields = result[i].Fields.With(f.Type.Fields)
	}
	return result
}

// following changes the mapping in place to suit a new schema, whose new fields have ids above
// lastID. Unlike With it takes no name away, since files that use it would swap their columns.
func (n NameMapping) following(fields []Field, lastID int) NameMapping {
	positions, taken := make(map[int]int, len(n)), make(map[string]bool, len(n))
	for i, mapped := range n {
		positions[valueOr(mapped.ID, -1)] = i
		for _, name := range mapped.Names {
			taken[name] = true
		}
		n[i].Names = nonNil(mapped.Names)
	}
	for _, f := range fields {
		i, ok := positions[f.ID]
		if !ok {
			i = len(n)
			n = append(n, MappedField{ID: &f.ID, Names: []string{}})
		}
		switch {
		case !taken[f.Name]:
			n[i].Names = append(n[i].Names, f.Name)
		case f.ID > lastID:
			// A field without a name would count as left out, and its statistics would go unused.
			n[i].Names = append(n[i].Names, fmt.Sprintf("%s#%d", f.Name, f.ID))
		}
		n[i].Fields = n[i].Fields.following(f.Type.Fields, lastID)
	}
	return n
}

// String returns the mapping as JSON, as NameMappingProperty holds it.
func (n NameMapping) String() string { return string(encodeJSON(nonNil(n))) }
