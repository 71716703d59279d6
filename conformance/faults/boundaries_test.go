package faults

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/transport"
)

// tree describes every file and directory below root.
func tree(t *testing.T, root string) string {
	var text strings.Builder
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		fmt.Fprintln(&text, path, info.Size(), info.ModTime())
		return err
	}))
	return text.String()
}

func TestNamesAndValuesStayInTheWarehouse(t *testing.T) {
	for _, form := range []string{"%s", "sqlite://%s/catalog.db"} {
		root := t.TempDir()
		warehouse := root + "/1/2/3/4/5/warehouse"
		db := sqltest.Open(t, fmt.Sprintf(form, warehouse))
		sqltest.Exec(t, db, `CREATE TABLE t ("../../../../x" text, n int) PARTITIONED BY ("../../../../x")`)
		hostile := []string{"..", "../../../../up", root + "/absolute", `..\..\..\up`, "a/../../../../up"}
		for _, text := range hostile {
			sqltest.Exec(t, db, `INSERT INTO t VALUES (?, 1)`, text)
			for _, statement := range []string{`CREATE TABLE default."%s" AS SELECT 1 AS n`, `CREATE NAMESPACE "%s"`, `ALTER TABLE t RENAME TO "%s"`, `CREATE VIEW "%s" AS SELECT 1`} {
				if _, err := db.Exec(fmt.Sprintf(statement, text)); err == nil {
					t.Errorf(statement+" was accepted", text)
				}
			}
		}
		sqltest.Want(t, db, `SELECT count(DISTINCT "../../../../x") FROM t`, fmt.Sprint(len(hostile)))
		must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			inTable := blobio.Within(path, warehouse+"/default/t/data")
			if (!blobio.Within(path, warehouse) && !blobio.Within(warehouse, path)) || (strings.HasSuffix(path, ".parquet") && !inTable) {
				t.Errorf("%s was created", path)
			}
			return err
		}))
	}
}

func TestReadOnlyBlocksEveryWrite(t *testing.T) {
	for _, form := range []string{"%s", "sqlite://%s/catalog.db"} {
		root := t.TempDir()
		dsn := fmt.Sprintf(form, root)
		sqltest.Exec(t, sqltest.Open(t, dsn), setup)
		before, db := tree(t, root), sqltest.Open(t, dsn+"?read_only=true")
		statements := []string{
			`CREATE NAMESPACE n`, `DROP NAMESPACE default CASCADE`, `ALTER NAMESPACE default SET PROPERTIES ('a' = 'b')`,
			`CREATE INDEX ON t (v)`, `ANALYZE t`, `ALTER TABLE t CREATE TAG v1`, `EXPLAIN ANALYZE DELETE FROM t`,
			`BEGIN READ WRITE; DELETE FROM t; COMMIT`, `CALL register_table('r', '` + root + `/default/t/metadata/v4.metadata.json')`,
			`COPY (SELECT 1) TO '` + root + `/out.csv'`,
		}
		for _, w := range writes {
			statements = append(statements, strings.ReplaceAll(w.sql, "{ns}", "default"))
		}
		for _, statement := range statements {
			sqltest.Fails(t, db, statement, "25006")
		}
		sqltest.Want(t, db, query, "bcd")
		if tree(t, root) != before {
			t.Errorf("read-only statements changed %s", root)
		}
	}
}

