package faults

import (
	"context"
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/transport"
)

var (
	long = flag.Bool("long", false, "try every fault at every call, and kill 1,000 processes on each catalog")
	seed = flag.Uint64("seed", 1, "chooses the sample of faults and the work of the processes")
)

const commitUnknown = "40003"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need is what a statement asks of a catalog.
type need int

const (
	severalTables need = 1 << iota
	ddlInTransactions
	views
	atomicRename
	history
	everything = 1<<iota - 1
)

// place is a catalog to run a trial in.
type place struct {
	dsn       string
	transport http.RoundTripper
	// injected, unless nil, returns a DSN that puts an injector before the catalog's database, and not before storage.
	injected func(*injector) string
}

// inMemory serves bucket://name from mem://name, which the file catalog then treats as a remote bucket.
func inMemory(ctx context.Context, root string, standard func() (blobio.Bucket, error)) (bucket blobio.Bucket, err error) {
	name, ok := strings.CutPrefix(root, "bucket://")
	if !ok {
		return standard()
	}
	capture := func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (_ blobio.Bucket, err error) {
		bucket, err = standard()
		return bucket, err
	}
	err = blobio.New(blobio.Options{OpenBucket: capture}).CheckBucket(ctx, "mem://"+name)
	return bucket, err
}

func (p place) open(t *testing.T, namespace string, in *injector) *sql.DB {
	db, err := p.connect(namespace, in)
	must(t, err)
	return db
}

