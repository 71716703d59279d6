package shell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// statement is the text of one statement, and where it begins in its script.
type statement struct {
	text, path string
	line       int
}

// splitter finds where statements end, a line at a time. It knows only quotes and comments. If it
// errs, the driver still parses what it is given as a whole.
type splitter struct {
	path  string
	mysql bool

	text        strings.Builder // of the unfinished statement, from its first token
	line, start int
	closer      string // of the open quote
	escapes     bool   // whether a backslash escapes within it
	comments    int    // how many block comments are open
}

func (s *splitter) isQuoted() bool { return s.closer != "" || s.comments > 0 }
func (s *splitter) isEmpty() bool  { return s.text.Len() == 0 && !s.isQuoted() }

func (s *splitter) skipLine() { s.add("") }

// add returns the statements that line completes.
func (s *splitter) add(line string) (complete []statement) {
	s.line++
	line += "\n"
	for at := 0; at < len(line); {
		if line[at] == ';' && !s.isQuoted() {
			complete = append(complete, s.flush()...)
			at++
			continue
		}
		size, blank := s.step(line, at)
		if s.text.Len() == 0 {
			s.start = s.line
		}
		if !blank || s.text.Len() > 0 {
			s.text.WriteString(line[at : at+size])
		}
		at += size
	}
	return complete
}

// flush returns the unfinished statement, if there is one, and starts afresh.
func (s *splitter) flush() []statement {
	st := statement{text: strings.TrimRightFunc(s.text.String(), unicode.IsSpace), path: s.path, line: s.start}
	if st.text == "" && s.comments > 0 {
		st.text = "/*" // so that the driver reports it
	}
	*s = splitter{path: s.path, mysql: s.mysql, line: s.line}
	if st.text == "" {
		return nil
	}
	return []statement{st}
}

// step reads the next piece of line, and returns its size and whether it is space or comment.
func (s *splitter) step(line string, at int) (size int, blank bool) {
	rest := line[at:]
	switch {
	case s.closer != "":
		return s.stepQuoted(rest), false
	case strings.HasPrefix(rest, "/*") && (s.comments == 0 || !s.mysql):
		s.comments++
		return 2, true
	case s.comments > 0 && strings.HasPrefix(rest, "*/"):
		s.comments--
		return 2, true
	case s.comments > 0:
		return 1, true
	case strings.HasPrefix(rest, "--") && (!s.mysql || rest[2] <= ' '), rest[0] == '#' && s.mysql:
		return len(rest), true
	case rest[0] == '\'' || rest[0] == '"' || rest[0] == '`':
		s.closer, s.escapes = rest[:1], s.mysql && rest[0] != '`'
		return 1, false
	case strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'"):
		s.closer, s.escapes = "'", true
		return 2, false
	case rest[0] == '$':
		if end := 1 + wordLength(rest[1:], ""); rest[end] == '$' && (rest[1] < '0' || rest[1] > '9') {
			s.closer, s.escapes = rest[:end+1], false
			return end + 1, false
		}
	}
	r, size := utf8.DecodeRuneInString(rest)
	return max(size, wordLength(rest, "$")), unicode.IsSpace(r)
}

func (s *splitter) stepQuoted(rest string) int {
	switch size := len(s.closer); {
	case s.escapes && rest[0] == '\\':
		return 2
	case !strings.HasPrefix(rest, s.closer):
		return 1
	case size == 1 && rest[1] == rest[0]:
		return 2
	default:
		s.closer = ""
		return size
	}
}

func isWordRune(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N) }

// wordLength counts the bytes of the letters, digits and extra characters that begin a line.
func wordLength(line, extra string) int {
	return strings.IndexFunc(line, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune(extra, r) })
}
