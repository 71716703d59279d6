package driver_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestEveryTypeRoundTrips(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	instant := time.Date(2024, 7, 1, 10, 20, 30, 123456789, time.UTC)
	micros := instant.Truncate(time.Microsecond)
	id := uuid.MustParse("f79c3e09-677c-4bbd-a479-3f349cb785e7")
	type level int8
	for _, c := range []struct {
		sqlType, name string
		in, out       any
	}{
		{"boolean", "BOOLEAN", true, true},
		{"int", "INTEGER", level(-7), int64(-7)},
		{"bigint", "BIGINT", uint64(math.MaxInt64), int64(math.MaxInt64)},
		{"bigint", "BIGINT", new(42), int64(42)},
		{"bigint", "BIGINT", sql.NullInt32{Int32: 5, Valid: true}, int64(5)},
		{"bigint", "BIGINT", "12", int64(12)},
		{"float", "FLOAT", float32(0.1), float64(float32(0.1))},
		{"double", "DOUBLE", math.Inf(-1), math.Inf(-1)},
		{"decimal(10,3)", "DECIMAL", "-1.5", "-1.500"},
		{"decimal(10,2)", "DECIMAL", 19.99, "19.99"},
		{"decimal(38,0)", "DECIMAL", uint64(math.MaxUint64), "18446744073709551615"},
		{"date", "DATE", time.Date(2024, 1, 1, 0, 0, 0, 0, berlin), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)},
		{"date", "DATE", "1969-12-31", time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{"time", "TIME", "01:02:03.5", "01:02:03.500000"},
		{"timestamp", "TIMESTAMP", instant.In(berlin), micros},
		{"timestamptz", "TIMESTAMPTZ", instant, micros.In(berlin)},
		{"timestamptz", "TIMESTAMPTZ", time.Time{}, time.Time{}.In(berlin)},
		{"timestamp_ns", "TIMESTAMP_NS", instant, instant},
		{"timestamptz_ns", "TIMESTAMPTZ_NS", instant, instant.In(berlin)},
		{"text", "VARCHAR", `it's \n "größe"; --`, `it's \n "größe"; --`},
		{"text", "VARCHAR", "", ""},
		{"json", "VARCHAR", json.RawMessage(`{"a":1}`), `{"a":1}`},
		{"uuid", "UUID", id, id.String()},
		{"binary", "BINARY", []byte{0, 255}, []byte{0, 255}},
		{"binary", "BINARY", []byte{}, []byte{}},
		{"fixed(2)", "FIXED", [2]byte{1, 2}, []byte{1, 2}},
		{"list<int>", "LIST", []*int{new(1), nil}, []byte(`[1,null]`)},
		{"list<string>", "LIST", []string{}, []byte(`[]`)},
		{"list<list<int>>", "LIST", [][]int{{1}, {}}, []byte(`[[1],[]]`)},
		{"map<string,int>", "MAP", map[string]int{"a": 1}, []byte(`{"a":1}`)},
		{"struct<a decimal(4,1), b binary, d date>", "STRUCT", struct {
			A float64
			B []byte
			D string
		}{1.5, []byte("hi"), "2024-02-29"}, []byte(`{"a":"1.5","b":"aGk=","d":"2024-02-29"}`)},
		{"variant", "VARIANT", map[string]any{"k": []any{1, "x"}}, []byte(`{"k":[1,"x"]}`)},
	} {
		t.Run(fmt.Sprintf("%s from %T", c.sqlType, c.in), func(t *testing.T) {
			db := open(t, "timezone=Europe/Berlin")
			sqltest.Exec(t, db, "CREATE TABLE t (v "+c.sqlType+"); INSERT INTO t VALUES (?), (?)", c.in, nil)
			rows, err := db.Query("SELECT v FROM t")
			must(t, err)
			defer rows.Close()
			types, err := rows.ColumnTypes()
			must(t, err)
			if types[0].DatabaseTypeName() != c.name || types[0].ScanType() != reflect.TypeOf(c.out) {
				t.Errorf("the column is a %s that scans into %s", types[0].DatabaseTypeName(), types[0].ScanType())
			}
			var got []any
			for rows.Next() {
				var value any
				must(t, rows.Scan(&value))
				got = append(got, value)
			}
			must(t, rows.Err())
			if want := []any{c.out, nil}; fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
				t.Errorf("got %#v, want %#v", got, want)
			}
			if _, isJSON := c.out.([]byte); !isJSON {
				if found := sqltest.Rows(t, db, "SELECT count(*) FROM t WHERE v = ?", c.in); found[0] != "1" {
					t.Errorf("the value that was inserted matches %s rows", found[0])
				}
			}
		})
	}
}

