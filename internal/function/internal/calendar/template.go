package calendar

import (
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// part is what a field of a template shows.
type part uint8

const (
	partLiteral part = iota
	partQuoted       // a character of text in PostgreSQL's quotes
	partFixed        // PostgreSQL's FX, which shows nothing

	// Numbers.
	partYear
	partISOYear
	partMonth
	partDay
	partYearDay
	partISOYearDay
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
	width    int    // digits; for a name, 3 abbreviates it; for an offset, the characters at least
	pad      byte   // fills a number or a name to its width, unless it is zero
	suffix   string // th or TH after a number makes it an ordinal
	compact  bool   // PostgreSQL's FM
	grouped  bool   // a year with a comma after its thousands
	rounds   bool   // reading rounds a fraction to its width
	zulu     bool   // an offset of zero is Z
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

func (f field) isNumber() bool { return f.part >= partYear && f.part < partMonthName }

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
	'd': zeroed(partDay, 2), 'e': bare(partDay, 2), 'D': {part: partDay, width: 2, suffix: "th"}, 'j': zeroed(partYearDay, 3),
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
	"a": bare(partMeridiem, 2), "z": bare(partZoneName, 0), "Z": bare(partOffset, 5), "ZZ": bare(partOffset, 6),
	"XXX": {part: partOffset, width: 6, zulu: true},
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
			f.spelling, rest = cutJavaQuote(text[1:])
		case !isLetter(text[0]):
			f.spelling, rest = text[:1], text[1:]
		case !ok:
			return nil, unknownField(run)
		}
		t, text = append(t, f), rest
	}
	return t, nil
}

// cutJavaQuote splits what follows a quote at the one that closes it. Two quotes stand for one.
func cutJavaQuote(text string) (quoted, rest string) {
	quoted, rest, _ = strings.Cut(text, "'")
	if quoted == "" {
		return "'", rest
	}
	pieces := []string{quoted}
	for strings.HasPrefix(rest, "'") {
		quoted, rest, _ = strings.Cut(rest[1:], "'")
		pieces = append(pieces, quoted)
	}
	return strings.Join(pieces, "'"), rest
}
