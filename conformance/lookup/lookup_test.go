package lookup

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// metered is a database that remembers the statistics of its last statement.
type metered struct {
	*sql.DB
	last driver.Stats
}

func openMetered(t *testing.T, dsn string) *metered {
	t.Helper()
	config, err := driver.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	db := new(metered)
	config.OnStatement = func(_ context.Context, stats driver.Stats) { db.last = stats }
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db.DB = sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db
}

func newDSN(t *testing.T, options string) string {
	return fmt.Sprintf("mem://%s-%d?%s", strings.ReplaceAll(t.Name(), "/", "-"), rand.Int64(), options)
}

// agrees checks a query's rows, their order and any error against a scan that skips nothing.
func agrees(t *testing.T, db sqltest.Runner, query string, args ...any) []string {
	t.Helper()
	want, wantErr := sqltest.Query(tuning.With(t.Context(), tuning.Switches{NoPruning: true}), db, query, args...)
	got, err := sqltest.Query(t.Context(), db, query, args...)
	if !slices.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("%s with %v:\n got %q, %v\nwant %q, %v", query, args, got, err, want, wantErr)
	}
	return got
}

// warm repeats a query until every file has earned its index.
func warm(t *testing.T, db sqltest.Runner, query string, args ...any) (rows []string) {
	t.Helper()
	for range 8 {
		rows = sqltest.Rows(t, db, query, args...)
	}
	return rows
}

const accountRows = 1500

// accountChanges are what may happen to the table of accounts. Each has a key for its parameter, or none.
var accountChanges = []string{
	"UPDATE accounts SET note = note || '+' WHERE id = ?",
	"UPDATE accounts SET team = team + 1 WHERE id % 500 = ? % 500",
	"DELETE FROM accounts WHERE id = ?",
	"DELETE FROM accounts WHERE id % 300 = ? % 300",
	"INSERT INTO accounts (id, email, team, seat, note) SELECT i, 'e' || i, i % 50, i, 'new' FROM (SELECT ?::int) t(i) " +
		"ON CONFLICT DO NOTHING",
	"INSERT INTO accounts (id, email, team, seat, note) SELECT i, NULL, i % 50, i, 'again' FROM (SELECT ?::int) t(i) " +
		"ON CONFLICT (id) DO UPDATE SET note = 'upserted'",
}

var accountAlterations = []string{
	"ALTER TABLE accounts ADD COLUMN extra int",
	"ALTER TABLE accounts ALTER COLUMN id TYPE bigint",
	"CALL rewrite_data_files('accounts')",
	"ALTER TABLE accounts DROP COLUMN note; ALTER TABLE accounts ADD COLUMN note text",
	"ALTER TABLE accounts RENAME COLUMN tags TO labels",
	"ALTER TABLE accounts ADD COLUMN home.zip int",
	"ALTER TABLE accounts ADD PARTITION FIELD bucket(2, id)",
	"CALL rewrite_manifests('accounts')",
	"CALL rewrite_data_files('accounts')",
}

func checkAccounts(t *testing.T, db sqltest.Runner, random *rand.Rand, id int) (found int) {
	t.Helper()
	other := random.IntN(accountRows + 100)
	const all = "SELECT *, _file, _pos, _partition, _spec_id, _row_id, _last_updated_sequence_number FROM accounts WHERE "
	found += len(agrees(t, db, all+"id = ?", id))
	found += len(agrees(t, db, all+"email = ?", fmt.Sprint("e", id)))
	agrees(t, db, all+"id IN (?, ?, ?, NULL, -1)", other, id, other)
	agrees(t, db, "SELECT id, home.city FROM accounts WHERE team = ? AND seat IN (?, ?)", id%50, id, other)
	agrees(t, db, "SELECT id FROM accounts WHERE team = ? AND id > 1000 LIMIT 5", id%50)
	agrees(t, db, "SELECT count(*) FROM accounts WHERE id = ? AND 1 / (id - ?) = 0", id, other)
	agrees(t, db, "SELECT a.id, b.note FROM accounts a JOIN accounts b ON b.id = a.seat WHERE a.id = ?", id)
	return found
}

