package parquet

import (
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// NaturalType returns the SQL type that holds a node's values when no table says what they are.
func (n *Node) NaturalType() *vector.Type {
	if n.repeated && n.Element() == n {
		return vector.ListOf(n.itemType())
	}
	return n.itemType()
}

// itemType is NaturalType for one of the values of a node that may be repeated.
func (n *Node) itemType() *vector.Type {
	switch n.logical.(type) {
	case schema.NullLogicalType:
		return vector.StringType
	case schema.VariantLogicalType:
		return vector.VariantType
	case schema.JSONLogicalType, schema.EnumLogicalType:
		return vector.StringType
	case schema.ListLogicalType:
		if element := n.Element(); element != nil && element.parent == n {
			return vector.ListOf(element.itemType())
		} else if element != nil {
			return vector.ListOf(element.NaturalType())
		}
	case schema.MapLogicalType:
		if key, value := n.Entry(); value != nil {
			return vector.MapOf(key.NaturalType(), value.NaturalType())
		} else if key != nil {
			return vector.MapOf(key.NaturalType(), vector.StringType)
		}
	}
	switch {
	case n.IsLeaf() && n.physical == typeInt96:
		return vector.TimestampType
	case n.IsLeaf():
		return naturalType(n)
	}
	t := vector.StructOf()
	for _, child := range n.Children {
		t.Fields = append(t.Fields, vector.Field{Name: child.Name, Type: child.NaturalType()})
	}
	return t
}
