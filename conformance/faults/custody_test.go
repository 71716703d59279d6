package faults

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const (
	victim   = "secretvictm!"
	survivor = "secretother!"
	refused  = "55000"
	soon     = `older_than => now() + INTERVAL '1 hour'`
)

// story is a lake with a table t of two rows in the catalog a, and an empty catalog b.
type story struct {
	*lake
	a, b *sql.DB
}

func (s story) run(db *sql.DB, script string, args ...any) {
	s.Helper()
	sqltest.Exec(s.T, db, fmt.Sprintf(script, args...))
}

func (s story) create(db *sql.DB, table, properties string) {
	s.Helper()
	s.run(db, `CREATE TABLE %s TBLPROPERTIES (%s) AS SELECT * FROM (VALUES (1, '%s'), (2, '%s')) v (id, v)`,
		table, uncompressed+properties, victim, survivor)
}

func (s story) register(db *sql.DB, table, file string) {
	s.Helper()
	s.run(db, `CALL register_table('%s', '%s')`, table, file)
}

// locate runs a statement that gives a table a location, and skips the story on a catalog that allows none.
func (s story) locate(db *sql.DB, statement string) {
	s.Helper()
	_, err := db.Exec(statement)
	if sqltest.Code(err) == notSupported {
		s.Skip("a file catalog fixes its tables' locations")
	}
	must(s, err)
}

func (s story) erase(db *sql.DB, table string) {
	s.Helper()
	s.run(db, `DELETE FROM %[1]s WHERE id = 1; CALL rewrite_data_files('%[1]s'); CALL expire_snapshots('%[1]s', %[2]s)`, table, soon)
}

// sweep removes orphans, unless that is refused.
func (s story) sweep(db *sql.DB, table string) {
	s.Helper()
	if _, err := db.Exec(fmt.Sprintf(`CALL remove_orphan_files('%s', %s)`, table, soon)); sqltest.Code(err) != refused {
		must(s, err)
	}
}

// ravage makes a table delete all that it can, in every way.
func (s story) ravage(db *sql.DB, table string) {
	s.Helper()
	s.sweep(db, table)
	s.run(db, `TRUNCATE %[1]s; CALL expire_snapshots('%[1]s', %[2]s)`, table, soon)
	s.sweep(db, table)
	s.run(db, `DROP TABLE %s PURGE`, table)
}

func (s story) wantWhole(db *sql.DB, table string) {
	s.Helper()
	sqltest.Want(s.T, db, `SELECT v FROM `+table+` WHERE id <= 2 ORDER BY id`, victim, survivor)
	for _, id := range sqltest.Rows(s.T, db, `SELECT snapshot_id FROM "`+table+`$snapshots"`) {
		sqltest.Rows(s.T, db, `SELECT * FROM `+table+` FOR VERSION AS OF `+id)
	}
}

func (s story) wantTraces(secrets ...string) {
	s.Helper()
	if found := s.traces(); !slices.Equal(slices.Sorted(maps.Keys(found)), secrets) {
		s.Errorf("the storage has %v, want %v", found, secrets)
	}
}

func (s story) wantNoFiles() {
	s.Helper()
	if left := s.tableFiles(); len(left) > 0 {
		s.Errorf("files are left: %q", left)
	}
}

func (s story) dataFile(table string) string {
	return sqltest.Rows(s.T, s.a, `SELECT file_path FROM "`+table+`$files"`)[0]
}

// inBoth plays a story with its second table in the first one's catalog, and then in another.
func inBoth(stories map[string]func(story), name string, play func(s story, second *sql.DB)) {
	stories[name+" in the same catalog"] = func(s story) { play(s, s.a) }
	stories[name+" in another catalog"] = func(s story) { play(s, s.b) }
}

