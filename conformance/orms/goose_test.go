package orms

import (
	"testing"
	"testing/fstest"

	"github.com/pressly/goose/v3"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func migration(up, down string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("-- +goose Up\n" + up + "\n-- +goose Down\n" + down + "\n")}
}

var migrations = fstest.MapFS{
	"1_events.sql": migration("CREATE TABLE events (id bigint NOT NULL);\nINSERT INTO events VALUES (1);", "DROP TABLE events;"),
	"2_note.sql":   migration("ALTER TABLE events ADD COLUMN note text;\nUPDATE events SET note = 'a';", "ALTER TABLE events DROP COLUMN note;"),
	"3_broken.sql": migration("CREATE TABLE half (a int);\nALTER TABLE events DROP note;\nINSERT INTO events VALUES (NULL);", ""),
}

func TestGoose(t *testing.T) {
	for dialect, options := range map[goose.Dialect]string{goose.DialectPostgres: "", goose.DialectMySQL: "?dialect=mysql"} {
		t.Run(string(dialect), func(t *testing.T) {
			db, ok, ctx := open(t, options), succeeds(t), t.Context()
			provider, err := goose.NewProvider(dialect, db, migrations)
			must(t, err)
			ok(provider.UpTo(ctx, 2))

			// A migration that fails leaves nothing behind.
			_, err = provider.Up(ctx)
			sqltest.WantError(t, err, "23502")
			version, err := provider.GetDBVersion(ctx)
			must(t, err)
			equal(t, version, 2)
			sqltest.Want(t, db, "SHOW TABLES", "events", "goose_db_version")
			sqltest.Want(t, db, "SELECT * FROM events", "1|a")

			status, err := provider.Status(ctx)
			must(t, err)
			equal(t, []goose.State{status[1].State, status[2].State}, []goose.State{goose.StateApplied, goose.StatePending})
			ok(provider.Down(ctx))
			sqltest.Want(t, db, "SELECT * FROM events", "1")
			ok(provider.DownTo(ctx, 0))
			sqltest.Want(t, db, "SHOW TABLES", "goose_db_version")
		})
	}
}

func TestGooseFunctions(t *testing.T) {
	db := open(t, "")
	goose.SetBaseFS(migrations)
	goose.SetLogger(goose.NopLogger())
	must(t, goose.SetDialect("postgres"))
	must(t, goose.UpTo(db, ".", 2))
	must(t, goose.Redo(db, "."))
	sqltest.Want(t, db, "SELECT * FROM events", "1|a")
	must(t, goose.Reset(db, "."))
	sqltest.Want(t, db, "SHOW TABLES", "goose_db_version")
}