// connect opens a namespace, through an injector unless that is nil.
func (p place) connect(namespace string, in *injector) (*sql.DB, error) {
	if in != nil && p.injected != nil {
		p.dsn, in = p.injected(in), nil
	}
	config, err := driver.ParseDSN(p.dsn)
	if err != nil {
		return nil, err
	}
	config.Namespace, config.OpenBucket = namespace, inMemory
	if p.transport != nil {
		config.HTTPClient = &http.Client{Transport: p.transport}
	}
	if in != nil {
		config.OpenBucket = in.wrapBucket(inMemory)
		if p.transport != nil {
			config.HTTPClient = &http.Client{Transport: transport.Func(in.wrapTransport(p.transport))}
		}
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

const setup = `
	CREATE TABLE t (id serial PRIMARY KEY, part int, v text) PARTITIONED BY (part)
		TBLPROPERTIES ('write.metadata.previous-versions-max' = '1');
	INSERT INTO t (part, v) VALUES (1, 'a'), (1, 'b'), (2, 'c');
	INSERT INTO t (part, v) VALUES (1, 'd');
	DELETE FROM t WHERE v = 'a';
	CREATE TABLE u TBLPROPERTIES ('format-version' = '2', 'write.update.mode' = 'copy-on-write') AS SELECT 1 AS id, 'x' AS v`

const query = `SELECT string_agg(t.v, '' ORDER BY t.v) FROM t JOIN u ON t.part >= u.id`

type write struct {
	name, sql string
	needs     need
}

var writes = []write{
	{"insert", `INSERT INTO t (part, v) VALUES (2, 'e'), (3, 'f')`, 0},
	{"append", `INSERT INTO u VALUES (2, 'y')`, 0},
	{"delete", `DELETE FROM t WHERE v = 'b'`, 0},
	{"update", `UPDATE t SET v = v || '!'`, 0},
	{"copy on write", `UPDATE u SET id = id + 1`, 0},
	{"merge", `MERGE INTO u USING t ON u.id = t.part AND t.v = 'b' WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (t.part, t.v)`, 0},
	{"truncate", `TRUNCATE t`, 0},
	{"create as", `CREATE TABLE c AS SELECT v FROM t`, 0},
	{"alter", `ALTER TABLE t ADD COLUMN extra int`, 0},
	{"drop", `DROP TABLE t PURGE`, 0},
	{"rename", `ALTER TABLE t RENAME TO c`, atomicRename},
	{"view", `CREATE VIEW c AS SELECT v FROM t`, views},
	{"compact", `CALL rewrite_data_files('t', options => map('rewrite-all', 'true'))`, 0},
	{"rewrite manifests", `CALL rewrite_manifests('t')`, 0},
	{"expire", `CALL expire_snapshots('t', older_than => TIMESTAMP '2999-01-01 00:00:00', retain_last => 1)`, history},
	{"orphans", `CALL remove_orphan_files('t', older_than => now())`, history},
	{"namespaces", `BEGIN; ALTER NAMESPACE {ns} SET PROPERTIES ('a' = '1'); ALTER NAMESPACE {ns} SET PROPERTIES ('b' = '2'); COMMIT`, 0},
	{"create namespace", `CREATE NAMESPACE {ns}_new`, 0},
	{"drop namespace", `DROP NAMESPACE {ns}_empty`, 0},
	{"two tables", `BEGIN; INSERT INTO u SELECT part, v FROM t; DELETE FROM t WHERE part = 1; COMMIT`, severalTables},
	{"migration", `BEGIN; CREATE TABLE c AS SELECT v FROM t; DROP TABLE t PURGE; ALTER TABLE c RENAME TO t; INSERT INTO u VALUES (2, 'done'); COMMIT`, ddlInTransactions},
}

// contents describes a namespace. It reads every snapshot, so that a deleted file shows, and so does a repeated write.
func contents(t *testing.T, db *sql.DB, namespace string, can need) string {
	t.Helper()
	var text strings.Builder
	fmt.Fprint(&text, slices.DeleteFunc(sqltest.Rows(t, db, `DESCRIBE NAMESPACE `+namespace), func(row string) bool { return strings.Contains(row, namespace) }))
	for _, sibling := range []string{"_new", "_empty"} {
		_, err := sqltest.Query(t.Context(), db, `DESCRIBE NAMESPACE `+namespace+sibling)
		fmt.Fprint(&text, sibling, ":", sqltest.Code(err), " ")
	}
	for _, name := range []string{"t", "u", "c"} {
		rows, err := sqltest.Query(t.Context(), db, `SELECT * FROM `+name)
		if sqltest.Code(err) == "42P01" {
			continue
		}
		must(t, err)
		slices.Sort(rows)
		fmt.Fprint(&text, name, rows)
		snapshots, err := sqltest.Query(t.Context(), db, `SELECT snapshot_id FROM "`+name+`$snapshots" ORDER BY committed_at`)
		if err != nil || can&history == 0 {
			continue // a view has none
		}
		fmt.Fprint(&text, len(snapshots), " snapshots; ")
		for _, id := range snapshots {
			sqltest.Rows(t, db, `SELECT * FROM `+name+` FOR VERSION AS OF `+id)
		}
	}
	return text.String()
}

// trial is the outcome of one statement under one fault.
type trial struct {
	err           error
	calls         int
	struck        string
	before, after string
}

func runTrial(t *testing.T, p place, can need, f fault, at int, run func(ctx context.Context, db *sql.DB, namespace string) error) trial {
	namespace, in := "ns_"+strings.ToLower(rand.Text()[:10]), &injector{}
	healthy, faulty := p.open(t, namespace, nil), p.open(t, namespace, in)
	defer healthy.Close()
	defer faulty.Close()
	sqltest.Exec(t, healthy, `CREATE NAMESPACE `+namespace+`_empty;`+setup)
	must(t, faulty.Ping())

	var result trial
	if at == 0 {
		result.before = contents(t, healthy, namespace, can)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in.arm(f, at, cancel)
	result.err = run(ctx, faulty, namespace)
	result.calls, result.struck = in.disarm()
	defer func() {
		if t.Failed() {
			t.Logf("after %q at call %d (%s), which gave: %v", f.name, at, result.struck, result.err)
		}
	}()

	// A new handle has no cache to hide a missing file.
	fresh := p.open(t, namespace, nil)
	defer fresh.Close()
	result.after = contents(t, fresh, namespace, can)
	if seen := contents(t, faulty, namespace, can); seen != result.after {
		t.Fatalf("the handle that failed now sees %s, but a new one %s", seen, result.after)
	}
	sqltest.Exec(t, faulty, `INSERT INTO u VALUES (9, 'still writable')`)
	return result
}

// sweep calls try for each fault at each of a statement's calls or, unless long, for a sample of them.
func sweep(calls, sample int, name string, try func(f fault, at int)) {
	var key [32]byte
	copy(key[:], fmt.Sprint(*seed, name))
	order := mathrand.New(mathrand.NewChaCha8(key)).Perm(calls * len(faults))
	if !*long {
		// The commit is among the last calls, so half of the sample goes there.
		const last = 8
		late := slices.DeleteFunc(slices.Clone(order), func(i int) bool { return i/len(faults) < calls-last })
		order = append(order[:min(len(order), sample/2)], late[:min(len(late), sample/2)]...)
	}
	for _, i := range order {
		try(faults[i%len(faults)], 1+i/len(faults))
	}
}

// testFaults tries the writes that a catalog can do or, unless long, those of them named in only.
func testFaults(t *testing.T, can need, sample int, newPlace func(*testing.T) place, only ...string) {
	for _, w := range writes {
		if w.needs&can != w.needs || (!*long && only != nil && !slices.Contains(only, w.name)) {
			continue
		}
		t.Run(w.name, func(t *testing.T) {
			run := func(ctx context.Context, db *sql.DB, namespace string) error {
				_, err := db.ExecContext(ctx, strings.ReplaceAll(w.sql, "{ns}", namespace))
				return err
			}
			clean := runTrial(t, newPlace(t), can, fault{}, 0, run)
			must(t, clean.err)
			sweep(clean.calls, sample, w.name, func(f fault, at int) {
				got := runTrial(t, newPlace(t), can, f, at, run)
				allowed := []string{clean.before}
				if got.err == nil || strings.Contains(got.err.Error(), "the snapshots have expired") {
					allowed = []string{clean.after}
				} else if sqltest.Code(got.err) == commitUnknown {
					allowed = append(allowed, clean.after)
					if w.name == "namespaces" { // no catalog makes these one commit
						allowed = append(allowed, strings.Replace(clean.after, " b|2", "", 1))
					}
				}
				if code := sqltest.Code(got.err); !slices.Contains(allowed, got.after) || code == "XX000" {
					t.Fatalf("%q at call %d (%s) gave: %v\nand left %s\nwant one of %q", f.name, at, got.struck, got.err, got.after, allowed)
				}
			})
		})
	}
	t.Run("query", func(t *testing.T) {
		run := func(ctx context.Context, db *sql.DB, _ string) error {
			rows, err := sqltest.Query(ctx, db, query)
			if err == nil && !slices.Equal(rows, []string{"bcd"}) {
				t.Errorf("got %q with no error", rows)
			}
			return err
		}
		sweep(runTrial(t, newPlace(t), can, fault{}, 0, run).calls, sample, "query", func(f fault, at int) {
			if got := runTrial(t, newPlace(t), can, f, at, run); got.err != nil && f.survivable {
				t.Fatalf("%q at call %d (%s) gave: %v", f.name, at, got.struck, got.err)
			}
		})
	})
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		name   string
		can    need
		sample int
		place  func(*testing.T) place
	}{
		{"directory", everything, 2, func(t *testing.T) place { return place{dsn: t.TempDir()} }},
		{"memory", everything, 6, func(*testing.T) place { return place{dsn: "mem://" + rand.Text()} }},
		{"bucket", views | history, 6, func(*testing.T) place { return place{dsn: "bucket://" + rand.Text()} }},
		{"sqlite", everything, 2, func(t *testing.T) place {
			return place{dsn: "sqlite://" + t.TempDir() + "/catalog.db?warehouse=mem://" + rand.Text()}
		}},
		{"rest", severalTables | atomicRename | history, 6, func(*testing.T) place {
			backend := file.New(blobio.New(blobio.Options{CacheSize: 1 << 20}), "mem://"+rand.Text())
			return place{dsn: "http://localhost", transport: restServer(backend)}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			testFaults(t, c.can, c.sample, c.place)
		})
	}
}
