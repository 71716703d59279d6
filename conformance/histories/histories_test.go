package histories

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var (
	rounds = flag.Int("rounds", 1, "histories for each arrangement")
	seed   = flag.Uint64("seed", 1, "of the first history")
)

// clientVariable makes the test program a client of the warehouse that it describes.
const clientVariable = "ICEBERGSQL_HISTORY_CLIENT"

type client struct {
	DSN        string
	Seed       uint64
	Goroutines int
}

type event struct {
	In           input
	Out          output
	Call, Return int64
}

func TestMain(m *testing.M) {
	var c client
	if json.Unmarshal([]byte(os.Getenv(clientVariable)), &c) != nil {
		m.Run()
		return
	}
	events, err := c.run()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(events)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestHistoriesHaveASerialOrder(t *testing.T) {
	const copying = `'write.update.mode'='copy-on-write', 'write.delete.mode'='copy-on-write'`
	for _, c := range []struct {
		name, scheme, options, properties string
		processes, goroutines             int
	}{
		{"one process", "", "keep_snapshots=3&delete_after=0", `'format-version'='3'`, 0, 8},
		{"one process without upkeep", "", "", `'format-version'='3'`, 0, 8},
		{"version 2", "", "keep_snapshots=3&delete_after=0", `'format-version'='2'`, 0, 8},
		{"copy-on-write", "", "keep_snapshots=3&delete_after=0", copying, 0, 4},
		{"three processes", "", "keep_snapshots=3", `'format-version'='3'`, 2, 3},
		{"three processes on SQLite", "sqlite://", "keep_snapshots=3", `'format-version'='3'`, 2, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			operations := 0
			for round := range uint64(*rounds) {
				dsn := c.scheme + t.TempDir() + "/warehouse?" + c.options
				db := sqltest.Open(t, dsn)
				sqltest.Exec(t, db, `CREATE TABLE t (k int PRIMARY KEY, v bigint) TBLPROPERTIES (`+c.properties+`)`)
				events := record(t, client{dsn, (*seed + round) * 100, c.goroutines}, c.processes)
				events = append(events, finalRead(t, db))
				db.Close()
				check(t, events, *seed+round)
				operations += len(events)
			}
			t.Logf("%d operations", operations)
		})
	}
}

