package numeral

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// CheckReading refuses a template that can be written but not read.
func (t *Template) CheckReading() error {
	for _, word := range []string{"EEEE", "RN"} {
		if t.has(word) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "%s is not supported in a template for reading numbers", word)
		}
	}
	return nil
}

// reader is a text on its way through a template.
type reader struct {
	*Template
	brackets, signPlace bool // it has PR; it has MI, PL or SG

	rest       string
	digits     []byte // with the point
	sign       byte
	afterPoint int // 1 + the digits read after the point, or 0 before it
}

// Read returns the number in text as a plain numeral. Each place of the template stands for one
// character. Fraction digits beyond the template's are cut off, but Read fails rather than lose a whole
// digit or a minus sign.
func (t *Template) Read(text string) (string, bool) {
	r := reader{Template: t, rest: text, brackets: t.has("PR"), signPlace: t.has("MI", "PL", "SG")}
	for _, s := range t.symbols {
		if r.rest != "" && !r.read(s) {
			return "", false
		}
	}
	unread := r.rest
	if r.afterPoint == 0 {
		unread, _, _ = strings.Cut(unread, ".")
	} else {
		unread = strings.TrimLeft(unread, "0123456789")
	}
	if strings.ContainsAny(unread, "0123456789") || strings.ContainsAny(text, "-<") && r.sign != '-' {
		return "", false
	}
	return choose(r.sign == '-', "-", "") + string(r.digits) + "e-" + strconv.Itoa(t.Shift), strings.Trim(string(r.digits), ".") != ""
}

func (r *reader) peek() byte {
	if r.rest == "" {
		return 0
	}
	return r.rest[0]
}

func (r *reader) skip() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// acceptSign consumes one of some signs.
func (r *reader) acceptSign(signs string) bool {
	c := r.peek()
	if strings.IndexByte(signs, c) < 0 {
		return false
	}
	r.sign = choose(c == '+', "+", "-")[0]
	r.skip()
	return true
}

// skipText consumes up to n characters that can be no part of a number.
func (r *reader) skipText(n int) {
	for ; n > 0 && r.rest != "" && !strings.ContainsRune("0123456789.,+-", rune(r.peek())); n-- {
		r.skip()
	}
}

func (r *reader) read(s symbol) bool {
	switch s.keyword {
	case "9", "0", ".":
		r.rest = strings.TrimPrefix(r.rest, " ")
		if r.afterPoint > 0 && isDigit(r.peek()) && len(r.places) == r.Whole {
			return false // the template would make whole digits of a fraction
		}
		r.readPlace(s)
	case ",":
		r.rest = strings.TrimPrefix(r.rest, ",")
	case "L":
		r.skipText(1)
	case "TH":
		r.skipText(len("th"))
	case "MI", "PL", "SG":
		if !r.acceptSign("+-") {
			r.skipText(1)
		}
	case "":
		if c, _ := utf8.DecodeRuneInString(r.rest); unicode.IsDigit(c) && string(c) != s.text {
			return false
		}
		r.skip()
	}
	return true
}

func (r *reader) readPlace(s symbol) {
	if r.sign == 0 && r.digits == nil && s.isDigit() {
		r.acceptSign(choose(r.brackets, "+-<", "+-"))
	}
	switch c := r.peek(); {
	case isDigit(c) && r.afterPoint > r.Fraction:
	case isDigit(c):
		r.digits = append(r.digits, c)
		if r.afterPoint > 0 {
			r.afterPoint++
		}
	case c == '.' && r.afterPoint == 0:
		r.digits, r.afterPoint = append(r.digits, c), 1
	case r.sign == 0 && r.digits != nil && r.signPlace && r.acceptSign("+-"):
		return
	}
	r.skip()
	if r.sign == 0 && r.digits != nil && (r.signBefore || r.signAfter) {
		r.acceptSign("+-")
	}
}
