package dml

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// watchedBucket calls a function before each file is written.
type watchedBucket struct {
	blobio.Bucket
	before *atomic.Pointer[func(key string)]
}

func (b watchedBucket) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	if before := b.before.Load(); before != nil {
		(*before)(key)
	}
	return b.Bucket.Write(ctx, key, mode)
}

// watched opens a new warehouse in memory, and returns the means to see its writes coming.
func watched(t *testing.T, script string) (session, func(before func(key string))) {
	dsn := "mem://" + uuid.NewString()
	var hook atomic.Pointer[func(string)]
	connector, err := driver.NewConnector(&driver.Config{
		Location: dsn,
		OpenBucket: func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (blobio.Bucket, error) {
			bucket, err := standard()
			return watchedBucket{bucket, &hook}, err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	s := session{t, db, db, dsn}
	s.exec(script)
	return s, func(before func(string)) { hook.Store(&before) }
}

// behindACommit runs scripts so that all of them wait, in order, while a commit to table t is under way. It calls
// meanwhile once they do, and returns their SQLSTATEs and how many versions of t they made.
func behindACommit(s session, watch func(func(string)), contexts map[int]context.Context, meanwhile func(), scripts ...string) ([]string, int) {
	gate := make(chan struct{})
	var versions atomic.Int32
	watch(func(key string) {
		if strings.HasSuffix(key, ".metadata.json") && strings.Contains(key, "/t/") && versions.Add(1) == 1 {
			<-gate
		}
	})
	var group sync.WaitGroup
	group.Go(func() { s.exec(`INSERT INTO t VALUES (0, 0)`) })
	codes := make([]string, len(scripts))
	for i, script := range scripts {
		synctest.Wait()
		group.Go(func() {
			_, err := s.db.ExecContext(cmp.Or(contexts[i], context.Background()), "BEGIN; "+script+"; COMMIT")
			codes[i] = sqltest.Code(err)
		})
	}
	synctest.Wait()
	meanwhile()
	synctest.Wait()
	close(gate)
	group.Wait()
	return codes, int(versions.Load()) - 1
}

func TestWaitingTransactionsShareACommit(t *testing.T) {
	for properties, operations := range map[string]string{
		`'comment'='no upkeep'`:                   "overwrite delete overwrite overwrite append",
		`'icebergsql.upkeep.keep_snapshots'='99'`: "overwrite append",
	} {
		sqltest.OnFakeClock(t, func(t *testing.T) {
			s, watch := watched(t, `CREATE TABLE t (id int PRIMARY KEY, n int) TBLPROPERTIES ('icebergsql.upkeep.compact'='off', `+properties+`);
				CREATE TABLE log (id int); INSERT INTO t SELECT i, 0 FROM`+series(1, 6))
			canceled, cancel := context.WithCancel(t.Context())
			codes, versions := behindACommit(s, watch, map[int]context.Context{9: canceled}, cancel,
				`UPDATE t SET n = 1 WHERE id = 1`,
				`INSERT INTO t VALUES (7, 7)`,
				`DELETE FROM t WHERE id = 2`,
				`INSERT INTO t VALUES (3, 0), (8, 8) ON CONFLICT (id) DO UPDATE SET n = 3`,
				`UPDATE t SET n = 4 WHERE id = 4; INSERT INTO log VALUES (4)`,
				`INSERT INTO log VALUES (5); UPDATE t SET n = 5 WHERE id = 1`,
				`INSERT INTO t VALUES (7, 0)`,
				`UPDATE t SET n = 9 WHERE id = 7`,
				`INSERT INTO t VALUES (0, 1)`,
				`INSERT INTO t VALUES (10, 10)`,
				`INSERT INTO t VALUES (9, 9)`,
			)
			if got, want := strings.Join(codes, ","), ",,,,,40001,23505,40001,23505,57014,"; got != want || versions != 1 {
				t.Errorf("got the codes %s in %d commits, want %s in one", got, versions, want)
			}
			s.want(`SELECT string_agg(id || '=' || n, ' ' ORDER BY id) FROM t`, "0=0 1=1 3=3 4=4 5=0 6=0 7=7 8=8 9=9")
			s.want(`SELECT id FROM log`, "4")
			s.want(`SELECT string_agg(i.operation, ' ' ORDER BY sequence_number) FROM iceberg_snapshots('t') i
				JOIN t.snapshots USING (snapshot_id) WHERE sequence_number > 2`, operations)
			s.want(`SELECT count(DISTINCT _row_id), count(*) FILTER (WHERE _row_id = id - 1 AND id < 7) FROM t`, "9|5")
		})
	}
}

func TestAMemberThatCannotBeWrittenFailsAlone(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		s, watch := watched(t, `CREATE TABLE t (id int, n int); CREATE TABLE gone (id int)`)
		codes, _ := behindACommit(s, watch, nil, func() {}, `INSERT INTO t VALUES (1, 1)`)
		if codes[0] != "" {
			t.Fatal(codes)
		}
		in, tx := s.begin()
		in.exec(`INSERT INTO gone VALUES (1); INSERT INTO t VALUES (2, 2)`)
		s.exec(`DROP TABLE gone`)
		lost := make(chan error, 1)
		codes, _ = behindACommit(s, watch, nil, func() { go func() { lost <- tx.Commit() }() }, `INSERT INTO t VALUES (3, 3)`)
		sqltest.WantError(t, <-lost, "40001", "dropped")
		if codes[0] != "" {
			t.Errorf("the other member got %s", codes[0])
		}
		s.want(`SELECT id FROM t WHERE id > 0 ORDER BY id`, "1", "3")
	})
}

func TestCompactionCarriesOverWhatIsDeletedMeanwhile(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		s, watch := watched(t, `CREATE TABLE t (id int, n int) PARTITIONED BY (bucket(2, id)) SORTED BY (n DESC)`+properties+`;
			INSERT INTO t SELECT i, i FROM`+series(1, 40)+`; INSERT INTO t VALUES (41, 41); INSERT INTO t VALUES (7, 7), (42, 42);
			DELETE FROM t WHERE id = 1`)
		rival := s.another()
		var once sync.Once
		var files atomic.Int32
		watch(func(key string) {
			if strings.Contains(key, "/data/") {
				files.Add(1)
				once.Do(func() {
					rival.exec(`DELETE FROM t WHERE id IN (41, 42); UPDATE t SET n = 0 WHERE id IN (2, 7); INSERT INTO t VALUES (43, 43)`)
				})
			}
		})
		s.exec(compact)
		s.want(`SELECT count(*), sum(id), sum(n) FROM t`, fmt.Sprint("41|", 820-1+7+43, "|", 820-1-2-7+43))
		s.want(`SELECT count(*) FROM t.snapshots WHERE operation = 'replace'`, "1")
		if copying := strings.Contains(properties, "copy-on-write") || strings.Contains(properties, "'1'"); !copying && files.Load() > 4 {
			t.Errorf("the compaction wrote %d files, so it must have begun again", files.Load())
		}
	})
}
