package calendar

import (
	"cmp"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// part is what a field of a template shows.
type part uint8

const (
	partLiteral part = iota
	partYear
	partISOYear
	partMonth
	partDay
	partYearDay
	partHour
	partHour12
	partMinute
	partSecond
	partSecondOfDay
	partFraction
	partISOWeek
	partISOWeekday
	partJulianDay
	partEpoch
	partZoneMinute

	// Numbers that reading skips.
	partQuarter
	partCentury
	partWeekOfYear
	partWeekOfMonth
	partSundayWeek
	partMondayWeek
	partWeekdayFrom0
	partWeekdayFrom1

	// Words.
	partMonthName
	partDayName
	partRomanMonth
	partMeridiem
	partEra
	partZoneName
	partZoneHour
	partOffset
)

// field is an element of a template.
type field struct {
	part     part
	width    int  // digits; for a name, 3 abbreviates it; for an offset, the characters at least
	pad      byte // fills a number or a name to its width, unless it is zero
	ordinal  bool
	spelling string // a literal's text; for a word, how it was written, which gives its case
}

// Template is a compiled format for dates and times.
type Template []field

// Style is a language of templates.
type Style uint8

// The styles.
const (
	PostgresStyle Style = iota // YYYY-MM-DD HH24:MI:SS
	CStyle                     // %Y-%m-%d %H:%M:%S
	MySQLStyle                 // %Y-%m-%d %H:%i:%s
	JavaStyle                  // yyyy-MM-dd HH:mm:ss
)

func zeroed(p part, width int) field { return field{part: p, width: width, pad: '0'} }
func bare(p part, width int) field   { return field{part: p, width: width} }

const longestName = len("September")

var postgresFields = map[string]field{
	"YYYY": zeroed(partYear, 4), "YYY": zeroed(partYear, 3), "YY": zeroed(partYear, 2), "Y": zeroed(partYear, 1),
	"IYYY": zeroed(partISOYear, 4), "IYY": zeroed(partISOYear, 3), "IY": zeroed(partISOYear, 2), "I": zeroed(partISOYear, 1),
	"MM": zeroed(partMonth, 2), "DD": zeroed(partDay, 2), "DDD": zeroed(partYearDay, 3),
	"HH24": zeroed(partHour, 2), "HH12": zeroed(partHour12, 2), "HH": zeroed(partHour12, 2),
	"MI": zeroed(partMinute, 2), "SS": zeroed(partSecond, 2), "SSSS": bare(partSecondOfDay, 5), "SSSSS": bare(partSecondOfDay, 5),
	"MS": zeroed(partFraction, 3), "US": zeroed(partFraction, 6), "FF1": zeroed(partFraction, 1), "FF2": zeroed(partFraction, 2),
	"FF3": zeroed(partFraction, 3), "FF4": zeroed(partFraction, 4), "FF5": zeroed(partFraction, 5), "FF6": zeroed(partFraction, 6),
	"FF9": zeroed(partFraction, 9), "IW": zeroed(partISOWeek, 2), "ID": bare(partISOWeekday, 1), "J": bare(partJulianDay, 7),
	"Q": bare(partQuarter, 1), "CC": zeroed(partCentury, 2), "WW": zeroed(partWeekOfYear, 2), "W": bare(partWeekOfMonth, 1),
	"D": bare(partWeekdayFrom1, 1), "MONTH": {part: partMonthName, width: longestName, pad: ' '}, "MON": bare(partMonthName, 3),
	"DAY": {part: partDayName, width: longestName, pad: ' '}, "DY": bare(partDayName, 3), "RM": {part: partRomanMonth, width: 4, pad: ' '},
	"AM": bare(partMeridiem, 2), "PM": bare(partMeridiem, 2), "A.M.": bare(partMeridiem, 4), "P.M.": bare(partMeridiem, 4),
	"AD": bare(partEra, 2), "BC": bare(partEra, 2), "A.D.": bare(partEra, 4), "B.C.": bare(partEra, 4),
	"TZ": bare(partZoneName, 0), "TZH": bare(partZoneHour, 3), "TZM": zeroed(partZoneMinute, 2), "OF": bare(partOffset, 3),
}

var cFields = map[byte]field{
	'Y': zeroed(partYear, 4), 'y': zeroed(partYear, 2), 'G': zeroed(partISOYear, 4), 'm': zeroed(partMonth, 2), 'd': zeroed(partDay, 2),
	'e': {part: partDay, width: 2, pad: ' '}, 'j': zeroed(partYearDay, 3), 'H': zeroed(partHour, 2), 'I': zeroed(partHour12, 2),
	'M': zeroed(partMinute, 2), 'S': zeroed(partSecond, 2), 'g': zeroed(partFraction, 3), 'f': zeroed(partFraction, 6),
	'n': zeroed(partFraction, 9), 'V': zeroed(partISOWeek, 2), 'u': bare(partISOWeekday, 1), 'w': bare(partWeekdayFrom0, 1),
	'U': zeroed(partSundayWeek, 2), 'W': zeroed(partMondayWeek, 2), 's': bare(partEpoch, 12), 'B': bare(partMonthName, 0),
	'b': bare(partMonthName, 3), 'h': bare(partMonthName, 3), 'A': bare(partDayName, 0), 'a': bare(partDayName, 3),
	'p': bare(partMeridiem, 2), 'Z': bare(partZoneName, 0), 'z': bare(partOffset, 3),
}

var mysqlFields = map[byte]field{
	'Y': zeroed(partYear, 4), 'y': zeroed(partYear, 2), 'x': zeroed(partISOYear, 4), 'm': zeroed(partMonth, 2), 'c': bare(partMonth, 2),
	'd': zeroed(partDay, 2), 'e': bare(partDay, 2), 'D': {part: partDay, width: 2, ordinal: true, spelling: "th"}, 'j': zeroed(partYearDay, 3),
	'H': zeroed(partHour, 2), 'k': bare(partHour, 2), 'h': zeroed(partHour12, 2), 'I': zeroed(partHour12, 2), 'l': bare(partHour12, 2),
	'i': zeroed(partMinute, 2), 'S': zeroed(partSecond, 2), 's': zeroed(partSecond, 2), 'f': zeroed(partFraction, 6),
	'v': zeroed(partISOWeek, 2), 'U': zeroed(partSundayWeek, 2), 'w': bare(partWeekdayFrom0, 1), 'M': bare(partMonthName, 0),
	'b': bare(partMonthName, 3), 'W': bare(partDayName, 0), 'a': bare(partDayName, 3), 'p': bare(partMeridiem, 2),
}

var (
	cShorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%x", "%Y-%m-%d", "%T", "%H:%M:%S", "%X", "%H:%M:%S",
		"%R", "%H:%M", "%c", "%Y-%m-%d %H:%M:%S")
	mysqlShorthands = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%h:%i:%s %p")
)

