// Package like matches the patterns of LIKE, in which a backslash escapes the next character.
package like

import (
	"strings"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// piece is some literal text followed by some underscores.
type piece struct {
	text string
	skip int
}

// segment is what lies between two percent signs.
type segment []piece

// Pattern is a compiled pattern. It may borrow the text that it was compiled from.
type Pattern struct {
	segments []segment // at least one; the first and the last are anchored
}

// Compile reads a pattern.
func Compile(pattern string) (*Pattern, error) {
	p := &Pattern{segments: []segment{nil}}
	var text []byte
	skip := 0
	flush := func() {
		if last := &p.segments[len(p.segments)-1]; len(text) > 0 || skip > 0 {
			*last = append(*last, piece{string(text), skip})
		}
		text, skip = text[:0], 0
	}
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '%':
			if flush(); len(p.segments) == 1 || p.segments[len(p.segments)-1] != nil {
				p.segments = append(p.segments, nil)
			}
			continue
		case '_':
			skip++
			continue
		case '\\':
			if i++; i == len(pattern) {
				return nil, sqlerr.New(sqlerr.InvalidEscape, "a LIKE pattern must not end with its escape character")
			}
		}
		if skip > 0 {
			flush()
		}
		text = append(text, pattern[i])
	}
	flush()
	return p, nil
}

// Prefix returns what every match starts with, whether it is the only match, and whether every
// text that starts with it matches.
func (p *Pattern) Prefix() (prefix string, exact, onlyPrefix bool) {
	first := p.segments[0]
	if len(first) > 0 {
		prefix = first[0].text
	}
	literal := len(first) == 0 || len(first) == 1 && first[0].skip == 0
	return prefix, literal && len(p.segments) == 1, literal && len(p.segments) == 2 && p.segments[1] == nil
}

// Needle returns the longest text that every match contains, if the pattern is anchored at neither
// end, and whether containing it is enough.
func (p *Pattern) Needle() (needle string, enough bool) {
	if p.segments[0] != nil || p.segments[len(p.segments)-1] != nil {
		return "", false
	}
	for _, s := range p.segments {
		for _, piece := range s {
			if len(piece.text) > len(needle) {
				needle = piece.text
			}
		}
	}
	return needle, len(p.segments) == 3 && len(p.segments[1]) == 1 && p.segments[1][0].skip == 0
}

// Match reports whether all of s matches. Taking the first match of each segment is enough, so it
// never backtracks across a percent sign.
func (p *Pattern) Match(s string) bool { return p.MatchUntil(s, func() bool { return false }) }

// MatchUntil is Match, but gives up if stop says so after a false start, of which there may be one for each byte.
func (p *Pattern) MatchUntil(s string, stop func() bool) bool {
	s, ok := p.segments[0].cutPrefix(s)
	last := len(p.segments) - 1
	if !ok || last == 0 {
		return ok && s == ""
	}
	s, ok = p.segments[last].cutSuffix(s)
	for i := 1; ok && i < last; i++ {
		s, ok = p.segments[i].cutFirst(s, stop)
	}
	return ok
}

func (g segment) cutPrefix(s string) (rest string, ok bool) {
	for _, piece := range g {
		if s, ok = strings.CutPrefix(s, piece.text); !ok {
			return "", false
		}
		for range piece.skip {
			if s == "" {
				return "", false
			}
			_, size := utf8.DecodeRuneInString(s)
			s = s[size:]
		}
	}
	return s, true
}

func (g segment) cutSuffix(s string) (rest string, ok bool) {
	for i := len(g) - 1; i >= 0; i-- {
		for range g[i].skip {
			if s == "" {
				return "", false
			}
			_, size := utf8.DecodeLastRuneInString(s)
			s = s[:len(s)-size]
		}
		if s, ok = strings.CutSuffix(s, g[i].text); !ok {
			return "", false
		}
	}
	return s, true
}

// cutFirst returns what follows the first match in s.
func (g segment) cutFirst(s string, stop func() bool) (string, bool) {
	for {
		at := strings.Index(s, g[0].text)
		if at < 0 || s == "" {
			return "", false
		}
		if rest, ok := g.cutPrefix(s[at:]); ok {
			return rest, true
		}
		if stop() {
			return "", false
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
}
