package calendar

import (
	"slices"
	"strings"
	"time"
)

// fieldValues are the parts that a text gave.
type fieldValues struct {
	values   [partOffset + 1]int64
	given    [partOffset + 1]bool
	location *time.Location
}

func (v *fieldValues) set(p part, n int64) { v.values[p], v.given[p] = n, true }

func (v *fieldValues) or(p part, absent int64) int64 {
	if v.given[p] {
		return v.values[p]
	}
	return absent
}

// Parse reads text. As in PostgreSQL, any separator stands for any other, and fields after the end
// of the text are absent. Text after the last field is an error unless lenient.
func (t Template) Parse(text string, lenient bool) (Reading, error) {
	var v fieldValues
	s := scanner{strings.TrimSpace(text)}
	for i, f := range t {
		if s.rest == "" && lenient && i > 0 {
			break
		}
		beforeNumber := i+1 < len(t) && t[i+1].startsWithDigit() || i+2 < len(t) && t[i+1] == field{} && t[i+2].startsWithDigit()
		if !s.readField(f, beforeNumber, &v) {
			return Reading{}, ErrSyntax
		}
	}
	if s.rest != "" && (!lenient || isDigit(s.peek())) {
		return Reading{}, ErrSyntax
	}
	return v.reading()
}

func (f field) startsWithDigit() bool { return f.part != partLiteral && f.part < partMonthName }

func (s *scanner) readField(f field, beforeNumber bool, v *fieldValues) bool {
	if f.part == partLiteral {
		return s.readLiteral(f.spelling)
	}
	s.skipSpace()
	if !f.startsWithDigit() {
		return s.readWord(f, v)
	}
	limit := f.width
	if !beforeNumber && (f.part == partYear || f.part == partISOYear || f.part == partFraction) {
		limit = 9
	}
	n, count := s.digits(limit)
	switch {
	case f.part == partFraction:
		n *= pow10(9 - count)
	case (f.part == partYear || f.part == partISOYear) && f.width < 4 && count < 4:
		span := pow10(max(f.width, count)) // the year nearest to 2020 that ends in these digits
		n += FloorDiv(2020+span/2-1-n, span) * span
	}
	if v.set(f.part, n); f.ordinal {
		s.word()
	}
	return count > 0
}

func (s *scanner) readLiteral(literal string) bool {
	for i := range len(literal) {
		c := s.peek()
		switch {
		case isLetter(literal[i]) || isDigit(literal[i]):
			if !s.accept(literal[i : i+1]) {
				return false
			}
		case literal[i] == ' ' && (c == '+' || c == '-'): // it may be the sign of an offset
		case s.rest != "" && !isLetter(c) && !isDigit(c):
			s.rest = s.rest[1:]
		}
	}
	return true
}

func (s *scanner) readWord(f field, v *fieldValues) (ok bool) {
	either := func(first, second string) bool {
		for n, word := range [...]string{first, second} {
			if s.accept(word) || s.accept(word[:1]+"."+word[1:]+".") {
				v.set(f.part, int64(n))
				return true
			}
		}
		return false
	}
	switch f.part {
	case partMonthName:
		v.set(partMonth, s.monthName())
		return v.values[partMonth] != 0
	case partRomanMonth:
		v.set(partMonth, int64(slices.Index(romanMonths[:], strings.ToUpper(s.word())))+1)
		return v.values[partMonth] != 0
	case partDayName:
		_, ok = s.weekdayName()
		return ok
	case partMeridiem:
		return either("AM", "PM")
	case partEra:
		return either("AD", "BC")
	case partZoneHour:
		sign := s.sign()
		hours, count := s.digits(2)
		v.set(partZoneHour, sign)
		v.set(partOffset, sign*hours*3600)
		return count > 0
	}
	if isLetter(s.peek()) {
		name, _, _ := strings.Cut(s.rest, " ")
		s.rest = s.rest[len(name):]
		v.location, ok = LoadLocation(name)
		return ok
	}
	offset, ok := s.offset()
	v.set(partOffset, offset)
	return ok
}

func (v *fieldValues) days() (int64, bool) {
	year := v.or(partYear, v.or(partISOYear, 1))
	if v.values[partEra] == 1 {
		year = 1 - year
	}
	first, ok := ValidDays(year, 1, 1)
	switch week, weekday := v.or(partISOWeek, 1), v.or(partISOWeekday, 1); {
	case v.given[partJulianDay]:
		return v.values[partJulianDay] - JulianEpoch, true
	case v.given[partISOWeek]:
		return isoYearStart(year) + 7*(week-1) + weekday - 1, ok && week >= 1 && week <= 53 && weekday >= 1 && weekday <= 7
	case v.given[partYearDay] && !v.given[partMonth]:
		days := first + v.values[partYearDay] - 1
		return days, ok && days >= first && days < Days(year+1, 1, 1)
	}
	return ValidDays(year, v.or(partMonth, 1), v.or(partDay, 1))
}

func (v *fieldValues) reading() (Reading, error) {
	if v.given[partEpoch] {
		return Reading{Wall: FromMicros(v.values[partEpoch] * MicrosPerSec), HasOffset: true}, nil
	}
	days, ok := v.days()
	hour := v.or(partHour, v.values[partHour12]%12+12*v.values[partMeridiem])
	seconds := v.or(partSecondOfDay, hour*3600+v.values[partMinute]*60+v.values[partSecond])
	if !ok || v.values[partHour12] > 12 || v.values[partMinute] > 59 || v.values[partSecond] > 59 || seconds >= secondsPerDay {
		return Reading{}, ErrRange
	}
	r := Reading{Wall: Moment{days, seconds*NanosPerSec + v.values[partFraction]}, HasOffset: v.given[partOffset] || v.location != nil}
	r.Offset = v.values[partOffset] + v.values[partZoneHour]*v.values[partZoneMinute]*60
	if v.location != nil {
		zone := NewZone(v.location)
		r.Offset = r.Wall.Seconds() - zone.Instant(r.Wall).Seconds()
	}
	return r, nil
}