func TestColumnTypes(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, "CREATE TABLE t (id bigint NOT NULL, d decimal(9,2), f fixed(4))")
	rows, err := db.Query("SELECT a.id, a.d, a.f, b.id FROM t a LEFT JOIN t b ON a.d = b.d")
	must(t, err)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	must(t, err)
	for i, want := range []string{
		"false true; 0 0 false; 0 false", "true true; 9 2 true; 0 false", "true true; 0 0 false; 4 true", "true true; 0 0 false; 0 false",
	} {
		got := fmt.Sprint(types[i].Nullable()) + "; " + fmt.Sprint(types[i].DecimalSize()) + "; " + fmt.Sprint(types[i].Length())
		if got != want {
			t.Errorf("column %d: got %s, want %s", i, got, want)
		}
	}
}

func TestScannedValuesOutliveTheirBatch(t *testing.T) {
	const count = 10_000
	rows, err := open(t, "").Query("SELECT i, 'row ' || i, i / 2.0::double FROM generate_series(0, ?) g(i)", count-1)
	must(t, err)
	defer rows.Close()
	var kept [][3]any
	for rows.Next() {
		var row [3]any
		must(t, rows.Scan(&row[0], &row[1], &row[2]))
		kept = append(kept, row)
	}
	if runtime.GC(); len(kept) != count {
		t.Fatalf("got %d rows: %v", len(kept), rows.Err())
	}
	for i, row := range kept {
		if want := [3]any{int64(i), fmt.Sprint("row ", i), float64(i) / 2}; row != want {
			t.Fatalf("row %d is now %v", i, row)
		}
	}
}

func TestParameterStyles(t *testing.T) {
	db := open(t, "")
	for query, args := range map[string][]any{
		"SELECT ?, ? + 1":                 {"a", 1},
		"SELECT $2, $1 + $1":              {1, "a"},
		"SELECT :s, :n + 1":               {sql.Named("n", 1), sql.Named("s", "a")},
		"SELECT @s, @n + @n":              {sql.Named("s", "a"), sql.Named("n", 1)},
		"SELECT :s, ? + 1 -- ?":           {1, sql.Named("s", "a")},
		"SELECT ?; SELECT ?, ?":           {0, "a", 2},
		"SELECT 'a', 2 WHERE 2 = ANY($1)": {[]int{1, 2}},
	} {
		if got := sqltest.Rows(t, db, query, args...); !reflect.DeepEqual(got, []string{"a|2"}) {
			t.Errorf("%s: got %q", query, got)
		}
	}
}

func TestBadParameters(t *testing.T) {
	db := open(t, "")
	var loop any
	loop = &loop
	for _, c := range []struct {
		query, code, word string
		args              []any
	}{
		{"SELECT ?, ?", "42P02", "2 positional parameters, but 1", []any{1}},
		{"SELECT 1", "42P02", "but 1 values", []any{1}},
		{"SELECT :name", "42P02", `did you mean "name"`, []any{sql.Named("nme", 1)}},
		{"SELECT :name", "42P02", "name", nil},
		{"SELECT ?", "22023", "chan int", []any{make(chan int)}},
		{"SELECT ?", "22023", "nested", []any{loop}},
	} {
		_, err := db.Exec(c.query, c.args...)
		sqltest.WantError(t, err, c.code, c.word)
	}
}

func TestIntoScansNestedValues(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, `CREATE TABLE t (s struct<day date, price decimal(5,2), at list<timestamp>>, m map<int,string>);
		INSERT INTO t VALUES ('{"day":"2024-02-29","price":"1.25","at":["2024-01-01T02:03:04"]}', NULL)`)
	type sale struct {
		Day  time.Time
		Cost float64 `json:"price"`
		At   []*time.Time
	}
	var got sale
	names := map[int]string{1: "left over"}
	must(t, db.QueryRow("SELECT s, m FROM t").Scan(driver.Into(&got), driver.Into(&names)))
	want := sale{time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), 1.25, []*time.Time{new(time.Date(2024, 1, 1, 2, 3, 4, 0, time.UTC))}}
	if !reflect.DeepEqual(got, want) || names != nil {
		t.Errorf("got %v and %v", got, names)
	}
	sqltest.WantError(t, db.QueryRow("SELECT s FROM t").Scan(driver.Into(new([]int))), "42804", "[]int")
}
