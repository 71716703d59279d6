package avro

import (
	"bytes"
	"io"

	hamba "github.com/hamba/avro/v2"

	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
)

// Writer writes a container file. It buffers nothing, so it needs no closing.
type Writer struct {
	out        Encoder
	codec      Codec
	sync       marker
	compressed []byte
}

// NewWriter writes the header of a file with a schema, as from SchemaFor, and other metadata. The
// header has a checksum, and so has each block that is compressed.
func NewWriter(out io.Writer, schema []byte, codec Codec, metadata map[string]string) (*Writer, error) {
	return newWriter(out, streamedFile, schema, codec, metadata)
}

func newWriter(out io.Writer, kind string, schema []byte, codec Codec, metadata map[string]string) (*Writer, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	header := map[string][]byte{schemaKey: schema, codecKey: []byte(codec)}
	size := len(schema)
	for key, value := range metadata {
		header[key] = []byte(value)
		size += len(value)
	}
	// The reader charges each entry a buffer besides its bytes.
	if err := limit.Limit(maxBlockSize).Check(size+len(header)*2*bytes.MinRead, "an Avro header", "shorten the columns' comments"); err != nil {
		return nil, err
	}
	w := &Writer{out: Encoder{hamba.NewWriter(out, size+512)}, codec: codec, sync: newMarker(kind)}
	if kind == streamedFile {
		w.sync = w.sync.sealed(headerParts(header))
	}
	w.out.WriteRaw([]byte(magic))
	w.out.WriteLong(int64(len(header)))
	for key, value := range header {
		w.out.WriteString(key)
		w.out.WriteBytes(value)
	}
	w.out.WriteLong(0)
	w.out.WriteRaw(w.sync[:])
	return w, w.out.Flush()
}

func checkSchema(schema []byte) error {
	text := string(schema)
	if checkedSchemas.Contains(text) {
		return nil
	}
	_, err := parseForWriting(schema)
	if err == nil && len(text) <= maxRememberedSchema {
		checkedSchemas.Add(text, struct{}{})
	}
	return err
}

// WriteBlock writes count encoded records. It does not keep data.
func (w *Writer) WriteBlock(count int, data []byte) (err error) {
	if count == 0 {
		return nil
	}
	if err := limit.Limit(maxBlockSize).Check(len(data), "an Avro block", "store smaller values"); err != nil {
		return err
	}
	if w.compressed, err = w.codec.compress(w.compressed, data); err != nil {
		return err
	}
	if hasTrailers(w.sync, w.codec) {
		w.compressed = appendTrailer(w.compressed)
	}
	w.out.WriteLong(int64(count))
	w.out.WriteBytes(w.compressed)
	w.out.WriteRaw(w.sync[:])
	return w.out.Flush()
}

// Buffer makes a container file in memory, with one checksum of all its bytes.
type Buffer struct {
	blocks *Writer
	file   bytes.Buffer
}

// NewBuffer starts a file as NewWriter does.
func NewBuffer(schema []byte, codec Codec, metadata map[string]string) (b *Buffer, err error) {
	b = new(Buffer)
	b.blocks, err = newWriter(&b.file, wholeFile, schema, codec, metadata)
	return b, err
}

// WriteBlock moves the count records that an encoder holds to the file.
func (b *Buffer) WriteBlock(count int, records Encoder) error {
	if records.Error != nil {
		return records.Error
	}
	defer records.Clear()
	return b.blocks.WriteBlock(count, records.Buffer())
}

// Finish returns the file. The buffer cannot be used again.
func (b *Buffer) Finish() []byte {
	file, draft := b.file.Bytes(), b.blocks.sync
	final := draft.sealed(bytes.SplitSeq(file, draft[:]))
	for rest := file; len(rest) > 0; rest = rest[len(final):] {
		rest = rest[bytes.Index(rest, draft[:]):]
		copy(rest, final[:])
	}
	return file
}
