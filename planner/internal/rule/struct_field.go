package rule

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
)

// readStructFields has scans read a struct's field as a column of its own, so that its siblings
// stay unread and predicates on it prune.
func (o *optimizer) readStructFields(root plan.Node) plan.Node {
	return transform(root, func(node plan.Node) plan.Node {
		mapExprs(node, func(e *expr.Expr) *expr.Expr {
			return e.Rewrite(func(e *expr.Expr) *expr.Expr {
				if e.Op != expr.OpField || e.Args[0].Op != expr.OpColumn {
					return e
				}
				source := node
				if _, isScan := node.(*plan.Scan); !isScan {
					source = *inputWith(node, e.Args[0].Column.ID)
				}
				if column, ok := o.provideField(source, e.Args[0].Column, e.Field); ok {
					return expr.Ref(column)
				}
				return e
			})
		})
		return node
	})
}

// provideField makes node output a field of its struct column, if that comes straight from a scan.
func (o *optimizer) provideField(node plan.Node, parent expr.Column, field int) (expr.Column, bool) {
	o.watch()
	switch n := node.(type) {
	case *plan.Scan:
		at := slices.IndexFunc(n.Reads, func(read plan.ScanColumn) bool { return read.Column.ID == parent.ID })
		path := append(slices.Clip(n.Reads[at].Path), field)
		if same := slices.IndexFunc(n.Reads, func(read plan.ScanColumn) bool { return slices.Equal(read.Path, path) }); same >= 0 {
			return n.Reads[same].Column, true
		}
		member := parent.Type.Fields[field]
		column := o.IDs.NewColumn(n.Reads[at].Column.Name+"."+member.Name, member.Type)
		n.Reads = append(slices.Clip(n.Reads), plan.ScanColumn{Column: column, Path: path})
		return column, true
	case *plan.Project:
		definition := definitions(n.Items)[parent.ID]
		if definition.Op != expr.OpColumn {
			return expr.Column{}, false
		}
		column, ok := o.provideField(n.Input, definition.Column, field)
		if ok && !expr.SetOf(n.Columns())[column.ID] {
			n.Items = append(slices.Clip(n.Items), plan.Assignment{Column: column, Expr: expr.Ref(column)})
		}
		return column, ok
	case *plan.Aggregate, *plan.Union, *plan.Recursive:
		return expr.Column{}, false
	}
	if input := inputWith(node, parent.ID); input != nil {
		return o.provideField(*input, parent, field)
	}
	return expr.Column{}, false
}
