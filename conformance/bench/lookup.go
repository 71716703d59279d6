package main

import (
	"errors"
	"fmt"
	"path/filepath"
)

func init() {
	register("lookup", lookupSuite)
	register("deletes", deletesSuite)
}

const lookupKey = 3_456_789

var lookupSQL = fmt.Sprint("SELECT * FROM events WHERE id = ", lookupKey)

func firstMetadata(warehouse, table string) string {
	return filepath.Join(warehouse, "default", table, "metadata", "v1.metadata.json")
}

// ownEvents returns a warehouse of the events as this driver writes them, after some statements.
func (b *bench) ownEvents(name string, statements ...string) (string, error) {
	source, err := b.events()
	if err != nil {
		return "", err
	}
	var load []string
	for _, table := range []string{"events", "products", "users"} {
		load = append(load, fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM iceberg_scan('%s') ORDER BY 1", table, firstMetadata(source, table)))
	}
	return b.loaded(name, append(load, statements...)...)
}

// loaded returns a warehouse that this driver has filled by running some statements.
func (b *bench) loaded(name string, statements ...string) (string, error) {
	return b.dataset(name, func(dir string) error {
		ours, err := b.openOurs(dir, statements...)
		if err == nil {
			ours.close()
		}
		return err
	})
}

func lookupSuite(b *bench) error {
	theirs, err := b.events()
	if err != nil {
		return err
	}
	own, err := b.ownEvents("own-events")
	if err != nil {
		return err
	}
	// DuckDB too is quicker on our files, so that ratio is given both ways.
	return errors.Join(
		b.lookup(theirs, theirs, query{name: "one row by sorted key, PyIceberg's files", ratioGoal: 1.0 / 3}),
		b.lookup(own, own, query{name: "one row by sorted key, our files", ratioGoal: 1.0 / 20}),
		b.lookup(own, theirs, query{name: "the same, with the peer on PyIceberg's files", ratioGoal: 1.0 / 20}))
}

func (b *bench) lookup(warehouse, peerWarehouse string, q query) error {
	ours, duckDB, err := b.openBeside(warehouse, peerWarehouse)
	if err != nil {
		return err
	}
	defer ours.close()
	defer duckDB.close()
	q.sql = lookupSQL
	_, err = b.compare(ours, duckDB, q)
	return err
}

// deletesSuite compares tables of the same live rows, so that the answers agree: one has 5% more
// rows under deletion vectors, and the other was written without them.
func deletesSuite(b *bench) error {
	const doomed = "user_id % 20 = 7"
	withDeletes, err := b.ownEvents("deleted-events", "DELETE FROM events WHERE "+doomed)
	if err != nil {
		return err
	}
	without, err := b.ownEvents("purged-events", "CREATE TABLE live AS SELECT * FROM events WHERE NOT "+doomed+" ORDER BY id",
		"DROP TABLE events PURGE", "ALTER TABLE live RENAME TO events")
	if err != nil {
		return err
	}
	ours, err := b.openOurs(withDeletes)
	if err != nil {
		return err
	}
	defer ours.close()
	peer, err := start("without deletes", b.worker("iceberg", without, ""))
	if err != nil {
		return err
	}
	defer peer.close()
	var queries []query
	for _, q := range scanQueries {
		queries = append(queries, query{name: q.name, sql: q.sql})
	}
	ratios, err := b.compare(ours, peer, queries...)
	b.reportMean(ratios, 1.15)
	return err
}
