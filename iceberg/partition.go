package iceberg

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const firstPartitionFieldID = 1000

// PartitionSpec says how rows are grouped into files. With no fields it is unpartitioned.
type PartitionSpec struct {
	ID     int
	Fields []PartitionField

	encoded encoded
}

// PartitionField is one transform of one column.
type PartitionField struct {
	Name      string    `json:"name"`
	Transform Transform `json:"transform"`
	SourceID  int       `json:"source-id"`
	// ID is assigned by NewMetadata and AlterPartitioning, as is an empty Name.
	ID int `json:"field-id"`
}

// IsUnpartitioned reports whether all rows fall into one partition.
func (s *PartitionSpec) IsUnpartitioned() bool {
	return !slices.ContainsFunc(s.Fields, func(f PartitionField) bool { return f.Transform.Kind != Void })
}

// Path returns the directories, such as "ts_day=2024-03-01/kind=a", under
// which a partition's files are written. Every element is escaped and of
// bounded length, so distinct partitions may share a path.
func (s *PartitionSpec) Path(partition []Value) string {
	const maxLength = 100
	escape := func(text string) string {
		text = text[:min(len(text), maxLength)]
		for len(url.QueryEscape(text)) > maxLength {
			text = text[:len(text)-1]
		}
		return url.QueryEscape(text)
	}
	parts := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		parts[i] = escape(f.Name) + "=" + escape(f.Transform.Format(partition[i]))
	}
	return strings.Join(parts, "/")
}

// PartitionKey returns a map key that is equal for equal partitions of one
// spec, also across a promotion of their columns.
func PartitionKey(specID int, partition []Value) string {
	var buffer [64]byte
	key := binary.AppendVarint(buffer[:0], int64(specID))
	for _, v := range partition {
		if v.IsNull() {
			key = append(key, 0)
			continue
		}
		key = binary.AppendUvarint(key, uint64(len(v.text))+1)
		key = append(key, v.text...)
		key = binary.AppendVarint(binary.AppendVarint(key, v.low), v.high)
	}
	return string(key)
}

// defaultName is the name that Java gives a partition field of a new table.
func (f PartitionField) defaultName(schema *Schema) string {
	column := schema.Name(f.SourceID)
	switch f.Transform.Kind {
	case Identity:
		return column
	case Truncate:
		return column + "_trunc"
	case Void:
		return column + "_null"
	case UnknownTransform:
		return column + "_unknown"
	}
	return column + "_" + transformNames[f.Transform.Kind]
}

func (s *PartitionSpec) highestFieldID() int {
	highest := firstPartitionFieldID - 1
	for _, f := range s.Fields {
		highest = max(highest, f.ID)
	}
	return highest
}

// validate checks a spec that is about to become a table's default.
func (s *PartitionSpec) validate(schema *Schema) error {
	for i, f := range s.Fields {
		if f.Transform.Kind != Void {
			if err := checkSource(schema, f.SourceID, f.Transform, "partition"); err != nil {
				return err
			}
		}
		for _, earlier := range s.Fields[:i] {
			if f.Transform.Kind != Void && earlier.SourceID == f.SourceID && earlier.Transform == f.Transform {
				return sqlerr.New(sqlerr.DuplicateObject, "the table is already partitioned by %s of %q", f.Transform, schema.Name(f.SourceID))
			}
			if earlier.Name == f.Name || earlier.ID == f.ID {
				return sqlerr.New(sqlerr.DuplicateObject, "two partition fields are named %q: name one with AS", f.Name)
			}
		}
		clash := slices.ContainsFunc(schema.Fields, func(c Field) bool {
			return c.Name == f.Name && (c.ID != f.SourceID || f.Transform.Kind != Identity && f.Transform.Kind != Void)
		})
		if clash && f.Transform.Kind != Void {
			return sqlerr.New(sqlerr.DuplicateObject, "%q is the name of both a column and a partition field", f.Name)
		}
	}
	return nil
}

// checkSource checks the column of a partition or sort field.
func checkSource(schema *Schema, id int, transform Transform, use string) error {
	source := schema.Field(id)
	switch {
	case transform.Kind == UnknownTransform:
	case source == nil:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot %s by field %d, which is not in the schema", use, id)
	case schema.InCollection(id):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot %s by %q, which is inside a list or map", use, schema.Name(id))
	case !transform.Accepts(source.Type.Kind):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot %s by %s of %q, which has type %s", use, transform, schema.Name(id), source.Type)
	}
	return nil
}

type specJSON struct {
	ID     int              `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// MarshalJSON implements json.Marshaler. The result must not be modified.
func (s *PartitionSpec) MarshalJSON() ([]byte, error) {
	return s.encoded.orEncode(func() any { return specJSON{s.ID, nonNil(s.Fields)} }), nil
}

// UnmarshalJSON implements json.Unmarshaler for a new PartitionSpec.
func (s *PartitionSpec) UnmarshalJSON(data []byte) error {
	var in struct {
		ID     int `json:"spec-id"`
		Fields []struct {
			PartitionField
			SourceIDs []int `json:"source-ids"`
		} `json:"fields"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	s.ID = in.ID
	complete := true
	for i, f := range in.Fields {
		if f.ID == 0 {
			f.ID, complete = firstPartitionFieldID+i, false
		}
		f.SourceID, f.Transform = singleSource(f.SourceID, f.SourceIDs, f.Transform)
		s.Fields = append(s.Fields, f.PartitionField)
	}
	if complete {
		s.encoded.keep(data)
	}
	return nil
}

// singleSource resolves "source-ids". No known transform takes several columns.
func singleSource(id int, ids []int, t Transform) (int, Transform) {
	switch len(ids) {
	case 0:
		return id, t
	case 1:
		return ids[0], t
	}
	return ids[0], Transform{Kind: UnknownTransform, name: fmt.Sprint(t)}
}
