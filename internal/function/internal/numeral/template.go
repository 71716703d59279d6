// Package numeral writes and reads numbers with PostgreSQL's templates, such as FM9,990.00.
package numeral

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// symbol is an element of a template: a keyword in upper case, or one character of text.
type symbol struct {
	keyword string
	text    string // as it was written
}

func (s symbol) isDigit() bool { return s.keyword == "9" || s.keyword == "0" }
func (s symbol) isPlace() bool { return s.isDigit() || s.keyword == "." }

// Template is a compiled format for numbers.
type Template struct {
	Whole, Fraction int // digit places before and after the point
	Shift           int // how many of the whole places follow V, which multiplies by ten for each

	symbols []symbol
	places  string // the 9s, the 0s and the point
	compact bool   // FM

	// S is written next to the digits, before or after them.
	signBefore, signAfter bool
}

var (
	keywords = strings.Fields("EEEE FM MI PL PR RN SG TH 9 0 . , B C D G L S V")
	synonyms = map[string]string{"D": ".", "G": ","}
)

// Compile reads a template. The result borrows text.
func Compile(text string) (*Template, error) {
	t := &Template{symbols: split(text)}
	t.compact = t.has("FM")
	var places []byte
	shifting := false
	for _, s := range t.symbols {
		switch {
		case s.isPlace():
			places = append(places, s.keyword...)
			if shifting {
				t.Shift++
			}
		case s.keyword == "S":
			t.signBefore, t.signAfter = places == nil, places != nil
		case s.keyword == "V":
			shifting = true
		}
	}
	t.places = string(places)
	whole, fraction, _ := strings.Cut(t.places, ".")
	t.Whole, t.Fraction = len(whole), len(fraction)
	return t, t.check()
}

func split(text string) (symbols []symbol) {
	quoted := false
	for text != "" {
		i := slices.IndexFunc(keywords, func(word string) bool {
			return !quoted && (strings.HasPrefix(text, word) || strings.HasPrefix(text, strings.ToLower(word)))
		})
		var s symbol
		switch {
		case i >= 0:
			s = symbol{keyword: keywords[i], text: text[:len(keywords[i])]}
			if synonym, ok := synonyms[s.keyword]; ok {
				s.keyword = synonym
			}
		case text[0] == '"':
			text, quoted = text[1:], !quoted
			continue
		default:
			if text[0] == '\\' && len(text) > 1 && (quoted || text[1] == '"') {
				text = text[1:]
			}
			_, size := utf8.DecodeRuneInString(text)
			s.text = text[:size]
		}
		symbols, text = append(symbols, s), text[len(s.text):]
	}
	return symbols
}

func (t *Template) index(keyword string) int {
	return slices.IndexFunc(t.symbols, func(s symbol) bool { return s.keyword == keyword })
}

func (t *Template) has(keywords ...string) bool {
	return slices.ContainsFunc(t.symbols, func(s symbol) bool { return slices.Contains(keywords, s.keyword) })
}

// after returns the part of the template that follows a keyword's first use.
func (t *Template) after(keyword string) *Template {
	if i := t.index(keyword); i >= 0 {
		return &Template{symbols: t.symbols[i+1:]}
	}
	return &Template{}
}

// exclusive gives the keywords that cannot stand beside each.
var exclusive = [][]string{
	{"S", "MI", "PL", "SG", "PR"},
	{"PR", "MI", "PL", "SG"},
	{"V", "."},
	{"EEEE", "FM", "S", "MI", "PL", "SG", "PR", "RN", "V", "B"},
	{"RN", "9", "0", ".", "V", "S", "MI", "PL", "SG", "PR"},
}

func (t *Template) check() error {
	for _, words := range exclusive {
		for _, other := range words[1:] {
			if t.has(words[0]) && t.has(other) {
				return sqlerr.New(sqlerr.Syntax, "a template for numbers cannot have both %s and %s", words[0], other)
			}
		}
	}
	for _, word := range []string{".", "S", "V", "RN"} {
		if t.after(word).has(word) {
			return sqlerr.New(sqlerr.Syntax, "a template for numbers cannot have %q twice", word)
		}
	}
	switch {
	case t.after("PR").has("9", "0", "."), t.after("EEEE").has(keywords...):
		return sqlerr.New(sqlerr.Syntax, "PR and EEEE must follow the digits of a template for numbers")
	case t.signAfter && t.after("S").has("9", "0", "."):
		return sqlerr.New(sqlerr.FeatureNotSupported, "S must come before or after all digits of a template for numbers")
	case t.after("V").has("0"):
		return sqlerr.New(sqlerr.FeatureNotSupported, "only 9 may follow V in a template for numbers")
	}
	return nil
}
