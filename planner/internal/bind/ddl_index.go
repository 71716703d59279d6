package bind

import (
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/dialect"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltext"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

func init() {
	handle(func(_ *binder, s *syntax.Hint) plan.Statement {
		hint := &plan.Hint{Kind: plan.ObjectKind(s.Kind), IfExists: s.IfExists}
		for _, name := range s.Names {
			hint.Names = append(hint.Names, name.Parts())
		}
		return hint
	})
	handle(func(_ *binder, s *syntax.CommentIndex) plan.Statement {
		return &plan.CommentIndex{Name: s.Name.Parts(), Comment: s.Comment}
	})
}

// keyParts binds the columns or expressions of a key or an index, and its hints.
func (b *binder) keyParts(def *plan.ConstraintDef, c syntax.Constraint, table string, columns []expr.Column) {
	b.indexHints(def, c, columns)
	if !slices.ContainsFunc(c.Parts, func(part syntax.IndexPart) bool { return part.Expr != nil }) {
		for _, part := range c.Parts {
			c.Columns = append(slices.Clip(c.Columns), part.Column)
		}
		def.Columns = keyColumnNames(c, columns)
		return
	}
	for _, part := range c.Parts {
		stored, name := part.Expr, "expr"
		if stored == nil {
			name = columns[findDefinedColumn(columns, part.Column)].Name
			stored = &syntax.Stored{Expr: &syntax.ColumnRef{At: part.Column.At, Name: syntax.Name{part.Column}}, Text: sqltext.Name(name)}
		}
		bound, expression := b.rowExpression(stored, "an index", table, columns)
		if c.Kind != syntax.Index && !isKeyType(bound.Type) {
			fail(stored.Expr.Position(), sqlerr.InvalidTableDefinition, "a value of type %s cannot be part of a key", bound.Type)
		}
		call, isCall := stored.Expr.(*syntax.Call)
		if isCall && strings.HasPrefix(strings.ToLower(stored.Text), call.Name+"(") {
			name = call.Name
		} else if part.Expr != nil {
			expression.SQL = "(" + expression.SQL + ")"
		}
		def.Constraint.Expressions, def.PartNames = append(def.Constraint.Expressions, *expression), append(def.PartNames, name)
	}
}

func isKeyType(t *vector.Type) bool {
	kind := t.Kind
	return !kind.IsNested() && kind != vector.Variant && kind != vector.Geometry && kind != vector.Geography && kind != vector.Null
}

func (b *binder) indexHints(def *plan.ConstraintDef, c syntax.Constraint, columns []expr.Column) {
	// Outside the dialect, directions and the methods that serve equality have never been kept.
	keepsAll := b.env.Dialect == dialect.Postgres
	hints := constraint.Hints{With: c.With}
	if c.Method != "btree" && (keepsAll || c.Method != "hash" && c.Method != "bloom") {
		hints.Method = c.Method
	}
	for _, part := range c.Parts {
		hint := constraint.PartHints{Collation: part.Collation, Class: part.Class}
		if keepsAll {
			hint.Descending, hint.NullsFirst = part.Order.Desc, part.Order.NullsFirst || part.Order.Desc && !part.Order.NullsLast
		}
		hints.Parts = append(hints.Parts, hint)
	}
	if !slices.ContainsFunc(hints.Parts, func(hint constraint.PartHints) bool { return hint != constraint.PartHints{} }) {
		hints.Parts = nil
	}
	for _, name := range c.Include {
		def.Include = append(def.Include, columns[findDefinedColumn(columns, name)].Name)
	}
	def.Constraint.Hints = hints
}

// rowExpression binds what an index or a generated column computes from a row. The result names its columns
// and lacks their ids.
func (b *binder) rowExpression(stored *syntax.Stored, where, table string, columns []expr.Column) (*expr.Expr, *constraint.Expression) {
	refuseSubqueries(stored.Expr, where)
	refuseTableName(stored.Expr, table, columns)
	bound := b.expr(stored.Expr, b.tableScope(table, columns).in(clause{name: where}))
	if bound.Volatile() || bound.Contains(readsTimeZone) || namesSession(stored.Expr, columns) {
		fail(stored.Expr.Position(), sqlerr.InvalidObjectDefinition,
			"the expression of %s must be immutable: it cannot depend on chance, the clock, the session or its time zone", where)
	}
	expression := b.storedExpression(stored.Text)
	expression.Columns = map[string]int{}
	used := expr.ColumnSet{}.AddUsed(bound)
	for _, column := range columns {
		if used[column.ID] {
			expression.Columns[column.Name] = 0
		}
	}
	return bound, expression
}

// zoneFree are the functions of an instant that mean the same in every time zone.
var zoneFree = sqltext.WordsOf("timezone greatest least nullif coalesce epoch epoch_ms epoch_us to_unixtime to_timestamp")

func readsTimeZone(e *expr.Expr) bool {
	isInstant := func(e *expr.Expr) bool { return e.Type.Kind == vector.TimestampTZ }
	switch e.Op {
	case expr.OpCast:
		return isInstant(e) != isInstant(e.Args[0]) && e.Args[0].Op != expr.OpLiteral
	case expr.OpCall:
		isDifference := len(e.Args) == 2 && isInstant(e.Args[0]) && isInstant(e.Args[1])
		return slices.ContainsFunc(e.Args, isInstant) && !isDifference && !zoneFree[strings.TrimPrefix(e.Func.Name, "pg_catalog.")]
	}
	return false
}

var sessionFunctions = sqltext.WordsOf(`now today transaction_timestamp statement_timestamp localtime localtimestamp user session_user
	current_date current_time current_timestamp current_user current_role current_schema current_schemas current_catalog
	current_database current_setting`)

func namesSession(e syntax.Expr, columns []expr.Column) (found bool) {
	syntax.Walk(e, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Call:
			found = found || sessionFunctions[n.Name] || n.Name == "age" && len(n.Args) == 1
		case *syntax.ColumnRef:
			isColumn := matchName(n.Name[0].Name, len(columns), func(i int) string { return columns[i].Name }) >= 0
			found = found || !isColumn && sessionFunctions[strings.ToLower(n.Name.String())]
		}
		return true
	})
	return found
}

