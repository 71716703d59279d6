package datafile

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/variant"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const avroBlockSize = 256 << 10

var avroCodecs = map[string]avro.Codec{
	"uncompressed": avro.Uncompressed, "gzip": avro.Deflate, "snappy": avro.Snappy, "zstd": avro.Zstandard,
}

// avroFormat writes files that, as Java's do, have a record count and no column metrics.
type avroFormat struct {
	config     *writeConfig
	codec      avro.Codec
	schemaJSON string
}

func newAvroFormat(c *writeConfig, p *writeProperties) (f *avroFormat, err error) {
	const property = "avro.compression-codec"
	f = &avroFormat{config: c, codec: avroCodecs[strings.ToLower(p.text(property, "gzip"))]}
	if f.codec == "" {
		p.refuse(property, "gzip, zstd, snappy or uncompressed")
	}
	f.schemaJSON, err = c.schemaJSON()
	return f, err
}

type avroRecords struct {
	count int
	data  []byte
}

// avroGroup is blocks that are not yet compressed.
type avroGroup []avroRecords

// Size is zero, because it is not known: a file rolls over once it has passed its target.
func (avroGroup) Size() int64 { return 0 }

func (f *avroFormat) encode(ctx context.Context, batch *vector.Batch, rows []int32) (_ encodedGroup, err error) {
	if rows == nil {
		rows = vector.Identity(batch.Len)
	}
	var group avroGroup
	block, count := avro.NewEncoder(4<<10), 0
	for i, row := range rows {
		if err := writeAvroRecord(block, f.config.Fields, batch.Columns, int(row)); err != nil {
			return nil, err
		}
		count++
		if block.Buffered() >= avroBlockSize || i == len(rows)-1 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			group = append(group, avroRecords{count, bytes.Clone(block.Buffer())})
			block.Clear()
			count = 0
		}
	}
	if f.config.Sketches != nil {
		var selected vector.Batch
		selected.Gather(batch, rows)
		f.config.Sketches.Add(f.config.Fields, &selected)
	}
	return group, nil
}

func writeAvroRecord(out avro.Encoder, fields []iceberg.Field, columns []*vector.Vector, row int) error {
	for i := range fields {
		field, null := &fields[i], columns[i].IsNull(row)
		if !field.Required && field.Type.Kind != iceberg.Unknown {
			out.WritePresent(!null)
		}
		if null {
			continue
		}
		if err := writeAvroValue(out, &field.Type, columns[i], row); err != nil {
			return err
		}
	}
	return nil
}

func writeAvroValue(out avro.Encoder, t *iceberg.Type, v *vector.Vector, row int) error {
	switch t.Kind {
	case iceberg.Boolean:
		out.WriteBool(v.Bools[row])
	case iceberg.Float:
		out.WriteFloat(float32(v.Floats[row]))
	case iceberg.Double:
		out.WriteDouble(v.Floats[row])
	case iceberg.Decimal:
		unscaled := v.Int128(row)
		out.WriteDecimal(unscaled.Hi, unscaled.Lo, avro.DecimalSize(t.Precision))
	case iceberg.UUID, iceberg.Fixed:
		out.WriteRaw(v.Bytes(row))
	case iceberg.String, iceberg.Binary, iceberg.Geometry, iceberg.Geography:
		out.WriteBytes(v.Bytes(row))
	case iceberg.Variant:
		size, err := variant.MetadataSize(v.Bytes(row))
		if err != nil {
			return err
		}
		out.WriteBytes(v.Bytes(row)[:size])
		out.WriteBytes(v.Bytes(row)[size:])
	case iceberg.Struct:
		return writeAvroRecord(out, t.Fields, v.Children, row)
	case iceberg.List, iceberg.Map:
		return writeAvroElements(out, t, v, v.Spans[row])
	default:
		out.WriteLong(v.Ints[row])
	}
	return nil
}

func writeAvroElements(out avro.Encoder, t *iceberg.Type, v *vector.Vector, span vector.Span) error {
	if span.Len > 0 {
		out.WriteLong(int64(span.Len))
	}
	for element := range span.Len {
		if err := writeAvroRecord(out, t.Fields, v.Children, int(span.Start+element)); err != nil {
			return err
		}
	}
	out.WriteLong(0)
	return nil
}

func (f *avroFormat) open(out io.Writer) (_ groupFile, err error) {
	o := &avroOutput{out: out}
	o.blocks, err = avro.NewWriter(o, avro.SchemaFor("table", f.config.Fields), f.codec, map[string]string{"iceberg.schema": f.schemaJSON})
	return o, err
}

type avroOutput struct {
	out           io.Writer
	blocks        *avro.Writer
	written, rows int64
}

func (o *avroOutput) Write(data []byte) (int, error) {
	o.written += int64(len(data))
	return o.out.Write(data)
}

func (o *avroOutput) append(group encodedGroup) error {
	for _, block := range group.(avroGroup) {
		o.rows += int64(block.count)
		if err := o.blocks.WriteBlock(block.count, block.data); err != nil {
			return err
		}
	}
	return nil
}

func (o *avroOutput) size() int64 { return o.written }

func (o *avroOutput) finish(file *manifest.DataFile) error {
	file.RecordCount = o.rows
	return nil
}
