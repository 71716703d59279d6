// Package sqldb is the catalog in a SQLite or PostgreSQL database, in the tables that Java's
// JdbcCatalog and PyIceberg's SqlCatalog use, so that all three can share it.
//
// A commit writes new metadata files and then, in one database transaction, swaps each pointer on
// condition that it is still the one that was read.
package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/iceberg/internal/custody"
	"github.com/icebergsql/icebergsql/internal/secret"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Config says which catalog of a database to use.
type Config struct {
	// Name is the catalog's name in the database; the default is "default".
	Name string
	// Warehouse is where new tables go, unless their namespace has a location.
	Warehouse string
	// Secrets are masked in the database's error messages.
	Secrets []string
}

type sqlCatalog struct {
	db    *sql.DB
	store *blobio.Store
	cfg   Config
	// hasViews is false in the first version of the layout, which lacks the column iceberg_type.
	hasViews   bool
	hasHistory bool
}

const (
	createTables = `CREATE TABLE IF NOT EXISTS iceberg_tables (
		catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
		PRIMARY KEY (catalog_name, table_namespace, table_name))`
	createNamespaces = `CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
		catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
		property_key VARCHAR(255), property_value VARCHAR(1000),
		PRIMARY KEY (catalog_name, namespace, property_key))`
)

// Open returns the catalog in db, and creates its tables unless the store is read-only. If it
// succeeds, the catalog's Close closes db.
func Open(ctx context.Context, db *sql.DB, store *blobio.Store, cfg Config) (catalog.Catalog, error) {
	cfg.Name, cfg.Warehouse = cmp.Or(cfg.Name, "default"), stored.Absolute(cfg.Warehouse)
	// The token is for the web servers that the user names, not those that a table does.
	store = store.WithAccess(blobio.Access{Properties: map[string]string{"http.token": ""}})
	c := &sqlCatalog{db: db, store: store, cfg: cfg}
	if err := db.PingContext(ctx); err != nil {
		return nil, c.failure(ctx, err)
	}
	columns, err := c.ensureTable(ctx, "iceberg_tables", createTables)
	if err == nil {
		_, err = c.ensureTable(ctx, "iceberg_namespace_properties", createNamespaces)
	}
	if err != nil {
		return nil, c.failure(ctx, err)
	}
	c.hasViews = slices.Contains(columns, "iceberg_type")
	_, err = c.ensureTable(ctx, "icebergsql_history", createHistory)
	// A user who may not create it can still use the catalog. A passing fault must not look like that,
	// or this handle's commits would go unrecorded for as long as it lives.
	if c.hasHistory = err == nil; err != nil && !missingOrForbidden(err) {
		return nil, c.failure(ctx, err)
	}
	return c, nil
}

// stateOf returns the SQLSTATE of a database's answer, or "". SQLite has none.
func stateOf(err error) sqlerr.Code {
	var answered interface{ SQLState() string }
	if errors.As(err, &answered) {
		return sqlerr.Code(answered.SQLState())
	}
	return ""
}

func missingOrForbidden(err error) bool {
	return slices.Contains([]sqlerr.Code{sqlerr.UndefinedTable, sqlerr.InsufficientPrivilege, sqlerr.ReadOnly}, stateOf(err)) ||
		strings.Contains(err.Error(), "no such table") || strings.Contains(err.Error(), "readonly database")
}

// ensureTable returns the columns of a table, which it creates if need be.
func (c *sqlCatalog) ensureTable(ctx context.Context, name, create string) ([]string, error) {
	columns := func() ([]string, error) {
		rows, err := c.db.QueryContext(ctx, "SELECT * FROM "+name+" WHERE 1 = 0")
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		return rows.Columns()
	}
	found, err := columns()
	if err == nil || c.store.IsReadOnly() {
		return found, err
	}
	_, createErr := c.db.ExecContext(ctx, create) // fails, in PostgreSQL, when another process is doing the same
	if found, err = columns(); err != nil {
		return nil, cmp.Or(createErr, err)
	}
	return found, nil
}

