package calendar

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const longestName = len("September")

func rounding(digits int) field {
	return field{part: partFraction, width: digits, pad: '0', rounds: true}
}

var postgresFields = map[string]field{
	"YYYY": zeroed(partYear, 4), "YYY": zeroed(partYear, 3), "YY": zeroed(partYear, 2), "Y": zeroed(partYear, 1),
	"Y,YYY": {part: partYear, width: 4, grouped: true}, "CC": zeroed(partCentury, 2), "Q": bare(partQuarter, 1),
	"IYYY": zeroed(partISOYear, 4), "IYY": zeroed(partISOYear, 3), "IY": zeroed(partISOYear, 2), "I": zeroed(partISOYear, 1),
	"IW": zeroed(partISOWeek, 2), "ID": bare(partISOWeekday, 1), "IDDD": zeroed(partISOYearDay, 3),
	"MM": zeroed(partMonth, 2), "DD": zeroed(partDay, 2), "DDD": zeroed(partYearDay, 3), "J": bare(partJulianDay, 1),
	"WW": zeroed(partWeekOfYear, 2), "W": bare(partWeekOfMonth, 1), "D": bare(partWeekdayFrom1, 1),
	"HH24": zeroed(partHour, 2), "HH12": zeroed(partHour12, 2), "HH": zeroed(partHour12, 2),
	"MI": zeroed(partMinute, 2), "SS": zeroed(partSecond, 2), "SSSS": bare(partSecondOfDay, 4), "SSSSS": bare(partSecondOfDay, 5),
	"MS": zeroed(partFraction, 3), "US": zeroed(partFraction, 6), "FF9": zeroed(partFraction, 9),
	"FF1": rounding(1), "FF2": rounding(2), "FF3": rounding(3), "FF4": rounding(4), "FF5": rounding(5), "FF6": rounding(6),
	"MONTH": {part: partMonthName, width: longestName, pad: ' '}, "MON": bare(partMonthName, 3),
	"DAY": {part: partDayName, width: longestName, pad: ' '}, "DY": bare(partDayName, 3), "RM": {part: partRomanMonth, width: 4, pad: ' '},
	"AM": bare(partMeridiem, 2), "PM": bare(partMeridiem, 2), "A.M.": bare(partMeridiem, 4), "P.M.": bare(partMeridiem, 4),
	"AD": bare(partEra, 2), "BC": bare(partEra, 2), "A.D.": bare(partEra, 4), "B.C.": bare(partEra, 4),
	"TZ": bare(partZoneName, 0), "TZH": bare(partZoneHour, 3), "TZM": zeroed(partZoneMinute, 2), "OF": bare(partOffset, 3),
	"FX": {part: partFixed},
}

