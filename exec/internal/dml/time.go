package dml

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// refuseEndOfDay checks the rows that a statement makes. The file writer does not, so that maintenance can
// still copy rows that were stored without this check.
func refuseEndOfDay(fields []iceberg.Field, rows *vector.Batch) error {
	for i, field := range fields {
		if !hasTime(field) {
			continue
		}
		column := rows.Columns[i].Flat(new(vector.Vector))
		if field.Type.Kind == iceberg.Time && !slices.Contains(column.Ints, constraint.EndOfDay) {
			continue
		}
		for row := range rows.Len {
			if err := constraint.CheckTimes(field.Name, column.Value(row)); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasTime(field iceberg.Field) bool {
	return field.Type.Kind == iceberg.Time || slices.ContainsFunc(field.Type.Fields, hasTime)
}