var javaFields = map[string]field{
	"yyyy": zeroed(partYear, 4), "YYYY": zeroed(partYear, 4), "yy": zeroed(partYear, 2), "y": bare(partYear, 4), "xxxx": zeroed(partISOYear, 4),
	"MMMM": bare(partMonthName, 0), "MMM": bare(partMonthName, 3), "MM": zeroed(partMonth, 2), "M": bare(partMonth, 2),
	"dd": zeroed(partDay, 2), "d": bare(partDay, 2), "DDD": zeroed(partYearDay, 3), "D": bare(partYearDay, 3),
	"EEEE": bare(partDayName, 0), "EEE": bare(partDayName, 3), "E": bare(partDayName, 3), "e": bare(partISOWeekday, 1),
	"ww": zeroed(partISOWeek, 2), "w": bare(partISOWeek, 2), "Q": bare(partQuarter, 1),
	"HH": zeroed(partHour, 2), "H": bare(partHour, 2), "hh": zeroed(partHour12, 2), "h": bare(partHour12, 2),
	"mm": zeroed(partMinute, 2), "m": bare(partMinute, 2), "ss": zeroed(partSecond, 2), "s": bare(partSecond, 2),
	"S": zeroed(partFraction, 1), "SS": zeroed(partFraction, 2), "SSS": zeroed(partFraction, 3), "SSSSSS": zeroed(partFraction, 6),
	"a": bare(partMeridiem, 2), "z": bare(partZoneName, 0), "Z": bare(partOffset, 5), "ZZ": bare(partOffset, 6), "XXX": bare(partOffset, 6),
}

// Compile reads a template. The result borrows text.
func Compile(text string, style Style) (Template, error) {
	switch style {
	case CStyle:
		return compilePercents(cShorthands.Replace(text), cFields)
	case MySQLStyle:
		return compilePercents(mysqlShorthands.Replace(text), mysqlFields)
	case JavaStyle:
		return compileJava(text)
	}
	return compilePostgres(text), nil
}

func unknownField(spelling string) error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, "%q is not a supported field of this date format", spelling)
}

func compilePostgres(text string) (t Template) {
	for s := (scanner{text}); s.rest != ""; {
		if s.accept(`"`) {
			var quoted string
			quoted, s.rest, _ = strings.Cut(s.rest, `"`)
			t = append(t, field{spelling: quoted})
			continue
		}
		s.accept("FX")
		compact := s.accept("FM") || s.accept("TM")
		f := s.postgresField()
		if compact && f.part != partFraction {
			f.pad = 0
		}
		if suffix := s.rest; f.part != partLiteral && f.part < partMonthName && s.accept("TH") {
			f.ordinal, f.spelling = true, suffix[:2]
		}
		t = append(t, f)
	}
	return t
}

// postgresField consumes the longest name of a field, or else one byte of literal text.
func (s *scanner) postgresField() (f field) {
	size := min(len("SSSSS"), len(s.rest))
	for ok := false; size > 0; size-- {
		if f, ok = postgresFields[strings.ToUpper(s.rest[:size])]; ok || size == 1 {
			break
		}
	}
	f.spelling, s.rest = s.rest[:size], s.rest[size:]
	return f
}

func compilePercents(text string, fields map[byte]field) (t Template, err error) {
	for {
		literal, rest, found := strings.Cut(text, "%")
		if t = append(t, field{spelling: literal}); !found {
			return t, nil
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" {
			return nil, unknownField("%")
		}
		f, ok := fields[rest[0]]
		if rest[0] == '%' {
			f.spelling = "%"
		} else if !ok {
			return nil, unknownField("%" + rest[:1])
		}
		if unpadded {
			f.pad = 0
		}
		t, text = append(t, f), rest[1:]
	}
}

func compileJava(text string) (t Template, err error) {
	for text != "" {
		rest := strings.TrimLeft(text, text[:1])
		run := text[:len(text)-len(rest)]
		f, ok := javaFields[run]
		switch {
		case text[0] == '\'':
			f.spelling, rest, _ = strings.Cut(text[1:], "'")
			f.spelling = cmp.Or(f.spelling, "'")
		case !isLetter(text[0]):
			f.spelling, rest = text[:1], text[1:]
		case !ok:
			return nil, unknownField(run)
		}
		t, text = append(t, f), rest
	}
	return t, nil
}
