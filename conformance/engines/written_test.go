//go:build peers

package engines

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// sample is a type with three of its values, in the specification's JSON form.
type sample struct {
	typ, transforms string
	values          [3]string
	readers         string
}

const (
	java   = "java_find"
	python = "python_find"
	both   = java + " " + python

	ofNumbers = "identity bucket truncate"
	ofTimes   = "identity bucket year month day hour"
)

var uuids = [3]string{`"00000000-0000-0000-8000-000000000001"`, `"7fffffff-0000-0000-0000-000000000000"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`}

var samples = []sample{
	{"boolean", "identity", [3]string{`true`, `false`, `true`}, both},
	{"int", ofNumbers, [3]string{`-2147483640`, `-1`, `2147483647`}, both},
	{"long", ofNumbers, [3]string{`-5000000001`, `0`, `9007199254740993`}, both},
	{"float", "identity", [3]string{`-1.5`, `0.25`, `"NaN"`}, both},
	{"double", "identity", [3]string{`-1024.5`, `0.25`, `"NaN"`}, both},
	{"decimal(9,2)", ofNumbers, [3]string{`"-0.01"`, `"1.28"`, `"9999999.99"`}, both},
	{"decimal(18,0)", ofNumbers, [3]string{`"-129"`, `"0"`, `"999999999999999999"`}, both},
	{"decimal(38,10)", ofNumbers, [3]string{`"-1234567890123456.0123456789"`, `"0.0000010001"`, `"1.0000000000"`}, both},
	{"date", "identity bucket year month day", [3]string{`"1969-12-31"`, `"1970-01-01"`, `"9999-12-31"`}, both},
	{"time", "identity bucket", [3]string{`"00:00:00"`, `"12:00:00.5"`, `"23:59:59.999999"`}, both},
	{"timestamp", ofTimes, [3]string{`"1969-12-31T23:59:59.999999"`, `"1900-01-01T00:00:00"`, `"2024-02-29T13:14:15.000001"`}, both},
	{"timestamptz", ofTimes, [3]string{`"1969-12-31T23:59:59.999999+00:00"`, `"1970-01-01T00:00:00+00:00"`, `"2262-12-31T23:00:00+00:00"`}, both},
	{"string", ofNumbers, [3]string{`""`, `"a/b=c d%2F+?#"`, `"😀é, and far longer than the sixteen characters of a bound"`}, both},
	{"uuid", "bucket", uuids, both},
	{"fixed(2)", "bucket", [3]string{`"0000"`, `"7f80"`, `"ffff"`}, both},
	{"binary", ofNumbers, [3]string{`"00"`, `"80ff01"`, `"ffffffffffffffffffffffffffffffffffff01"`}, both},

	// PyIceberg reads a double partition as a float, also in its own tables, hashes -128 as two
	// bytes, and supports neither identity partitions of UUIDs nor filters on nanoseconds.
	{"double", "identity", [3]string{`-1.0e300`, `0.1`, `"NaN"`}, java},
	{"decimal(9,0)", "bucket", [3]string{`"-128"`, `"128"`, `"-32768"`}, java},
	{"uuid", "identity", uuids, java},
	{"timestamp_ns", ofTimes, [3]string{`"1969-12-31T23:59:59.999999999"`, `"1970-01-01T00:00:00"`, `"2024-02-29T13:14:15.000000001"`}, java},
	{"timestamptz_ns", ofTimes, [3]string{`"1969-12-31T23:59:59.999999999+00:00"`, `"1970-01-01T00:00:00+00:00"`, `"2024-02-29T13:14:15.000000001+00:00"`}, java},
	// Java writes a fixed partition value as the specification says, but reads it as if it had a length.
	{"fixed(2)", "identity", [3]string{`"0000"`, `"7f80"`, `"ffff"`}, python},
}

func (s sample) isBinary() bool { return s.typ == "binary" || strings.HasPrefix(s.typ, "fixed") }

func (s sample) literal(i int) string {
	text := strings.Trim(s.values[i], `"`)
	if s.isBinary() {
		return "x'" + text + "'"
	}
	return "CAST('" + text + "' AS " + s.typ + ")"
}

