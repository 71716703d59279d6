package parquet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// pageLocation is an entry of an offset index.
type pageLocation struct {
	extent
	first int64 // row
}

// pageBounds is a column index: one entry per page in each slice.
type pageBounds struct {
	lower, upper [][]byte
	onlyNulls    []bool
	nulls, nans  []int64 // may be empty
}

// Zones are the statistics of consecutive runs of one column's rows: a row group, or its pages.
type Zones struct {
	Starts       []int64        // each zone's first row in the row group, and then the group's end
	Lower, Upper []vector.Value // null where unknown; not always values of the column
	Nulls, NaNs  []int64        // negative where unknown
}

// GroupZone makes z the one zone of a flat column in a row group.
func (f *File) GroupZone(z *Zones, group int, p *Projection) {
	g := &f.Groups[group]
	c := &g.chunks[p.node.column]
	z.reset()
	f.addZone(z, p, 0, c.lower, c.upper, c.nulls, c.nans)
	z.Starts = append(z.Starts, g.Rows)
}

// HasPageBounds reports whether LoadIndexes may find statistics for the pages of a flat column.
func (f *File) HasPageBounds(group int, p *Projection) bool {
	c := &f.Groups[group].chunks[p.node.column]
	return c.hasPageIndex() || !f.input.Remote() && c.size > smallestRead
}

func (c *chunk) hasPageIndex() bool { return c.columnIndex.size > 0 && c.offsetIndex.size > 0 }

// indexHeaders makes a page index of the statistics in a flat column's page headers. It stops at
// the first header if that has none.
func (f *File) indexHeaders(ctx context.Context, group int, leaf *Node) error {
	var r leafReader
	defer r.release()
	r.reset(&Fetch{file: f, group: &f.Groups[group], ctx: ctx}, conversion{leaf: leaf})
	r.stream.least = headerGuess
	c, bounds := r.stream.chunk, new(pageBounds)
	var locations []pageLocation
	for r.pageFirst+int64(r.page.entries) < r.rows {
		if more, err := r.advance(); !more {
			return cmp.Or(err, errFewerRows)
		}
		if bounds.add(r.page.statistics); locations == nil && bounds.lower[0] == nil && bounds.nulls[0] < 0 {
			c.bounds.Store(new(pageBounds))
			return nil
		}
		locations = append(locations, pageLocation{extent{r.page.offset, r.nextPage - r.page.offset}, r.pageFirst})
	}
	if len(locations) > 0 {
		c.locations.CompareAndSwap(nil, &locations)
	}
	c.bounds.Store(bounds)
	return nil
}

// add appends a page's encoded statistics.
func (b *pageBounds) add(statistics []byte) {
	var lower, upper []byte
	nulls, nans, input := int64(-1), int64(-1), compact{data: statistics}
	for f := (field{}); input.next(&f); {
		switch f.id {
		case 3:
			nulls = input.integer(f.wire)
		case 5:
			upper = bytes.Clone(input.binary(f.wire))
		case 6:
			lower = bytes.Clone(input.binary(f.wire))
		case 9:
			nans = input.integer(f.wire)
		default:
			input.skip(f.wire)
		}
	}
	if input.failed {
		lower, upper, nulls, nans = nil, nil, -1, -1
	}
	b.lower, b.upper, b.onlyNulls = append(b.lower, lower), append(b.upper, upper), append(b.onlyNulls, false)
	b.nulls, b.nans = append(b.nulls, nulls), append(b.nans, nans)
}

// PagesOutside counts the pages of some columns that begin within some rows and hold none of the
// ascending ranges, as far as the loaded offset indexes tell.
func (f *File) PagesOutside(group int, columns []*Projection, within Rows, ranges []Rows) (count int64) {
	for _, leaf := range leavesOf(columns) {
		for page, wanted := range f.Groups[group].chunks[leaf.column].pagesOf(ranges) {
			if !wanted && page.first >= within.From && page.first < within.To {
				count++
			}
		}
	}
	return count
}

// pagesOf yields each page of a loaded offset index, and whether it holds rows of the ascending ranges.
func (c *chunk) pagesOf(ranges []Rows) iter.Seq2[pageLocation, bool] {
	return func(yield func(pageLocation, bool) bool) {
		var pages []pageLocation
		if locations := c.locations.Load(); locations != nil {
			pages = *locations
		}
		for i, page := range pages {
			for len(ranges) > 0 && ranges[0].To <= page.first {
				ranges = ranges[1:]
			}
			if !yield(page, len(ranges) > 0 && (i+1 == len(pages) || ranges[0].From < pages[i+1].first)) {
				return
			}
		}
	}
}

