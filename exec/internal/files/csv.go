package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// csvFormat is how some CSV files are read.
type csvFormat struct {
	dialect // a zero delimiter is found from the first file
	header  *bool
	skip    int64 // lines; negative to pass over titles
	nulls   []string
	padding bool
	noEmpty bool // a row whose cells are all empty is no row
	union   bool
	point   string
	dates   map[vector.Kind]string // formats, as strptime takes them

	env      *function.Env
	expected []vector.Field // the columns that the user named, if any
	first    input
	fields   []vector.Field
	columns  []csvColumn
}

func newCSVFormat(o *options) *csvFormat {
	f := &csvFormat{
		skip: o.number(-1, "skip"), nulls: o.texts("nullstr", "null"), padding: o.flag(false, "null_padding"),
		union: o.flag(false, "union_by_name"), point: o.choice("decimal_separator", "auto", ".", ","),
		dates: map[vector.Kind]string{vector.Date: o.text("", "dateformat"), vector.Timestamp: o.text("", "timestampformat")},
	}
	f.delimiter, f.quote, f.comment = o.character(0, "delim", "delimiter", "sep"), o.character('"', "quote"), o.character(0, "comment")
	f.escape = o.character(f.quote, "escape")
	if value, ok := o.takeAs(vector.BooleanType, []string{"header"}); ok {
		f.header = &value.Bool
	}
	if f.delimiter != 0 && f.delimiter == f.quote {
		o.refuse("quote", "must differ from the delimiter")
	}
	return f
}

func (r *request) csvTable(ctx context.Context) (plan.Table, error) {
	o := r.options
	f := newCSVFormat(o)
	t := &textTable{request: r, format: f, charset: o.encoding()}
	declared, types, allText := o.columns("columns"), o.columns("types", "column_types", "dtypes"), o.flag(false, "all_varchar")
	limit, hive := o.number(0, "sample_size"), o.flag(true, "hive_partitioning")
	// COPY must read back the rows of nulls that it wrote.
	f.noEmpty = o.flag(r.target == nil, "skip_empty_rows")
	f.env, f.expected = r.env, slices.Clone(declared)
	for _, name := range o.texts("names", "column_names") {
		f.expected = append(f.expected, vector.Field{Name: name})
	}
	if err := o.done(); err != nil {
		return nil, err
	}
	renames := f.expected
	if r.target != nil && renames == nil {
		f.expected = r.target
	}
	var places []int
	start := func(s *stream) (_ splitter, err error) {
		places, err = f.begin(s, true)
		return f.split, err
	}
	if err := t.sample(ctx, limit, f.union, start, func(c *chunk) error { return f.observe(c, places) }); err != nil {
		return nil, err
	}
	if f.fields == nil && f.expected == nil {
		return nil, sqlerr.New(sqlerr.BadFileFormat, "%s is empty, so its columns are unknown; give them with the option columns", r.name)
	} else if f.fields == nil {
		f.addColumns(namesOf(f.expected))
	}
	columns, err := f.settle(r, renames, types, allText)
	t.setColumns(columns, hive)
	return t, err
}

func namesOf(columns []vector.Field) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// skipLines drops n lines from the start of a stream.
func skipLines(s *stream, n int64) error {
	for n > 0 && (len(s.carry) > 0 || !s.atEnd) {
		if err := s.fill(blockSize); err != nil {
			return err
		}
		end := bytes.IndexAny(s.carry, "\r\n")
		if end < 0 {
			s.carry = s.carry[:0]
			continue
		}
		if bytes.HasPrefix(s.carry[end:], []byte("\r\n")) {
			end++
		}
		s.carry, s.line, n = s.carry[end+1:], s.line+1, n-1
	}
	return s.fill(blockSize)
}

// begin moves a stream to its first record, and returns each cell's place among the columns. While
// sampling, it adds the columns that it meets.
func (f *csvFormat) begin(s *stream, sampling bool) ([]int, error) {
	rows, ends, err := f.opening(s)
	if len(rows) == 0 {
		return nil, err
	}
	if f.header == nil {
		detected := f.looksLikeHeader(rows)
		f.header = &detected
	}
	names := f.columnNames(rows)
	if *f.header {
		s.drop(ends[0])
	}
	if f.fields == nil {
		f.first = s.input
	}
	if sampling && (f.fields == nil || f.union) {
		f.addColumns(names)
	}
	places := make([]int, len(names))
	for i, name := range names {
		if places[i] = indexOf(f.fields, name); places[i] < 0 || len(names) != len(f.fields) && !f.union {
			return nil, differentColumns(f.first, s.input)
		}
	}
	return places, nil
}