func custodyStories() map[string]func(story) {
	stories := map[string]func(story){
		"expiry erases a row": func(s story) {
			s.wantTraces(survivor, victim)
			s.erase(s.a, "t")
			s.wantTraces(survivor)
		},
		"a renamed table erases its older files": func(s story) {
			s.run(s.a, `ALTER TABLE t RENAME TO other.q; ALTER TABLE other.q RENAME TO r`)
			name := sqltest.Rows(s.T, s.a, `SELECT table_schema || '.' || table_name FROM information_schema.tables WHERE table_name = 'r'`)[0]
			s.erase(s.a, name)
			s.wantTraces(survivor)
			s.run(s.a, `DROP TABLE %s PURGE`, name)
			s.wantNoFiles()
		},
		"a renamed table sweeps its old directory": func(s story) {
			stray := s.dataFile("t") + ".stray"
			must(s, s.store.WriteFile(s.Context(), stray, nil))
			s.run(s.a, `ALTER TABLE t RENAME TO q`)
			s.create(s.a, "t", "")
			found := sqltest.Rows(s.T, s.a, `CALL remove_orphan_files('q', `+soon+`, location => '`+stray[:strings.LastIndex(stray, "/")]+`')`)
			if !slices.Equal(found, []string{stray}) {
				s.Errorf("removed %q", found)
			}
			s.ravage(s.a, "q")
			s.wantWhole(s.a, "t")
		},
		"a new table leaves the files of its name's former owner": func(s story) {
			s.run(s.a, `ALTER TABLE t RENAME TO q`)
			s.create(s.a, "t", "")
			s.ravage(s.a, "t")
			s.wantWhole(s.a, "q")
		},
		"a changed data path is still the table's": func(s story) {
			s.run(s.a, `DROP TABLE t PURGE`)
			s.create(s.a, "t", `, 'write.data.path' = '`+s.root+`/first', 'write.metadata.path' = '`+s.root+`/meta'`)
			s.run(s.a, `ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '%s/second')`, s.root)
			s.run(s.a, `ALTER TABLE t UNSET TBLPROPERTIES ('write.metadata.path')`)
			s.erase(s.a, "t")
			s.wantTraces(survivor)
			s.run(s.a, `DROP TABLE t PURGE`)
			s.wantNoFiles()
		},
		"a former location is still the table's": func(s story) {
			s.locate(s.a, `ALTER TABLE t SET LOCATION '`+s.root+`/moved'`)
			s.erase(s.a, "t")
			s.wantTraces(survivor)
			s.run(s.a, `DROP TABLE t PURGE`)
			s.wantNoFiles()
		},
		"a rollback deletes the files in a path that it undoes": func(s story) {
			s.run(s.a, `BEGIN; ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '%s/new');
				INSERT INTO t VALUES (3, 'secretundon!'); SELECT * FROM t; ROLLBACK`, s.root)
			s.wantTraces(survivor, victim)
		},
		"a partition's value leaves with its rows": func(s story) {
			s.run(s.a, `CREATE TABLE p PARTITIONED BY (v) AS SELECT * FROM t; DROP TABLE t PURGE`)
			s.run(s.a, `BEGIN; INSERT INTO p VALUES (3, 'secretundon!'); SELECT * FROM p; ROLLBACK`)
			s.run(s.a, `DELETE FROM p WHERE id = 1; CALL rewrite_manifests('p'); CALL expire_snapshots('p', %s)`, soon)
			s.wantTraces(survivor)
		},
	}
	inBoth(stories, "a registered table leaves its source whole", func(s story, second *sql.DB) {
		for _, destroy := range []func(){func() { s.run(second, `DROP TABLE u PURGE`) }, func() { s.ravage(second, "u") }} {
			s.register(second, "u", metadataFile(s.T, s.a, "t"))
			s.run(s.a, `INSERT INTO t VALUES (3, 'later')`)
			destroy()
			s.wantWhole(s.a, "t")
		}
		s.run(s.a, `DROP TABLE t PURGE`)
		s.wantTraces()
	})
	inBoth(stories, "a source leaves whole an old version that was registered", func(s story, second *sql.DB) {
		old := metadataFile(s.T, s.a, "t")
		s.run(s.a, `DELETE FROM t; ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '5')`)
		s.register(second, "u", old)
		s.run(second, `INSERT INTO u VALUES (3, 'own')`)
		s.run(s.a, `ALTER TABLE t RENAME TO q`)
		s.ravage(s.a, "q")
		s.wantWhole(second, "u")
		s.run(second, `DROP TABLE u PURGE`)
		s.wantTraces()
	})
	inBoth(stories, "the last to let go erases a shared row", func(s story, second *sql.DB) {
		s.register(second, "u", metadataFile(s.T, s.a, "t"))
		s.erase(s.a, "t")
		s.wantWhole(second, "u")
		s.erase(second, "u")
		s.wantTraces(survivor)
	})
	inBoth(stories, "old metadata is deleted by its owner alone", func(s story, second *sql.DB) {
		s.run(s.a, `ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1')`)
		s.register(second, "u", metadataFile(s.T, s.a, "t"))
		sqltest.Exec(s.T, second, strings.Repeat(`INSERT INTO u VALUES (3, 'own');`, 3))
		s.wantWhole(s.a, "t")
		s.register(second, "v", metadataFile(s.T, s.a, "t"))
		sqltest.Exec(s.T, s.a, strings.Repeat(`INSERT INTO t VALUES (3, 'own');`, 3))
		s.wantWhole(second, "v")
	})
	inBoth(stories, "a table is registered and then dropped", func(s story, second *sql.DB) {
		s.register(second, "u", metadataFile(s.T, s.a, "t"))
		s.run(s.a, `DROP TABLE t`)
		s.create(s.a, "t", "")
		s.ravage(s.a, "t")
		s.wantWhole(second, "u")
		s.erase(second, "u")
		s.wantTraces(survivor)
	})
	inBoth(stories, "a table is dropped and then registered", func(s story, second *sql.DB) {
		s.register(second, "u", s.drop(s.a, "t"))
		s.wantWhole(second, "u")
		s.run(second, `CALL remove_orphan_files('u', %s)`, soon)
		s.erase(second, "u")
		s.wantTraces(survivor)
	})
	inBoth(stories, "imported files stay while either table needs them", func(s story, second *sql.DB) {
		for _, table := range []string{"u", "v"} {
			s.run(second, `CREATE TABLE %[1]s (id int, v text); CALL add_files('%[1]s', '%[2]s')`, table, s.dataFile("t"))
		}
		s.run(second, `DROP TABLE v PURGE`)
		s.wantWhole(s.a, "t")
		s.erase(s.a, "t")
		s.sweep(s.a, "t")
		s.wantWhole(second, "u")
		s.erase(second, "u")
		s.run(s.a, `CALL remove_orphan_files('t', %s)`, soon)
		s.wantTraces(survivor)
	})
	inBoth(stories, "a table writes within another's location", func(s story, second *sql.DB) {
		location := describe(s.T, s.a, "t", "Location")
		s.create(second, "u", `, 'write.data.path' = '`+location+`/data', 'write.metadata.path' = '`+location+`/inner'`)
		s.sweep(s.a, "t")
		s.run(second, `ALTER TABLE u UNSET TBLPROPERTIES ('write.data.path')`)
		s.ravage(s.a, "t")
		s.wantWhole(second, "u")
	})
	inBoth(stories, "a borrowed file stays borrowed through a registration", func(s story, second *sql.DB) {
		s.run(second, `CREATE TABLE u (id int, v text) TBLPROPERTIES ('write.data.path' = '%s')`, describe(s.T, s.a, "t", "Location"))
		s.run(second, `CALL add_files('u', '%s')`, s.dataFile("t"))
		s.register(second, "v", metadataFile(s.T, second, "u"))
		s.register(second, "w", s.drop(second, "u"))
		s.ravage(second, "v")
		s.ravage(second, "w")
		s.wantWhole(s.a, "t")
		s.erase(s.a, "t")
		s.wantTraces(survivor)
	})
	inBoth(stories, "two tables share a data path and a file in it", func(s story, second *sql.DB) {
		shared := `'write.data.path' = '` + s.root + `/shared'`
		s.create(s.a, "lender", ", "+shared)
		for _, table := range []string{"u", "v"} {
			s.run(second, `CREATE TABLE %[1]s (id int, v text) TBLPROPERTIES (%[2]s)`, table, shared)
			s.run(second, `CALL add_files('%s', '%s')`, table, s.dataFile("lender"))
		}
		s.ravage(second, "v")
		s.wantWhole(s.a, "lender")
		s.ravage(s.a, "lender")
		s.wantWhole(second, "u")
	})
	return stories
}

