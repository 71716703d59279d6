// Package service is the work of a small application, in SQL that this driver, SQLite and PostgreSQL all take.
package service

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options are the DSN options under which the driver is measured.
const Options = "keep_snapshots=100&delete_after=1s"

// Users is a table with a primary key and a unique e-mail. It knows what the table must hold.
type Users struct {
	DB *sql.DB

	loaded int64
	last   atomic.Int64 // the highest id
	visits atomic.Int64 // their sum
}

// email scatters the keys, so that no file's bounds tell them apart.
func email(id int64) string { return fmt.Sprintf("%d.user@example.org", id*7919%100_000_007) }

// Load creates the table with ids from 1 on.
func Load(ctx context.Context, db *sql.DB, rows int64, isSQLite bool) (*Users, error) {
	ids := fmt.Sprintf("SELECT i::bigint AS id FROM generate_series(1, %d) AS g (i)", rows)
	if isSQLite {
		ids = fmt.Sprintf("WITH RECURSIVE g (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM g WHERE id < %d) SELECT id FROM g", rows)
	}
	for _, statement := range []string{
		"CREATE TABLE users (id bigint PRIMARY KEY, email text NOT NULL UNIQUE, name text, visits bigint NOT NULL)",
		"INSERT INTO users SELECT id, (id * 7919 % 100000007) || '.user@example.org', 'User ' || id, 0 FROM (" + ids + ") AS ids",
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	u := &Users{DB: db, loaded: rows}
	u.last.Store(rows)
	return u, nil
}

// Step is one piece of work. Workers are numbered from 0.
type Step func(ctx context.Context, worker, workers int) error

// Read reads a random row by its primary key.
func (u *Users) Read(ctx context.Context, _, _ int) error {
	return u.read(ctx, u.DB)
}

// querier is a sql.DB or a sql.Tx.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func (u *Users) read(ctx context.Context, q querier) error {
	id := 1 + rand.Int64N(u.last.Load())
	var address, name string
	var visits int64
	err := q.QueryRowContext(ctx, "SELECT email, name, visits FROM users WHERE id = $1", id).Scan(&address, &name, &visits)
	if err == nil && address != email(id) {
		err = fmt.Errorf("user %d has the e-mail %s", id, address)
	}
	return err
}

// Insert adds a row.
func (u *Users) Insert(ctx context.Context, _, _ int) error {
	return u.insert(ctx, u.DB)
}

func (u *Users) insert(ctx context.Context, q querier) error {
	id := u.last.Add(1)
	_, err := q.ExecContext(ctx, "INSERT INTO users VALUES ($1, $2, $3, 0)", id, email(id), fmt.Sprint("User ", id))
	return err
}

const visit = "UPDATE users SET visits = visits + 1 WHERE id = $1"

// UpdateTwo updates, in one transaction, two rows that no other worker does.
func (u *Users) UpdateTwo(ctx context.Context, worker, workers int) error {
	tx, err := u.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for range 2 {
		id := 1 + rand.Int64N(u.loaded/int64(workers))*int64(workers) + int64(worker)
		if _, err := tx.ExecContext(ctx, visit, id); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	u.visits.Add(2)
	return nil
}

// Round inserts a row, updates another and reads a third. It is for one worker.
func (u *Users) Round(ctx context.Context, _, _ int) error {
	return u.round(ctx, u.DB)
}

// RoundsInATransaction commits so many rounds together.
func (u *Users) RoundsInATransaction(ctx context.Context, rounds int) error {
	tx, err := u.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for range rounds {
		if err := u.round(ctx, tx); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func (u *Users) round(ctx context.Context, q querier) error {
	if err := u.insert(ctx, q); err != nil {
		return err
	}
	if _, err := q.ExecContext(ctx, visit, 1+rand.Int64N(u.last.Load())); err != nil {
		return err
	}
	u.visits.Add(1)
	return u.read(ctx, q)
}

// Summary is a query of the whole table, and Expected what it must give, with | between the cells.
const Summary = "SELECT count(*), count(DISTINCT id), count(DISTINCT email), sum(visits) FROM users"

// Expected is what Summary must give.
func (u *Users) Expected() string {
	return fmt.Sprintf("%[1]d|%[1]d|%[1]d|%d", u.last.Load(), u.visits.Load())
}

// Check fails unless the table holds exactly what was acknowledged.
func (u *Users) Check(ctx context.Context) error {
	var n [4]int64
	if err := u.DB.QueryRowContext(ctx, Summary).Scan(&n[0], &n[1], &n[2], &n[3]); err != nil {
		return err
	}
	if got := fmt.Sprintf("%d|%d|%d|%d", n[0], n[1], n[2], n[3]); got != u.Expected() {
		return fmt.Errorf("the table sums to %s, want %s", got, u.Expected())
	}
	return nil
}

// Timings are how long each step took, and all of them.
type Timings struct {
	Steps   []time.Duration
	Elapsed time.Duration
}

// Run has each of some workers take so many steps. Any error ends it, a conflict too.
func Run(ctx context.Context, workers, each int, step Step) (Timings, error) {
	steps := make([]time.Duration, workers*each)
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for worker := range workers {
		group.Go(func() error {
			for i := range each {
				start := time.Now()
				// A context that cannot end spares database/sql a goroutine for each query.
				if err := errors.Join(step(context.WithoutCancel(ctx), worker, workers), ctx.Err()); err != nil {
					return err
				}
				steps[worker*each+i] = time.Since(start)
			}
			return nil
		})
	}
	err := group.Wait()
	return Timings{steps, time.Since(began)}, err
}

// PerSecond is the rate of all workers together.
func (t Timings) PerSecond() float64 { return float64(len(t.Steps)) / t.Elapsed.Seconds() }

// Percentile returns the time within which a share of the steps ended.
func (t Timings) Percentile(share float64) time.Duration {
	return slices.Sorted(slices.Values(t.Steps))[int(share*float64(len(t.Steps)-1))]
}

// Ageing is the time of the last n steps of one worker over that of the first n.
func (t Timings) Ageing(n int) float64 {
	var first, last time.Duration
	for i := range n {
		first += t.Steps[i]
		last += t.Steps[len(t.Steps)-1-i]
	}
	return last.Seconds() / first.Seconds()
}

// DiskUse returns the number of files below a directory, and their bytes. Files may vanish meanwhile.
func DiskUse(dir string) (files int, bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // it has just been deleted
		}
		if info, err := entry.Info(); err == nil {
			files++
			bytes += info.Size()
		}
		return nil
	})
	return files, bytes
}
