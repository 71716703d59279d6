package files

import (
	"cmp"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// csvColumn turns the cells of a column into values.
type csvColumn struct {
	guess    guess
	notation *notation // unless nil, every cell must fit it
	format   string    // unless empty, how its dates are written
	samples  []string  // its first values, on which formats are tried
	// unclearPoint says that nothing shows whether 1.234 or 1,234 is a thousand.
	unclearPoint bool
}

func (c *csvColumn) observe(text string) {
	const mostSamples = 50
	if c.guess.observe(text); len(c.samples) < mostSamples {
		c.samples = append(c.samples, strings.Clone(text))
	}
}

// conventions returns the decimal separators and the orders of day and month that some column proves.
func (f *csvFormat) conventions() (proved notationSet) {
	for _, c := range f.columns {
		left := c.guess.fitting()
		for _, pair := range [][2]notationSet{{decimalPoint, decimalComma}, {decimalComma, decimalPoint}, {dayFirst, monthFirst}, {monthFirst, dayFirst}} {
			if left.prefers(pair[0]) && left&pair[1] == 0 {
				proved |= pair[0]
			}
		}
	}
	if f.delimiter == ',' { // spreadsheets choose another where commas are decimal
		proved |= decimalPoint
	}
	return proved
}

// narrow returns the notations that are left for a column, and whether they would read it in different ways.
// What the column leaves open, the file's conventions settle unless they disagree.
func (f *csvFormat) narrow(g guess, conventions notationSet) (left notationSet, unclear bool) {
	left = g.fitting() &^ map[string]notationSet{".": decimalComma, ",": decimalPoint}[f.point]
	one, other := dayFirst, monthFirst
	if g.hasMark && left.prefers(decimalPoint) {
		one, other = decimalPoint, decimalComma
	}
	if !left.prefers(one) || left&other == 0 {
		return left, false
	}
	switch conventions & (one | other) {
	case one:
		return left &^ other, false
	case other:
		return left &^ one, false
	case 0:
		return left, !left.prefers(asPlainNumber) || f.delimiter == ';'
	}
	return left, true
}

// settleColumn chooses how a column is read, and returns its type. The type given may be nil.
func (f *csvFormat) settleColumn(c *csvColumn, given *vector.Type, conventions notationSet) *vector.Type {
	for _, t := range []*vector.Type{vector.DateType, vector.TimestampType} {
		format := f.dates[t.Kind]
		fits := given != nil && (given.Kind == t.Kind || given.Kind.IsTimestamp() && t.Kind.IsTimestamp())
		if given == nil && format != "" && c.samples != nil {
			read := newMomentReader(format, f.env)
			fits = !slices.ContainsFunc(c.samples, func(text string) bool {
				_, err := read(text, t)
				return err != nil
			})
		}
		if fits && format != "" {
			c.format = format
			return cmp.Or(given, t)
		}
	}
	left, unclear := f.narrow(c.guess, conventions)
	switch c.notation = left.first(); {
	case unclear: // reading the column fails, at the first value that is in doubt
		t := cmp.Or(given, c.notation.t)
		c.notation, c.unclearPoint = nil, left.prefers(numbers) && t.Kind.IsNumeric()
		return t
	case given == nil && c.notation == nil:
		return vector.StringType
	case given == nil:
		return c.notation.t
	case given.Kind.IsNumeric() && f.point == ",":
		c.notation = new(localNumber(given, ',', func(string) bool { return true }))
	case c.notation == nil || c.notation.standardise == nil || c.notation.t.Kind.IsNumeric() != given.Kind.IsNumeric() || given.Kind == vector.String:
		c.notation = nil
	}
	return given
}

// newMomentReader returns a function, for one goroutine, that reads dates or timestamps as strptime does.
func newMomentReader(format string, env *function.Env) func(text string, t *vector.Type) (vector.Value, error) {
	strptime, err := function.ResolveScalar("strptime", function.ArgsOf(vector.StringType, vector.StringType))
	if err != nil {
		return func(string, *vector.Type) (vector.Value, error) { return vector.Value{}, err }
	}
	kernel, args, out := strptime.NewKernel(env), []*vector.Vector{new(vector.Vector), new(vector.Vector)}, new(vector.Vector)
	args[1].SetConstant(vector.StringValue(format), 1)
	return func(text string, t *vector.Type) (vector.Value, error) {
		args[0].SetConstant(vector.StringValue(text), 1)
		if err := kernel(args, 1, out); err != nil {
			return vector.Value{}, err
		}
		return function.CastValue(out.Value(0), t, env)
	}
}

// decode is a decoder for a file of some width, which has each column at the given position or, if that is -1, lacks it.
func (f *csvFormat) decode(c *chunk, records []record, width int, positions []int, out []*vector.Vector) (int, error) {
	rows := make([][]cell, 0, len(records))
	for _, r := range records {
		cells, err := f.cellsOf(c, r, width)
		if err != nil {
			return 0, err
		}
		if cells != nil {
			rows = append(rows, cells)
		}
	}
	for column, v := range out {
		position := positions[column]
		var err error
		switch {
		case v == nil:
		case position < 0:
			v.SetConstant(vector.NullOf(v.Type), len(rows))
		case v.Type.Kind == vector.String:
			f.decodeTexts(c, rows, position, v)
		default:
			err = f.decodeValues(c, rows, position, column, v)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(rows), nil
}

func (f *csvFormat) decodeTexts(c *chunk, rows [][]cell, position int, out *vector.Vector) {
	out.Resize(out.Type, len(rows))
	for i, cells := range rows {
		if position >= len(cells) {
			out.SetNull(i)
		} else if text := f.text(c, cells[position]); f.isNull(cells[position], text) {
			out.SetNull(i)
		} else {
			out.SetText(i, text)
		}
	}
}

func (f *csvFormat) decodeValues(c *chunk, rows [][]cell, position, column int, out *vector.Vector) error {
	read, keepsSpace := f.columns[column].newReader(f.env), out.Type.Kind == vector.Binary
	for _, cells := range rows {
		text := ""
		if position < len(cells) {
			text = f.text(c, cells[position])
		}
		if !keepsSpace {
			text = strings.TrimSpace(text)
		}
		if text == "" || slices.Contains(f.nulls, text) {
			out.AppendNull()
			continue
		}
		value, err := read(text, out.Type)
		if err != nil {
			return c.columnError(cells[position].from, f.fields[column].Name, err)
		}
		out.AppendValue(value)
	}
	return nil
}

func (c *csvColumn) newReader(env *function.Env) func(text string, t *vector.Type) (vector.Value, error) {
	if c.format != "" {
		return newMomentReader(c.format, env)
	}
	var buffer []byte
	return func(text string, t *vector.Type) (vector.Value, error) {
		switch n := c.notation; {
		case n != nil && !n.fits(text):
			return vector.Value{}, misfitError(text, n.t)
		case n != nil && n.standardise != nil:
			buffer = n.standardise(buffer[:0], text)
			text = borrow(buffer)
		case c.unclearPoint && strings.ContainsAny(text, ".,"):
			return vector.Value{}, sqlerr.New(sqlerr.InvalidText,
				"the file does not show whether %.40q has a fraction or thousands; say decimal_separator => '.' or ',', or make the column text with the option types", text)
		case n == nil && (t.Kind == vector.Date || t.Kind.IsTimestamp()):
			if _, _, _, _, yearComesLast := cutNumericDate(text, dayFirst); yearComesLast {
				return vector.Value{}, sqlerr.New(sqlerr.InvalidDatetimeFormat,
					"the file does not show whether the day or the month comes first in %.40q; say so with dateformat or timestampformat, as in '%%d/%%m/%%Y', or make the column text with the option types", text)
			}
		}
		return function.Parse(text, t, env)
	}
}