func compilePostgres(text string) (t Template) {
	for s := (scanner{text}); s.rest != ""; {
		prefix := s.keyword("FM", "TM")
		if f, ok := s.postgresField(); ok {
			t = append(t, f.modified(prefix, s.keyword("TH", "SP")))
		} else if s.accept(`"`) {
			for s.rest != "" && !s.accept(`"`) {
				if len(s.rest) > 1 {
					s.accept(`\`)
				}
				t = append(t, field{part: partQuoted, spelling: s.character()})
			}
		} else if s.accept(`\"`) {
			t = append(t, field{spelling: `"`})
		} else if s.rest != "" {
			t = append(t, field{spelling: s.character()})
		}
	}
	return t
}

// keyword consumes one of some words of two letters, in upper or in lower case, and returns it as written.
func (s *scanner) keyword(words ...string) string {
	written := s.rest[:min(2, len(s.rest))]
	if !slices.ContainsFunc(words, func(word string) bool { return written == word || written == strings.ToLower(word) }) {
		return ""
	}
	s.rest = s.rest[len(written):]
	return written
}

func (s *scanner) character() string {
	_, size := utf8.DecodeRuneInString(s.rest)
	c := s.rest[:size]
	s.rest = s.rest[size:]
	return c
}

// postgresField consumes the longest name of a field. Only names of months and days may mix cases.
func (s *scanner) postgresField() (field, bool) {
	for size := min(len("SSSSS"), len(s.rest)); size > 0; size-- {
		written := s.rest[:size]
		upper, lower := strings.ToUpper(written), strings.ToLower(written)
		f, ok := postgresFields[upper]
		isName := f.part == partMonthName || f.part == partDayName
		if ok && len(upper) == size && (written == upper || written == lower || isName && written == upper[:1]+lower[1:]) {
			s.rest = s.rest[size:]
			if f.part != partFixed {
				f.spelling = written
			}
			return f, true
		}
	}
	return field{}, false
}

func (f field) modified(prefix, suffix string) field {
	f.compact = strings.EqualFold(prefix, "FM")
	isName := f.part == partMonthName || f.part == partDayName
	if f.compact && f.part != partFraction && f.part != partZoneMinute || prefix != "" && isName {
		f.pad = 0
	}
	if strings.EqualFold(suffix, "TH") && f.isNumber() && f.part != partZoneMinute {
		f.suffix = suffix
	}
	return f
}

func (t Template) has(parts ...part) bool {
	return slices.ContainsFunc(t, func(f field) bool { return slices.Contains(parts, f.part) })
}

func (t Template) spells(spelling string) bool {
	return slices.ContainsFunc(t, func(f field) bool { return f.spelling == spelling })
}

func checkPostgresReading(t Template) error {
	if t.looksLikeJava() {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat,
			"in this template mm is the month and HH an hour up to 12; write HH24:MI, or use parse_datetime for Java's letters")
	}
	gregorian := t.has(partYear, partMonth, partMonthName, partRomanMonth, partDay, partYearDay, partWeekOfYear, partWeekOfMonth)
	if (gregorian || t.has(partWeekdayFrom1)) && t.has(partISOYear, partISOWeek, partISOWeekday, partISOYearDay) {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat,
			"a template cannot mix IYYY, IW, ID or IDDD with the fields of the Gregorian calendar")
	}
	return nil
}

// looksLikeJava reports whether the template surely means minutes by mm, or 24 hours by HH. Reading
// by PostgreSQL's rules would fail for most texts, and give another time for the rest.
func (t Template) looksLikeJava() bool {
	if t.has(partMinute) {
		return false
	}
	for i, f := range t {
		after := t[i+1 : min(i+3, len(t))]
		if (f.part == partHour || f.part == partHour12) && len(after) == 2 && after[0].spelling == ":" && after[1].part == partMonth {
			return true
		}
	}
	javaDate := t.spells("MM") && t.spells("dd")
	return t.spells("MM") && t.spells("mm") || javaDate && t.spells("HH") && !t.has(partMeridiem)
}

func isSpace(c byte) bool     { return c == ' ' || c >= '\t' && c <= '\r' }
func isSeparator(c byte) bool { return c > ' ' && c < 0x7f && !isLetter(c) && !isDigit(c) }

// postgresScanner follows the rules of to_timestamp in PostgreSQL's manual.
type postgresScanner struct {
	scanner
	text    string
	fixed   bool // after FX, each character of the template stands for one of the text
	surplus int  // how many more spaces and separators the text has had since the last field than the template
}

// readPostgres leaves fields after the end of the text absent, and ignores text after the last field.
func (r Reader) readPostgres(text string, v *fieldValues) bool {
	s := postgresScanner{scanner: scanner{text}, text: text}
	for i, f := range r.template {
		if s.rest == "" {
			break
		}
		if i == 0 && f.part != partFixed || f.part > partFixed {
			s.skipBlanks()
		}
		switch {
		case f.part == partFixed:
			s.fixed = true
		case f.part <= partQuoted:
			if !s.skipLiteral(f) {
				return false
			}
		case !s.read(f, r.template.digitFollows(i), v):
			return false
		default:
			s.surplus = 0
			s.skipBlanks()
		}
	}
	return true
}

func (s *postgresScanner) skipBlanks() {
	for !s.fixed && isSpace(s.peek()) {
		s.rest = s.rest[1:]
		s.surplus++
	}
}

// skipLiteral wants a letter outside quotes to be in the text: otherwise it is likely a field of another language.
func (s *postgresScanner) skipLiteral(f field) bool {
	c := f.spelling[0]
	switch {
	case !s.fixed && f.part == partLiteral && (isSpace(c) || isSeparator(c)):
		if isSpace(s.peek()) || isSeparator(s.peek()) {
			s.character()
		} else {
			s.surplus--
		}
	case f.part == partLiteral && isLetter(c):
		s.surplus = 0
		return s.accept(f.spelling)
	case !s.fixed && s.surplus > 0:
		s.surplus--
	default:
		s.character()
	}
	return true
}

func (s *postgresScanner) read(f field, digitFollows bool, v *fieldValues) bool {
	switch {
	case f.part == partZoneHour, f.part == partOffset, f.part == partZoneName && !isLetter(s.peek()):
		return s.readOffset(f, digitFollows, v)
	case !f.isNumber():
		return s.readWord(f, v)
	case f.grouped:
		thousands, count := s.digits(6)
		comma := s.accept(",")
		units, unitCount := s.digits(3)
		v.setNumber(f, thousands*1000+units, 4)
		s.skipSuffix(f)
		return count > 0 && comma && unitCount > 0
	}
	n, count, ok := s.number(f.width, digitFollows && !f.compact)
	if f.part == partFraction && isDigit(s.peek()) && !digitFollows {
		s.skip("0123456789")
	}
	v.setNumber(f, n, count)
	s.skipSuffix(f)
	return ok && (digitFollows || !isDigit(s.peek()))
}

func (s *postgresScanner) skipSuffix(f field) {
	for range f.suffix {
		s.character()
	}
}

// number consumes exactly width characters if exact, and otherwise up to nine digits. It counts the sign too.
func (s *postgresScanner) number(width int, exact bool) (n int64, count int, ok bool) {
	s.skipSpace()
	before := len(s.rest)
	sign := s.sign()
	signs, limit := before-len(s.rest), 9
	if exact {
		limit = width
	}
	n, count = s.digits(limit - signs)
	return sign * n, signs + count, count > 0 && (!exact || signs+count == width)
}

func (s *postgresScanner) readOffset(f field, digitFollows bool, v *fieldValues) bool {
	if c := s.peek(); c == '+' || c == '-' || c == ' ' {
		v.west = s.character() == "-"
	} else {
		// A separator of the template may have taken the sign.
		v.west = s.surplus > 0 && strings.HasSuffix(s.text[:len(s.text)-len(s.rest)], "-")
	}
	hours, count, ok := s.number(2, digitFollows && !f.compact)
	if f.part != partZoneHour && count == len("0530") {
		v.set(partZoneMinute, hours%100)
		hours /= 100
	}
	v.set(partZoneHour, hours)
	if ok && f.part != partZoneHour && s.accept(":") {
		var minutes int64
		minutes, _, ok = s.number(2, digitFollows && !f.compact)
		v.set(partZoneMinute, minutes)
	}
	return ok
}
