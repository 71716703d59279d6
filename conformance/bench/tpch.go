package main

import (
	"database/sql"
	"fmt"

	"github.com/icebergsql/icebergsql/conformance/internal/tpc"
)

func init() {
	register("tpch", tpchSuite)
	register("tpch-foreign", tpchForeignSuite)
	register("tpch-deletes", tpchDeletesSuite)
	register("tpch-scale-10", tpchScaleSuite)
}

// tpchWarehouse is TPC-H in tables that this driver wrote, with its default settings.
type tpchWarehouse struct {
	*tpc.Suite
	dir     string
	queries []query
}

// tpch loads the tables and then runs script on them.
func (b *bench) tpch(name string, scale float64, script string) (w tpchWarehouse, err error) {
	if w.Suite, err = tpc.Generate("tpch", scale); err != nil {
		return w, err
	}
	for _, q := range w.Queries {
		w.queries = append(w.queries, query{name: fmt.Sprintf("Q%02d", q.Number), sql: q.SQL, ratioGoal: 2})
	}
	w.dir, err = b.dataset(name, func(dir string) error {
		db, err := sql.Open("iceberg", dir)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := w.Load(b.ctx, db); err != nil {
			return err
		}
		_, err = db.ExecContext(b.ctx, script)
		return err
	})
	return w, err
}

// compareWithDuckDB runs the queries here and through DuckDB's Iceberg extension, on the same tables.
func (b *bench) compareWithDuckDB(w tpchWarehouse) error {
	var views []string
	for table := range w.Sources {
		views = append(views, fmt.Sprintf("CREATE VIEW %s AS FROM iceberg_scan('%s/default/%[1]s')", table, w.dir))
	}
	return b.compareOnViews(w.queries, views, w.dir)
}

func (b *bench) compareOnViews(queries []query, peerViews []string, dsn string, ourViews ...string) error {
	peer, err := b.openPythonDuckDB(peerViews...)
	if err != nil {
		return err
	}
	defer peer.close()
	ours, err := b.openOurs(dsn, ourViews...)
	if err != nil {
		return err
	}
	defer ours.close()
	ratios, err := b.compare(ours, peer, queries...)
	b.reportMean(ratios, 1)
	return err
}

func tpchSuite(b *bench) error {
	w, err := b.tpch("tpch-1", 1, "")
	if err != nil {
		return err
	}
	return b.compareWithDuckDB(w)
}

// tpchForeignSuite runs on the files that the data came in, whose layout cannot favour this driver.
func tpchForeignSuite(b *bench) error {
	w, err := b.tpch("tpch-1", 1, "")
	if err != nil {
		return err
	}
	var views []string
	for table, source := range w.Sources {
		views = append(views, fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM iceberg_scan('%s')", table, source))
	}
	return b.compareOnViews(w.queries, views, "mem://views", views...)
}

// deleteOneInTwenty scatters its deletes over every row group of the large tables.
const deleteOneInTwenty = `
	DELETE FROM lineitem WHERE (l_orderkey * 7 + l_linenumber) * 7919 % 10007 < 500;
	DELETE FROM orders WHERE o_orderkey * 7919 % 10007 < 500;
	DELETE FROM partsupp WHERE (ps_partkey * 31 + ps_suppkey) * 7919 % 10007 < 500;
	DELETE FROM part WHERE p_partkey * 7919 % 10007 < 500;
	DELETE FROM customer WHERE c_custkey * 7919 % 10007 < 500`

func tpchDeletesSuite(b *bench) error {
	whole, err := b.tpch("tpch-1", 1, "")
	if err != nil {
		return err
	}
	thinned, err := b.tpch("tpch-1-deletes", 1, deleteOneInTwenty)
	if err != nil {
		return err
	}
	// One round beside DuckDB checks the answers, which the deletes have changed.
	once := *b
	once.runs = 1
	if err := once.compareWithDuckDB(thinned); err != nil {
		return err
	}
	return b.compareTotals("all queries, 5% of rows deleted", thinned.dir, "ours, none deleted", whole.dir, 1.15, whole.queries, thinned.queries)
}

func tpchScaleSuite(b *bench) error {
	const limit = "?memory_limit=2GB"
	small, err := b.tpch("tpch-1", 1, "")
	if err != nil {
		return err
	}
	large, err := b.tpch("tpch-10", 10, "")
	if err != nil {
		return err
	}
	db, err := sql.Open("iceberg", large.dir+limit)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, q := range large.Queries {
		rows, err := q.Run(b.ctx, db)
		if err == nil {
			err = q.Check(rows)
		}
		if err != nil {
			return fmt.Errorf("Q%02d: %w", q.Number, err)
		}
	}
	return b.compareTotals("all queries, scale 10 in 2 GB", large.dir+limit, "ours, scale 1", small.dir+limit, 12, small.queries, large.queries)
}

// compareTotals times this driver on two warehouses in turn, and reports the sums of the best times.
func (b *bench) compareTotals(work, dsn, baseName, baseDSN string, goal float64, baseQueries, queries []query) error {
	var sessions [2]*session
	for i, dsn := range []string{dsn, baseDSN} {
		s, err := b.openOurs(dsn)
		if err != nil {
			return err
		}
		defer s.close()
		sessions[i] = s
	}
	var totals [2]timing
	for n := range queries {
		for i, q := range []query{queries[n], baseQueries[n]} {
			var best timing
			for range b.runs {
				reply, err := sessions[i].do(request{SQL: q.sql, Timed: true})
				if err != nil {
					return fmt.Errorf("%s: %w", q.name, err)
				}
				best = best.improved(reply)
			}
			totals[i] = timing{totals[i].wall + best.wall, totals[i].cpu + best.cpu, max(totals[i].peak, best.peak)}
		}
	}
	b.report(work, totals[0], baseName, totals[1], goal)
	return nil
}
