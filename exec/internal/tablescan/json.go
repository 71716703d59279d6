package tablescan

import (
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// declaredType returns the SQL type of a field. Iceberg stores as strings those that jsonFields lists.
func declaredType(field *iceberg.Field, jsonFields map[int]*vector.Type) *vector.Type {
	if declared := jsonFields[field.ID]; declared != nil && field.Type.Kind == iceberg.String {
		return declared
	}
	t := datafile.VectorType(field.Type)
	for i := 0; i < len(t.Fields) && jsonFields != nil; i++ {
		t.Fields[i].Type = declaredType(&field.Type.Fields[i], jsonFields)
	}
	return t
}

// labelled returns the values of one of the scan's columns under the type that the plan gave it.
func (r *running) labelled(values *vector.Vector, position int) *vector.Vector {
	if t := r.Scan.Reads[position].Column.Type; r.declaresJSON && !values.Type.Equal(t) {
		return values.Relabelled(t)
	}
	return values
}

func (r *running) column(cursor *datafile.Cursor, position int) (*vector.Vector, error) {
	values, err := cursor.Column(position)
	if err != nil {
		return nil, err
	}
	return r.labelled(values, position), nil
}
