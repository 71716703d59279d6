//go:build peers

package random

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
	_ "github.com/jackc/pgx/v5/stdlib"
)

var (
	first   = flag.Uint64("first", 0, "the seed of the first query")
	queries = flag.Uint64("queries", 3000, "how many queries to compare")
	most    = flag.Int("most", 10, "stop after so many differences")
)

const queriesPerDataset = 200

// modes take turns by seed.
var modes = []tuning.Switches{
	{}, {}, {}, {BatchSize: 3}, {BatchSize: 1}, {BatchSize: 4, ForceSpill: true}, {RequiredRulesOnly: true, NoPruning: true},
}

// verdict is how one query came out.
type verdict string

const (
	same           verdict = "equal"
	different      verdict = "different"
	peersFail      verdict = "refused by both peers"
	postgresOnly   verdict = "equal to PostgreSQL, refused by DuckDB"
	duckDBWrong    verdict = "equal only with DuckDB's optimiser off"
	postgresAgrees verdict = "equal to PostgreSQL, not to DuckDB"
	bothRefuse     verdict = "refused by name here, and by DuckDB"
	overflows      verdict = "out of range here" // DuckDB sums into 128 bits
)

type comparer struct {
	t      *testing.T
	ours   answer.Conn
	theirs *answer.DuckDB
	setup  []statement

	// referee is a PostgreSQL, started and loaded when the other two first disagree.
	referee       *answer.Conn
	refereeLoaded bool

	lastQuery  string // with DuckDB's answer to it
	lastAnswer answer.Table
	lastError  error
}

func TestAgreesWithDuckDB(t *testing.T) {
	db := sqltest.Open(t, "mem://random?threads=3&temp_dir="+url.QueryEscape(t.TempDir()))
	c := &comparer{t: t, ours: answer.Connect(t, db), theirs: answer.StartDuckDB(t)}
	counts := map[verdict]int{}
	for seed := *first; seed < *first+*queries && counts[different] < *most; seed++ {
		if seed == *first || seed%queriesPerDataset == 0 {
			c.load(tables(seed / queriesPerDataset))
		}
		query, mode := generate(seed), modes[seed%uint64(len(modes))]
		c.resize(query)
		result, detail := c.compare(query.String(), mode)
		counts[result]++
		if result == different {
			t.Errorf("seed %d, %+v\n%s", seed, mode, c.shrunk(query, mode, detail))
		} else if result != same && result != postgresOnly && testing.Verbose() {
			t.Logf("seed %d, %s: %.1000s", seed, result, detail)
		}
	}
	t.Log(counts)
	if undecided := counts[peersFail] + counts[bothRefuse] + counts[overflows]; undecided > 2+counts[same]/50 {
		t.Errorf("%d queries had no answer to compare", undecided)
	}
}

func (c *comparer) load(setup []statement) {
	c.setup, c.refereeLoaded, c.lastQuery = setup, false, ""
	for _, s := range setup {
		c.must(c.ours, s.ours)
		c.must(c.theirs, s.theirs)
	}
}

func (c *comparer) must(engine answer.Engine, text string) {
	if err := engine.Exec(c.t.Context(), text); err != nil {
		c.t.Fatalf("%s: %v", text, err)
	}
}

// askDuckDB runs a query, and replaces a DuckDB that it brought down.
func (c *comparer) askDuckDB(query string) (answer.Table, error) {
	if query == c.lastQuery {
		return c.lastAnswer, c.lastError
	}
	table, err := c.theirs.Query(c.t.Context(), query)
	c.lastQuery, c.lastAnswer, c.lastError = query, table, err
	if errors.Is(err, answer.ErrCrashed) {
		c.theirs = answer.StartDuckDB(c.t)
		for _, s := range c.setup {
			c.must(c.theirs, s.theirs)
		}
	}
	return table, err
}