// record runs a client here, and others in further processes.
func record(t *testing.T, c client, processes int) []event {
	histories := make([][]event, 1+processes)
	var group errgroup.Group
	group.Go(func() (err error) {
		histories[0], err = c.run()
		return err
	})
	for i := 1; i <= processes; i++ {
		group.Go(func() error {
			description, _ := json.Marshal(client{c.DSN, c.Seed + uint64(i), c.Goroutines})
			var complaints bytes.Buffer
			command := exec.CommandContext(t.Context(), os.Args[0])
			command.Env, command.Stderr = append(os.Environ(), clientVariable+"="+string(description)), &complaints
			out, err := command.Output()
			if err != nil {
				return fmt.Errorf("%w: %s", err, &complaints)
			}
			return json.Unmarshal(out, &histories[i])
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(histories...)
}

func finalRead(t *testing.T, db *sql.DB) event {
	e := event{In: input{Kind: readAll}, Call: time.Now().UnixNano()}
	var err error
	if e.Out, err = perform(db, e.In); err != nil {
		t.Fatal(err)
	}
	e.Return = time.Now().UnixNano()
	return e
}

func operationsOf(events []event) []porcupine.Operation {
	operations := make([]porcupine.Operation, len(events))
	for i, e := range events {
		operations[i] = porcupine.Operation{Input: e.In, Output: e.Out, Call: e.Call, Return: e.Return}
	}
	return operations
}

func check(t *testing.T, events []event, seed uint64) {
	t.Helper()
	if result := porcupine.CheckOperationsTimeout(model, operationsOf(events), time.Minute); result != porcupine.Ok {
		t.Fatalf("with -seed %d the history is %s: %+v", seed, result, events)
	}
}

func TestTheCheckerRejectsALostUpdate(t *testing.T) {
	add := event{In: input{Kind: upsert, Value: 1}, Out: output{Affected: 1}, Call: 1, Return: 2}
	lost := event{In: input{Kind: read}, Out: output{Seen: state{1}}, Call: 3, Return: 4}
	if porcupine.CheckOperations(model, operationsOf([]event{add, add, lost})) {
		t.Error("two increments may leave 1")
	}
}

func (c client) run() ([]event, error) {
	const steps = 25
	db, err := sql.Open("iceberg", c.DSN)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var mu sync.Mutex
	var events []event
	var group errgroup.Group
	for g := range c.Goroutines {
		random := rand.New(rand.NewPCG(c.Seed, uint64(g)))
		group.Go(func() error {
			for range steps {
				in := input{Kind: kinds[random.IntN(len(kinds))], Key: random.IntN(keys), Value: 1 + random.Int64N(1_000_000)}
				in.Other = (in.Key + 1 + random.IntN(keys-1)) % keys
				e := event{In: in, Call: time.Now().UnixNano()}
				out, err := perform(db, in)
				if sqltest.Code(err) == "40001" {
					continue
				}
				if err != nil {
					return fmt.Errorf("%+v: %w", in, err)
				}
				e.Out, e.Return = out, time.Now().UnixNano()
				mu.Lock()
				events = append(events, e)
				mu.Unlock()
			}
			return nil
		})
	}
	err = group.Wait()
	return events, err
}

// runner is a sql.DB or a sql.Tx.
type runner interface {
	Exec(query string, args ...any) (sql.Result, error)
	Query(query string, args ...any) (*sql.Rows, error)
}

func (out *output) exec(db runner, statement string, args ...any) error {
	result, err := db.Exec(statement, args...)
	if err == nil {
		out.Affected, err = result.RowsAffected()
	}
	return err
}

func (out *output) see(db runner, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key int
		var value int64
		if err := rows.Scan(&key, &value); err != nil {
			return err
		}
		if out.Seen[key] != absent {
			return fmt.Errorf("key %d is there twice", key)
		}
		out.Seen[key] = value
	}
	return rows.Err()
}

// perform also adds rows with negative keys, which keep files alive until they are compacted.
func perform(db *sql.DB, in input) (out output, err error) {
	switch in.Kind {
	case readAll:
		err = out.see(db, `SELECT k, v FROM t WHERE k >= 0`)
	case read:
		err = out.see(db, `SELECT k, v FROM t WHERE k = ?`, in.Key)
	case insert:
		err = out.exec(db, `INSERT INTO t VALUES (?, ?), (?, 0)`, in.Key, in.Value, -rand.Int32())
		if sqltest.Code(err) == "23505" {
			return output{Duplicate: true}, nil
		}
		out.Affected--
	case upsert:
		err = out.exec(db, `INSERT INTO t VALUES (?, ?), (?, 0) ON CONFLICT (k) DO UPDATE SET v = t.v + excluded.v`, in.Key, in.Value, -rand.Int32())
		out.Affected--
	case remove:
		err = out.exec(db, `DELETE FROM t WHERE k = ?`, in.Key)
	case addToOdd:
		err = out.exec(db, `UPDATE t SET v = v + ? WHERE v % 2 = 1`, in.Value)
	default:
		err = out.transact(db, in)
	}
	return out, err
}

func (out *output) transact(db *sql.DB, in input) error {
	options := &sql.TxOptions{}
	if in.Kind == copyRow {
		options.Isolation = sql.LevelSerializable
	}
	tx, err := db.BeginTx(context.Background(), options)
	if err != nil {
		return err
	}
	if in.Kind == addToTwo {
		const add = `UPDATE t SET v = v + ? WHERE k = ? RETURNING k, v`
		err = errors.Join(out.see(tx, add, in.Value, in.Key), out.see(tx, add, in.Value, in.Other))
	} else {
		query := `SELECT k, v FROM t WHERE k = ?`
		if in.Kind == lockCopy {
			query += ` FOR UPDATE`
		}
		err = out.see(tx, query, in.Key)
		if err == nil && out.Seen[in.Key] != absent {
			err = out.exec(tx, `INSERT INTO t VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v`, in.Other, out.Seen[in.Key]+in.Value)
		}
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
