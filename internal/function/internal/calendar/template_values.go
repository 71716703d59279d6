package calendar

import (
	"cmp"
	"time"
)

// Conflict names a field of a text that contradicts another.
type Conflict string

func (c Conflict) Error() string { return "the " + string(c) + " contradicts another field" }

var partNames = [partOffset + 1]string{
	partYear: "year", partISOYear: "ISO year", partMonth: "month", partDay: "day", partYearDay: "day of the year",
	partISOYearDay: "day of the ISO year", partHour: "hour", partHour12: "hour", partMinute: "minute", partSecond: "second",
	partSecondOfDay: "second of the day", partFraction: "fraction of a second", partISOWeek: "week", partISOWeekday: "weekday",
	partJulianDay: "Julian day", partEpoch: "epoch", partZoneMinute: "time zone", partQuarter: "quarter", partCentury: "century",
	partWeekOfYear: "week", partWeekOfMonth: "week of the month", partSundayWeek: "week", partMondayWeek: "week",
	partMeridiem: "AM or PM", partEra: "era", partZoneHour: "time zone", partOffset: "time zone",
}

// partRanges are the least and the greatest value of the parts that have them.
var partRanges = [partOffset + 1][2]int64{
	partMonth: {1, 12}, partDay: {1, 31}, partYearDay: {1, 366}, partISOYearDay: {1, 371}, partHour: {0, 23}, partHour12: {1, 12},
	partMinute: {0, 59}, partSecond: {0, 59}, partSecondOfDay: {0, secondsPerDay - 1}, partISOWeek: {1, 53}, partISOWeekday: {1, 7},
	partZoneMinute: {0, 59}, partQuarter: {1, 4}, partWeekOfYear: {1, 53}, partWeekOfMonth: {1, 5}, partSundayWeek: {0, 53},
	partMondayWeek: {0, 53}, partWeekdayFrom0: {0, 6}, partWeekdayFrom1: {1, 7}, partZoneHour: {0, 15},
	partJulianDay: {0, 1<<31 - 1}, partFraction: {0, NanosPerSec - 1},
}

// absentYears are the years of a text that gives none, in the engine that each style comes from.
var absentYears = [...]int64{PostgresStyle: 0, CStyle: 1900, MySQLStyle: 1970, JavaStyle: 1970}

// fieldValues are the parts that a text gave. The most exact of them make the moment, and each of
// the others must then be true of it, so that none is dropped.
type fieldValues struct {
	style      Style
	values     [partOffset + 1]int64
	given      [partOffset + 1]bool
	shortYear  bool // the year was written without its century
	west       bool // the sign of partZoneHour and partZoneMinute
	location   *time.Location
	step       int64
	outOfRange bool
	conflict   error
}

func (v *fieldValues) inRange(p part, n int64) {
	if limits := partRanges[p]; limits[1] != 0 && (n < limits[0] || n > limits[1]) {
		v.outOfRange = true
	}
}

func (v *fieldValues) set(p part, n int64) {
	v.inRange(p, n)
	v.require(p, n)
	v.values[p], v.given[p] = n, true
}

// require notes a conflict if the text gave p, and not as n.
func (v *fieldValues) require(p part, n int64) {
	if v.given[p] && v.values[p] != n && v.conflict == nil {
		v.conflict = Conflict(partNames[p])
	}
}

func (v *fieldValues) or(p part, absent int64) int64 {
	if v.given[p] {
		return v.values[p]
	}
	return absent
}

// setNumber takes a number that was written with count digits.
func (v *fieldValues) setNumber(f field, n int64, count int) {
	switch f.part {
	case partFraction:
		v.set(f.part, n*pow10(9-count))
		if f.rounds {
			v.step = pow10(9 - f.width)
		}
	case partYear, partISOYear:
		v.shortYear = f.width <= 2
		if f.width < 4 && count < 4 {
			n = v.fullYear(n)
		}
		v.set(f.part, n)
	case partWeekdayFrom0, partWeekdayFrom1:
		v.inRange(f.part, n)
		v.set(partISOWeekday, FloorMod(n-partRanges[f.part][0]-1, 7)+1)
	default:
		v.set(f.part, n)
	}
}

// fullYear completes a year of up to three digits.
func (v *fieldValues) fullYear(n int64) int64 {
	switch {
	case n == 69 && v.style == CStyle, n >= 70 && n < 100:
		return n + 1900
	case n < 520:
		return n + 2000
	}
	return n + 1000
}

// year returns the year or the ISO year, counted with a year 0.
func (v *fieldValues) year(p part) int64 {
	year, century := v.values[p], v.values[partCentury]
	if v.given[partCentury] && (!v.given[p] || v.shortYear) {
		inCentury := cmp.Or(v.or(p, 1)%100, 100)
		if !v.given[p] && (century < 0) != (v.values[partEra] == 1) {
			inCentury = 100 // a century before Christ starts with its highest year
		}
		year = (max(century, -century)-1)*100 + inCentury
		if century < 0 {
			year = -year
		}
	} else if !v.given[p] {
		return absentYears[v.style]
	}
	if v.values[partEra] == 1 {
		year = -year
	}
	if year < 0 {
		year++
	}
	return year
}

