// Package sqltext knows which words SQL reserves, and writes names and strings so that they stay text.
package sqltext

import "strings"

// Words is a set of keywords in lower case.
type Words map[string]bool

// WordsOf returns the words that are separated by spaces in list.
func WordsOf(list string) Words {
	set := Words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

var (
	// Reserved words are names only when quoted, after a dot, or after AS in a select list.
	Reserved = WordsOf(`all and as between case create distinct else except false for from group having
		in intersect into is join like limit not null on or order select table then true union using when where with`)
	// Clauses are ordinary names, but begin a clause where an alias without AS could stand.
	Clauses = WordsOf(`asc collate cross desc end fetch full ilike inner isnull lateral left natural notnull
		offset outer over qualify returning right set straight_join tablesample values window`)
	// Niladic functions are called without parentheses.
	Niladic = WordsOf("current_date current_time current_timestamp localtime localtimestamp")
	// Constraints begin a constraint where a column's name could stand.
	Constraints = WordsOf("constraint primary unique check foreign index key")
)

// String writes s as a string literal of the standard dialect.
func String(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// Quoted writes an identifier in double quotes.
func Quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Name writes a dotted name, with quotes around the parts that need them.
func Name(parts ...string) string {
	written := make([]string, len(parts))
	for i, part := range parts {
		if written[i] = part; !isPlain(part) {
			written[i] = Quoted(part)
		}
	}
	return strings.Join(written, ".")
}

func isPlain(name string) bool {
	word := strings.ToLower(name)
	return word != "" && (word[0] < '0' || word[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool { return !isPlainRune(r) }) &&
		!Reserved[word] && !Clauses[word] && !Niladic[word] && !Constraints[word]
}

func isPlainRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// ReplaceColumns respells the columns of a stored expression, for people to read. It asks rename about
// each name that is not a function's, a type's or a field's; an empty answer leaves the name alone.
func ReplaceColumns(expression string, rename func(name string) string) string {
	var out strings.Builder
	previous := ""
	for rest := expression; rest != ""; {
		token := leadingToken(rest)
		rest = rest[len(token):]
		name := token
		if token[0] == '"' {
			name = strings.ReplaceAll(strings.TrimSuffix(token[1:], `"`), `""`, `"`)
		}
		next := strings.TrimLeft(rest, " ")
		isColumn := previous != "." && previous != ":" && !strings.EqualFold(previous, "as") &&
			!strings.HasPrefix(next, "(") && !strings.HasPrefix(next, "'") && token[0] != '\'' && !Reserved[strings.ToLower(token)]
		if to := rename(name); isColumn && to != "" {
			out.WriteString(Name(to))
		} else {
			out.WriteString(token)
		}
		if token != " " {
			previous = token
		}
	}
	return out.String()
}

// leadingToken returns the word, quoted text or single byte that text begins with.
func leadingToken(text string) string {
	if quote := text[0]; quote == '"' || quote == '\'' {
		for i := 1; i < len(text); i++ {
			if text[i] == quote {
				if i++; i == len(text) || text[i] != quote {
					return text[:i]
				}
			}
		}
		return text
	}
	end := strings.IndexFunc(text, func(r rune) bool { return r < 0x80 && r != '$' && !isPlainRune(r) })
	if end < 0 {
		return text
	}
	return text[:max(end, 1)]
}

// SplitName reads a dotted name that was given as a string. Its parts may be in double quotes or
// backticks, and need not be.
func SplitName(text string) []string {
	var parts []string
	var part strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && c == '.':
			parts = append(parts, part.String())
			part.Reset()
		case quote == 0 && part.Len() == 0 && (c == '"' || c == '`'):
			quote = c
		case quote == 0 || c != quote:
			part.WriteByte(c)
		case i+1 < len(text) && text[i+1] == quote:
			part.WriteByte(c)
			i++
		default:
			quote = 0
		}
	}
	return append(parts, part.String())
}
