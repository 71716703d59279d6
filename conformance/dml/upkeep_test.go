package dml

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const keptTable = `CREATE TABLE t (id int PRIMARY KEY, n int)`

func kept(t *testing.T, options, script string) session {
	s := connect(t, "mem://"+uuid.NewString()+"?"+options)
	s.exec(script)
	return s
}

func (s session) insertEach(from, to int) {
	s.Helper()
	for id := from; id <= to; id++ {
		s.exec(`INSERT INTO t VALUES (?, 0)`, id)
		time.Sleep(time.Millisecond)
	}
}

// stored returns the files in the warehouse whose locations contain a text.
func (s session) stored(text string) (files []string) {
	s.Helper()
	location, _, _ := strings.Cut(s.dsn, "?")
	for info, err := range blobio.New(blobio.Options{}).Walk(s.Context(), location) {
		if err != nil {
			s.Fatal(err)
		}
		if strings.Contains(info.Location, text) {
			files = append(files, info.Location)
		}
	}
	return files
}

func (s session) wantNoOrphans() {
	s.Helper()
	time.Sleep(time.Second)
	s.want(`CALL remove_orphan_files('t', older_than => now(), dry_run => true)`)
	if records := s.stored("/expired/"); len(records) > 0 {
		s.Errorf("deletions are still pending: %q", records)
	}
}

func TestUpkeepKeepsATableLevel(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		sqltest.OnFakeClock(t, func(t *testing.T) {
			s := kept(t, "keep_snapshots=5&delete_after=1m", keptTable+properties)
			for id := range 40 {
				s.insertEach(id, id)
				s.exec(`UPDATE t SET n = n + 1 WHERE id = ?`, id/2)
			}
			time.Sleep(30 * time.Second)
			s.want(`SELECT count(*) FROM t.snapshots`, "5")
			s.want(`SELECT count(*) < 10 FROM t.data_files`, "true")
			if lists := len(s.stored("/snap-")); lists < 80 {
				t.Errorf("only %d manifest lists are left within the grace", lists)
			}
			time.Sleep(time.Minute)
			s.wantNoOrphans()
			s.want(`SELECT count(*), sum(n) FROM t`, "40|40")
			for _, id := range sqltest.Rows(t, s, `SELECT snapshot_id FROM t.snapshots`) {
				s.want(`SELECT sum(id) > 700 FROM t FOR VERSION AS OF `+id, "true")
			}
		})
	})
}

func TestUpkeepFollowsTheTableAndNotTheConnection(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		plain := kept(t, "", keptTable)
		s := connect(t, plain.dsn+"keep_snapshots=2&compact=auto&delete_after=0")
		s.insertEach(1, 20)
		time.Sleep(time.Hour)
		s.want(`SELECT (SELECT count(*) FROM t.snapshots), (SELECT count(*) FROM t.files)`, "20|20")

		off := connect(t, plain.dsn+"compact=off")
		off.exec(`ALTER TABLE t SET TBLPROPERTIES ('icebergsql.upkeep.keep_snapshots' = '3')`)
		time.Sleep(time.Hour)
		s.want(`SELECT (SELECT count(*) FROM t.snapshots), (SELECT count(*) FROM t.files)`, "3|20")

		plain.insertEach(21, 21)
		time.Sleep(time.Hour)
		s.want(`SELECT (SELECT count(*) FROM t.snapshots), (SELECT count(*) FROM t.files)`, "3|1")
		s.wantNoOrphans()

		s.exec(`CREATE TABLE made (n int) TBLPROPERTIES ('icebergsql.upkeep.compact' = 'off')`)
		s.want(`SHOW TBLPROPERTIES made ('icebergsql.upkeep.keep_snapshots')`, "icebergsql.upkeep.keep_snapshots|2")
		s.want(`SHOW TBLPROPERTIES made ('icebergsql.upkeep.compact')`, "icebergsql.upkeep.compact|off")
		s.fails(`ALTER TABLE t SET TBLPROPERTIES ('icebergsql.upkeep.keep_snapshots' = '0')`, "22023", "positive")
		s.fails(`ALTER TABLE t SET TBLPROPERTIES ('icebergsql.upkeep.keep' = '1')`, "22023", "keep_snapshots")

		file := sqltest.Rows(t, s, `SELECT file FROM t.metadata_log_entries ORDER BY timestamp DESC LIMIT 1`)[0]
		s.exec(`DROP TABLE made`)
		elsewhere := connect(t, "sqlite://"+t.TempDir()+"/catalog.db")
		elsewhere.exec(`CALL register_table('twin', ?)`, file)
		elsewhere.fails(`SHOW TBLPROPERTIES twin ('icebergsql.upkeep.keep_snapshots')`, "42704")
	})
}

func TestUpkeepSparesWhatItsOwnProcessReads(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		s := kept(t, "keep_snapshots=1&delete_after=0&cache_size=0", keptTable)
		s.insertEach(1, 5)
		in, tx := s.another().begin()
		in.exec(`UPDATE t SET n = 1 WHERE id = 1`)
		rows, err := s.db.Query(`SELECT sum(id) FROM t`)
		if err != nil {
			t.Fatal(err)
		}
		defer rows.Close()
		s.insertEach(6, 30)
		time.Sleep(time.Hour)
		s.want(`SELECT count(*) FROM t.snapshots`, "1")

		in.want(`SELECT sum(id), sum(n) FROM t`, "15|1")
		s.commit(tx)
		time.Sleep(time.Hour)
		var sum int
		if !rows.Next() || rows.Scan(&sum) != nil || sum != 15 || rows.Close() != nil {
			t.Errorf("the cursor gave %d and %v, want 15", sum, rows.Err())
		}
		time.Sleep(time.Hour)
		s.wantNoOrphans()
		s.want(`SELECT sum(id), sum(n) FROM t`, "465|1")
	})
}

