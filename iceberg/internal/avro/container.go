package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	magic     = "Obj\x01"
	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
)

// A table's files repeat a few schemas, and parsing one costs more than decoding a small file.
var (
	parsedSchemas, _  = lru.New[string, *Schema](64)
	checkedSchemas, _ = lru.New[string, struct{}](64)
)

const maxRememberedSchema = 64 << 10

// Reader reads a container file. A file cut off between two blocks reads
// cleanly, so the caller must check the number of records.
type Reader struct {
	Schema *Schema
	// Metadata is the header's key-value pairs.
	Metadata map[string][]byte

	in         *bufio.Reader
	codec      Codec
	sync       marker
	compressed bytes.Buffer
}

// NewReader reads a file's header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReader(in), Metadata: map[string][]byte{}}
	if err := r.readHeader(); err != nil {
		return nil, cutShort(err)
	}
	r.codec = Codec(r.Metadata[codecKey])
	text := string(r.Metadata[schemaKey])
	var known bool
	if r.Schema, known = parsedSchemas.Get(text); !known {
		var err error
		if r.Schema, err = ParseSchema(r.Metadata[schemaKey]); err != nil {
			return nil, err
		}
		if len(text) <= maxRememberedSchema {
			parsedSchemas.Add(text, r.Schema)
		}
	}
	return r, nil
}

func (r *Reader) readHeader() error {
	start := make([]byte, len(magic))
	if _, err := io.ReadFull(r.in, start); err != nil {
		return err
	}
	if string(start) != magic {
		return errors.New("it is not an Avro file")
	}
	size := 0
	for {
		count, err := binary.ReadVarint(r.in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(r.in)
		}
		if err != nil {
			return err
		}
		if count == 0 {
			break
		}
		for range count {
			var key, value bytes.Buffer
			if err := r.readSized(&key); err != nil {
				return err
			}
			if err := r.readSized(&value); err != nil {
				return err
			}
			if size += key.Len() + value.Len() + bytes.MinRead; size > maxBlockSize {
				return errTooLarge
			}
			r.Metadata[key.String()] = value.Bytes()
		}
	}
	if _, err := io.ReadFull(r.in, r.sync[:]); err != nil {
		return err
	}
	if r.sync.is(streamedFile) && r.sync != r.sync.sealed(headerParts(r.Metadata)) {
		return errChecksum
	}
	return nil
}

// readSized reads a length and that many bytes. The buffer grows only as they arrive.
func (r *Reader) readSized(into *bytes.Buffer) error {
	size, err := binary.ReadVarint(r.in)
	if err != nil {
		return err
	}
	if size < 0 || size > maxBlockSize {
		return errTooLarge
	}
	into.Reset()
	into.Grow(int(min(size, 1<<20)) + bytes.MinRead)
	_, err = io.CopyN(into, r.in, size)
	return err
}

// Next returns the number of records in the next block and their bytes, for
// which it reuses the space of buffer. After the last block it returns io.EOF.
func (r *Reader) Next(buffer []byte) (count int, data []byte, err error) {
	if _, err := r.in.Peek(1); err != nil {
		return 0, nil, err
	}
	records, err := binary.ReadVarint(r.in)
	if err == nil {
		err = r.readSized(&r.compressed)
	}
	var end marker
	if err == nil {
		_, err = io.ReadFull(r.in, end[:])
	}
	if err != nil {
		return 0, nil, cutShort(err)
	}
	if end != r.sync || records < 0 || records > 1<<31-1 {
		return 0, nil, errors.New("an Avro block is malformed")
	}
	if hasTrailers(r.sync, r.codec) && !trailerMatches(r.compressed.Bytes()) {
		return 0, nil, errChecksum
	}
	if data, err = r.codec.decompress(buffer, r.compressed.Bytes()); err != nil {
		return 0, nil, cutShort(err)
	}
	return int(records), data, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the Avro file is cut short")
	}
	return err
}
