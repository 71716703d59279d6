package parquet

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const bloomBlockSize = 32

var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// HasBloom reports whether a flat column has a Bloom filter in a row group.
func (f *File) HasBloom(group int, p *Projection) bool {
	offset := f.Groups[group].chunks[p.node.column].bloom
	return offset > 0 && offset < f.Size
}

// MayContain reports false if a flat column's Bloom filter proves that a row group holds none of
// the values. It reads only the blocks of the filter that they fall in.
func (f *File) MayContain(ctx context.Context, group int, p *Projection, values []vector.Value) (bool, error) {
	const longestHeader = 64
	if !f.HasBloom(group, p) {
		return true, nil
	}
	offset := f.Groups[group].chunks[p.node.column].bloom
	hashes := make([]uint64, len(values))
	for i, value := range values {
		stored, ok := p.read.encode(value)
		if !ok {
			return true, nil
		}
		hashes[i] = xxhash.Sum64(stored)
	}
	header := make([]byte, min(longestHeader, f.Size-offset))
	if err := f.readAt(ctx, header, offset); err != nil {
		return false, err
	}
	bitset, known := parseBloomHeader(header)
	if bitset.offset += offset; !known || !bitset.within(extent{0, f.Size}) {
		return true, nil
	}
	blocks := make([]blobio.Range, len(hashes))
	for i, hash := range hashes {
		block := int64(hash >> 32 * uint64(bitset.size/bloomBlockSize) >> 32)
		blocks[i] = blobio.Range{Offset: bitset.offset + block*bloomBlockSize, Buf: make([]byte, bloomBlockSize)}
	}
	f.bytesRead.Add(int64(len(blocks)) * bloomBlockSize)
	if err := f.input.ReadRanges(ctx, blocks); err != nil {
		return false, err
	}
	for i, hash := range hashes {
		if blockHolds(blocks[i].Buf, uint32(hash)) {
			return true, nil
		}
	}
	return false, nil
}

func blockHolds(block []byte, hash uint32) bool {
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(hash*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}

// parseBloomHeader locates the bits, if they are an uncompressed split-block filter of xxHash.
func parseBloomHeader(header []byte) (bitset extent, known bool) {
	input, firstChoices := compact{data: header}, 0
	for f := (field{}); input.next(&f); {
		if f.id == 1 {
			bitset.size = int64(input.count(f.wire))
			continue
		}
		input.expect(f.wire == wireStruct)
		for choice := (field{}); input.next(&choice); input.skip(choice.wire) {
			if choice.id == 1 {
				firstChoices++
			}
		}
	}
	bitset.offset = int64(len(header) - len(input.data))
	return bitset, !input.failed && firstChoices == 3 && bitset.size > 0 && bitset.size%bloomBlockSize == 0
}

// encode returns the bytes that a writer hashed for a value, unless equal values may have others.
func (c *conversion) encode(value vector.Value) ([]byte, bool) {
	stored := c.leaf.physical
	switch {
	case c.multiply != 1 || c.divide != 1, c.leaf.isHalf(), c.calendar.differsAt(value.Int, c.unitsPerDay()):
	case c.to.Layout() == vector.BytesLayout:
		return []byte(value.Text), true
	case stored == typeInt32 || stored == typeInt64:
		return binary.LittleEndian.AppendUint64(nil, uint64(value.Int))[:c.leaf.valueSize()], true
	case stored == typeFixed && c.leaf.length <= 16:
		unscaled := value.Int128().Bytes()
		return unscaled[16-c.leaf.length:], true
	case value.Float == 0 || math.IsNaN(value.Float):
	case stored == typeFloat:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(value.Float))), true
	case stored == typeDouble:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value.Float)), true
	}
	return nil, false
}