// lookups returns a filter for each value and for null, and the ids that each should find.
func (s sample) lookups(column string) (filters []filter, want []string) {
	for _, value := range s.values {
		f := filter{Type: "eq", Term: column, Value: json.RawMessage(value)}
		if value == `"NaN"` {
			f = filter{Type: "is-nan", Term: column}
		}
		var ids []string
		for i, other := range s.values {
			if other == value {
				ids = append(ids, strconv.Itoa(i))
			}
		}
		filters, want = append(filters, f), append(want, strings.Join(ids, "|"))
	}
	return append(filters, filter{Type: "is-null", Term: column}), append(want, "3")
}

// The other engines prune by our partition values, summaries and bounds, and
// then compare the stored values, so finding each row proves all of these.
func TestOthersFindEveryTypeUnderEveryTransform(t *testing.T) {
	db := openShared(t)
	for n, s := range samples {
		for version := 2; version <= 3; version++ {
			if strings.HasSuffix(s.typ, "_ns") && version < 3 {
				continue
			}
			t.Run(fmt.Sprintf("%s/v%d", s.typ, version), func(t *testing.T) {
				table := fmt.Sprintf("db.type%d_v%d", n, version)
				var columns, fields []string
				for transform := range strings.FieldsSeq(s.transforms) {
					column := "by_" + transform
					form := map[string]string{"identity": "%s", "bucket": "bucket(7, %s)", "truncate": "truncate(2, %s)"}[transform]
					if form == "" {
						form = transform + "(%s)"
					}
					columns, fields = append(columns, column), append(fields, fmt.Sprintf(form, column))
				}
				var rows []string
				for id, literal := range []string{s.literal(0), s.literal(1), s.literal(2), null, s.literal(0), s.literal(1)} {
					rows = append(rows, fmt.Sprintf("(%d%s)", id, strings.Repeat(", "+literal, len(columns))))
				}
				sqltest.Exec(t, db, fmt.Sprintf(`CREATE TABLE %[1]s (id int, %[2]s) PARTITIONED BY (%[3]s) TBLPROPERTIES ('format-version'='%[4]d');
					INSERT INTO %[1]s VALUES %[5]s; DELETE FROM %[1]s WHERE id = 4; DELETE FROM %[1]s WHERE id = 5`,
					table, strings.Join(columns, " "+s.typ+", ")+" "+s.typ, strings.Join(fields, ", "), version, strings.Join(rows, ", ")))
				var filters []filter
				var want []string
				for _, column := range columns {
					f, w := s.lookups(column)
					filters, want = append(filters, f...), append(want, w...)
				}
				for action := range strings.FieldsSeq(s.readers) {
					t.Run(action, func(t *testing.T) { wantAnswer(t, request{Action: action, Table: table, Filters: filters}, want...) })
				}
			})
		}
	}
}

