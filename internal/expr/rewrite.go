package expr

import "slices"

// Walk calls visit on e and, while visit returns true, on what lies below. It does not enter the
// plans of subqueries. A nil e is empty.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, arg := range e.Args {
			arg.Walk(visit)
		}
	}
}

// Contains reports whether e or anything below it satisfies match.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	found := false
	e.Walk(func(node *Expr) bool {
		found = found || match(node)
		return !found
	})
	return found
}

// Volatile reports whether two evaluations of e on one row may differ.
func (e *Expr) Volatile() bool {
	return e.Contains(func(node *Expr) bool { return node.Op == OpCall && node.Func.Volatile })
}

// WithArgs returns a copy of e with other operands.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	changed := *e
	changed.Args = args
	return &changed
}

// MapArgs returns e with change applied to each operand, or e itself when none changes.
func (e *Expr) MapArgs(change func(*Expr) *Expr) *Expr {
	result := e
	for i, arg := range e.Args {
		if changed := change(arg); changed != arg {
			if result == e {
				result = e.WithArgs(slices.Clone(e.Args)...)
			}
			result.Args[i] = changed
		}
	}
	return result
}

// Rewrite applies change to every node from the leaves up. A nil e stays nil.
func (e *Expr) Rewrite(change func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	return change(e.MapArgs(func(arg *Expr) *Expr { return arg.Rewrite(change) }))
}

// Substitute replaces the columns that have an entry in with.
func (e *Expr) Substitute(with map[ColumnID]*Expr) *Expr {
	return e.Rewrite(func(node *Expr) *Expr {
		if node.Op == OpColumn && with[node.Column.ID] != nil {
			return with[node.Column.ID]
		}
		return node
	})
}

// ColumnSet is a set of column ids.
type ColumnSet map[ColumnID]bool

// SetOf returns the ids of columns.
func SetOf(columns []Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, column := range columns {
		set[column.ID] = true
	}
	return set
}

// AddUsed adds the columns that the expressions read, and returns the set.
func (set ColumnSet) AddUsed(exprs ...*Expr) ColumnSet {
	for _, e := range exprs {
		e.Walk(func(node *Expr) bool {
			if node.Op == OpColumn {
				set[node.Column.ID] = true
			}
			return true
		})
	}
	return set
}

// UsesAny reports whether e reads some column of set.
func (e *Expr) UsesAny(set ColumnSet) bool {
	return e.Contains(func(node *Expr) bool { return node.Op == OpColumn && set[node.Column.ID] })
}

// UsesOnly reports whether e reads no column outside set.
func (e *Expr) UsesOnly(set ColumnSet) bool {
	return !e.Contains(func(node *Expr) bool { return node.Op == OpColumn && !set[node.Column.ID] })
}

// IsConstant reports whether e has one value throughout a statement and needs no input.
func (e *Expr) IsConstant() bool {
	varies := e.Contains(func(node *Expr) bool {
		return node.Op == OpColumn || node.Subquery != nil || node.Op == OpCall && node.Func.Volatile
	})
	return !varies && !e.ReadsShared()
}
