// Package planner turns SQL text into optimised plans. It serves the executor and is not for outside use.
//
// Parsing depends only on the text, so a Cache shares it between executions. Planning depends on the
// parameters and on the versions of the tables, so it is done for each one.
package planner

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/planner/internal/bind"
	"github.com/icebergsql/icebergsql/planner/internal/budget"
	"github.com/icebergsql/icebergsql/planner/internal/rule"
)

// Params are the values of a script's parameters.
type Params = bind.Params

// Options change how a plan is made, never what it answers.
type Options struct {
	// RequiredOnly skips the rules that only make a plan faster.
	RequiredOnly bool
}

// Plan resolves the names of s in catalog and optimises its queries.
func Plan(ctx context.Context, s *Statement, params Params, catalog plan.Catalog, env *function.Env, options Options) (plan.Statement, error) {
	ids := new(expr.IDs)
	newBudget := func() *budget.Budget { return budget.New(ctx, len(s.Text), catalog.MemoryLimit()) }
	bound, err := bind.Statement(ctx, s.tree, bind.Context{Catalog: catalog, Env: env, IDs: ids, Params: params, Budget: newBudget()})
	if err != nil {
		return nil, err
	}
	rules := rule.Context{IDs: ids, Env: env, Budget: newBudget(), RequiredOnly: options.RequiredOnly}
	for _, root := range bound.Queries() {
		if *root, err = rule.Optimize(ctx, *root, rules); err != nil {
			return nil, err
		}
	}
	return bound, nil
}
