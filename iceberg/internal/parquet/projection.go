package parquet

import (
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Projection says how to read a part of a file's schema as a SQL type. It is immutable.
type Projection struct {
	Type *vector.Type

	node     *Node // nil for a constant
	level    levels
	parts    []*Projection
	read     conversion // of the leaf, or of one that is read only for the shape of a nested value
	constant vector.Value
}

// levels place a value: it has a row from the definition level slot on, and is not null from def on.
type levels struct {
	slot, def, rep uint8
}

func levelsOf(n *Node) levels { return levels{n.slot, n.def, n.rep} }

// Constant stands for a part of a nested value that the file lacks.
func Constant(value vector.Value) *Projection { return &Projection{Type: value.Type, constant: value} }

// Primitive reads a node as a type that is not nested.
func Primitive(node *Node, t *vector.Type) (*Projection, error) {
	if t.Kind == vector.Variant {
		return projectVariant(node)
	}
	read, err := newConversion(node, t)
	return &Projection{Type: t, node: node, level: levelsOf(node), read: read}, err
}

// Nested reads a node as a struct, list or map, with one part for each of the type's fields. The
// parts of a list or map are of the nodes that Element and Entry return.
func Nested(node *Node, t *vector.Type, parts ...*Projection) (*Projection, error) {
	p := &Projection{Type: t, node: node, level: levelsOf(node), parts: parts}
	switch key, _ := node.Entry(); {
	case t.Kind == vector.List && node.Element() == node: // a bare repeated node: a list that is never null
		p.level = levelsOf(node.parent)
	case t.Kind == vector.List && node.Element() == nil, t.Kind == vector.Map && key == nil, node.IsLeaf():
		return nil, mismatch(node, t)
	}
	for _, part := range parts {
		if part.node != nil && t.Kind == vector.Struct && part.level.rep != p.level.rep {
			return nil, mismatch(part.node, part.Type)
		}
	}
	if len(p.appendLeaves(nil)) == 0 {
		p.read = conversion{leaf: node.leastRepeatedLeaf(), to: vector.NullType, multiply: 1, divide: 1}
	}
	return p, nil
}

// IsFlat reports whether the projection is of one leaf with a value or a null per row.
func (p *Projection) IsFlat() bool {
	return p.read.leaf != nil && p.node == p.read.leaf && p.node.rep == 0 && !p.read.holdsNoValues()
}

// Check reports an error unless the projection has one value per row of the file.
func (p *Projection) Check() error {
	if p.level.rep != 0 {
		return mismatch(p.node, p.Type)
	}
	return nil
}

func (p *Projection) appendLeaves(leaves []*Node) []*Node {
	if p.read.leaf != nil {
		leaves = append(leaves, p.read.leaf)
	}
	for _, part := range p.parts {
		leaves = part.appendLeaves(leaves)
	}
	return leaves
}