// uniqueKey binds a key over the new row.
func (b *binder) uniqueKey(w *writing, c constraint.Constraint, where *expr.Expr) plan.UniqueKey {
	key := plan.UniqueKey{Name: c.Name, Where: where, NullsNotDistinct: c.NullsNotDistinct}
	ids := c.Fields
	for i := range c.Expressions {
		part := &c.Expressions[i]
		key.Exprs, key.Shown = append(key.Exprs, b.declaredExpr(w, part)), append(key.Shown, part.SQL)
		ids = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, part.FieldIDs()))))
	}
	for _, id := range ids {
		key.Columns = append(key.Columns, slices.Index(w.Target.FieldIDs, id))
	}
	return key
}

// conflictParts binds the target of ON CONFLICT.
func (b *binder) conflictParts(w *writing, s *syntax.OnConflict) (parts []*expr.Expr) {
	for _, name := range s.Columns {
		parts = append(parts, expr.Ref(w.Row[w.column(name)]))
	}
	for _, e := range s.Exprs {
		parts = append(parts, b.expr(e, w.scopeOver(w.Row).in(clause{name: "ON CONFLICT"})))
	}
	return parts
}

// sameParts reports whether two lists have the same expressions, in any order.
func sameParts(a, b []*expr.Expr) bool {
	within := func(some, all []*expr.Expr) bool {
		return !slices.ContainsFunc(some, func(e *expr.Expr) bool { return !slices.ContainsFunc(all, e.Equal) })
	}
	return within(a, b) && within(b, a)
}

// like binds a CREATE TABLE that has a model. What else it declares is added to the copy.
func (b *binder) like(s *syntax.CreateTable, create *plan.CreateTable) {
	create.Like = s.Like.Parts()
	said, isPostgres := s.LikeOptions, b.env.Dialect == dialect.Postgres
	create.Likeness = plan.Likeness{
		Comments: said["comments"], Checks: said["constraints"], Defaults: said["defaults"],
		Generated: said["generated"], Identities: said["identity"], Indexes: said["indexes"],
	}
	all := plan.Likeness{Comments: true, Checks: true, Defaults: true, Generated: true, Identities: true, Indexes: true}
	if said == nil || !isPostgres && (len(said) == 0 || create.Likeness == all) {
		create.Likeness = all
		create.Likeness.Whole = true
	}
	if len(s.Columns)+len(s.Constraints) == 0 {
		return
	}
	relation, err := b.catalog.Relation(b.ctx, create.Like, plan.AsOf{})
	check(err, s.Like.Position())
	if relation.Table == nil {
		fail(s.Like.Position(), sqlerr.FeatureNotSupported, "LIKE of a view takes no further columns; add them with ALTER TABLE")
	}
	a := b.newAlteration(s.Name.Last().Name, relation)
	for i, column := range s.Columns {
		add := a.addColumn(&syntax.AddColumn{Column: column})
		if i == 0 && i < s.LikeAfter {
			add.Place = &plan.Place{First: true}
		} else if i < s.LikeAfter {
			add.Place = &plan.Place{After: s.Columns[i-1].Path.Last().Name}
		}
		create.Then = append(create.Then, add)
	}
	for _, c := range s.Constraints {
		create.Then = append(create.Then, a.action(&syntax.AddConstraint{Constraint: c}))
	}
}
