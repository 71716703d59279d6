package compatibility

import (
	"archive/zip"
	"bytes"
	"context"
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var write = flag.String("write", "", "keep the warehouses that the tests make, in new zip files whose paths begin with this")

const journalName = ".icebergsql.journal"

const script = `
CREATE TABLE accounts (
	id bigserial PRIMARY KEY,
	email varchar(20) NOT NULL UNIQUE,
	balance decimal(12,2) NOT NULL DEFAULT 0 CHECK (balance >= 0),
	opened timestamptz DEFAULT now()
);
INSERT INTO accounts (email, balance) VALUES ('a@example.com', 100), ('b@example.com', 50), ('c@example.com', 0);
DELETE FROM accounts WHERE email = 'c@example.com';

CREATE TABLE transfers (
	id bigint GENERATED ALWAYS AS IDENTITY,
	payer bigint REFERENCES accounts (id),
	amount decimal(12,2)
) TBLPROPERTIES ('format-version'='2');

CREATE TABLE drafts (n bigint, kind string, tags list<string>) PARTITIONED BY (kind) SORTED BY (n);
INSERT INTO drafts SELECT n, CASE WHEN n % 2 = 0 THEN 'even' ELSE 'odd' END, ARRAY['t'] FROM generate_series(1, 200) AS g(n);
ALTER TABLE drafts RENAME TO events;
ALTER TABLE events CREATE TAG loaded;
DELETE FROM events WHERE n % 10 = 3;
ALTER TABLE events ADD COLUMN weight int DEFAULT 1;
UPDATE events SET weight = 5 WHERE n = 4;
ANALYZE events;

CREATE VIEW heavy AS SELECT n FROM events WHERE weight > 1`

// laterScript makes what the oldest warehouse lacks.
const laterScript = `
CREATE TABLE documents (id int PRIMARY KEY, body jsonb UNIQUE, note json, owner struct<name string, tags map<string,int>>);
INSERT INTO documents VALUES (1, '{"b": 1, "a": 2}', '[1,  2]', {'name': 'ann', 'tags': MAP {'x': 1}}), (2, '{"a":2,"b":1}', NULL, NULL);
CREATE VIEW bodies AS SELECT id, body, body -> 'a' AS a FROM documents;

CREATE TABLE readings (sensor int PRIMARY KEY, level double) TBLPROPERTIES ('write.upsert.enabled'='true', 'format-version'='2');
INSERT INTO readings VALUES (1, 0.5), (2, 1.5);
INSERT INTO readings VALUES (1, 2.5) ON CONFLICT (sensor) DO UPDATE SET level = excluded.level;

CREATE NAMESPACE archive;
CREATE TABLE archive.logs (at timestamptz, line string, extra variant) PARTITIONED BY (day(at)) TBLPROPERTIES ('write.format.default'='avro');
INSERT INTO archive.logs VALUES ('2024-03-01 10:00Z', 'up', '{"n": 1}'), ('2024-03-02 10:00Z', 'down', NULL);
ALTER TABLE archive.logs CREATE BRANCH audit;
INSERT INTO archive.logs.branch_audit VALUES ('2024-03-03 10:00Z', 'checked', NULL);
CREATE UNIQUE INDEX one_up ON archive.logs (line) WHERE line = 'up'`

const interrupted = `
BEGIN;
UPDATE accounts SET balance = balance + CASE email WHEN 'a@example.com' THEN -30 ELSE 30 END;
INSERT INTO transfers (payer, amount) SELECT id, 30 FROM accounts WHERE email = 'a@example.com';
COMMIT`

// watchedBucket calls a function before each table version is written.
type watchedBucket struct {
	blobio.Bucket
	beforeVersion func()
}

func (b watchedBucket) Write(ctx context.Context, key string, mode blobio.WriteMode) (blobio.Upload, error) {
	if strings.HasSuffix(key, ".metadata.json") {
		b.beforeVersion()
	}
	return b.Bucket.Write(ctx, key, mode)
}

// keep stores a warehouse, if that was asked for.
func keep(t *testing.T, catalog string, archive []byte) {
	if *write == "" {
		return
	}
	if err := os.WriteFile(*write+"-"+catalog+".zip", archive, 0o644); err != nil {
		t.Fatal(err)
	}
}

// TestWriteDirectory makes a warehouse as a kill would leave it, with one of the two
// tables of its last commit published, and checks it as the stored ones are checked.
func TestWriteDirectory(t *testing.T) {
	dir := t.TempDir()
	if *write != "" {
		// The tables record their location.
		dir = "/tmp/warehouse"
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(dir)
	}
	var archive bytes.Buffer
	var armed bool
	versions := 0
	capture := func() {
		if _, err := os.Stat(filepath.Join(dir, journalName)); err != nil || !armed {
			return
		}
		if versions++; versions == 2 {
			w := zip.NewWriter(&archive)
			if err := w.AddFS(os.DirFS(dir)); err != nil || w.Close() != nil {
				t.Errorf("cannot copy the warehouse: %v", err)
			}
		}
	}
	connector, err := driver.NewConnector(&driver.Config{
		Location: dir,
		OpenBucket: func(_ context.Context, _ string, standard func() (blobio.Bucket, error)) (blobio.Bucket, error) {
			bucket, err := standard()
			return watchedBucket{bucket, capture}, err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	sqltest.Exec(t, db, script)
	sqltest.Exec(t, db, laterScript)
	armed = true
	sqltest.Exec(t, db, interrupted)
	keep(t, "directory", archive.Bytes())
	// A copy must not depend on the original.
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	checkDirectory(t, archive.Bytes(), checkTables, checkLaterTables)
}
