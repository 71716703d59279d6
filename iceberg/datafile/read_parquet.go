package datafile

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// footerKey caches a footer.
type footerKey fileVersion

func (f *File) readFooter(ctx context.Context) (*parquet.Footer, error) {
	if f.scanner.isLoose() { // a file of no table may be overwritten
		footer, read, err := readLooseFooter(ctx, f.input)
		f.bytesRead.Add(read)
		return footer, err
	}
	return blobio.Cached(ctx, f.scanner.store, f.task.Path, footerKey(versionOf(f.task.Entry)), func() (*parquet.Footer, int64, error) {
		footer, read, err := parquet.ReadFooter(ctx, f.input)
		if err != nil {
			return nil, 0, err
		}
		f.bytesRead.Add(read)
		return footer, footer.MemorySize(), nil
	})
}

func (f *File) openParquet(ctx context.Context) error {
	footer, err := f.readFooter(ctx)
	if err != nil {
		return err
	}
	if footer.Rows != f.task.RecordCount {
		return f.wrongRowCount(footer.Rows)
	}
	f.parquet = parquet.NewFile(footer, f.input, &f.bytesRead)
	f.parquet.Memory = f.scanner.options.Memory
	hasIDs := slices.ContainsFunc(footer.Root.Children, hasID)
	names, err := f.nameMapping(hasIDs)
	if err != nil {
		return err
	}
	p := projector{file: f, positional: names == nil && !hasIDs}
	top := p.finder(footer.Root, nil, names)
	return f.bind(func(column Column, b *binding) (bool, error) {
		at, mapping := top.find(column[0].ID)
		if at < 0 {
			return false, nil
		}
		if err := p.bindPath(b, column, footer.Root.Children[at], mapping); err != nil {
			return false, err
		}
		return true, b.stored.Check()
	})
}

func hasID(node *parquet.Node) bool {
	return node.ID != parquet.NoID || slices.ContainsFunc(node.Children, hasID)
}

// projector matches a table's types with one file's schema.
type projector struct {
	file       *File
	positional bool
}

func (p projector) finder(node *parquet.Node, t *iceberg.Type, mapping iceberg.NameMapping) fieldFinder {
	stored := make([]storedField, len(node.Children))
	for i, child := range node.Children {
		stored[i] = storedField{child.Name, child.ID}
	}
	return p.file.newFieldFinder(stored, t, mapping, p.positional)
}

// bindPath binds a column whose first field is stored as node.
func (p projector) bindPath(b *binding, column Column, node *parquet.Node, mapping iceberg.NameMapping) (err error) {
	if len(column) == 1 {
		b.stored, err = p.project(node, column[0].Type, mapping)
		return err
	}
	if at, inner := p.finder(node, &column[0].Type, mapping).find(column[1].ID); at >= 0 {
		return p.bindPath(b, column[1:], node.Children[at], inner)
	}
	// The field is a constant, except where the struct around it is null.
	value, err := p.file.absentValue(column[1:])
	if err != nil {
		return err
	}
	b.inStruct = true
	b.stored, err = parquet.Nested(node, vector.StructOf(vector.Field{Type: value.Type}), parquet.Constant(value))
	return err
}

func (p projector) project(node *parquet.Node, t iceberg.Type, mapping iceberg.NameMapping) (*parquet.Projection, error) {
	nodes, mappings := make([]*parquet.Node, len(t.Fields)), make([]iceberg.NameMapping, len(t.Fields))
	switch t.Kind {
	case iceberg.Struct:
		finder := p.finder(node, &t, mapping)
		for i, field := range t.Fields {
			var at int
			if at, mappings[i] = finder.find(field.ID); at >= 0 {
				nodes[i] = node.Children[at]
			}
		}
	case iceberg.List:
		nodes[0] = node.Element()
	case iceberg.Map:
		nodes[0], nodes[1] = node.Entry()
	default:
		return parquet.Primitive(node, VectorType(t))
	}
	for i, name := range partNames[t.Kind] {
		mappings[i] = fieldsOf(mapping.Find(name))
	}
	parts := make([]*parquet.Projection, len(nodes))
	for i, child := range nodes {
		var err error
		if child != nil {
			parts[i], err = p.project(child, t.Fields[i].Type, mappings[i])
		} else {
			var value vector.Value
			value, err = p.file.absentValue(Column{&t.Fields[i]})
			parts[i] = parquet.Constant(value)
		}
		if err != nil {
			return nil, err
		}
	}
	return parquet.Nested(node, VectorType(t), parts...)
}
