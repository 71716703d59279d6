//go:build peers

package faults

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
)

var slowServerWrites = []string{"insert", "create as", "two tables"}

func TestJavaREST(t *testing.T) {
	dir := t.TempDir()
	uri := peers.StartJavaREST(t, dir+"/catalog.db", dir)
	t.Run("Faults", func(t *testing.T) {
		testFaults(t, severalTables|views|atomicRename|history, 2, func(*testing.T) place { return place{dsn: uri, transport: http.DefaultTransport} }, slowServerWrites...)
	})
	t.Run("SharedFiles", func(t *testing.T) {
		dir := t.TempDir()
		uri := peers.StartJavaREST(t, t.TempDir()+"/catalog.db", dir)
		for name, play := range custodyStories() {
			t.Run(name, func(t *testing.T) {
				l := newLake(t, "")
				l.root = dir
				s := story{l, l.open(func(*testing.T, string) place { return place{dsn: uri + "?cache_size=0&multi_table=sequential"} }, ""), l.open(fileCatalog, "b")}
				defer s.clear()
				s.create(s.a, "t", "")
				play(s)
			})
		}
	})
	t.Run("KillsBesidePyIceberg", func(t *testing.T) {
		r := newRace(t, bank{DSN: uri, OneTable: true, Format: 2})
		appender, err := peers.PythonCommand([]peers.Name{peers.PyIceberg}, "pyiceberg_appender.py", uri, "5")
		must(t, err)
		var appended, complaints strings.Builder
		appender.Stdout, appender.Stderr = &appended, &complaints
		var wg sync.WaitGroup
		wg.Go(func() { err = appender.Run() })
		r.kill(killCount())
		r.finish()
		if wg.Wait(); err != nil {
			t.Fatalf("PyIceberg: %v\n%s", err, &complaints)
		}
		r.acknowledged[transferred] = append(r.acknowledged[transferred], strings.Fields(appended.String())...)
		r.check()
	})
}

// clear leaves the server and its storage empty for the next story.
func (s story) clear() {
	for _, namespace := range []string{`"default"`, "other"} {
		s.run(s.a, `DROP NAMESPACE %s CASCADE`, namespace)
	}
	entries, err := os.ReadDir(s.root)
	must(s, err)
	for _, entry := range entries {
		must(s, os.RemoveAll(filepath.Join(s.root, entry.Name())))
	}
}

func TestS3(t *testing.T) {
	s3 := peers.StartS3(t)
	options := url.Values{}
	for name, value := range s3.Properties() {
		options.Set(name, value)
	}
	t.Run("Kills", func(t *testing.T) {
		testKills(t, bank{DSN: "s3://" + peers.Bucket + "/bank?" + options.Encode(), OneTable: true, Format: 3})
	})
	t.Run("NessieFaults", func(t *testing.T) {
		dsn := "nessie+" + peers.StartNessie(t, s3)
		testFaults(t, severalTables|views|atomicRename, 2, func(*testing.T) place { return place{dsn: dsn, transport: http.DefaultTransport} }, slowServerWrites...)
	})
}

func TestPostgres(t *testing.T) {
	testKills(t, bank{DSN: peers.StartPostgres(t) + "?warehouse=" + t.TempDir(), Format: 3})
}
