package rule_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

// sales has 4,000 rows in four files, one for each year from 2020 and each thousand of ids.
func open(t *testing.T, options string) *sql.DB {
	t.Helper()
	db := sqltest.Open(t, "mem://"+rand.Text()+"?"+options)
	sqltest.Exec(t, db, `
		CREATE TABLE sales (id int, shop bigint, day date, at timestamptz, code text, price decimal(9,2), ship struct<zip int, note text>);
		CREATE TABLE shops AS SELECT i AS shop, i % 3 AS region FROM generate_series(0, 39) g(i);
		CREATE TABLE regions AS SELECT i AS region, 'r' || i AS name FROM generate_series(0, 2) g(i)`)
	for file := range 4 {
		sqltest.Exec(t, db, `
			INSERT INTO sales SELECT i, i / 100, d, CAST(d + INTERVAL '12 hours' AS timestamptz), chr(97 + $1) || i, i / 4.0, ROW(i, 'n')
			FROM (SELECT i, make_date(2020 + $1, 1, 1) + CAST(i % 365 AS int) AS d FROM generate_series($1 * 1000, $1 * 1000 + 999) g(i))`, file)
	}
	sqltest.Exec(t, db, "CREATE VIEW priced AS SELECT id AS sale, price * 2 AS doubled FROM sales")
	return db
}