// drop drops a table, and returns the file from which it can be registered.
func (l *lake) drop(db *sql.DB, table string) string {
	file := metadataFile(l.T, db, table)
	sqltest.Exec(l.T, db, `DROP TABLE `+table)
	saved, err := l.store.List(l.Context(), file[:strings.LastIndex(file, "/")], "dropped-")
	must(l, err)
	if _, err := l.store.Stat(l.Context(), file); err == nil {
		return file
	}
	newest := ""
	for _, info := range saved {
		newest = max(newest, info.Location)
	}
	return newest
}

func tell(t *testing.T, scheme string, a, b catalogKind, stories map[string]func(story)) {
	for name, play := range stories {
		t.Run(name, func(t *testing.T) {
			l := newLake(t, scheme)
			s := story{l, l.open(a, "a"), l.open(b, "b")}
			s.create(s.a, "t", "")
			play(s)
		})
	}
}

func TestNoTableLosesAFileAndErasedRowsLeave(t *testing.T) {
	for _, c := range []struct {
		name, scheme string
		a, b         catalogKind
	}{
		{"directory and sqlite", "", fileCatalog, sqliteCatalog},
		{"memory and rest", "mem://", fileCatalog, restCatalog},
		{"bucket and bucket", "bucket://", fileCatalog, fileCatalog},
		{"sqlite and memory", "mem://", sqliteCatalog, fileCatalog},
		{"rest and sqlite", "mem://", restCatalog, sqliteCatalog},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tell(t, c.scheme, c.a, c.b, custodyStories())
			tell(t, c.scheme, c.a, c.b, borrowingStories())
		})
	}
}

