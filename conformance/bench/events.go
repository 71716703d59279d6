package main

import (
	_ "embed"
	"fmt"
)

func init() {
	register("scan", scanSuite)
	register("stream", streamSuite)
}

//go:embed events.py
var eventsScript string

// events returns a warehouse that PyIceberg wrote: 6 million events, and their products and users.
func (b *bench) events() (string, error) {
	return b.dataset("events", func(dir string) error { return python(eventsScript, dir) })
}

func (b *bench) openEvents() (ours, peer *session, err error) {
	dir, err := b.events()
	if err != nil {
		return nil, nil, err
	}
	return b.openBeside(dir, dir)
}

// openBeside starts this driver on a warehouse of events, and DuckDB on the Parquet files of one.
func (b *bench) openBeside(dir, peerDir string) (ours, peer *session, err error) {
	var views []string
	for _, table := range []string{"events", "products", "users"} {
		views = append(views, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet('%s/default/%[1]s/data/**/*.parquet')", table, peerDir))
	}
	if peer, err = b.openDuckDB(views...); err != nil {
		return nil, nil, err
	}
	if ours, err = b.openOurs(dir); err != nil {
		peer.close()
	}
	return ours, peer, err
}

var scanQueries = []query{
	{name: "filtered sum", ratioGoal: 2, sql: `SELECT sum(price * quantity) FROM events
		WHERE quantity < 24 AND price BETWEEN 200 AND 500 AND product_id >= 2000`},
	{name: "grouped summary", ratioGoal: 2, sql: `SELECT kind, count(*), sum(quantity), avg(price), min(ts), max(ts)
		FROM events GROUP BY kind ORDER BY kind`},
	{name: "selective filter", sql: `SELECT count(*), max(url) FROM events WHERE kind = 'refund' AND product_id IN (7, 1234, 9876)`},
	{name: "LIKE count", sql: `SELECT count(*) FROM events WHERE url LIKE '%kitchen/12%'`},
	{name: "many groups", sql: `SELECT user_id, count(*) AS n, sum(quantity) FROM events GROUP BY user_id ORDER BY n DESC, user_id LIMIT 10`},
	{name: "count distinct", sql: `SELECT count(DISTINCT user_id) FROM events`},
	{name: "top-N", sql: `SELECT * FROM events ORDER BY price DESC, id LIMIT 10`},
	{name: "star join", sql: `SELECT brand, country, sum(price) AS revenue FROM events JOIN products USING (product_id) JOIN users USING (user_id)
		WHERE aisle < 5 AND age BETWEEN 30 AND 39 GROUP BY brand, country ORDER BY revenue DESC, brand, country LIMIT 10`},
}

func scanSuite(b *bench) error {
	ours, peer, err := b.openEvents()
	if err != nil {
		return err
	}
	defer ours.close()
	defer peer.close()
	ratios, err := b.compare(ours, peer, scanQueries...)
	b.reportMean(ratios, 1)
	return err
}

func streamSuite(b *bench) error {
	ours, peer, err := b.openEvents()
	if err != nil {
		return err
	}
	defer ours.close()
	defer peer.close()
	all := query{name: "`SELECT *` through `rows.Scan`", sql: "SELECT * FROM events", streamed: true, ratioGoal: 1.0 / 3}
	if _, err := b.compare(ours, peer, all); err != nil {
		return err
	}
	last, err := ours.do(request{SQL: all.sql, Timed: true})
	if last.Peak > 0 {
		b.reportFigure("its peak memory, in MB", float64(last.Peak)/1e6, 300)
	}
	return err
}
