package datafile

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// origin is where a file's values of a column come from.
type origin uint8

const (
	fromConstant origin = iota
	fromFile
	fromPosition // base plus the row's position
	// The lineage columns fill the nulls of what is stored.
	fromFileOrPosition
	fromFileOrBase
)

// binding says how to get one column of one file.
type binding struct {
	origin   origin
	constant vector.Value
	base     int64

	stored   *parquet.Projection
	inStruct bool // stored is a struct that gives its nulls to its only field, the column
	root     int  // a position among the fields that avroPlan decodes, or among those that are held
}

// bind settles each column's origin. The function stored binds a column to what the file holds, and
// reports false if that is nothing.
func (f *File) bind(stored func(Column, *binding) (bool, error)) error {
	f.bindings = make([]binding, len(f.scanner.columns))
	for i, column := range f.scanner.columns {
		if err := f.bindColumn(&f.bindings[i], column, f.scanner.types[i], stored); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) bindColumn(b *binding, column Column, t *vector.Type, stored func(Column, *binding) (bool, error)) (err error) {
	id := column[0].ID
	switch id {
	case iceberg.FileFieldID:
		b.constant = vector.StringValue(f.task.Path)
		return nil
	case iceberg.SpecIDFieldID:
		b.constant = vector.IntValue(t, int64(f.task.SpecID))
		return nil
	case iceberg.PosFieldID:
		b.origin = fromPosition
		return nil
	case iceberg.PartitionFieldID:
		b.constant, err = PartitionValue(f.scanner.metadata, &f.task.DataFile, column[0].Type)
		b.constant = descend(b.constant, column)
		return err
	}
	found, err := stored(column, b)
	if err != nil {
		return err
	}
	if found {
		b.origin = fromFile
	} else if b.constant, err = f.absentValue(column); err != nil {
		return err
	}
	switch hasLineage := f.task.FirstRowID != iceberg.None; {
	case hasLineage && id == iceberg.RowIDFieldID:
		if b.origin, b.base = fromPosition, f.task.FirstRowID; found {
			b.origin = fromFileOrPosition
		}
	case hasLineage && id == iceberg.LastUpdatedFieldID:
		if b.constant, b.base = vector.BigIntValue(f.task.SequenceNumber), f.task.SequenceNumber; found {
			b.origin = fromFileOrBase
		}
	}
	return nil
}

// identityValue returns the partition value that equals a field in every row, if there is one.
func (f *File) identityValue(id int) (iceberg.Value, bool) {
	if f.task.Content != manifest.Data {
		return iceberg.Value{}, false
	}
	if spec := f.scanner.metadata.SpecByID(f.task.SpecID); spec != nil && len(spec.Fields) == len(f.task.Partition) {
		for i, field := range spec.Fields {
			if field.SourceID == id && field.Transform.Kind == iceberg.Identity {
				return f.task.Partition[i], true
			}
		}
	}
	return iceberg.Value{}, false
}

// absentValue returns the value of a column whose first field the file lacks.
func (f *File) absentValue(column Column) (vector.Value, error) {
	field := column.field()
	if f.task.Content != manifest.Data { // a default would delete rows that the file does not name
		return vector.Value{}, sqlerr.New(sqlerr.DataCorrupted, "it lacks the column %s, which it deletes by", field.Name)
	}
	if value, ok := f.identityValue(field.ID); ok {
		return partitionValue(value, field.Type)
	}
	value, err := VectorValue(column[0].InitialDefault, column[0].Type)
	if err != nil {
		return value, err
	}
	return descend(value, column), nil
}

// partitionValue is VectorValue for a value that has its column's newest type, which may be wider
// than the type t that an old snapshot is read with.
func partitionValue(v iceberg.Value, t iceberg.Type) (vector.Value, error) {
	switch to := VectorType(t); {
	case v.Kind() == iceberg.Long && t.Kind == iceberg.Int, v.Kind() == iceberg.Double && t.Kind == iceberg.Float:
		return primitiveValue(v, to), nil
	case v.Kind().IsTimestamp() && t.Kind == iceberg.Date:
		return vector.IntValue(to, iceberg.Transform{Kind: iceberg.Day}.ApplyInt(v.Kind(), v.Int())), nil
	}
	return VectorValue(v, t)
}

// descend returns the part of the value of a column's first field that is its last field.
func descend(value vector.Value, column Column) vector.Value {
	for i, field := range column[1:] {
		if value.Null {
			return vector.NullOf(VectorType(column.field().Type))
		}
		value = value.Items[positionOf(column[i].Type, field.ID)]
	}
	return value
}

func positionOf(t iceberg.Type, id int) int {
	return slices.IndexFunc(t.Fields, func(f iceberg.Field) bool { return f.ID == id })
}

// PartitionType returns the struct of every partition field that a table has had, by id.
func PartitionType(md *iceberg.Metadata) iceberg.Type {
	all := iceberg.StructOf()
	for _, spec := range slices.Backward(md.Specs) {
		for i, field := range md.PartitionFields(spec) {
			field.Required = false
			if at := positionOf(all, field.ID); at < 0 {
				all.Fields = append(all.Fields, field)
			} else if spec.Fields[i].Transform.Kind != iceberg.Void {
				all.Fields[at].Type = field.Type
			}
		}
	}
	slices.SortFunc(all.Fields, func(a, b iceberg.Field) int { return a.ID - b.ID })
	return all
}

// PartitionValue returns a file's partition as a value of the table's PartitionType, which is t.
func PartitionValue(md *iceberg.Metadata, file *manifest.DataFile, t iceberg.Type) (vector.Value, error) {
	result := vector.Value{Type: VectorType(t), Null: len(t.Fields) == 0}
	spec := md.SpecByID(file.SpecID)
	for _, field := range t.Fields {
		var value iceberg.Value
		if spec != nil && len(spec.Fields) == len(file.Partition) && field.Type.Kind != iceberg.Unknown {
			if at := slices.IndexFunc(spec.Fields, func(f iceberg.PartitionField) bool { return f.ID == field.ID }); at >= 0 {
				value = file.Partition[at]
			}
		}
		item, err := VectorValue(value, field.Type)
		if err != nil {
			return vector.NullOf(result.Type), err
		}
		result.Items = append(result.Items, item)
	}
	return result, nil
}

// storedField is a field of a struct or record in a file.
type storedField struct {
	name string
	id   int // negative if it has none
}

// fieldFinder matches the fields of one struct in a file with those of the table.
type fieldFinder struct {
	byID   map[int]int
	mapped map[int]*iceberg.MappedField
}

// nameMapping returns what gives ids to the file's fields, or nil if nothing does.
func (f *File) nameMapping(hasIDs bool) (iceberg.NameMapping, error) {
	switch s := f.scanner; {
	case hasIDs:
		return s.mapping, nil
	case s.mapping != nil || s.badMapping != nil:
		return s.mapping, s.badMapping
	case f.task.Format == manifest.Avro || f.task.Content != manifest.Data:
		// Java reads Avro by name, and a position says nothing of a delete file's columns.
		return iceberg.NameMapping(nil).With(s.named), nil
	}
	return nil, nil
}

// newFieldFinder prepares to match the stored fields of a struct of type t, which is nil for the top
// level. A file is positional when neither it nor a name mapping gives any ids.
func (f *File) newFieldFinder(stored []storedField, t *iceberg.Type, mapping iceberg.NameMapping, positional bool) fieldFinder {
	finder := fieldFinder{byID: make(map[int]int, len(stored)), mapped: map[int]*iceberg.MappedField{}}
	for i, field := range slices.Backward(stored) {
		id, mapped := field.id, mapping.Find(field.name)
		switch {
		case id >= 0:
		case mapped != nil && mapped.ID != nil:
			id = *mapped.ID
		case positional && t == nil:
			id = i + 1
		case positional && i < len(t.Fields):
			id = t.Fields[i].ID
		}
		if field.id < 0 {
			if _, isPartition := f.identityValue(id); isPartition { // which ranks above a guess
				continue
			}
		}
		if finder.byID[id] = i; mapped != nil {
			finder.mapped[id] = mapped
		}
	}
	return finder
}

// find returns a field's position in the file, or -1, and the name mapping of its own fields.
func (ff fieldFinder) find(id int) (int, iceberg.NameMapping) {
	at, ok := ff.byID[id]
	if !ok {
		return -1, nil
	}
	return at, fieldsOf(ff.mapped[id])
}

func fieldsOf(mapped *iceberg.MappedField) iceberg.NameMapping {
	if mapped == nil {
		return nil
	}
	return mapped.Fields
}

// partNames are the names that a name mapping gives to the parts of lists and maps.
var partNames = map[iceberg.Kind][]string{iceberg.List: {"element"}, iceberg.Map: {"key", "value"}}
