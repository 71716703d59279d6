package calendar

import "strconv"

// AppendPadded writes n with zeros in front until it has width digits.
func AppendPadded(dst []byte, n int64, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for width--; width > 0 && n < pow10(width); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendPair(dst []byte, separator byte, n int64) []byte {
	return append(dst, separator, byte('0'+n/10), byte('0'+n%10))
}

// AppendISODate writes a date as ISO 8601 does, with a sign on years outside 0 to 9999.
func AppendISODate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year > 9999 {
		dst = append(dst, '+')
	}
	return appendPair(appendPair(AppendPadded(dst, year, 4), '-', month), '-', day)
}

// AppendDate writes a date as PostgreSQL does; AppendEra completes it.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	return appendPair(appendPair(AppendPadded(dst, max(year, 1-year), 4), '-', month), '-', day)
}

// AppendEra writes " BC" for a day before the year 1.
func AppendEra(dst []byte, days int64) []byte {
	if days < Days(1, 1, 1) {
		return append(dst, " BC"...)
	}
	return dst
}

// AppendClock writes hours, minutes, seconds and as much of their fraction as is not zero.
func AppendClock(dst []byte, seconds, nanos int64) []byte {
	dst = appendPair(appendPair(AppendPadded(dst, seconds/3600, 2), ':', seconds/60%60), ':', seconds%60)
	if nanos == 0 {
		return dst
	}
	dst = AppendPadded(append(dst, '.'), nanos, 9)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendOffset writes seconds east of UTC as +05:30. Zero minutes are left out unless withMinutes.
func AppendOffset(dst []byte, seconds int64, withMinutes bool) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPair(dst, sign, seconds/3600)
	if withMinutes || seconds%3600 != 0 {
		dst = appendPair(dst, ':', seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(dst, ':', seconds%60)
	}
	return dst
}
