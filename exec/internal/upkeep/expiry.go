package upkeep

import (
	"context"
	"maps"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/maintain"
)

// expiry trims a table's history, and deletes the files of expired snapshots once their grace is over.
type expiry struct {
	*Keeper
	// noticed has, for each pending record, a moment by which its snapshots had been removed.
	noticed map[string]time.Time
	// nextLook is when the records are next listed. Deleting means checking the whole table, so it is done in batches.
	nextLook time.Time
	pending  bool
}

// slack is how far a busy table's history may outgrow its limit, so that one expiry serves many commits.
func slack(policy definition.Upkeep) int { return min(max(policy.KeepSnapshots/4, 8), 100) }

func (*expiry) pressure(md *iceberg.Metadata, policy definition.Upkeep) (now, step int64) {
	return int64(len(md.Snapshots)), int64(slack(policy))
}

func (e *expiry) run(ctx context.Context, t *catalog.Table, policy definition.Upkeep, settled bool) (time.Duration, error) {
	surplus := len(t.Metadata.Snapshots) - policy.KeepSnapshots
	if policy.KeepSnapshots > 0 && (settled && surplus > 0 || surplus >= slack(policy)) {
		err := e.do(ctx, t.Ident, "expire", func() (int, error) {
			expired, err := maintain.KeepLatest(ctx, e.Catalog, t, policy.KeepSnapshots)
			if expired > 0 && err != nil {
				e.warnOnce(t.Metadata, "upkeep cannot record the files of expired snapshots, so they stay until remove_orphan_files deletes them",
					"table", t.Ident.String(), "error", err)
				return expired, nil
			}
			e.pending = e.pending || expired > 0
			return expired, err
		})
		if err != nil {
			return 0, err
		}
	}
	if settled && e.isClosing() || !time.Now().Before(e.nextLook) {
		began := time.Now()
		err := e.do(ctx, t.Ident, "delete", func() (int, error) { return e.deleteDue(ctx, t, policy.DeleteAfter) })
		const dutyCycle, batchesPerGrace = 10, 4
		e.nextLook = time.Now().Add(max(dutyCycle*time.Since(began), min(policy.DeleteAfter/batchesPerGrace, longestPause)))
		if err != nil {
			return 0, err
		}
	}
	if !e.pending {
		return 0, nil
	}
	return max(time.Until(e.nextLook), time.Millisecond), nil
}

func (k *Keeper) isClosing() bool {
	select {
	case <-k.closing:
		return true
	default:
		return false
	}
}

func (e *expiry) deleteDue(ctx context.Context, t *catalog.Table, grace time.Duration) (int, error) {
	records, err := maintain.PendingDeletions(ctx, t)
	if err != nil {
		return 0, err
	}
	now, noticed := time.Now(), map[string]time.Time{}
	for location := range records {
		noticed[location] = now
		if earlier, known := e.noticed[location]; known {
			noticed[location] = earlier
		}
	}
	e.noticed, e.pending = noticed, len(records) > 0
	maps.DeleteFunc(records, func(location string, recorded time.Time) bool {
		return now.Sub(recorded) < grace || !readersBeganAfter(noticed[location])
	})
	if len(records) == 0 {
		return 0, nil
	}
	newest, err := e.Catalog.LoadTable(ctx, t.Ident)
	if err != nil || newest.Metadata.UUID != t.Metadata.UUID {
		return 0, err
	}
	return maintain.DeletePending(ctx, e.Catalog, newest, records)
}