// drop passes over bytes that have been read.
func (s *stream) drop(n int) {
	s.carry, s.line = s.carry[n:], (&chunk{data: s.carry, firstLine: s.line}).lineAt(n)
}

// opening settles the delimiter, passes over what precedes the table, and previews the rest.
func (f *csvFormat) opening(s *stream) (rows [][]string, ends []int, err error) {
	if err := skipLines(s, f.skip); err != nil {
		return nil, nil, err
	}
	if hint, ok := bytes.CutPrefix(s.carry, []byte("sep=")); ok && len(hint) > 1 && (hint[1] == '\r' || hint[1] == '\n') { // Excel's
		if f.delimiter == 0 {
			f.delimiter = hint[0]
		}
		if err := skipLines(s, 1); err != nil {
			return nil, nil, err
		}
	}
	for size := 2 * blockSize; !s.atEnd && size <= longestRecord && bytes.Count(s.carry, []byte{'\n'})+bytes.Count(s.carry, []byte{'\r'}) < 4; size *= 2 {
		if err := s.fill(size); err != nil {
			return nil, nil, err
		}
	}
	if f.delimiter == 0 && len(s.carry) > 0 {
		f.delimiter = f.sniffDelimiter(s.carry, s.atEnd)
	}
	rows, ends, _ = f.preview(s.carry, s.atEnd)
	if titles := f.countTitles(rows); titles > 0 {
		s.drop(ends[titles-1])
		rows, ends, _ = f.preview(s.carry, s.atEnd)
	}
	if len(rows) == 0 { // either the file is empty, or reading it tells what is wrong
		var c chunk
		for more := true; more && err == nil; {
			if more, err = s.next(&c, f.split); more && slices.ContainsFunc(c.records, func(r record) bool { return !f.isBlank(&c, c.cells[r.from:r.to]) }) {
				err = c.errorAt(0, sqlerr.BadFileFormat, "the first record is too long to find the columns from")
			}
		}
	}
	return rows, ends, err
}

// countTitles counts the rows above a header: empty ones, and those with a text and little else.
func (f *csvFormat) countTitles(rows [][]string) int {
	if f.skip >= 0 || f.header != nil && !*f.header {
		return 0
	}
	width := 0
	for _, row := range rows {
		width = max(width, countFilled(row))
	}
	titles := slices.IndexFunc(rows, func(row []string) bool { return countFilled(row) > width/2 || !looksLikeText(row[0]) })
	if titles <= 0 || countFilled(rows[titles][1:]) < width-1 || !f.looksLikeHeader(rows[titles:]) {
		return 0
	}
	// Anything but a lone first cell could itself be a header or a record, so more must speak for the header below.
	isDoubtful := func(row []string) bool { return countFilled(row[1:]) > 0 || row[0] != "" && len(row) > 1 && width < 3 }
	if matches, allText, contrast := f.weighHeader(rows[titles:]); slices.ContainsFunc(rows[:titles], isDoubtful) && matches < width && (!allText || !contrast) {
		return 0
	}
	return titles
}

func countFilled(row []string) (n int) {
	for _, text := range row {
		if text != "" {
			n++
		}
	}
	return n
}

// looksLikeHeader takes the first row for names if it has the expected ones. When none are expected, it does
// so if the row is all text, or has text above a column of other values.
func (f *csvFormat) looksLikeHeader(rows [][]string) bool {
	matches, allText, contrast := f.weighHeader(rows)
	if f.expected != nil {
		return matches == len(rows[0]) || matches > 0 && contrast
	}
	return allText || contrast
}

// weighHeader counts the expected names in the first row, and tells whether it is all text, and has text above other values.
func (f *csvFormat) weighHeader(rows [][]string) (matches int, allText, contrast bool) {
	allText = true
	for i, name := range rows[0] {
		if indexOf(f.expected, name) >= 0 {
			matches++
		}
		var below guess
		for _, row := range rows[1:] {
			if i < len(row) && row[i] != "" && !slices.Contains(f.nulls, row[i]) {
				below.observe(row[i])
			}
		}
		isText := looksLikeText(name)
		allText = allText && isText
		contrast = contrast || isText && name != "" && !slices.Contains(f.nulls, name) && below.fitting() != 0
	}
	return matches, allText, contrast
}

