package faults

import (
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var modelDuration = flag.Duration("duration", 0, "how long the model test goes on to further seeds")

// column is a top-level column or a field of the struct s. It holds integers.
type column struct {
	id       int
	name     string
	inStruct bool
}

func (c column) path() string {
	if c.inStruct {
		return "s." + c.name
	}
	return c.name
}

// row has an id from which its secret, list and map follow, and values by column id. A missing value is NULL.
type row struct {
	id     int
	values map[int]int
}

func (r row) secret() string { return fmt.Sprintf("secret%05d!", r.id) }

// state is what a table, or one of its snapshots, holds. It is never changed in place.
type state struct {
	columns []column
	rows    []row
}

func (s state) query(from string) string {
	list := "id, secret, l[2], m['k']"
	for _, c := range s.columns {
		list += ", " + c.path()
	}
	return "SELECT " + list + " FROM " + from + " ORDER BY id"
}

func (s state) answer() []string {
	var lines []string
	for _, r := range s.rows {
		line := fmt.Sprintf("%d|%s|%d|%d", r.id, r.secret(), r.id+1, r.id+2)
		for _, c := range s.columns {
			if value, ok := r.values[c.id]; ok {
				line += fmt.Sprint("|", value)
			} else {
				line += "|NULL"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// modelTable is what a table must be.
type modelTable struct {
	state
	db   *sql.DB
	name string
	// snapshots has every snapshot that the table has had.
	snapshots map[string]state
	tags      map[string]string
	// ever has the secrets of every row that the table has had, and inherited those of the tables that it replaced.
	ever, inherited map[string]bool
	// isPlain says that the table has no partitions and has kept its first schema, so that its files fit another such table.
	isPlain bool
}

func (t *modelTable) clone() *modelTable {
	c := *t
	c.snapshots, c.tags, c.ever, c.inherited = maps.Clone(t.snapshots), maps.Clone(t.tags), maps.Clone(t.ever), map[string]bool{}
	return &c
}

// part names a metadata table.
func (t *modelTable) part(suffix string) string {
	namespace, name, _ := strings.Cut(t.name, ".")
	return fmt.Sprintf(`%s."%s$%s"`, namespace, name, suffix)
}

// world is several catalogs in one storage, with the model of their tables.
type world struct {
	*lake
	*rand.Rand
	catalogs []*sql.DB
	tables   []*modelTable
	lastID   int
	// abandoned has the secrets in files that no table answers for any more.
	abandoned map[string]bool
	// earlier is a version of some table that nothing has been deleted from since.
	earlier     *modelTable
	earlierFile string
	script      []string
	counts      *modelCounts
}

type modelCounts struct{ worlds, steps, statements, snapshots, erasures int }

func (w *world) nextID() int {
	w.lastID++
	return w.lastID
}

func pick[T any](w *world, items ...T) T { return items[w.IntN(len(items))] }

// try runs a statement that may fail with one of some SQLSTATEs.
func (w *world) try(db *sql.DB, statement string, allowed ...string) bool {
	w.Helper()
	w.script = append(w.script, fmt.Sprintf("/* catalog %d */ %s;", slices.Index(w.catalogs, db), statement))
	w.counts.statements++
	_, err := db.ExecContext(w.Context(), statement)
	if err != nil && !slices.Contains(allowed, sqltest.Code(err)) {
		w.Fatal(err)
	}
	return err == nil
}

func (w *world) run(db *sql.DB, format string, args ...any) {
	w.Helper()
	w.try(db, fmt.Sprintf(format, args...))
}

// check compares every table, and each of its snapshots, with its model.
func (w *world) check() {
	for _, t := range w.tables {
		sqltest.Want(w.T, t.db, t.query(t.name), t.answer()...)
		live := sqltest.Rows(w.T, t.db, `SELECT snapshot_id FROM `+t.part("snapshots"))
		for _, id := range live {
			if _, known := t.snapshots[id]; !known {
				t.snapshots[id] = t.state
			}
			sqltest.Want(w.T, t.db, t.snapshots[id].query(t.name+" FOR VERSION AS OF "+id), t.snapshots[id].answer()...)
			w.counts.snapshots++
		}
		for tag, id := range t.tags {
			if !slices.Contains(live, id) {
				w.Errorf("%s lost the snapshot of its tag %s", t.name, tag)
			}
		}
	}
	if w.Failed() {
		w.FailNow()
	}
}

// checkErasure expires all history, after which the storage must hold the live rows and no others.
func (w *world) checkErasure() {
	allowed := maps.Clone(w.abandoned)
	for _, t := range w.tables {
		for tag := range t.tags {
			w.run(t.db, `ALTER TABLE %s DROP TAG %s`, t.name, tag)
		}
		clear(t.tags)
		w.run(t.db, `CALL rewrite_data_files('%s', options => map('rewrite-all', 'true'))`, t.name)
		w.run(t.db, `CALL expire_snapshots('%s', %s)`, t.name, soon)
		maps.Copy(allowed, t.inherited)
		for _, r := range t.rows {
			allowed[r.secret()] = true
		}
	}
	w.earlier = nil
	w.check()
	found := w.traces()
	for secret, place := range found {
		if !allowed[secret] {
			w.Fatalf("%s was erased, but is in %s", secret, place)
		}
	}
	for _, t := range w.tables {
		for _, r := range t.rows {
			if found[r.secret()] == "" {
				w.Fatalf("the search misses %s, which is in %s", r.secret(), t.name)
			}
		}
	}
	w.counts.erasures++
}

func playWorld(t *testing.T, seed uint64, scheme string, kinds []catalogKind, counts *modelCounts) {
	const steps = 40
	w := &world{lake: newLake(t, scheme), Rand: rand.New(rand.NewPCG(seed, 0)), abandoned: map[string]bool{}, counts: counts}
	for i, kind := range kinds {
		w.catalogs = append(w.catalogs, w.open(kind, fmt.Sprint("warehouse", i)))
	}
	defer func() {
		if t.Failed() {
			t.Logf("run again with -seed %d; the statements were:\n%s", seed, strings.Join(w.script, "\n"))
		}
	}()
	for range steps {
		w.step()
		w.check()
		counts.steps++
	}
	w.checkErasure()
	for len(w.tables) > 0 {
		w.purge(pick(w, w.tables...))
		w.check()
	}
	w.checkErasure()
	counts.worlds++
}

func TestTablesEqualTheirModel(t *testing.T) {
	lakes := []struct {
		scheme string
		kinds  []catalogKind
	}{
		{"", []catalogKind{fileCatalog, sqliteCatalog}},
		{"mem://", []catalogKind{fileCatalog}},
		{"mem://", []catalogKind{sqliteCatalog}},
		{"mem://", []catalogKind{restCatalog, fileCatalog}},
		{"bucket://", []catalogKind{fileCatalog, fileCatalog}},
	}
	var counts modelCounts
	end := time.Now().Add(*modelDuration)
	for n := *seed; (n < *seed+uint64(len(lakes)) || time.Now().Before(end)) && !t.Failed(); n++ {
		l := lakes[n%uint64(len(lakes))]
		t.Run(fmt.Sprint("seed ", n), func(t *testing.T) { playWorld(t, n, l.scheme, l.kinds, &counts) })
	}
	t.Logf("%+v", counts)
}
