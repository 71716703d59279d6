// Package rule rewrites a bound plan into one that the executor can run, and run quickly.
//
// Rules refer to columns by id, so they may add and reorder a node's columns freely. The few places
// that match columns by position (the root, union branches, CTE definitions) are first pinned under
// a Project, which only the last rule removes.
package rule

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/tuning"
	"github.com/icebergsql/icebergsql/planner/internal/joinorder"
)

// Context is what rules need from the statement.
type Context struct {
	IDs          *expr.IDs
	Env          *function.Env
	RequiredOnly bool // apply only the rules without which the plan cannot run
}

type optimizer struct {
	Context
	ctx context.Context
	err error // the first failure; a rule that sets it returns any tree

	pushedInto map[*plan.Join]plan.JoinKind // joins whose own terms have sunk, with the kind they had then
}

type rule struct {
	name     string
	required bool
	apply    func(*optimizer, plan.Node) plan.Node
}

var rules = []rule{
	{"subqueries to joins", true, (*optimizer).subqueriesToJoins},
	{"pin positions", true, (*optimizer).pinPositions},
	{"lower set operations", true, (*optimizer).lowerSetOps},
	{"key jsonb", true, (*optimizer).keyJSONB},
	{"inline CTEs", false, (*optimizer).inlineCTEs},
	{"simplify", false, (*optimizer).simplifyPlan},
	{"decorrelate", true, (*optimizer).decorrelate},
	{"push filters", false, (*optimizer).pushFilters},
	{"push filters into CTEs", false, (*optimizer).pushFiltersIntoCTEs},
	{"drop empty inputs", false, (*optimizer).dropEmptyInputs},
	{"merge projections", false, (*optimizer).mergeProjects},
	{"read struct fields", false, (*optimizer).readStructFields},
	{"derive ranges", false, (*optimizer).deriveRanges},
	{"order joins", false, (*optimizer).orderJoins},
	{"push limits", false, (*optimizer).pushLimits},
	{"extract join keys", true, (*optimizer).extractJoinKeys},
	{"prune columns", true, (*optimizer).pruneColumns},
	{"count from metadata", false, (*optimizer).countFromMetadata},
	{"merge projections", false, (*optimizer).mergeProjects},
	{"drop idle projections", true, (*optimizer).dropIdleProjects},
}

// Optimize returns a tree with root's columns and rows. It takes root apart.
func Optimize(ctx context.Context, root plan.Node, c Context) (plan.Node, error) {
	return apply(ctx, rules, root, c)
}

func apply(ctx context.Context, rules []rule, root plan.Node, c Context) (plan.Node, error) {
	switches := tuning.From(ctx)
	c.RequiredOnly = c.RequiredOnly || switches.RequiredRulesOnly
	o := &optimizer{Context: c, ctx: ctx, pushedInto: map[*plan.Join]plan.JoinKind{}}
	root = pin(root)
	outputs := root.Columns()
	for i, r := range rules {
		if c.RequiredOnly && !r.required {
			continue
		}
		root = r.apply(o, root)
		o.fail(ctx.Err())
		if o.err != nil {
			return nil, o.err
		}
		var fault error
		if switches != (tuning.Switches{}) {
			fault = verifySchema(root, outputs)
		} else if i == len(rules)-1 {
			fault = verifyBound(root)
		}
		if fault != nil {
			return nil, sqlerr.New(sqlerr.Internal, "internal error, please report it: after the rule %q %w", r.name, fault)
		}
	}
	return root, nil
}

func (o *optimizer) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *optimizer) orderJoins(root plan.Node) plan.Node {
	ordered, err := joinorder.Reorder(o.ctx, root)
	if err != nil {
		o.fail(err)
		return root
	}
	return ordered
}