// failure describes an error of the database. The cause is left out, since drivers quote their DSN in it.
func (c *sqlCatalog) failure(ctx context.Context, err error) error {
	if err == nil || sqlerr.CodeOf(err) != "" {
		return err
	}
	if ctx.Err() != nil {
		return sqlerr.New(sqlerr.Canceled, "%w", ctx.Err())
	}
	code := stateOf(err)
	switch code {
	case sqlerr.InsufficientPrivilege, sqlerr.SerializationFailure:
	case "":
		code = sqlerr.ConnectionFailure
	case "28P01", sqlerr.InvalidAuthorization:
		code = sqlerr.InvalidAuthorization
	default:
		code = sqlerr.ServerRejected
	}
	return sqlerr.New(code, "the catalog's database: %s", secret.Scrub(err.Error(), c.cfg.Secrets...))
}

// texts returns the rows of a query as text, and repeats it if the connection breaks.
func (c *sqlCatalog) texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	const tries = 3
	for try := 1; ; try++ {
		rows, err := c.textsOnce(ctx, query, args...)
		if try == tries || sqlerr.CodeOf(err) != sqlerr.ConnectionFailure {
			return rows, err
		}
	}
}

func (c *sqlCatalog) textsOnce(ctx context.Context, query string, args ...any) ([][]string, error) {
	rows, err := c.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, c.failure(ctx, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	var all [][]string
	for err == nil && rows.Next() {
		row, targets := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		err = rows.Scan(targets...)
		all = append(all, row)
	}
	return all, c.failure(ctx, cmp.Or(err, rows.Err()))
}

// transact runs body in a transaction. An error of the final COMMIT has the code CommitUnknown.
func (c *sqlCatalog) transact(ctx context.Context, body func(*sql.Tx) error) error {
	if c.store.IsReadOnly() {
		return errReadOnly
	}
	conn, err := c.db.Conn(ctx)
	if err != nil {
		return c.failure(ctx, err)
	}
	defer conn.Close()
	// Cancellation ends the statements, but not a COMMIT, whose outcome would then be unknown.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		discard(conn)
		return c.failure(ctx, err)
	}
	if err := body(tx); err != nil {
		if tx.Rollback() != nil {
			discard(conn)
		}
		return c.failure(ctx, err)
	}
	if err := tx.Commit(); err != nil {
		discard(conn)
		return sqlerr.New(sqlerr.CommitUnknown, "it is unknown whether the commit happened: %s", c.failure(context.WithoutCancel(ctx), err).Error())
	}
	return nil
}

// discard keeps a connection out of the pool. It may still be within a transaction, whose rows later
// statements would take for committed ones.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

var errReadOnly = sqlerr.New(sqlerr.ReadOnly, "the catalog was opened read-only")

