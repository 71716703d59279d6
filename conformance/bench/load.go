package main

import (
	"database/sql"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/driver"
)

func init() { register("load", loadSuite) }

//go:embed load.py
var loadScript string

const eventColumns = `(id bigint, ts timestamp, user_id bigint, product_id int, kind string, url string, quantity int, price double)`

// loader appends the events, which it holds in memory as Arrow, to a new table in an empty warehouse.
type loader struct {
	name string
	load func(warehouse string) (reply, error)

	best  timing
	bytes int64 // of its Parquet files
}

func loadSuite(b *bench) error {
	dir, err := b.events()
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	records, err := b.readArrow(dir, "SELECT * FROM events")
	if err != nil {
		return err
	}
	ours := func(name, clauses string) *loader {
		return &loader{name: name, load: func(warehouse string) (reply, error) { return b.appendArrow(warehouse, clauses, records) }}
	}
	plain, unsketched := ours("unsorted", ""), ours("without sketches", "TBLPROPERTIES ('icebergsql.statistics.enabled'='false')")
	sorted, inOrder := ours("sorted", "SORTED BY (user_id)"), ours("in order", "SORTED BY (ts)")
	source := filepath.Join(dir, "default", "events")
	python, err := b.openPyIcebergLoader(source)
	if err != nil {
		return err
	}
	defer python.close()
	icebergGo, err := b.openIcebergGo()
	if err != nil {
		return err
	}
	defer icebergGo.close()
	if _, err := icebergGo.do(request{SQL: "hold", Args: []any{source}}); err != nil {
		return err
	}
	others := []*loader{peerLoader(python), peerLoader(icebergGo)}
	for range b.runs {
		for _, l := range append([]*loader{plain, unsketched, sorted, inOrder}, others...) {
			if err := b.runLoader(l); err != nil {
				return fmt.Errorf("%s: %w", l.name, err)
			}
		}
	}
	reportAgainst := func(work string, l, peer *loader, goal float64) {
		if l.bytes > 0 && peer.bytes > 0 {
			b.report(work, l.best, peer.name, peer.best, goal)
		}
	}
	for _, peer := range others {
		if reportAgainst("bulk load of 6 million rows", plain, peer, 1); plain.bytes > 0 && peer.bytes > 0 {
			b.reportFigure(fmt.Sprintf("its %s of files, against %s's", megabytes(plain.bytes), peer.name), float64(plain.bytes)/float64(peer.bytes), 1.05)
		}
	}
	reportAgainst("with distinct-count sketches", plain, unsketched, 1.1)
	reportAgainst("sorted by a random key", sorted, plain, 1.25)
	reportAgainst("sorted by a key that ascends already", inOrder, plain, 1.25)
	return nil
}

func (b *bench) openPyIcebergLoader(table string) (*session, error) {
	process, err := peers.PythonCommand([]peers.Name{peers.PyIceberg}, "-c", loadScript, filepath.Join(table, "data"), fmt.Sprint(threads))
	if err != nil {
		return nil, err
	}
	return start("PyIceberg", process)
}

func peerLoader(s *session) *loader {
	return &loader{name: s.name, load: func(warehouse string) (reply, error) { return s.do(request{SQL: "load", Args: []any{warehouse}}) }}
}

func (b *bench) runLoader(l *loader) error {
	if !b.only.MatchString(l.name) {
		return nil
	}
	warehouse, err := os.MkdirTemp(b.dir, "load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(warehouse)
	result, err := l.load(warehouse)
	if err != nil {
		return err
	}
	l.best, l.bytes = l.best.improved(result), 0
	return filepath.WalkDir(warehouse, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".parquet") {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			l.bytes += info.Size()
		}
		return err
	})
}

// withArrow runs a script, and then work, on a connection of this process.
func (b *bench) withArrow(dsn, script string, work func(driver.ArrowConn) error) error {
	db, err := sql.Open("iceberg", fmt.Sprintf("%s?threads=%d", dsn, threads))
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(b.ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(b.ctx, script); err != nil {
		return err
	}
	return conn.Raw(func(raw any) error { return work(raw.(driver.ArrowConn)) })
}

func (b *bench) readArrow(dsn, query string) (records []arrow.RecordBatch, err error) {
	err = b.withArrow(dsn, "SELECT 1", func(conn driver.ArrowConn) error {
		reader, err := conn.QueryArrow(b.ctx, query)
		if err != nil {
			return err
		}
		defer reader.Release()
		for reader.Next() {
			reader.RecordBatch().Retain()
			records = append(records, reader.RecordBatch())
		}
		return reader.Err()
	})
	return records, err
}

func (b *bench) appendArrow(warehouse, clauses string, records []arrow.RecordBatch) (result reply, err error) {
	reader, err := array.NewRecordReader(records[0].Schema(), records)
	if err != nil {
		return result, err
	}
	defer reader.Release()
	runtime.GC()
	if b.profile != "" {
		profile, err := os.Create(b.profile)
		if err != nil {
			return result, err
		}
		defer profile.Close()
		if err := pprof.StartCPUProfile(profile); err != nil {
			return result, err
		}
		defer pprof.StopCPUProfile()
	}
	err = b.withArrow(warehouse, "CREATE TABLE events "+eventColumns+clauses, func(conn driver.ArrowConn) error {
		began, cpuBefore := time.Now(), cpuTime()
		rows, err := conn.AppendArrow(b.ctx, "events", reader)
		result = reply{Seconds: time.Since(began).Seconds(), CPUSeconds: (cpuTime() - cpuBefore).Seconds()}
		if err == nil && rows != 6_000_000 {
			err = fmt.Errorf("%d rows were appended", rows)
		}
		return err
	})
	return result, err
}
