package avro

import (
	"encoding/binary"
	"fmt"

	hamba "github.com/hamba/avro/v2"

	"github.com/icebergsql/icebergsql/iceberg"
)

// Not every reader understands an array that states its size in bytes.
var encoding = hamba.Config{DisableBlockSizeHeader: true}.Freeze()

// Encoder gathers the records of a block in its Buffer. A failure is left in its Error.
type Encoder struct {
	*hamba.Writer
}

// NewEncoder returns an encoder with room for size bytes.
func NewEncoder(size int) Encoder {
	return Encoder{hamba.NewWriter(nil, size, hamba.WithWriterConfig(encoding))}
}

// Clear empties the buffer.
func (e Encoder) Clear() { e.Reset(nil) }

// WriteRaw writes a fixed, or something that is already encoded.
func (e Encoder) WriteRaw(b []byte) { _, _ = e.Write(b) } // It only appends to the buffer.

// WritePresent writes the branch of an optional value, which must follow if it is present.
func (e Encoder) WritePresent(present bool) {
	if present {
		e.WriteInt(1)
	} else {
		e.WriteInt(0)
	}
}

// WriteDecimal writes a 128-bit unscaled value as a fixed of DecimalSize bytes.
func (e Encoder) WriteDecimal(high int64, low uint64, size int) {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(high))
	binary.BigEndian.PutUint64(b[8:], low)
	e.WriteRaw(b[16-size:])
}

// Layout is a record, or some consecutive fields of one.
type Layout struct {
	schema hamba.Schema
}

// LayoutOf returns the layout of fields that SchemaFor accepts. The library keeps an encoder for
// each layout for ever, so they must be constants of the program.
func LayoutOf(fields []iceberg.Field) (Layout, error) {
	schema, err := parseForWriting(SchemaFor("layout", fields))
	return Layout{schema}, err
}

// WriteFields writes a layout's fields from those of a struct that have their names as avro tags.
// An optional field is a pointer or a slice, and is null if that is nil.
func (e Encoder) WriteFields(layout Layout, structPointer any) {
	e.WriteVal(layout.schema, structPointer)
}

func parseForWriting(schema []byte) (hamba.Schema, error) {
	// The shared cache would resolve names from other files' schemas.
	parsed, err := hamba.ParseBytesWithCache(schema, "", &hamba.SchemaCache{})
	if err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	return parsed, nil
}
