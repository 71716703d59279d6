package calendar

import (
	"cmp"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// JulianEpoch is the Julian day of 1970-01-01.
const JulianEpoch = 2440588

var romanMonths = [...]string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}

// Append writes a wall clock that is offset seconds east of UTC, in the zone of that name.
func (t Template) Append(dst []byte, wall Moment, offset int64, zone string) []byte {
	for _, f := range t {
		switch {
		case f.part < partYear:
			dst = append(dst, f.spelling...)
		case f.isNumber():
			dst = f.appendNumber(dst, f.number(wall, offset))
		case f.part >= partZoneHour:
			dst = f.appendOffset(dst, offset)
		default:
			dst = f.appendWord(dst, f.word(wall, zone))
		}
	}
	return dst
}

// AppendInterval writes the years, months, days and clock of an interval.
func (t Template) AppendInterval(dst []byte, p vector.Period) ([]byte, error) {
	for _, f := range t {
		switch n, ok := f.intervalNumber(p); {
		case f.part < partYear:
			dst = append(dst, f.spelling...)
		case f.part == partMeridiem:
			dst = f.appendWord(dst, f.word(Moment{Nanos: p.Micros % MicrosPerDay * NanosPerMicro}, ""))
		case !ok:
			return dst, sqlerr.New(sqlerr.InvalidDatetimeFormat, "the field %q cannot be written for an interval", f.spelling)
		default:
			if n < 0 && (f.part == partDay || f.part == partYearDay || f.part == partFraction) {
				f.width-- // in PostgreSQL the sign of these takes the place of a digit
			}
			if f.part == partHour12 && n > 0 && p.Micros <= -MicrosPerHour {
				f.width++ // and a 12 that stands for negative hours keeps the place of their sign
			}
			dst = f.appendNumber(dst, n)
		}
	}
	return dst, nil
}

func (f field) intervalNumber(p vector.Period) (int64, bool) {
	switch f.part {
	case partYear:
		return f.lastDigits(int64(p.Months / 12)), !f.grouped || p.Months >= 0
	case partMonth:
		return int64(p.Months % 12), true
	case partDay:
		return int64(p.Days), true
	case partYearDay:
		return int64(p.Months)*DaysPerMonth + int64(p.Days), true
	case partHour:
		return p.Micros / MicrosPerHour, true
	case partHour12:
		return cmp.Or(p.Micros/MicrosPerHour%12, 12), true
	case partSecondOfDay:
		return p.Micros / MicrosPerSec, true
	case partMinute, partSecond, partFraction:
		return f.number(Moment{Nanos: p.Micros % MicrosPerDay * NanosPerMicro}, 0), true
	}
	return 0, false
}

func (f field) number(wall Moment, offset int64) int64 {
	hour, minute, second, nanos := wall.Clock()
	switch days := wall.Days; f.part {
	case partYear:
		return f.shortened(DatePart(Year, days))
	case partISOYear:
		return f.shortened(DatePart(ISOYear, days))
	case partMonth:
		return DatePart(Month, days)
	case partDay:
		return DatePart(Day, days)
	case partYearDay:
		return yearDay(days)
	case partISOYearDay:
		return 7*(DatePart(Week, days)-1) + isoWeekday(days)
	case partHour:
		return hour
	case partHour12:
		return (hour+11)%12 + 1
	case partMinute:
		return minute
	case partSecond:
		return second
	case partSecondOfDay:
		return wall.Nanos / NanosPerSec
	case partFraction:
		return nanos / pow10(9-f.width)
	case partISOWeek:
		return DatePart(Week, days)
	case partISOWeekday:
		return isoWeekday(days)
	case partJulianDay:
		return days + JulianEpoch
	case partEpoch:
		return wall.Seconds() - offset
	case partZoneMinute:
		return max(offset, -offset) / 60 % 60
	case partQuarter:
		return DatePart(Quarter, days)
	case partCentury:
		return DatePart(Century, days)
	case partWeekOfYear:
		return (yearDay(days) + 6) / 7
	case partWeekOfMonth:
		return (DatePart(Day, days) + 6) / 7
	case partSundayWeek:
		return (yearDay(days) + 6 - Weekday(days)) / 7
	case partMondayWeek:
		return (yearDay(days) + 7 - isoWeekday(days)) / 7
	case partWeekdayFrom0:
		return Weekday(days)
	}
	return Weekday(wall.Days) + 1
}

func (f field) shortened(year int64) int64 { return f.lastDigits(max(year, -year)) }

func (f field) lastDigits(year int64) int64 {
	if f.width < 4 {
		return year % pow10(f.width)
	}
	return year
}

func (f field) appendNumber(dst []byte, n int64) []byte {
	switch {
	case f.grouped:
		dst = AppendPadded(append(AppendPadded(dst, n/1000, 1), ','), n%1000, 3)
	case f.pad == '0':
		dst = AppendPadded(dst, n, f.width)
	case f.pad == ' ' && n < 10:
		dst = AppendPadded(append(dst, ' '), n, 0)
	default:
		dst = AppendPadded(dst, n, 0)
	}
	if f.suffix == "" {
		return dst
	}
	return field{spelling: f.suffix}.appendWord(dst, OrdinalSuffix(max(n, -n)))
}

// OrdinalSuffix returns ST, ND, RD or TH.
func OrdinalSuffix(n int64) string {
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		return [...]string{"ST", "ND", "RD"}[last-1]
	}
	return "TH"
}

func (f field) appendOffset(dst []byte, offset int64) []byte {
	if f.zulu && offset == 0 {
		return append(dst, 'Z')
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	hours, minutes := offset/3600, offset/60%60
	if f.compact && f.part == partOffset {
		dst = AppendPadded(append(dst, sign), hours, 1)
	} else {
		dst = appendPair(dst, sign, hours)
	}
	switch {
	case f.part == partZoneHour, f.width == len("+00") && minutes == 0:
		return dst
	case f.width == len("+0000"):
		return AppendPadded(dst, minutes, 2)
	}
	return appendPair(dst, ':', minutes)
}

func (f field) word(wall Moment, zone string) string {
	either := func(second bool, a, b string) string {
		if second {
			a = b
		}
		if f.width == len("A.M.") {
			return a[:1] + "." + a[1:] + "."
		}
		return a
	}
	switch f.part {
	case partMonthName:
		return time.Month(DatePart(Month, wall.Days)).String()
	case partDayName:
		return time.Weekday(Weekday(wall.Days)).String()
	case partRomanMonth:
		return romanMonths[DatePart(Month, wall.Days)-1]
	case partMeridiem:
		return either(wall.Nanos >= NanosPerDay/2, "AM", "PM")
	case partEra:
		return either(DatePart(Era, wall.Days) == 1, "BC", "AD")
	}
	return zone
}

// appendWord writes a word in the case that the field was spelled in.
func (f field) appendWord(dst []byte, word string) []byte {
	if f.width == 3 {
		word = word[:3]
	}
	for i := range len(word) {
		switch c := word[i]; {
		case f.spelling == "" || !isLetter(c):
			dst = append(dst, c)
		case f.spelling[0] >= 'a':
			dst = append(dst, c|0x20)
		case f.spelling[1] < 'a':
			dst = append(dst, c&^0x20)
		default:
			dst = append(dst, c)
		}
	}
	for i := len(word); f.pad != 0 && i < f.width; i++ {
		dst = append(dst, f.pad)
	}
	return dst
}
