package parquet

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"github.com/icebergsql/icebergsql/internal/simd"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// leafReader moves through the pages of one column chunk and decodes their values. Its user
// consumes the levels.
type leafReader struct {
	conversion
	stream    stream
	locations []pageLocation // nil without an offset index
	rows      int64          // of the row group

	page      page
	pageFirst int64 // the page's first row; not kept for repeated leaves
	nextPage  int64 // the offset of the next header

	defs, reps hybrid
	codes      hybrid
	plain      plain
	delta      delta

	dict       vector.Vector
	dictID     uint64 // zero until the dictionary is read
	body       buffer
	dictBody   buffer
	rearranged buffer
	scratch    []int32
	integers   []int64
}

func (r *leafReader) reset(fetch *Fetch, c conversion) {
	chunk := &fetch.group.chunks[c.leaf.column]
	r.conversion, r.rows, r.locations = c, fetch.group.Rows, nil
	if locations := chunk.locations.Load(); locations != nil {
		r.locations = *locations
	}
	r.stream.reset(fetch, chunk)
	r.page, r.pageFirst, r.nextPage, r.dictID = page{}, 0, chunk.offset, 0
}

func (r *leafReader) release() {
	r.body.release()
	r.dictBody.release()
	r.rearranged.release()
	r.stream.release()
}

// advance reads the header of the next data page that is not empty, and reports whether there is one.
func (r *leafReader) advance() (bool, error) {
	r.pageFirst += int64(r.page.entries)
	for r.nextPage < r.stream.chunk.end() {
		if err := r.stream.readHeader(&r.page, r.nextPage); err != nil {
			return false, err
		}
		r.nextPage = r.page.body.end()
		if r.page.isData() && r.page.entries > 0 {
			return true, nil
		}
	}
	r.page.entries = 0
	return false, nil
}

// locate returns the position in the offset index of the page that holds a row.
func (r *leafReader) locate(row int64) int {
	return sort.Search(len(r.locations), func(i int) bool { return r.locations[i].first > row }) - 1
}

// jump makes the next page the one at a position of the offset index.
func (r *leafReader) jump(at int) {
	r.page.entries, r.pageFirst, r.nextPage = 0, r.locations[at].first, r.locations[at].offset
}

var errFewerRows = corrupt("it holds fewer rows than its row group")

// seek opens the page that holds a row of a leaf that is not repeated, without reading the bodies
// of the pages before it.
func (r *leafReader) seek(row int64) error {
	end := r.rows
	if r.locations != nil {
		at := r.locate(row)
		if r.jump(at); at+1 < len(r.locations) {
			end = r.locations[at+1].first
		}
	}
	for row >= r.pageFirst+int64(r.page.entries) {
		if more, err := r.advance(); err != nil {
			return err
		} else if !more {
			return errFewerRows
		}
	}
	if pageEnd := r.pageFirst + int64(r.page.entries); pageEnd > end || r.locations != nil && pageEnd != end {
		return corrupt("a page disagrees with the row counts of its row group")
	}
	return r.open()
}

// open decompresses the current page, and readies its levels and values.
func (r *leafReader) open() error {
	if r.page.encoding.isDictionary() && !r.holdsNoValues() {
		if found, err := r.readDictionary(); err != nil {
			return err
		} else if !found {
			return corrupt("its dictionary is missing")
		}
	}
	levels, data, err := r.stream.readBody(&r.page, &r.body)
	if err != nil {
		return err
	}
	r.reps = hybrid{width: uint(bits.Len8(r.leaf.rep))}
	r.defs = hybrid{width: uint(bits.Len8(r.leaf.def))}
	if r.page.kind == dataPageV2 {
		r.reps.data, r.defs.data = levels[:r.page.repSize], levels[r.page.repSize:]
	} else {
		if data, err = r.reps.openLevels(data, r.page.repEncoding, r.page.entries); err != nil {
			return err
		}
		if data, err = r.defs.openLevels(data, r.page.defEncoding, r.page.entries); err != nil {
			return err
		}
	}
	return r.openValues(data)
}

