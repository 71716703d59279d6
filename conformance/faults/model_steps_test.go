package faults

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

const (
	mostTables   = 4
	notSupported = "0A000"
)

// step does one random thing. It makes at most one snapshot of a table.
func (w *world) step() {
	if len(w.tables) == 0 || len(w.tables) < mostTables && w.IntN(8) == 0 {
		w.create(nil)
		return
	}
	pick(w,
		w.insert, w.insert, w.insert, w.insert, w.insert, w.update, w.update, w.delete, w.delete, w.merge, w.rollBack,
		w.evolve, w.evolve, w.repartition, w.movePath, w.tag, w.rewrite, w.expire, w.expire, w.sweep, w.sweep,
		w.rename, w.rename, w.remember, w.register, w.register, w.move, w.borrow, w.create, w.purge, w.abandon,
		func(*modelTable) { w.checkErasure() },
	)(pick(w, w.tables...))
}

// freeName chooses among few names, so that they are often used again.
func (w *world) freeName(db *sql.DB) string {
	for {
		name := pick(w, "default", "other") + "." + pick(w, "a", "b", "c", "d")
		if !slices.ContainsFunc(w.tables, func(t *modelTable) bool { return t.db == db && t.name == name }) {
			return name
		}
	}
}

// somePath is a directory that other tables may use too.
func (w *world) somePath() string {
	if len(w.tables) == 0 || w.IntN(2) == 0 {
		return w.root + pick(w, "/shared", "/shared/inner", "/elsewhere")
	}
	t := pick(w, w.tables...)
	return describe(w.T, t.db, t.name, "Location") + pick(w, "", "/data", "/nested")
}

// create makes a table, in place of another unless that is nil.
func (w *world) create(replaced *modelTable) {
	t := &modelTable{
		state: state{columns: []column{{w.nextID(), "n", false}, {w.nextID(), "a", true}}}, db: pick(w, w.catalogs...),
		snapshots: map[string]state{}, tags: map[string]string{}, ever: map[string]bool{}, inherited: map[string]bool{},
	}
	t.name = w.freeName(t.db)
	verb := "CREATE"
	if replaced != nil {
		verb, t.db, t.name = "CREATE OR REPLACE", replaced.db, replaced.name
	}
	partitioning := pick(w, "", "", "PARTITIONED BY (bucket(2, id))")
	t.isPlain = partitioning == ""
	properties := fmt.Sprintf(`%s, 'format-version' = '%d', 'write.update.mode' = '%s', 'write.metadata.previous-versions-max' = '%d'`,
		uncompressed, 2+w.IntN(2), pick(w, "copy-on-write", "merge-on-read"), pick(w, 2, 100))
	if w.IntN(4) == 0 {
		properties += `, 'write.data.path' = '` + w.somePath() + `'`
	}
	statement := fmt.Sprintf(`%s TABLE %s (id int, secret text, l list<int>, m map<text, int>, n int, s struct<a int>) %s TBLPROPERTIES (%s)`,
		verb, t.name, partitioning, properties)
	if !w.try(t.db, statement, notSupported) {
		return
	}
	if replaced != nil {
		maps.Copy(t.inherited, replaced.ever)
		maps.Copy(t.inherited, replaced.inherited)
		w.forget(replaced)
	}
	w.tables = append(w.tables, t)
}

func (w *world) forget(t *modelTable) {
	w.tables = slices.DeleteFunc(w.tables, func(other *modelTable) bool { return other == t })
	w.earlier = nil
}

// newRows returns some rows, and the SQL for their columns and values.
func (w *world) newRows(t *modelTable) (rows []row, columns string, tuples []string) {
	columns = "id, secret, l, m, s"
	for _, c := range t.columns {
		if !c.inStruct {
			columns += ", " + c.name
		}
	}
	for range 1 + w.IntN(4) {
		r := row{id: w.nextID(), values: map[int]int{}}
		var fields []string
		others := ""
		for _, c := range t.columns {
			text := "NULL::int"
			if w.IntN(4) > 0 {
				r.values[c.id] = w.IntN(100)
				text = fmt.Sprint(r.values[c.id])
			}
			if c.inStruct {
				fields = append(fields, fmt.Sprintf("'%s': %s", c.name, text))
			} else {
				others += ", " + text
			}
		}
		tuple := fmt.Sprintf("%d, '%s', ARRAY[0, %d], map('k', %d), {%s}%s",
			r.id, r.secret(), r.id+1, r.id+2, strings.Join(fields, ", "), others)
		rows, tuples = append(rows, r), append(tuples, tuple)
	}
	return rows, columns, tuples
}

