package files_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestLongRecordsAreReadUnderASmallLimit(t *testing.T) {
	long, short := strings.Repeat(`a\n`, 1<<20), 100_000
	open(t,
		"in.csv", "n,s\n"+strings.Repeat("1,\""+strings.ReplaceAll(long, `\n`, "\n")+"\"\n"+strings.Repeat("2,x\n", short), 3),
		"in.json", strings.Repeat(`{"n": 1, "s": "`+long+`"}`+strings.Repeat(`{"n": 2, "s": "x"}`, short), 3))
	for _, limit := range []string{"8MB", "1GB"} {
		db := sqltest.Open(t, "mem://?threads=8&memory_limit="+limit)
		for _, from := range []string{"read_csv('in.csv')", "read_json('in.json')"} {
			sqltest.Want(t, db, "SELECT n, count(*), max(length(s)) FROM "+from+" GROUP BY n ORDER BY n", "1|3|2097152", "2|300000|1")
			sqltest.Want(t, db, "SELECT n FROM "+from+" LIMIT 2 OFFSET 100000", "2", "1")
		}
	}
}

func TestLongRecordsWaitForMemory(t *testing.T) {
	open(t, "in.csv", "s\n"+strings.Repeat("a", 3<<20)+"\n"+strings.Repeat("b\n", 10_000),
		"open.csv", "s\na\n\""+strings.Repeat("a\n", 2<<20))
	db := sqltest.Open(t, "mem://?threads=1&memory_limit=16MB")
	sqltest.Fails(t, db, "SELECT * FROM read_csv('open.csv')", "22P04", "line 3: a quote is never closed")
	holding, release := context.WithCancel(t.Context())
	defer release()
	for range 2 {
		rows, err := db.QueryContext(holding, "SELECT length(s) FROM read_csv('in.csv')")
		if err != nil || !rows.Next() {
			t.Fatal("no first row:", err)
		}
		defer rows.Close()
	}
	brief, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := sqltest.Query(brief, db, "SELECT max(length(s)) FROM read_csv('in.csv')"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while two others hold long records: %v", err)
	}
	release()
	sqltest.Want(t, db, "SELECT max(length(s)) FROM read_csv('in.csv')", "3145728")
}

func TestLongListsAreChargedByTheirValues(t *testing.T) {
	list := func(element string, n int) string { return "[" + strings.Repeat(element+",", n-1) + element + "]" }
	var wide []string
	for i := range 100 {
		wide = append(wide, fmt.Sprintf("f%d int", i))
	}
	open(t, "ones.json", `{"l": `+list("1", 300_000)+"}", "empty.json", `{"l": `+list("{}", 100_000)+"}",
		"empty.csv", "l\n\""+list("{}", 100_000)+`"`)
	db := sqltest.Open(t, "mem://?memory_limit=16MB")
	sqltest.Want(t, db, "SELECT cardinality(l) FROM read_json('ones.json')", "300000")
	for _, call := range []string{"read_json('empty.json'", "read_csv('empty.csv'"} {
		sqltest.Fails(t, db, "SELECT l FROM "+call+", columns => 'l list<struct<"+strings.Join(wide, ", ")+">>')", "53200", "memory_limit")
	}
}

func TestManyLeadingNullsAreRows(t *testing.T) {
	db := open(t, "in.csv", strings.Repeat("\n", 1_100_000)+"7\n")
	sqltest.Want(t, db, "SELECT count(*), sum(n) FROM read_csv('in.csv', header => false, delim => ',', columns => 'n int')", "1100001|7")
	sqltest.Fails(t, db, "SELECT * FROM read_csv('in.csv', delim => ',')", "22P04", "skip")
}

func BenchmarkReadCSV(b *testing.B) {
	for name, row := range map[string]string{
		"plain": "1234567,Mira Holt,1234.56,2024-01-31 10:00:00\n", "doubles": "0.30000000000000004,1234.5678901234567,1e-07,0.1\n",
		"local": "1234567;Mira Holt;1.234,56;31.01.2024 10:00\n",
	} {
		b.Run(name, func(b *testing.B) {
			header := strings.ReplaceAll("a,b,c,d\n", ",", map[bool]string{true: ";", false: ","}[name == "local"])
			db := open(b, "in.csv", header+strings.Repeat(row, 100_000))
			for b.Loop() {
				sqltest.Rows(b, db, "SELECT max(a), max(b), max(c), max(d) FROM read_csv('in.csv')")
			}
		})
	}
}
