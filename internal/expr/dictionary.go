package expr

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// dictionaryCache holds an expression's result for each entry of its only column's dictionary.
type dictionaryCache struct {
	compiler *compiler
	expr     *Expr
	column   int
	inner    node // compiled on first use, for a batch of that column alone
	batch    vector.Batch
	frame    frame

	id       uint64 // of the dictionary last met
	rowsSeen int    // with that dictionary
	failed   bool   // some entry raised an error, or the results are too large, so rows are computed directly
	ready    bool
	results  vector.Vector // per entry, and then for null
	version  uint64        // changes with results; a dictionary id for them
}

func (s *scope) newDictionaryCache(e *Expr) *dictionaryCache {
	return &dictionaryCache{compiler: s.compiler, expr: e, column: s.positions[s.soleColumn(e)]}
}

// lookup returns the frame's column if results serve its dictionary. The dictionary is evaluated only
// once it has been met on about as many rows as it has entries, so a large one is never a loss.
func (c *dictionaryCache) lookup(f *frame) *vector.Vector {
	column := f.batch.Columns[c.column]
	if column.Form != vector.Dictionary {
		return nil
	}
	if column.DictID != c.id || c.id == 0 {
		c.id, c.rowsSeen, c.failed, c.ready = column.DictID, 0, false, false
	}
	if c.rowsSeen += len(f.rows); !c.ready && !c.failed && 2*c.rowsSeen >= column.Dict.Len {
		c.failed = c.compiler.meter.Aside(func() error { return c.compute(column.Dict) }) != nil
		c.ready = !c.failed
	}
	if !c.ready {
		return nil
	}
	return column
}

func (c *dictionaryCache) compute(dictionary *vector.Vector) error {
	if c.inner == nil {
		alone := *c.compiler
		alone.positions = map[ColumnID]int{alone.layout[c.column].ID: 0}
		c.inner = (&scope{compiler: &alone, plain: true}).node(c.expr)
		c.batch.Columns = make([]*vector.Vector, 1)
	}
	null := vector.New(dictionary.Type)
	null.AppendNull()
	c.results.Reset(c.expr.Type)
	c.version = vector.NewDictID()
	for _, input := range []*vector.Vector{dictionary, null} {
		c.batch.Len, c.batch.Columns[0] = input.Len, input
		c.frame.start(&c.batch)
		v, err := c.inner.eval(&c.frame)
		if err == nil {
			err = c.compiler.meter.Add(v.Weight(0, v.Len), v.Len)
		}
		if err != nil {
			return err
		}
		c.results.Append(v)
	}
	return nil
}

// dictionaryNode returns strings as a dictionary of results, and other types flat.
type dictionaryNode struct {
	cache        *dictionaryCache
	direct       node
	version      uint64 // of the results that entries was made from
	entries      vector.Vector
	entriesNulls bool // the result of some entry is null
	codes        []int32
	out          vector.Vector
}

func (n *dictionaryNode) eval(f *frame) (*vector.Vector, error) {
	column := n.cache.lookup(f)
	if column == nil {
		return n.direct.eval(f)
	}
	results := &n.cache.results
	if n.version != n.cache.version {
		n.version, n.entries = n.cache.version, *results
		n.entries.Nulls = nil
		n.entriesNulls = results.HasNulls() && slices.Contains(results.Nulls[:results.Len-1], true)
	}
	codes := n.codesOf(column, f)
	if results.Type.Layout() == vector.BytesLayout {
		n.out.SetDictionary(&n.entries, n.version, len(codes))
		copy(n.out.Codes, codes)
	} else {
		n.out.Gather(&n.entries, codes)
	}
	if n.entriesNulls || results.HasNulls() && column.HasNulls() {
		n.out.Nulls = vector.Sized(n.out.Nulls, len(codes))
		for i, code := range codes {
			n.out.Nulls[i] = results.Nulls[code]
		}
	}
	return &n.out, nil
}

// codesOf returns the result that each row of the frame has.
func (n *dictionaryNode) codesOf(column *vector.Vector, f *frame) []int32 {
	if f.whole() && !column.HasNulls() {
		return column.Codes
	}
	n.codes = vector.Sized(n.codes, len(f.rows))
	for i, row := range f.rows {
		n.codes[i] = column.Codes[row]
	}
	if column.HasNulls() {
		for i, row := range f.rows {
			if column.Nulls[row] {
				n.codes[i] = int32(column.Dict.Len)
			}
		}
	}
	return n.codes
}

type dictionarySelector struct {
	cache   *dictionaryCache
	direct  selector
	negated bool
	version uint64  // of the results that passes was made from
	passes  []uint8 // 1 or 0 per result
	passing int     // how many entries pass
	out     []int32
}

func (d *dictionarySelector) choose(f *frame) ([]int32, error) {
	column := d.cache.lookup(f)
	if column == nil {
		return d.direct.choose(f)
	}
	if d.version != d.cache.version {
		d.tabulate()
	}
	d.out = vector.Sized(d.out, len(f.rows))
	switch nullPasses := d.passes[column.Dict.Len] == 1; {
	case nullPasses && column.HasNulls():
		kept := 0
		for _, row := range f.rows {
			d.out[kept] = row
			kept += oneIf(column.Nulls[row] || d.passes[column.Codes[row]] == 1)
		}
		return d.out[:kept], nil
	case d.passing == 0:
		return d.out[:0], nil
	case d.passing == column.Dict.Len:
		return dropNulls(column, f.rows, d.out), nil
	}
	return dropNulls(column, selectCodes(column.Codes, d.passes, f.rows, d.out), d.out), nil
}

func (d *dictionarySelector) tabulate() {
	results := &d.cache.results
	d.version, d.passes, d.passing = d.cache.version, vector.Sized(d.passes, results.Len), 0
	for i, b := range results.Bools {
		d.passes[i] = uint8(oneIf(b != d.negated && !results.IsNull(i)))
		d.passing += int(d.passes[i])
	}
	d.passing -= int(d.passes[results.Len-1])
}
