package calendar

import (
	"slices"
	"strings"
)

// Reader reads dates and times with a template.
type Reader struct {
	template Template
	style    Style
}

// NewReader refuses a template that can be written but not read.
func NewReader(t Template, style Style) (Reader, error) {
	if style == PostgresStyle {
		return Reader{t, style}, checkPostgresReading(t)
	}
	// An empty literal would hide that two numbers touch.
	return Reader{slices.DeleteFunc(slices.Clone(t), func(f field) bool { return f == field{} }), style}, nil
}

// Read fails with ErrSyntax, ErrRange or a Conflict. It also returns the nanoseconds to which the
// template asks that a timestamp be rounded.
func (r Reader) Read(text string) (reading Reading, step int64, err error) {
	v := fieldValues{style: r.style, step: 1}
	read := r.readAll
	if r.style == PostgresStyle {
		read = r.readPostgres
	}
	if !read(text, &v) {
		return Reading{}, 0, ErrSyntax
	}
	reading, err = v.reading()
	return reading, v.step, err
}

// readAll wants every field, and nothing after the last. Any separator stands for any other.
func (r Reader) readAll(text string, v *fieldValues) bool {
	s := scanner{strings.TrimSpace(text)}
	for i, f := range r.template {
		if !s.readField(f, r.template.digitFollows(i), v) {
			return false
		}
	}
	return s.rest == ""
}

// digitFollows reports whether nothing but its width ends field i.
func (t Template) digitFollows(i int) bool {
	if i+1 == len(t) || t[i].suffix != "" {
		return false
	}
	next := t[i+1]
	return next.isNumber() || next.part <= partQuoted && isDigit(next.spelling[0])
}

func (s *scanner) readField(f field, digitFollows bool, v *fieldValues) bool {
	if f.part == partLiteral {
		return s.readLiteral(f.spelling)
	}
	s.skipSpace()
	if !f.isNumber() {
		return s.readWord(f, v)
	}
	limit := f.width
	if !digitFollows && (f.part == partYear || f.part == partISOYear || f.part == partFraction) {
		limit = 9
	}
	n, count := s.digits(limit)
	v.setNumber(f, n, count)
	if f.suffix != "" {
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

func (s *scanner) readWord(f field, v *fieldValues) bool {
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
		month := s.monthName()
		v.set(partMonth, month)
		return month != 0
	case partRomanMonth:
		for month := len(romanMonths); month > 0; month-- { // XII before XI, and IX before I
			if s.accept(romanMonths[month-1]) {
				v.set(partMonth, int64(month))
				return true
			}
		}
		return false
	case partDayName:
		day, ok := s.weekdayName()
		v.setNumber(field{part: partWeekdayFrom0}, day, 1)
		return ok
	case partMeridiem:
		return either("AM", "PM")
	case partEra:
		return either("AD", "BC")
	}
	if isLetter(s.peek()) {
		return s.readZoneName(v)
	}
	offset, ok := s.offset()
	v.set(partOffset, offset)
	return ok
}

// readZoneName consumes a name up to a space, or else an abbreviation up to its last letter.
func (s *scanner) readZoneName(v *fieldValues) bool {
	name, _, _ := strings.Cut(s.rest, " ")
	location, ok := LoadLocation(name)
	if ok {
		s.rest = s.rest[len(name):]
	} else {
		location, ok = LoadLocation(s.word())
	}
	if v.location != nil && ok && v.location.String() != location.String() {
		v.conflict = Conflict(partNames[partOffset])
	}
	v.location = location
	return ok
}
