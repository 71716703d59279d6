package calendar

import (
	"maps"
	"slices"
	"strings"
)

// Unit is a part of a date, a time or an interval.
type Unit uint8

// The units. Those up to Millennium are also lengths of time, in ascending order.
const (
	Nanosecond Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium

	ISOYear
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	YearWeek
	Era
	Epoch
	Julian
	ZoneSeconds
	ZoneHour
	ZoneMinute
)

var units = func() map[string]Unit {
	byName := map[string]Unit{}
	for unit, names := range [...]string{
		Nanosecond: "nanosecond nanoseconds ns", Microsecond: "microsecond microseconds us usec usecs",
		Millisecond: "millisecond milliseconds ms msec msecs", Second: "second seconds s sec secs",
		Minute: "minute minutes m min mins", Hour: "hour hours h hr hrs", Day: "day days d dd dayofmonth day_of_month",
		Week: "week weeks w weekofyear week_of_year", Month: "month months mon mons mm", Quarter: "quarter quarters qtr",
		Year: "year years y yr yrs yy yyyy", Decade: "decade decades", Century: "century centuries",
		Millennium: "millennium millennia millenniums", ISOYear: "isoyear yow year_of_week",
		DayOfWeek: "dow dayofweek weekday", ISODayOfWeek: "isodow day_of_week", DayOfYear: "doy dayofyear day_of_year",
		YearWeek: "yearweek", Era: "era", Epoch: "epoch", Julian: "julian",
		ZoneSeconds: "timezone", ZoneHour: "timezone_hour", ZoneMinute: "timezone_minute",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = Unit(unit)
		}
	}
	return byName
}()

// ParseUnit finds a unit by any of its names, in either case.
func ParseUnit(name string) (Unit, bool) {
	unit, ok := units[strings.ToLower(name)]
	return unit, ok
}

// UnitNames returns the names that ParseUnit knows.
func UnitNames() []string { return slices.Sorted(maps.Keys(units)) }

// Nanos returns the length of a unit up to Week.
func (u Unit) Nanos() int64 {
	return [...]int64{1, 1e3, 1e6, 1e9, 60e9, 3600e9, NanosPerDay, 7 * NanosPerDay}[u]
}

// Months returns the length of a unit from Month to Millennium.
func (u Unit) Months() int64 { return [...]int64{1, 3, 12, 120, 1200, 12000}[u-Month] }

// ordinalEra numbers the centuries or millennia, which start in the year 1 and have no zeroth.
func ordinalEra(year, length int64) int64 {
	if year > 0 {
		return (year + length - 1) / length
	}
	return year/length - 1
}

// withoutYearZero numbers years as PostgreSQL does: 1 BC is -1.
func withoutYearZero(year int64) int64 { return year + (year-1)>>63 }

// DatePart returns a unit from Day to Era of a date.
func DatePart(u Unit, days int64) int64 {
	year, month, day := Civil(days)
	switch u {
	case Day:
		return day
	case Month:
		return month
	case Quarter:
		return (month + 2) / 3
	case Year:
		return withoutYearZero(year)
	case Decade:
		return FloorDiv(year, 10)
	case Century:
		return ordinalEra(year, 100)
	case Millennium:
		return ordinalEra(year, 1000)
	case DayOfWeek:
		return Weekday(days)
	case ISODayOfWeek:
		return isoWeekday(days)
	case DayOfYear:
		return yearDay(days)
	case Era:
		return min(max(year, 0), 1)
	}
	year, week := weekOfISOYear(days)
	switch u {
	case Week:
		return week
	case ISOYear:
		return withoutYearZero(year)
	}
	return year*100 + week
}

// DateParts replaces each day with its DatePart.
func DateParts(u Unit, days []int64) {
	switch u {
	case Year:
		for i, day := range days {
			year, _, _ := Civil(day)
			days[i] = withoutYearZero(year)
		}
	case Month:
		for i, day := range days {
			_, days[i], _ = Civil(day)
		}
	default:
		for i, day := range days {
			days[i] = DatePart(u, day)
		}
	}
}

// Truncate returns the start of the unit, up to ISOYear, in which m lies.
func Truncate(u Unit, m Moment) Moment {
	switch {
	case u <= Day:
		return Moment{m.Days, m.Nanos - m.Nanos%u.Nanos()}
	case u == Week:
		return Moment{Days: m.Days - isoWeekday(m.Days) + 1}
	case u == ISOYear:
		year, _ := weekOfISOYear(m.Days)
		return Moment{Days: isoYearStart(year)}
	}
	year, month, day := Civil(m.Days)
	switch u {
	case Month:
		return Moment{Days: m.Days - day + 1}
	case Quarter:
		return Moment{Days: Days(year, month-(month-1)%3, 1)}
	case Decade:
		year -= FloorMod(year, 10)
	case Century, Millennium:
		year -= FloorMod(year-1, u.Months()/12)
	}
	return Moment{Days: Days(year, 1, 1)}
}