// days returns the day that the most exact fields give, and which kind of year they count in.
func (v *fieldValues) days() (days int64, counted part, ok bool) {
	written := partYear
	if !v.given[partYear] && v.given[partISOYear] {
		written = partISOYear
	}
	year := v.year(written)
	first, ok := ValidDays(year, 1, 1)
	weekday := v.values[partISOWeekday]
	switch {
	case v.given[partJulianDay]:
		return v.values[partJulianDay] - JulianEpoch, partYear, true
	case v.given[partMonth] && v.given[partDay]:
	case v.given[partYearDay]:
		days = first + v.values[partYearDay] - 1
		return days, partYear, ok && days < Days(year+1, 1, 1)
	case v.given[partISOWeek], v.given[partISOYearDay], written == partISOYear && v.style != PostgresStyle:
		if v.given[partISOYear] {
			year = v.year(partISOYear)
		}
		days = isoYearStart(year) + v.or(partISOYearDay, 7*(v.or(partISOWeek, 1)-1)+cmp.Or(weekday, 1)) - 1
		return days, partISOYear, ok && days < isoYearStart(year+1)
	case v.given[partWeekOfYear]:
		return first + 7*(v.values[partWeekOfYear]-1), partYear, ok
	case v.given[partSundayWeek]:
		return dayOfNumberedWeek(first, 7, v.values[partSundayWeek], weekday), partYear, ok
	case v.given[partMondayWeek]:
		return dayOfNumberedWeek(first, 1, v.values[partMondayWeek], weekday), partYear, ok
	}
	days, ok = ValidDays(year, v.or(partMonth, 1), v.or(partDay, 7*(v.or(partWeekOfMonth, 1)-1)+1))
	return days, partYear, ok
}

// dayOfNumberedWeek counts weeks that start on an ISO weekday, with week 0 before the year's first
// such day. Without a weekday it returns the week's first day in the year.
func dayOfNumberedWeek(newYear, startsOn, week, weekday int64) int64 {
	start := newYear + FloorMod(startsOn-isoWeekday(newYear), 7) + 7*(week-1)
	if weekday == 0 {
		return max(start, newYear)
	}
	return start + FloorMod(weekday-startsOn, 7)
}

func (v *fieldValues) secondOfDay() int64 {
	hour := v.or(partHour, v.values[partHour12])
	if v.given[partMeridiem] || !v.given[partHour] && v.style != CStyle {
		if v.given[partHour] && v.given[partMeridiem] && hour >= 1 && hour <= 12 {
			v.set(partHour12, hour) // beside AM or PM, it was on the clock of 12 hours after all
			v.given[partHour] = false
		}
		hour = hour%12 + 12*v.values[partMeridiem]
	}
	return v.or(partSecondOfDay, hour*3600+v.values[partMinute]*60+v.values[partSecond])
}

// verify requires every field to be true of wall, whose day was counted in one kind of year.
func (v *fieldValues) verify(wall Moment, counted part) {
	if v.given[partMonth] && v.given[partDay] && !v.given[partYear] && !v.given[partISOYear] && !v.given[partJulianDay] {
		v.given[partISOWeekday] = false // without a year, a date may fall on any weekday
	}
	for p := partMonth; p < partMonthName; p++ {
		if v.given[p] && p != partCentury && p != partFraction && p != partEpoch && p != partZoneMinute {
			v.require(p, field{part: p}.number(wall, 0))
		}
	}
	if v.given[partHour] || v.given[partSecondOfDay] || v.given[partEpoch] {
		v.require(partMeridiem, wall.Nanos/(NanosPerDay/2))
	}
	year, _, _ := Civil(wall.Days)
	isoYear, _ := weekOfISOYear(wall.Days)
	switch {
	case counted == partISOYear && !v.given[partISOYear]: // the only year stood for the ISO year
		year = isoYear
	case v.style == PostgresStyle && counted == partYear && !v.given[partJulianDay]: // IYYY alone is the first of January
		isoYear = year
	}
	if v.given[partYear] && v.year(partYear) != year {
		v.conflict = Conflict(partNames[partYear])
	}
	if v.given[partISOYear] && v.year(partISOYear) != isoYear {
		v.conflict = Conflict(partNames[partISOYear])
	}
	if century := v.values[partCentury]; v.given[partCentury] && max(century, -century) != (max(year, 1-year)+99)/100 {
		v.conflict = Conflict(partNames[partCentury])
	}
}

// offset returns the seconds east of UTC at which the text puts wall, if it says.
func (v *fieldValues) offset(wall Moment) (int64, bool) {
	if v.given[partZoneHour] || v.given[partZoneMinute] {
		offset := v.values[partZoneHour]*3600 + v.values[partZoneMinute]*60
		if v.west {
			offset = -offset
		}
		v.set(partOffset, offset)
	}
	if v.location != nil {
		zone := NewZone(v.location)
		v.set(partOffset, wall.Seconds()-zone.Instant(wall).Seconds())
	}
	return v.values[partOffset], v.given[partOffset]
}

func (v *fieldValues) reading() (Reading, error) {
	days, counted, ok := v.days()
	if v.conflict == nil && (v.outOfRange || !ok) {
		return Reading{}, ErrRange
	}
	r := Reading{Wall: Moment{days, v.secondOfDay() * NanosPerSec}}
	r.Offset, r.HasOffset = v.offset(r.Wall)
	if v.given[partEpoch] {
		r.Wall, r.HasOffset = FromMicros((v.values[partEpoch]+r.Offset)*MicrosPerSec), true
	}
	r.Wall.Nanos += v.values[partFraction]
	v.verify(r.Wall, counted)
	return r, v.conflict
}