func TestLookupsAgreeWithScansAsATableChanges(t *testing.T) {
	for name, setting := range map[string]struct{ options, properties string }{
		"deletion vectors": {properties: "'write.parquet.page-row-limit' = '100'"},
		"position files":   {"format_version=2", "'write.parquet.row-group-size-bytes' = '4096'"},
		"copy on write":    {properties: "'write.delete.mode' = 'copy-on-write', 'write.update.mode' = 'copy-on-write'"},
		"a full cache":     {"cache_size=200KB", "'write.parquet.row-group-size-bytes' = '4096'"},
	} {
		t.Run(name, func(t *testing.T) {
			db, random := sqltest.Open(t, newDSN(t, setting.options)), rand.New(rand.NewPCG(1, uint64(len(name))))
			sqltest.Exec(t, db, `CREATE TABLE accounts (
					id int PRIMARY KEY, email text UNIQUE, team int, seat int, note text, tags text[], home struct(city text), doc jsonb
				) TBLPROPERTIES (`+setting.properties+`);
				CREATE INDEX seats ON accounts (team, seat)`)
			sqltest.Exec(t, db, `INSERT INTO accounts
				SELECT i, CASE WHEN i % 10 > 0 THEN 'e' || i END, i % 50, i, 'n' || i % 7, ['t' || i], {'city': 'c' || i % 3}, '{"a": 1}'
				FROM range(?) t(i) ORDER BY i * 7919 % 3001`, accountRows)
			found := 0
			for _, alteration := range accountAlterations {
				for range 2 {
					id := random.IntN(accountRows + 100)
					checkAccounts(t, db, random, id)
					tx, err := db.Begin()
					if err != nil {
						t.Fatal(err)
					}
					sqltest.Exec(t, tx, accountChanges[random.IntN(len(accountChanges))], id)
					checkAccounts(t, tx, random, id)
					if err := tx.Commit(); err != nil {
						t.Fatal(err)
					}
					found += checkAccounts(t, db, random, id)
				}
				sqltest.Exec(t, db, alteration)
			}
			if found < 10 {
				t.Errorf("only %d lookups found a row", found)
			}
		})
	}
}

func TestLookupsFindKeysOfEveryType(t *testing.T) {
	for keyType, key := range map[string]string{
		"bigint":         "(%s - 700) * 10000000000",
		"text":           "repeat('é', %s %% 3) || %[1]s",
		"bytea":          "('k' || %s)::bytea",
		"uuid":           "md5(%s::text)::uuid",
		"date":           "DATE '1969-01-01' + %s::int",
		"timestamptz":    "to_timestamp(%s)",
		"decimal(9, 2)":  "%s * 0.25",
		"decimal(38, 0)": "%s * 18446744073709551616", // all have the same lower half
		"double":         "%s * -0.5",
	} {
		t.Run(keyType, func(t *testing.T) {
			db := sqltest.Open(t, newDSN(t, ""))
			sqltest.Exec(t, db, "CREATE TABLE t (k "+keyType+" UNIQUE, n int)")
			sqltest.Exec(t, db, "INSERT INTO t SELECT "+fmt.Sprintf(key, "i")+", i FROM range(1500) t(i) UNION ALL SELECT NULL, -1")
			for n := 0; n < 1500; n += 149 {
				query := fmt.Sprintf("SELECT n FROM t WHERE k = (%s)::%s", fmt.Sprintf(key, fmt.Sprint(n)), keyType)
				sqltest.Want(t, db, query, fmt.Sprint(n))
			}
		})
	}
}

func TestAWarmLookupReadsNothing(t *testing.T) {
	dir := t.TempDir()
	db := openMetered(t, dir)
	sqltest.Exec(t, db, `CREATE TABLE t (id bigint PRIMARY KEY, email text UNIQUE, n int);
		INSERT INTO t SELECT i, 'e' || i, 0 FROM range(5000) t(i);
		UPDATE t SET n = 1 WHERE id IN (1, 4999)`)
	sqltest.Rows(t, db, "SELECT n FROM t WHERE email = 'e20'")
	if db.last.RowsScanned < 5000 {
		t.Errorf("the first lookup scanned only %d rows, so it built an index that might never be used again", db.last.RowsScanned)
	}
	warm(t, db, "SELECT id, n FROM t WHERE email IN ('e1', 'e20')")
	data := filepath.Join(dir, "default", "t", "data")
	if err := os.Rename(data, data+".away"); err != nil {
		t.Fatal(err)
	}
	sqltest.Want(t, db, "SELECT id, n FROM t WHERE email IN ('e4999', 'e77', 'e3x')", "77|0", "4999|1")
	if db.last.RowsScanned > 3 {
		t.Errorf("it scanned %d rows", db.last.RowsScanned)
	}
	sqltest.Fails(t, db, "SELECT sum(n) FROM t WHERE email LIKE 'e7%'", "58P01")
}

