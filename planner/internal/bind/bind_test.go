package bind

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/budget"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// oneTable is a catalog of the table t (a int, b bigint, s text), and of some views.
type oneTable struct {
	plan.Catalog
	views map[string]string
}

func (c oneTable) Relation(_ context.Context, name []string, _ plan.AsOf) (plan.Relation, error) {
	last := name[len(name)-1]
	if text, ok := c.views[last]; ok {
		return plan.Relation{View: &plan.View{Name: last, SQL: text}}, nil
	}
	if last != "t" {
		return plan.Relation{}, sqlerr.New(sqlerr.UndefinedTable, "no table %q", last)
	}
	return plan.Relation{Table: tableT{}}, nil
}

type tableT struct{ plan.Table }

func (tableT) Name() string { return "t" }

func (tableT) Fields() []plan.TableField {
	return []plan.TableField{
		{Name: "a", Type: vector.IntegerType}, {Name: "b", Type: vector.BigIntType}, {Name: "s", Type: vector.StringType},
	}
}

func parse(t *testing.T, text string) syntax.Statement {
	t.Helper()
	script, err := syntax.Parse(text, syntax.Options{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return script[0].Statement
}

func bindTree(ctx context.Context, tree syntax.Statement, views map[string]string) (plan.Node, error) {
	env := &function.Env{Location: time.UTC}
	bound, err := Statement(ctx, tree, Context{Catalog: oneTable{views: views}, Env: env, IDs: new(expr.IDs), Budget: budget.New(ctx, 0, 0)})
	if err != nil {
		return nil, err
	}
	return *bound.Queries()[0], nil
}

func mustBind(t *testing.T, text string, views map[string]string) plan.Node {
	t.Helper()
	root, err := bindTree(t.Context(), parse(t, text), views)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return root
}

// eachExpr visits every node of every expression in a tree, those of subqueries too.
func eachExpr(root plan.Node, visit func(*expr.Expr)) {
	walkDeep(&expr.Expr{Op: expr.OpExists, Subquery: root}, visit)
}

var assortedQueries = []string{
	"SELECT a + b, s || a, a IN (1, b, 2.5), CASE WHEN a > 0 THEN a ELSE 1.5 END, coalesce(a, b) FROM t WHERE s LIKE 'x%'",
	"SELECT a, count(*), grouping(a) FROM t GROUP BY ROLLUP (a) HAVING sum(b) > 1 ORDER BY max(s)",
	"SELECT a AS x, a AS y FROM t GROUP BY x, CUBE (y)",
	"SELECT (SELECT max(u.b) FROM t u WHERE u.a = t.a) FROM t GROUP BY (SELECT max(u.b) FROM t u WHERE u.a = t.a)",
	"SELECT (SELECT min(u.a) FROM t u WHERE u.a < max(t.a)) FROM t GROUP BY s",
	"SELECT DISTINCT ON (a) a, generate_series(1, max(b)) FROM t GROUP BY a ORDER BY a, min(s)",
	"SELECT DISTINCT a + 1 FROM t ORDER BY a + 1 LIMIT (SELECT 2)",
	"SELECT sum(b) OVER (ORDER BY a RANGE 1 PRECEDING) FROM t QUALIFY rank() OVER (PARTITION BY s ORDER BY a) = 1",
	"SELECT a, u, u IS NULL FROM t FULL JOIN t u USING (a), LATERAL (SELECT t.b + u.b) l, unnest([t.a]) e (n)",
	"WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r WHERE n < 3) SELECT n FROM r EXCEPT SELECT a FROM t",
	"SELECT ARRAY(SELECT u.s FROM t u WHERE (u.a, u.b) > (t.a, 1) ORDER BY u.b) FROM t WHERE (a, s) IN (SELECT b, s FROM t)",
}

// checkScopes fails if a tree reads a column that neither its inputs nor outer provide with that type.
func checkScopes(t *testing.T, node plan.Node, outer []expr.Column) {
	t.Helper()
	visible := slices.Clip(outer)
	for _, input := range node.Inputs() {
		inner := outer
		if join, ok := node.(*plan.Join); ok && join.Lateral {
			inner = visible
		}
		checkScopes(t, *input, inner)
		visible = slices.Concat(visible, (*input).Columns())
	}
	var check func(e *expr.Expr, visible []expr.Column)
	check = func(e *expr.Expr, visible []expr.Column) {
		if e.Subquery != nil {
			checkScopes(t, e.Subquery.(plan.Node), visible)
			visible = slices.Concat(visible, e.Subquery.Columns())
		}
		provides := func(c expr.Column) bool { return c.ID == e.Column.ID && c.Type.Equal(e.Type) }
		if e.Op == expr.OpColumn && !slices.ContainsFunc(visible, provides) {
			t.Errorf("a %T reads %s #%d %s, which is not in sight", node, e.Column.Name, e.Column.ID, e.Type)
		}
		for _, arg := range e.Args {
			check(arg, visible)
		}
	}
	for _, place := range node.Exprs() {
		if *place != nil {
			check(*place, visible)
		}
	}
}

func TestColumnsAreReadOnlyWhereTheyAreInSight(t *testing.T) {
	for _, query := range assortedQueries {
		t.Run(query, func(t *testing.T) { checkScopes(t, mustBind(t, query, nil), nil) })
	}
}

// The evaluator never coerces.
func TestOperandsHaveTheTypesThatTheirOperationsAskFor(t *testing.T) {
	for _, query := range assortedQueries {
		eachExpr(mustBind(t, query, nil), func(e *expr.Expr) {
			for i, arg := range e.Args {
				want := arg.Type
				switch isResult := i%2 == 1 || i == len(e.Args)-1; {
				case e.Op == expr.OpCall:
					want = e.Func.Args[i]
				case e.Op == expr.OpCoalesce, e.Op == expr.OpCase && isResult:
					want = e.Type
				case e.Op == expr.OpCase, e.Op == expr.OpAnd, e.Op == expr.OpOr, e.Op == expr.OpNot:
					want = vector.BooleanType
				}
				if !arg.Type.Equal(want) {
					t.Errorf("%s: operand %d of operation %d is %s, not %s", query, i, e.Op, arg.Type, want)
				}
			}
		})
	}
}

// Parsed trees are cached, and shared between goroutines.
func TestBindingLeavesTheSyntaxTreeAlone(t *testing.T) {
	for _, query := range assortedQueries {
		tree := parse(t, query)
		if _, err := bindTree(t.Context(), tree, nil); err != nil || !reflect.DeepEqual(tree, parse(t, query)) {
			t.Errorf("%s: the tree has changed, or %v", query, err)
		}
	}
}

func TestAVolatileOperandIsWrittenOnce(t *testing.T) {
	for _, form := range []string{
		"@ BETWEEN a AND b", "a BETWEEN SYMMETRIC @ AND b", "CASE @ WHEN a THEN 1 WHEN b THEN 2 END",
		"nullif(@, a)", "nullif((@, a), (1, 2))",
		"(@, a) < (b, 1)", "(a, b) >= (@, 1)", "(@, a) IN ((1, 2), (b, 3))", "(a, b) = {'x': @, 'y': 1}", "@ > ALL (ARRAY[a, b])",
		"(@, a) < ANY (SELECT b, a FROM t)", "(@, a) < (SELECT b, a FROM t)", "(@)::int = 1.5", "count(DISTINCT @, a)",
	} {
		calls := 0
		eachExpr(mustBind(t, "SELECT "+strings.Replace(form, "@", "random()", 1)+" FROM t", nil), func(e *expr.Expr) {
			if e.Op == expr.OpCall && e.Func.Volatile {
				calls++
			}
		})
		if calls != 1 {
			t.Errorf("%s calls its operand %d times", form, calls)
		}
	}
}

// Scans prune only on comparisons of a bare column.
func TestAColumnIsRepeatedAndNotShared(t *testing.T) {
	eachExpr(mustBind(t, "SELECT 1 FROM t WHERE a BETWEEN 1 AND 2 AND (a, b) > (1, 2)", nil), func(e *expr.Expr) {
		if e.Op == expr.OpLet || e.Op == expr.OpCast {
			t.Errorf("operation %d stands between a column and its comparison", e.Op)
		}
	})
}

func TestOnlyRepeatableViewsAreShared(t *testing.T) {
	const levels = 10
	for bottom, wantScans := range map[string]func(int) bool{
		"SELECT a FROM t":             func(scans int) bool { return scans <= mostViewCopies },
		"SELECT random() AS a FROM t": func(scans int) bool { return scans == 1<<levels },
	} {
		views, name := map[string]string{"v": bottom}, "v"
		for range levels {
			views[name+"v"] = "SELECT a FROM " + name + " UNION ALL SELECT a FROM " + name
			name += "v"
		}
		scans := 0
		plan.Walk(mustBind(t, "SELECT a FROM "+name, views), func(node plan.Node) {
			if _, ok := node.(*plan.Scan); ok {
				scans++
			}
		})
		if !wantScans(scans) {
			t.Errorf("over %s, the plan has %d scans", bottom, scans)
		}
	}
}

// PostgreSQL 17 accepts the steps without a form, and refuses the others.
func TestStepsThatTheStandardForbidsAreMarked(t *testing.T) {
	for step, form := range map[string]string{
		"SELECT n + 1 FROM r":                             "",
		"SELECT n FROM r LEFT JOIN t ON a = n":            "",
		"SELECT n FROM r GROUP BY n":                      "",
		"SELECT max(n) FROM (SELECT n FROM r) x":          "",
		"SELECT (SELECT max(a) FROM t) FROM r":            "",
		"(SELECT n FROM r EXCEPT SELECT a FROM t)":        "",
		"(SELECT a FROM t INTERSECT SELECT n FROM r)":     "",
		"SELECT max(n) FROM r JOIN t ON a = n":            "aggregate",
		"SELECT a FROM t WHERE a IN (SELECT n FROM r)":    "subquery",
		"SELECT n FROM t LEFT JOIN r ON a = n":            "outer join",
		"SELECT n FROM r FULL JOIN t ON a = n":            "outer join",
		"(SELECT a FROM t EXCEPT SELECT n FROM r)":        "EXCEPT",
		"(SELECT n FROM r INTERSECT ALL SELECT a FROM t)": "INTERSECT",
		"SELECT x.n FROM r x, r y":                        "more than once",
	} {
		root := mustBind(t, "WITH RECURSIVE r (n) AS (SELECT 1::int UNION ALL "+step+") SELECT n FROM r", nil)
		got := root.(*plan.With).Definition.(*plan.Recursive).Irregular
		if !strings.Contains(got, form) || form == "" && got != "" {
			t.Errorf("%s: got %q, want %q", step, got, form)
		}
	}
}

func TestACancelledStatementIsNotBound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bindTree(ctx, parse(t, "SELECT 1"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
