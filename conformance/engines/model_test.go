package engines

import (
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the model test")
	seeds     = flag.Uint64("seeds", 4, "how many sequences the model test runs")
)

func TestRandomLifeAgreesWithModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		version := []int{3, 2, 3, 1}[seed%4]
		t.Run(fmt.Sprintf("seed %d version %d", seed, version), func(t *testing.T) {
			m := newModel(t, sqltest.Open(t, t.TempDir()), "life", seed, version)
			for step := range 60 {
				m.step(m.exec)
				if step%15 == 14 {
					m.checkHistory()
				}
			}
		})
	}
}

// column is an integer column. Its key stays the same through renames.
type column struct {
	key                   int
	name                  string
	initial, writeDefault string
}

// row is immutable. A cell that it lacks is older than its column.
type row struct {
	id    int
	cells map[int]string
	// written is the number of the commit that last changed the row.
	written int
}

// state is the rows of a snapshot, and the columns that it was written with.
type state struct {
	rows    []row
	columns []column
	parent  string
}

// model is what a table should hold. Besides its integer columns, the table has id, and s and d, which follow from id.
type model struct {
	t     *testing.T
	db    *sql.DB
	rand  *rand.Rand
	table string
	log   []string

	version      int
	columns      []column
	partitioning []string
	branches     map[string][]row
	tags         []string
	snapshots    map[string]state
	heads        map[string]string
	// counter makes ids, names and commit numbers.
	counter int

	// hasLineage is set for a table that has had version 3 from the start.
	hasLineage      bool
	rowIDs          map[int]string
	sequenceNumbers map[int]string
}

const null = "NULL"

func newModel(t *testing.T, db *sql.DB, name string, seed uint64, version int) *model {
	m := &model{
		t: t, db: db, rand: rand.New(rand.NewPCG(seed, 0)), table: "db." + name, version: version, hasLineage: version == 3, counter: 1,
		columns: []column{{1, "k", null, null}}, branches: map[string][]row{"main": nil},
		snapshots: map[string]state{}, heads: map[string]string{}, rowIDs: map[int]string{}, sequenceNumbers: map[int]string{},
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("after:\n" + strings.Join(m.log, ";\n"))
		}
	})
	m.exec(fmt.Sprintf(`CREATE NAMESPACE IF NOT EXISTS db; CREATE TABLE %s (id bigint, s string, d date, k int)
		TBLPROPERTIES ('format-version'='%d', 'commit.manifest.min-count-to-merge'='3')`, m.table, version))
	m.commit(m.exec, "main", m.insert)
	return m
}

func (m *model) exec(statement string) {
	m.t.Helper()
	m.log = append(m.log, statement)
	sqltest.Exec(m.t, m.db, statement)
}

func (m *model) query(format string, args ...any) []string {
	m.t.Helper()
	return sqltest.Rows(m.t, m.db, fmt.Sprintf(format, args...))
}

func (m *model) next() int {
	m.counter++
	return m.counter
}

func pick[T any](m *model, items ...T) T { return items[m.rand.IntN(len(items))] }

func (m *model) target(branch string) string {
	if branch == "main" {
		return m.table
	}
	return m.table + ".branch_" + branch
}

func (r row) cell(c column) string {
	if value, ok := r.cells[c.key]; ok {
		return value
	}
	return c.initial
}

func names(columns []column) string {
	var list []string
	for _, c := range columns {
		list = append(list, c.name)
	}
	return strings.Join(list, ", ")
}

// selectRows is a query that other engines understand too.
func (m *model) selectRows(from string, columns []column, lineage bool) string {
	list := "id, s, CAST(d AS string), " + names(columns)
	if lineage {
		list += ", _row_id, _last_updated_sequence_number"
	}
	return "SELECT " + list + " FROM " + from + " ORDER BY id"
}

func text(id int) string { return []string{"ant", "ape", "bee", "élan"}[id%4] }
func date(id int) string { return []string{"1969-12-31", "1970-01-01", "2024-02-29"}[id%3] }

// check compares what a table reference gives with rows, with and without a filter.
func (m *model) check(from string, rows []row, columns []column) {
	m.t.Helper()
	got := m.query("%s", m.selectRows(from, columns, m.hasLineage))
	var want []string
	for i, r := range rows {
		cells := []string{strconv.Itoa(r.id), text(r.id), date(r.id)}
		for _, c := range columns {
			cells = append(cells, r.cell(c))
		}
		if m.hasLineage && i < len(got) {
			cells = append(cells, m.rowID(r, strings.Split(got[i], "|")[len(cells)]), m.sequenceNumbers[r.written])
		}
		want = append(want, strings.Join(cells, "|"))
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s:\n got %q\nwant %q", from, got, want)
	}
	condition, matches := m.condition(columns)
	count := len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !matches(r) }))
	if got := m.query("SELECT count(*) FROM %s WHERE %s", from, condition)[0]; got != strconv.Itoa(count) {
		m.t.Fatalf("%s: %s rows have %s, want %d", from, got, condition, count)
	}
}

// rowID returns the id that a row had when it was first seen, which no other row may have.
func (m *model) rowID(r row, seen string) string {
	if _, known := m.rowIDs[r.id]; !known && seen != null && !slices.Contains(slices.Collect(maps.Values(m.rowIDs)), seen) {
		m.rowIDs[r.id] = seen
	}
	return m.rowIDs[r.id]
}

// observe checks a branch after a step, and remembers its snapshot.
func (m *model) observe(branch string, commit int) {
	m.t.Helper()
	head := m.query("SELECT r.snapshot_id, s.parent_id FROM %[1]s.refs r JOIN %[1]s.snapshots s ON r.snapshot_id = s.snapshot_id WHERE name = '%s'", m.table, branch)
	id, parent, _ := strings.Cut(head[0], "|")
	if _, known := m.snapshots[id]; !known {
		if parent != m.heads[branch] && len(m.snapshots) > 0 {
			m.t.Fatalf("one step took %s from snapshot %s to a child of %s", branch, m.heads[branch], parent)
		}
		m.snapshots[id] = state{m.branches[branch], m.columns, parent}
		m.sequenceNumbers[commit] = m.query("SELECT sequence_number FROM iceberg_snapshots('%s') WHERE snapshot_id = %s", m.table, id)[0]
	}
	m.heads[branch] = id
	m.check(m.target(branch), m.branches[branch], m.columns)
}

func (m *model) checkHistory() {
	for _, id := range m.query("SELECT snapshot_id FROM %s.snapshots", m.table) {
		s, known := m.snapshots[id]
		if !known {
			m.t.Fatalf("snapshot %s was never the result of a step", id)
		}
		m.check(m.table+" FOR VERSION AS OF "+id, s.rows, s.columns)
	}
	for _, tag := range m.tags {
		s := m.snapshots[m.heads[tag]]
		m.check(m.table+" FOR VERSION AS OF '"+tag+"'", s.rows, s.columns)
	}
	for _, branch := range slices.Sorted(maps.Keys(m.branches)) {
		m.check(m.target(branch), m.branches[branch], m.columns)
	}
}