func TestReplacedTablesLeaveWithTheirSuccessor(t *testing.T) {
	const replace = `CREATE OR REPLACE TABLE q AS SELECT 1 AS id;`
	for name, kind := range map[string]catalogKind{"directory": fileCatalog, "sqlite": sqliteCatalog} {
		t.Run(name, func(t *testing.T) {
			tell(t, "", kind, sqliteCatalog, map[string]func(story){
				"by PURGE": func(s story) {
					s.run(s.a, `ALTER TABLE t RENAME TO q;`+replace+replace+`ALTER TABLE q RENAME TO r`)
					s.wantTraces(survivor, victim)
					s.run(s.a, `DROP TABLE r PURGE`)
					s.wantNoFiles()
				},
				"as orphans": func(s story) {
					s.run(s.a, `ALTER TABLE t RENAME TO q;`+replace+`CALL remove_orphan_files('q')`)
					s.wantTraces(survivor, victim)
					s.run(s.a, `CALL remove_orphan_files('q', %s)`, soon)
					s.wantTraces()
					sqltest.Want(s.T, s.a, `SELECT * FROM q`, "1")
				},
				"though a registered table sweeps their location": func(s story) {
					s.run(s.a, `ALTER TABLE t RENAME TO q; ALTER TABLE q SET TBLPROPERTIES ('write.data.path' = '%s/outside')`, s.root)
					s.register(s.a, "u", metadataFile(s.T, s.a, "q"))
					s.run(s.a, `INSERT INTO q VALUES (3, 'secretlater!');`+replace)
					s.ravage(s.a, "u")
					s.run(s.a, `DROP TABLE q PURGE`)
					s.wantTraces()
				},
				"though a registered table sweeps their former location": func(s story) {
					s.run(s.a, `ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '%s/outside')`, s.root)
					s.register(s.b, "u", metadataFile(s.T, s.a, "t"))
					s.run(s.a, `INSERT INTO t VALUES (3, 'secretlater!'); ALTER TABLE t RENAME TO q;`+replace)
					s.ravage(s.b, "u")
					s.run(s.a, `DROP TABLE q PURGE`)
					s.wantTraces()
				},
				"though a registered table is purged first": func(s story) {
					s.run(s.a, `ALTER TABLE t RENAME TO q`)
					s.register(s.a, "u", metadataFile(s.T, s.a, "q"))
					s.run(s.a, `INSERT INTO q VALUES (3, 'secretlater!');`+replace+`DROP TABLE u PURGE; DROP TABLE q PURGE`)
					s.wantTraces()
				},
				"unless they were registered": func(s story) {
					s.run(s.a, `ALTER TABLE t RENAME TO q`)
					s.register(s.b, "u", metadataFile(s.T, s.a, "q"))
					s.run(s.a, replace)
					s.ravage(s.a, "q")
					s.wantWhole(s.b, "u")
				},
			})
		})
	}
}

