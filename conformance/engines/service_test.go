//go:build peers

package engines

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/conformance/internal/service"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// serve runs a service until stop is called, at a pace that leaves Spark a chance to win a race.
func serve(t *testing.T, users *service.Users) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	group.Go(func() error {
		for ctx.Err() == nil {
			for _, step := range []service.Step{users.Insert, users.UpdateTwo} {
				if _, err := service.Run(t.Context(), 4, 1, step); err != nil {
					return err
				}
			}
			time.Sleep(400 * time.Millisecond)
		}
		return nil
	})
	return func() {
		cancel()
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}

// untilCommitted repeats a statement of Spark's that our commits have invalidated.
func untilCommitted(t *testing.T, statement string) {
	t.Helper()
	var complaint string
	for range 10 {
		_, complaint = tryAsking(t, spark(statement))
		if complaint == "" {
			return
		}
		if !strings.Contains(complaint, "ValidationException") && !strings.Contains(complaint, "CommitFailedException") {
			t.Fatalf("%s: %s", statement, complaint)
		}
	}
	t.Fatalf("%s was never committed: %s", statement, complaint)
}

func TestSparkWorksBesideAService(t *testing.T) {
	db := sqltest.Open(t, peer.warehouse+"?namespace=live&"+service.Options)
	users, err := service.Load(t.Context(), db, 2000, false)
	if err != nil {
		t.Fatal(err)
	}
	// Spark conflicts with any change to a file that it changes, so it gets old rows, in a file that is seldom written.
	const deletes, compactions, oldRows = 10, 3, 20_000
	sqltest.Exec(t, db, `ALTER TABLE users SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '3600000',
		'write.delete.mode' = 'merge-on-read', 'write.delete.isolation-level' = 'snapshot', 'commit.retry.num-retries' = '20');
		INSERT INTO users SELECT -i, 'spark' || i, 'for Spark', 0 FROM generate_series(1, ?) AS g (i)`, oldRows)
	start := sqltest.Rows(t, db, `SELECT snapshot_id FROM users.refs`)[0]

	stop := serve(t, users)
	for i := 1; i <= deletes; i++ {
		var rival errgroup.Group
		rival.Go(func() error {
			time.Sleep(time.Duration(i) * 100 * time.Millisecond)
			_, err := db.ExecContext(t.Context(), `DELETE FROM users WHERE id = ?`, -deletes-i)
			return err
		})
		if i%(deletes/compactions) == 0 {
			untilCommitted(t, `CALL system.rewrite_data_files(table => 'live.users', where => 'id < 0', options => map('rewrite-all', 'true'))`)
		}
		untilCommitted(t, fmt.Sprint(`DELETE FROM live.users WHERE id = -`, i))
		if err := rival.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	stop()

	sqltest.Want(t, db, `SELECT operation, count(*) FROM users.snapshots WHERE summary['engine-name'] = 'spark' GROUP BY 1 ORDER BY 1`,
		fmt.Sprint("delete|", deletes), fmt.Sprint("replace|", compactions))
	sqltest.Want(t, db, `SELECT count(*), max(id) FROM users WHERE id < 0`, fmt.Sprint(oldRows-2*deletes, "|", -2*deletes-1))
	sqltest.Exec(t, db, `DELETE FROM users WHERE id < 0`)
	inserted := sqltest.Rows(t, db, `SELECT count(*), sum(id) FROM users WHERE id > 2000`)
	wantAnswer(t, request{Action: "spark_appended", Table: "live.users", Snapshot: start, SQL: "SELECT count(*), sum(id) FROM appended WHERE id > 0"}, inserted...)
	db.Close()
	wantEveryEngineToAgree(t, "live", users.Expected())
}

func wantEveryEngineToAgree(t *testing.T, namespace, want string) {
	sqltest.Want(t, sqltest.Open(t, peer.warehouse+"?namespace="+namespace), service.Summary, want)
	wantAnswer(t, spark(strings.Replace(service.Summary, "users", namespace+".users", 1)), want)

	rows, visits := ask(t, request{Action: "python_read", Table: namespace + ".users"}), 0
	ids, emails := map[string]bool{}, map[string]bool{}
	for _, row := range rows {
		cells := strings.Split(row, "|")
		n, _ := strconv.Atoi(cells[3])
		ids[cells[0]], emails[cells[1]], visits = true, true, visits+n
	}
	if got := fmt.Sprintf("%d|%d|%d|%d", len(rows), len(ids), len(emails), visits); got != want {
		t.Errorf("PyIceberg gives %s, want %s", got, want)
	}

	duckDB := answer.StartDuckDB(t)
	duckDB.LoadIceberg(t)
	table := "iceberg_scan('" + filepath.Join(peer.warehouse, namespace, "users") + "')"
	got, err := duckDB.Query(t.Context(), strings.Replace(service.Summary, "users", table, 1))
	if err != nil || strings.Join(got.Rows[0], "|") != want {
		t.Errorf("DuckDB gives %v, %v; want %s", got.Rows, err, want)
	}
}

var soakCommits = flag.Int("commits", 2000, "how many commits the soak makes")

// TestSoak prints how a table under upkeep fares in each tenth of many commits, which it makes one at a time. What
// it asserts is counted and not timed.
func TestSoak(t *testing.T) {
	db := sqltest.Open(t, peer.warehouse+"?namespace=soaked&"+service.Options)
	users, err := service.Load(t.Context(), db, 20_000, false)
	if err != nil {
		t.Fatal(err)
	}
	const commitsInARound = 2
	for tenth := 1; tenth <= 10; tenth++ {
		timings, err := service.Run(t.Context(), 1, *soakCommits/commitsInARound/10, users.Round)
		if err != nil {
			t.Fatal(err)
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		files, bytes := service.DiskUse(filepath.Join(peer.warehouse, "soaked"))
		live := sqltest.Rows(t, db, `SELECT (SELECT count(*) FROM users.snapshots), (SELECT count(*) FROM users.files)`)[0]
		newest := sqltest.Rows(t, db, `SELECT file FROM users.metadata_log_entries ORDER BY timestamp DESC LIMIT 1`)[0]
		_, metadata := service.DiskUse(newest)
		t.Logf("tenth %2d: median round %v, 99%% %v, heap %d MB, metadata %d KB, snapshots|live files %s, %d files of %d MB",
			tenth, timings.Percentile(0.5), timings.Percentile(0.99), memory.HeapAlloc>>20, metadata>>10, live, files, bytes>>20)
	}
	sqltest.Want(t, db, `SELECT (SELECT count(*) < 500 FROM users.snapshots), (SELECT count(*) < 200 FROM users.files)`, "true|true")
	db.Close()
	wantEveryEngineToAgree(t, "soaked", users.Expected())
}
