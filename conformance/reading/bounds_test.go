package reading

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// exported returns the rows of a query as a Parquet file whose columns have the ids 1, 2 and so on.
func (c *crafted) exported(query string) []byte {
	path := filepath.Join(c.t.TempDir(), "rows.parquet")
	sqltest.Exec(c.t, c, "COPY ("+query+") TO '"+path+"'")
	return must(os.ReadFile(path))
}

func fileWithBounds(rows int64, lower, upper []byte) manifest.DataFile {
	metrics := manifest.NewMetrics([]manifest.ColumnMetrics{{ID: 1, Values: rows, Lower: lower, Upper: upper}})
	return manifest.DataFile{Format: manifest.Parquet, RecordCount: rows, Metrics: metrics}
}

func littleEndian(n int64) []byte { return iceberg.IntValue(iceberg.Long, n).AppendBytes(nil) }

func (c *crafted) wantDeleted(statement string, want int64) {
	c.t.Helper()
	if got := sqltest.Exec(c.t, c, statement); got != want {
		c.t.Errorf("%s: deleted %d rows, want %d", statement, got, want)
	}
}

func TestAnUpperBoundCutToMillisecondsLosesNoRow(t *testing.T) {
	noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		kind, second, cut, exact string
		lower, upper             int64
	}{
		{"timestamp", "2024-05-01 12:00:00", ".080", ".080758", noon.UnixMicro(), noon.UnixMicro() + 80_000},
		{"timestamptz", "2024-05-01 12:00:00", ".080", ".080999", noon.UnixMicro(), noon.UnixMicro() + 80_000},
		{"timestamp_ns", "2024-05-01 12:00:00", ".080", ".080758123", noon.UnixNano(), noon.UnixNano() + 80_000_000},
		{"timestamp_ns", "2024-05-01 12:00:00", ".080758", ".080758123", noon.UnixNano(), noon.UnixNano() + 80_758_000},
		{"time", "12:00:00", ".080", ".080758", 43_200e6, 43_200e6 + 80_000},
		{"timestamp", "1969-12-31 23:59:59", ".080", ".080758", -1e6, -1e6 + 80_000},
	} {
		at := func(fraction string) string { return fmt.Sprintf("'%s%s'::%s", c.second, fraction, c.kind) }
		db := craft(t, "CREATE TABLE t (x "+c.kind+")")
		rows := db.exported(fmt.Sprintf("SELECT %s AS x UNION ALL SELECT %s", at(""), at(c.exact)))
		db.commit(fileWithBounds(2, littleEndian(c.lower), littleEndian(c.upper)), rows)
		for _, condition := range []string{"x = " + at(c.exact), "x > " + at(c.cut), "x <= " + at(c.cut)} {
			sqltest.Want(t, db, "SELECT count(*) FROM t WHERE "+condition, "1")
		}
		sqltest.Want(t, db, "SELECT count(*) FROM t JOIN (VALUES ("+at(c.exact)+")) v (y) ON x = y", "1")
		db.wantDeleted("DELETE FROM t WHERE x <= "+at(c.cut), 1)
		sqltest.Want(t, db, "SELECT x = "+at(c.exact)+" FROM t", "true")
	}
}

func TestTheNextMillisecondStillSkipsAndDropsAFileUnread(t *testing.T) {
	db := craft(t, "CREATE TABLE t (x timestamp)")
	db.commit(fileWithBounds(2, littleEndian(1_000_000), littleEndian(1_080_000)), []byte("not to be opened"))
	sqltest.Want(t, db, "SELECT x FROM t WHERE x >= '1970-01-01 00:00:01.081' OR x < '1970-01-01 00:00:01'")
	db.wantDeleted("DELETE FROM t WHERE x >= '1970-01-01 00:00:01' AND x < '1970-01-01 00:00:01.081'", 2)
}

