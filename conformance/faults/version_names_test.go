package faults

import (
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// A file catalog gives v1.metadata.json and the following names to each table of a name in turn,
// while the log of a table that was registered from an earlier one may still have them.
func TestARegisteredTableLeavesTheVersionsOfALaterTable(t *testing.T) {
	const write = `INSERT INTO u VALUES (3, 'own');`
	shorten := func(s story) {
		s.run(s.a, `ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '2')`)
	}
	stories := map[string]func(story){}
	for name, act := range map[string]func(story){
		"purged":    func(s story) { s.run(s.b, `DROP TABLE u PURGE`) },
		"written":   func(s story) { sqltest.Exec(s.T, s.b, strings.Repeat(write, 5)) },
		"swept":     func(s story) { s.sweep(s.b, "u") },
		"borrowing": func(s story) { s.borrowAndRavage(s.b, "u", s.a, "t") },
	} {
		outlive := func(s story) {
			s.create(s.a, "t", "")
			act(s)
			s.wantWhole(s.a, "t")
		}
		stories[name+" after its source's purge"] = func(s story) {
			shorten(s)
			s.register(s.b, "u", metadataFile(s.T, s.a, "t"))
			s.run(s.a, `DROP TABLE t PURGE`)
			outlive(s)
		}
		stories[name+" after its source's drop"] = func(s story) {
			shorten(s)
			s.register(s.b, "u", s.drop(s.a, "t"))
			outlive(s)
		}
	}
	for name, kind := range map[string]catalogKind{"file": fileCatalog, "sqlite": sqliteCatalog, "rest": restCatalog} {
		t.Run(name, func(t *testing.T) { tell(t, "mem://", fileCatalog, kind, stories) })
	}
}
