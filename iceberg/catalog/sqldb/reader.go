package sqldb

import (
	"context"
	"database/sql"
	"math"
	"strconv"
	"sync"

	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// The history numbers the latest commits of several names, and records the table that each name
// stood for before, or an empty location. A row with an empty name claims the number.
const (
	createHistory = `CREATE TABLE IF NOT EXISTS icebergsql_history (
		catalog_name VARCHAR(255) NOT NULL, commit_number BIGINT NOT NULL,
		table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, replaced_location VARCHAR(1000) NOT NULL,
		PRIMARY KEY (catalog_name, commit_number, table_namespace, table_name))`
	insertHistory = "INSERT INTO icebergsql_history VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
	lastCommit    = "SELECT COALESCE(MAX(commit_number), 0) FROM icebergsql_history WHERE catalog_name = $1"
	historyKept   = 1000
)

// record adds a commit to the history. Its claim waits for a rival's transaction to end, so numbers
// are in the order of commits.
func (c *sqlCatalog) record(ctx context.Context, tx *sql.Tx, slots []*draft.Slot) error {
	var number int64
	for claimed := false; !claimed; {
		err := tx.QueryRowContext(ctx, lastCommit, c.cfg.Name).Scan(&number)
		if number++; err == nil {
			claimed, err = changed(ctx, tx, insertHistory, c.cfg.Name, number, "", "", "")
		}
		if err != nil {
			return err
		}
	}
	for _, slot := range slots {
		replaced := draft.Entry{Table: slot.Before.Table}.File()
		if _, err := tx.ExecContext(ctx, insertHistory, c.cfg.Name, number, slot.Ident.Namespace.String(), slot.Ident.Name, replaced); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM icebergsql_history WHERE catalog_name = $1 AND commit_number <= $2", c.cfg.Name, number-historyKept)
	return err
}

// reader hides the commits of several names that come after its first load. Unlike a database
// transaction, it holds no connection and blocks no writer.
type reader struct {
	catalog *sqlCatalog

	mu    sync.Mutex
	shown int64 // the number of the last commit that it shows
}

const notStarted = math.MaxInt64

func (c *sqlCatalog) NewReader() catalog.Reader {
	if !c.hasHistory {
		return c
	}
	return &reader{catalog: c, shown: notStarted}
}

func (r *reader) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	c := r.catalog
	r.mu.Lock()
	defer r.mu.Unlock()

	// One statement sees one state of the database.
	query := `SELECT COALESCE(
			(SELECT replaced_location FROM icebergsql_history` + whereName + ` AND commit_number > $4 ORDER BY commit_number LIMIT 1),
			(SELECT metadata_location FROM iceberg_tables` + whereName + ` AND ` + c.typeColumn() + ` = 'TABLE'), ''),
		(` + lastCommit + `)`
	for attempt := 1; ; attempt++ {
		rows, err := c.texts(ctx, query, c.nameArgs(id, r.shown)...)
		if err != nil {
			return nil, err
		}
		location := rows[0][0]
		last, err := strconv.ParseInt(rows[0][1], 10, 64)
		if err != nil {
			return nil, c.failure(ctx, err)
		}
		if last-historyKept > r.shown {
			return nil, draft.TooOld(id)
		}
		if location == "" {
			return nil, draft.NoTable(id)
		}
		entry, err := stored.File{Location: location}.Read(ctx, c.store)
		switch {
		case err == nil:
			r.shown = min(r.shown, last)
			return c.table(id, entry.Table), nil
		case sqlerr.CodeOf(err) != sqlerr.UndefinedFile:
			return nil, err
		case last > r.shown:
			return nil, draft.TooOld(id)
		case attempt == maxAttempts:
			return nil, err
		}
	}
}
