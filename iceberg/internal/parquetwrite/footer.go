package parquetwrite

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg/internal/parquet"
)

// createdBy must parse as "name version x", or Java distrusts the statistics of strings.
const createdBy = "icebergsql version 1.0.0 (build go)"

// appendMessage adds a Thrift struct to the file and returns where it lies.
func (f *File) appendMessage(fields func(*thrift)) extent {
	start := f.Size()
	t := &thrift{out: f.pending}
	t.body(func() { fields(t) })
	f.pending = t.out
	return extent{start, int(f.Size() - start)}
}

// appendIndex is appendMessage with a checksum after the struct, as parquet.Seal promises.
func (f *File) appendIndex(fields func(*thrift)) extent {
	index := f.appendMessage(fields)
	f.pending = binary.LittleEndian.AppendUint32(f.pending, crc32.ChecksumIEEE(f.pending[len(f.pending)-index.size:]))
	return index
}

func (f *File) appendIndexes() {
	for _, group := range f.groups {
		for _, c := range group.chunks {
			if c.indexed {
				c.columnIndexAt = f.appendIndex(c.writeColumnIndex)
			}
		}
	}
	for _, group := range f.groups {
		for _, c := range group.chunks {
			c.offsetIndexAt = f.appendIndex(c.writeOffsetIndex)
		}
	}
}

func (c *chunk) writeColumnIndex(t *thrift) {
	const unordered, ascending, descending = 0, 1, 2
	t.list(1, thriftTrue, len(c.pages))
	for _, page := range c.pages {
		t.out = append(t.out, thriftBool(!page.bounds.present))
	}
	t.list(2, thriftBinary, len(c.pages))
	for _, page := range c.pages {
		t.textElement(page.bounds.min)
	}
	t.list(3, thriftBinary, len(c.pages))
	for _, page := range c.pages {
		t.textElement(page.bounds.max)
	}
	switch {
	case !c.notAscending:
		t.i32(4, ascending)
	case !c.notDescending:
		t.i32(4, descending)
	default:
		t.i32(4, unordered)
	}
	t.list(5, thriftI64, len(c.pages))
	for _, page := range c.pages {
		t.number(int64(page.nulls))
	}
}

func (c *chunk) writeOffsetIndex(t *thrift) {
	t.list(1, thriftStruct, len(c.pages))
	for _, page := range c.pages {
		t.body(func() {
			t.i64(1, c.offset+int64(page.offset))
			t.i32(2, page.size)
			t.i64(3, int64(page.firstRow))
		})
	}
}

func (f *File) appendFooter(rows int64, keyValues []string) {
	footer := f.appendMessage(func(t *thrift) {
		t.i32(1, 1)
		f.schema.write(t, 2)
		t.i64(3, rows)
		t.list(4, thriftStruct, len(f.groups))
		for _, group := range f.groups {
			t.body(func() { group.write(t, f.schema) })
		}
		t.list(5, thriftStruct, len(keyValues)/2)
		for i := 0; i < len(keyValues); i += 2 {
			t.body(func() {
				t.text(1, keyValues[i])
				t.text(2, keyValues[i+1])
			})
		}
		t.text(6, createdBy)
		t.list(7, thriftStruct, len(f.schema.leaves))
		for range f.schema.leaves {
			t.body(func() { t.nested(1, nil) }) // the order that the type defines
		}
	})
	start := len(f.pending) - footer.size
	f.pending = slices.Insert(f.pending, start, parquet.Seal(f.pending[start:])...)
	f.pending = append(binary.LittleEndian.AppendUint32(f.pending, uint32(footer.size)), magic...)
}

func (g *RowGroup) write(t *thrift, schema *Schema) {
	uncompressed := int64(0)
	t.list(1, thriftStruct, len(g.chunks))
	for i, c := range g.chunks {
		uncompressed += int64(c.uncompressedSize)
		t.body(func() {
			t.i64(2, 0)
			t.nested(3, func() { c.writeMetadata(t, schema.leaves[i], g.codec) })
			c.offsetIndexAt.write(t, 4)
			c.columnIndexAt.write(t, 6)
		})
	}
	t.i64(2, uncompressed)
	t.i64(3, int64(g.rows))
	t.i64(5, g.chunks[0].offset)
	t.i64(6, g.Size())
}

// write emits an offset and a length as the fields id and id+1, unless the extent is empty.
func (e extent) write(t *thrift, id int) {
	if e.size > 0 {
		t.i64(id, e.offset)
		t.i32(id+1, e.size)
	}
}

func (c *chunk) writeMetadata(t *thrift, leaf *node, codec int) {
	type pageCount struct{ kind, encoding, count int }
	encodings, counts := []int64{encodingRLE, int64(c.encoding)}, []pageCount{{dataPage, c.encoding, len(c.pages)}}
	if c.coded() {
		encodings, counts = append(encodings, encodingPlain), []pageCount{{dictionaryPage, encodingPlain, 1}, counts[0]}
	}
	t.i32(1, leaf.physical)
	t.list(2, thriftI32, len(encodings))
	for _, encoding := range encodings {
		t.number(encoding)
	}
	t.list(3, thriftBinary, len(leaf.path))
	for _, name := range leaf.path {
		t.textElement(name)
	}
	t.i32(4, codec)
	t.i64(5, c.metrics.Values)
	t.i64(6, int64(c.uncompressedSize))
	t.i64(7, int64(c.size))
	t.i64(9, c.offset+int64(c.pages[0].offset))
	if c.coded() {
		t.i64(11, c.offset)
	}
	t.nested(12, func() {
		t.i64(3, c.metrics.Nulls)
		if c.bounds.present {
			t.text(5, c.bounds.max)
			t.text(6, c.bounds.min)
			t.flag(7, !c.bounds.cut)
			t.flag(8, !c.bounds.cut)
		}
	})
	t.list(13, thriftStruct, len(counts))
	for _, pages := range counts {
		t.body(func() {
			t.i32(1, pages.kind)
			t.i32(2, pages.encoding)
			t.i32(3, pages.count)
		})
	}
	c.bloomAt.write(t, 14)
}