func TestACopiedWarehouseDeletesItsOwnFilesOnly(t *testing.T) {
	tell(t, "", fileCatalog, fileCatalog, map[string]func(story){"of replaced and registered tables": func(s story) {
		s.register(s.a, "u", metadataFile(s.T, s.a, "t"))
		s.run(s.a, `ALTER TABLE t RENAME TO q; CREATE OR REPLACE TABLE q AS SELECT 1 AS id; ALTER TABLE q RENAME TO r`)
		s.create(s.a, "outside", `, 'write.data.path' = '`+s.root+`/elsewhere'`)
		original := s.files()
		copied := story{lake: newLake(s.T, "")}
		must(s, os.CopyFS(copied.root, os.DirFS(s.root+"/a")))
		db := sqltest.Open(s.T, copied.root+"?cache_size=0")
		copied.ravage(db, "r")
		copied.wantWhole(db, "u")
		copied.ravage(db, "u")
		copied.ravage(db, "outside")
		copied.wantTraces()
		if now := s.files(); !slices.Equal(now, original) {
			s.Errorf("the original had %q, and has %q", original, now)
		}
	}})
}

const firstReleaseMark = "Files in this directory belong to a table that now has another name. Do not delete them.\n"

// forgetNotices leaves the storage as the first release, or another engine, would have.
func (l *lake) forgetNotices() {
	for _, file := range l.files() {
		if strings.Contains(file, "/.icebergsql/") {
			must(l, l.store.Delete(l.Context(), file))
		}
	}
}

func TestTablesThatLeftNoNoticeAreFoundInTheCatalog(t *testing.T) {
	for name, kind := range map[string]catalogKind{"directory": fileCatalog, "sqlite": sqliteCatalog} {
		t.Run(name, func(t *testing.T) {
			tell(t, "mem://", kind, sqliteCatalog, map[string]func(story){
				"a source": func(s story) {
					s.register(s.a, "other.u", metadataFile(s.T, s.a, "t"))
					s.forgetNotices()
					if name == "directory" {
						marker := describe(s.T, s.a, "t", "Location") + "/metadata/renamed.text"
						must(s, s.store.WriteFile(s.Context(), marker, []byte(firstReleaseMark)))
					}
					s.ravage(s.a, "other.u")
					s.wantWhole(s.a, "t")
				},
				"a data path": func(s story) {
					s.create(s.a, "u", `, 'write.data.path' = '`+describe(s.T, s.a, "t", "Location")+`/data'`)
					s.forgetNotices()
					s.ravage(s.a, "t")
					s.wantWhole(s.a, "u")
				},
			})
		})
	}
}

func TestATableWhoseMetadataIsLostCanBeDropped(t *testing.T) {
	for name, kind := range map[string]catalogKind{"sqlite": sqliteCatalog, "rest": restCatalog} {
		t.Run(name, func(t *testing.T) {
			lose := func(drop string) func(story) {
				return func(s story) {
					s.create(s.a, "u", "")
					must(s, s.store.Delete(s.Context(), metadataFile(s.T, s.a, "t")))
					sqltest.Want(s.T, s.a, `SELECT table_name, column_name FROM information_schema.columns ORDER BY 2`, "u|id", "u|v")
					s.run(s.a, "%s", drop)
					sqltest.Want(s.T, s.a, `SELECT table_name FROM information_schema.tables`, "u")
					s.create(s.a, "t", "")
				}
			}
			tell(t, "mem://", kind, fileCatalog, map[string]func(story){
				"plainly": lose(`DROP TABLE IF EXISTS T`), "with PURGE": lose(`DROP TABLE t PURGE`),
			})
		})
	}
}

// BenchmarkExpiryAmongManyTables shows that an expiry does not read the rest of the catalog.
func BenchmarkExpiryAmongManyTables(b *testing.B) {
	for _, kind := range []string{"directory", "sqlite"} {
		for _, tables := range []int{10, 1000} {
			b.Run(fmt.Sprint(kind, "/", tables), func(b *testing.B) {
				dsn := b.TempDir()
				if kind == "sqlite" {
					dsn = "sqlite://" + dsn + "/catalog.db"
				}
				db := sqltest.Open(b, dsn)
				for i := range tables {
					sqltest.Exec(b, db, fmt.Sprintf(`CREATE TABLE t%d (id int)`, i))
				}
				sqltest.Exec(b, db, `ALTER TABLE t0 RENAME TO t`)
				for b.Loop() {
					sqltest.Exec(b, db, `INSERT OVERWRITE t VALUES (1); CALL expire_snapshots('t', `+soon+`)`)
				}
			})
		}
	}
}