// changed runs a statement and reports whether it touched a row.
func changed(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

func (c *sqlCatalog) Capabilities() catalog.Capabilities {
	return catalog.Capabilities{
		MaxFormatVersion: 3, MultiTable: true, MultiCreate: true, AtomicDDL: true, History: true,
		ConsistentReads: c.hasHistory, Views: c.hasViews,
	}
}

func (c *sqlCatalog) Config() map[string]string {
	config := c.store.Config()
	delete(config, "http.token")
	config["type"], config["catalog"], config["warehouse"] = "sql", c.cfg.Name, blobio.Redact(c.cfg.Warehouse)
	return config
}

func (c *sqlCatalog) Close() error { return c.db.Close() }

// The values of iceberg_type.
const (
	tableType = "TABLE"
	viewType  = "VIEW"
)

// typeColumn is the expression for a row's type.
func (c *sqlCatalog) typeColumn() string {
	if c.hasViews {
		return "COALESCE(iceberg_type, 'TABLE')"
	}
	return "'TABLE'"
}

// whereName takes its first three parameters from nameArgs.
const whereName = " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3"

func (c *sqlCatalog) nameArgs(id catalog.Ident, more ...any) []any {
	return append([]any{c.cfg.Name, id.Namespace.String(), id.Name}, more...)
}

// load returns what a name stands for. With the error of a file that is missing or corrupt, the entry is Lost.
func (c *sqlCatalog) load(ctx context.Context, id catalog.Ident) (draft.Entry, error) {
	for attempt := 1; ; attempt++ {
		rows, err := c.texts(ctx, "SELECT COALESCE(metadata_location, ''), "+c.typeColumn()+" FROM iceberg_tables"+whereName, c.nameArgs(id)...)
		if err != nil || len(rows) == 0 {
			return draft.Entry{}, err
		}
		file := stored.File{Location: rows[0][0], IsView: rows[0][1] == viewType}
		entry, err := file.Read(ctx, c.store)
		switch code := sqlerr.CodeOf(err); {
		case code == sqlerr.UndefinedFile && attempt < maxAttempts:
			// Later commits may have deleted the file since the pointer was read.
		case code == sqlerr.UndefinedFile || code == sqlerr.DataCorrupted:
			return draft.Entry{Lost: &draft.Lost{File: file.Location, IsView: file.IsView, Err: err}}, err
		default:
			return entry, err
		}
	}
}

// PossibleTwins implements custody.TwinFinder: it returns the tables whose metadata lies in t's directories.
func (c *sqlCatalog) PossibleTwins(ctx context.Context, t *catalog.Table) ([]*catalog.Table, error) {
	rows, err := c.texts(ctx, "SELECT table_namespace, table_name, COALESCE(metadata_location, '') FROM iceberg_tables WHERE catalog_name = $1", c.cfg.Name)
	if err != nil {
		return nil, err
	}
	dirs := custody.Directories(t.Metadata)
	var ids []catalog.Ident
	for _, row := range rows {
		if slices.ContainsFunc(dirs, func(dir string) bool { return blobio.Within(row[2], dir) }) {
			ids = append(ids, catalog.Ident{Namespace: strings.Split(row[0], "."), Name: row[1]})
		}
	}
	return custody.Load(ctx, c, ids, func(*catalog.Table) bool { return true })
}

func (c *sqlCatalog) table(id catalog.Ident, table *iceberg.Metadata) *catalog.Table {
	store := c.store.Confine(cmp.Or(table.File, table.Location), custody.Confinement(table)...)
	return &catalog.Table{Ident: id, Metadata: table, Store: store}
}

func (c *sqlCatalog) LoadTable(ctx context.Context, id catalog.Ident) (*catalog.Table, error) {
	entry, err := c.load(ctx, id)
	if err != nil {
		return nil, err
	}
	if entry.Table == nil {
		return nil, draft.NoTable(id)
	}
	return c.table(id, entry.Table), nil
}

func (c *sqlCatalog) LoadView(ctx context.Context, id catalog.Ident) (*iceberg.ViewMetadata, error) {
	entry, err := c.load(ctx, id)
	if err == nil && entry.View == nil {
		err = draft.NoView(id)
	}
	return entry.View, err
}

func (c *sqlCatalog) ListTables(ctx context.Context, ns catalog.Namespace) ([]string, error) {
	return c.list(ctx, ns, tableType)
}

func (c *sqlCatalog) ListViews(ctx context.Context, ns catalog.Namespace) ([]string, error) {
	return c.list(ctx, ns, viewType)
}

func (c *sqlCatalog) list(ctx context.Context, ns catalog.Namespace, wanted string) ([]string, error) {
	rows, err := c.texts(ctx, "SELECT table_name FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND "+c.typeColumn()+" = $3",
		c.cfg.Name, ns.String(), wanted)
	if err == nil && len(rows) == 0 && len(ns) > 0 {
		err = c.requireNamespace(ctx, ns)
	}
	names := slices.Concat(rows...)
	slices.Sort(names)
	return names, err
}
