package function

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// reservedWords are those that quote_ident quotes although they look like plain names.
var reservedWords = strings.Fields(`all and any array as asc both case cast check column constraint create cross
	current_date current_time current_timestamp current_user default desc distinct else end except false fetch for
	foreign from full group having ilike in inner intersect into is join lateral leading left like limit natural not
	null offset on or order outer primary qualify references returning right select some table then to trailing true
	union unique user using values when where window with`)

func appendIdentifier(dst []byte, name string) []byte {
	if name == "" || name[0] <= '9' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") != "" || slices.Contains(reservedWords, name) {
		name = quoted(name, `"`)
	}
	return append(dst, name...)
}

// literalOf quotes text so that the session reads it back unchanged.
func (r *row) literalOf(text string) string {
	if r.env.MySQL {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return quoted(text, "'")
}

func quoteNullable(r *row) error {
	if r.isNull(0) {
		return r.setText("NULL")
	}
	return r.setText(r.literalOf(r.text(0)))
}

// formatSpecifier is %[position$][flags][width][.precision]verb.
var formatSpecifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:(\d{1,4})\$)?([-+0 ]*\d{0,4}(?:\.\d{1,3})?)([%sILdixXofeEg])`)
})

func formatTemplate(r *row) error {
	if r.isNull(0) {
		return r.setNull()
	}
	template, k := r.text(0), 0
	for {
		at := strings.IndexByte(template, '%')
		if at < 0 {
			return r.setText(template)
		}
		r.out.Data = append(r.out.Data, template[:at]...)
		parts := formatSpecifier().FindStringSubmatch(template[at:])
		if parts == nil {
			return r.invalid("cannot read the specifier at %s; write %%%% for a percent sign", excerpt(template[at:]))
		}
		if template = template[at+len(parts[0]):]; parts[3] == "%" {
			r.out.Data = append(r.out.Data, '%')
			continue
		}
		if k++; parts[1] != "" {
			k, _ = strconv.Atoi(parts[1])
		}
		if k == 0 || !r.has(k) {
			return r.invalid("too few arguments for the template")
		}
		if err := r.addFormatted(k, parts[2], parts[3]); err != nil {
			return err
		}
		if len(r.out.Data) > maxBatchBytes {
			return r.tooLarge()
		}
	}
}

func (r *row) addFormatted(k int, flags, verb string) error {
	v, at := r.at(k)
	x := v.Value(at)
	var operand any = Format(x, r.env)
	var err error
	switch {
	case x.Null && verb == "I":
		return r.invalid("a null cannot be an identifier")
	case x.Null && verb != "L":
		operand, verb = "", "s"
	case x.Null, verb == "s":
		verb = "s"
	case verb == "I":
		operand, verb = appendIdentifier(nil, Format(x, r.env)), "s"
	case verb == "L":
		operand, verb = r.literalOf(Format(x, r.env)), "s"
	case strings.Contains("feEg", verb):
		x, err = CastValue(x, vector.DoubleType, r.env)
		operand = x.Float
	default:
		x, err = CastValue(x, vector.BigIntType, r.env)
		operand, verb = x.Int, strings.Replace(verb, "i", "d", 1)
	}
	r.out.Data = fmt.Appendf(r.out.Data, "%"+flags+verb, operand)
	return err
}
