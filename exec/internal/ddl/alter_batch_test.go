package ddl_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	random "math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const tableToAlter = `
	CREATE OR REPLACE TABLE t (a int PRIMARY KEY, b smallint CHECK (b > 0), c varchar(5) DEFAULT 'x', d int, e json, f struct<x int>)
	PARTITIONED BY (d) TBLPROPERTIES ('format-version' = '3', 'write.metadata.metrics.column.c' = 'full');
	INSERT INTO t VALUES (1, 2, 'abc', 4, '{}', ROW(6))`

var columnActions = []string{
	"ADD COLUMN @ int", "ADD COLUMN IF NOT EXISTS @ varchar(3) DEFAULT 'y'", "ADD COLUMN @ struct<p json, q int> COMMENT 'new'",
	"ADD COLUMN @ smallint NOT NULL DEFAULT 7", "ADD COLUMN @ int FIRST", "ADD COLUMN @ int NOT NULL",
	"DROP COLUMN IF EXISTS @", "DROP COLUMN @", "RENAME COLUMN @ TO @", "RENAME COLUMN @ TO @",
	"ALTER COLUMN @ TYPE bigint", "ALTER COLUMN @ TYPE varchar(9)", "ALTER COLUMN @ TYPE varchar(2)", "ALTER COLUMN @ COMMENT 'said'",
}

func randomAction(r *random.Rand) string {
	action := columnActions[r.IntN(len(columnActions))]
	for strings.Contains(action, "@") {
		action = strings.Replace(action, "@", string("abcdefCghijk"[r.IntN(12)]), 1)
	}
	return action
}

func openTableToAlter(t *testing.T) *sql.DB {
	db := sqltest.Open(t, "mem://"+rand.Text())
	sqltest.Exec(t, db, tableToAlter)
	return db
}

// stateOf leaves out the table's location.
func stateOf(t *testing.T, db *sql.DB) []string {
	create := strings.Split(strings.Join(sqltest.Rows(t, db, "SHOW CREATE TABLE t"), ""), "\n")
	create = slices.DeleteFunc(create, func(line string) bool { return strings.Contains(line, "mem://") })
	return append(create, sqltest.Rows(t, db, "SELECT * FROM t")...)
}

func TestActionsOfOneStatementDoWhatTheyDoInTurn(t *testing.T) {
	for seed := range uint64(25) {
		r := random.New(random.NewPCG(seed, 0))
		apart, together := openTableToAlter(t), openTableToAlter(t)
		var accepted []string
		for range 16 {
			action := randomAction(r)
			_, err := apart.ExecContext(t.Context(), "ALTER TABLE t "+action)
			if err == nil {
				accepted = append(accepted, action)
				continue
			}
			sqltest.Fails(t, together, "ALTER TABLE t "+strings.Join(append(slices.Clip(accepted), action), ", "), sqltest.Code(err))
		}
		statement := "ALTER TABLE t " + strings.Join(accepted, ", ")
		sqltest.Exec(t, together, statement)
		if got, want := stateOf(t, together), stateOf(t, apart); !slices.Equal(got, want) {
			t.Errorf("%s\ngave %q\nwant %q", statement, got, want)
		}
	}
}

func TestManyAddedColumnsMakeOneSchema(t *testing.T) {
	db := openTableToAlter(t)
	actions := make([]string, 50)
	for i := range actions {
		actions[i] = fmt.Sprintf("ADD COLUMN n%d int", i)
	}
	sqltest.Exec(t, db, "ALTER TABLE t "+strings.Join(actions, ", ")+"; INSERT INTO t (a, n49) VALUES (2, 1)")
	sqltest.Want(t, db, `SELECT max(latest_schema_id) FROM "t$metadata_log_entries"`, "1")
}
