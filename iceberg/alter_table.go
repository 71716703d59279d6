package iceberg

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// AlterPartitioning returns the updates that drop and then add partition
// fields, for new files only. A field to drop is given by its Name, or else by
// its SourceID and Transform. One to add needs no ID, and may have no Name.
func (m *Metadata) AlterPartitioning(drop, add []PartitionField) (Updates, error) {
	schema, fields := m.Schema(), slices.Clone(m.Spec().Fields)
	for _, d := range drop {
		i := slices.IndexFunc(fields, func(f PartitionField) bool {
			return f.Transform.Kind != Void && (f.Name == d.Name || f.SourceID == d.SourceID && f.Transform == d.Transform)
		})
		switch {
		case i < 0 && d.Name != "":
			return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no partition field %q", d.Name)
		case i < 0:
			return nil, sqlerr.New(sqlerr.UndefinedObject, "the table is not partitioned by %s of %q", d.Transform, schema.Name(d.SourceID))
		case m.FormatVersion == 1:
			// Version 1 identifies partition fields by position.
			fields[i].Transform = Transform{Kind: Void}
		default:
			fields = slices.Delete(fields, i, i+1)
		}
	}
	lastID, kept := m.LastPartitionID, len(fields)
	for _, f := range add {
		if err := checkNewPartitionField(fields[kept:], f, schema); err != nil {
			return nil, err
		}
		if earlier, ok := m.earlierPartitionField(f); ok {
			f = earlier
		} else {
			lastID++
			f.ID = lastID
		}
		if f.Name == "" {
			if f.Name = f.defaultName(schema); f.Transform.Param > 0 {
				f.Name += "_" + strconv.Itoa(f.Transform.Param)
			}
		}
		for i, other := range fields {
			if other.Name == f.Name && other.Transform.Kind == Void {
				fields[i].Name = fmt.Sprintf("%s_%d", other.Name, other.ID)
			}
		}
		fields = append(fields, f)
	}
	next, err := Updates{AddSpec{&PartitionSpec{Fields: fields}}, SetDefaultSpec{LastAdded}}.Apply(m)
	switch {
	case err != nil || next.DefaultSpecID == m.DefaultSpecID:
		return nil, err
	case m.SpecByID(next.DefaultSpecID) != nil:
		return Updates{SetDefaultSpec{next.DefaultSpecID}}, nil
	}
	return Updates{AddSpec{next.Spec()}, SetDefaultSpec{LastAdded}}, nil
}

// earlierPartitionField finds a field that the table once had, whose id is to be used again.
func (m *Metadata) earlierPartitionField(f PartitionField) (PartitionField, bool) {
	for _, spec := range m.Specs {
		for _, old := range spec.Fields {
			if m.FormatVersion >= 2 && old.SourceID == f.SourceID && old.Transform == f.Transform && (f.Name == "" || f.Name == old.Name) {
				return old, true
			}
		}
	}
	return f, false
}

// SetSortOrder returns the updates that choose the order of rows in new files. No fields means unsorted.
func (m *Metadata) SetSortOrder(fields ...SortField) (Updates, error) {
	for _, f := range fields {
		if f.Transform.Kind == UnknownTransform {
			return nil, unsafeChange("%q is not a transform: use year, month, day, hour, bucket or truncate", f.Transform)
		}
	}
	next, err := Updates{AddSortOrder{&SortOrder{Fields: fields}}, SetDefaultSortOrder{LastAdded}}.Apply(m)
	switch {
	case err != nil || next.DefaultSortOrderID == m.DefaultSortOrderID:
		return nil, err
	case m.SortOrderByID(next.DefaultSortOrderID) != nil:
		return Updates{SetDefaultSortOrder{next.DefaultSortOrderID}}, nil
	}
	return Updates{AddSortOrder{next.SortOrder()}, SetDefaultSortOrder{LastAdded}}, nil
}

// reservedProperties are parts of the metadata that engines show as properties.
var reservedProperties = []string{
	"format-version", "uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary", "current-snapshot-timestamp-ms",
	"current-schema", "default-partition-spec", "default-sort-order",
}

// AlterProperties returns the updates that remove and set properties. Setting "format-version" upgrades the table.
func (m *Metadata) AlterProperties(set map[string]string, remove []string) (Updates, error) {
	var updates Updates
	set = maps.Clone(set)
	if text, ok := set["format-version"]; ok {
		version, err := parseFormatVersion(text)
		if err != nil {
			return nil, err
		}
		if delete(set, "format-version"); version != m.FormatVersion {
			updates = append(updates, UpgradeFormatVersion{version})
		}
	}
	for _, name := range reservedProperties {
		if _, ok := set[name]; ok || slices.Contains(remove, name) {
			return nil, invalidUpdate("the property %q is reserved, and cannot be changed in this way", name)
		}
	}
	if _, ok := set[NameMappingProperty]; ok {
		if _, err := (&Metadata{Properties: set}).NameMapping(); err != nil {
			return nil, invalidUpdate("%v", err)
		}
	}
	remove = without(remove, func(name string) bool {
		_, exists := m.Properties[name]
		_, replaced := set[name]
		return !exists || replaced
	})
	maps.DeleteFunc(set, func(name, value string) bool {
		old, exists := m.Properties[name]
		return exists && old == value
	})
	if len(remove) > 0 {
		updates = append(updates, RemoveProperties{remove})
	}
	if len(set) > 0 {
		updates = append(updates, SetProperties{set})
	}
	return updates, nil
}

func parseFormatVersion(text string) (int, error) {
	version, err := strconv.Atoi(text)
	if err != nil {
		return 0, invalidUpdate("format-version must be 1, 2 or 3, not %q", text)
	}
	return version, nil
}
