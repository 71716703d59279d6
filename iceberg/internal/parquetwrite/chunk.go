package parquetwrite

import (
	"bytes"
	"hash/crc32"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Page types and encodings, numbered as in parquet.thrift.
const (
	dataPage       = 0
	dictionaryPage = 2

	encodingPlain      = 0
	encodingRLE        = 3
	encodingDelta      = 5
	encodingDictionary = 8
)

// longestStatistic is where the bounds of strings and binaries are cut in page indexes and footers.
const longestStatistic = 64

// largestKept is how large a chunk may be for the encoder to keep its buffer, and give the chunk a copy.
const largestKept = 16 << 20

// encoder holds the buffers that one goroutine reuses from chunk to chunk.
type encoder struct {
	selected, dense, converted, distinct vector.Vector
	dict                                 dictionary
	page, compressed, pages              []byte
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// chunk is an encoded column of a row group.
type chunk struct {
	data             []byte // dropped once written
	size             int
	uncompressedSize int
	encoding         int // of its data pages
	pages            []pageInfo
	bounds           bounds
	bloom            []byte
	metrics          Metrics

	indexed                     bool // its pages' bounds are fit for a column index
	notAscending, notDescending bool

	// Places in the file.
	offset                                int64
	bloomAt, columnIndexAt, offsetIndexAt extent
}

type extent struct {
	offset int64
	size   int
}

type pageInfo struct {
	offset, size    int // within the chunk
	firstRow, nulls int
	bounds          bounds
}

// bounds are statistics in Parquet's plain form.
type bounds struct {
	present, cut bool
	min, max     string
}

// cursor is a place in a chunk.
type cursor struct {
	row, entry, value int
}

func (e *encoder) encodeChunk(leaf *node, source *vector.Vector, in levels, options *Options) (*chunk, error) {
	v := e.physicalValues(leaf, source)
	c := &chunk{encoding: e.chooseEncoding(v, in, options)}
	e.pages = e.pages[:0]
	var dict *dictionary
	if c.coded() {
		dict = &e.dict
		e.page = e.page[:0]
		for _, first := range dict.firsts {
			e.page = v.appendPlain(e.page, int(first), int(first)+1)
		}
		if err := e.emitPage(c, dictionaryPage, len(dict.firsts), options.Codec); err != nil {
			return nil, err
		}
	}
	all, previous := noExtremes, noExtremes
	for from := (cursor{}); from.entry < in.count; {
		if options.Interrupt != nil && options.Interrupt() != nil {
			return nil, options.Interrupt()
		}
		to := pageEnd(v, in, from, c.coded(), options)
		info := pageInfo{offset: len(e.pages), firstRow: from.row, nulls: (to.entry - from.entry) - (to.value - from.value)}
		e.fillDataPage(v, in, from, to, c.encoding)
		if err := e.emitPage(c, dataPage, to.entry-from.entry, options.Codec); err != nil {
			return nil, err
		}
		if hasOrder(leaf) {
			found, nans := v.extremesOf(from.value, to.value, dict)
			c.metrics.NaNs += int64(nans)
			info.bounds, all = v.bounds(found), v.include(v.include(all, found.least), found.greatest)
			if info.bounds.cut { // cutting can reorder upper bounds
				c.notAscending, c.notDescending = true, true
			}
			if found != noExtremes {
				c.trackOrder(v, previous, found)
				previous = found
			}
		}
		info.size = len(e.pages) - info.offset
		c.pages, from = append(c.pages, info), to
	}
	c.size = len(e.pages)
	if c.size <= largestKept {
		c.data = bytes.Clone(e.pages)
	} else {
		c.data, e.pages = e.pages, nil
	}
	c.summarize(v, in, all)
	e.addFilters(c, v, options)
	return c, nil
}

// chooseEncoding leaves e.dict built if it chooses that.
func (e *encoder) chooseEncoding(v *values, in levels, options *Options) int {
	isInteger := v.leaf.physical == typeInt32 || v.leaf.physical == typeInt64
	switch {
	case options.DictionarySize > 0 && e.dict.build(v, options.DictionarySize):
		return encodingDictionary
	case options.Deltas && isInteger && in.count == v.source.Len && in.count > deltaBlock:
		return encodingDelta // without nulls, every page has a first value
	}
	return encodingPlain
}

func (c *chunk) coded() bool { return c.encoding == encodingDictionary }

func hasOrder(leaf *node) bool {
	return leaf.field.ID != iceberg.None && leaf.field.Type.Kind.IsOrdered()
}

func (c *chunk) trackOrder(v *values, previous, next extremes) {
	if previous != noExtremes {
		c.notAscending = c.notAscending || v.less(next.least, previous.least) || v.less(next.greatest, previous.greatest)
		c.notDescending = c.notDescending || v.less(previous.least, next.least) || v.less(previous.greatest, next.greatest)
	}
}

func (c *chunk) summarize(v *values, in levels, all extremes) {
	m := &c.metrics
	m.FieldID, m.Size, m.Values, m.Nulls = v.leaf.field.ID, int64(c.size), int64(in.count), int64(in.count-v.source.Len)
	if all != noExtremes {
		least, greatest := v.source.Value(all.least), v.source.Value(all.greatest)
		m.Min, m.Max = &least, &greatest
	}
	// Engines that sort NaN above all numbers would skip rows by bounds that leave it out.
	if c.indexed = hasOrder(v.leaf) && m.NaNs == 0; c.indexed {
		c.bounds = v.bounds(all)
	}
}

// addFilters feeds the chunk's values, once each if they are coded, to its bloom filter and to Observe.
func (e *encoder) addFilters(c *chunk, v *values, options *Options) {
	id := v.leaf.field.ID
	if rate, ok := options.Blooms[id]; ok && v.leaf.physical != typeBoolean {
		positions := e.dict.firsts
		if !c.coded() {
			positions = vector.Identity(v.source.Len)
		}
		c.bloom = bloomFilter(v, positions, rate, options.BloomSize)
	}
	if options.Observe == nil {
		return
	}
	if c.coded() {
		e.distinct.Gather(v.source, e.dict.firsts)
		options.Observe(id, &e.distinct)
	} else {
		options.Observe(id, v.source)
	}
}

// pageEnd finds where the page that begins at from ends: between rows, and within the limits unless
// one row exceeds them.
func pageEnd(v *values, in levels, from cursor, coded bool, options *Options) cursor {
	for rows := options.PageRows; ; {
		to := in.advance(from, rows, v.leaf.maxDef)
		size := v.plainSize(from.value, to.value)
		if coded {
			size = 2 * (to.value - from.value)
		}
		if rows = to.row - from.row; size <= options.PageSize || rows == 1 {
			return to
		}
		rows = max(1, int(int64(rows)*int64(options.PageSize)/int64(size)))
	}
}

func (l levels) advance(from cursor, rows int, maxDef uint8) cursor {
	to := from
	if l.reps == nil {
		to.entry = min(from.entry+rows, l.count)
		to.row = to.entry
	} else {
		for ; to.entry < l.count && (l.reps[to.entry] != 0 || to.row < from.row+rows); to.entry++ {
			if l.reps[to.entry] == 0 {
				to.row++
			}
		}
	}
	if l.defs == nil {
		to.value = to.entry
	} else {
		to.value += bytes.Count(l.defs[from.entry:to.entry], []byte{maxDef})
	}
	return to
}

func (e *encoder) fillDataPage(v *values, in levels, from, to cursor, encoding int) {
	e.page = appendLevels(e.page[:0], in.reps, from.entry, to.entry, v.leaf.maxRep)
	e.page = appendLevels(e.page, in.defs, from.entry, to.entry, v.leaf.maxDef)
	switch encoding {
	case encodingDictionary:
		e.page = appendHybrid(append(e.page, byte(e.dict.width())), e.dict.codes[from.value:to.value], e.dict.width())
	case encodingDelta:
		e.page = appendDeltas(e.page, v.words[from.value:to.value], v.leaf.width)
	default:
		e.page = v.appendPlain(e.page, from.value, to.value)
	}
}

// emitPage compresses e.page and adds it, with its header, to e.pages.
func (e *encoder) emitPage(c *chunk, kind, count int, codec Codec) (err error) {
	if err := limit.ParquetPage.Check(len(e.page), "a Parquet page", "store less in one column of a row"); err != nil {
		return err
	}
	if e.compressed, err = codec.compress(e.compressed, e.page); err != nil {
		return err
	}
	t := thrift{out: e.pages}
	t.body(func() {
		t.i32(1, kind)
		t.i32(2, len(e.page))
		t.i32(3, len(e.compressed))
		t.i32(4, int(int32(crc32.ChecksumIEEE(e.compressed))))
		if kind == dictionaryPage {
			t.nested(7, func() {
				t.i32(1, count)
				t.i32(2, encodingPlain)
			})
			return
		}
		t.nested(5, func() {
			t.i32(1, count)
			t.i32(2, c.encoding)
			t.i32(3, encodingRLE)
			t.i32(4, encodingRLE)
		})
	})
	c.uncompressedSize += len(t.out) - len(e.pages) + len(e.page)
	if len(t.out) > largestKept/4 && len(t.out)+len(e.compressed) > cap(t.out) {
		t.out = slices.Grow(t.out, len(t.out)) // append would add a quarter, and leave much garbage
	}
	e.pages = append(t.out, e.compressed...)
	return nil
}

func (v *values) bounds(of extremes) bounds {
	if of == noExtremes {
		return bounds{}
	}
	low, high := v.raw(of.least, nil), v.raw(of.greatest, nil)
	if v.source.Type.Kind.IsFloat() { // the format asks that zeros be widened to both signs
		if v.source.Floats[of.least] == 0 {
			low[len(low)-1] = 0x80
		}
		if v.source.Floats[of.greatest] == 0 {
			high[len(high)-1] = 0
		}
	}
	if v.leaf.physical != typeByteArray || max(len(low), len(high)) <= longestStatistic {
		return bounds{present: true, min: string(low), max: string(high)}
	}
	text := v.leaf.field.Type.Kind == iceberg.String
	if cut, ok := UpperBound(high, longestStatistic, text); ok {
		high = cut
	}
	return bounds{present: true, cut: true, min: string(LowerBound(low, longestStatistic, text)), max: string(high)}
}

// LowerBound cuts a value to so many characters of text, or bytes.
func LowerBound(value []byte, length int, text bool) []byte {
	kind := iceberg.Binary
	if text {
		kind = iceberg.String
	}
	return iceberg.Transform{Kind: iceberg.Truncate, Param: length}.TruncateBytes(kind, value)
}

// UpperBound returns a value of at most so many characters, or bytes, that is not below value, if there is one.
func UpperBound(value []byte, length int, text bool) ([]byte, bool) {
	prefix := LowerBound(value, length, text)
	if len(prefix) == len(value) {
		return value, true
	}
	for text = text && utf8.Valid(prefix); len(prefix) > 0; {
		last, size := rune(prefix[len(prefix)-1]), 1
		if text {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = slices.Clip(prefix[:len(prefix)-size])
		switch {
		case !text && last < 0xFF:
			return append(prefix, byte(last+1)), true
		case text && last == 0xD7FF: // surrogates are not characters
			return utf8.AppendRune(prefix, 0xE000), true
		case text && last < utf8.MaxRune:
			return utf8.AppendRune(prefix, last+1), true
		}
	}
	return nil, false
}
