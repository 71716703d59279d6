package parquet

import "hash/crc32"

type pageKind int

const (
	dataPage       pageKind = 0
	dictionaryPage pageKind = 2
	dataPageV2     pageKind = 3
)

// encoding is the layout of a page's values or levels. The numbers are the format's.
type encoding int

const (
	encodingPlain           encoding = 0
	encodingPlainDictionary encoding = 2
	encodingRLE             encoding = 3
	encodingBitPacked       encoding = 4
	encodingDelta           encoding = 5
	encodingDeltaLength     encoding = 6
	encodingDeltaBytes      encoding = 7
	encodingDictionary      encoding = 8
	encodingStreamSplit     encoding = 9
)

func (e encoding) isDictionary() bool { return e == encodingDictionary || e == encodingPlainDictionary }

// page is a page's header and place.
type page struct {
	kind         pageKind
	offset       int64 // of the header
	body         extent
	uncompressed int
	checksum     uint32
	checked      bool
	entries      int // values and nulls
	encoding     encoding
	statistics   []byte // still encoded, and borrowed from the stream

	defEncoding, repEncoding encoding // version 1
	defSize, repSize         int      // version 2
	stored                   bool     // version 2: not compressed, whatever the codec
}

func (p *page) isData() bool { return p.kind == dataPage || p.kind == dataPageV2 }

func (p *page) parse(c *compact) {
	*p = page{kind: -1, entries: -1}
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			p.kind = pageKind(c.count(f.wire))
		case 2:
			p.uncompressed = c.count(f.wire)
		case 3:
			p.body.size = int64(c.count(f.wire))
		case 4:
			p.checksum, p.checked = uint32(c.integer(f.wire)), true
		case 5, 7, 8:
			c.expect(f.wire == wireStruct)
			p.parseDetails(c, f.id)
		default:
			c.skip(f.wire)
		}
	}
	c.expect(p.kind >= 0 && (p.entries >= 0 || !p.isData() && p.kind != dictionaryPage))
}

// parseDetails reads the header of a data page (5), dictionary page (7) or data page v2 (8).
func (p *page) parseDetails(c *compact, header int64) {
	for f := (field{}); c.next(&f); {
		switch [2]int64{header, f.id} {
		case [2]int64{5, 1}, [2]int64{7, 1}, [2]int64{8, 1}:
			p.entries = c.count(f.wire)
		case [2]int64{5, 2}, [2]int64{7, 2}, [2]int64{8, 4}:
			p.encoding = encoding(c.count(f.wire))
		case [2]int64{5, 3}:
			p.defEncoding = encoding(c.count(f.wire))
		case [2]int64{5, 4}:
			p.repEncoding = encoding(c.count(f.wire))
		case [2]int64{8, 5}:
			p.defSize = c.count(f.wire)
		case [2]int64{8, 6}:
			p.repSize = c.count(f.wire)
		case [2]int64{5, 5}, [2]int64{8, 8}:
			p.statistics = c.data
			c.skip(f.wire)
		case [2]int64{8, 7}:
			p.stored = f.wire == wireFalse
		default:
			c.skip(f.wire)
		}
	}
}

// readHeader reads the header at an offset within the stream's chunk.
func (s *stream) readHeader(p *page, offset int64) error {
	left := s.chunk.end() - offset
	for need := int64(1); ; {
		data, err := s.peek(offset, need)
		if err != nil {
			return err
		}
		c := compact{data: data}
		p.parse(&c)
		if !c.failed {
			p.offset, p.body.offset = offset, offset+int64(len(data)-len(c.data))
			if !p.body.within(s.chunk.extent) {
				return corrupt("a page runs past the end of its column")
			}
			return nil
		}
		if !c.truncated || int64(len(data)) >= min(left, maxHeaderSize) {
			return corrupt("a page header is damaged")
		}
		need = min(2*int64(len(data))+64, left)
	}
}

// readBody returns a page's contents, decompressed into the buffer if need be. The levels are
// those of a version 2 page. All is borrowed until the stream is next used.
func (s *stream) readBody(p *page, into *buffer) (levels, values []byte, err error) {
	const plausible = 4 << 20
	if size := max(int64(p.uncompressed), p.body.size); size > maxPageSize {
		return nil, nil, tooLarge("a page", size, maxPageSize)
	}
	if p.uncompressed > plausible && int64(p.uncompressed) > s.chunk.uncompressed {
		return nil, nil, corrupt("a page claims to be larger than its column")
	}
	if values, err = s.peek(p.body.offset, p.body.size); err != nil {
		return nil, nil, err
	}
	values = values[:p.body.size]
	if p.checked && crc32.ChecksumIEEE(values) != p.checksum {
		return nil, nil, corrupt("a page does not match its checksum")
	}
	if p.kind == dataPageV2 {
		size := p.defSize + p.repSize
		if size > len(values) || size > p.uncompressed {
			return nil, nil, corrupt("a page's levels are longer than the page")
		}
		levels, values = values[:size], values[size:]
	}
	size := p.uncompressed - len(levels)
	if s.chunk.codec == codecNone || p.stored {
		return levels, values, nil
	}
	if size == 0 {
		return levels, nil, nil
	}
	decompressed, err := into.charged(s.fetch, size)
	if err != nil {
		return nil, nil, err
	}
	return levels, decompressed, s.chunk.codec.decompress(decompressed, values)
}
