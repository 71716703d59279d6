package iceberg

import (
	"maps"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Position places a field among its siblings. The zero Position is last.
type Position struct {
	First bool
	// After names the sibling to follow.
	After string
}

func (p Position) insert(siblings []Field, f Field) ([]Field, error) {
	at := len(siblings)
	switch {
	case p.First:
		at = 0
	case p.After != "":
		sibling, err := (&Schema{Fields: siblings}).Find(p.After)
		if err != nil {
			return nil, err
		}
		at = indexOfField(siblings, sibling.ID) + 1
	}
	return slices.Insert(siblings, at, f), nil
}

func indexOfField(fields []Field, id int) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.ID == id })
}

func unsafeChange(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}

// AddColumn returns the updates that add a field to the table or, if parent is
// not empty, to a struct, or to the struct elements of a list or map. The field
// and its children get fresh ids.
func (m *Metadata) AddColumn(parent []string, f Field, at Position) (Updates, error) {
	schema := m.Schema()
	var path []*Field
	if len(parent) > 0 {
		owner, err := schema.Find(parent...)
		if err != nil {
			return nil, err
		}
		if kind := owner.Type.Kind; kind == List || kind == Map {
			owner = &owner.Type.Fields[len(owner.Type.Fields)-1]
		}
		if path = schema.Path(owner.ID); owner.Type.Kind != Struct {
			return nil, unsafeChange("cannot add a field to %q, which is not a struct", schema.Name(owner.ID))
		}
	}
	if err := m.checkAddable(f); err != nil {
		return nil, err
	}
	lastID := m.LastColumnID
	f = renumber([]Field{f}, &lastID, nil)[0]
	return m.editFields(path, func(siblings []Field) ([]Field, error) {
		if err := checkNameFree(siblings, f); err != nil {
			return nil, err
		}
		return at.insert(siblings, f)
	})
}

func (m *Metadata) checkAddable(f Field) error {
	if f.Required && f.InitialDefault.IsNull() && m.mayHaveRows() {
		return sqlerr.New(sqlerr.NotNullViolation,
			"cannot add the NOT NULL column %q to a table that has rows: give it a DEFAULT, or allow NULL", f.Name)
	}
	return nil
}

func (m *Metadata) mayHaveRows() bool {
	for name := range m.Refs {
		if m.Head(name).Summary["total-records"] != "0" {
			return true
		}
	}
	return false
}

func checkNameFree(siblings []Field, f Field) error {
	if slices.ContainsFunc(siblings, func(g Field) bool { return g.ID != f.ID && strings.EqualFold(g.Name, f.Name) }) {
		return sqlerr.New(sqlerr.DuplicateColumn, "column %q already exists", f.Name)
	}
	return nil
}

// DropColumn returns the updates that drop a column or a struct's field.
func (m *Metadata) DropColumn(column ...string) (Updates, error) {
	return m.editStructField("drop", column, func(siblings []Field, i int) ([]Field, error) {
		if len(siblings) == 1 {
			return nil, unsafeChange("cannot drop %q, the only column of its table or struct", m.Schema().Name(siblings[i].ID))
		}
		if err := m.checkDroppable(siblings[i]); err != nil {
			return nil, err
		}
		return slices.Delete(siblings, i, i+1), nil
	})
}

func (m *Metadata) checkDroppable(f Field) error {
	dropped := &Schema{Fields: []Field{f}}
	drops := func(id int) bool { return dropped.Field(id) != nil }
	dependent := func(reason string) error {
		return sqlerr.New(sqlerr.DependentObjects, "cannot drop column %q: %s", m.Schema().Name(f.ID), reason)
	}
	switch {
	case slices.ContainsFunc(m.Spec().Fields, func(f PartitionField) bool { return f.Transform.Kind != Void && drops(f.SourceID) }):
		return dependent("the table is partitioned by it, so DROP PARTITION FIELD first")
	case slices.ContainsFunc(m.SortOrder().Fields, func(f SortField) bool { return drops(f.SourceID) }):
		return dependent("the table is sorted by it, so change the order with WRITE ORDERED BY or WRITE UNORDERED first")
	case slices.ContainsFunc(m.Schema().IdentifierIDs, drops):
		return dependent("it is an identifier field")
	}
	return nil
}

// RenameColumn returns the updates that rename a column or a struct's field.
func (m *Metadata) RenameColumn(column []string, name string) (Updates, error) {
	return m.editStructField("rename", column, func(siblings []Field, i int) ([]Field, error) {
		siblings[i].Name = name
		return siblings, checkNameFree(siblings, siblings[i])
	})
}

