package reading

import (
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// openOrders makes four commits, each of one file in its own partition, of 4 row groups of 4 pages
// of 256 rows. The ids ascend. A shuffled one is even, and a word is one of "a" and "c".
func openOrders(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db := sqltest.Open(t, dsn)
	sqltest.Exec(t, db, `CREATE TABLE orders (id bigint, part int, shuffled bigint, word string, note string) PARTITIONED BY (part)
		TBLPROPERTIES ('write.parquet.row-group-limit'='1024', 'write.parquet.page-row-limit'='256',
			'write.parquet.bloom-filter-enabled.column.shuffled'='true', 'write.parquet.bloom-filter-fpp.column.shuffled'='0.0001')`)
	for part := range 4 {
		sqltest.Exec(t, db, `INSERT INTO orders SELECT n, n / 4096, n * 7919 % 16384 * 2, CASE WHEN n % 2 = 0 THEN 'a' ELSE 'c' END,
			repeat(md5(n::text), 3) FROM generate_series(?, ?) AS g(n) ORDER BY n`, 4096*part, 4096*part+4095)
	}
	return db
}

func explain(t *testing.T, db *sql.DB, statement string) string {
	t.Helper()
	return strings.Join(sqltest.Rows(t, db, statement), "\n")
}

func TestExplainAnalyzeCountsWhatWasSkipped(t *testing.T) {
	db := openOrders(t, "mem://"+t.Name())
	for _, c := range []struct {
		query                                 string
		manifests, files, groups, rows, pages int
	}{
		{"SELECT id FROM orders", 4, 4, 16, 16384, 0},
		{"SELECT id FROM orders WHERE part = 2", 1, 1, 4, 4096, 0},
		{"SELECT id FROM orders WHERE id >= 12288", 4, 1, 4, 4096, 0},
		{"SELECT id FROM orders WHERE id BETWEEN 5120 AND 7167", 4, 1, 2, 2048, 0},
		{"SELECT id, note FROM orders WHERE id = 5300", 4, 1, 1, 256, 6},
		{"SELECT id FROM orders WHERE id = 1 OR id = 15999", 4, 2, 2, 512, 6},
		{"SELECT id FROM orders WHERE shuffled = 15001", 4, 4, 0, 0, 0},
		{"SELECT id FROM orders WHERE word = 'b'", 4, 4, 0, 0, 0},
		{"SELECT id FROM orders WHERE _row_id BETWEEN 4096 AND 5119", 4, 1, 1, 1024, 0},
		{"SELECT id FROM orders WHERE _last_updated_sequence_number > 3", 4, 1, 4, 4096, 0},
		{"SELECT id FROM orders OFFSET 13500", 4, 1, 3, 2884, 0},
	} {
		plan := explain(t, db, "EXPLAIN ANALYZE "+c.query)
		for _, want := range []string{
			fmt.Sprintf("manifests: %d read, %d skipped", c.manifests, 4-c.manifests),
			fmt.Sprintf("files: %d read, %d skipped", c.files, 4-c.files),
			fmt.Sprintf("row groups: %d read, %d skipped", c.groups, 4*c.files-c.groups),
			fmt.Sprintf("rows read: %d, pages skipped: %d,", c.rows, c.pages),
		} {
			if !strings.Contains(plan, want) {
				t.Errorf("%s: no %q in\n%s", c.query, want, plan)
			}
		}
	}
}

// counted returns the number that a pattern finds in a plan.
func counted(t *testing.T, plan, pattern string) int {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(plan)
	if found == nil {
		t.Fatalf("no %s in\n%s", pattern, plan)
	}
	return must(strconv.Atoi(found[1]))
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	db := openOrders(t, "mem://"+t.Name())
	measure := func(query, pattern string) int { return counted(t, explain(t, db, "EXPLAIN ANALYZE "+query), pattern) }
	const bytes, rows = `bytes: (\d+) read`, `rows read: (\d+)`
	all := measure("SELECT * FROM orders", bytes)
	for _, narrow := range []string{"SELECT word FROM orders", "SELECT word FROM orders WHERE note IS NOT NULL", "SELECT * FROM orders WHERE id = 77"} {
		if read := measure(narrow, bytes); read > all/10 {
			t.Errorf("%s read %d of %d bytes", narrow, read, all)
		}
	}
	for query, most := range map[string]int{
		"SELECT * FROM orders LIMIT 5": 256,
		"SELECT o.note FROM orders o JOIN (VALUES (5300), (5301)) v(id) ON o.id = v.id": 256,
		"SELECT * FROM orders ORDER BY id LIMIT 5":                                      8192,
	} {
		plan, read := explain(t, db, "EXPLAIN ANALYZE "+query), 0
		for _, count := range regexp.MustCompile(rows).FindAllString(plan, -1) {
			read += counted(t, count, rows)
		}
		if read == 0 || read > most {
			t.Errorf("%s read %d rows, want at most %d:\n%s", query, read, most, plan)
		}
	}
	sqltest.Exec(t, db, "DELETE FROM orders WHERE id IN (5, 6, 9000)")
	if plan := explain(t, db, "EXPLAIN ANALYZE SELECT count(*) FROM orders WHERE part < 3"); strings.Contains(plan, "row groups") {
		t.Errorf("the count read data files:\n%s", plan)
	}
	sqltest.Want(t, db, "SELECT count(*) FROM orders WHERE part < 3", "12285")
	if files := measure("SELECT id FROM orders", `delete files: (\d+)`); files != 2 {
		t.Errorf("read %d deletion vectors, want 2", files)
	}
}

func TestExplainShowsThePushedPredicate(t *testing.T) {
	plan := explain(t, openOrders(t, "mem://"+t.Name()), "EXPLAIN SELECT * FROM orders WHERE id > 7 AND note LIKE 'ab%'")
	if !regexp.MustCompile(`(?i)pushed.*id > 7.*note.*ab`).MatchString(plan) {
		t.Errorf("got\n%s", plan)
	}
}
