package random

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

var (
	first    = flag.Uint64("first", 0, "the seed of the first query")
	queries  = flag.Uint64("queries", 0, "how many queries each test runs, in place of its own number")
	duration = flag.Duration("for", 0, "run each test for so long, however many queries that takes")
	most     = flag.Int("most", 10, "stop after so many differences")
)

const queriesPerDataset = 200

// modes take turns by seed.
var modes = []tuning.Switches{
	{}, {}, {VerifyPlans: true}, {BatchSize: 3}, {BatchSize: 1}, {BatchSize: 4, ForceSpill: true},
	{RequiredRulesOnly: true, NoPruning: true},
}

// verdict is how one query came out.
type verdict string

const (
	same      verdict = "equal"
	different verdict = "different"
	overflows verdict = "out of range here"
	tooLarge  verdict = "too large to compare"
)

// seeds yields the seeds that the flags ask for, by default so many, until counts has too many differences.
func seeds(t *testing.T, count uint64, counts map[verdict]int) iter.Seq[uint64] {
	if *queries > 0 {
		count = *queries
	}
	return func(yield func(uint64) bool) {
		seed, end := *first, time.Now().Add(*duration)
		for (time.Now().Before(end) || *duration == 0 && seed < *first+count) && counts[different] < *most && yield(seed) {
			seed++
		}
		t.Logf("%d queries from seed %d: %v", seed-*first, *first, counts)
	}
}

func startsDataset(seed uint64) bool { return seed == *first || seed%queriesPerDataset == 0 }

func connect(t *testing.T) answer.Conn {
	dir := t.TempDir()
	return answer.Connect(t, sqltest.Open(t, fmt.Sprintf("mem://%x?threads=3&temp_dir=%s", dir, url.QueryEscape(dir))))
}

func must(t *testing.T, engine answer.Engine, text string) {
	if err := engine.Exec(t.Context(), text); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}

// ask runs a query here. A few join millions of rows, which is too many for tiny batches.
func ask(t *testing.T, ours answer.Conn, query string, mode tuning.Switches) (answer.Table, error) {
	within := func(patience time.Duration, mode tuning.Switches) (answer.Table, error) {
		ctx, cancel := context.WithTimeout(tuning.With(t.Context(), mode), patience)
		defer cancel()
		return ours.Query(ctx, ourSpelling(query))
	}
	table, err := within(3*time.Second, mode)
	if errors.Is(err, context.DeadlineExceeded) {
		return within(time.Minute, tuning.Switches{VerifyPlans: true})
	}
	return table, err
}

func failure(err error) (verdict, string) {
	return different, "error " + sqltest.Code(err) + "\n" + err.Error()
}

func compareRows(want, got answer.Table, kinds []kind) (verdict, string) {
	if err := errors.Join(respell(want, kinds), respell(got, kinds)); err != nil {
		return failure(err)
	}
	if diff := want.Diff(got, false); diff != "" {
		return different, "rows\n" + diff
	}
	return same, ""
}

// shrunk returns the simplest query that still differs in the same way, with its difference.
func shrunk(query *node, detail string, compare func() (verdict, string)) string {
	way, _, _ := strings.Cut(detail, "\n")
	query.shrink(func() bool {
		result, other := compare()
		if result != different || !strings.HasPrefix(other, way) {
			return false
		}
		detail = other
		return true
	})
	return fmt.Sprintf("%s\n%.3000s", query, detail)
}