func (t *modelTable) add(rows []row) {
	t.rows = slices.Concat(t.rows, rows)
	for _, r := range rows {
		t.ever[r.secret()] = true
	}
}

func (w *world) insert(t *modelTable) {
	rows, columns, tuples := w.newRows(t)
	w.run(t.db, `INSERT INTO %s (%s) VALUES (%s)`, t.name, columns, strings.Join(tuples, "), ("))
	t.add(rows)
}

func (w *world) rollBack(t *modelTable) {
	_, columns, tuples := w.newRows(t)
	w.run(t.db, `BEGIN; INSERT INTO %[1]s (%[2]s) VALUES (%[3]s); DELETE FROM %[1]s WHERE id %% 2 = 0; ROLLBACK`, t.name, columns, tuples[0])
}

// condition returns a random one, in SQL and in Go.
func (w *world) condition(t *modelTable) (string, func(row) bool) {
	c, bound := pick(w, t.columns...), w.IntN(100)
	switch w.IntN(4) {
	case 0:
		return c.path() + " IS NULL", func(r row) bool { _, ok := r.values[c.id]; return !ok }
	case 1:
		return fmt.Sprint(c.path(), " < ", bound), func(r row) bool { value, ok := r.values[c.id]; return ok && value < bound }
	case 2:
		bound = w.IntN(w.lastID)
		return fmt.Sprint("id <= ", bound), func(r row) bool { return r.id <= bound }
	}
	return fmt.Sprint("id % 3 = ", bound%3), func(r row) bool { return r.id%3 == bound%3 }
}

func (w *world) update(t *modelTable) {
	condition, matches := w.condition(t)
	c, value := pick(w, t.columns...), w.IntN(100)
	w.run(t.db, `UPDATE %s SET %s = %d WHERE %s`, t.name, c.path(), value, condition)
	t.rows = slices.Clone(t.rows)
	for i, r := range t.rows {
		if matches(r) {
			t.rows[i].values = maps.Clone(r.values)
			t.rows[i].values[c.id] = value
		}
	}
}

func (w *world) delete(t *modelTable) {
	condition, matches := w.condition(t)
	w.run(t.db, `DELETE FROM %s WHERE %s`, t.name, condition)
	t.rows = slices.DeleteFunc(slices.Clone(t.rows), matches)
}

// merge replaces one row by a new one.
func (w *world) merge(t *modelTable) {
	if len(t.rows) == 0 {
		return
	}
	rows, columns, tuples := w.newRows(t)
	doomed := pick(w, t.rows...).id
	w.run(t.db, `MERGE INTO %s t USING (VALUES (%d), (0)) v (key) ON t.id = v.key WHEN MATCHED THEN DELETE
		WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)`, t.name, doomed, columns, tuples[0])
	t.rows = slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return r.id == doomed })
	t.add(rows[:1])
}

// evolve adds, renames, widens or drops a column or a field, under few names so that they come back.
func (w *world) evolve(t *modelTable) {
	t.isPlain, t.columns = false, slices.Clone(t.columns)
	at := w.IntN(len(t.columns))
	old := t.columns[at]
	fresh := column{w.nextID(), pick(w, "n", "a", "x", "y"), old.inStruct}
	isTaken := slices.ContainsFunc(t.columns, func(c column) bool { return c.path() == fresh.path() })
	hasSibling := slices.ContainsFunc(t.columns, func(c column) bool { return c != old && c.inStruct == old.inStruct })
	switch {
	case !isTaken && w.IntN(3) > 0:
		w.run(t.db, `ALTER TABLE %s ADD COLUMN %s int`, t.name, fresh.path())
		t.columns = append(t.columns, fresh)
	case !isTaken:
		w.run(t.db, `ALTER TABLE %s RENAME COLUMN %s TO %s`, t.name, old.path(), fresh.name)
		t.columns[at].name = fresh.name
	case hasSibling:
		w.run(t.db, `ALTER TABLE %s DROP COLUMN %s`, t.name, old.path())
		t.columns = slices.Delete(t.columns, at, at+1)
	default:
		w.run(t.db, `ALTER TABLE %s ALTER COLUMN %s TYPE bigint`, t.name, old.path())
	}
}