func TestExternalAccessBlocksEveryPath(t *testing.T) {
	other := t.TempDir()
	sqltest.Exec(t, sqltest.Open(t, other), setup)
	must(t, os.WriteFile(other+"/f.csv", []byte("id,v\n1,a\n"), 0o600))
	before, db := tree(t, other), sqltest.Open(t, "sqlite://"+t.TempDir()+"/catalog.db?external_access=false")
	sqltest.Exec(t, db, setup)
	for _, statement := range []string{
		`SELECT * FROM iceberg_scan('%s/default/t')`, `SELECT * FROM iceberg_snapshots('%s/default/t')`, `SELECT * FROM iceberg_metadata('%s/default/t')`,
		`SELECT * FROM read_csv('%s/f.csv')`, `SELECT * FROM read_parquet('%s/*/*/data/*.parquet')`, `SELECT * FROM read_json('%s/f.json')`,
		`CREATE VIEW leak AS SELECT * FROM iceberg_scan('%s/default/t')`, `COPY u FROM '%s/f.csv'`, `COPY u TO '%s/out.csv'`,
		`CALL register_table('r', '%s/default/t/metadata/v4.metadata.json')`, `CALL add_files('u', '%s/default/u/data')`,
		`CALL remove_orphan_files('t', location => '%s')`,
		`CREATE TABLE x (id int) LOCATION '%s/x'`, `ALTER TABLE t SET LOCATION '%s/x'`,
		`CREATE TABLE x (id int) TBLPROPERTIES ('write.data.path' = '%s/x')`, `CREATE TABLE x TBLPROPERTIES ('write.metadata.path' = '%s/x') AS SELECT 1 AS id`,
		`ALTER TABLE t SET TBLPROPERTIES ('write.folder-storage.path' = '%s/x')`, `ALTER TABLE t SET TBLPROPERTIES ('icebergsql.former-locations' = '["%s"]')`,
		`CREATE NAMESPACE n LOCATION '%s/x'`, `ALTER NAMESPACE default SET PROPERTIES ('location' = '%s/x')`,
	} {
		sqltest.Fails(t, db, fmt.Sprintf(statement, other), "42501")
	}
	sqltest.Want(t, db, `SELECT count(*) FROM iceberg_scan('default.t')`, "3")
	if tree(t, other) != before {
		t.Errorf("statements changed %s", other)
	}
}

// rewriteMetadata replaces text in every metadata file of a table, as its owner could.
func rewriteMetadata(t *testing.T, store *blobio.Store, table, from, to string) {
	for info, err := range store.Walk(t.Context(), table) {
		must(t, err)
		if strings.HasSuffix(info.Location, ".json") {
			data, err := store.ReadAll(t.Context(), info.Location)
			must(t, err)
			must(t, store.WriteFile(t.Context(), info.Location, bytes.ReplaceAll(data, []byte(from), []byte(to))))
		}
	}
}

func TestRemoteTableCannotReachOtherFiles(t *testing.T) {
	local, bucket := t.TempDir(), "bucket://"+rand.Text()
	store := blobio.New(blobio.Options{OpenBucket: inMemory})
	db := place{dsn: bucket}.open(t, "default", nil)
	defer db.Close()
	sqltest.Exec(t, sqltest.Open(t, local), `CREATE TABLE private AS SELECT 'private' AS v`)
	before := tree(t, local)
	var localList string
	must(t, sqltest.Open(t, local).QueryRow(`SELECT manifest_list FROM "private$snapshots"`).Scan(&localList))

	// pointAt makes a table whose snapshot is another table's.
	pointAt := func(name, manifestList string) {
		sqltest.Exec(t, db, `CREATE TABLE `+name+` AS SELECT 'own' AS v`)
		rewriteMetadata(t, store, bucket+"/default/"+name, sqltest.Rows(t, db, `SELECT manifest_list FROM "`+name+`$snapshots"`)[0], manifestList)
	}
	pointAt("reader", "file://"+localList)
	sqltest.Fails(t, db, `SELECT * FROM reader`, "42501", localList)
	sqltest.Fails(t, db, `SELECT * FROM iceberg_scan('`+bucket+`/default/reader')`, "42501", localList)
	sqltest.Exec(t, db, `DROP TABLE reader PURGE`)

	sqltest.Exec(t, db, `CREATE TABLE writer (v text) TBLPROPERTIES ('write.data.path' = '`+local+`/planted')`)
	sqltest.Fails(t, db, `INSERT INTO writer VALUES ('x')`, "42501")

	sqltest.Exec(t, db, `CREATE TABLE neighbour AS SELECT 'safe' AS v`)
	pointAt("deleter", sqltest.Rows(t, db, `SELECT manifest_list FROM "neighbour$snapshots"`)[0])
	sqltest.Exec(t, db, `DROP TABLE deleter PURGE`)
	sqltest.Want(t, db, `SELECT * FROM neighbour`, "safe")
	if tree(t, local) != before {
		t.Errorf("a remote table changed %s", local)
	}
}

