package avro

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	hamba "github.com/hamba/avro/v2"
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
	sync       []byte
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
	r.sync = make([]byte, 16)
	_, err := io.ReadFull(r.in, r.sync)
	return err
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
	var marker [16]byte
	if err == nil {
		_, err = io.ReadFull(r.in, marker[:])
	}
	if err != nil {
		return 0, nil, cutShort(err)
	}
	if !bytes.Equal(marker[:], r.sync) || records < 0 || records > 1<<31-1 {
		return 0, nil, errors.New("an Avro block is malformed")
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

// Writer writes a container file. It buffers nothing, so it needs no closing.
type Writer struct {
	out               io.Writer
	codec             Codec
	sync              [16]byte
	compressed, frame []byte
}

// NewWriter writes the header of a file with a schema, as from SchemaFor, and other metadata.
func NewWriter(out io.Writer, schema []byte, codec Codec, metadata map[string]string) (*Writer, error) {
	if text := string(schema); !checkedSchemas.Contains(text) {
		// The shared cache would resolve names from other files' schemas.
		if _, err := hamba.ParseWithCache(text, "", &hamba.SchemaCache{}); err != nil {
			return nil, fmt.Errorf("invalid Avro schema: %w", err)
		}
		if len(text) <= maxRememberedSchema {
			checkedSchemas.Add(text, struct{}{})
		}
	}
	w := &Writer{out: out, codec: codec}
	rand.Read(w.sync[:])
	header := hamba.NewWriter(out, len(schema)+1024)
	_, _ = header.Write([]byte(magic)) // Writes only buffer, and Flush reports any failure.
	header.WriteLong(int64(len(metadata) + 2))
	header.WriteString(schemaKey)
	header.WriteBytes(schema)
	header.WriteString(codecKey)
	header.WriteString(string(codec))
	for key, value := range metadata {
		header.WriteString(key)
		header.WriteString(value)
	}
	header.WriteLong(0)
	_, _ = header.Write(w.sync[:])
	return w, header.Flush()
}

// WriteBlock writes count encoded records. It does not keep data.
func (w *Writer) WriteBlock(count int, data []byte) (err error) {
	if count == 0 {
		return nil
	}
	if len(data) > maxBlockSize {
		return errTooLarge
	}
	if w.compressed, err = w.codec.compress(w.compressed, data); err != nil {
		return err
	}
	w.frame = append(AppendBytes(AppendLong(w.frame[:0], int64(count)), w.compressed), w.sync[:]...)
	_, err = w.out.Write(w.frame)
	return err
}