// MoveColumn returns the updates that move a column or a struct's field among its siblings.
func (m *Metadata) MoveColumn(column []string, to Position) (Updates, error) {
	return m.editStructField("move", column, func(siblings []Field, i int) ([]Field, error) {
		f := siblings[i]
		if strings.EqualFold(to.After, f.Name) {
			return nil, unsafeChange("cannot move column %q after itself", f.Name)
		}
		return to.insert(slices.Delete(siblings, i, i+1), f)
	})
}

// SetColumnDoc returns the updates that set a column's comment.
func (m *Metadata) SetColumnDoc(column []string, doc string) (Updates, error) {
	return m.editStructField("comment on", column, func(siblings []Field, i int) ([]Field, error) {
		siblings[i].Doc = doc
		return siblings, nil
	})
}

// SetColumnDefault returns the updates that set a column's write default. Existing rows keep their values.
func (m *Metadata) SetColumnDefault(column []string, value Value) (Updates, error) {
	return m.editStructField("set a default for", column, func(siblings []Field, i int) ([]Field, error) {
		siblings[i].WriteDefault = value
		return siblings, nil
	})
}

// SetColumnRequired returns the updates that allow or forbid nulls. Before
// forbidding them, the caller must make sure that no row has one.
func (m *Metadata) SetColumnRequired(column []string, required bool) (Updates, error) {
	return m.editField(column, func(siblings []Field, i int) ([]Field, error) {
		siblings[i].Required = required
		return siblings, nil
	})
}

// WidenColumn returns the updates that promote a column's type.
func (m *Metadata) WidenColumn(column []string, to Type) (Updates, error) {
	return m.editField(column, func(siblings []Field, i int) ([]Field, error) {
		lastID := m.LastColumnID
		return siblings, m.widen(&siblings[i], to, &lastID)
	})
}

// widen promotes f, a copy of one of the schema's fields. New children are numbered from lastID on.
func (m *Metadata) widen(f *Field, to Type, lastID *int) error {
	if f.Type.Equal(to) {
		return nil
	}
	name := m.Schema().Name(f.ID)
	if !f.Type.promotesTo(to, m.FormatVersion) {
		return sqlerr.New(sqlerr.TypeMismatch, "cannot change column %q from %s to %s without rewriting its data: "+
			"Iceberg allows int to long, float to double, more decimal digits at the same scale and, in format version 3, date to timestamp",
			name, f.Type, to)
	}
	for _, spec := range m.Specs {
		for _, p := range spec.Fields {
			if f.Type.Kind == Date && p.SourceID == f.ID && (p.Transform.Kind == Identity || p.Transform.Kind == Bucket) {
				return unsafeChange("cannot change column %q to %s: its %s partitions would no longer match their rows",
					name, to, p.Transform)
			}
		}
	}
	f.Type, f.Type.Fields = to, renumber(to.Fields, lastID, nil)
	for _, value := range []*Value{&f.InitialDefault, &f.WriteDefault} {
		var ok bool
		if *value, ok = value.Promote(to.Kind); !ok {
			return unsafeChange("cannot change column %q to %s: its default would be out of range", name, to)
		}
	}
	return nil
}

// SetColumns returns the updates that make many changes to the top-level columns in one new schema.
// A column whose ID is negative is added, and one that is left out is dropped. Any other is the table's
// column with that ID, and may give it another Name, Doc and Type. Each change is checked as if it were made alone.
func (m *Metadata) SetColumns(columns []Field) (Updates, error) {
	if len(columns) == 0 {
		return nil, unsafeChange("cannot drop every column of a table")
	}
	schema, lastID := m.Schema(), m.LastColumnID
	fields := make([]Field, len(columns))
	kept, named := map[int]bool{}, map[string]int{}
	for i, column := range columns {
		var err error
		if fields[i], err = m.changedColumn(column, &lastID); err != nil {
			return nil, err
		}
		kept[column.ID] = true
		named[strings.ToLower(column.Name)]++
	}
	for _, f := range fields {
		// Another engine may have left names that differ only in case.
		if old := schema.Field(f.ID); named[strings.ToLower(f.Name)] > 1 && (old == nil || old.Name != f.Name) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column %q already exists", f.Name)
		}
	}
	for _, old := range schema.Fields {
		if kept[old.ID] {
			continue
		}
		if err := m.checkDroppable(old); err != nil {
			return nil, err
		}
	}
	return m.setSchema(&Schema{Fields: fields, IdentifierIDs: schema.IdentifierIDs})
}

func (m *Metadata) changedColumn(column Field, lastID *int) (Field, error) {
	if column.ID < 0 {
		return renumber([]Field{column}, lastID, nil)[0], m.checkAddable(column)
	}
	old := m.Schema().lookup(column.ID)
	if old.field == nil || old.parent != nil {
		return Field{}, sqlerr.New(sqlerr.UndefinedColumn, "the table has no top-level column with the id %d", column.ID)
	}
	changed := *old.field
	changed.Name, changed.Doc = column.Name, column.Doc
	err := m.widen(&changed, column.Type, lastID)
	return changed, err
}

