// Package upkeep looks after the tables that ask for it, in the background of a process that writes to them.
//
// Each such table has two chores: compaction, and the expiry of snapshots with the later deletion of their files.
// They run apart, so that a long compaction does not let the history grow. A chore has a goroutine only while the
// table is being written or has deletions pending. All that it does is ordinary commits and checked deletions, so
// any number of processes may do it at once, and any may be killed.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// settleTime is how soon a chore follows writes that were too few to start it.
	settleTime = time.Second
	// lastPassTime is what Close grants the chores, without which a program that writes once and exits would never do them.
	lastPassTime = 500 * time.Millisecond
	// wornSnapshots is the history at which a table without upkeep has begun to slow down.
	wornSnapshots = 1000
	longestPause  = time.Minute
)

// Config is what a Keeper needs of its database handle.
type Config struct {
	Catalog   catalog.Catalog
	Execution operator.Options
	// NoCompaction overrules the tables.
	NoCompaction bool
	Logger       *slog.Logger
	// Report, unless nil, is told of each piece of work that changed something or failed.
	Report func(context.Context, Report)
}

// Report describes one piece of work.
type Report struct {
	Table catalog.Ident
	// Work is "compact", "expire" or "delete". Count is the files compacted, the snapshots expired or the files deleted.
	Work     string
	Count    int
	Duration time.Duration
	Err      error
}

// Keeper is safe for concurrent use.
type Keeper struct {
	Config
	ctx     context.Context
	cancel  context.CancelFunc
	closing chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	workers map[workerKey]*worker
	warned  map[string]bool // by table UUID
}

// chore is one kind of work on one table.
type chore interface {
	// pressure grows as the table needs the chore. The chore is started once it has grown by step.
	pressure(md *iceberg.Metadata, policy definition.Upkeep) (now, step int64)
	// run does what the table needs; settled asks for even a little. It returns how soon there will be more to
	// do although nothing is written, or zero.
	run(ctx context.Context, t *catalog.Table, policy definition.Upkeep, settled bool) (again time.Duration, err error)
}

type workerKey struct {
	table string
	kind  string
}

// worker is the goroutine of a chore.
type worker struct {
	chore
	id   catalog.Ident
	wake chan struct{}

	// These belong to the Keeper's mutex.
	written bool  // since the last settled pass began
	least   int64 // pressure since the last wake
}

// New returns a Keeper that has no goroutine yet.
func New(config Config) *Keeper {
	k := &Keeper{Config: config, closing: make(chan struct{}), workers: map[workerKey]*worker{}, warned: map[string]bool{}}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	return k
}

// Wrote is told of each commit to a table, with a recent version of it. It never waits for a chore.
func (k *Keeper) Wrote(id catalog.Ident, md *iceberg.Metadata) {
	policy, err := definition.ParseUpkeep(md.Properties)
	if err != nil {
		k.warnOnce(md, "the table gets no upkeep", "table", id.String(), "error", err)
		return
	}
	if policy.KeepSnapshots == 0 && len(md.Snapshots) >= wornSnapshots {
		k.warnOnce(md, "the table's history makes each commit slower; to have it trimmed as you write, run "+
			"ALTER TABLE … SET TBLPROPERTIES ('"+definition.UpkeepPrefix+"keep_snapshots' = '100'), and put keep_snapshots=100 "+
			"in the DSN for new tables", "table", id.String(), "snapshots", len(md.Snapshots))
	}
	if policy.Compact && !k.NoCompaction {
		k.nudge(workerKey{id.Key(), "compaction"}, id, md, policy, func() chore { return &compaction{k} })
	}
	if policy.KeepSnapshots > 0 && k.Catalog.Capabilities().History {
		k.nudge(workerKey{id.Key(), "expiry"}, id, md, policy, func() chore { return &expiry{Keeper: k} })
	}
}

func (k *Keeper) warnOnce(md *iceberg.Metadata, message string, attributes ...any) {
	k.mu.Lock()
	warned := k.warned[md.UUID]
	k.warned[md.UUID] = true
	k.mu.Unlock()
	if !warned {
		k.Logger.Warn(message, attributes...)
	}
}

