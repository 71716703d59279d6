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
	// Names has, by field id, what the file calls each of the table's fields that it has.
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
	mapping, err := table.NameMapping()
	if err != nil {
		return nil, err
	}
	if err := file.match(footer.Root, fields, mapping); err != nil {
		return nil, err
	}
	var columns []parquetwrite.Metrics
	for _, field := range fields {
		node := childNamed(footer.Root, field.Name)
		if node == nil || !field.Type.Kind.IsOrdered() {
			continue
		}
		projection, err := parquet.Primitive(node, VectorType(field.Type))
		if err != nil {
			return nil, err
		}
		if footer.HasLegacyDates(projection) {
			return nil, sqlerr.New(sqlerr.BadFileFormat, "its column %q has old dates in Spark's legacy calendar, "+
				"which other engines would misread in an Iceberg table; copy it with INSERT … SELECT instead", node.Name)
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

// match notes what the file calls some fields, which lie in parent.
func (f *ExistingFile) match(parent *parquet.Node, fields []iceberg.Field, mapping iceberg.NameMapping) error {
	for _, field := range fields {
		node := childNamed(parent, field.Name)
		if err := checkIDs(parent, node, field.ID); err != nil {
			return err
		}
		if node == nil {
			continue
		}
		f.Names[field.ID] = node.Name
		var mapped iceberg.MappedField
		if at := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool { return m.ID != nil && *m.ID == field.ID }); at >= 0 {
			mapped = mapping[at]
		}
		if err := checkEarlierNames(parent, node, mapped.Names, fields); err != nil {
			return err
		}
		if key, value := node.Entry(); field.Type.Kind == iceberg.Map && key != nil && value != nil {
			node = renamedParts(field.Type.Fields, key, value)
		} else if field.Type.Kind == iceberg.List && node.Element() != nil {
			node = renamedParts(field.Type.Fields, node.Element())
		}
		if err := f.match(node, field.Type.Fields, mapped.Fields); err != nil {
			return err
		}
	}
	return nil
}

// checkIDs refuses a file of another Iceberg table, whose ids readers would follow to the wrong columns.
func checkIDs(parent, node *parquet.Node, id int) error {
	for _, child := range parent.Children {
		if child.ID != parquet.NoID && (child.ID == id) != (child == node) {
			return sqlerr.New(sqlerr.BadFileFormat,
				"its column %q has a field id that differs from the table's; copy it with INSERT … SELECT instead", child.Name)
		}
	}
	return nil
}

// checkEarlierNames refuses a spare column that readers would take for node, by a name that its field once had.
func checkEarlierNames(parent, node *parquet.Node, names []string, fields []iceberg.Field) error {
	for _, child := range parent.Children {
		if child == node || child.ID != parquet.NoID || !slices.Contains(names, child.Name) {
			continue
		}
		if !slices.ContainsFunc(fields, func(f iceberg.Field) bool { return childNamed(parent, f.Name) == child }) {
			return sqlerr.New(sqlerr.BadFileFormat,
				"its columns %q and %q are both names of one column of the table; copy it with INSERT … SELECT instead",
				child.Name, node.Name)
		}
	}
	return nil
}

// NamesWithoutIDs returns the names, at any depth, of a Parquet file's fields that only a name mapping identifies.
func NamesWithoutIDs(ctx context.Context, store *blobio.Store, location string, size int64) ([]string, error) {
	input, err := store.Open(ctx, location, size)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	footer, _, err := parquet.ReadFooter(ctx, input)
	if err != nil {
		return nil, explain(&manifest.Entry{DataFile: manifest.DataFile{Path: location}}, err)
	}
	var names []string
	for pending := slices.Clone(footer.Root.Children); len(pending) > 0; pending = pending[1:] {
		if pending[0].ID == parquet.NoID {
			names = append(names, pending[0].Name)
		}
		pending = append(pending, pending[0].Children...)
	}
	return names, nil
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
