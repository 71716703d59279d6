package datafile

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/bounds"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// Of a remote row group, less than this is fetched sooner than indexes could narrow it.
	worthIndexes = 512 << 10
	// A Bloom filter is not asked about more values than this.
	mostBloomValues = 64
	// batchBytes is about how much a batch of very wide rows may take, beyond a number in each column.
	batchBytes = 4 << 20
)

// Piece is the rows of one row group that a scan will look at. As predicate.Stats it describes the
// whole row group. It is used by one goroutine at a time.
type Piece struct {
	file   *File
	group  int
	within Rows
	ranges []Rows                        // what pruning has left
	stats  map[int]predicate.ColumnStats // by field id
	zones  parquet.Zones

	ctx   context.Context
	fetch *parquet.Fetch
}

// Piece returns the given rows, which lie in one row group.
func (f *File) Piece(group int, rows Rows) *Piece {
	return &Piece{file: f, group: group, within: rows, ranges: []Rows{rows}}
}

// Rows returns how many rows the piece has, deleted ones included.
func (p *Piece) Rows() (rows int64) {
	for _, r := range p.ranges {
		rows += r.To - r.From
	}
	return rows
}

// flat returns the projection of a column that is one stored leaf, or nil.
func (f *File) flat(id int) *parquet.Projection {
	if i, ok := f.scanner.byID[id]; ok {
		if b := &f.bindings[i]; b.origin == fromFile && b.stored != nil && b.stored.IsFlat() {
			return b.stored
		}
	}
	return nil
}

// Column implements predicate.Stats.
func (p *Piece) Column(id int) predicate.ColumnStats {
	stats, ok := p.stats[id]
	if !ok {
		if p.stats == nil {
			p.stats = map[int]predicate.ColumnStats{}
		}
		stats = p.describe(id)
		p.stats[id] = stats
	}
	return stats
}

func (p *Piece) describe(id int) predicate.ColumnStats {
	if stored := p.file.flat(id); stored != nil {
		p.file.parquet.GroupZone(&p.zones, p.group, stored)
		return zoneStats(&p.zones, 0)
	}
	i, ok := p.file.scanner.byID[id]
	if !ok {
		return predicate.ColumnStats{}
	}
	switch b, rows := &p.file.bindings[i], p.file.Group(p.group); {
	case b.origin == fromConstant && (b.constant.Null || !b.constant.Type.Kind.IsNested()):
		return predicate.Constant(IcebergValue(b.constant))
	case b.origin == fromPosition:
		return predicate.ColumnStats{
			Lower: iceberg.IntValue(iceberg.Long, b.base+rows.From), Upper: iceberg.IntValue(iceberg.Long, b.base+rows.To-1),
			NoNulls: true, NoNaNs: true,
		}
	}
	return predicate.ColumnStats{}
}

func zoneStats(z *parquet.Zones, i int) predicate.ColumnStats {
	onlyNulls := z.Nulls[i] == z.Starts[i+1]-z.Starts[i]
	lower, upper := bounds.Loosen(IcebergValue(z.Lower[i]), IcebergValue(z.Upper[i]))
	return predicate.ColumnStats{
		Lower: lower, Upper: upper,
		NoNulls: z.Nulls[i] == 0, NoNaNs: z.NaNs[i] == 0 || onlyNulls, NoValues: onlyNulls,
	}
}

// Prune leaves out the rows that statistics, Bloom filters or page indexes prove not to match. The
// scanner has the filter's columns.
func (p *Piece) Prune(ctx context.Context, filter *predicate.Predicate) error {
	outcome := filter.Evaluate(p)
	if !outcome.MayMatch() {
		p.ranges = nil
	}
	if !outcome.MayMatch() || outcome.AllMatch() || p.file.parquet == nil {
		return nil
	}
	if p.file.Remote() && p.StoredSize(nil) < worthIndexes {
		return nil
	}
	err := p.pruneByBloom(ctx, filter)
	if err == nil && len(p.ranges) > 0 {
		err = p.pruneByPages(ctx, filter)
	}
	return p.file.explain(err)
}

func (p *Piece) pruneByBloom(ctx context.Context, filter *predicate.Predicate) error {
	// A first pass learns which values matter, by pretending that all are absent.
	absent := map[int][]iceberg.Value{}
	evaluate := func(mayContain func(id int, v iceberg.Value) bool) predicate.Outcome {
		return filter.Evaluate(predicate.StatsFunc(func(id int) predicate.ColumnStats {
			stats := p.Column(id)
			if stored := p.file.flat(id); stored != nil && p.file.parquet.HasBloom(p.group, stored) {
				stats.MayContain = func(v iceberg.Value) bool { return mayContain(id, v) }
			}
			return stats
		}))
	}
	atBest := evaluate(func(id int, v iceberg.Value) bool {
		if len(absent[id]) == mostBloomValues {
			return true
		}
		absent[id] = append(absent[id], v)
		return false
	})
	if atBest.MayMatch() {
		return nil
	}
	for id, asked := range absent {
		stored, values := p.file.flat(id), make([]vector.Value, len(asked))
		for i, v := range asked {
			values[i] = primitiveValue(v, stored.Type)
		}
		if maybe, err := p.file.parquet.MayContain(ctx, p.group, stored, values); err != nil {
			return err
		} else if maybe {
			delete(absent, id)
		}
	}
	if !evaluate(func(id int, v iceberg.Value) bool { return !slices.Contains(absent[id], v) }).MayMatch() {
		p.ranges = nil
	}
	return nil
}

