package datafile

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// avroDecoder appends one value to a flat vector, or makes the decoder fail.
type avroDecoder func(d *avro.Decoder, out *vector.Vector)

// avroRecord decodes some fields of a record, each into its own vector.
type avroRecord struct {
	schema  *avro.Schema
	targets [][]avroTarget // by stored field
}

type avroTarget struct {
	position int
	decode   avroDecoder
}

func newAvroRecord(schema *avro.Schema) avroRecord {
	return avroRecord{schema: schema, targets: make([][]avroTarget, len(schema.Fields))}
}

func (r avroRecord) decode(d *avro.Decoder, out []*vector.Vector) {
	for i, targets := range r.targets {
		if len(targets) == 0 {
			d.Skip(r.schema.Fields[i].Schema)
			continue
		}
		for _, target := range targets[1:] {
			again := *d
			target.decode(&again, out[target.position])
			if err := again.Err(); err != nil {
				d.Fail(err)
			}
		}
		targets[0].decode(d, out[targets[0].position])
	}
}

// avroPlan decodes the top-level fields that a scanner's columns are, or lie in.
type avroPlan struct {
	avroRecord
	roots []*iceberg.Field
}

// meteredInput reads a file in sequence.
type meteredInput struct {
	io.Reader
	file *File
}

func (m meteredInput) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.file.bytesRead.Add(int64(n))
	return n, err
}

func (f *File) newAvroReader(ctx context.Context, bufferSize int64) (*avro.Reader, error) {
	input := meteredInput{f.input.Reader(ctx), f}
	return avro.NewReader(bufio.NewReaderSize(input, int(min(bufferSize, f.input.Size()))))
}

func (f *File) openAvro(ctx context.Context) error {
	if f.Remote() { // learns the real size
		if _, err := f.input.Tail(ctx, 1); err != nil {
			return err
		}
	}
	header, err := f.newAvroReader(ctx, 16<<10)
	if err != nil {
		return err
	}
	schema := header.Schema
	if schema.Type != avro.Record {
		return sqlerr.New(sqlerr.DataCorrupted, "its rows are not records")
	}
	names, err := f.nameMapping(slices.ContainsFunc(schema.Fields, func(field avro.Field) bool { return field.ID != avro.NoID }))
	if err != nil {
		return err
	}
	compiler := avroCompiler{file: f}
	top, plan := compiler.finder(schema, names), &avroPlan{avroRecord: newAvroRecord(schema)}
	f.avro = plan
	return f.bind(func(column Column, b *binding) (bool, error) {
		at, mapping := top.find(column[0].ID)
		if at < 0 {
			return false, nil
		}
		for _, target := range plan.targets[at] {
			if b.root = target.position; plan.roots[b.root] == column[0] {
				return true, nil
			}
		}
		decode, err := compiler.compile(schema.Fields[at].Schema, column[0], mapping)
		b.root, plan.roots = len(plan.roots), append(plan.roots, column[0])
		plan.targets[at] = append(plan.targets[at], avroTarget{b.root, decode})
		return true, err
	})
}

// avroRows is a cursor's place in an Avro file, and the rows of its window.
type avroRows struct {
	reader  *avro.Reader
	block   []byte
	decoder *avro.Decoder
	left    int // records in the block
	row     int64
	roots   []*vector.Vector
}

func (r *avroRows) column(root int, column Column) *vector.Vector {
	values := r.roots[root]
	for i, field := range column[1:] { // the fields of a null struct are null
		values = values.Children[positionOf(column[i].Type, field.ID)]
	}
	return values
}

// more moves to a block that has a record left, and reports whether there is one.
func (r *avroRows) more() (bool, error) {
	for r.left == 0 {
		if r.decoder != nil && len(r.decoder.Rest()) > 0 {
			return false, sqlerr.New(sqlerr.DataCorrupted, "a block is longer than its records")
		}
		var err error
		if r.left, r.block, err = r.reader.Next(r.block); errors.Is(err, io.EOF) && sqlerr.CodeOf(err) == "" {
			return false, nil
		} else if err != nil {
			return false, err
		}
		r.decoder = avro.NewDecoder(r.block)
	}
	return true, nil
}

// readAvro decodes the window, and ends it early if its records are large.
func (c *Cursor) readAvro() error {
	plan, end := c.file.avro, c.from+int64(c.size)
	if c.avro == nil {
		reader, err := c.file.newAvroReader(c.piece.ctx, 4<<20)
		if err != nil {
			return err
		}
		c.avro = &avroRows{reader: reader}
		for _, root := range plan.roots {
			c.avro.roots = append(c.avro.roots, vector.New(VectorType(root.Type)))
		}
	}
	r := c.avro
	for _, root := range r.roots {
		root.Reset(root.Type)
	}
	for decoded := 0; r.row < end; r.row, r.left = r.row+1, r.left-1 {
		if more, err := r.more(); err != nil {
			return err
		} else if !more {
			return c.file.wrongRowCount(r.row)
		}
		if r.row < c.from {
			r.decoder.Skip(plan.schema)
		} else {
			before := len(r.decoder.Rest())
			plan.decode(r.decoder, r.roots)
			decoded += before - len(r.decoder.Rest())
		}
		if decoded > batchBytes {
			end = r.row + 1
			c.size = int(end - c.from)
		}
		if err := r.decoder.Err(); err != nil {
			return err
		}
	}
	if end < c.file.task.RecordCount {
		return nil
	}
	more, err := r.more()
	if more {
		return sqlerr.New(sqlerr.DataCorrupted, "it holds more than the %d rows that its manifest says", end)
	}
	return err
}