func TestUpkeepKeepsWhatReferencesAndPropertiesAskFor(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		s := kept(t, "keep_snapshots=2&delete_after=0", keptTable+` TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '3600000')`)
		s.insertEach(1, 4)
		s.exec(`ALTER TABLE t CREATE TAG early`)
		time.Sleep(time.Minute)
		s.want(`SELECT count(*) FROM t.snapshots`, "4")

		s.exec(`ALTER TABLE t UNSET TBLPROPERTIES ('history.expire.max-snapshot-age-ms')`)
		s.insertEach(5, 8)
		s.exec(`ALTER TABLE t CREATE BRANCH audit`)
		for id := 9; id <= 20; id++ {
			s.exec(`INSERT INTO t.branch_audit VALUES (?, 0)`, id)
		}
		time.Sleep(time.Minute)
		s.exec(`CALL fast_forward('t', 'main', 'audit')`)
		time.Sleep(time.Minute)
		s.want(`SELECT count(*) FROM t.files`, "20")

		s.exec(`ALTER TABLE t DROP BRANCH audit`)
		time.Sleep(time.Minute)
		s.want(`SELECT (SELECT count(*) FROM t.snapshots), (SELECT count(*) FROM t.files)`, "3|1")
		s.want(`SELECT (SELECT sum(id) FROM t FOR VERSION AS OF 'early'), (SELECT sum(id) FROM t)`, "10|210")
		s.wantNoOrphans()
	})
}

func TestPendingDeletionsOutliveTheirProcess(t *testing.T) {
	for name, finish := range map[string]func(session){
		"the next writer": func(s session) {
			time.Sleep(time.Hour)
			s.insertEach(99, 99)
			time.Sleep(time.Hour)
			s.wantNoOrphans()
		},
		"expire_snapshots": func(s session) {
			s.exec(`CALL expire_snapshots('t')`)
			s.wantNoOrphans()
		},
		"PURGE after a rename": func(s session) {
			s.exec(`ALTER TABLE t RENAME TO u; DROP TABLE u PURGE`)
			if left := slices.Concat(s.stored(".parquet"), s.stored(".avro"), s.stored("/expired/")); len(left) > 0 {
				s.Errorf("these are left: %q", left)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			sqltest.OnFakeClock(t, func(t *testing.T) {
				first := kept(t, "keep_snapshots=1", keptTable)
				first.insertEach(1, 15)
				first.db.Close()
				if len(first.stored("/expired/")) == 0 {
					t.Fatal("no deletion is pending")
				}
				finish(first.another())
			})
		})
	}
}

func TestUpkeepDeletesNothingUnlessCollectionIsEnabled(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		s := kept(t, "keep_snapshots=1&delete_after=0", keptTable+` TBLPROPERTIES ('gc.enabled' = 'false')`)
		s.insertEach(1, 15)
		time.Sleep(time.Hour)
		s.want(`SELECT count(*) FROM t.snapshots`, "1")
		if files := len(s.stored(".parquet")); files < 16 {
			t.Errorf("%d data files are left, want the 15 that were inserted and more", files)
		}
	})
}

func TestUpkeepKeepsOneSetOfStatistics(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		s := kept(t, "keep_snapshots=3&delete_after=0&compact=off", keptTable)
		for first := 0; first < 3000; first += 1000 {
			s.exec(`INSERT INTO t SELECT i, 0 FROM` + series(first, first+999))
		}
		s.insertEach(3000, 3005)
		time.Sleep(time.Hour)
		if files := s.stored(".stats"); len(files) != 1 {
			t.Errorf("the statistics files are %q, want one", files)
		}
		if stats := sqltest.Rows(t, s, `SHOW STATS FOR t`); !strings.HasPrefix(stats[0], "id|300") {
			t.Errorf("the statistics are %q, want about 3,000 ids", stats)
		}
		s.wantNoOrphans()
	})
}

func TestUpkeepReportsAndWarns(t *testing.T) {
	sqltest.OnFakeClock(t, func(t *testing.T) {
		var log bytes.Buffer
		var mu sync.Mutex
		counts := map[string]int64{}
		connector, err := driver.NewConnector(&driver.Config{
			Location: "mem://" + uuid.NewString(), Logger: slog.New(slog.NewTextHandler(&log, nil)),
			OnStatement: func(_ context.Context, stats driver.Stats) {
				mu.Lock()
				defer mu.Unlock()
				counts[stats.Upkeep] += stats.RowsAffected
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		db := sql.OpenDB(connector)
		defer db.Close()
		s := session{T: t, Runner: db}
		s.exec(keptTable)
		s.insertEach(1, 1010)
		if warnings := strings.Count(log.String(), "icebergsql.upkeep.keep_snapshots"); warnings != 1 {
			t.Errorf("the log has %d hints, want one:\n%s", warnings, &log)
		}
		s.exec(`ALTER TABLE t SET TBLPROPERTIES ('icebergsql.upkeep.keep_snapshots' = '10')`)
		time.Sleep(time.Hour)
		mu.Lock()
		defer mu.Unlock()
		if got := fmt.Sprint(counts["compact"], counts["expire"], counts["delete"] > 1000); got != "1010 1001 true" {
			t.Errorf("upkeep reported %v", counts)
		}
	})
}
