package datafile

import (
	"context"
	"io"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquetwrite"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/vector"
)

type parquetFormat struct {
	schema     *parquetwrite.Schema
	options    *parquetwrite.Options
	rules      map[int]metricsRule
	schemaJSON string
}

func newParquetFormat(c *writeConfig, p *writeProperties) (*parquetFormat, error) {
	f := &parquetFormat{rules: p.metricsRules(c.Fields, slices.Concat(c.Keys, c.table.Schema().IdentifierIDs))}
	var err error
	if f.schema, err = parquetwrite.NewSchema(c.Fields); err != nil {
		return nil, err
	}
	if f.options, err = p.parquetOptions(c); err != nil {
		return nil, err
	}
	f.schemaJSON, err = c.schemaJSON()
	return f, err
}

// schemaJSON is what a file keeps under "iceberg.schema", for people who meet it alone.
func (c *writeConfig) schemaJSON() (string, error) {
	schema := c.table.Schema()
	if len(c.Fields) != len(schema.Fields) || c.template.Content != manifest.Data {
		schema = &iceberg.Schema{Fields: c.Fields}
	}
	text, err := schema.MarshalJSON()
	return string(text), err
}

func (f *parquetFormat) encode(ctx context.Context, batch *vector.Batch, rows []int32) (encodedGroup, error) {
	options := *f.options
	options.Interrupt = ctx.Err
	return f.schema.Encode(batch, rows, &options)
}

func (f *parquetFormat) open(out io.Writer) (groupFile, error) {
	return parquetOutput{f, f.schema.NewFile(out)}, nil
}

type parquetOutput struct {
	format *parquetFormat
	file   *parquetwrite.File
}

func (o parquetOutput) append(group encodedGroup) error {
	return o.file.Append(group.(*parquetwrite.RowGroup))
}

func (o parquetOutput) size() int64 { return o.file.Size() }

func (o parquetOutput) finish(file *manifest.DataFile) error {
	summary, err := o.file.Finish("iceberg.schema", o.format.schemaJSON)
	file.RecordCount, file.SplitOffsets, file.Metrics = summary.Rows, summary.Offsets, manifestMetrics(o.format.rules, summary.Columns)
	return err
}
