package rule

import (
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/tuning"
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/budget"
)

// twoBranches returns SELECT a, b FROM (VALUES (1, 'x') UNION ALL VALUES (1, 'x')).
func twoBranches(ids *expr.IDs) *plan.Project {
	columns := func() []expr.Column {
		return []expr.Column{ids.NewColumn("a", vector.BigIntType), ids.NewColumn("b", vector.StringType)}
	}
	union := &plan.Union{Outputs: columns()}
	for range 2 {
		row := []*expr.Expr{expr.Literal(vector.BigIntValue(1)), expr.Literal(vector.StringValue("x"))}
		union.Branches = append(union.Branches, &plan.Values{Outputs: columns(), Rows: [][]*expr.Expr{row}})
	}
	return extended(union)
}

func TestARuleThatBreaksTheSchemaIsNamed(t *testing.T) {
	branch := func(p *plan.Project) *plan.Values { return p.Input.(*plan.Union).Branches[1].(*plan.Values) }
	for _, c := range []struct {
		name, want string
		damage     func(*plan.Project)
	}{
		{"nothing", "", func(*plan.Project) {}},
		{"drop an output", "in place of", func(p *plan.Project) { p.Items = p.Items[:1] }},
		{"swap outputs", "in place of", func(p *plan.Project) { slices.Reverse(p.Items) }},
		{"rename an output", "in place of", func(p *plan.Project) { p.Items[0].Column.Name = "c" }},
		{"renumber an output", "in place of", func(p *plan.Project) { p.Items[0].Column.ID = 99 }},
		{"repeat an output", "twice", func(p *plan.Project) { p.Items[1] = p.Items[0] }},
		{"assign another type", "a value for a of type VARCHAR", func(p *plan.Project) { p.Items[0].Expr = p.Items[1].Expr }},
		{"read a stranger", "nothing produces", func(p *plan.Project) { p.Items[0].Expr.Column.ID = 99 }},
		{"misread a type", "produced as VARCHAR", func(p *plan.Project) { p.Items[0].Expr.Column.ID = p.Items[1].Column.ID }},
		{"swap cells", "Values makes", func(p *plan.Project) { slices.Reverse(branch(p).Rows[0]) }},
		{"swap a branch", "Union makes", func(p *plan.Project) {
			slices.Reverse(branch(p).Rows[0])
			slices.Reverse(branch(p).Outputs)
		}},
	} {
		bad := rule{c.name, true, func(_ *optimizer, root plan.Node) plan.Node {
			c.damage(root.(*plan.Project))
			return root
		}}
		ids := new(expr.IDs)
		ctx := tuning.With(t.Context(), tuning.Switches{VerifyPlans: true})
		given := Context{IDs: ids, Env: new(function.Env), Budget: budget.New(ctx, 0, 0)}
		_, err := apply(ctx, slices.Insert(slices.Clone(rules), 1, bad), twoBranches(ids), given)
		switch {
		case c.want == "" && err != nil:
			t.Errorf("a sound plan was refused: %v", err)
		case c.want != "" && (err == nil || !strings.Contains(err.Error(), `rule "`+c.name+`"`) || !strings.Contains(err.Error(), c.want)):
			t.Errorf("%s: got %v, want the rule's name and %q", c.name, err, c.want)
		}
	}
}
