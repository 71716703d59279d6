package bind

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

func (b *binder) upsert(w *writing, s *syntax.OnConflict) *plan.Upsert {
	upsert := &plan.Upsert{Arbiters: b.arbiters(w, s), DuplicateKey: s.DuplicateKey}
	if len(s.Set) == 0 {
		return upsert
	}
	n := len(w.Row)
	fields := w.Target.Table.Fields()[:n]
	upsert.Conflicts = &plan.Conflicts{Columns: slices.Concat(fields, fields, []plan.TableField{{Name: "conflict", Type: vector.BigIntType}})}
	scan, _ := b.scan(w.table, upsert.Conflicts)
	existing, proposed, number := scan.Columns()[:n], scan.Columns()[n:2*n], scan.Columns()[2*n]

	proposedName := "excluded"
	if s.RowAlias.Name != "" {
		proposedName = s.RowAlias.Name
	}
	both := merge(s.Pos, w.scopeOver(existing), b.tableScope(proposedName, proposed).qualifiedOnly())
	if s.DuplicateKey {
		b.intercept = b.duplicateKeyFunctions(w, proposed)
		defer func() { b.intercept = nil }()
	}
	values := b.updatedRow(w, s.Set, refs(existing), both)
	condition := b.condition(s.Where, both, "WHERE")
	update := &plan.Project{Input: filter(scan, condition)}
	upsert.Update, upsert.Replaces = update, condition == nil && len(upsert.Arbiters) == 1
	for position, value := range values {
		update.Items = append(update.Items, b.assignment(w.Row[position].Name, value))
		upsert.Replaces = upsert.Replaces && (value.Equal(expr.Ref(proposed[position])) ||
			value.Equal(expr.Ref(existing[position])) && slices.Contains(w.Keys[upsert.Arbiters[0]].Columns, position))
	}
	update.Items = append(update.Items, plan.Pass([]expr.Column{number})...)
	return upsert
}

// duplicateKeyFunctions binds what MySQL adds to ON DUPLICATE KEY UPDATE.
func (b *binder) duplicateKeyFunctions(w *writing, proposed []expr.Column) func(syntax.Expr, *scope) *expr.Expr {
	return func(e syntax.Expr, s *scope) *expr.Expr {
		call, ok := e.(*syntax.Call)
		if !ok || len(call.Args) != 1 {
			return nil
		}
		column, isColumn := call.Args[0].(*syntax.ColumnRef)
		switch {
		case call.Name == "values" && isColumn:
			return expr.Ref(proposed[w.column(column.Name.Last())])
		case call.Name == "last_insert_id":
			if !isColumn || w.declared(w.column(column.Name.Last())).Identity == nil {
				fail(call.Pos, sqlerr.FeatureNotSupported, "LAST_INSERT_ID takes only the table's identity column")
			}
			return b.expr(column, s) // the identity of the conflicting row is always reported
		}
		return nil
	}
}

// arbiters returns the keys that ON CONFLICT names, or all of them when it names none.
func (b *binder) arbiters(w *writing, s *syntax.OnConflict) []int {
	if s.Constraint.Name != "" {
		found := matchName(s.Constraint.Name, len(w.Keys), func(i int) string { return w.Keys[i].Name })
		if found < 0 {
			fail(s.Constraint.Pos, sqlerr.UndefinedObject, "table %q has no primary key or unique constraint named %q", w.Target.Name, s.Constraint.Name)
		}
		return []int{found}
	}
	named := slices.Sorted(slices.Values(w.columns(s.Columns)))
	given := expr.Conjuncts(b.condition(s.TargetWhere, w.scopeOver(w.Row), "WHERE"))
	isMissing := func(term *expr.Expr) bool { return !slices.ContainsFunc(given, term.Equal) }
	var arbiters []int
	for i, key := range w.Keys {
		if s.Columns == nil || slices.Equal(named, slices.Sorted(slices.Values(key.Columns))) && !slices.ContainsFunc(expr.Conjuncts(key.Where), isMissing) {
			arbiters = append(arbiters, i)
		}
	}
	if arbiters == nil && s.Columns != nil {
		fail(s.Columns[0].Pos, sqlerr.InvalidColumnReference,
			"no primary key or unique constraint of table %q matches the ON CONFLICT columns; add one, or use MERGE", w.Target.Name)
	}
	return arbiters
}
