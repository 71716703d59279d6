//go:build peers

package random

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

const (
	peersFail      verdict = "refused by both peers"
	postgresOnly   verdict = "equal to PostgreSQL, refused by DuckDB"
	duckDBWrong    verdict = "equal only with DuckDB's optimiser off"
	postgresAgrees verdict = "equal to PostgreSQL, not to DuckDB"
	bothRefuse     verdict = "refused by name here, and by DuckDB"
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
	c := &comparer{t: t, ours: connect(t), theirs: answer.StartDuckDB(t)}
	counts := map[verdict]int{}
	for seed := range seeds(t, 3000, counts) {
		if startsDataset(seed) {
			c.load(scalars.tables(seed / queriesPerDataset))
		}
		query, _ := scalars.generate(seed)
		mode := modes[seed%uint64(len(modes))]
		c.resize(query)
		result, detail := c.compare(query.String(), mode)
		counts[result]++
		if result == different {
			compare := func() (verdict, string) { return c.compare(query.String(), mode) }
			t.Errorf("seed %d, %+v\n%s", seed, mode, shrunk(query, detail, compare))
		} else if result != same && result != postgresOnly && testing.Verbose() {
			t.Logf("seed %d, %s: %.1000s", seed, result, detail)
		}
	}
	if undecided := counts[peersFail] + counts[bothRefuse] + counts[overflows]; undecided > 2+counts[same]/50 {
		t.Errorf("%d queries had no answer to compare", undecided)
	}
}

func (c *comparer) load(setup []statement) {
	c.setup, c.refereeLoaded, c.lastQuery = setup, false, ""
	for _, s := range setup {
		must(c.t, c.ours, s.ours)
		must(c.t, c.theirs, s.theirs)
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
			must(c.t, c.theirs, s.theirs)
		}
	}
	return table, err
}

func (c *comparer) askPostgres(query string) (answer.Table, error) {
	if c.referee == nil {
		conn := startPostgres(c.t)
		c.referee = &conn
	}
	if !c.refereeLoaded {
		for _, s := range c.setup {
			must(c.t, c.referee, s.theirs)
		}
		c.refereeLoaded = true
	}
	return c.referee.Query(c.t.Context(), query)
}

// resize tries to give rows to a query without any, and keeps only the first rows of a very large answer.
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
	dropFilter(query, empty)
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
	got, err := ask(c.t, c.ours, query, mode)
	if sqltest.Code(err) == string(sqlerr.NumericOutOfRange) {
		return overflows, err.Error() // DuckDB sums into 128 bits
	}
	if agreed == postgresOnly && sqltest.Code(err) == string(sqlerr.FeatureNotSupported) {
		return bothRefuse, err.Error()
	}
	if err != nil {
		return failure(err)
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
	must(c.t, c.theirs, "PRAGMA enable_optimizer")
	if err == nil && plain.Diff(got, ordered) == "" {
		return duckDBWrong, query
	}
	return different, "rows\n" + diff
}

// isOrdered reports whether the outermost query has a LIMIT, which always follows a total order.
func isOrdered(query string) bool {
	return strings.Contains(query[strings.LastIndexByte(query, ')')+1:], " LIMIT ")
}
