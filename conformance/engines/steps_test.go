package engines

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// runner executes a statement, in this driver or in another engine.
type runner func(statement string)

// write returns a statement for a table reference, and the rows after it.
type write func(target string, rows []row, commit int) (string, []row)

// step does one random thing, and returns the branch that it concerned.
// Statements that Spark has too go to run, and the others to the driver.
func (m *model) step(run runner) string {
	branch := "main"
	if m.rand.IntN(3) == 0 {
		branch = pick(m, slices.Sorted(maps.Keys(m.branches))...)
	}
	switch n := m.rand.IntN(20); {
	case n < 9:
		m.commit(run, branch, m.anyWrite())
		return branch
	case n < 11:
		m.commit(m.exec, branch, m.transaction)
		return branch
	case n < 13:
		m.evolveSchema(run)
	case n < 15:
		m.evolveLayout(run)
	case n < 17:
		m.moveReferences(run, branch)
	default:
		m.maintain(run)
	}
	m.observe("main", m.next())
	return "main"
}

func (m *model) commit(run runner, branch string, w write) {
	commit := m.next()
	statement, rows := w(m.target(branch), m.branches[branch], commit)
	run(statement)
	m.branches[branch] = rows
	m.observe(branch, commit)
}

func (m *model) anyWrite() write {
	return pick[write](m, m.insert, m.insert, m.delete, m.update, m.merge)
}

func (m *model) value() string {
	if m.rand.IntN(6) == 0 {
		return null
	}
	return strconv.Itoa(m.rand.IntN(9) - 3)
}

func (m *model) condition(columns []column) (string, func(row) bool) {
	c, n := pick(m, columns...), m.rand.IntN(7)-2
	id := m.rand.IntN(m.counter)
	switch m.rand.IntN(6) {
	case 0:
		return c.name + " IS NULL", func(r row) bool { return r.cell(c) == null }
	case 1:
		return fmt.Sprintf("%s = %d", c.name, n), func(r row) bool { return r.cell(c) == strconv.Itoa(n) }
	case 2:
		return fmt.Sprintf("NOT (%s <= %d)", c.name, n+2), func(r row) bool {
			value, err := strconv.Atoi(r.cell(c))
			return err == nil && value > n+2
		}
	case 3:
		return fmt.Sprintf("s = '%s'", text(id)), func(r row) bool { return text(r.id) == text(id) }
	case 4:
		return fmt.Sprintf("d = DATE '%s' AND id < %d", date(id), id), func(r row) bool { return date(r.id) == date(id) && r.id < id }
	}
	return fmt.Sprintf("id BETWEEN %d AND %d", id, id+8), func(r row) bool { return r.id >= id && r.id <= id+8 }
}

// newRow returns a row with values for the given columns, and those as a tuple.
func (m *model) newRow(id, commit int, given []column) (row, string) {
	r := row{id: id, cells: map[int]string{}, written: commit}
	for _, c := range m.columns {
		r.cells[c.key] = c.writeDefault
	}
	tuple := fmt.Sprintf("(%d, '%s', DATE '%s'", id, text(id), date(id))
	for _, c := range given {
		r.cells[c.key] = m.value()
		tuple += ", CAST(" + r.cells[c.key] + " AS int)"
	}
	return r, tuple + ")"
}

func (m *model) insert(target string, rows []row, commit int) (string, []row) {
	given := m.columns[:1+m.rand.IntN(len(m.columns))]
	rows = slices.Clone(rows)
	var tuples []string
	for range 1 + m.rand.IntN(8) {
		r, tuple := m.newRow(m.next(), commit, given)
		rows, tuples = append(rows, r), append(tuples, tuple)
	}
	return fmt.Sprintf("INSERT INTO %s (id, s, d, %s) VALUES %s", target, names(given), strings.Join(tuples, ", ")), rows
}

func (m *model) delete(target string, rows []row, _ int) (string, []row) {
	condition, matches := m.condition(m.columns)
	return "DELETE FROM " + target + " WHERE " + condition, slices.DeleteFunc(slices.Clone(rows), matches)
}

func (r row) with(c column, value string, commit int) row {
	r.cells, r.written = maps.Clone(r.cells), commit
	r.cells[c.key] = value
	return r
}

func (m *model) update(target string, rows []row, commit int) (string, []row) {
	condition, matches := m.condition(m.columns)
	c, value := pick(m, m.columns...), m.value()
	rows = slices.Clone(rows)
	for i, r := range rows {
		if matches(r) {
			rows[i] = r.with(c, value, commit)
		}
	}
	return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", target, c.name, value, condition), rows
}

func (m *model) merge(target string, rows []row, commit int) (string, []row) {
	fresh, tuple := m.newRow(m.next(), commit, m.columns)
	k, tuples := m.columns[0], []string{tuple}
	var after []row
	for _, r := range rows {
		if m.rand.IntN(5) == 0 {
			source, tuple := m.newRow(r.id, commit, m.columns)
			if tuples = append(tuples, tuple); source.cell(k) == null {
				continue
			}
			r = r.with(k, source.cell(k), commit)
		}
		after = append(after, r)
	}
	all := "id, s, d, " + names(m.columns)
	return fmt.Sprintf(`MERGE INTO %s t USING (SELECT * FROM (VALUES %s) AS v(%s)) u ON t.id = u.id
		WHEN MATCHED AND u.k IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET k = u.k
		WHEN NOT MATCHED THEN INSERT (%[3]s) VALUES (u.%s)`, target, strings.Join(tuples, ", "), all, strings.ReplaceAll(all, ", ", ", u.")), append(after, fresh)
}