// explain also checks that the optional rules leave the answer alone.
func explain(t *testing.T, db *sql.DB, query string) string {
	t.Helper()
	plain, err := sqltest.Query(tuning.With(t.Context(), tuning.Switches{RequiredRulesOnly: true, NoPruning: true}), db, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	optimised := sqltest.Rows(t, db, query)
	slices.Sort(plain)
	if slices.Sort(optimised); !slices.Equal(plain, optimised) || len(plain) == 0 {
		t.Errorf("%s: %d rows when optimised and %d when not, or other ones", query, len(optimised), len(plain))
	}
	return strings.Join(sqltest.Rows(t, db, "EXPLAIN ANALYZE "+query), "\n")
}

func TestPredicatesReachTheScanAndPrune(t *testing.T) {
	const oneFile = "files: 1 read, 3 skipped"
	for _, zone := range []string{"UTC", "+05:30"} {
		db := open(t, "timezone="+zone)
		for _, query := range []string{
			"SELECT id FROM sales WHERE id = 1000 + 5",
			"SELECT id FROM sales WHERE NOT (id < 1000 OR 1500 < id)",
			"SELECT id FROM sales WHERE id = 1 OR id = 2 OR id IN (3, 4)",
			"SELECT id FROM sales WHERE id > 3000.5",
			"SELECT id FROM sales WHERE CAST(id AS double) < 17.5",
			"SELECT id FROM sales WHERE CAST(shop AS int) IN (11, 12)",
			"SELECT id FROM sales WHERE price < 1e1",
			"SELECT id FROM sales WHERE day < DATE '2020-06-01' + INTERVAL '1 month'",
			"SELECT id FROM sales WHERE CAST(at AS date) = '2021-03-04'",
			"SELECT id FROM sales WHERE date_trunc('month', at) = '2022-05-01'",
			"SELECT id FROM sales WHERE extract(year FROM day) = 2023",
			"SELECT id FROM sales WHERE extract(year FROM at) <= 2020",
			"SELECT id FROM sales WHERE code LIKE 'c2%5'",
			"SELECT id FROM sales WHERE ship.zip = 2500",
			"SELECT doubled FROM priced WHERE sale = 7",
			"WITH s AS (SELECT * FROM sales) SELECT id FROM s WHERE id = 7",
			"WITH s AS (SELECT shop, sum(price) p FROM sales GROUP BY shop) SELECT a.p FROM s a, s b WHERE a.shop = 1 AND b.shop = 2",
			"SELECT * FROM (SELECT shop, rank() OVER (PARTITION BY shop ORDER BY id) FROM sales) WHERE shop = 3",
			"SELECT * FROM (SELECT id FROM sales UNION ALL SELECT 1) WHERE id < 5",
			"SELECT id FROM shops LEFT JOIN sales USING (shop) WHERE shops.shop = 25",
			"SELECT id FROM shops s FULL JOIN sales t ON s.shop = t.shop WHERE t.id = 25",
			"SELECT id FROM sales, regions WHERE id = 1 AND region = 0 OR id = 2 AND region = 1",
			"SELECT id FROM sales JOIN shops USING (shop) WHERE shops.shop * shops.shop = 49",
			"SELECT id FROM sales WHERE shop IN (SELECT shop FROM shops WHERE shop * shop = 49)",
		} {
			if plan := explain(t, db, query); !strings.Contains(plan, oneFile) {
				t.Errorf("in %s, %s lacks %q:\n%s", zone, query, oneFile, plan)
			}
		}
	}
}

func TestFunctionsThatDoNotOnlyGrowPruneNothing(t *testing.T) {
	db := open(t, "")
	for _, condition := range []string{"extract(month FROM day) = 3", "id % 1000 = 5", "CAST(id AS text) >= '3'", "abs(id - 2000) > 400"} {
		if plan := explain(t, db, "SELECT id FROM sales WHERE "+condition); !strings.Contains(plan, "files: 4 read") {
			t.Errorf("%s:\n%s", condition, plan)
		}
	}
}

func TestPlanShapes(t *testing.T) {
	db := open(t, "")
	for query, want := range map[string]string{
		"SELECT count(*) FROM sales":                  "Count from metadata",
		"SELECT count(1) FROM sales WHERE id >= 2000": "Count from metadata",
		"SELECT ship.zip FROM sales":                  "columns: ship.zip\n",
		"SELECT sale FROM priced":                     "columns: id\n",
		"SELECT id FROM sales ORDER BY price LIMIT 3": "Top 3",
		"SELECT id FROM sales LIMIT 2 OFFSET 3500":    "files: 1 read, 3 skipped",
		"SELECT count(*) FROM sales WHERE 1 = 0":      "Values, 0 rows",
		"SELECT shop FROM shops s WHERE NOT EXISTS (SELECT 1 FROM sales t WHERE t.shop = s.shop AND id < 50)": "nti join on shop = shop",
		"SELECT id FROM sales s WHERE price > (SELECT avg(price) FROM sales t WHERE t.shop = s.shop)":         "Inner join on shop = shop",
		"SELECT id FROM sales s, shops t WHERE s.shop = t.shop AND id < 5 OR s.shop = t.shop AND region = 1":  "Inner join on shop = shop",
	} {
		if plan := explain(t, db, query); !strings.Contains(plan, want) {
			t.Errorf("%s lacks %q:\n%s", query, want, plan)
		}
	}
}

func TestJoinOrderDoesNotDependOnTheText(t *testing.T) {
	db := open(t, "")
	for _, from := range []string{"sales, shops, regions", "regions, sales, shops", "shops, regions, sales"} {
		plan := explain(t, db, "SELECT id FROM "+from+" WHERE sales.shop = shops.shop AND shops.region = regions.region AND name = 'r1'")
		// The first input of each join streams, and the second is held in memory.
		sales, shops, regions := strings.Index(plan, ".sales"), strings.Index(plan, ".shops"), strings.Index(plan, ".regions")
		if sales > shops || shops > regions || strings.Count(plan, "join on") != 2 {
			t.Errorf("FROM %s:\n%s", from, plan)
		}
	}
}

func TestManyTablesAreJoinedWithoutACrossProduct(t *testing.T) {
	db := open(t, "")
	from, where := []string{"shops t0"}, []string{"true"}
	for i := 1; i < 70; i++ {
		from = append(from, fmt.Sprintf("shops t%d", i))
		where = append(where, fmt.Sprintf("t%d.shop = t%d.shop", i, i-1))
	}
	sqltest.Want(t, db, "SELECT count(*) FROM "+strings.Join(from, ", ")+" WHERE "+strings.Join(where, " AND "), "40")
}

func TestVolatileFunctionsRunOncePerRow(t *testing.T) {
	db := open(t, "")
	sqltest.Want(t, db, "SELECT count(*) FROM (SELECT random() AS r FROM sales) WHERE r < 0.5 OR r >= 0.5", "4000")
	sqltest.Want(t, db, "SELECT count(*) FROM (SELECT r - r AS zero FROM (SELECT random() AS r FROM sales)) WHERE zero = 0", "4000")
	sqltest.Want(t, db, "WITH x AS (SELECT id, random() AS r FROM sales) SELECT count(*) FROM x a JOIN x b USING (id, r)", "4000")
}

func TestGuardsStayAheadOfWhatTheyGuard(t *testing.T) {
	db := open(t, "")
	sqltest.Want(t, db, "SELECT count(*) FROM (SELECT * FROM sales WHERE id <> 0) WHERE 10 / id > 0", "10")
	sqltest.Want(t, db, "SELECT count(*) FROM sales WHERE CASE WHEN id < 0 THEN 1 / 0 ELSE 1 END = 1", "4000")
}
