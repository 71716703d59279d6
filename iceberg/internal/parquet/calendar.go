package parquet

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/iceberg/internal/bounds"
)

// calendar is how a leaf's dates or timestamps count their days.
type calendar uint8

const (
	gregorian calendar = iota
	// hybridUTC is Spark's legacy calendar, which is Julian before 1582-10-15.
	hybridUTC
	// hybridZoned also shifts instants before 1900, by what two Java libraries know of the writer's time zone.
	hybridZoned
)

const firstDayOf1900 = -25_567

var utcNames = []string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "UCT", "Etc/UCT", "Universal", "Zulu"}

// calendarOf follows the rules by which Spark reads its own files.
func calendarOf(leaf *Node, keys metadata.KeyValueMetadata) calendar {
	const prefix = "org.apache.spark."
	marker, correctedIn := "legacyDateTime", "3.0.0"
	timestamp, isTimestamp := leaf.logical.(schema.TimestampLogicalType)
	_, isDate := leaf.logical.(schema.DateLogicalType)
	switch {
	case leaf.physical == typeInt96:
		marker, correctedIn = "legacyINT96", "3.1.0"
	case isDate, isTimestamp && timestamp.IsAdjustedToUTC():
	default:
		return gregorian
	}
	version, zone := keys.FindValue(prefix+"version"), keys.FindValue(prefix+"timeZone")
	isOld := version != nil && *version < correctedIn
	switch {
	case !isOld && !slices.Contains(keys.Keys(), prefix+marker):
		return gregorian
	case isDate || zone == nil || slices.Contains(utcNames, *zone):
		return hybridUTC
	}
	return hybridZoned
}

// differsAt reports whether the calendar may give a value another meaning than ours does.
func (c calendar) differsAt(value, unitsPerDay int64) bool {
	switch c {
	case hybridUTC:
		return floorDiv(value, unitsPerDay) < bounds.GregorianStart
	case hybridZoned:
		return floorDiv(value, unitsPerDay) < firstDayOf1900
	}
	return false
}

var errZonedCalendar = unsupported("it holds a timestamp before 1900 in Spark's legacy calendar and a time zone other than UTC; " +
	"rewrite the file in Spark with datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED")

// rebase gives converted values the dates that their writer meant.
func (c *conversion) rebase(values []int64) error {
	if c.calendar == gregorian {
		return nil
	}
	unitsPerDay := c.unitsPerDay()
	for i, value := range values {
		if !c.calendar.differsAt(value, unitsPerDay) {
			continue
		}
		if c.calendar == hybridZoned {
			return errZonedCalendar
		}
		day := floorDiv(value, unitsPerDay)
		values[i] += (gregorianDayNamedLike(day) - day) * unitsPerDay
		if values[i] > 0 {
			return c.outOfRange()
		}
	}
	return nil
}

// gregorianDayNamedLike returns the day that has the year, month and day which a day has in the
// Julian calendar. A 29 February that only the Julian has becomes 1 March, as in Spark.
func gregorianDayNamedLike(day int64) int64 {
	const julianMarchOfYear0, daysInFourYears = -719_470, 1461
	days := day - julianMarchOfYear0
	year := floorDiv(4*days+3, daysInFourYears)
	sinceMarch := days - floorDiv(daysInFourYears*year, 4)
	return time.Date(int(year), time.March, 1+int(sinceMarch), 0, 0, 0, 0, time.UTC).Unix() / 86_400
}

// HasLegacyDates reports whether the statistics of a flat column show values that mean another day
// or time than they do to a reader that knows nothing of Spark's legacy calendar.
func (f *File) HasLegacyDates(p *Projection) bool {
	if p.read.calendar == gregorian {
		return false
	}
	literal := p.read
	literal.calendar = gregorian
	for g := range f.Groups {
		lower := literal.bound(f.Groups[g].chunks[p.node.column].lower)
		if !lower.Null && p.read.calendar.differsAt(lower.Int, p.read.unitsPerDay()) {
			return true
		}
	}
	return false
}
