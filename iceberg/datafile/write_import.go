package datafile

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquetwrite"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// ExistingFile is a Parquet file that was written for no table.
type ExistingFile struct {
	// DataFile lacks its spec and partition.
	manifest.DataFile
	// Names has, by field id, what the file calls each of the table's top-level columns that it has.
	Names map[int]string
}

// DescribeParquet reads a file's footer, and matches its columns to the table's by name.
func DescribeParquet(ctx context.Context, table *iceberg.Metadata, store *blobio.Store, location string, size int64) (*ExistingFile, error) {
	input, err := store.Open(ctx, location, size)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	footer, _, err := parquet.ReadFooter(ctx, input)
	var file *ExistingFile
	if err == nil {
		file, err = describeFooter(table, parquet.NewFile(footer, input, new(atomic.Int64)))
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.BadFileFormat, "%s cannot be added: %w", blobio.Redact(location), err)
	}
	file.Path = location
	return file, nil
}

func describeFooter(table *iceberg.Metadata, footer *parquet.File) (*ExistingFile, error) {
	file := &ExistingFile{DataFile: manifest.DataFile{Format: manifest.Parquet, RecordCount: footer.Rows, Size: footer.Size}, Names: map[int]string{}}
	fields := table.Schema().Fields
	if err := checkIDs(footer.Root, fields); err != nil {
		return nil, err
	}
	var columns []parquetwrite.Metrics
	for _, field := range fields {
		node := childNamed(footer.Root, field.Name)
		if node == nil {
			continue
		}
		if file.Names[field.ID] = node.Name; !field.Type.Kind.IsOrdered() {
			continue
		}
		projection, err := parquet.Primitive(node, VectorType(field.Type))
		if err != nil {
			return nil, err
		}
		columns = append(columns, footerMetrics(footer, field.ID, projection))
	}
	if len(file.Names) == 0 {
		return nil, sqlerr.New(sqlerr.BadFileFormat, "it has none of the table's columns")
	}
	properties := &writeProperties{table: table}
	var always []int
	for _, field := range table.Spec().Fields {
		always = append(always, field.SourceID)
	}
	file.Metrics = manifestMetrics(properties.metricsRules(fields, always), columns)
	return file, properties.err
}

func childNamed(parent *parquet.Node, name string) *parquet.Node {
	at := slices.IndexFunc(parent.Children, func(child *parquet.Node) bool { return child.Name == name })
	if at < 0 {
		at = slices.IndexFunc(parent.Children, func(child *parquet.Node) bool { return strings.EqualFold(child.Name, name) })
	}
	if at < 0 {
		return nil
	}
	return parent.Children[at]
}

// checkIDs refuses a file of another Iceberg table, whose ids readers would follow to the wrong columns.
func checkIDs(parent *parquet.Node, fields []iceberg.Field) error {
	for _, field := range fields {
		node := childNamed(parent, field.Name)
		for _, child := range parent.Children {
			if child.ID != parquet.NoID && (child.ID == field.ID) != (child == node) {
				return sqlerr.New(sqlerr.BadFileFormat, "its column %q has a field id that differs from the table's; copy it with INSERT … SELECT instead", child.Name)
			}
		}
		if node == nil {
			continue
		}
		if key, value := node.Entry(); field.Type.Kind == iceberg.Map && key != nil && value != nil {
			node = renamedParts(field.Type.Fields, key, value)
		} else if field.Type.Kind == iceberg.List && node.Element() != nil {
			node = renamedParts(field.Type.Fields, node.Element())
		}
		if err := checkIDs(node, field.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// renamedParts returns a group of the parts of a list or map, under Iceberg's names for them.
func renamedParts(fields []iceberg.Field, parts ...*parquet.Node) *parquet.Node {
	group := &parquet.Node{}
	for i, part := range parts {
		renamed := *part
		renamed.Name = fields[i].Name
		group.Children = append(group.Children, &renamed)
	}
	return group
}

// footerMetrics leaves unknown whatever some row group does not say.
func footerMetrics(footer *parquet.File, id int, projection *parquet.Projection) parquetwrite.Metrics {
	total := parquetwrite.Metrics{FieldID: id}
	bounded, countsNulls := true, true
	for group := range footer.Groups {
		var zone parquet.Zones
		footer.GroupZone(&zone, group, projection)
		part := parquetwrite.Metrics{FieldID: id, Values: footer.Groups[group].Rows, Nulls: zone.Nulls[0]}
		part.Size, _ = footer.Sizes(group, []*parquet.Projection{projection})
		if !zone.Lower[0].Null && !zone.Upper[0].Null {
			part.Min, part.Max = &zone.Lower[0], &zone.Upper[0]
		} else if part.Nulls != part.Values {
			bounded = false
		}
		countsNulls = countsNulls && part.Nulls >= 0
		total.Add(part)
	}
	if total.NaNs = iceberg.None; !countsNulls {
		total.Nulls = iceberg.None
	}
	if !bounded {
		total.Min, total.Max = nil, nil
	}
	return total
}
