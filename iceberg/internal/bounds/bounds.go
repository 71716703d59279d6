// Package bounds loosens the bounds of a column as far as known writers may have misstated them.
package bounds

import (
	"math"

	"github.com/icebergsql/icebergsql/iceberg"
)

// GregorianStart is 1582-10-15, the first day on which the Julian-Gregorian calendar of old writers is ours.
const GregorianStart = -141_427

const microsPerDay = 86_400_000_000

// Loosen returns bounds that hold although the writer cut them to milliseconds, as Delta's UniForm
// does, or counted ancient days in the Julian calendar. Other bounds are returned as they are.
func Loosen(lower, upper iceberg.Value) (iceberg.Value, iceberg.Value) {
	below := calendarDrift(lower)
	if lower.Int() <= 0 { // it may have been cut towards zero
		below += cutOff(lower)
	}
	return shift(lower, -below), shift(upper, calendarDrift(upper)+cutOff(upper))
}

// cutOff returns the most that a time can have lost if its last digits are zeros because they were cut.
func cutOff(v iceberg.Value) int64 {
	inNanos := v.Kind() == iceberg.TimestampNs || v.Kind() == iceberg.TimestampTzNs
	switch {
	case inNanos && v.Int()%1_000_000 == 0:
		return 999_999
	case (v.Kind().IsTimestamp() || v.Kind() == iceberg.Time) && v.Int()%1_000 == 0:
		return 999
	}
	return 0
}

// calendarDrift returns a little more than the two calendars differ at a date or timestamp.
func calendarDrift(v iceberg.Value) int64 {
	// They agree in the year 250, and part by one day in 133 years.
	const agreedDay, daysPerDrift = -628_000, 48_000
	var unitsPerDay int64
	switch v.Kind() {
	case iceberg.Date:
		unitsPerDay = 1
	case iceberg.Timestamp, iceberg.TimestampTz:
		unitsPerDay = microsPerDay
	default:
		return 0
	}
	if v.Int() >= GregorianStart*unitsPerDay {
		return 0
	}
	distance := v.Int()/unitsPerDay - agreedDay
	return (2 + max(distance, -distance)/daysPerDrift) * unitsPerDay
}

// shift moves a bound, which becomes unknown if it overflows.
func shift(v iceberg.Value, by int64) iceberg.Value {
	switch {
	case by == 0:
		return v
	case by > 0 && v.Int() > math.MaxInt64-by, by < 0 && v.Int() < math.MinInt64-by:
		return iceberg.Value{}
	}
	return iceberg.IntValue(v.Kind(), v.Int()+by)
}

// MayBePrefix reports whether an upper bound is as long as those that writers truncate. The
// specification has them raise its last character, and one that does not leaves values above it.
func MayBePrefix(upper iceberg.Value) bool {
	const defaultTruncation = 16
	return (upper.Kind() == iceberg.String || upper.Kind() == iceberg.Binary) && len(upper.Text()) >= defaultTruncation
}

// AbovePrefix returns a bound above every value that begins with prefix, or null if there is none.
func AbovePrefix(prefix iceberg.Value) iceberg.Value {
	truncation := iceberg.Transform{Kind: iceberg.Truncate, Param: len(prefix.Text())}
	_, above := truncation.SourceRange(prefix.Kind(), prefix, prefix)
	return above
}