func (c *comparer) askOurs(query string, mode tuning.Switches, patience time.Duration) (answer.Table, error) {
	ctx, cancel := context.WithTimeout(tuning.With(c.t.Context(), mode), patience)
	defer cancel()
	return c.ours.Query(ctx, query)
}

func (c *comparer) askPostgres(query string) (answer.Table, error) {
	if c.referee == nil {
		db, err := sql.Open("pgx", peers.StartPostgres(c.t))
		if err != nil {
			c.t.Fatal(err)
		}
		c.t.Cleanup(func() { db.Close() })
		conn := answer.Connect(c.t, db)
		c.referee = &conn
		c.must(c.referee, "SET jit = off; SET statement_timeout = '5s'")
	}
	if !c.refereeLoaded {
		for _, s := range c.setup {
			c.must(c.referee, s.theirs)
		}
		c.refereeLoaded = true
	}
	return c.referee.Query(c.t.Context(), query)
}

// resize drops a filter from a query without rows if that gives it some, since an empty answer shows
// little, and keeps only the first rows of a very large answer.
func (c *comparer) resize(query *node) {
	empty := func() bool {
		table, err := c.askDuckDB(query.String())
		if errors.Is(err, answer.ErrTooManyRows) {
			whole, keys := *query, "1"
			for i := range table.Names[1:] {
				keys += fmt.Sprint(", ", i+2)
			}
			*query = *piece("SELECT * FROM (%s) large ORDER BY "+keys+" LIMIT 1000", &whole)
		}
		return err == nil && len(table.Rows) == 0
	}
	if !empty() {
		return
	}
	for part := range query.all() {
		if before := *part; part.optional && (part.format == " WHERE %s" || part.format == " HAVING %s") {
			if *part = *word(""); !empty() {
				return
			}
			*part = before
		}
	}
}

func (c *comparer) compare(query string, mode tuning.Switches) (verdict, string) {
	want, err := c.askDuckDB(query)
	agreed := same
	if err != nil {
		refusal := err.Error()
		if want, err = c.askPostgres(query); err != nil {
			return peersFail, refusal
		}
		agreed = postgresOnly
	}
	got, err := c.askOurs(query, mode, 3*time.Second)
	if errors.Is(err, context.DeadlineExceeded) {
		// A few queries join millions of rows, which is too many for tiny batches.
		got, err = c.askOurs(query, tuning.Switches{}, time.Minute)
	}
	if sqltest.Code(err) == string(sqlerr.NumericOutOfRange) {
		return overflows, err.Error()
	}
	if agreed == postgresOnly && sqltest.Code(err) == string(sqlerr.FeatureNotSupported) {
		return bothRefuse, err.Error()
	}
	if err != nil {
		return different, "error " + sqltest.Code(err) + "\n" + err.Error()
	}
	ordered := isOrdered(query)
	diff := want.Diff(got, ordered)
	if diff == "" {
		return agreed, ""
	}
	if third, err := c.askPostgres(query); err == nil && third.Diff(got, ordered) == "" {
		return postgresAgrees, query
	}
	plain, err := c.askDuckDB("PRAGMA disable_optimizer; " + query)
	c.must(c.theirs, "PRAGMA enable_optimizer")
	if err == nil && plain.Diff(got, ordered) == "" {
		return duckDBWrong, query
	}
	return different, "rows\n" + diff
}

// isOrdered reports whether the outermost query has a LIMIT, which always follows a total order.
func isOrdered(query string) bool {
	return strings.Contains(query[strings.LastIndexByte(query, ')')+1:], " LIMIT ")
}

// shrunk returns the simplest query that still differs in the same way, with its difference.
func (c *comparer) shrunk(query *node, mode tuning.Switches, detail string) string {
	way, _, _ := strings.Cut(detail, "\n")
	query.shrink(func() bool {
		result, other := c.compare(query.String(), mode)
		if result != different || !strings.HasPrefix(other, way) {
			return false
		}
		detail = other
		return true
	})
	return fmt.Sprintf("%s\n%.600s", query, detail)
}
