package files

import (
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	commonDelimiters = "\t;,|"
	mostCells        = 100_000 // in a record
	endOfFileMark    = "\x1a"  // of DOS
)

// dialect is the punctuation of a CSV file. A zero quote or comment means that there is none.
type dialect struct {
	delimiter, quote, escape, comment byte
}

// cell is a range of a chunk's data, without its quotes.
type cell struct {
	from, to        uint32
	quoted, escaped bool
}

// split is a splitter. It never changes the data, which it may be shown again.
func (d dialect) split(c *chunk, atEnd bool) (used int, err error) {
	for used < len(c.data) && !c.isFull(used) {
		first := len(c.cells)
		end, err := d.cutRecord(c, used, atEnd)
		if end < 0 || err != nil {
			c.cells = c.cells[:first]
			return used, err
		}
		used = end
		if len(c.cells) > first {
			c.records = append(c.records, record{uint32(first), uint32(len(c.cells))})
		}
	}
	return used, nil
}

// cutRecord adds the cells of the record at offset at, and returns where the next one begins, or -1
// if more data is needed to tell.
func (d dialect) cutRecord(c *chunk, at int, atEnd bool) (_ int, err error) {
	data, most := c.data, len(c.cells)+mostCells
	isComment := d.comment != 0 && data[at] == d.comment
	for {
		start := at
		for at < len(data) && data[at] == ' ' && d.delimiter != ' ' {
			at++
		}
		if at < len(data) && data[at] == d.quote && d.quote != 0 && !isComment {
			if at, err = d.cutQuoted(c, at, atEnd); at < 0 || err != nil {
				return -1, err
			}
		} else {
			for at < len(data) && data[at] != d.delimiter && data[at] != '\n' && data[at] != '\r' {
				at++
			}
			if !isComment {
				c.cells = append(c.cells, cell{from: uint32(start), to: uint32(at)})
			}
		}
		switch {
		case !atEnd && (at == len(data) || data[at] == '\r' && at+1 == len(data)):
			return -1, nil
		case at == len(data):
			return at, nil
		case data[at] == '\r' && at+1 < len(data) && data[at+1] == '\n':
			return at + 2, nil
		case data[at] != d.delimiter:
			return at + 1, nil
		case len(c.cells) >= most:
			return -1, c.errorAt(at, sqlerr.LimitExceeded, "a record has more than %d values; are the line breaks missing?", mostCells)
		}
		at++
	}
}

// cutQuoted adds the cell whose quote opens at offset open, and returns the offset of what ends it.
func (d dialect) cutQuoted(c *chunk, open int, atEnd bool) (int, error) {
	data, at := c.data, open+1
	quoted := cell{from: uint32(at), quoted: true}
	for ; at < len(data); at++ {
		if data[at] == d.escape && at+1 < len(data) && (data[at+1] == d.quote || data[at+1] == d.escape) {
			quoted.escaped = true
			at++
		} else if data[at] == d.quote {
			break
		}
	}
	if at == len(data) && atEnd {
		return -1, c.errorAt(open, sqlerr.BadFileFormat, "a quote is never closed; if quotes are ordinary characters here, say quote => ''")
	} else if at == len(data) {
		return -1, nil
	}
	quoted.to = uint32(at)
	for at++; at < len(data) && data[at] == ' ' && d.delimiter != ' '; {
		at++
	}
	if at < len(data) && data[at] != d.delimiter && data[at] != '\n' && data[at] != '\r' {
		return -1, c.errorAt(at, sqlerr.BadFileFormat, `text follows a closing quote; if quotes are written \" here, say escape => '\', and if they are ordinary characters, quote => ''`)
	}
	c.cells = append(c.cells, quoted)
	return at, nil
}

// text returns a cell's contents, borrowed from the chunk unless they have escapes.
func (d dialect) text(c *chunk, of cell) string {
	raw := c.data[of.from:of.to]
	if !of.escaped {
		return borrow(raw)
	}
	plain := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		if raw[i] == d.escape && i+1 < len(raw) && (raw[i+1] == d.quote || raw[i+1] == d.escape) {
			i++
		}
		plain = append(plain, raw[i])
	}
	return borrow(plain)
}

// isBlank reports whether cells are a line of nothing but white space.
func (d dialect) isBlank(c *chunk, cells []cell) bool {
	return len(cells) == 1 && !cells[0].quoted && strings.Trim(d.text(c, cells[0]), " \t"+endOfFileMark) == ""
}

// isEmpty reports whether cells are blank, or the bare delimiters that a spreadsheet writes for an empty row.
func (d dialect) isEmpty(c *chunk, cells []cell) bool {
	return !slices.ContainsFunc(cells, func(of cell) bool { return of.quoted || of.to > of.from }) || d.isBlank(c, cells)
}
