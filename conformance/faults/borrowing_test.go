package faults

import (
	"database/sql"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// borrowAndRavage adds a new file of the lender to the borrower, which must leave it whatever it then deletes.
func (s story) borrowAndRavage(db *sql.DB, borrower string, lenderDB *sql.DB, lender string) {
	s.Helper()
	s.run(lenderDB, `INSERT INTO %s VALUES (3, 'lent')`, lender)
	file := sqltest.Rows(s.T, lenderDB, `SELECT file_path FROM "`+lender+`$files" WHERE record_count = 1`)[0]
	s.run(db, `CALL add_files('%s', '%s')`, borrower, file)
	s.ravage(db, borrower)
	s.wantWhole(lenderDB, lender)
}

// borrowingStories add files from directories whose owner is not obvious.
func borrowingStories() map[string]func(story) {
	stories := map[string]func(story){
		"a new table borrows from its name's former owner": func(s story) {
			s.run(s.a, `ALTER TABLE t RENAME TO q; CREATE TABLE t (id int, v text)`)
			s.borrowAndRavage(s.a, "t", s.a, "q")
		},
		"a renamed table borrows from its name's next owner": func(s story) {
			s.run(s.a, `ALTER TABLE t RENAME TO q`)
			s.create(s.a, "t", "")
			s.borrowAndRavage(s.a, "q", s.a, "t")
		},
		"a file that was put in the location and added is the table's": func(s story) {
			file := describe(s.T, s.a, "t", "Location") + "/data/landed.parquet"
			content, err := s.store.ReadAll(s.Context(), s.dataFile("t"))
			must(s, err)
			must(s, s.store.WriteFile(s.Context(), file, content))
			s.run(s.a, `ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1'); TRUNCATE t`)
			s.run(s.a, `CALL add_files('t', '%s'); DROP TABLE t PURGE`, file)
			s.wantTraces()
		},
	}
	inBoth(stories, "a registered table borrows from its source", func(s story, second *sql.DB) {
		s.register(second, "u", metadataFile(s.T, s.a, "t"))
		s.borrowAndRavage(second, "u", s.a, "t")
	})
	inBoth(stories, "a source borrows from its registered table", func(s story, second *sql.DB) {
		s.register(second, "u", metadataFile(s.T, s.a, "t"))
		s.borrowAndRavage(s.a, "t", second, "u")
	})
	inBoth(stories, "a table borrows from another in the same location", func(s story, second *sql.DB) {
		s.locate(second, `CREATE TABLE u (id int, v text) LOCATION '`+describe(s.T, s.a, "t", "Location")+`'`)
		s.borrowAndRavage(second, "u", s.a, "t")
	})
	for name, moveToQ := range map[string]func(story){
		"renamed":    func(s story) { s.run(s.a, `ALTER TABLE t RENAME TO q`) },
		"registered": func(s story) { s.register(s.a, "q", s.drop(s.a, "t")) },
		"relocated": func(s story) {
			s.locate(s.a, `ALTER TABLE t SET LOCATION '`+s.root+`/moved'`)
			s.run(s.a, `ALTER TABLE t RENAME TO q`)
		},
	} {
		inBoth(stories, "a "+name+" table lends from where only its data are left", func(s story, second *sql.DB) {
			file := s.dataFile("t")
			moveToQ(s)
			s.run(s.a, `ALTER TABLE q SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1'); INSERT INTO q VALUES (3, 'own')`)
			s.run(s.a, `CALL rewrite_manifests('q'); CALL expire_snapshots('q', %s)`, soon)
			s.run(second, `CREATE TABLE u (id int, v text); CALL add_files('u', '%s')`, file)
			s.ravage(s.a, "q")
			s.wantWhole(second, "u")
		})
	}
	return stories
}