func (k *Keeper) nudge(key workerKey, id catalog.Ident, md *iceberg.Metadata, policy definition.Upkeep, newChore func() chore) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.workers[key]
	isNew := w == nil
	if isNew && k.closed {
		return
	}
	if isNew {
		w = &worker{chore: newChore(), id: id, wake: make(chan struct{}, 1)}
		k.workers[key] = w
		k.running.Go(func() { k.work(key, w) })
	}
	w.written = true
	pressure, step := w.pressure(md, policy)
	w.least = min(w.least, pressure)
	if isNew || pressure >= w.least+step {
		w.least = pressure
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (k *Keeper) work(key workerKey, w *worker) {
	timer := time.NewTimer(settleTime)
	defer timer.Stop()
	// due is when the chore has asked to run again, if it has.
	var due time.Time
	var failures int
	for last := false; !last; {
		settled := true
		select {
		case <-w.wake:
			settled = false
		case <-timer.C:
			timer.Reset(settleTime)
		case <-k.closing:
			last = true
		}
		wanted, retired := k.takeWork(key, w, settled, due)
		if retired {
			return
		}
		if !wanted {
			continue
		}
		began := time.Now()
		again, err := k.pass(w, settled)
		// Resting as long as the work took leaves the application at least half of a processor.
		rest := min(time.Since(began), settleTime)
		failures++
		if err == nil || sqlerr.CodeOf(err) == sqlerr.SerializationFailure {
			failures = 0
		} else {
			rest = min(settleTime<<min(failures-1, 10), longestPause)
		}
		due = time.Time{}
		if again > 0 || err != nil {
			due = time.Now().Add(again)
		}
		k.rest(rest)
	}
}

// takeWork reports whether there is a reason for a pass. It retires a worker that will have none until the next write.
func (k *Keeper) takeWork(key workerKey, w *worker, settled bool, due time.Time) (wanted, retired bool) {
	if !settled {
		return true, false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !w.written && due.IsZero() {
		delete(k.workers, key)
		return false, true
	}
	wanted = w.written || !time.Now().Before(due)
	w.written = false
	return wanted, false
}

func (k *Keeper) rest(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-k.closing:
	}
}

// pass asks the table itself what it wants, which may have changed since it was written.
func (k *Keeper) pass(w *worker, settled bool) (again time.Duration, err error) {
	defer sqlerr.Recover(&err)
	t, err := k.Catalog.LoadTable(k.ctx, w.id)
	if err != nil {
		err = sqlerr.Ignore(err, sqlerr.UndefinedTable, sqlerr.UndefinedNamespace)
		if err != nil && k.ctx.Err() == nil {
			k.Logger.Warn("upkeep cannot load the table", "table", w.id.String(), "error", err)
		}
		return 0, err
	}
	policy, err := definition.ParseUpkeep(t.Metadata.Properties)
	if err != nil {
		return 0, nil //nolint:nilerr // the next write reports it
	}
	return w.run(k.ctx, t, policy, settled)
}

// do runs a piece of work, and reports on it.
func (k *Keeper) do(ctx context.Context, id catalog.Ident, work string, run func() (int, error)) error {
	began := time.Now()
	count, err := run()
	if count == 0 && err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	report := Report{Table: id, Work: work, Count: count, Duration: time.Since(began), Err: err}
	switch {
	case err == nil:
		k.Logger.DebugContext(ctx, "upkeep", "table", id.String(), "work", work, "count", count, "duration", report.Duration)
	case sqlerr.CodeOf(err) == sqlerr.SerializationFailure:
		k.Logger.DebugContext(ctx, "upkeep starts again", "table", id.String(), "work", work, "error", err)
	default:
		k.Logger.WarnContext(ctx, "upkeep failed, and will try again", "table", id.String(), "work", work, "error", err)
	}
	if k.Report != nil {
		k.Report(ctx, report)
	}
	return err
}

// Close returns when every chore has stopped. What is left undone stays recorded in the tables for the next writer.
func (k *Keeper) Close() {
	k.mu.Lock()
	if !k.closed {
		close(k.closing)
	}
	k.closed = true
	k.mu.Unlock()
	timer := time.AfterFunc(lastPassTime, k.cancel)
	k.running.Wait()
	timer.Stop()
	k.cancel()
}
