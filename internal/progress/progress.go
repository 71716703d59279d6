// Package progress carries a callback for long operations in a context.
package progress

import "context"

// Func is told how far a step, such as "deleting files", has come. Calls do not overlap.
type Func = func(step string, done, total int64)

type key struct{}

// With returns a context whose statements report to report.
func With(ctx context.Context, report Func) context.Context {
	return context.WithValue(ctx, key{}, report)
}

// From returns the context's callback, or one that does nothing.
func From(ctx context.Context) Func {
	if report, _ := ctx.Value(key{}).(Func); report != nil {
		return report
	}
	return func(string, int64, int64) {}
}
