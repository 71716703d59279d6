package driver_test

import (
	"database/sql"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func withArrow(t *testing.T, db *sql.DB, use func(driver.ArrowConn) error) error {
	t.Helper()
	return connection(t, db).Raw(func(conn any) error { return use(conn.(driver.ArrowConn)) })
}

func recordFromJSON(t *testing.T, text string, fields ...arrow.Field) arrow.RecordBatch {
	t.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(text))
	must(t, err)
	return record
}

func appendRecords(t *testing.T, db *sql.DB, records ...arrow.RecordBatch) error {
	t.Helper()
	reader, err := array.NewRecordReader(records[0].Schema(), records)
	must(t, err)
	return withArrow(t, db, func(conn driver.ArrowConn) error {
		_, err := conn.AppendArrow(t.Context(), "default.t", reader)
		return err
	})
}

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func TestArrowRecordsSurviveTheRoundTrip(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, `CREATE TABLE t (b boolean, i int, f float, d decimal(30,2), day date, ts timestamptz, s text, x fixed(2),
		l list<bigint>, m map<string,double>, r struct<a int, z list<string>>)`)
	want := recordFromJSON(t, `[
		{"b":true,"i":-1,"f":0.5,"d":"1234567890123456789012.34","day":"1969-12-31","ts":"2024-01-01T00:00:00.000001Z","s":"größe","x":"AQI=",
		 "l":[1,null],"m":[{"key":"k","value":1.5}],"r":{"a":1,"z":["p"]}},
		{},
		{"b":false,"s":"","l":[],"m":[],"r":{"z":[]}}]`,
		field("b", arrow.FixedWidthTypes.Boolean), field("i", arrow.PrimitiveTypes.Int32), field("f", arrow.PrimitiveTypes.Float32),
		field("d", &arrow.Decimal128Type{Precision: 30, Scale: 2}), field("day", arrow.FixedWidthTypes.Date32),
		field("ts", arrow.FixedWidthTypes.Timestamp_us), field("s", arrow.BinaryTypes.String), field("x", &arrow.FixedSizeBinaryType{ByteWidth: 2}),
		field("l", arrow.ListOfField(field("element", arrow.PrimitiveTypes.Int64))),
		field("m", arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64)),
		field("r", arrow.StructOf(field("a", arrow.PrimitiveTypes.Int32), field("z", arrow.ListOfField(field("element", arrow.BinaryTypes.String))))))
	must(t, appendRecords(t, db, want.NewSlice(0, 1), want.NewSlice(1, 3)))
	sqltest.Want(t, db, "SELECT d, day, l, m, r FROM t WHERE i = -1",
		`1234567890123456789012.34|1969-12-31T00:00:00Z|[1,null]|{"k":1.5}|{"a":1,"z":["p"]}`)
	must(t, withArrow(t, db, func(conn driver.ArrowConn) error {
		reader, err := conn.QueryArrow(t.Context(), "SELECT * FROM t LIMIT :n", sql.Named("n", 5))
		must(t, err)
		defer reader.Release()
		if !reader.Next() || !array.RecordEqual(reader.RecordBatch(), want) {
			t.Errorf("got %v, want %v", reader.RecordBatch(), want)
		}
		if reader.Next() {
			t.Error("there is a second record")
		}
		return reader.Err()
	}))
}

func TestArrowAppendConvertsAndMatchesByName(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, `CREATE TABLE t (id bigint NOT NULL, "a b" text, ts timestamp, rest int DEFAULT 7)`)
	fields := []arrow.Field{
		field("ts", &arrow.TimestampType{Unit: arrow.Second}), field("ID", arrow.PrimitiveTypes.Uint8),
		field("a b", &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}),
	}
	good := recordFromJSON(t, `[{"ID":200,"a b":"x","ts":"2024-01-01 00:00:01"},{"ID":1}]`, fields...)
	sqltest.WantError(t, appendRecords(t, db, good, recordFromJSON(t, `[{}]`, fields...)), "23502", "id")
	sqltest.WantError(t, appendRecords(t, db, recordFromJSON(t, `[]`, field("id", arrow.FixedWidthTypes.Duration_s))), "0A000", "duration")
	must(t, appendRecords(t, db, good))
	sqltest.Want(t, db, "SELECT * FROM t", "200|x|2024-01-01T00:00:01Z|7", "1|NULL|NULL|7")
}

func textRecord(texts ...string) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field("s", arrow.BinaryTypes.String)}, nil))
	builder.Field(0).(*array.StringBuilder).AppendValues(texts, nil)
	return builder.NewRecordBatch()
}

func TestArrowAppendChecksEachString(t *testing.T) {
	db := open(t, "")
	sqltest.Exec(t, db, `CREATE TABLE t (s text)`)
	sqltest.WantError(t, appendRecords(t, db, textRecord("a\xc3", "\xa9b")), "22021", "UTF-8") // valid only when joined
	must(t, appendRecords(t, db, textRecord("\xff", "é", "", "b", "\xff").NewSlice(1, 4)))
	sqltest.Want(t, db, "SELECT s FROM t", "é", "", "b")
}

// recycler overwrites a record's text when the next is asked for, as a reader with its own allocator may.
type recycler struct{ array.RecordReader }

func (r recycler) Next() bool {
	if record := r.RecordBatch(); record != nil {
		clear(record.Column(0).(*array.String).ValueBytes())
	}
	return r.RecordReader.Next()
}

func TestArrowAppendKeepsNothingOfARecord(t *testing.T) {
	for _, definition := range []string{"(s text)", "(s text) SORTED BY (s)", "(s text) PARTITIONED BY (truncate(1, s))", "(s text PRIMARY KEY)"} {
		db := open(t, "")
		sqltest.Exec(t, db, `CREATE TABLE t `+definition)
		var records []arrow.RecordBatch
		for first := 0; first < 20_000; first += 5000 {
			texts := make([]string, 5000)
			for i := range texts {
				texts[i] = strconv.Itoa(first + i)
			}
			records = append(records, textRecord(texts...))
		}
		reader, err := array.NewRecordReader(records[0].Schema(), records)
		must(t, err)
		must(t, withArrow(t, db, func(conn driver.ArrowConn) error {
			_, err := conn.AppendArrow(t.Context(), "t", recycler{reader})
			return err
		}))
		sqltest.Want(t, db, "SELECT count(DISTINCT s::int), min(s::int), max(s::int) FROM t", "20000|0|19999")
	}
}