func (w *world) repartition(t *modelTable) {
	t.isPlain = false
	w.run(t.db, `ALTER TABLE %s ADD PARTITION FIELD truncate(%d, id)`, t.name, w.nextID())
}

func (w *world) movePath(t *modelTable) {
	w.run(t.db, `ALTER TABLE %s SET TBLPROPERTIES ('write.%s.path' = '%s')`, t.name, pick(w, "data", "data", "metadata"), w.somePath())
}

func (w *world) tag(t *modelTable) {
	if live := sqltest.Rows(w.T, t.db, `SELECT snapshot_id FROM `+t.part("snapshots")+` ORDER BY committed_at`); len(live) > 0 {
		tag := fmt.Sprint("tag", w.nextID())
		t.tags[tag] = pick(w, live...)
		w.run(t.db, `ALTER TABLE %s CREATE TAG %s AS OF VERSION %s`, t.name, tag, t.tags[tag])
	}
}

func (w *world) rewrite(t *modelTable) {
	w.run(t.db, pick(w, `CALL rewrite_data_files('%s')`, `CALL rewrite_manifests('%s')`, `ANALYZE %s`), t.name)
}

func (w *world) expire(t *modelTable) {
	w.run(t.db, `CALL expire_snapshots('%s', %s, retain_last => %d)`, t.name, soon, 1+w.IntN(3))
	w.earlier = nil
}

func (w *world) sweep(t *modelTable) {
	w.try(t.db, fmt.Sprintf(`CALL remove_orphan_files('%s', %s)`, t.name, soon), refused)
	w.earlier = nil
}

func (w *world) rename(t *modelTable) {
	name := w.freeName(t.db)
	w.run(t.db, `ALTER TABLE %s RENAME TO %s`, t.name, name)
	t.name, w.earlier = name, nil
}

func (w *world) remember(t *modelTable) {
	w.earlier, w.earlierFile = t.clone(), metadataFile(w.T, t.db, t.name)
}

// register gives a further name to a table as it is, or to an earlier version of some table.
func (w *world) register(t *modelTable) {
	if len(w.tables) > mostTables {
		return
	}
	if _, err := w.store.Stat(w.Context(), w.earlierFile); w.earlier == nil || err != nil {
		w.remember(t)
	}
	w.registerAs(w.earlier, w.earlierFile)
	w.earlier = nil
}

func (w *world) registerAs(t *modelTable, file string) {
	t.db = pick(w, w.catalogs...)
	t.name = w.freeName(t.db)
	w.run(t.db, `CALL register_table('%s', '%s')`, t.name, file)
	w.tables = append(w.tables, t)
}

// move drops a table and registers it again.
func (w *world) move(t *modelTable) {
	w.script = append(w.script, fmt.Sprintf("/* catalog %d */ DROP TABLE %s;", slices.Index(w.catalogs, t.db), t.name))
	w.forget(t)
	w.registerAs(t, w.drop(t.db, t.name))
}

// borrow inserts rows into one table, and adds their file to another.
func (w *world) borrow(t *modelTable) {
	lender := pick(w, w.tables...)
	if lender == t || !t.isPlain || !lender.isPlain {
		return
	}
	listing := `SELECT file_path FROM ` + lender.part("data_files")
	before, count := sqltest.Rows(w.T, lender.db, listing), len(lender.rows)
	w.insert(lender)
	added := slices.DeleteFunc(sqltest.Rows(w.T, lender.db, listing), func(file string) bool { return slices.Contains(before, file) })
	w.run(t.db, `CALL add_files('%s', '%s')`, t.name, added[0])
	for _, r := range lender.rows[count:] {
		borrowed := row{r.id, map[int]int{}}
		for i, c := range lender.columns {
			if value, ok := r.values[c.id]; ok {
				borrowed.values[t.columns[i].id] = value
			}
		}
		t.add([]row{borrowed})
		w.abandoned[r.secret()] = true // if the lender lets go first, only its orphan removal deletes the file
	}
}

func (w *world) purge(t *modelTable) {
	w.run(t.db, `DROP TABLE %s PURGE`, t.name)
	w.forget(t)
}

func (w *world) abandon(t *modelTable) {
	w.run(t.db, `DROP TABLE %s`, t.name)
	w.forget(t)
	maps.Copy(w.abandoned, t.ever)
	maps.Copy(w.abandoned, t.inherited)
}
