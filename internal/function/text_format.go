package function

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/icebergsql/icebergsql/internal/function/internal/decimal"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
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

// numberTemplate is a template of to_char for numbers, such as FM9,990.00.
type numberTemplate struct {
	symbols         []string
	whole, fraction int // digit places
	compact         bool
	explicitSign    bool
}

func compileNumberTemplate(text string) (*numberTemplate, error) {
	t, afterPoint := new(numberTemplate), false
	for text != "" {
		size := offsetOf(text, 1)
		symbol := text[:size]
		for _, word := range []string{"FM", "MI", "PR", "SG", "PL", "EEEE", "RN", "TH", "S", "D", "G", "L", "V"} {
			if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
				symbol, size = word, len(word)
				break
			}
		}
		switch text = text[size:]; symbol {
		case "EEEE", "RN", "TH", "V", "PL", `"`:
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "%s is not supported in a template for numbers", symbol)
		case "FM":
			t.compact = true
			continue
		case "9", "0":
			t.whole += int(oneIf(!afterPoint))
			t.fraction += int(oneIf(afterPoint))
		case "D", ".":
			symbol, afterPoint = ".", true
		case "G":
			symbol = ","
		case "L":
			symbol = "$"
		case "S", "MI", "PR", "SG":
			t.explicitSign = true
		}
		t.symbols = append(t.symbols, symbol)
	}
	return t, nil
}

func isDigitPlace(symbol string) bool { return symbol == "9" || symbol == "0" }

// digits returns a character for each digit place: a digit, a space for one that is left out, or #
// throughout if the number is too large.
func (t *numberTemplate) digits(numeral string) []byte {
	whole, fraction, _ := strings.Cut(numeral, ".")
	if whole == "0" && (t.fraction > 0 || t.whole == 0) {
		whole = ""
	}
	if len(whole) > t.whole {
		return bytes.Repeat([]byte("#"), t.whole+t.fraction)
	}
	digits := []byte(strings.Repeat(" ", t.whole-len(whole)) + whole + fraction + strings.Repeat("0", t.fraction-len(fraction)))
	places := slices.DeleteFunc(slices.Clone(t.symbols), func(symbol string) bool { return !isDigitPlace(symbol) })
	if first := slices.Index(places, "0"); first >= 0 {
		for i := first; i < t.whole-len(whole); i++ {
			digits[i] = '0'
		}
	}
	for i := len(digits) - 1; t.compact && i >= t.whole && digits[i] == '0' && places[i] == "9"; i-- {
		digits[i] = ' '
	}
	if t.whole > 0 && len(bytes.TrimSpace(digits)) == 0 {
		digits[t.whole-1] = '0'
	}
	return digits
}

// append writes a numeral that has at most the template's fraction digits.
func (t *numberTemplate) append(dst []byte, numeral string) []byte {
	numeral, negative := strings.CutPrefix(numeral, "-")
	negative = negative && strings.Trim(numeral, "0.") != ""
	blank := " "
	if t.compact {
		blank = ""
	}
	signed := func(ifNegative, otherwise string) string {
		if negative {
			return ifNegative
		}
		return otherwise
	}
	pendingSign := "" // goes just before the first digit
	if !t.explicitSign {
		pendingSign = signed("-", blank)
	} else if slices.Contains(t.symbols, "PR") {
		pendingSign = signed("<", blank)
	}
	digits, started := t.digits(numeral), false
	for _, symbol := range t.symbols {
		switch {
		case isDigitPlace(symbol) && digits[0] == ' ':
			symbol, digits = blank, digits[1:]
		case isDigitPlace(symbol):
			symbol, digits, pendingSign, started = pendingSign+string(digits[:1]), digits[1:], "", true
		case symbol == ".":
			symbol, pendingSign, started = pendingSign+symbol, "", true
		case symbol == "," && !started:
			symbol = blank
		case symbol == "S" && !started:
			symbol, pendingSign = "", signed("-", "+")
		case symbol == "S", symbol == "SG":
			symbol = signed("-", "+")
		case symbol == "MI":
			symbol = signed("-", blank)
		case symbol == "PR":
			symbol = signed(">", blank)
		}
		dst = append(dst, symbol...)
	}
	return dst
}

func numberToChar(r *row) error {
	t, err := state[compiled[*numberTemplate]](r).get(r.text(1), compileNumberTemplate)
	if err != nil {
		return err
	}
	if !r.kind(0).IsFloat() {
		scale := min(r.f.Args[0].Scale, t.fraction)
		r.buffer = decimal.Append(r.buffer[:0], decimal.Drop(r.exact(0), r.f.Args[0].Scale-scale, decimal.HalfUp), scale)
	} else if isFinite(r.float(0)) {
		r.buffer = strconv.AppendFloat(r.buffer[:0], r.float(0), 'f', t.fraction, 64)
	} else {
		return r.setData(appendFloat(r.out.Data, r.float(0), 64))
	}
	return r.setData(t.append(r.out.Data, borrowText(r.buffer)))
}

// toNumber reads digits, a point and a sign, and skips group separators and currency symbols.
func toNumber(f *Scalar, args []Arg) error {
	template, ok := args[1].constant()
	if !ok {
		return sqlerr.New(sqlerr.FeatureNotSupported, "the template of to_number must be a constant")
	}
	t, err := compileNumberTemplate(template.Text)
	if err != nil {
		return err
	}
	f.Result = decimalOf(t.whole, min(t.fraction, vector.MaxPrecision))
	return perRow(func(r *row) error {
		numeral := strings.Map(func(c rune) rune {
			if strings.ContainsRune(" ,+-<>%", c) || unicode.Is(unicode.Sc, c) {
				return -1
			}
			return c
		}, r.text(0))
		if strings.ContainsAny(r.text(0), "-<") {
			numeral = "-" + numeral
		}
		return r.setParsed(numeral)
	})(f, args)
}
