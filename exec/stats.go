package exec

import (
	"context"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/operator"
)

// Stats are driver.Stats.
type Stats struct {
	SQL      string
	Duration time.Duration
	Err      error

	RowsReturned, RowsAffected, RowsScanned int64
	FilesRead, FilesSkipped                 int64
	BytesRead, BytesSpilled                 int64
	PeakMemory                              int64
	CommitRetries                           int64
	Upkeep                                  string
}

// meter gathers the Stats of one statement.
type meter struct {
	ctx     context.Context
	report  func(context.Context, Stats)
	began   time.Time
	profile *operator.Profile // nil unless somebody will look
	stats   Stats
}

func (s *Session) startMeter(ctx context.Context, sql string) *meter {
	m := &meter{ctx: ctx, report: s.engine.config.OnStatement, began: time.Now(), stats: Stats{SQL: sql}}
	if m.report != nil {
		m.profile = new(operator.Profile)
	}
	return m
}

func (m *meter) finish(err error) {
	if m.report == nil {
		return
	}
	stats := m.stats
	stats.Duration, stats.Err, stats.PeakMemory = time.Since(m.began), err, m.profile.PeakMemory()
	for _, node := range m.profile.Nodes() {
		stats.RowsScanned += node.Scan.RowsRead.Load()
		stats.FilesRead += node.Scan.FilesRead.Load()
		stats.FilesSkipped += node.Scan.FilesSkipped.Load()
		stats.BytesRead += node.Scan.BytesRead.Load()
		stats.BytesSpilled += node.SpilledBytes.Load()
	}
	m.report(m.ctx, stats)
}
