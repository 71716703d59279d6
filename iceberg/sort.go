package iceberg

import (
	"encoding/json"
	"strings"
)

// SortOrder is the order of rows within a file. The order with ID 0 has no fields and is unsorted.
type SortOrder struct {
	ID     int
	Fields []SortField

	encoded encoded
}

// SortField is one key of a SortOrder.
type SortField struct {
	SourceID   int
	Transform  Transform
	Descending bool
	NullsFirst bool
}

func (o *SortOrder) validate(schema *Schema) error {
	for _, f := range o.Fields {
		if err := checkSource(schema, f.SourceID, f.Transform, "sort"); err != nil {
			return err
		}
	}
	return nil
}

type sortOrderJSON struct {
	ID     int             `json:"order-id"`
	Fields []sortFieldJSON `json:"fields"`
}

type sortFieldJSON struct {
	Transform Transform `json:"transform"`
	SourceID  int       `json:"source-id"`
	SourceIDs []int     `json:"source-ids,omitempty"`
	Direction string    `json:"direction"`
	NullOrder string    `json:"null-order"`
}

// MarshalJSON implements json.Marshaler. The result must not be modified.
func (o *SortOrder) MarshalJSON() ([]byte, error) {
	return o.encoded.orEncode(func() any {
		out := sortOrderJSON{ID: o.ID, Fields: make([]sortFieldJSON, len(o.Fields))}
		for i, f := range o.Fields {
			out.Fields[i] = sortFieldJSON{Transform: f.Transform, SourceID: f.SourceID, Direction: "asc", NullOrder: "nulls-last"}
			if f.Descending {
				out.Fields[i].Direction = "desc"
			}
			if f.NullsFirst {
				out.Fields[i].NullOrder = "nulls-first"
			}
		}
		return out
	}), nil
}

// UnmarshalJSON implements json.Unmarshaler for a new SortOrder.
func (o *SortOrder) UnmarshalJSON(data []byte) error {
	var in sortOrderJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	o.ID = in.ID
	for _, f := range in.Fields {
		field := SortField{Descending: strings.EqualFold(f.Direction, "desc"), NullsFirst: strings.EqualFold(f.NullOrder, "nulls-first")}
		field.SourceID, field.Transform = singleSource(f.SourceID, f.SourceIDs, f.Transform)
		o.Fields = append(o.Fields, field)
	}
	o.encoded.keep(data)
	return nil
}
