package datafile

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquetwrite"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// Row groups are what scans share among threads, and pages what a lookup decodes.
	defaultGroupRows = 256 << 10
	defaultPageRows  = 8 << 10
	// largestGroup is in bytes before encoding.
	largestGroup = 64 << 20

	cleanupTimeout = time.Minute
)

// writeConfig is what a table's metadata and a caller's options say about the files to write.
type writeConfig struct {
	WriteOptions
	table *iceberg.Metadata
	types []*vector.Type
	// template has what all the files share.
	template   manifest.DataFile
	spec       *iceberg.PartitionSpec
	namePrefix string

	partitionKeys, sortKeys []TransformedColumn
	groupRows               int
	groupSize               int64
	format                  fileFormat
}

func newWriteConfig(table *iceberg.Metadata, options WriteOptions, content manifest.Content, spec *iceberg.PartitionSpec) (*writeConfig, error) {
	if table.Properties["encryption.key-id"] != "" {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "encrypted tables cannot be written")
	}
	c := &writeConfig{WriteOptions: options, table: table, spec: spec, namePrefix: uuid.NewString()}
	if c.Fields == nil {
		c.Fields = table.Schema().Fields
	}
	for _, field := range c.Fields {
		c.types = append(c.types, VectorType(field.Type))
	}
	c.Threads = max(1, c.Threads)
	c.template = manifest.DataFile{Content: content, SpecID: spec.ID, SortOrderID: c.SortOrderID}
	p := &writeProperties{table: table, deletes: content != manifest.Data}
	defaultTarget := int64(512 << 20)
	if p.deletes {
		defaultTarget = 64 << 20
	}
	c.TargetSize = cmp.Or(c.TargetSize, p.number("target-file-size-bytes", defaultTarget))
	c.groupRows = int(min(p.number("parquet.row-group-limit", defaultGroupRows), 16<<20))
	c.groupSize = min(p.number("parquet.row-group-size-bytes", largestGroup), largestGroup, c.TargetSize)
	var err error
	switch name := p.text("format.default", "parquet"); manifest.Format(strings.ToUpper(name)) {
	case manifest.Parquet:
		c.template.Format = manifest.Parquet
		c.format, err = newParquetFormat(c, p)
	case manifest.Avro:
		c.template.Format = manifest.Avro
		c.format, err = newAvroFormat(c, p)
	default:
		err = sqlerr.New(sqlerr.FeatureNotSupported, "files in the format %q cannot be written; set write.format.default to parquet or avro", name)
	}
	if err = cmp.Or(err, p.err); err != nil || content == manifest.PositionDeletes {
		return c, err
	}
	return c, c.resolveKeys()
}

func (c *writeConfig) resolveKeys() error {
	for _, field := range c.spec.Fields {
		key, err := NewTransformedColumn(c.Fields, field.SourceID, field.Transform)
		if err != nil {
			return err
		}
		c.partitionKeys = append(c.partitionKeys, key)
	}
	if c.Presorted || c.template.Content != manifest.Data {
		return nil
	}
	order := c.table.SortOrder()
	for _, field := range order.Fields {
		key, err := NewTransformedColumn(c.Fields, field.SourceID, field.Transform)
		if err != nil {
			return err
		}
		c.sortKeys = append(c.sortKeys, key)
	}
	c.template.SortOrderID = order.ID
	return nil
}

// writeProperties reads a table's write.* properties, and remembers the first that is malformed.
type writeProperties struct {
	table   *iceberg.Metadata
	deletes bool // write.delete.* comes first
	err     error
}

func (p *writeProperties) text(name, fallback string) string {
	if value, ok := p.table.Properties["write.delete."+name]; ok && p.deletes {
		return value
	}
	return cmp.Or(p.table.Properties["write."+name], fallback)
}

func (p *writeProperties) refuse(name, wanted string) {
	p.err = cmp.Or(p.err, sqlerr.New(sqlerr.InvalidParameterValue,
		"table property write.%s is %q and must be %s; change it with ALTER TABLE … SET TBLPROPERTIES", name, p.text(name, ""), wanted))
}

func (p *writeProperties) number(name string, fallback int64) int64 {
	text := p.text(name, "")
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < 1 {
		p.refuse(name, "a positive integer")
		return fallback
	}
	return n
}

func (p *writeProperties) size(name string, fallback int64) int {
	return int(min(p.number(name, fallback), 256<<20))
}

func (p *writeProperties) parquetOptions(c *writeConfig) (*parquetwrite.Options, error) {
	level, _ := strconv.Atoi(p.text("parquet.compression-level", "")) // anything else is the codec's default
	codec, err := parquetwrite.NewCodec(p.text("parquet.compression-codec", "zstd"), level)
	options := &parquetwrite.Options{
		Codec:          codec,
		PageRows:       p.size("parquet.page-row-limit", defaultPageRows),
		PageSize:       p.size("parquet.page-size-bytes", 1<<20),
		DictionarySize: p.size("parquet.dict-size-bytes", 2<<20),
		BloomSize:      p.size("parquet.bloom-filter-max-bytes", 1<<20),
		Blooms:         map[int]float64{},
		// Spark's vectorised reader learnt deltas in the same release of Iceberg as format version 3.
		Deltas: p.table.BoolProperty("icebergsql.parquet.delta-encoding", p.table.FormatVersion >= 3),
	}
	if c.Sketches != nil {
		options.Observe = c.Sketches.observe
	}
	for _, id := range c.Keys {
		if field := p.table.Schema().Field(id); field != nil && VectorType(field.Type).Layout() == vector.BytesLayout {
			p.addBloom(options, id, true)
		}
	}
	const enabled = "write.parquet.bloom-filter-enabled.column."
	for key := range p.table.Properties {
		if name, ok := strings.CutPrefix(key, enabled); ok {
			if field := fieldNamed(p.table.Schema(), name); field != nil {
				p.addBloom(options, field.ID, false)
			}
		}
	}
	return options, err
}

// fieldNamed finds the column that a property names, whose dots may or may not be separators.
func fieldNamed(schema *iceberg.Schema, name string) *iceberg.Field {
	field, err := schema.Find(name)
	if err != nil {
		field, _ = schema.Find(strings.Split(name, ".")...)
	}
	return field
}

func (p *writeProperties) addBloom(options *parquetwrite.Options, id int, byDefault bool) {
	name := p.table.Schema().Name(id)
	if !p.table.BoolProperty("write.parquet.bloom-filter-enabled.column."+name, byDefault) {
		return
	}
	property := "parquet.bloom-filter-fpp.column." + name
	rate, err := strconv.ParseFloat(p.text(property, "0.01"), 64)
	if err != nil || math.IsNaN(rate) || rate <= 0 || rate >= 1 {
		p.refuse(property, "between 0 and 1")
		return
	}
	options.Blooms[id] = rate
}

func (c *writeConfig) sorts() bool { return len(c.sortKeys) > 0 }
