// Package parquetwrite encodes vectors as Parquet, with Iceberg's types and field ids.
//
// A row group is encoded from whole columns, apart from any file, so that several can be encoded at
// once and each column's encoding is chosen with all its values in sight. Pages are version 1, carry
// checksums and are listed in page indexes.
package parquetwrite

import (
	"io"
	"math"

	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Options say how row groups are encoded.
type Options struct {
	Codec Codec
	// PageRows and PageSize, in bytes before compression, limit a page. Both must be positive.
	PageRows, PageSize int
	// DictionarySize limits a dictionary page. Zero turns dictionaries off.
	DictionarySize int
	// Deltas packs the differences between integers that get no dictionary, which is smaller and faster
	// than compressing them. Not every reader understands that.
	Deltas bool
	// Blooms has the rate of false positives of each field that gets a bloom filter of at most BloomSize bytes.
	Blooms    map[int]float64
	BloomSize int
	// Observe, unless nil, is shown each distinct non-null value of a chunk at least once.
	Observe func(fieldID int, values *vector.Vector)
	// Interrupt, unless nil, is asked before each page whether to give up.
	Interrupt func() error
}

// Metrics describe one leaf column.
type Metrics struct {
	FieldID int // iceberg.None for the parts of a variant
	Size    int64
	// Values includes Nulls and NaNs.
	Values, Nulls, NaNs int64
	// Min and Max are exact, and nil when there is no value but NaN.
	Min, Max *vector.Value
}

// Add merges the metrics of more rows.
func (m *Metrics) Add(more Metrics) {
	m.FieldID, m.Size, m.Values, m.Nulls, m.NaNs = more.FieldID, m.Size+more.Size, m.Values+more.Values, m.Nulls+more.Nulls, m.NaNs+more.NaNs
	if more.Min == nil {
		return
	}
	if m.Min == nil || precedes(more.Min, m.Min) {
		m.Min = more.Min
	}
	if m.Max == nil || precedes(m.Max, more.Max) {
		m.Max = more.Max
	}
}

func precedes(a, b *vector.Value) bool {
	order := a.Compare(*b)
	return order < 0 || order == 0 && math.Signbit(a.Float) && !math.Signbit(b.Float)
}

// RowGroup is encoded rows that are not yet in a file.
type RowGroup struct {
	rows   int
	codec  int
	chunks []*chunk
}

// Size returns the bytes of its pages.
func (g *RowGroup) Size() (size int64) {
	for _, c := range g.chunks {
		size += int64(c.size)
	}
	return size
}

// Encode makes a row group of the given rows of a batch of flat vectors, or of all when rows is nil.
// There must be at least one, and no required field may be null.
func (s *Schema) Encode(batch *vector.Batch, rows []int32, options *Options) (*RowGroup, error) {
	e := encoders.Get().(*encoder)
	defer e.release()
	group := &RowGroup{rows: batch.Len, codec: options.Codec.id, chunks: make([]*chunk, len(s.leaves))}
	if rows != nil {
		group.rows = len(rows)
	}
	for _, column := range s.columns {
		v := batch.Columns[column.position]
		if rows != nil {
			e.selected.Gather(v, rows)
			v = &e.selected
		}
		err := e.shred(column, v, levels{count: group.rows}, func(leaf *node, values *vector.Vector, in levels) (err error) {
			group.chunks[leaf.leaf], err = e.encodeChunk(leaf, values, in, options)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return group, nil
}

// release returns e to the pool without the data that its vectors borrow.
func (e *encoder) release() {
	e.selected.Reset(vector.NullType)
	e.dense.Reset(vector.NullType)
	e.distinct.Reset(vector.NullType)
	encoders.Put(e)
}

const magic = "PAR1"

// File strings row groups together.
type File struct {
	schema  *Schema
	out     io.Writer
	groups  []*RowGroup
	columns []Metrics
	// pending gathers small writes, so that a small file is a single one.
	pending []byte
	written int64
}

// NewFile starts a file.
func (s *Schema) NewFile(out io.Writer) *File {
	return &File{schema: s, out: out, columns: make([]Metrics, len(s.leaves)), pending: []byte(magic)}
}

// Size returns the length of the file so far.
func (f *File) Size() int64 { return f.written + int64(len(f.pending)) }

// Append adds a row group of the file's schema, which cannot be used again.
func (f *File) Append(group *RowGroup) error {
	f.groups = append(f.groups, group)
	for i, c := range group.chunks {
		f.columns[i].Add(c.metrics)
		c.metrics.Min, c.metrics.Max = nil, nil // they may be very long, and the footer has its own
		c.offset = f.Size()
		if err := f.write(c.data); err != nil {
			return err
		}
		c.data = nil
	}
	for _, c := range group.chunks {
		c.bloomAt = extent{f.Size(), len(c.bloom)}
		if err := f.write(c.bloom); err != nil {
			return err
		}
		c.bloom = nil
	}
	return nil
}

func (f *File) write(data []byte) error {
	const gathered = 64 << 10
	if len(f.pending)+len(data) <= gathered {
		f.pending = append(f.pending, data...)
		return nil
	}
	if err := f.flush(); err != nil {
		return err
	}
	f.written += int64(len(data))
	_, err := f.out.Write(data)
	return err
}

func (f *File) flush() error {
	_, err := f.out.Write(f.pending)
	f.written, f.pending = f.Size(), f.pending[:0]
	return err
}

// Summary describes a finished file.
type Summary struct {
	Rows    int64
	Offsets []int64 // of its row groups
	Columns []Metrics
}

// Finish writes the page indexes and the footer, with the given keys and values in turn.
func (f *File) Finish(keyValues ...string) (Summary, error) {
	summary := Summary{Columns: f.columns}
	for _, group := range f.groups {
		summary.Rows += int64(group.rows)
		summary.Offsets = append(summary.Offsets, group.chunks[0].offset)
	}
	f.appendIndexes()
	start := f.Size()
	f.appendFooter(summary.Rows, keyValues)
	if err := limit.ParquetFooter.Check(int(f.Size()-start), "a Parquet footer", "raise write.parquet.row-group-size-bytes"); err != nil {
		return Summary{}, err
	}
	return summary, f.flush()
}
