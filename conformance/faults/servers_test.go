//go:build peers

package faults

import (
	"net/http"
	"net/url"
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
