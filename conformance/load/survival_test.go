package load_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var timeout = flag.Duration("statement_timeout", 2*time.Second, "of BenchmarkSurvival; with 0 it leaves out the slow statements")

const (
	// trialVariable holds a trial, in the environment of the child process that is to run it.
	trialVariable = "ICEBERG_SURVIVAL_TRIAL"

	mostResident = 512e6
	grace        = time.Second
)

// trial is a hazard on its way to a child process.
type trial struct {
	DSN, SQL string
	Timeout  time.Duration
	AtOnce   int
}

// outcome is what the child process reports.
type outcome struct {
	Codes    []string // of each statement; "rows" for one that succeeded
	Errors   []string
	Wall     time.Duration
	Resident float64 // bytes at the peak, or zero where /proc does not say
}

func TestMain(m *testing.M) {
	if os.Getenv(trialVariable) == "" {
		os.Exit(m.Run())
	}
	if err := runTrial(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTrial() error {
	var t trial
	if err := json.Unmarshal([]byte(os.Getenv(trialVariable)), &t); err != nil {
		return err
	}
	db, err := sql.Open("iceberg", t.DSN)
	if err != nil {
		return err
	}
	defer db.Close()
	go endIfRunaway()
	result := outcome{Codes: make([]string, t.AtOnce), Errors: make([]string, t.AtOnce)}
	var group sync.WaitGroup
	began := time.Now()
	for i := range t.AtOnce {
		group.Go(func() {
			result.Codes[i] = "rows"
			if err := readAll(context.Background(), db, t.Timeout, t.SQL); err != nil {
				result.Codes[i], result.Errors[i] = sqltest.Code(err), err.Error()
			}
		})
	}
	group.Wait()
	result.Wall, result.Resident = time.Since(began), peakResident()
	return json.NewEncoder(os.Stdout).Encode(result)
}

// endIfRunaway spares the machine a case that has gone wrong.
func endIfRunaway() {
	for peakResident() < 4*mostResident {
		time.Sleep(50 * time.Millisecond)
	}
	fmt.Fprintf(os.Stderr, "stopped at %.0f MB\n", peakResident()/1e6)
	os.Exit(1)
}

// readAll converts every row to Go values, and keeps none.
func readAll(ctx context.Context, db *sql.DB, timeout time.Duration, statement string) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, fmt.Sprintf("SET statement_timeout = %d", timeout.Milliseconds())); err != nil {
		return err
	}
	rows, err := conn.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return rows.Err()
}

// peakResident does not ask getrusage, which would count what the parent held when it forked.
func peakResident() (bytes float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &bytes)
	return bytes * 1024
}

// BenchmarkSurvival runs each hazard in a process of its own, with a memory_limit of 256 MB. One that
// takes over 512 MB, ends more than a second late, or ends with an unexpected error, fails.
func BenchmarkSurvival(b *testing.B) {
	dir := b.TempDir()
	warehouse := filepath.Join(dir, "warehouse")
	createHazardTables(b, sqltest.Open(b, warehouse), dir)
	dsn := warehouse + "?" + url.Values{"memory_limit": {"256MB"}, "temp_dir": {dir}}.Encode()
	for _, h := range hazards {
		// Without a deadline, statements that all wait for memory pass the limit in turn, as the manual says.
		if *timeout == 0 && (strings.HasPrefix(h.name, "slow/") || h.atOnce > 0 && !h.completes) {
			continue
		}
		b.Run(h.name, func(b *testing.B) {
			for b.Loop() {
				statement := strings.ReplaceAll(h.sql, "@dir", dir)
				measure(b, trial{DSN: dsn, SQL: statement, Timeout: *timeout, AtOnce: max(h.atOnce, 1)}, h.completes)
			}
		})
	}
}

func measure(b *testing.B, t trial, completes bool) {
	encoded, err := json.Marshal(t)
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.Context(), cmp.Or(10*t.Timeout, 10*time.Minute))
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0])
	child.Env = append(os.Environ(), trialVariable+"="+string(encoded))
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGQUIT) } // it then says where it is
	output, err := child.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		b.Fatalf("%v: %s", err, exit.Stderr)
	}
	var result outcome
	if err := cmp.Or(err, json.Unmarshal(output, &result)); err != nil {
		b.Fatal(err)
	}
	cpu := child.ProcessState.UserTime() + child.ProcessState.SystemTime()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(result.Resident/1e6, "peak-MB")
	b.ReportMetric(cpu.Seconds(), "cpu-s")
	b.ReportMetric(result.Wall.Seconds(), "wall-s")
	accepted := []string{"rows"}
	if t.Timeout > 0 {
		accepted = append(accepted, "57014")
	}
	if !completes {
		accepted = append(accepted, "53200", "54000", "54001")
	}
	endings := map[string]float64{}
	for i, code := range result.Codes {
		endings[code]++
		if !slices.Contains(accepted, code) {
			b.Errorf("%s: %s", code, result.Errors[i])
		}
	}
	for code, count := range endings {
		b.ReportMetric(count, "ended-"+code)
	}
	if result.Resident > mostResident || t.Timeout > 0 && result.Wall > t.Timeout+grace {
		b.Errorf("it took %.0f MB, %.2f s of CPU and %.2f s, and ended with %v",
			result.Resident/1e6, cpu.Seconds(), result.Wall.Seconds(), result.Codes)
	}
}