// openLevels starts on the n levels that a version 1 page begins with, and returns what follows.
func (h *hybrid) openLevels(data []byte, e encoding, n int) ([]byte, error) {
	switch {
	case h.width == 0:
		return data, nil
	case e == encodingRLE:
		return h.openPrefixed(data)
	case e != encodingBitPacked:
		return nil, unsupported("its levels have the unknown encoding %d", e)
	}
	size := (n*int(h.width) + 7) / 8
	if size > len(data) {
		return nil, errShortPage
	}
	// This old encoding packs from the most significant bit; reversed, it is a bit-packed run.
	h.packed, h.left = make([]byte, size), n
	for bit := range uint(n) * h.width {
		to := bit - bit%h.width + h.width - 1 - bit%h.width
		h.packed[to/8] |= data[bit/8] >> (7 - bit%8) & 1 << (to % 8)
	}
	return data[size:], nil
}

// openPrefixed starts on runs that follow their length, and returns what follows them.
func (h *hybrid) openPrefixed(data []byte) ([]byte, error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	h.data = data[4:end]
	return data[end:], nil
}

func (r *leafReader) openValues(data []byte) (err error) {
	stored, e := r.leaf.physical, r.page.encoding
	switch {
	case e == encodingPlain || len(data) == 0: // a page of nulls needs no values in any encoding
	case e.isDictionary():
		if r.codes = (hybrid{data: data[1:], width: uint(data[0])}); r.codes.width > 32 {
			return corrupt("a page's dictionary codes are %d bits wide", r.codes.width)
		}
		return nil
	case e == encodingRLE && stored == typeBoolean:
		r.codes = hybrid{width: 1}
		_, err = r.codes.openPrefixed(data)
		return err
	case e == encodingDelta && (stored == typeInt32 || stored == typeInt64):
		return r.delta.reset(data)
	case (e == encodingDeltaLength || e == encodingDeltaBytes) && stored >= typeByteArray:
		data, err = expandDeltaBytes(r.rearrange, data, r.leaf, e == encodingDeltaBytes, r.page.entries)
	case e == encodingStreamSplit && r.leaf.valueSize() > 0:
		if len(data)%r.leaf.valueSize() != 0 {
			return errShortPage
		}
		joined, err := r.rearrange(len(data))
		if err != nil {
			return err
		}
		joinStreams(joined, data, r.leaf.valueSize())
		data = joined
	default:
		return unsupported("encoding %d of %s is not supported", e, r.leaf.describe())
	}
	r.page.encoding, r.plain.data, r.plain.at = encodingPlain, data, 0
	return err
}

// rearrange returns room for the PLAIN form of the current page.
func (r *leafReader) rearrange(size int) ([]byte, error) {
	return r.rearranged.charged(r.stream.fetch, size)
}

// readDictionary reports whether the chunk has a dictionary.
func (r *leafReader) readDictionary() (bool, error) {
	if r.dictID != 0 {
		return true, nil
	}
	var header page
	if err := r.stream.readHeader(&header, r.stream.chunk.offset); err != nil || header.kind != dictionaryPage {
		return false, err
	}
	if header.encoding != encodingPlain && header.encoding != encodingPlainDictionary {
		return false, unsupported("its dictionary has the unknown encoding %d", header.encoding)
	}
	_, data, err := r.stream.readBody(&header, &r.dictBody)
	if err != nil {
		return false, err
	}
	if r.stream.chunk.codec == codecNone && r.to.Layout() == vector.BytesLayout {
		kept, err := r.dictBody.charged(r.stream.fetch, len(data))
		if err != nil {
			return false, err
		}
		data = append(kept[:0], data...)
	}
	if most := len(data) / max(r.leaf.valueSize(), 1); header.entries > max(most, 2) {
		return false, errShortPage
	}
	values := plain{data: data}
	if err := values.read(&r.dict, &r.conversion, header.entries, nil); err != nil {
		return false, err
	}
	r.dictID = vector.NewDictID()
	return true, nil
}