func TestWithoutACacheEveryLookupReadsItsFile(t *testing.T) {
	db := openMetered(t, newDSN(t, "cache_size=0"))
	sqltest.Exec(t, db, "CREATE TABLE t (id bigint PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20)")
	if rows := warm(t, db, "SELECT n FROM t WHERE id = 2"); !slices.Equal(rows, []string{"20"}) || db.last.BytesRead == 0 {
		t.Errorf("got %q from %d bytes", rows, db.last.BytesRead)
	}
}

func TestLookupsHonourEqualityDeletes(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, `CREATE TABLE t (id bigint PRIMARY KEY, n int) TBLPROPERTIES ('write.upsert.enabled' = 'true');
		INSERT INTO t SELECT i, 0 FROM range(2000) t(i)`)
	warm(t, db, "SELECT n FROM t WHERE id = 7")
	sqltest.Exec(t, db, "INSERT INTO t VALUES (7, 1) ON CONFLICT (id) DO UPDATE SET n = excluded.n")
	sqltest.Want(t, db, `SELECT count(*) FROM "t$delete_files" WHERE content = 2`, "1")
	sqltest.Want(t, db, "SELECT id, n FROM t WHERE id IN (7, 8)", "8|0", "7|1")
}

func TestLookupsSeeEachDefaultThatAColumnHasHad(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, "CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	// A rollback frees the column's id and the schema's for another use.
	for _, value := range []string{"5", "6"} {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Exec(t, tx, "ALTER TABLE t ADD COLUMN n int DEFAULT "+value)
		sqltest.Want(t, tx, "SELECT n FROM t WHERE id = 1", value)
		if err := tx.Rollback(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLookupsFollowImportedFilesAndTheirNameMapping(t *testing.T) {
	db, file := sqltest.Open(t, t.TempDir()), filepath.Join(t.TempDir(), "rows.parquet")
	// The two files have one name and one size.
	for n, word := range []string{"old", "new"} {
		sqltest.Exec(t, db, fmt.Sprintf(`DROP TABLE IF EXISTS t;
			COPY (SELECT i AS id, '%s' AS a, 'bbb' AS b FROM (VALUES (1::bigint), (%[3]d)) t(i))
				TO '%[2]s' (FORMAT parquet, COMPRESSION uncompressed);
			CREATE TABLE t (id bigint, a text, b text);
			CALL add_files('t', '%[2]s');
			CREATE INDEX by_id ON t (id)`, word, file, 2+n))
		sqltest.Want(t, db, "SELECT max(id) FROM t WHERE id > "+fmt.Sprint(1+n), fmt.Sprint(2+n))
		sqltest.Want(t, db, "SELECT a, b FROM t WHERE id = 1", word+"|bbb")
	}
	sqltest.Exec(t, db, `ALTER TABLE t SET TBLPROPERTIES ('schema.name-mapping.default' =
		'[{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["b"]}, {"field-id": 3, "names": ["a"]}]')`)
	agrees(t, db, "SELECT a, b FROM t WHERE id = 1")
}

func TestValuesTooLargeToKeepAreStillFound(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, ""))
	sqltest.Exec(t, db, "CREATE TABLE t (id bigint PRIMARY KEY, body text)")
	sqltest.Exec(t, db, "INSERT INTO t SELECT i, repeat('x', 100000 + i % 2) FROM range(200) t(i)")
	for id := range 3 {
		sqltest.Want(t, db, fmt.Sprint("SELECT length(body) FROM t WHERE id = ", id), fmt.Sprint(100000+id%2))
	}
}

func TestConcurrentLookupsShareTheCache(t *testing.T) {
	db := sqltest.Open(t, newDSN(t, "cache_size=400KB"))
	sqltest.Exec(t, db, "CREATE TABLE t (id bigint PRIMARY KEY, name text); INSERT INTO t SELECT i, 'n' || i FROM range(20000) t(i)")
	var readers sync.WaitGroup
	for reader := range 4 {
		readers.Go(func() {
			for id := reader; id < 20000; id += 401 {
				var name string
				if err := db.QueryRow("SELECT name FROM t WHERE id = ?", id).Scan(&name); err != nil || name != fmt.Sprint("n", id) {
					t.Errorf("row %d is %q, %v", id, name, err)
				}
			}
		})
	}
	readers.Wait()
}