// echo refuses a request and quotes all of it, as a careless server might.
func echo(status int) transport.Func {
	return func(req *http.Request) (*http.Response, error) {
		var body []byte
		if req.Body != nil {
			body, _ = io.ReadAll(req.Body)
		}
		quoted := fmt.Sprintf("<Error><Code>No</Code><Message>%v %s</Message></Error>", req.Header, strings.ReplaceAll(string(body), "&", " "))
		return &http.Response{StatusCode: status, Status: http.StatusText(status), Header: http.Header{}, Body: io.NopCloser(strings.NewReader(quoted))}, nil
	}
}

func TestPlantedSecretsAreNeverShown(t *testing.T) {
	const keys = "s3.endpoint=http://store.test&s3.access-key-id=PLANTEDid&s3.secret-access-key=PLANTEDkey&s3.session-token=PLANTEDsession&http.token=PLANTEDweb"
	var shown bytes.Buffer
	show := func(values ...any) {
		for _, value := range values {
			fmt.Fprintf(&shown, "%v %+[1]v %#[1]v\n", value)
			for err, _ := value.(error); err != nil; err = errors.Unwrap(err) {
				fmt.Fprintln(&shown, err)
			}
		}
	}
	exercise := func(dsn string, server transport.Func, statements ...string) {
		config, err := driver.ParseDSN(dsn)
		if show(config, err); err != nil {
			return
		}
		config.HTTPClient = &http.Client{Transport: server}
		config.Logger = slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
		config.OnStatement = func(_ context.Context, stats driver.Stats) { show(stats.Err) }
		connector, err := driver.NewConnector(config)
		must(t, err)
		db := sql.OpenDB(connector)
		defer db.Close()
		for _, statement := range statements {
			rows, err := sqltest.Query(t.Context(), db, statement)
			show(rows, err)
		}
	}

	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden} {
		for _, dsn := range []string{
			"https://catalog.test?token=PLANTEDtoken&header.X-Key=PLANTEDheader",
			"https://catalog.test?client_id=me&client_secret=PLANTED%2Bsecret",
			"https://catalog.test?authorization_type=sigv4&" + keys,
			"nessie+https://catalog.test?token=PLANTEDtoken",
			"https://me:PLANTEDpassword@catalog.test",
			"s3://bucket/prefix?" + keys,
			"sqlite://" + t.TempDir() + "/catalog.db?warehouse=s3://bucket&" + keys,
			"postgres://me:PLANTEDpassword@[bad/db?password=PLANTEDagain",
			"./dir?tokn=PLANTEDtoken", "./dir?PLANTEDtoken", "https://catalog.test?token=PLANTED%zz",
		} {
			exercise(dsn, echo(status), `SELECT * FROM t`, `CREATE TABLE t (id int)`, `SHOW CATALOG CONFIG`)
		}
		exercise("mem://"+rand.Text()+"?"+keys, echo(status),
			`SELECT * FROM iceberg_scan('https://me:PLANTEDpassword@web.test/t/metadata/v1.metadata.json?signature=PLANTEDsignature')`,
			`SELECT * FROM read_parquet('https://web.test/f.parquet?signature=PLANTEDsignature')`)
	}
	working := restServer(file.New(blobio.New(blobio.Options{}), "mem://"+rand.Text()))
	exercise("http://localhost?token=PLANTEDtoken&header.X-Key=PLANTEDheader&"+keys, working,
		`CREATE TABLE t AS SELECT 1 AS id`, `EXPLAIN SELECT * FROM t`, `EXPLAIN ANALYZE SELECT * FROM t`, `SHOW CATALOG CONFIG`,
		`SHOW CREATE TABLE t`, `DESCRIBE EXTENDED t`, `SHOW TBLPROPERTIES t`, `SELECT * FROM missing`)

	for _, expected := range []string{"HTTP 403", "catalog request", "s3.secret-access-key|***", "files"} {
		if !strings.Contains(shown.String(), expected) {
			t.Errorf("the output lacks %q, so the test did not reach what it is meant to", expected)
		}
	}
	for line := range strings.Lines(shown.String()) {
		if strings.Contains(line, "PLANTED") {
			t.Errorf("a secret was shown: %.400s", line)
		}
	}
}