// skipValues passes over n values of the current page.
func (r *leafReader) skipValues(n int) error {
	var ok bool
	switch r.page.encoding {
	case encodingPlain:
		ok = r.plain.skip(r.leaf, n)
	case encodingDelta:
		ok = r.delta.skip(n)
	default:
		ok = r.codes.skip(n)
	}
	if !ok {
		return errShortPage
	}
	return nil
}

// readValues consumes n values of the current page, and makes out those at the positions rows, or
// all if rows is nil. Dictionary codes are left as they are.
func (r *leafReader) readValues(out *vector.Vector, n int, rows []int32) error {
	count := n
	if rows != nil {
		count = len(rows)
	}
	switch {
	case count == 0:
		out.Reset(r.to)
		return r.skipValues(n)
	case r.page.encoding == encodingPlain:
		return r.plain.read(out, &r.conversion, n, rows)
	case r.page.encoding == encodingDelta:
		out.Resize(r.to, count)
		return r.readDeltas(out.Ints, n, rows)
	case r.page.encoding == encodingRLE:
		out.Resize(r.to, count)
		return r.readBooleans(out, n, rows)
	}
	out.SetDictionary(&r.dict, r.dictID, count)
	if !r.readCodes(out.Codes, n, rows) {
		return errShortPage
	}
	if simd.Largest(out.Codes) >= uint32(r.dict.Len) {
		return corrupt("a page refers to an entry that its dictionary lacks")
	}
	return nil
}

func (r *leafReader) readCodes(out []int32, n int, rows []int32) bool {
	const denseShare = 4 // from one row in so many, unpacking all beats picking
	switch {
	case rows == nil:
		return r.codes.read(out)
	case len(rows)*denseShare < n:
		return r.codes.pick(out, rows, n)
	}
	r.scratch = vector.Sized(r.scratch, n)
	ok := r.codes.read(r.scratch)
	simd.Gather(out, r.scratch, rows)
	return ok
}

func (r *leafReader) readBooleans(out *vector.Vector, n int, rows []int32) error {
	codes := vector.Sized(out.Codes, out.Len)
	if out.Codes = codes[:0]; !r.readCodes(codes, n, rows) {
		return errShortPage
	}
	for i, code := range codes {
		out.Bools[i] = code != 0
	}
	return nil
}

func (r *leafReader) readDeltas(out []int64, n int, rows []int32) error {
	all := out
	if rows != nil {
		r.integers = vector.Sized(r.integers, n)
		all = r.integers
	}
	if !r.delta.read(all) {
		return errShortPage
	}
	simd.Gather(out, all, rows)
	if r.leaf.physical == typeInt32 {
		for i, value := range out {
			out[i] = int64(int32(value))
		}
	}
	return r.adjust(out)
}

// spread moves v's values to the rows that are not null, which are as many.
func spread(v *vector.Vector, nulls []bool) {
	if v.Len == len(nulls) {
		return
	}
	switch {
	case v.Form == vector.Dictionary:
		v.Codes = simd.Spread(v.Codes, nulls)
	case v.Type.Layout() == vector.BoolLayout:
		v.Bools = simd.Spread(v.Bools, nulls)
	case v.Type.Layout() == vector.FloatLayout:
		v.Floats = simd.Spread(v.Floats, nulls)
	case v.Type.Layout() == vector.BytesLayout:
		v.Spans = simd.Spread(v.Spans, nulls)
	default:
		if v.Ints = simd.Spread(v.Ints, nulls); v.IsWide() {
			v.High = simd.Spread(v.High, nulls)
		}
	}
	v.Len, v.Nulls = len(nulls), append(v.Nulls[:0], nulls...)
}
