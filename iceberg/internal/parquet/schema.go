package parquet

import (
	"strings"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// physical is how a leaf's values are stored. The numbers are the format's.
type physical uint8

const (
	typeBoolean physical = iota
	typeInt32
	typeInt64
	typeInt96
	typeFloat
	typeDouble
	typeByteArray
	typeFixed
)

// NoID is the ID of a node that has none.
const NoID = -1

// Node is a part of a file's schema.
type Node struct {
	Name     string
	ID       int
	Children []*Node

	parent   *Node
	repeated bool
	logical  schema.LogicalType
	def, rep uint8 // the levels at which the node is present
	slot     uint8 // the definition level from which the node has a value or a null

	// Of leaves:
	column   int // the position among a row group's chunks
	physical physical
	length   int // of typeFixed
	calendar calendar
}

func (n *Node) isHalf() bool {
	_, ok := n.logical.(schema.Float16LogicalType)
	return ok
}

// IsLeaf reports whether the node holds values, not other nodes.
func (n *Node) IsLeaf() bool { return len(n.Children) == 0 }

func (n *Node) path() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.Name
	}
	return n.parent.path() + "." + n.Name
}

func (n *Node) child(name string) *Node {
	for _, child := range n.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// Element returns the element of a list, or nil if the node is no list. It follows the format's
// rules for the layouts of old writers, in which the element is itself the repeated node.
func (n *Node) Element() *Node {
	_, annotated := n.logical.(schema.ListLogicalType)
	if n.repeated && !annotated {
		return n
	}
	if len(n.Children) != 1 || !n.Children[0].repeated {
		return nil
	}
	list := n.Children[0]
	if len(list.Children) != 1 || list.Children[0].repeated || list.Name == "array" || list.Name == n.Name+"_tuple" {
		return list
	}
	return list.Children[0]
}

// Entry returns the key and the value of a map. The key is nil if the node is no map, and the
// value is nil in a map of keys alone.
func (n *Node) Entry() (key, value *Node) {
	if len(n.Children) != 1 || !n.Children[0].repeated {
		return nil, nil
	}
	switch parts := n.Children[0].Children; len(parts) {
	case 1:
		return parts[0], nil
	case 2:
		return parts[0], parts[1]
	}
	return nil, nil
}

// leastRepeatedLeaf returns the leaf below n whose levels are cheapest to read.
func (n *Node) leastRepeatedLeaf() *Node {
	best := n
	for i, child := range n.Children {
		if leaf := child.leastRepeatedLeaf(); i == 0 || leaf.rep < best.rep {
			best = leaf
		}
	}
	return best
}

func (n *Node) describe() string {
	if !n.IsLeaf() {
		return "a group"
	}
	name := strings.ToLower(arrow.Type(n.physical).String())
	if n.logical != nil && !n.logical.IsNone() {
		name += " " + n.logical.String()
	}
	return name
}

// adopt converts a node and what lies below it, and appends the leaves to the footer's.
func (f *Footer) adopt(from schema.Node, parent *Node) *Node {
	n := &Node{Name: from.Name(), ID: max(int(from.FieldID()), NoID), parent: parent, logical: from.LogicalType()}
	if parent != nil {
		n.def, n.rep, n.slot = parent.def, parent.rep, parent.slot
		if from.RepetitionType() != arrow.Repetitions.Required {
			n.def++
		}
		if n.repeated = from.RepetitionType() == arrow.Repetitions.Repeated; n.repeated {
			n.rep++
			n.slot = n.def
		}
	}
	switch from := from.(type) {
	case *schema.GroupNode:
		for i := range from.NumFields() {
			n.Children = append(n.Children, f.adopt(from.Field(i), n))
		}
	case *schema.PrimitiveNode:
		n.column, n.physical, n.length = len(f.leaves), physical(from.PhysicalType()), from.TypeLength()
		f.leaves = append(f.leaves, n)
	}
	return n
}
