//go:build peers

package engines

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// peer is the one process of peer.py that serves every test, since Spark takes long to start.
var peer struct {
	warehouse string
	process   *exec.Cmd
	requests  io.WriteCloser
	replies   *json.Decoder
	log       bytes.Buffer
}

func TestMain(m *testing.M) {
	if err := startPeer(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
	peer.requests.Close()
	if err := peer.process.Wait(); err != nil {
		fmt.Fprintf(os.Stderr, "peer.py: %v\n%s", err, &peer.log)
	}
	os.RemoveAll(peer.warehouse)
}

func startPeer() (err error) {
	if peer.warehouse, err = os.MkdirTemp("", "warehouse"); err != nil {
		return err
	}
	if peer.process, err = peers.PythonCommand([]peers.Name{peers.Spark, peers.PyIceberg}, "peer.py", peer.warehouse); err != nil {
		return err
	}
	if peer.requests, err = peer.process.StdinPipe(); err != nil {
		return err
	}
	replies, err := peer.process.StdoutPipe()
	if err != nil {
		return err
	}
	peer.replies, peer.process.Stderr = json.NewDecoder(replies), &peer.log
	return peer.process.Start()
}

// openShared opens the warehouse that the other engines see.
func openShared(t *testing.T) *sql.DB {
	db := sqltest.Open(t, peer.warehouse)
	sqltest.Exec(t, db, "CREATE NAMESPACE IF NOT EXISTS db")
	return db
}

type request struct {
	Action   string   `json:"action"`
	SQL      string   `json:"sql,omitempty"`
	Table    string   `json:"table,omitempty"`
	Snapshot string   `json:"snapshot,omitempty"`
	Filters  []filter `json:"filters,omitempty"`
}

// filter is an expression as the REST specification writes it.
type filter struct {
	Type  string          `json:"type"`
	Term  string          `json:"term"`
	Value json.RawMessage `json:"value,omitempty"`
}

func ask(t *testing.T, r request) []string {
	t.Helper()
	rows, complaint := tryAsking(t, r)
	if complaint != "" {
		t.Fatalf("%s %s%s: %s", r.Action, r.SQL, r.Table, complaint)
	}
	return rows
}

// tryAsking returns the engine's error instead of failing on it.
func tryAsking(t *testing.T, r request) (rows []string, complaint string) {
	t.Helper()
	var reply struct {
		Rows  []string
		Error string
	}
	err := json.NewEncoder(peer.requests).Encode(r)
	if err == nil {
		err = peer.replies.Decode(&reply)
	}
	if err != nil {
		t.Fatalf("%s %s%s: %v", r.Action, r.SQL, r.Table, err)
	}
	return reply.Rows, reply.Error
}

func wantAnswer(t *testing.T, r request, want ...string) {
	t.Helper()
	if got := ask(t, r); !slices.Equal(got, want) {
		t.Errorf("%s %s%s:\n got %q\nwant %q", r.Action, r.SQL, r.Table, got, want)
	}
}

func spark(statement string) request { return request{Action: "spark_sql", SQL: statement} }