// PageZones makes z the pages of a flat column, and reports whether LoadIndexes found their statistics.
func (f *File) PageZones(z *Zones, group int, p *Projection) bool {
	g := &f.Groups[group]
	c := &g.chunks[p.node.column]
	bounds, locations := c.bounds.Load(), c.locations.Load()
	if bounds == nil || locations == nil || len(bounds.lower) != len(*locations) {
		return false
	}
	z.reset()
	for i, page := range *locations {
		lower, upper, nulls, nans := bounds.lower[i], bounds.upper[i], int64(-1), int64(-1)
		if len(bounds.nulls) > 0 {
			nulls = bounds.nulls[i]
		}
		if len(bounds.nans) > 0 {
			nans = bounds.nans[i]
		}
		if bounds.onlyNulls[i] {
			// Some writers also flag pages whose statistics they dropped, so only the count is believed.
			lower, upper = nil, nil
		}
		f.addZone(z, p, page.first, lower, upper, nulls, nans)
	}
	z.Starts = append(z.Starts, g.Rows)
	return true
}

func (z *Zones) reset() {
	z.Starts, z.Lower, z.Upper, z.Nulls, z.NaNs = z.Starts[:0], z.Lower[:0], z.Upper[:0], z.Nulls[:0], z.NaNs[:0]
}

func (f *File) addZone(z *Zones, p *Projection, first int64, lower, upper []byte, nulls, nans int64) {
	if p.node.def == 0 {
		nulls = 0
	}
	if !p.Type.Kind.IsFloat() {
		nans = 0
	}
	z.Starts, z.Nulls, z.NaNs = append(z.Starts, first), append(z.Nulls, nulls), append(z.NaNs, nans)
	low, high := vector.NullOf(p.Type), vector.NullOf(p.Type)
	if f.ordered[p.node.column] && p.Type.Kind != vector.Geometry && p.Type.Kind != vector.Geography {
		low, high = p.read.bound(lower), p.read.bound(upper)
	}
	// A NaN spoils both bounds, and some writers leave a bound empty when it is too long.
	if math.IsNaN(low.Float) || math.IsNaN(high.Float) || !low.Null && !high.Null && low.Compare(high) > 0 ||
		len(upper) == 0 {
		low, high = vector.NullOf(p.Type), vector.NullOf(p.Type)
	}
	z.Lower, z.Upper = append(z.Lower, low), append(z.Upper, high)
}

// bound decodes a value of the statistics, or returns null.
func (c *conversion) bound(data []byte) vector.Value {
	unknown := vector.NullOf(c.to)
	switch size := c.leaf.valueSize(); {
	case data == nil, c.leaf.physical == typeInt96, size != 0 && len(data) != size:
		return unknown
	case c.leaf.isHalf() && !c.to.Kind.IsFloat():
		return unknown
	case c.leaf.isHalf():
		return vector.Value{Type: c.to, Float: halfFloat(data)}
	case c.to.Layout() == vector.BytesLayout:
		return vector.Value{Type: c.to, Text: string(data)}
	case c.leaf.physical >= typeByteArray:
		if unscaled, fits := vector.Int128FromBytes(data); fits && len(data) > 0 {
			return vector.DecimalValue(c.to, unscaled)
		}
		return unknown
	case c.leaf.physical == typeBoolean:
		if len(data) != 1 {
			return unknown
		}
		return vector.BoolValue(data[0]&1 != 0)
	case c.leaf.physical == typeFloat:
		return vector.Value{Type: c.to, Float: float64(math.Float32frombits(uint32(simd.BitsAt(data, 0))))}
	case c.leaf.physical == typeDouble:
		return vector.Value{Type: c.to, Float: math.Float64frombits(simd.BitsAt(data, 0))}
	}
	unused := uint(64 - 8*len(data))
	value := [1]int64{int64(simd.BitsAt(data, 0)) << unused >> unused}
	// Rebasing reverses the order of some timestamps around a leap day.
	if c.scale(value[:]) != nil || c.calendar.differsAt(value[0], c.unitsPerDay()) {
		return unknown
	}
	return vector.IntValue(c.to, value[0])
}

