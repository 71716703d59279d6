package main

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

func init() { register("commits", commitsSuite) }

const insertOneRow = "INSERT INTO t VALUES (?, 'a note')"

func commitsSuite(b *bench) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(b.dir, "commits")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := b.concurrentInserts(dir); err != nil {
		return err
	}
	return b.longHistory(dir)
}

func openWithEmptyTable(dir string) (*sql.DB, error) {
	db, err := sql.Open("iceberg", dir)
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec("CREATE TABLE t (id bigint, note string)"); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// concurrentInserts compares the time that the same number of single-row commits take.
func (b *bench) concurrentInserts(dir string) error {
	const goroutines, each = 32, 20
	peer, err := b.openIcebergGo()
	if err != nil {
		return err
	}
	defer peer.close()
	var ours, theirs timing
	for run := range b.runs {
		elapsed, err := insertConcurrently(filepath.Join(dir, fmt.Sprint("ours", run)), goroutines, each)
		if err != nil {
			return err
		}
		peerDir, err := os.MkdirTemp(dir, "peer")
		if err != nil {
			return err
		}
		answer, err := peer.do(request{SQL: "append", Args: []any{peerDir, goroutines * each}})
		if err != nil {
			return err
		}
		ours, theirs = ours.improved(reply{Seconds: elapsed.Seconds()}), theirs.improved(answer)
	}
	b.report(fmt.Sprintf("%d single-row INSERTs from %d goroutines", goroutines*each, goroutines), ours, peer.name, theirs, 1.0/20)
	return nil
}

func insertConcurrently(dir string, goroutines, each int) (time.Duration, error) {
	db, err := openWithEmptyTable(dir)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	db.SetMaxIdleConns(goroutines)
	var group errgroup.Group
	began := time.Now()
	for g := range goroutines {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				_, err = db.Exec(insertOneRow, g*each+i)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	elapsed := time.Since(began)
	var rows, distinct int
	if err = db.QueryRow("SELECT count(*), count(DISTINCT id) FROM t").Scan(&rows, &distinct); err == nil && (rows != goroutines*each || distinct != rows) {
		err = fmt.Errorf("%d INSERTs left %d rows, %d of them distinct", goroutines*each, rows, distinct)
	}
	return elapsed, err
}

// longHistory compares the commits around the 2,000th with those around the
// 20th. It takes means over 32, so that each includes the merging of manifests.
func (b *bench) longHistory(dir string) error {
	const early, late, window = 20, 2000, 16
	dir = filepath.Join(dir, "history")
	db, err := openWithEmptyTable(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	var elapsed []time.Duration
	sizes := map[int]int64{}
	for n := 1; n <= late+window; n++ {
		began := time.Now()
		if _, err := db.Exec(insertOneRow, n); err != nil {
			return err
		}
		if elapsed = append(elapsed, time.Since(began)); slices.Contains([]int{late / 2, late}, n) {
			if sizes[n], err = sizeOfFiles(filepath.Join(dir, "default", "t", "metadata")); err != nil {
				return err
			}
		}
	}
	around := func(n int) (mean timing) {
		for _, d := range elapsed[n-window : n+window] {
			mean.wall += d / (2 * window)
		}
		return mean
	}
	b.report("the 2,000th single-row commit", around(late), "our 20th", around(early), 3)
	// Linear growth gives 2, and quadratic growth 4.
	b.reportFigure("metadata on disk after 2,000 commits, over that after 1,000", float64(sizes[late])/float64(sizes[late/2]), 2.5)
	return nil
}

func sizeOfFiles(dir string) (size int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var info fs.FileInfo
		if info, err = entry.Info(); err != nil {
			break
		}
		size += info.Size()
	}
	return size, err
}