func TestOthersReadWholeRowsAfterRepeatedDeletes(t *testing.T) {
	db := openShared(t)
	for _, c := range []struct{ version, format string }{{"1", "parquet"}, {"2", "parquet"}, {"3", "parquet"}, {"2", "avro"}, {"3", "avro"}} {
		t.Run("v"+c.version+"/"+c.format, func(t *testing.T) {
			table := "db.rows_" + c.format + c.version
			sqltest.Exec(t, db, fmt.Sprintf(`CREATE TABLE %s (id bigint NOT NULL, b boolean, f float, x double, small decimal(9,2), big decimal(38,10),
				d date, local timestamp, ts timestamptz, "1 odd.name" string, bin binary,
				deep struct<n int, items list<struct<tags map<string, list<float>>>>>, by_id map<int, string>)
				TBLPROPERTIES ('format-version'='%s', 'write.format.default'='%s')`, table, c.version, c.format))
			sqltest.Exec(t, db, `INSERT INTO `+table+` VALUES
				(1, true, 0.5, 'NaN', -12.34, '-1234567890123456789012345678.0123456789', '1969-12-31', '9999-12-31 23:59:59', '1969-12-31 23:59:59.999+00',
					'añil', x'00ff', '{"n": 7, "items": [{"tags": {"a": [1.5, null], "b": [], "c": null}}, null, {}]}', '{"1": "one", "2": null}'),
				(2, false, '-Infinity', '-0', 0, 1, NULL, NULL, NULL, '', x'', '{"items": []}', '{}'),
				(3`+strings.Repeat(", NULL", 12)+`), (4`+strings.Repeat(", NULL", 12)+`), (5`+strings.Repeat(", NULL", 12)+`), (6`+strings.Repeat(", NULL", 12)+`);
				DELETE FROM `+table+` WHERE id = 4; DELETE FROM `+table+` WHERE id = 6; UPDATE `+table+` SET id = 7 WHERE id = 5`)
			wantAnswer(t, spark("SELECT to_json(struct(*)) FROM "+table+" ORDER BY id"),
				`{"id":1,"b":true,"f":0.5,"x":"NaN","small":-12.34,"big":-1234567890123456789012345678.0123456789,"d":"1969-12-31",`+
					`"local":"9999-12-31T23:59:59.000","ts":"1969-12-31T23:59:59.999Z","1 odd.name":"añil","bin":"AP8=",`+
					`"deep":{"n":7,"items":[{"tags":{"a":[1.5,null],"b":[],"c":null}},null,{}]},"by_id":{"1":"one","2":null}}`,
				`{"id":2,"b":false,"f":"-Infinity","x":-0.0,"small":0.00,"big":1.0000000000,"1 odd.name":"","bin":"","deep":{"items":[]},"by_id":{}}`,
				`{"id":3}`, `{"id":7}`)
			if c.format == "avro" { // PyIceberg reads only Parquet.
				return
			}
			wantAnswer(t, request{Action: "python_read", Table: table},
				`1|True|0.5|nan|-12.34|-1234567890123456789012345678.0123456789|1969-12-31|9999-12-31 23:59:59|1969-12-31 23:59:59.999000+00:00|añil|b'\x00\xff'|`+
					`{'n': 7, 'items': [{'tags': [('a', [1.5, None]), ('b', []), ('c', None)]}, None, {'tags': None}]}|[(1, 'one'), (2, None)]`,
				`2|False|-inf|-0.0|0.00|1.0000000000|NULL|NULL|NULL||b''|{'n': None, 'items': []}|[]`,
				"3"+strings.Repeat("|NULL", 12), "7"+strings.Repeat("|NULL", 12))
		})
	}
}

func TestSparkReadsTheTypesOfVersion3(t *testing.T) {
	sqltest.Exec(t, openShared(t), `CREATE TABLE db.newer (id int, doc variant, nothing unknown);
		INSERT INTO db.newer (id, doc) VALUES (1, CAST(CAST('{"a": [1, true, null, "x"], "b": {"c": 2.5}}' AS json) AS variant)), (2, NULL);
		ALTER TABLE db.newer ADD COLUMN price decimal(5,2) DEFAULT 1.5`)
	wantAnswer(t, spark("SELECT id, to_json(doc), nothing, price FROM db.newer ORDER BY id"),
		`1|{"a":[1,true,null,"x"],"b":{"c":2.5}}|NULL|1.50`, "2|NULL|NULL|1.50")
}

func TestSparkAppliesEqualityDeletesInOrder(t *testing.T) {
	db := openShared(t)
	sqltest.Exec(t, db, `CREATE TABLE db.upserted (id int PRIMARY KEY, v string) TBLPROPERTIES ('write.upsert.enabled'='true');
		INSERT INTO db.upserted VALUES (1, 'a'), (2, 'a'), (3, 'a');
		BEGIN;
		INSERT INTO db.upserted VALUES (1, 'b'), (4, 'b') ON CONFLICT (id) DO UPDATE SET v = excluded.v;
		SELECT * FROM db.upserted;
		INSERT INTO db.upserted VALUES (4, 'c') ON CONFLICT (id) DO UPDATE SET v = excluded.v;
		DELETE FROM db.upserted WHERE id = 2;
		COMMIT`)
	wantAnswer(t, spark("SELECT * FROM db.upserted ORDER BY id"), "1|b", "3|a", "4|c")
	wantAnswer(t, spark("SELECT DISTINCT content FROM db.upserted.delete_files"), "2")
}
