package calendar

import (
	"math"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Interval adds up the parts of an interval and notices overflow.
type Interval struct {
	months, days, micros int64
	overflowed           bool
}

func (iv *Interval) add(total *int64, count, size int64) {
	amount, fits := Mul(count, size)
	sum, ok := Add(*total, amount)
	*total, iv.overflowed = sum, iv.overflowed || !fits || !ok
}

// Add adds count of a unit up to Millennium.
func (iv *Interval) Add(count int64, u Unit) {
	switch {
	case u == Nanosecond:
		iv.add(&iv.micros, count/NanosPerMicro, 1)
	case u < Day:
		iv.add(&iv.micros, count, u.Nanos()/NanosPerMicro)
	case u <= Week:
		iv.add(&iv.days, count, u.Nanos()/NanosPerDay)
	default:
		iv.add(&iv.months, count, u.Months())
	}
}

// AddPeriod adds p, count times.
func (iv *Interval) AddPeriod(p vector.Period, count int64) {
	iv.add(&iv.months, count, int64(p.Months))
	iv.add(&iv.days, count, int64(p.Days))
	iv.add(&iv.micros, count, p.Micros)
}

// AddFloat is Add for a count with a fraction, which spills into the smaller parts.
func (iv *Interval) AddFloat(count float64, u Unit) {
	if !(math.Abs(count) < math.MaxInt64) {
		iv.overflowed = true
		return
	}
	whole, fraction := math.Modf(count)
	iv.Add(int64(whole), u)
	switch {
	case fraction == 0:
	case u > Month:
		iv.Add(int64(math.RoundToEven(fraction*float64(u.Months()))), Month)
	case u == Month: // rounded, so that a third of a month is ten days
		iv.AddFloat(math.Round(fraction*DaysPerMonth*1e9)/1e9, Day)
	case u == Week:
		iv.AddFloat(fraction*7, Day)
	default:
		iv.Add(int64(math.RoundToEven(fraction*float64(u.Nanos())/NanosPerMicro)), Microsecond)
	}
}

// Period returns the sum, and whether it fits.
func (iv *Interval) Period() (vector.Period, bool) {
	p := vector.Period{Months: int32(iv.months), Days: int32(iv.days), Micros: iv.micros}
	return p, !iv.overflowed && int64(p.Months) == iv.months && int64(p.Days) == iv.days
}

// Qualifier names the fields of an interval, as in DAY TO SECOND. They may be one and the same.
type Qualifier struct {
	First, Last Unit
}

// Cut drops what is smaller than the qualifier's last field, if that is one of the standard's.
func (q Qualifier) Cut(p vector.Period) vector.Period {
	switch q.Last {
	case Year:
		return vector.Period{Months: p.Months - p.Months%12}
	case Month:
		return vector.Period{Months: p.Months}
	case Day:
		p.Micros = 0
	case Hour, Minute:
		p.Micros -= p.Micros % (q.Last.Nanos() / NanosPerMicro)
	}
	return p
}

// ParseInterval reads PostgreSQL's forms ("1 year 2 mons -3 days 04:05:06 ago"), the standard's
// ("1-2", "3 04:05:06") and ISO 8601's ("P1Y2M3DT4H"). A last number without a unit counts the last field of q.
func ParseInterval(text string, q Qualifier) (vector.Period, error) {
	s := scanner{strings.TrimSpace(text)}
	var iv Interval
	var ok bool
	if s.accept("P") {
		ok = s.isoInterval(&iv)
	} else {
		s.accept("@")
		ok = s.wordyInterval(&iv, q)
	}
	if !ok {
		return vector.Period{}, ErrSyntax
	}
	p, fits := iv.Period()
	if !fits {
		return p, ErrRange
	}
	return p, nil
}

// amount is a signed number with a fraction.
type amount struct {
	sign, whole int64
	fraction    float64
}

func (s *scanner) amount() (a amount, ok bool) {
	a.sign = s.sign()
	s.skipSpace()
	written := isDigit(s.peek())
	a.whole, ok = s.count()
	if start := s.rest; s.accept(".") {
		ok = ok || !written && isDigit(s.peek())
		s.skip("0123456789")
		a.fraction, _ = strconv.ParseFloat(start[:len(start)-len(s.rest)], 64) // a bare point is zero
	}
	return a, ok
}

func (s *scanner) count() (int64, bool) {
	n, digits := s.digits(19)
	return n, digits > 0 && n >= 0 && !isDigit(s.peek())
}

func (iv *Interval) addAmount(a amount, u Unit) {
	iv.Add(a.sign*a.whole, u)
	iv.AddFloat(float64(a.sign)*a.fraction, u)
}

func (s *scanner) isoInterval(iv *Interval) bool {
	designators := map[byte]Unit{'y': Year, 'm': Month, 'w': Week, 'd': Day}
	for {
		if s.accept("T") {
			designators = map[byte]Unit{'h': Hour, 'm': Minute, 's': Second}
		}
		a, ok := s.amount()
		unit, known := designators[s.peek()|0x20]
		if !ok || !known {
			return false
		}
		iv.addAmount(a, unit)
		if s.rest = s.rest[1:]; s.rest == "" {
			return true
		}
	}
}

func (s *scanner) wordyInterval(iv *Interval, q Qualifier) bool {
	for {
		s.skip(" ,")
		a, ok := s.amount()
		if !ok || !s.intervalPart(iv, a, q) {
			return false
		}
		s.skipSpace()
		if s.accept("ago") {
			iv.overflowed = iv.overflowed || iv.micros == math.MinInt64
			iv.months, iv.days, iv.micros = -iv.months, -iv.days, -iv.micros
			return s.rest == ""
		}
		if s.rest == "" {
			return true
		}
	}
}

// intervalPart consumes what follows the amount a.
func (s *scanner) intervalPart(iv *Interval, a amount, q Qualifier) bool {
	switch {
	case s.accept(":"):
		return s.intervalClock(iv, a, q)
	case s.accept("-"):
		months, ok := s.count()
		iv.addAmount(a, Year)
		iv.Add(a.sign*months, Month)
		return ok && months < 12 && (s.rest == "" || s.peek() == ' ') // 2024-01-01 is a date
	}
	s.skipSpace()
	unit, ok := q.Last, s.rest == ""
	if word := s.word(); word != "" {
		unit, ok = ParseUnit(word)
		ok = ok && !strings.EqualFold(word, "mm") // minutes in PostgreSQL, and months elsewhere
	} else if !ok {
		unit, ok = Day, strings.Contains(s.rest, ":") || q.Last == Hour
	}
	if ok = ok && unit <= Millennium; ok {
		iv.addAmount(a, unit)
	}
	return ok
}

// intervalClock consumes what follows the first colon of a clock. Two numbers are hours and minutes,
// unless the second has a fraction or the qualifier is MINUTE TO SECOND.
func (s *scanner) intervalClock(iv *Interval, first amount, q Qualifier) bool {
	if first.fraction != 0 {
		return false
	}
	parts := []amount{first}
	hasPoint := false
	for more := true; more; more = len(parts) < 3 && !hasPoint && s.accept(":") {
		start := s.rest
		part, ok := s.amount()
		if !ok || !isDigit(start[0]) {
			return false
		}
		part.sign, hasPoint = first.sign, strings.Contains(start[:len(start)-len(s.rest)], ".")
		parts = append(parts, part)
	}
	unit := Hour
	if len(parts) == 2 && (hasPoint || q == Qualifier{Minute, Second}) {
		unit = Minute
	}
	for i, part := range parts {
		if i > 0 && (part.whole > 60 || part.whole == 60 && unit == Minute) {
			return false
		}
		iv.addAmount(part, unit)
		unit--
	}
	return true
}

// AppendInterval writes p as PostgreSQL does.
func AppendInterval(dst []byte, p vector.Period) []byte {
	start, afterNegative := len(dst), false
	separate := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	names := [...]string{" year", " mon", " day"}
	for i, n := range [...]int64{int64(p.Months / 12), int64(p.Months % 12), int64(p.Days)} {
		if n != 0 {
			separate(n)
			if dst = append(strconv.AppendInt(dst, n, 10), names[i]...); n != 1 {
				dst = append(dst, 's')
			}
		}
	}
	if p.Micros == 0 && len(dst) > start {
		return dst
	}
	separate(p.Micros)
	seconds, micros := p.Micros/MicrosPerSec, p.Micros%MicrosPerSec
	if p.Micros < 0 {
		dst, seconds, micros = append(dst, '-'), -seconds, -micros
	}
	return AppendClock(dst, seconds, micros*NanosPerMicro)
}
