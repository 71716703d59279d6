package main

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/conformance/internal/service"
)

func init() {
	register("service", func(b *bench) error { return withScratch(b, b.serviceBesidePeers) })
	register("service-large", func(b *bench) error { return withScratch(b, b.serviceOnALargeTable) })
	register("service-long", func(b *bench) error { return withScratch(b, b.longTransactions) })
	register("service-s3", func(b *bench) error { return withScratch(b, b.serviceOnS3) })
}

const serviceRows = 20_000

// serviceWork is a phase of the service. The phases run in order on one table, so the reads come after all the writes.
type serviceWork struct {
	name          string
	workers, each int
	step          func(*service.Users) service.Step
	// goal is the most that our time may be of SQLite's.
	goal float64
}

const roundsPhase = 2

var servicePhases = []serviceWork{
	{"single INSERTs from 32 goroutines", 32, 300, func(u *service.Users) service.Step { return u.Insert }, 2},
	{"transactions of two UPDATEs from 16 goroutines", 16, 300, func(u *service.Users) service.Step { return u.UpdateTwo }, 5},
	{"rounds of INSERT, UPDATE and SELECT", 1, 5000, func(u *service.Users) service.Step { return u.Round }, 0},
	{"one row by key", 1, 20_000, func(u *service.Users) service.Step { return u.Read }, 8},
}

func withScratch(b *bench, run func(*scratch) error) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	return inScratch(b.dir, run)
}

// serve runs every phase, at one part in shrink of its length, and checks the table afterwards.
func (b *bench) serve(driver, dsn string, rows int64, shrink int) ([]service.Timings, error) {
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxIdleConns(32)
	if driver == "sqlite" {
		db.SetMaxOpenConns(1) // it has one writer, and its own waiting for that is slower than the pool's
	}
	users, err := service.Load(b.ctx, db, rows, driver == "sqlite")
	if err != nil {
		return nil, err
	}
	var all []service.Timings
	for _, phase := range servicePhases {
		timings, err := service.Run(b.ctx, phase.workers, phase.each/shrink, phase.step(users))
		if err != nil {
			return nil, fmt.Errorf("%s on %s: %w", phase.name, driver, err)
		}
		all = append(all, timings)
	}
	return all, users.Check(b.ctx)
}

func describe(t service.Timings) string {
	return fmt.Sprintf("%.0f/s, median %.3g ms, 99%% %.3g ms", t.PerSecond(), t.Percentile(0.5).Seconds()*1000, t.Percentile(0.99).Seconds()*1000)
}

func (b *bench) reportRates(work string, ours service.Timings, peerName string, peer service.Timings, goal float64) {
	ratio := peer.PerSecond() / ours.PerSecond()
	fmt.Printf("| %s | %s | %s | %s | %.3g | %s | | | |\n", work, describe(ours), peerName, describe(peer), ratio, b.verdict(ratio, goal))
}

func (b *bench) serviceBesidePeers(s *scratch) error {
	warehouse := s.TempDir()
	ours, err := b.serve("iceberg", warehouse+"?"+service.Options, serviceRows, 1)
	if err != nil {
		return err
	}
	const durably = "?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	sqlite, err := b.serve("sqlite", filepath.Join(s.TempDir(), "service.db")+durably, serviceRows, 1)
	if err != nil {
		return err
	}
	postgres, err := b.serve("pgx", peers.StartPostgres(s, "fsync=on"), serviceRows, 1)
	if err != nil {
		return err
	}
	for i, phase := range servicePhases {
		b.reportRates(phase.name, ours[i], "SQLite", sqlite[i], phase.goal)
		b.reportRates("", ours[i], "PostgreSQL", postgres[i], 0)
	}
	b.reportFigure("the last hundred rounds over the first", ours[roundsPhase].Ageing(100), 1.5)
	_, bytes := service.DiskUse(warehouse)
	b.reportFigure("megabytes on disk afterwards", float64(bytes)/1e6, 50)
	return nil
}

func (b *bench) serviceOnALargeTable(s *scratch) error {
	const shrink = 5
	small, err := b.serve("iceberg", s.TempDir()+"?"+service.Options, serviceRows, shrink)
	if err != nil {
		return err
	}
	large, err := b.serve("iceberg", s.TempDir()+"?cache_size=1GB&"+service.Options, 10_000_000, shrink)
	if err != nil {
		return err
	}
	for i, phase := range servicePhases {
		b.reportRates(phase.name+", on 10 million rows", large[i], "ours on 20,000", small[i], 3)
	}
	return nil
}

func (b *bench) longTransactions(s *scratch) error {
	const short, long, tries = 200, 2000, 3
	best := map[int]time.Duration{short: time.Hour, long: time.Hour}
	var files int
	for range tries {
		for _, rounds := range []int{short, long} {
			elapsed, written, err := b.longTransaction(s.TempDir(), rounds)
			if err != nil {
				return err
			}
			best[rounds], files = min(best[rounds], elapsed), written
		}
	}
	b.reportFigure(fmt.Sprintf("2,000 rounds in one transaction (%v) over 200", best[long].Round(time.Millisecond)), best[long].Seconds()/best[short].Seconds(), 15)
	b.reportFigure("files that they leave", float64(files), 0)
	return nil
}

func (b *bench) longTransaction(warehouse string, rounds int) (elapsed time.Duration, files int, err error) {
	db, err := sql.Open("iceberg", warehouse)
	if err != nil {
		return 0, 0, err
	}
	defer db.Close()
	users, err := service.Load(b.ctx, db, serviceRows, false)
	if err != nil {
		return 0, 0, err
	}
	before, _ := service.DiskUse(warehouse)
	began := time.Now()
	if err := users.RoundsInATransaction(b.ctx, rounds); err != nil {
		return 0, 0, err
	}
	elapsed = time.Since(began)
	after, _ := service.DiskUse(warehouse)
	return elapsed, after - before, users.Check(b.ctx)
}

func (b *bench) serviceOnS3(s *scratch) error {
	const shrink = 20
	local, err := b.serve("iceberg", s.TempDir()+"?"+service.Options, serviceRows, shrink)
	if err != nil {
		return err
	}
	s3, storage := peers.StartS3(s), url.Values{}
	for name, value := range s3.Properties() {
		storage.Set(name, value)
	}
	options := storage.Encode() + "&" + service.Options
	for _, catalog := range [][2]string{
		{"its own REST catalog", s3.Catalog + "?format_version=2&authorization_type=sigv4&signing_name=s3&prefix=" + peers.TableBucket +
			"&warehouse=s3://" + peers.TableBucket + "/&" + options},
		{"the SQL catalog", peers.StartPostgres(s, "fsync=on") + "?warehouse=s3://" + peers.Bucket + "/sql&" + options},
	} {
		remote, err := b.serve("iceberg", catalog[1], serviceRows, shrink)
		if err != nil {
			return fmt.Errorf("%s: %w", catalog[0], err)
		}
		for i, phase := range servicePhases {
			b.reportRates(phase.name+", on SeaweedFS with "+catalog[0], remote[i], "ours on a directory", local[i], 0)
		}
	}
	return nil
}
