package definition

import (
	"fmt"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// PartitionField resolves the column of a transform.
func PartitionField(schema *iceberg.Schema, field plan.PartitionField) (iceberg.PartitionField, error) {
	source, err := schema.Find(field.Transform.Source...)
	if err != nil {
		return iceberg.PartitionField{}, err
	}
	return iceberg.PartitionField{Name: field.Name, Transform: iceberg.ParseTransform(field.Transform.Name), SourceID: source.ID}, nil
}

// SortFields resolves the columns of a sort order.
func SortFields(schema *iceberg.Schema, keys []plan.SortField) (fields []iceberg.SortField, err error) {
	for _, key := range keys {
		field, err := PartitionField(schema, plan.PartitionField{Transform: key.Transform})
		if err != nil {
			return nil, err
		}
		fields = append(fields, iceberg.SortField{SourceID: field.SourceID, Transform: field.Transform, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return fields, nil
}

func (d *Definition) PathSQL(id int) string {
	var parts []string
	for _, field := range d.Schema.Path(id) {
		parts = append(parts, field.Name)
	}
	return sqltext.Name(parts...)
}

func (d *Definition) transformSQL(transform iceberg.Transform, sourceID int) string {
	source := d.PathSQL(sourceID)
	switch transform.Kind {
	case iceberg.Identity:
		return source
	case iceberg.Bucket:
		return fmt.Sprintf("bucket(%d, %s)", transform.Param, source)
	case iceberg.Truncate:
		return fmt.Sprintf("truncate(%d, %s)", transform.Param, source)
	}
	return sqltext.Name(transform.String()) + "(" + source + ")"
}

// PartitionSQL lists the partition fields, with the names that differ from the usual ones.
func (d *Definition) PartitionSQL() string {
	var fields []string
	for _, field := range d.Table.Spec().Fields {
		if field.Transform.Kind == iceberg.Void {
			continue
		}
		text, usual := d.transformSQL(field.Transform, field.SourceID), d.Schema.Name(field.SourceID)
		switch field.Transform.Kind {
		case iceberg.Identity:
		case iceberg.Bucket:
			usual += "_bucket"
		case iceberg.Truncate:
			usual += "_trunc"
		default:
			usual += "_" + field.Transform.String()
		}
		if field.Name != usual && field.Name != fmt.Sprint(usual, "_", field.Transform.Param) {
			text += " AS " + sqltext.Name(field.Name)
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, ", ")
}

func (d *Definition) SortSQL() string {
	var fields []string
	for _, field := range d.Table.SortOrder().Fields {
		text := d.transformSQL(field.Transform, field.SourceID)
		switch {
		case field.Descending && field.NullsFirst:
			text += " DESC NULLS FIRST"
		case field.Descending:
			text += " DESC"
		case !field.NullsFirst:
			text += " NULLS LAST"
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, ", ")
}
