package files

import (
	"fmt"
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
func cutClock(s string) (rest string, ok bool) {
	hour, rest, ok := cutNumber(s, 1, 2, ":")
	minute, rest, hasMinute := cutNumber(rest, 2, 2, "")
	ok = ok && hasMinute && hour < 24 && minute < 60
	if ok && strings.HasPrefix(rest, ":") {
		var second int
		second, rest, ok = cutNumber(rest[1:], 2, 2, "")
		if ok = ok && second < 60; strings.HasPrefix(rest, ".") {
			digits := countDigits(rest[1:])
			ok, rest = ok && len(strings.TrimRight(rest[1:1+digits], "0")) <= 6, rest[1+digits:]
		}
	}
	return rest, ok
}

func isDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
}

// fitsAfterDate judges what follows the date in a value of kind.
func fitsAfterDate(s string, kind vector.Kind) bool {
	if s == "" || kind == vector.Date || s[0] != ' ' && s[0] != 'T' {
		return s == "" && kind != vector.TimestampTZ
	}
	rest, ok := cutClock(s[1:])
	rest = strings.TrimPrefix(rest, " ")
	switch {
	case kind == vector.Timestamp:
		return ok && (rest == "" || rest == "AM" || rest == "PM")
	case rest == "Z" || rest == "UTC":
		return ok
	}
	return ok && len(rest) >= len("+00") && len(rest) <= len("+00:00") && (rest[0] == '+' || rest[0] == '-') && strings.Trim(rest[1:], "0123456789:") == ""
}

func isTime(s string) bool {
	rest, ok := cutClock(s)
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

func standardDate(t *vector.Type) notation {
	return notation{t: t, fits: func(s string) bool {
		year, month, day, rest, ok := cutStandardDate(s)
		return ok && isDate(year, month, day) && fitsAfterDate(rest, t.Kind)
	}}
}

// localDate is the notation of dates that can be read in only one way and, unless order is zero, of those in that order.
func localDate(t *vector.Type, order notationSet) notation {
	cut := func(s string) (year, month, day int, rest string, ok bool) {
		if year, month, day, rest, ok = cutStandardDate(s); !ok && order != 0 {
			year, month, day, rest, ok = cutNumericDate(s, order)
		}
		if !ok {
			return cutSpelledDate(s)
		}
		return year, month, day, rest, ok
	}
	return notation{
		t: t,
		fits: func(s string) bool {
			year, month, day, rest, ok := cut(s)
			return ok && isDate(year, month, day) && fitsAfterDate(rest, t.Kind)
		},
		standardise: func(dst []byte, s string) []byte {
			year, month, day, rest, _ := cut(s)
			return fmt.Appendf(dst, "%04d-%d-%d%s", year, month, day, rest)
		},
	}
}