func TestRowGroupStatisticsCutToMillisecondsLoseNoRow(t *testing.T) {
	const exact, cut = 1_080_758, 1_080_000
	file := oneColumnFile(microsColumn, []int64{1_000_000, exact})
	footer := footerStart(file)
	file = append(file[:footer:footer], bytes.ReplaceAll(file[footer:], littleEndian(exact), littleEndian(cut))...)
	db := craft(t, "CREATE TABLE t (x timestamptz)")
	db.commit(manifest.DataFile{Format: manifest.Parquet, RecordCount: 2}, file)
	sqltest.Want(t, db, "SELECT count(*) FROM t WHERE x = '1970-01-01 00:00:01.080758Z'", "1")
	db.wantDeleted("DELETE FROM t WHERE x <= '1970-01-01 00:00:01.080Z'", 1)
}

func TestAStringBoundThatWasOnlyTruncatedDropsNoFile(t *testing.T) {
	const prefix = "sixteen letters."
	db := craft(t, "CREATE TABLE t (x string)")
	rows := encodeParquet([]byteColumn{textColumn("x", 1, prefix, prefix+" And more.")})
	db.commit(fileWithBounds(2, []byte(prefix), []byte(prefix)), rows)
	sqltest.Want(t, db, "SELECT count(*) FROM t WHERE x <= '"+prefix+"'", "1")
	db.wantDeleted("DELETE FROM t WHERE x = '"+prefix+"'", 1)
	sqltest.Want(t, db, "SELECT x FROM t", prefix+" And more.")
}

// Each value has a file and a manifest of its own, and no column bounds to correct its partition.
func TestTransformsLoseNoRowAtTheEndsOfTheirTypes(t *testing.T) {
	times := []string{
		"'-250000-01-01'", "'-200000-01-01'", "'1969-12-31 23:00'", "'2020-01-01'", "'240000-01-01'", "'250000-01-01'", "'294000-01-01'",
	}
	nanos := []string{"'1677-09-22'", "'1969-12-31 23:59:59.999999999'", "'2020-01-01'", "'2262-04-11 23:00'"}
	longs := []string{fmt.Sprint(math.MinInt64), fmt.Sprint(math.MinInt64 + 9), "-1", "0", fmt.Sprint(math.MaxInt64)}
	ints := []string{fmt.Sprint(math.MinInt32), fmt.Sprint(math.MinInt32 + 9), "-1", "0", fmt.Sprint(math.MaxInt32)}
	for _, c := range []struct {
		kind, transform string
		ascending       []string
	}{
		{"timestamp", "hour(x)", times}, {"timestamp", "day(x)", times}, {"timestamptz", "year(x)", times},
		{"timestamp_ns", "hour(x)", nanos}, {"timestamp_ns", "month(x)", nanos}, {"timestamp_ns", "bucket(4, x)", nanos},
		{"date", "month(x)", []string{"'-250000-01-01'", "'1969-12-31'", "'5000000-01-01'"}},
		{"bigint", "truncate(10, x)", longs}, {"int", "truncate(10, x)", ints}, {"int", "truncate(2147483647, x)", ints},
		{"decimal(9,0)", "truncate(1000, x)", []string{"-999999999", "0", "999999999"}},
	} {
		t.Run(c.kind+" "+c.transform, func(t *testing.T) {
			db := craft(t, fmt.Sprintf("CREATE TABLE t (x %s) PARTITIONED BY (%s) TBLPROPERTIES ('write.metadata.metrics.column.x'='none')",
				c.kind, c.transform))
			for _, value := range c.ascending {
				sqltest.Exec(t, db, "INSERT INTO t VALUES ("+value+")")
			}
			for i, value := range c.ascending {
				sqltest.Want(t, db, "SELECT count(*) FROM t WHERE x = "+value, "1")
				sqltest.Want(t, db, "SELECT count(*) FROM t WHERE x < "+value, fmt.Sprint(i))
				sqltest.Want(t, db, "SELECT count(*) FROM t WHERE x >= "+value, fmt.Sprint(len(c.ascending)-i))
			}
			for _, value := range c.ascending {
				db.wantDeleted("DELETE FROM t WHERE x <= "+value, 1)
			}
		})
	}
}