// avroCompiler matches a table's types with one file's schema.
type avroCompiler struct {
	file *File
}

func (c avroCompiler) finder(record *avro.Schema, mapping iceberg.NameMapping) fieldFinder {
	stored := make([]storedField, len(record.Fields))
	for i, field := range record.Fields {
		stored[i] = storedField{field.Name, field.ID}
	}
	return c.file.newFieldFinder(stored, nil, mapping, false)
}

func (c avroCompiler) compile(stored *avro.Schema, field *iceberg.Field, mapping iceberg.NameMapping) (avroDecoder, error) {
	value := stored.NonNull()
	if value.Type == avro.Null || field.Type.Kind == iceberg.Unknown {
		return func(d *avro.Decoder, out *vector.Vector) {
			d.Skip(stored)
			out.AppendNull()
		}, nil
	}
	var decode avroDecoder
	var err error
	switch kind := field.Type.Kind; {
	case kind == iceberg.Struct && value.Type == avro.Record:
		decode, err = c.compileStruct(value, &field.Type, mapping)
	case kind == iceberg.List && value.Type == avro.Array, kind == iceberg.Map && (value.Type == avro.Map ||
		value.Type == avro.Array && len(value.Items.Fields) == 2):
		decode, err = c.compileCollection(value, &field.Type, mapping)
	default:
		if decode = avroPrimitive(value, field.Type); decode == nil {
			err = sqlerr.New(sqlerr.TypeMismatch, "column %s is stored as %s, which cannot be read as %s", field.Name, value.Type, field.Type)
		}
	}
	return func(d *avro.Decoder, out *vector.Vector) {
		if d.Branch(stored) != value {
			out.AppendNull()
			return
		}
		if out.HasNulls() {
			out.Nulls = append(out.Nulls, false)
		}
		out.Len++
		decode(d, out)
	}, err
}

func (c avroCompiler) compileStruct(stored *avro.Schema, t *iceberg.Type, mapping iceberg.NameMapping) (avroDecoder, error) {
	finder, record := c.finder(stored, mapping), newAvroRecord(stored)
	absent := map[int]vector.Value{}
	for i := range t.Fields {
		var err error
		if at, inner := finder.find(t.Fields[i].ID); at < 0 {
			absent[i], err = c.file.absentValue(Column{&t.Fields[i]})
		} else {
			var decode avroDecoder
			decode, err = c.compile(stored.Fields[at].Schema, &t.Fields[i], inner)
			record.targets[at] = append(record.targets[at], avroTarget{i, decode})
		}
		if err != nil {
			return nil, err
		}
	}
	return func(d *avro.Decoder, out *vector.Vector) {
		record.decode(d, out.Children)
		for i, value := range absent {
			out.Children[i].AppendValue(value)
		}
	}, nil
}

func (c avroCompiler) compileCollection(stored *avro.Schema, t *iceberg.Type, mapping iceberg.NameMapping) (avroDecoder, error) {
	schemas := []*avro.Schema{stored.Items}
	if stored.Type == avro.Map {
		schemas = []*avro.Schema{{Type: avro.String}, stored.Items}
	} else if t.Kind == iceberg.Map {
		schemas = []*avro.Schema{stored.Items.Fields[0].Schema, stored.Items.Fields[1].Schema}
	}
	parts := make([]avroDecoder, len(schemas))
	for i, name := range partNames[t.Kind] {
		var err error
		if parts[i], err = c.compile(schemas[i], &t.Fields[i], fieldsOf(mapping.Find(name))); err != nil {
			return nil, err
		}
	}
	return func(d *avro.Decoder, out *vector.Vector) {
		start := out.Children[0].Len
		for n := d.Count(); n > 0; n = d.Count() {
			for ; n > 0 && d.Err() == nil; n-- {
				for i, decode := range parts {
					decode(d, out.Children[i])
				}
			}
		}
		out.Spans = append(out.Spans, vector.Span{Start: uint32(start), Len: uint32(out.Children[0].Len - start)})
	}, nil
}

var errAvroRange = sqlerr.New(sqlerr.NumericOutOfRange, "it holds a value outside the range of its column's type")

