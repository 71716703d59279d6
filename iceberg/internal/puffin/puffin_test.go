package puffin

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/pierrec/lz4/v4"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Bitmaps spelled out from the Roaring format specification.
const (
	oneAndFive  = "\x3a\x30\x00\x00\x01\x00\x00\x00" + "\x00\x00\x01\x00" + "\x10\x00\x00\x00" + "\x01\x00\x05\x00"
	emptyBitmap = "\x3a\x30\x00\x00\x00\x00\x00\x00"
)

func frame(bitmaps []byte) []byte {
	body := append([]byte{0xD1, 0xD3, 0x39, 0x64}, bitmaps...)
	blob := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	return binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(body))
}

func TestVectorLayout(t *testing.T) {
	got, err := EncodeVector(roaring64.BitmapOf(1, 5))
	want := frame([]byte("\x01\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00" + oneAndFive))
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %x, %v; want %x", got, err, want)
	}
}

func TestVectorWithEmptyBitmapBeforeHighKey(t *testing.T) {
	got, err := DecodeVector(frame([]byte("\x02\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00" + emptyBitmap + "\x01\x00\x00\x00" + oneAndFive)))
	if err != nil || !slices.Equal(got.ToArray(), []uint64{1<<32 + 1, 1<<32 + 5}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestDamagedVectorsAreRefused(t *testing.T) {
	blob, _ := EncodeVector(roaring64.BitmapOf(1, 5, 70000))
	for i := range blob {
		damaged := slices.Clone(blob)
		damaged[i] ^= 0x10
		for _, input := range [][]byte{damaged, blob[:i]} {
			if _, err := DecodeVector(input); sqlerr.CodeOf(err) != sqlerr.DataCorrupted {
				t.Errorf("%x: got %v", input, err)
			}
		}
	}
}

func TestFileRoundTrip(t *testing.T) {
	positions := roaring64.BitmapOf(3, 1<<33)
	positions.AddRange(100, 200000)
	var builder Builder
	builder.Add(Blob{Type: "other", Fields: []int{1}}, []byte("abc"))
	if _, err := builder.AddVector("data/a.parquet", positions); err != nil {
		t.Fatal(err)
	}
	file, footerSize, err := builder.Finish()
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string][]byte{"plain": file, "lz4": compressFooter(file, footerSize)} {
		blobs, err := ParseFooter(file, int64(len(file)))
		if err != nil || len(blobs) != 2 || blobs[1].Properties["cardinality"] != "199902" {
			t.Fatalf("%s: got %+v, %v", name, blobs, err)
		}
		got, err := DecodeVector(file[blobs[1].Offset:][:blobs[1].Length])
		if err != nil || !got.Equals(positions) {
			t.Errorf("%s: the positions changed: %v", name, err)
		}
	}
}

func compressFooter(file []byte, footerSize int) []byte {
	start := len(file) - footerSize + len(magic)
	var payload bytes.Buffer
	writer := lz4.NewWriter(&payload)
	_, _ = writer.Write(file[start : len(file)-TrailerSize])
	_ = writer.Close()
	out := binary.LittleEndian.AppendUint32(slices.Concat(file[:start], payload.Bytes()), uint32(payload.Len()))
	return append(out, "\x01\x00\x00\x00PFA1"...)
}

func FuzzVector(f *testing.F) {
	positions := roaring64.BitmapOf(1, 5, 1<<40)
	positions.AddRange(70000, 80000)
	blob, _ := EncodeVector(positions)
	f.Add(blob[8 : len(blob)-4])
	f.Fuzz(func(t *testing.T, bitmaps []byte) {
		decoded, err := DecodeVector(frame(bitmaps))
		if err != nil {
			return
		}
		encoded, _ := EncodeVector(decoded)
		if again, err := DecodeVector(encoded); err != nil || !again.Equals(decoded) {
			t.Errorf("an accepted vector does not survive a round trip: %v", err)
		}
	})
}

func FuzzFooter(f *testing.F) {
	var builder Builder
	builder.Add(Blob{Type: "other", Fields: []int{1}}, []byte("abc"))
	file, footerSize, _ := builder.Finish()
	f.Add(file)
	f.Add(compressFooter(file, footerSize))
	f.Fuzz(func(_ *testing.T, file []byte) {
		blobs, _ := ParseFooter(file, int64(len(file)))
		for _, blob := range blobs {
			_, _ = Decompress(blob.Codec, file[blob.Offset:][:blob.Length])
		}
	})
}
