// Package calendar reckons in the proleptic Gregorian calendar, and reads and writes dates, times
// and intervals. Days count from 1970-01-01, and the year before 1 is 0.
package calendar

import "math"

// Lengths of time.
const (
	NanosPerMicro = 1000
	MicrosPerSec  = 1_000_000
	MicrosPerMin  = 60 * MicrosPerSec
	MicrosPerHour = 60 * MicrosPerMin
	MicrosPerDay  = 24 * MicrosPerHour
	NanosPerSec   = MicrosPerSec * NanosPerMicro
	NanosPerDay   = MicrosPerDay * NanosPerMicro
	DaysPerMonth  = 30 // wherever an interval's months must become days
)

// maxYear is beyond every date that fits in 32 bits of days.
const maxYear = 6_000_000

// FloorDiv divides by a positive b, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

// FloorMod returns the remainder of FloorDiv.
func FloorMod(a, b int64) int64 { return a%b + (a%b)>>63&b }

// Add returns a+b and whether that fits.
func Add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum^a)&(sum^b) >= 0
}

// Sub returns a-b and whether that fits.
func Sub(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

// Mul returns a×b and whether that fits.
func Mul(a, b int64) (int64, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

// The arithmetic below counts years from March, so that leap days come last, and from an origin
// early enough that every count is positive.
const (
	daysPerEra  = 146097 // in 400 years
	originEras  = maxYear/400 + 1
	originDays  = originEras*daysPerEra + 719468
	originYears = originEras * 400
)

// Civil returns the date of a day that fits in 32 bits.
func Civil(days int64) (year, month, day int64) {
	quarterDays := 4*uint64(days+originDays) + 3
	century := quarterDays / daysPerEra
	ofCentury := uint32(quarterDays%daysPerEra) | 3
	ofYear := ofCentury % 1461 / 4
	fromMarch := (5*ofYear + 2) / 153
	january := int64(fromMarch+6) >> 4
	year = int64(century)*100 + int64(ofCentury/1461) - originYears + january
	return year, int64(fromMarch) + 3 - 12*january, int64(ofYear-(153*fromMarch+2)/5) + 1
}

// Days returns the day of a date whose month is from 1 to 12. A day beyond the month carries over.
func Days(year, month, day int64) int64 {
	if month < 3 {
		year, month = year-1, month+12
	}
	year += originYears
	return year*365 + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day - 1 - originDays
}

// ValidDays is Days for numbers that may not form a date, or one that fits in 32 bits.
func ValidDays(year, month, day int64) (int64, bool) {
	if year < -maxYear || year > maxYear || month < 1 || month > 12 || day < 1 || day > MonthLength(year, month) {
		return 0, false
	}
	days := Days(year, month, day)
	return days, days == int64(int32(days))
}

// MonthLength returns the days in a month.
func MonthLength(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month/8)%2
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// AddMonths moves a day by months, stopping at the end of a shorter month.
func AddMonths(days int64, months int32) (int64, bool) {
	if months == 0 {
		return days, true
	}
	year, month, day := Civil(days)
	total := year*12 + month - 1 + int64(months)
	year, month = FloorDiv(total, 12), FloorMod(total, 12)+1
	return ValidDays(year, month, min(day, MonthLength(year, month)))
}

// Weekday returns 0 for Sunday to 6 for Saturday.
func Weekday(days int64) int64 { return FloorMod(days+4, 7) }

// isoWeekday returns 1 for Monday to 7 for Sunday.
func isoWeekday(days int64) int64 { return FloorMod(days+3, 7) + 1 }

// yearDay returns 1 for the first of January.
func yearDay(days int64) int64 {
	year, _, _ := Civil(days)
	return days - Days(year, 1, 1) + 1
}

// weekOfISOYear returns the week of ISO 8601 and the year that it belongs to.
func weekOfISOYear(days int64) (year, week int64) {
	thursday := days - isoWeekday(days) + 4
	year, _, _ = Civil(thursday)
	return year, (thursday-Days(year, 1, 1))/7 + 1
}

// isoYearStart returns the Monday of a year's first week.
func isoYearStart(year int64) int64 {
	fourth := Days(year, 1, 4)
	return fourth - isoWeekday(fourth) + 1
}

// Moment is a day and the nanoseconds since its midnight: a timestamp of any precision and range.
type Moment struct {
	Days, Nanos int64
}

// FromMicros splits microseconds since 1970.
func FromMicros(micros int64) Moment {
	return Moment{FloorDiv(micros, MicrosPerDay), FloorMod(micros, MicrosPerDay) * NanosPerMicro}
}

// FromNanos splits nanoseconds since 1970.
func FromNanos(nanos int64) Moment {
	return Moment{FloorDiv(nanos, NanosPerDay), FloorMod(nanos, NanosPerDay)}
}

// ToMicros returns whole microseconds since 1970, and whether they fit.
func (m Moment) ToMicros() (int64, bool) { return join(m.Days, MicrosPerDay, m.Nanos/NanosPerMicro) }

// ToNanos returns nanoseconds since 1970, and whether they fit.
func (m Moment) ToNanos() (int64, bool) { return join(m.Days, NanosPerDay, m.Nanos) }

func join(days, perDay, rest int64) (int64, bool) {
	if days < 0 { // the start of the earliest day does not fit, although its end does
		days, rest = days+1, rest-perDay
	}
	start, ok := Mul(perDay, days)
	total, fits := Add(start, rest)
	return total, ok && fits
}

// Seconds returns whole seconds since 1970.
func (m Moment) Seconds() int64 { return m.Days*(MicrosPerDay/MicrosPerSec) + m.Nanos/NanosPerSec }

// AddNanos moves m by less than a few centuries.
func (m Moment) AddNanos(nanos int64) Moment {
	moved := FromNanos(m.Nanos + nanos)
	moved.Days += m.Days
	return moved
}

// AddMicros moves m by any number of microseconds.
func (m Moment) AddMicros(micros int64) Moment {
	m.Days += micros / MicrosPerDay
	return m.AddNanos(micros % MicrosPerDay * NanosPerMicro)
}

// Clock returns the time of day.
func (m Moment) Clock() (hour, minute, second, nanos int64) {
	seconds := m.Nanos / NanosPerSec
	return seconds / 3600, seconds / 60 % 60, seconds % 60, m.Nanos % NanosPerSec
}

// Before reports whether m is earlier than other.
func (m Moment) Before(other Moment) bool {
	return m.Days < other.Days || m.Days == other.Days && m.Nanos < other.Nanos
}
