package driver

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/progress"
)

// WithProgress returns a context whose long statements, such as maintenance procedures, tell report
// how far each of their steps has come. Calls of report do not overlap.
func WithProgress(ctx context.Context, report func(step string, done, total int64)) context.Context {
	return progress.With(ctx, report)
}