// pagedColumn is a filter column's page statistics, and the page that an evaluation has reached.
type pagedColumn struct {
	id    int
	zones parquet.Zones
	page  int
	stats predicate.ColumnStats
}

// pruneByPages evaluates the filter on each run of rows in which no filter column changes page.
func (p *Piece) pruneByPages(ctx context.Context, filter *predicate.Predicate) error {
	file, ids := p.file.parquet, filter.Fields()
	var filtered []*parquet.Projection
	for _, id := range ids {
		if stored := p.file.flat(id); stored != nil && file.HasPageBounds(p.group, stored) {
			filtered = append(filtered, stored)
		}
	}
	if len(filtered) == 0 {
		return nil
	}
	if err := file.LoadIndexes(ctx, p.group, p.file.projections(nil), filtered); err != nil {
		return err
	}
	var paged []pagedColumn
	for _, id := range ids {
		column := pagedColumn{id: id, page: -1}
		if stored := p.file.flat(id); stored != nil && file.PageZones(&column.zones, p.group, stored) {
			paged = append(paged, column)
		}
	}
	stats := predicate.StatsFunc(func(id int) predicate.ColumnStats {
		if at := slices.IndexFunc(paged, func(c pagedColumn) bool { return c.id == id }); at >= 0 {
			return paged[at].stats
		}
		return p.Column(id)
	})
	first, whole := p.file.Group(p.group).From, p.within
	p.ranges = nil
	for run := (Rows{whole.From, whole.To}); run.From < whole.To; run = (Rows{run.To, whole.To}) {
		for i := range paged {
			run.To = min(run.To, first+paged[i].reach(run.From-first))
		}
		switch last := len(p.ranges) - 1; {
		case !filter.Evaluate(stats).MayMatch():
		case last >= 0 && p.ranges[last].To == run.From:
			p.ranges[last].To = run.To
		default:
			p.ranges = append(p.ranges, run)
		}
	}
	return nil
}

// reach moves to the page that holds a row, and returns its end.
func (c *pagedColumn) reach(row int64) int64 {
	before := c.page
	for c.zones.Starts[c.page+1] <= row {
		c.page++
	}
	if c.page != before {
		c.stats = zoneStats(&c.zones, c.page)
	}
	return c.zones.Starts[c.page+1]
}

// projections returns what the file stores of the scanner's columns, but for the unused ones.
func (f *File) projections(unused []bool) []*parquet.Projection {
	var stored []*parquet.Projection
	for i := range f.bindings {
		if b := &f.bindings[i]; b.stored != nil && (i >= len(unused) || !unused[i] || f.matchesOn(i)) {
			stored = append(stored, b.stored)
		}
	}
	return stored
}

// StoredSize returns the bytes that the row group has of the columns that are used.
func (p *Piece) StoredSize(unused []bool) (stored int64) {
	if p.file.parquet != nil {
		stored, _ = p.file.parquet.Sizes(p.group, p.file.projections(unused))
	}
	return stored
}

// Fetched reports whether Fetch has been called.
func (p *Piece) Fetched() bool { return p.ctx != nil }

// Fetch readies the piece for a Cursor, which will not ask for the unused columns. From a remote
// store it starts to read ahead, within about allowance bytes. It returns how many pages lie outside
// the piece. It is called once, with a context that lasts until Close.
func (p *Piece) Fetch(ctx context.Context, unused []bool, allowance int64) (pagesSkipped int64) {
	if p.ctx = ctx; p.file.parquet == nil {
		return 0
	}
	first, ranges := p.file.Group(p.group).From, make([]parquet.Rows, len(p.ranges))
	for i, r := range p.ranges {
		ranges[i] = parquet.Rows{From: r.From - first, To: r.To - first}
	}
	within := parquet.Rows{From: p.within.From - first, To: p.within.To - first}
	columns := p.file.projections(unused)
	p.fetch = p.file.parquet.Fetch(ctx, p.group, columns, ranges, allowance)
	if len(ranges) == 1 && ranges[0] == within {
		return 0
	}
	return p.file.parquet.PagesOutside(p.group, columns, within, ranges)
}

// Width returns about how many bytes of a column must be decoded for each row.
func (p *Piece) Width(column int) float64 {
	stored := p.file.bindings[column].stored
	if stored == nil {
		return 0
	}
	_, size := p.file.parquet.Sizes(p.group, []*parquet.Projection{stored})
	return float64(size) / float64(p.file.parquet.Groups[p.group].Rows)
}

// mostRows returns how many rows a batch may have.
func (p *Piece) mostRows() int {
	width := 1.0
	for i := range p.file.bindings {
		width += p.Width(i)
		if stored := p.file.bindings[i].stored; stored != nil { // a long run of equal elements is stored in a few bytes
			const perElement = 8
			width += perElement * float64(p.file.parquet.Elements(p.group, stored)) / float64(p.file.parquet.Groups[p.group].Rows)
		}
	}
	room := batchBytes + 8*vector.DefaultBatchSize*len(p.file.bindings)
	return int(max(float64(room)/width, 1))
}

// Close stops reading ahead, and ends the loan of the vectors that were read from the piece.
func (p *Piece) Close() {
	if p.fetch != nil {
		p.fetch.Close()
	}
}
