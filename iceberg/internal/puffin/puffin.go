// Package puffin reads and writes Puffin files, and the deletion vectors that they hold. It does no
// I/O: callers fetch the ranges that it asks for.
package puffin

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	magic = "PFA1"
	// TrailerSize is the length of the fixed end of a file: payload size, flags and magic.
	TrailerSize = 12
	// MaxDecodedSize limits a footer, and a blob after decompression.
	MaxDecodedSize = 256 << 20

	flagCompressedFooter = 1
)

// Blob describes one blob of a file.
type Blob struct {
	Type           string            `json:"type"`
	Fields         []int             `json:"fields"`
	SnapshotID     int64             `json:"snapshot-id"`
	SequenceNumber int64             `json:"sequence-number"`
	Offset         int64             `json:"offset"`
	Length         int64             `json:"length"`
	Codec          string            `json:"compression-codec,omitempty"`
	Properties     map[string]string `json:"properties,omitempty"`
}

type footer struct {
	Blobs      []Blob            `json:"blobs"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Builder assembles a file in memory. The zero Builder is an empty file.
type Builder struct {
	data  []byte
	blobs []Blob
}

// Add stores an uncompressed blob, and returns its description with Offset and Length filled in.
func (b *Builder) Add(blob Blob, content []byte) Blob {
	if b.data == nil {
		b.data = []byte(magic)
	}
	blob.Offset, blob.Length = int64(len(b.data)), int64(len(content))
	b.data = append(b.data, content...)
	b.blobs = append(b.blobs, blob)
	return blob
}

// Size returns the number of bytes added so far.
func (b *Builder) Size() int { return len(b.data) }

// Finish returns the whole file and the length of its footer.
func (b *Builder) Finish() (file []byte, footerSize int, err error) {
	if b.data == nil {
		b.data, b.blobs = []byte(magic), []Blob{}
	}
	payload, err := json.Marshal(footer{Blobs: b.blobs, Properties: map[string]string{"created-by": "icebergsql"}})
	if err != nil {
		return nil, 0, err
	}
	largest := len(payload)
	for _, blob := range b.blobs {
		largest = max(largest, int(blob.Length))
	}
	if err := limit.PuffinPart.Check(largest, "a part of a Puffin file", "rewrite the table into smaller data files"); err != nil {
		return nil, 0, err
	}
	file = append(append(b.data, magic...), payload...)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(payload)))
	file = append(binary.LittleEndian.AppendUint32(file, 0), magic...)
	return file, len(file) - len(b.data), nil
}

// FooterSize returns the length of the whole footer, given at least the last TrailerSize bytes of a file.
func FooterSize(tail []byte) (int, error) {
	if len(tail) < TrailerSize || !bytes.HasSuffix(tail, []byte(magic)) {
		return 0, corrupt("it does not end with the Puffin magic")
	}
	size := binary.LittleEndian.Uint32(tail[len(tail)-TrailerSize:])
	if size > MaxDecodedSize {
		return 0, corrupt("its footer claims %d bytes, above the limit of %d", size, MaxDecodedSize)
	}
	return len(magic) + int(size) + TrailerSize, nil
}

// ParseFooter lists the blobs of a file of fileSize bytes, given at least its whole footer.
func ParseFooter(tail []byte, fileSize int64) ([]Blob, error) {
	size, err := FooterSize(tail)
	if err != nil {
		return nil, err
	}
	if size > len(tail) || !bytes.HasPrefix(tail[len(tail)-size:], []byte(magic)) {
		return nil, corrupt("its footer does not begin with the Puffin magic")
	}
	payload := tail[len(tail)-size+len(magic) : len(tail)-TrailerSize]
	switch flags := binary.LittleEndian.Uint32(tail[len(tail)-8:]); flags {
	case 0:
	case flagCompressedFooter:
		if payload, err = Decompress("lz4", payload); err != nil {
			return nil, err
		}
	default:
		return nil, corrupt("its footer has the unknown flags %#x", flags)
	}
	var parsed footer
	if err := json.Unmarshal(payload, &parsed); err != nil {
		return nil, corrupt("its footer is not valid: %w", err)
	}
	end := fileSize - int64(size)
	for _, blob := range parsed.Blobs {
		if blob.Offset < int64(len(magic)) || blob.Offset > end || blob.Length < 0 || blob.Length > end-blob.Offset {
			return nil, corrupt("a blob of %d bytes at offset %d lies outside it", blob.Length, blob.Offset)
		}
	}
	return parsed.Blobs, nil
}

// Decompress returns the content of a blob that was stored with the given codec.
func Decompress(codec string, stored []byte) ([]byte, error) {
	var reader io.Reader
	switch codec {
	case "":
		return stored, nil
	case "lz4":
		reader = lz4.NewReader(bytes.NewReader(stored))
	case "zstd":
		decoder, err := zstd.NewReader(bytes.NewReader(stored), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxDecodedSize))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		reader = decoder
	default:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "the Puffin compression codec %q is not supported", codec)
	}
	content, err := io.ReadAll(io.LimitReader(reader, MaxDecodedSize+1))
	if err != nil {
		return nil, corrupt("its %s data cannot be read: %w", codec, err)
	}
	if len(content) > MaxDecodedSize {
		return nil, sqlerr.New(sqlerr.LimitExceeded, "Puffin data expands beyond the limit of %d bytes", MaxDecodedSize)
	}
	return content, nil
}

func corrupt(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "damaged Puffin file: "+format, args...)
}
