package main

import (
	"fmt"
	"os"
	"strings"
)

func init() {
	register("compact", compactSuite)
	register("merge", mergeSuite)
}

// inScratch runs work on this driver in a warehouse that is then removed.
func (b *bench) inScratch(work func(*session) error, setup ...string) error {
	dir, err := os.MkdirTemp(b.dir, "scratch")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := b.openOurs(dir, setup...)
	if err != nil {
		return err
	}
	defer s.close()
	return work(s)
}

func compactSuite(b *bench) error {
	dir, err := b.events()
	if err != nil {
		return err
	}
	source := fmt.Sprintf(" AS SELECT * FROM iceberg_scan('%s')", strings.ReplaceAll(firstMetadata(dir, "events"), "'", "''"))
	const narrow = "SELECT count(*), sum(quantity), max(url) FROM events WHERE user_id BETWEEN 500000 AND 500999"
	return b.inScratch(func(before *session) error {
		before.name = "before it"
		return b.inScratch(func(after *session) error {
			_, err := b.compare(after, before, query{name: "narrow range after sorted compaction", sql: narrow, ratioGoal: 0.1})
			return err
		}, "CREATE TABLE events"+source, "CALL rewrite_data_files('events', strategy => 'sort', sort_order => 'user_id')")
	}, "CREATE TABLE events"+source)
}

// mergeSuite merges as many rows as the table has, half of them new, in scattered order.
func mergeSuite(b *bench) error {
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	var times [2]timing
	for i, rows := range []int{1e6, 1e7} {
		err := b.inScratch(func(s *session) error {
			merged, err := s.do(request{SQL: `MERGE INTO t USING s ON t.id = s.id
				WHEN MATCHED THEN UPDATE SET n = t.n + s.n WHEN NOT MATCHED THEN INSERT *`})
			if err != nil {
				return err
			}
			times[i] = times[i].improved(merged)
			after, err := s.do(request{SQL: "SELECT count(*), sum(n) FROM t"})
			if want := fmt.Sprintf("[[%d %d]]", rows*3/2, rows*2); err == nil && fmt.Sprint(after.Rows) != want {
				err = fmt.Errorf("the table has %v, not %s", after.Rows, want)
			}
			return err
		},
			fmt.Sprintf("CREATE TABLE t AS SELECT i AS id, 1 AS n, 'row ' || i AS note FROM generate_series(0, %d - 1) g(i)", rows),
			fmt.Sprintf("CREATE TABLE s AS SELECT i * 7919 %% %d + %[1]d / 2 AS id, 1 AS n, 'new' AS note FROM generate_series(0, %[1]d - 1) g(i)", rows))
		if err != nil {
			return err
		}
	}
	b.report("MERGE of 10 million rows into as many", times[1], "1 million into as many", times[0], 15)
	return nil
}