// columnNames returns distinct names for the cells of the first row.
func (f *csvFormat) columnNames(rows [][]string) []string {
	names, taken := make([]string, len(rows[0])), map[string]bool{}
	if !*f.header && f.padding {
		names = make([]string, max(len(f.expected), len(slices.MaxFunc(rows, func(a, b []string) int { return len(a) - len(b) }))))
	}
	// A delimiter at the end of every line makes no column.
	for last := len(names) - 1; last > 0 && (*f.header || f.expected != nil && last >= len(f.expected)) &&
		!slices.ContainsFunc(rows, func(row []string) bool { return last < len(row) && row[last] != "" }); last-- {
		names = names[:last]
	}
	for i := range names {
		name := fmt.Sprintf("column%d", i)
		if *f.header {
			name = cmp.Or(rows[0][i], name)
		}
		for names[i] = name; taken[strings.ToLower(names[i])]; {
			names[i] = fmt.Sprintf("%s_%d", names[i], i)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}

func (f *csvFormat) addColumns(names []string) {
	for _, name := range names {
		if indexOf(f.fields, name) < 0 {
			f.fields, f.columns = append(f.fields, vector.Field{Name: name}), append(f.columns, csvColumn{})
		}
	}
}

// cellsOf returns at most width cells of a record, and none of an empty one that is no row.
func (f *csvFormat) cellsOf(c *chunk, r record, width int) ([]cell, error) {
	cells := c.cells[r.from:r.to]
	if f.noEmpty && f.isEmpty(c, cells) {
		return nil, nil
	}
	if len(cells) == width {
		return cells, nil
	}
	if f.isBlank(c, cells) {
		return nil, nil
	}
	if len(cells) < width && !f.padding || len(cells) > width && slices.ContainsFunc(cells[width:], func(of cell) bool { return of.to > of.from }) {
		return nil, c.errorAt(int(cells[0].from), sqlerr.BadFileFormat,
			"%d values for %d columns; check the options delim (now %q), quote and skip, or say null_padding => true if rows may be short", len(cells), width, f.delimiter)
	}
	return cells[:min(len(cells), width)], nil
}

// isNull follows PostgreSQL: quotes make a cell text.
func (f *csvFormat) isNull(of cell, text string) bool {
	return !of.quoted && (text == "" && f.nulls == nil || slices.Contains(f.nulls, text))
}

func (f *csvFormat) observe(c *chunk, places []int) error {
	for _, r := range c.records {
		cells, err := f.cellsOf(c, r, len(places))
		if err != nil {
			return err
		}
		for i, of := range cells {
			if text := strings.TrimSpace(f.text(c, of)); text != "" && !slices.Contains(f.nulls, text) {
				f.columns[places[i]].observe(text)
			}
		}
	}
	return nil
}

// settle gives each column its type, and returns the columns under the names that the user sees.
func (f *csvFormat) settle(r *request, renames, types []vector.Field, allText bool) ([]vector.Field, error) {
	columns := slices.Clone(f.fields)
	if len(renames) > len(columns) || len(renames) > 0 && len(renames) < len(columns) && renames[0].Type != nil {
		return nil, sqlerr.New(sqlerr.BadFileFormat, "%s has %d columns, but %d are named", r.name, len(columns), len(renames))
	}
	copy(columns, renames)
	if r.target != nil {
		places, err := r.match(namesOf(columns))
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			columns[i].Type = cmp.Or(columns[i].Type, r.target[place].Type)
		}
	}
	if err := applyTypes(columns, types, r.name); err != nil {
		return nil, err
	}
	conventions := f.conventions()
	for i := range columns {
		if allText {
			columns[i].Type = cmp.Or(columns[i].Type, vector.StringType)
		}
		columns[i].Type = f.settleColumn(&f.columns[i], columns[i].Type, conventions)
		f.fields[i].Type = columns[i].Type
	}
	return columns, nil
}

func applyTypes(columns, types []vector.Field, file string) error {
	for _, given := range types {
		i := indexOf(columns, given.Name)
		if i < 0 {
			return sqlerr.New(sqlerr.UndefinedColumn, "%s has no column %q%s", file, given.Name, sqlerr.Suggest(given.Name, namesOf(columns)))
		}
		columns[i].Type = given.Type
	}
	return nil
}

// start implements textFormat.
func (f *csvFormat) start(s *stream) (splitter, decoder, error) {
	places, err := f.begin(s, false)
	positions := slices.Repeat([]int{-1}, len(f.fields))
	for position, place := range places {
		positions[place] = position
	}
	return f.split, func(c *chunk, records []record, out []*vector.Vector) (int, error) {
		return f.decode(c, records, len(places), positions, out)
	}, err
}