// LoadIndexes reads, with one round of requests, the offset indexes of the columns that will be read
// in a row group and the column indexes of those that are filtered. The page headers of a local
// file stand in for a column index that it lacks. The footer keeps all this.
func (f *File) LoadIndexes(ctx context.Context, group int, read, filtered []*Projection) error {
	g := &f.Groups[group]
	var ranges []blobio.Range
	var parsers []func([]byte) bool
	add := func(index extent, parse func([]byte) bool) {
		if index.size == 0 {
			return
		}
		if f.sealed {
			index.size += crc32.Size
			parse = checkedIndex(parse)
		}
		f.bytesRead.Add(index.size)
		ranges = append(ranges, blobio.Range{Offset: index.offset, Buf: make([]byte, index.size)})
		parsers = append(parsers, parse)
	}
	for _, leaf := range leavesOf(slices.Concat(read, filtered)) {
		if c := &g.chunks[leaf.column]; c.locations.Load() == nil {
			add(c.offsetIndex, func(data []byte) bool { return c.parseOffsetIndex(data, g.Rows) })
		}
	}
	for _, leaf := range leavesOf(filtered) {
		switch c := &g.chunks[leaf.column]; {
		case c.bounds.Load() != nil:
		case c.hasPageIndex():
			add(c.columnIndex, c.parseColumnIndex)
		case !f.input.Remote():
			if err := f.indexHeaders(ctx, group, leaf); err != nil {
				return fmt.Errorf("column %s: %w", leaf.path(), err)
			}
		}
	}
	if len(ranges) == 0 {
		return nil
	}
	if err := f.input.ReadRanges(ctx, ranges); err != nil {
		return err
	}
	for i, parse := range parsers {
		if !parse(ranges[i].Buf) {
			return fmt.Errorf("row group %d: %w", group, corrupt("a page index is damaged"))
		}
	}
	return nil
}

// leavesOf returns the distinct leaves of the projections, in the file's order.
func leavesOf(projections []*Projection) []*Node {
	var leaves []*Node
	for _, p := range projections {
		leaves = p.appendLeaves(leaves)
	}
	slices.SortFunc(leaves, func(a, b *Node) int { return a.column - b.column })
	return slices.Compact(leaves)
}

func (c *chunk) parseOffsetIndex(data []byte, rows int64) bool {
	var locations []pageLocation
	input := compact{data: data}
	for f := (field{}); input.next(&f); {
		if f.id != 1 {
			input.skip(f.wire)
			continue
		}
		previous := pageLocation{extent: extent{offset: c.offset}}
		for n, _ := input.list(f.wire); n > 0 && !input.failed; n-- {
			page := parseLocation(&input)
			input.expect(page.within(c.extent) && page.offset >= previous.end() && page.first >= previous.first && page.first <= rows)
			if len(locations) > 0 && page.first == previous.first || page.first == rows {
				return !input.failed // empty pages: do without the index
			}
			locations, previous = append(locations, page), page
		}
	}
	if input.failed || len(locations) > 0 && locations[0].first != 0 {
		return false
	}
	if len(locations) > 0 {
		c.locations.Store(&locations)
	}
	return true
}

func parseLocation(input *compact) (page pageLocation) {
	for f := (field{}); input.next(&f); {
		switch f.id {
		case 1:
			page.offset = input.integer(f.wire)
		case 2:
			page.size = input.integer(f.wire)
		case 3:
			page.first = input.integer(f.wire)
		default:
			input.skip(f.wire)
		}
	}
	return page
}

func (c *chunk) parseColumnIndex(data []byte) bool {
	var b pageBounds
	input := &compact{data: data}
	for f := (field{}); input.next(&f); {
		switch f.id {
		case 1:
			b.onlyNulls = parseList(input, f.wire, func(byte) bool { return input.byte() == wireTrue })
		case 2:
			b.lower = parseList(input, f.wire, input.binary)
		case 3:
			b.upper = parseList(input, f.wire, input.binary)
		case 5:
			b.nulls = parseList(input, f.wire, input.integer)
		case 8:
			b.nans = parseList(input, f.wire, input.integer)
		default:
			input.skip(f.wire)
		}
	}
	n := len(b.onlyNulls)
	if input.failed || len(b.lower) != n || len(b.upper) != n || len(b.nulls) != n && len(b.nulls) != 0 || len(b.nans) != n && len(b.nans) != 0 {
		return false
	}
	c.bounds.Store(&b)
	return true
}

func parseList[T any](input *compact, wire byte, element func(wire byte) T) []T {
	n, wire := input.list(wire)
	list := make([]T, 0, min(n, 1024))
	for ; n > 0 && !input.failed; n-- {
		list = append(list, element(wire))
	}
	return list
}
