package puffin

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	vectorType  = "deletion-vector-v1"
	vectorMagic = "\xD1\xD3\x39\x64"
	// rowPositionID is the reserved field id of _pos, which a vector is computed for.
	rowPositionID = math.MaxInt32 - 2
)

// AddVector stores the deleted positions of one data file. It compacts the bitmap in place.
//
// Add the smallest vector first. DuckDB 1.5.5 extends a read across any gap that is no larger than the read, and then
// takes the start of what it holds for the next vector. So each vector must take more room than the one before it.
func (b *Builder) AddVector(dataFile string, positions *roaring64.Bitmap) (Blob, error) {
	content, err := EncodeVector(positions)
	if err != nil {
		return Blob{}, err
	}
	if len(b.blobs) > 0 && b.blobs[len(b.blobs)-1].Length == int64(len(content)) {
		b.data = append(b.data, 0)
	}
	return b.Add(Blob{
		Type: vectorType, Fields: []int{rowPositionID}, SnapshotID: -1, SequenceNumber: -1,
		Properties: map[string]string{
			"referenced-data-file": dataFile,
			"cardinality":          strconv.FormatUint(positions.GetCardinality(), 10),
		},
	}, content), nil
}

// EncodeVector frames a bitmap as a deletion-vector blob. It compacts the bitmap in place.
func EncodeVector(positions *roaring64.Bitmap) ([]byte, error) {
	positions.RunOptimize()
	buffer := bytes.NewBuffer(make([]byte, 4, positions.GetSerializedSizeInBytes()+12))
	buffer.WriteString(vectorMagic)
	if _, err := positions.WriteTo(buffer); err != nil {
		return nil, err
	}
	blob := buffer.Bytes()
	if len(blob) > math.MaxInt32-4 {
		return nil, sqlerr.New(sqlerr.LimitExceeded, "a deletion vector of %d bytes exceeds the format's limit of 2 GB", len(blob))
	}
	binary.BigEndian.PutUint32(blob, uint32(len(blob)-4))
	return binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(blob[4:])), nil
}

// DecodeVector reads a framed blob: the range that a manifest gives as content_offset and
// content_size_in_bytes. It needs no footer. The bitmap does not alias blob. The caller compares its
// cardinality with the manifest's record count, and names the file in errors.
func DecodeVector(blob []byte) (positions *roaring64.Bitmap, err error) {
	const smallest = 4 + len(vectorMagic) + 8 + 4
	if len(blob) < smallest {
		return nil, badVector("it has only %d bytes", len(blob))
	}
	body := blob[4 : len(blob)-4]
	if length := binary.BigEndian.Uint32(blob); int64(length) != int64(len(body)) {
		return nil, badVector("its length field says %d bytes and it has %d", length, len(body))
	}
	if !bytes.HasPrefix(body, []byte(vectorMagic)) {
		return nil, badVector("its magic is wrong")
	}
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(blob[len(blob)-4:]) {
		return nil, badVector("its checksum is wrong")
	}
	defer func() {
		if r := recover(); r != nil {
			positions, err = nil, badVector("its bitmap is not valid: %v", r)
		}
	}()
	return decodeBitmaps(body[len(vectorMagic):])
}

// decodeBitmaps reads the 32-bit bitmaps one by one, because roaring64 allocates from an unchecked count
// and its validation refuses the empty bitmaps with which Java fills gaps between keys.
func decodeBitmaps(data []byte) (*roaring64.Bitmap, error) {
	count, data := binary.LittleEndian.Uint64(data), data[8:]
	positions := roaring64.New()
	previous := int64(-1)
	for range count {
		if len(data) < 4 {
			return nil, badVector("it ends before its %d bitmaps do", count)
		}
		key := int64(int32(binary.LittleEndian.Uint32(data)))
		if key <= previous {
			return nil, badVector("its keys are negative or out of order")
		}
		previous = key
		low := roaring.New()
		read, err := low.ReadFrom(bytes.NewReader(data[4:]))
		if err == nil {
			// Validation refuses run containers that are larger than need be, which are legal.
			low.RunOptimize()
			err = low.Validate()
		}
		if err != nil {
			return nil, badVector("its bitmap is not valid: %w", err)
		}
		if !low.IsEmpty() {
			part, err := widen(data[:4+read], key, low)
			if err != nil {
				return nil, badVector("its bitmap is not valid: %w", err)
			}
			if positions.IsEmpty() {
				positions = part
			} else {
				positions.Or(part)
			}
		}
		data = data[4+read:]
	}
	if len(data) != 0 {
		return nil, badVector("%d bytes follow its last bitmap", len(data))
	}
	return positions, nil
}

// widen returns the positions of one validated entry: a key and its 32-bit bitmap.
func widen(entry []byte, key int64, low *roaring.Bitmap) (*roaring64.Bitmap, error) {
	if key == 0 {
		return roaring64.Roaring32AsRoaring64(low), nil
	}
	part := roaring64.New()
	return part, part.UnmarshalBinary(append(binary.LittleEndian.AppendUint64(nil, 1), entry...))
}

func badVector(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "damaged deletion vector: "+format, args...)
}
