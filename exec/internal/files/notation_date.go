package files

import (
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// cutNumber takes a number of least to most digits, and after it one of the separators unless there are none.
func cutNumber(s string, least, most int, separators string) (n int, rest string, ok bool) {
	digits := countDigits(s)
	if digits < least || digits > most {
		return 0, "", false
	}
	for i := range digits {
		n = n*10 + int(s[i]-'0')
	}
	if rest = s[digits:]; separators == "" {
		return n, rest, true
	}
	if rest == "" || strings.IndexByte(separators, rest[0]) < 0 {
		return 0, "", false
	}
	return n, rest[1:], true
}

// cutClock takes 15:04, 15:04:05 or 15:04:05.999999. Further digits must be zeros.
func cutClock(s string) (sinceMidnight time.Duration, rest string, ok bool) {
	hour, rest, ok := cutNumber(s, 1, 2, ":")
	minute, rest, hasMinute := cutNumber(rest, 2, 2, "")
	sinceMidnight = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	ok = ok && hasMinute && hour < 24 && minute < 60
	if !ok || !strings.HasPrefix(rest, ":") {
		return sinceMidnight, rest, ok
	}
	second, rest, ok := cutNumber(rest[1:], 2, 2, "")
	sinceMidnight += time.Duration(second) * time.Second
	if fraction, found := strings.CutPrefix(rest, "."); found {
		digits, unit := countDigits(fraction), time.Second
		for _, digit := range []byte(strings.TrimRight(fraction[:digits], "0")) {
			unit /= 10
			sinceMidnight += time.Duration(digit-'0') * unit
		}
		ok, rest = ok && unit >= time.Microsecond, fraction[digits:]
	}
	return sinceMidnight, rest, ok && second < 60
}

// cutClockAfterDate is cutClock for what follows a date. It also takes one space after the time.
func cutClockAfterDate(s string) (sinceMidnight time.Duration, rest string, ok bool) {
	if s == "" || s[0] != ' ' && s[0] != 'T' {
		return 0, "", false
	}
	sinceMidnight, rest, ok = cutClock(s[1:])
	return sinceMidnight, strings.TrimPrefix(rest, " "), ok
}

// wallClock reads all that follows the date of a timestamp without a zone.
func wallClock(s string) (sinceMidnight time.Duration, ok bool) {
	const noon = 12 * time.Hour
	if s == "" {
		return 0, true
	}
	sinceMidnight, rest, ok := cutClockAfterDate(s)
	switch {
	case rest == "AM" && sinceMidnight < noon+time.Hour:
		return sinceMidnight % noon, ok
	case rest == "PM" && sinceMidnight < noon+time.Hour:
		return sinceMidnight%noon + noon, ok
	}
	return sinceMidnight, ok && rest == ""
}

const secondsPerDay = 24 * 60 * 60

// daysOf counts from 1970, and reports whether there is such a date.
func daysOf(year, month, day int) (days int64, ok bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix() / secondsPerDay, month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date.Day() == day)
}

func isZonedTimestamp(s string) bool {
	year, month, day, rest, ok := cutStandardDate(s)
	if !ok {
		return false
	}
	_, isDate := daysOf(year, month, day)
	_, zone, hasClock := cutClockAfterDate(rest)
	isOffset := len(zone) >= len("+00") && len(zone) <= len("+00:00") && (zone[0] == '+' || zone[0] == '-') &&
		strings.Trim(zone[1:], "0123456789:") == ""
	return isDate && hasClock && (zone == "Z" || zone == "UTC" || isOffset)
}

func isTime(s string) bool {
	_, rest, ok := cutClock(s)
	return ok && rest == "" && len(s) >= len("15:04:05")
}

// cutStandardDate takes a date whose year comes first.
func cutStandardDate(s string) (year, month, day int, rest string, ok bool) {
	year, rest, ok = cutNumber(s, 4, 4, "-/")
	month, rest, _ = cutNumber(rest, 1, 2, "-/")
	day, rest, _ = cutNumber(rest, 1, 2, "")
	return year, month, day, rest, ok
}

// cutMonthName takes an English month, whole or in three letters, and the separator after it.
func cutMonthName(s string) (month int, rest string) {
	end := strings.IndexAny(s, " -/")
	for m := time.January; m <= time.December && end >= 3; m++ {
		if name := m.String(); strings.EqualFold(s[:end], name) || strings.EqualFold(s[:end], name[:3]) {
			return int(m), s[end+1:]
		}
	}
	return 0, ""
}

// cutSpelledDate takes 31 Jan 2024, 31-Jan-2024 or January 31, 2024.
func cutSpelledDate(s string) (year, month, day int, rest string, ok bool) {
	if day, rest, ok = cutNumber(s, 1, 2, " -/"); ok {
		month, rest = cutMonthName(rest)
	} else {
		month, rest = cutMonthName(s)
		day, rest, _ = cutNumber(rest, 1, 2, ", -")
	}
	year, rest, ok = cutNumber(strings.TrimPrefix(rest, " "), 4, 4, "")
	return year, month, day, rest, ok
}

// cutNumericDate takes a date whose year comes last. With dots, the day always comes first.
func cutNumericDate(s string, order notationSet) (year, month, day int, rest string, ok bool) {
	separators := "/-"
	if order == dayFirst {
		separators = "/-."
	}
	month, rest, _ = cutNumber(s, 1, 2, separators)
	day, rest, _ = cutNumber(rest, 1, 2, separators)
	if year, rest, ok = cutNumber(rest, 4, 4, ""); order == dayFirst {
		day, month = month, day
	}
	return year, month, day, rest, ok
}

func hasYearLast(s string) bool {
	_, _, _, _, ok := cutNumericDate(s, dayFirst)
	return ok
}

// dateNotation is the notation of dates, or timestamps without a zone, that begin with what cut takes.
func dateNotation(t *vector.Type, cut func(string) (year, month, day int, rest string, ok bool)) notation {
	moment := func(s string) (int64, bool) {
		year, month, day, rest, ok := cut(s)
		if !ok {
			return 0, false
		}
		days, ok := daysOf(year, month, day)
		if t.Kind == vector.Date {
			return days, ok && rest == ""
		}
		sinceMidnight, hasClock := wallClock(rest)
		return days*secondsPerDay*1e6 + sinceMidnight.Microseconds(), ok && hasClock
	}
	return notation{t: t, moment: moment, fits: func(s string) bool {
		_, ok := moment(s)
		return ok
	}}
}

// localDate is the notation of dates that can be read in only one way and, unless order is zero, of those in that order.
func localDate(t *vector.Type, order notationSet) notation {
	return dateNotation(t, func(s string) (year, month, day int, rest string, ok bool) {
		if year, month, day, rest, ok = cutStandardDate(s); !ok && order != 0 {
			year, month, day, rest, ok = cutNumericDate(s, order)
		}
		if !ok {
			return cutSpelledDate(s)
		}
		return year, month, day, rest, ok
	})
}
