package dml

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// TestATransactionSeesWhatItHolds runs random statements and savepoints beside a map.
func TestATransactionSeesWhatItHolds(t *testing.T) {
	eachMode(t, func(t *testing.T, properties string) {
		random := rand.New(rand.NewPCG(1, uint64(len(properties))))
		s := inMemory(t, "", `CREATE TABLE t (id int PRIMARY KEY, s struct<n int>) PARTITIONED BY (bucket(2, id))`+properties)
		model := map[int]int{}
		for range 12 {
			in, tx := s.begin()
			in.exec(`SAVEPOINT p`)
			saved := maps.Clone(model)
			for range 25 {
				switch random.IntN(12) {
				case 0:
					in.exec(`SAVEPOINT p`)
					saved = maps.Clone(model)
				case 1:
					in.exec(`ROLLBACK TO p`)
					model = maps.Clone(saved)
				default:
					changeAtRandom(in, random, model)
				}
				wantModel(in, model)
			}
			s.commit(tx)
			wantModel(s, model)
		}
	})
}

func changeAtRandom(in session, random *rand.Rand, model map[int]int) {
	id, other := random.IntN(12), random.IntN(12)
	n, exists := model[id]
	_, otherExists := model[other]
	switch random.IntN(9) {
	case 0, 1:
		statement := fmt.Sprintf(`INSERT INTO t VALUES (%d, {'n': %d})`, id, other)
		if exists {
			in.fails(statement, "23505")
			return
		}
		in.exec(statement)
		model[id] = other
	case 2:
		in.exec(`INSERT INTO t VALUES (?, {'n': 1}) ON CONFLICT (id) DO UPDATE SET s = {'n': t.s.n + 1}`, id)
		model[id]++
	case 3:
		in.exec(`UPDATE t SET s = {'n': s.n + 1} WHERE s.n < ?`, other)
		for key, value := range model {
			if value < other {
				model[key]++
			}
		}
	case 4:
		statement := fmt.Sprintf(`UPDATE t SET id = %d WHERE id = %d`, other, id)
		if exists && otherExists && id != other {
			in.fails(statement, "23505")
			return
		}
		in.exec(statement)
		if exists {
			delete(model, id)
			model[other] = n
		}
	case 5:
		before := len(model)
		maps.DeleteFunc(model, func(key, _ int) bool { return key >= id && key < id+3 })
		in.affects(int64(before-len(model)), `DELETE FROM t WHERE id >= ? AND id < ?`, id, id+3)
	case 6:
		in.exec(`INSERT INTO t VALUES (?, {'n': 0}) ON CONFLICT DO NOTHING`, id)
		model[id] = n
	case 7:
		// Asking where rows are stored puts them into files.
		in.want(`SELECT count(*) FROM t WHERE _file NOT LIKE 'mem:%' OR _partition IS NULL`, "0")
	case 8:
		in.exec(`MERGE INTO t USING (VALUES (?::int)) v (id) ON t.id = v.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (v.id, {'n': 3})`, id)
		model[id] = 3
		if exists {
			delete(model, id)
		}
	}
}

func wantModel(s session, model map[int]int) {
	s.Helper()
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(model)) {
		rows = append(rows, fmt.Sprint(id, "|", model[id]))
	}
	s.want(`SELECT id, s.n FROM t ORDER BY id`, rows...)
	s.want(`SELECT count(*) FROM t`, fmt.Sprint(len(model)))
	if s.Failed() {
		s.FailNow()
	}
}

func TestALongTransactionLeavesFewFiles(t *testing.T) {
	s := onDisk(t, `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, 0 FROM`+series(-300, -1))
	before := len(strings.Fields(s.files()))
	in, tx := s.begin()
	for i := range 300 {
		in.exec(`INSERT INTO t VALUES (?, 0)`, i)
		in.affects(2, `UPDATE t SET n = n + 1 WHERE id IN (?, ?)`, i/2, -1-i/2)
		in.want(`SELECT sum(n) FROM t`, fmt.Sprint(2*i+2))
	}
	if during := len(strings.Fields(s.files())); during != before {
		t.Errorf("%d files were written before the commit", during-before)
	}
	s.commit(tx)
	s.want(`SELECT count(*), sum(n), count(DISTINCT _row_id) FROM t`, "600|600|600")
	s.want(`SELECT count(*) FROM t.files`, "3")
	s.want(`SELECT count(*) FROM t.snapshots`, "2")
}

func TestAnOpenCursorKeepsTheRowsThatItBeganWith(t *testing.T) {
	s := inMemory(t, "", `CREATE TABLE t (id int, tags list<string>)`)
	in, tx := s.begin()
	in.exec(`INSERT INTO t SELECT i, ['a'] FROM` + series(1, 500))
	rows, err := tx.Query(`SELECT id FROM t WHERE tags[1] = 'a'`)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	seen := 0
	for ; rows.Next(); seen++ {
		if seen == 0 {
			sqltest.Exec(t, tx, `DELETE FROM t WHERE id > 1; INSERT INTO t SELECT i, ['a'] FROM`+series(1, 600))
		}
	}
	if seen != 500 || rows.Err() != nil {
		t.Errorf("the cursor gave %d rows and %v, want 500", seen, rows.Err())
	}
}

func TestAWriteThatAsksWhereRowsAreStoredSeesFiles(t *testing.T) {
	for statement, rows := range map[string]string{
		`DELETE FROM t WHERE _file LIKE '%.parquet'`: "0",
		`UPDATE t SET f = _file`:                     "2",
		`UPDATE t SET f = right(_file, 8)`:           "2",
		`MERGE INTO t USING (VALUES (1)) v (id) ON t.id = v.id WHEN MATCHED AND t._file LIKE '%.parquet' THEN DELETE`: "1",
	} {
		s := inMemory(t, "", `CREATE TABLE t (id int, f text)`)
		in, _ := s.begin()
		in.exec(`INSERT INTO t VALUES (1, '.parquet'), (2, '.parquet'); ` + statement)
		in.want(`SELECT count(*) FROM t WHERE f LIKE '%.parquet'`, rows)
	}
}

func TestAMergeLeavesHeldRowsInMemory(t *testing.T) {
	s := onDisk(t, `CREATE TABLE t (id int, n int)`)
	before := s.files()
	in, _ := s.begin()
	for range 3 {
		in.exec(`MERGE INTO t USING (VALUES (1)) v (id) ON t.id = v.id
			WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (v.id, 1)`)
	}
	in.exec(`UPDATE t SET n = n + 1 FROM (VALUES (1), (2)) v (id) WHERE t.id = v.id; DELETE FROM t WHERE id IN (SELECT 7)`)
	in.want(`SELECT n FROM t`, "4")
	if during := s.files(); during != before {
		t.Errorf("files were written before the commit:\n%s", during)
	}
}
