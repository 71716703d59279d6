// Package tuning carries the switches with which tests run one statement in different ways. They
// travel in the statement's context, out of users' reach, and never change an answer.
package tuning

import "context"

// Switches are all off in the zero value.
type Switches struct {
	BatchSize         int  // rows per batch
	ForceSpill        bool // spill whatever can be spilled
	NoPruning         bool // read every manifest, file, row group and page
	RequiredRulesOnly bool // skip the optimiser's optional rules
	VerifyPlans       bool // check the plan's schema after every rule, as any other switch also does
}

type key struct{}

// With returns a context whose statements run under s.
func With(ctx context.Context, s Switches) context.Context { return context.WithValue(ctx, key{}, s) }

// From returns the switches of ctx.
func From(ctx context.Context) Switches {
	s, _ := ctx.Value(key{}).(Switches)
	return s
}
