package faults

import (
	"context"
	"crypto/rand"
	"database/sql"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// member is a transaction, and a query that gives 2 if it was committed and 0 if not.
type member struct{ script, happened string }

var members = []member{
	{`INSERT INTO t VALUES (100, 0)`, `SELECT 2 * count(*) FROM t WHERE id = 100`},
	{`UPDATE t SET n = n + 1 WHERE id = 1`, `SELECT 2 * sum(n) FROM t WHERE id = 1`},
	{`INSERT INTO t VALUES (101, 0)`, `SELECT 2 * count(*) FROM t WHERE id = 101`},
	{`DELETE FROM t WHERE id = 2`, `SELECT 2 - 2 * count(*) FROM t WHERE id = 2`},
	{`UPDATE t SET n = n + 1 WHERE id = 3; INSERT INTO t VALUES (102, 1)`, `SELECT sum(n) FROM t WHERE id IN (3, 102)`},
}

// sharedTrial commits the members at once, and lets upkeep compact, expire and delete, all under one fault. Each write
// takes a moment, so that the first member commits alone and the rest wait to go together.
func sharedTrial(t *testing.T, p place, f fault, at int) (calls int) {
	in := &injector{latency: time.Millisecond}
	healthy, faulty := p.open(t, "ns", nil), p.open(t, "ns", in)
	defer faulty.Close()
	sqltest.Exec(t, healthy, `CREATE TABLE t (id int PRIMARY KEY, n int) TBLPROPERTIES (
		'icebergsql.upkeep.keep_snapshots' = '3', 'icebergsql.upkeep.delete_after' = '0', 'icebergsql.upkeep.compact' = 'auto');
		INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0)`)
	for id := 5; id <= 11; id++ {
		sqltest.Exec(t, healthy, `INSERT INTO t VALUES (?, 0)`, id)
	}
	healthy.Close()
	must(t, faulty.Ping())

	// A stall ends one member's context, which must not fail the others.
	stalled, cancel := context.WithCancel(t.Context())
	defer cancel()
	in.arm(f, at, cancel)
	outcomes := make([]error, len(members))
	var group sync.WaitGroup
	for i, m := range members {
		ctx := t.Context()
		if i == 2 {
			ctx = stalled
		}
		group.Go(func() { _, outcomes[i] = faulty.ExecContext(ctx, "BEGIN; "+m.script+"; COMMIT") })
	}
	group.Wait()
	faulty.Close() // which lets upkeep make a last pass
	calls, struck := in.disarm()
	defer func() {
		if t.Failed() {
			t.Logf("after %q at call %d (%s), which gave %v", f.name, at, struck, outcomes)
		}
	}()

	fresh := p.open(t, "ns", nil)
	defer fresh.Close()
	for i, m := range members {
		allowed := []string{"0"}
		switch code := sqltest.Code(outcomes[i]); {
		case outcomes[i] == nil:
			allowed = []string{"2"}
		case code == commitUnknown:
			allowed = []string{"0", "2"}
		case code == "XX000":
			allowed = nil
		}
		if got := sqltest.Rows(t, fresh, m.happened)[0]; !slices.Contains(allowed, got) {
			t.Errorf("%s left %s, want one of %q", m.script, got, allowed)
		}
	}
	for _, id := range sqltest.Rows(t, fresh, `SELECT snapshot_id FROM t.snapshots`) {
		sqltest.Want(t, fresh, `SELECT count(*) - count(DISTINCT id), count(*) FILTER (WHERE id BETWEEN 3 AND 4) FROM t FOR VERSION AS OF `+id, "0|2")
	}

	wantUpkeepToResume(t, p, fresh)
	return calls
}

// wantUpkeepToResume runs short-lived writers until the table is trim again.
func wantUpkeepToResume(t *testing.T, p place, observer *sql.DB) {
	const isTrim = `SELECT (SELECT count(*) FROM t.snapshots) <= 4 AND (SELECT count(*) FROM t.data_files) < 10`
	for id := 200; id < 230; id++ {
		writer := p.open(t, "ns", nil)
		sqltest.Exec(t, writer, `INSERT INTO t VALUES (?, 0)`, id)
		writer.Close()
		if sqltest.Rows(t, observer, isTrim)[0] == "true" {
			return
		}
	}
	t.Error("upkeep never caught up")
}

func TestFaultsInSharedCommitsAndUpkeep(t *testing.T) {
	for name, newPlace := range map[string]func() place{
		"memory": func() place { return place{dsn: "mem://" + rand.Text()} },
		"bucket": func() place { return place{dsn: "bucket://" + rand.Text()} },
		"rest": func() place {
			return place{dsn: "http://localhost", transport: restServer(file.New(blobio.New(blobio.Options{}), "mem://"+rand.Text()))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trials := 0
			calls := sharedTrial(t, newPlace(), fault{}, 0)
			const sample = 30
			sweep(calls, sample, name, func(f fault, at int) {
				trials++
				sharedTrial(t, newPlace(), f, at)
				if t.Failed() {
					t.FailNow()
				}
			})
			t.Log(trials, "trials over", calls, "calls")
		})
	}
}