// SetIdentifierFields returns the updates that choose the fields that identify a row.
func (m *Metadata) SetIdentifierFields(ids ...int) (Updates, error) {
	return m.setSchema(&Schema{Fields: m.Schema().Fields, IdentifierIDs: ids})
}

// fieldEdit changes the field at an index of a copy of its siblings.
type fieldEdit func(siblings []Field, i int) ([]Field, error)

// editStructField is editField for changes that make no sense for a list's element or a map's value.
func (m *Metadata) editStructField(verb string, column []string, edit fieldEdit) (Updates, error) {
	return m.editField(column, func(siblings []Field, i int) ([]Field, error) {
		if parent := m.Schema().lookup(siblings[i].ID).parent; parent != nil && parent.Type.Kind != Struct {
			return nil, unsafeChange("cannot %s %q, which is part of a %s", verb, strings.Join(column, "."), parent.Type.Kind)
		}
		return edit(siblings, i)
	})
}

func (m *Metadata) editField(column []string, edit fieldEdit) (Updates, error) {
	f, err := m.Schema().Find(column...)
	if err != nil {
		return nil, err
	}
	path := m.Schema().Path(f.ID)
	if err := checkOutsideMapKey(m.Schema(), path); err != nil {
		return nil, err
	}
	return m.editFields(path[:len(path)-1], func(siblings []Field) ([]Field, error) {
		return edit(siblings, indexOfField(siblings, f.ID))
	})
}

func checkOutsideMapKey(schema *Schema, path []*Field) error {
	for i := 1; i < len(path); i++ {
		if parent := path[i-1]; parent.Type.Kind == Map && parent.Type.Fields[0].ID == path[i].ID {
			return unsafeChange("cannot change the key of map %q: distinct keys could become equal", schema.Name(parent.ID))
		}
	}
	return nil
}

// editFields changes a copy of the fields below a path, which is empty for the top level.
func (m *Metadata) editFields(path []*Field, edit func([]Field) ([]Field, error)) (Updates, error) {
	schema := m.Schema()
	if err := checkOutsideMapKey(schema, path); err != nil {
		return nil, err
	}
	top := slices.Clone(schema.Fields)
	level := &top
	for _, f := range path {
		level = &(*level)[indexOfField(*level, f.ID)].Type.Fields
		*level = slices.Clone(*level)
	}
	var err error
	if *level, err = edit(*level); err != nil {
		return nil, err
	}
	return m.setSchema(&Schema{Fields: top, IdentifierIDs: schema.IdentifierIDs})
}

// setSchema returns the updates that make a schema current, and keep the properties that name columns in step.
func (m *Metadata) setSchema(schema *Schema) (Updates, error) {
	next, err := Updates{AddSchema{schema}, SetCurrentSchema{LastAdded}}.Apply(m)
	if err != nil || next.CurrentSchemaID == m.CurrentSchemaID {
		return nil, err
	}
	// Java refuses LastAdded for a schema that the table already had.
	updates := Updates{SetCurrentSchema{next.CurrentSchemaID}}
	if m.schemaByID(next.CurrentSchemaID) == nil {
		updates = Updates{AddSchema{next.Schema()}, SetCurrentSchema{LastAdded}}
	}
	set, remove := m.columnProperties(schema)
	if mapping, err := m.NameMapping(); err == nil && mapping != nil {
		set[NameMappingProperty] = mapping.following(schema.Fields, m.LastColumnID).String()
	}
	more, err := m.AlterProperties(set, remove)
	return append(updates, more...), err
}

var columnPropertyPrefixes = []string{
	"write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column.", "write.parquet.bloom-filter-fpp.column.",
	"write.parquet.bloom-filter-ndv.column.", "write.parquet.stats-enabled.column.",
}

// columnProperties returns how the settings of renamed and dropped columns change under a new schema.
func (m *Metadata) columnProperties(schema *Schema) (set map[string]string, remove []string) {
	set = map[string]string{}
	old := m.Schema()
	if !slices.ContainsFunc(slices.Collect(maps.Keys(m.Properties)), func(key string) bool { return strings.Contains(key, ".column.") }) {
		return set, nil
	}
	for f := range old.All() {
		before, after := old.Name(f.ID), schema.Name(f.ID)
		for _, prefix := range columnPropertyPrefixes {
			if value, ok := m.Properties[prefix+before]; ok && before != after {
				if remove = append(remove, prefix+before); after != "" {
					set[prefix+after] = value
				}
			}
		}
	}
	return set, remove
}
