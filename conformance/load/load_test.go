// Package load_test runs many statements at once on one database handle.
//
//	go test ./conformance/load -run Load -duration 10m -timeout 15m
//	go test ./conformance/load -run xxx -bench Cancellation
package load_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var (
	duration   = flag.Duration("duration", 3*time.Second, "how long the load lasts")
	goroutines = flag.Int("goroutines", 200, "how many goroutines make it")
)

const (
	memoryLimit = 256 << 20
	facts       = 40_000
	accounts    = 20
	balance     = 100

	conflict = "40001"
)

// load is a database and what has been done to it.
type load struct {
	db                   *sql.DB
	acknowledged, unsure atomic.Int64 // inserts
	finished, cancelled  atomic.Int64 // operations
}

func (l *load) want(ctx context.Context, query, want string) error {
	rows, err := sqltest.Query(ctx, l.db, query)
	if err == nil && (len(rows) != 1 || rows[0] != want) {
		return fmt.Errorf("%s: got %q, want %q", query, rows, want)
	}
	return err
}

// reads have answers that no write changes.
var reads = [][2]string{
	{"SELECT sum(balance), count(*) FROM accounts", fmt.Sprint(accounts*balance, "|", accounts)},
	{"SELECT count(DISTINCT name) FROM facts", fmt.Sprint(facts)},
	{"SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM facts GROUP BY id / 4) g", fmt.Sprint(facts/4, "|4")},
	{"SELECT count(*) FROM facts a JOIN facts b ON a.name = b.name AND a.id = b.id", fmt.Sprint(facts)},
	{"SELECT count(*) FROM (SELECT id - lag(id) OVER (ORDER BY id) AS step FROM facts) w WHERE step = 1", fmt.Sprint(facts - 1)},
	{"SELECT name FROM facts WHERE id = 1234", "fact number 1234"},
}

// abandon reads one row of many, and leaves the rest to the end of its context.
func (l *load) abandon(ctx context.Context, random *rand.Rand) error {
	rows, err := l.db.QueryContext(ctx, []string{"SELECT * FROM facts", "SELECT * FROM facts ORDER BY name"}[random.IntN(2)])
	if err != nil {
		return err
	}
	if rows.Next() {
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
	}
	return rows.Err()
}

func (l *load) insert(ctx context.Context, random *rand.Rand) error {
	_, err := l.db.ExecContext(ctx, "INSERT INTO events VALUES (?)", random.Int64())
	if err == nil {
		l.acknowledged.Add(1)
	} else {
		l.unsure.Add(1)
	}
	return err
}

func (l *load) transfer(ctx context.Context, random *rand.Rand) error {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, amount := range []int{7, -7} {
		if _, err := tx.ExecContext(ctx, "UPDATE accounts SET balance = balance + ? WHERE id = ?", amount, random.IntN(accounts)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (l *load) operate(ctx context.Context, random *rand.Rand) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if random.IntN(4) == 0 {
		defer time.AfterFunc(time.Duration(random.Int64N(int64(time.Microsecond<<random.IntN(20)))), cancel).Stop()
	}
	var err error
	switch choice := random.IntN(20); {
	case choice < 3:
		err = l.abandon(ctx, random)
	case choice < 6:
		err = l.insert(ctx, random)
	case choice < 7:
		if err = l.transfer(ctx, random); sqltest.Code(err) == conflict {
			err = nil
		}
	default:
		read := reads[random.IntN(len(reads))]
		err = l.want(ctx, read[0], read[1])
	}
	// A transaction whose context has ended is rolled back by database/sql, under its user's feet.
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, sql.ErrTxDone)) {
		l.cancelled.Add(1)
		return nil
	}
	l.finished.Add(1)
	return err
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// resources are what a process holds. Descriptors are counted only where /proc lists them.
type resources struct {
	goroutines, descriptors, temporaryFiles int
}

func held(tempDir string) resources {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	files, _ := os.ReadDir(tempDir)
	return resources{runtime.NumGoroutine(), len(descriptors), len(files)}
}

// awaitBaseline allows for database/sql, which closes abandoned rows on goroutines of its own.
func awaitBaseline(t *testing.T, tempDir string, baseline resources) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		now := held(tempDir)
		if now.goroutines <= baseline.goroutines && now.descriptors <= baseline.descriptors && now.temporaryFiles == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the process holds %+v, and held %+v before", now, baseline)
		}
	}
}

func open(t testing.TB, options url.Values) *sql.DB {
	return sqltest.Open(t, filepath.Join(t.TempDir(), "warehouse")+"?"+options.Encode())
}

func TestLoad(t *testing.T) {
	tempDir := t.TempDir()
	l := &load{db: open(t, url.Values{"memory_limit": {fmt.Sprint(memoryLimit)}, "temp_dir": {tempDir}, "threads": {"2"}})}
	sqltest.Exec(t, l.db, fmt.Sprintf(`
		CREATE TABLE facts AS SELECT i AS id, 'fact number ' || i AS name FROM generate_series(0, %[1]d / 2 - 1) s(i);
		INSERT INTO facts SELECT i, 'fact number ' || i FROM generate_series(%[1]d / 2, %[1]d - 1) s(i);
		CREATE TABLE accounts AS SELECT i AS id, %[3]d AS balance FROM generate_series(0, %[2]d - 1) s(i);
		CREATE TABLE events (id bigint)`, facts, accounts, balance))
	baseline := held(tempDir)

	end := time.Now().Add(*duration)
	var group sync.WaitGroup
	for seed := range uint64(*goroutines) {
		group.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); time.Now().Before(end) && !t.Failed(); {
				if err := l.operate(t.Context(), random); err != nil {
					t.Errorf("%s: %v", sqltest.Code(err), err)
				}
			}
		})
	}
	var peak uint64
	for ; time.Now().Before(end) && !t.Failed(); time.Sleep(20 * time.Millisecond) {
		peak = max(peak, liveHeap())
	}
	group.Wait()
	t.Logf("%d operations finished and %d were cancelled; the live heap reached %d MiB", l.finished.Load(), l.cancelled.Load(), peak>>20)
	if peak > memoryLimit {
		t.Errorf("the live heap reached %d MiB, with a memory_limit of %d MiB", peak>>20, memoryLimit>>20)
	}
	awaitBaseline(t, tempDir, baseline)

	least := l.acknowledged.Load()
	sqltest.Want(t, l.db, fmt.Sprintf("SELECT count(*) BETWEEN %d AND %d, count(*) = count(DISTINCT id) FROM events", least, least+l.unsure.Load()), "true|true")
	sqltest.Want(t, l.db, reads[0][0], reads[0][1])
}
