package datafile

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquetwrite"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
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
	var block avroRecords
	for i, row := range rows {
		if block.data, err = appendAvroRecord(block.data, f.config.Fields, batch.Columns, int(row)); err != nil {
			return nil, err
		}
		if block.count++; len(block.data) >= avroBlockSize || i == len(rows)-1 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			group = append(group, avroRecords{block.count, bytes.Clone(block.data)})
			block = avroRecords{data: block.data[:0]}
		}
	}
	if f.config.Sketches != nil {
		var selected vector.Batch
		selected.Gather(batch, rows)
		f.config.Sketches.Add(f.config.Fields, &selected)
	}
	return group, nil
}

func appendAvroRecord(out []byte, fields []iceberg.Field, columns []*vector.Vector, row int) (_ []byte, err error) {
	for i := range fields {
		field, null := &fields[i], columns[i].IsNull(row)
		if !field.Required && field.Type.Kind != iceberg.Unknown {
			out = avro.AppendPresent(out, !null)
		}
		if null {
			continue
		}
		if out, err = appendAvroValue(out, &field.Type, columns[i], row); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func appendAvroValue(out []byte, t *iceberg.Type, v *vector.Vector, row int) (_ []byte, err error) {
	switch t.Kind {
	case iceberg.Boolean:
		return avro.AppendBool(out, v.Bools[row]), nil
	case iceberg.Float:
		return avro.AppendFloat(out, float32(v.Floats[row])), nil
	case iceberg.Double:
		return avro.AppendDouble(out, v.Floats[row]), nil
	case iceberg.Decimal:
		unscaled := v.Int128(row)
		return avro.AppendDecimal(out, unscaled.Hi, unscaled.Lo, avro.DecimalSize(t.Precision)), nil
	case iceberg.UUID, iceberg.Fixed:
		return append(out, v.Bytes(row)...), nil
	case iceberg.String, iceberg.Binary, iceberg.Geometry, iceberg.Geography:
		return avro.AppendBytes(out, v.Bytes(row)), nil
	case iceberg.Variant:
		size, err := parquetwrite.VariantMetadataSize(v.Bytes(row))
		return avro.AppendBytes(avro.AppendBytes(out, v.Bytes(row)[:size]), v.Bytes(row)[size:]), err
	case iceberg.Struct:
		return appendAvroRecord(out, t.Fields, v.Children, row)
	case iceberg.List, iceberg.Map:
		span := v.Spans[row]
		if span.Len > 0 {
			out = avro.AppendLong(out, int64(span.Len))
		}
		for element := range span.Len {
			if out, err = appendAvroRecord(out, t.Fields, v.Children, int(span.Start+element)); err != nil {
				return nil, err
			}
		}
		return avro.AppendLong(out, 0), nil
	}
	return avro.AppendLong(out, v.Ints[row]), nil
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