// avroPrimitive returns nil if the stored type cannot be read as t.
func avroPrimitive(stored *avro.Schema, t iceberg.Type) avroDecoder {
	bytesOf := (*avro.Decoder).Bytes
	switch stored.Type {
	case avro.Boolean:
		if t.Kind == iceberg.Boolean {
			return func(d *avro.Decoder, out *vector.Vector) { out.Bools = append(out.Bools, d.Bool()) }
		}
		return nil
	case avro.Int, avro.Long:
		return avroInteger(stored, t.Kind)
	case avro.Float:
		if t.Kind.IsFloating() {
			return func(d *avro.Decoder, out *vector.Vector) { out.Floats = append(out.Floats, float64(d.Float())) }
		}
		return nil
	case avro.Double:
		if t.Kind == iceberg.Double {
			return func(d *avro.Decoder, out *vector.Vector) { out.Floats = append(out.Floats, d.Double()) }
		}
		return nil
	case avro.Record:
		return avroVariant(stored, t.Kind)
	case avro.Fixed:
		bytesOf = func(d *avro.Decoder) []byte { return d.Fixed(stored.Size) }
	case avro.Enum:
		bytesOf = func(d *avro.Decoder) []byte {
			if i := d.Long(); i >= 0 && i < int64(len(stored.Symbols)) {
				return []byte(stored.Symbols[i])
			}
			d.Fail(errAvroRange)
			return nil
		}
	case avro.Bytes, avro.String:
	default:
		return nil
	}
	return avroBytes(stored, t, bytesOf)
}

func appendBytes(out *vector.Vector, parts ...[]byte) {
	start := len(out.Data)
	for _, part := range parts {
		out.Data = append(out.Data, part...)
	}
	out.Spans = append(out.Spans, vector.Span{Start: uint32(start), Len: uint32(len(out.Data) - start)})
}

func avroBytes(stored *avro.Schema, t iceberg.Type, bytesOf func(*avro.Decoder) []byte) avroDecoder {
	switch t.Kind {
	case iceberg.Decimal:
		if stored.Scale != t.Scale {
			return nil
		}
		return func(d *avro.Decoder, out *vector.Vector) {
			unscaled, fits := vector.Int128FromBytes(bytesOf(d))
			if !fits {
				d.Fail(errAvroRange)
			}
			if out.Ints = append(out.Ints, 0); out.IsWide() {
				out.Widen()
			}
			out.SetInt128(len(out.Ints)-1, unscaled)
		}
	case iceberg.String, iceberg.Binary, iceberg.Geometry, iceberg.Geography, iceberg.Fixed, iceberg.UUID:
		return func(d *avro.Decoder, out *vector.Vector) {
			value := bytesOf(d)
			if t.Kind == iceberg.UUID && stored.Type == avro.String {
				if parsed, err := uuid.ParseBytes(value); err == nil {
					value = parsed[:]
				}
			}
			if t.Kind == iceberg.UUID && len(value) != 16 || t.Kind == iceberg.Fixed && len(value) != t.Length ||
				len(out.Data)+len(value) > math.MaxInt32 {
				d.Fail(errAvroRange)
			}
			appendBytes(out, value)
		}
	}
	return nil
}

func avroVariant(stored *avro.Schema, kind iceberg.Kind) avroDecoder {
	notBytes := func(field avro.Field) bool { return field.Schema.Type != avro.Bytes }
	if kind != iceberg.Variant || len(stored.Fields) != 2 || slices.ContainsFunc(stored.Fields, notBytes) {
		return nil
	}
	return func(d *avro.Decoder, out *vector.Vector) {
		metadata, value := d.Bytes(), d.Bytes()
		if stored.Fields[0].Name == "value" {
			metadata, value = value, metadata
		}
		appendBytes(out, metadata, value)
	}
}

var avroNanosPerUnit = map[string]int64{
	"date": 86_400e9, "time-millis": 1e6, "timestamp-millis": 1e6, "local-timestamp-millis": 1e6,
	"time-micros": 1e3, "timestamp-micros": 1e3, "local-timestamp-micros": 1e3, "timestamp-nanos": 1, "local-timestamp-nanos": 1,
}

func avroInteger(stored *avro.Schema, kind iceberg.Kind) avroDecoder {
	multiply, divide, most := int64(1), int64(1), int64(math.MaxInt64)
	switch {
	case kind == iceberg.Int || kind == iceberg.Date:
		most = math.MaxInt32
	case kind == iceberg.Time || kind.IsTimestamp():
		wanted := int64(1e3)
		if kind == iceberg.TimestampNs || kind == iceberg.TimestampTzNs {
			wanted = 1
		}
		if unit, ok := avroNanosPerUnit[stored.Logical]; ok {
			multiply, divide = max(unit/wanted, 1), max(wanted/unit, 1)
		}
	case kind != iceberg.Long:
		return nil
	}
	least := (-most - 1) / multiply
	most /= multiply
	return func(d *avro.Decoder, out *vector.Vector) {
		n := d.Long()
		if n < least || n > most {
			d.Fail(errAvroRange)
		}
		if divide != 1 {
			n = n/divide + n%divide>>63
		}
		out.Ints = append(out.Ints, n*multiply)
	}
}