func (m *model) transaction(target string, rows []row, commit int) (string, []row) {
	script := "BEGIN; "
	for range 2 + m.rand.IntN(3) {
		statement, after := m.anyWrite()(target, rows, commit)
		if m.rand.IntN(4) == 0 {
			statement = "SAVEPOINT p; " + statement + "; ROLLBACK TO SAVEPOINT p"
		} else {
			rows = after
		}
		script += statement + "; "
	}
	return script + "COMMIT", rows
}

func (m *model) evolveSchema(run runner) {
	alter := "ALTER TABLE " + m.table + " "
	m.columns = slices.Clone(m.columns)
	i, key := m.rand.IntN(len(m.columns)), m.next()
	c, name := &m.columns[i], "c"+strconv.Itoa(key)
	switch choice := m.rand.IntN(6); {
	case choice == 0 && i > 0:
		run(alter + "DROP COLUMN " + c.name)
		m.columns = slices.Delete(m.columns, i, i+1)
	case choice == 1 && i > 0:
		run(alter + "RENAME COLUMN " + c.name + " TO " + name)
		c.name = name
	case choice == 2:
		run(alter + "ALTER COLUMN " + c.name + " TYPE bigint")
	case choice == 3 && m.version == 3:
		c.writeDefault = m.value()
		m.exec(alter + "ALTER COLUMN " + c.name + " SET DEFAULT " + c.writeDefault)
	case choice == 4 && m.version == 3:
		m.exec(alter + "ADD COLUMN " + name + " int DEFAULT 2")
		m.columns = append(m.columns, column{key, name, "2", "2"})
	default:
		run(alter + "ADD COLUMN " + name + " int")
		m.columns = append(m.columns, column{key, name, null, null})
	}
}

func (m *model) evolveLayout(run runner) {
	alter := "ALTER TABLE " + m.table + " "
	switch choice := m.rand.IntN(6); {
	case choice == 0:
		run(alter + pick(m, "WRITE ORDERED BY k DESC NULLS FIRST, id", "WRITE ORDERED BY s", "WRITE UNORDERED"))
	case choice == 1 && m.version > 1:
		mode := pick(m, "merge-on-read", "copy-on-write")
		run(alter + fmt.Sprintf("SET TBLPROPERTIES ('write.delete.mode'='%s', 'write.update.mode'='%[1]s', 'write.merge.mode'='%[1]s')", mode))
	case choice == 2 && m.version < 3:
		m.version++
		run(alter + fmt.Sprintf("SET TBLPROPERTIES ('format-version'='%d')", m.version))
	case choice == 2:
		run(alter + "SET TBLPROPERTIES ('write.format.default'='" + pick(m, "avro", "parquet") + "')")
	default:
		field := pick(m, "k", "bucket(3, id)", "truncate(1, s)", "month(d)", "truncate(2, k)")
		if i := slices.Index(m.partitioning, field); i >= 0 {
			run(alter + "DROP PARTITION FIELD " + field)
			m.partitioning = slices.Delete(m.partitioning, i, i+1)
		} else {
			run(alter + "ADD PARTITION FIELD " + field)
			m.partitioning = append(m.partitioning, field)
		}
	}
}

// ancestors returns a snapshot and those before it, as far as the table retains them.
func (m *model) ancestors(id string) (ids []string) {
	retained := m.query("SELECT snapshot_id FROM %s.snapshots", m.table)
	for ; slices.Contains(retained, id); id = m.snapshots[id].parent {
		ids = append(ids, id)
	}
	return ids
}

func (m *model) moveReferences(run runner, branch string) {
	alter, name := "ALTER TABLE "+m.table+" ", "r"+strconv.Itoa(m.next())
	switch choice := m.rand.IntN(4); {
	case branch != "main" && slices.Contains(m.ancestors(m.heads[branch]), m.heads["main"]):
		run(fmt.Sprintf("CALL system.fast_forward('%s', 'main', '%s')", m.table, branch))
		m.branches["main"] = m.branches[branch]
	case branch != "main":
		run(alter + "DROP BRANCH " + branch)
		delete(m.branches, branch)
	case choice == 0:
		id := pick(m, m.ancestors(m.heads["main"])...)
		run(fmt.Sprintf("CALL system.rollback_to_snapshot('%s', %s)", m.table, id))
		m.branches["main"] = m.snapshots[id].rows
	case choice == 1:
		run(alter + "CREATE TAG " + name)
		m.tags, m.heads[name] = append(m.tags, name), m.heads["main"]
	default:
		run(alter + "CREATE BRANCH " + name)
		m.branches[name], m.heads[name] = m.branches["main"], m.heads["main"]
	}
}

func (m *model) maintain(run runner) {
	now := time.Now().UTC().Add(time.Second).Format("TIMESTAMP '2006-01-02 15:04:05.000'")
	switch call := "CALL system.%s(table => '" + m.table + "'%s)"; m.rand.IntN(6) {
	case 0:
		run(fmt.Sprintf(call, "rewrite_data_files", ", options => map('rewrite-all', 'true')"))
	case 1:
		run(fmt.Sprintf(call, "rewrite_data_files", ", strategy => 'sort', sort_order => 'id DESC', where => 'k > 0', options => map('min-input-files', '2')"))
	case 2:
		run(fmt.Sprintf(call, "rewrite_manifests", ""))
	case 3:
		m.exec(fmt.Sprintf(call, "remove_orphan_files", ", older_than => "+now))
	default:
		run(fmt.Sprintf(call, "expire_snapshots", fmt.Sprintf(", older_than => %s, retain_last => %d", now, 1+m.rand.IntN(4))))
	}
}
