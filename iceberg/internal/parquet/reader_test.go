package parquet

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// The values in testdata are compared with pyarrow's by conformance/reading.

// oneFile is a bucket in which every key has the same contents.
type oneFile struct {
	blobio.Bucket
	data     []byte
	requests atomic.Int64
}

func (b *oneFile) Read(_ context.Context, _ string, offset, length int64) (io.ReadCloser, int64, error) {
	b.requests.Add(1)
	part := b.data[min(offset, int64(len(b.data))):]
	if length >= 0 {
		part = part[:min(length, int64(len(part)))]
	}
	return io.NopCloser(bytes.NewReader(part)), int64(len(b.data)), nil
}

func (b *oneFile) Stat(context.Context, string) (blobio.Info, error) {
	return blobio.Info{Size: int64(len(b.data))}, nil
}

const local, remote = "mem://test/file", "s3://test/file"

func open(ctx context.Context, bucket *oneFile, location string) (*File, error) {
	store := blobio.New(blobio.Options{OpenBucket: func(context.Context, string, func() (blobio.Bucket, error)) (blobio.Bucket, error) {
		return bucket, nil
	}})
	input, err := store.Open(ctx, location, int64(len(bucket.data)))
	if err != nil {
		return nil, err
	}
	footer, _, err := ReadFooter(ctx, input)
	return NewFile(footer, input, new(atomic.Int64)), err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) *oneFile {
	return &oneFile{data: must(os.ReadFile(filepath.Join("testdata", name+".parquet")))}
}

func fixtureNames() (names []string) {
	for _, entry := range must(os.ReadDir("testdata")) {
		if name, ok := strings.CutSuffix(entry.Name(), ".parquet"); ok {
			names = append(names, name)
		}
	}
	return names
}

// asStored reads a node with the types that the file gives it.
func asStored(node *Node, isElement bool) (*Projection, error) {
	key, value := node.Entry()
	children, kind := node.Children, vector.Struct
	switch _, isList := node.logical.(schema.ListLogicalType); {
	case node.child("metadata") != nil:
		return Primitive(node, vector.VariantType)
	case (isList || node.repeated && !isElement) && node.Element() != nil:
		children, kind = []*Node{node.Element()}, vector.List
	case node.IsLeaf():
		return Primitive(node, naturalType(node))
	case key != nil && value != nil && node.logical.Equals(schema.MapLogicalType{}):
		children, kind = []*Node{key, value}, vector.Map
	}
	t := &vector.Type{Kind: kind}
	var parts []*Projection
	for _, child := range children {
		part, err := asStored(child, kind == vector.List)
		if err != nil {
			return nil, err
		}
		parts, t.Fields = append(parts, part), append(t.Fields, vector.Field{Name: child.Name, Type: part.Type})
	}
	return Nested(node, t, parts...)
}

// readWhole returns at most a million rows of a column in a row group.
func readWhole(ctx context.Context, f *File, group int, p *Projection) (*vector.Vector, error) {
	rows := min(f.Groups[group].Rows, 1<<20)
	fetch := f.Fetch(ctx, group, []*Projection{p}, []Rows{{0, rows}}, 1<<20)
	defer fetch.Close()
	var reader Reader
	defer reader.Close()
	reader.Reset(fetch, p)
	all := vector.New(p.Type)
	for from := int64(0); from < rows; from += 1000 {
		batch, err := reader.Read(from, int(min(1000, rows-from)), nil)
		if err != nil {
			return nil, err
		}
		all.Append(batch)
	}
	return all, nil
}

// checkSelections reads random windows and selections of a column, and compares them with the whole.
func checkSelections(t *testing.T, r *rand.Rand, f *File, group int, p *Projection, whole *vector.Vector, reader *Reader, window int) {
	t.Helper()
	fetch := f.Fetch(t.Context(), group, []*Projection{p}, []Rows{{0, int64(whole.Len)}}, 0)
	defer fetch.Close()
	reader.Reset(fetch, p)
	for from := r.IntN(window); from < whole.Len; from += r.IntN(2) * r.IntN(2*window) {
		n, density := min(1+r.IntN(window), whole.Len-from), r.Float64()*r.Float64()
		var rows []int32
		for row := range int32(n) {
			if r.Float64() < density {
				rows = append(rows, row)
			}
		}
		got := must(reader.Read(int64(from), n, rows))
		if rows == nil {
			rows = vector.Identity(n)
		}
		if got.Len != len(rows) {
			t.Fatalf("%s: got %d rows, want %d", p.node.path(), got.Len, len(rows))
		}
		for i, row := range rows {
			if want := whole.Value(from + int(row)); !got.Value(i).Identical(want) {
				t.Fatalf("%s, row %d: got %v, want %v", p.node.path(), from+int(row), got.Value(i), want)
			}
		}
		from += n
	}
}

func TestSelectionsEqualTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var reader Reader
	defer reader.Close()
	for _, name := range fixtureNames() {
		for _, location := range []string{local, remote} {
			t.Run(name+"/"+location[:2], func(t *testing.T) {
				f := must(open(t.Context(), fixture(name), location))
				for _, node := range f.Root.Children {
					p := must(asStored(node, false))
					whole := must(readWhole(t.Context(), f, 0, p))
					for round := range 30 {
						if round == 15 {
							if err := f.LoadIndexes(t.Context(), 0, []*Projection{p}, nil); err != nil {
								t.Fatal(err)
							}
						}
						checkSelections(t, r, f, 0, p, whole, &reader, 1+r.IntN(100))
					}
				}
			})
		}
	}
}

// column is the levels and values of one leaf of 32-bit integers.
type column struct {
	defs, reps []int16
	values     []int32
}

func writeColumns(field schema.Node, options []arrow.WriterProperty, columns ...column) *oneFile {
	var out bytes.Buffer
	root := must(schema.NewGroupNode("root", arrow.Repetitions.Required, schema.FieldList{field}, -1))
	writer := arrowfile.NewParquetWriter(&out, root, arrowfile.WithWriterProps(arrow.NewWriterProperties(options...)))
	group := must(writer.AppendRowGroupChecked())
	for _, c := range columns {
		must(must(group.NextColumn()).(*arrowfile.Int32ColumnChunkWriter).WriteBatch(c.values, c.defs, c.reps))
	}
	must(0, writer.Close())
	return &oneFile{data: out.Bytes()}
}

func TestLegacyLists(t *testing.T) {
	required, repeated := arrow.Repetitions.Required, arrow.Repetitions.Repeated
	leaf := func(name string, repetition arrow.Repetition) schema.Node {
		return schema.NewInt32Node(name, repetition, -1)
	}
	group := func(name string, fields ...schema.Node) schema.Node {
		return must(schema.NewGroupNode(name, repeated, fields, -1))
	}
	list := func(name string, repetition arrow.Repetition, field schema.Node) schema.Node {
		return must(schema.NewGroupNodeConverted(name, repetition, schema.FieldList{field}, schema.ConvertedTypes.List, -1))
	}
	three := column{defs: []int16{1, 1, 0, 1}, reps: []int16{0, 1, 0, 0}, values: []int32{1, 2, 3}}
	for name, c := range map[string]struct {
		field   schema.Node
		columns []column
		want    string
	}{
		"bare":     {leaf("l", repeated), []column{three}, "[1,2] [] [3]"},
		"leaf":     {list("l", required, leaf("element", repeated)), []column{three}, "[1,2] [] [3]"},
		"any name": {list("l", required, group("bag", leaf("x", required))), []column{three}, "[1,2] [] [3]"},
		"array":    {list("l", required, group("array", leaf("x", required))), []column{three}, `[{"x":1},{"x":2}] [] [{"x":3}]`},
		"tuple":    {list("l", required, group("l_tuple", leaf("x", required))), []column{three}, `[{"x":1},{"x":2}] [] [{"x":3}]`},
		"two fields": {
			list("l", required, group("element", leaf("x", required), leaf("y", required))), []column{three, three},
			`[{"x":1,"y":1},{"x":2,"y":2}] [] [{"x":3,"y":3}]`,
		},
		"list of lists": {
			list("l", arrow.Repetitions.Optional, list("array", repeated, leaf("array", repeated))),
			[]column{{defs: []int16{3, 3, 2, 0, 1}, reps: []int16{0, 2, 1, 0, 0}, values: []int32{1, 2}}}, "[[1,2],[]] null []",
		},
	} {
		f := must(open(t.Context(), writeColumns(c.field, nil, c.columns...), local))
		values := must(readWhole(t.Context(), f, 0, must(asStored(f.Root.Children[0], false))))
		var got []string
		for row := range values.Len {
			got = append(got, string(must(function.AppendJSON(nil, values, row, nil))))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRemoteChunkIsReadInBlocks(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	values := make([]int32, 1<<20)
	for i := range values {
		values[i] = r.Int32()
	}
	bucket := writeColumns(schema.NewInt32Node("n", arrow.Repetitions.Required, -1),
		[]arrow.WriterProperty{arrow.WithDataPageSize(100_000), arrow.WithDictionaryPageSizeLimit(300_000)}, column{values: values})
	f := must(open(t.Context(), bucket, remote))
	p := must(asStored(f.Root.Children[0], false))
	whole := must(readWhole(t.Context(), f, 0, p))
	for i, value := range values {
		if whole.Ints[i] != int64(value) {
			t.Fatalf("row %d: got %d, want %d", i, whole.Ints[i], value)
		}
	}
	stored, _ := f.Sizes(0, []*Projection{p})
	if read, requests := f.bytesRead.Load(), bucket.requests.Load(); read != stored || requests > 2+stored/smallestBlock {
		t.Errorf("read %d of %d bytes in %d requests", read, stored, requests)
	}
	var reader Reader
	defer reader.Close()
	checkSelections(t, r, f, 0, p, whole, &reader, 8000)
}

func TestPageHeadersStandInForAnIndex(t *testing.T) {
	f := must(open(t.Context(), fixture("plain_none_v1"), local))
	id, word := must(asStored(f.Root.child("id"), false)), must(asStored(f.Root.child("word"), false))
	must(0, f.LoadIndexes(t.Context(), 0, nil, []*Projection{id, word}))
	var zones Zones
	if f.PageZones(&zones, 0, word) {
		t.Error("a column without statistics has zones")
	}
	if !f.PageZones(&zones, 0, id) || !slices.Equal(zones.Starts, []int64{0, 45, 90, 135, 140}) {
		t.Fatalf("got pages at %v", zones.Starts)
	}
	for i := range zones.Lower { // row n has the id 2n
		if zones.Lower[i].Int != 2*zones.Starts[i] || zones.Upper[i].Int != 2*(zones.Starts[i+1]-1) {
			t.Errorf("page %d: got bounds %d and %d", i, zones.Lower[i].Int, zones.Upper[i].Int)
		}
	}
}

func TestPageChecksumsAreVerified(t *testing.T) {
	bucket := fixture("indexed_zstd_v2")
	f := must(open(t.Context(), bucket, local))
	bucket.data[f.Groups[0].chunks[0].end()-1] ^= 1
	_, err := readWhole(t.Context(), f, 0, must(asStored(f.Root.Children[0], false)))
	if sqlerr.CodeOf(err) != sqlerr.DataCorrupted || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func TestBloomFilters(t *testing.T) {
	f := must(open(t.Context(), fixture("indexed_zstd_v2"), local))
	for _, name := range []string{"id", "i32", "f32", "d18", "word", "uid"} {
		p := must(asStored(f.Root.child(name), false))
		whole, absent := must(readWhole(t.Context(), f, 0, p)), 0
		for row := range whole.Len {
			if value := whole.Value(row); !value.Null {
				if !must(f.MayContain(t.Context(), 0, p, []vector.Value{value})) {
					t.Errorf("%s: the filter denies row %d", name, row)
				}
				value.Int, value.Float, value.Text = value.Int^0x5555, value.Float+0.123, value.Text+"?"
				if !must(f.MayContain(t.Context(), 0, p, []vector.Value{value})) {
					absent++
				}
			}
		}
		if absent < whole.Len/2 {
			t.Errorf("%s: the filter denies only %d values that were never written", name, absent)
		}
	}
}

func TestOldEncodings(t *testing.T) {
	// The format's example: 0 to 7 in three bits each, from the most significant bit.
	levels, got := hybrid{width: 3}, make([]int32, 8)
	must(levels.openLevels([]byte{0b00000101, 0b00111001, 0b01110111}, encodingBitPacked, 8))
	for i, ok := 0, levels.read(got); i < len(got); i++ {
		if !ok || got[i] != int32(i) {
			t.Fatalf("BIT_PACKED levels: got %v", got)
		}
	}
	for name, stored := range map[string]string{
		"bare":   "\x40abcd",
		"framed": "\x00\x00\x00\x04" + "\x00\x00\x00\x05\x40abcd",
		"split":  "\x00\x00\x00\x03" + "\x00\x00\x00\x02\x10a" + "\x00\x00\x00\x03\x20bc" + "\x00\x00\x00\x01" + "\x00\x00\x00\x02\x10d",
	} {
		page := make([]byte, 4)
		if err := codecHadoopLZ4.decompress(page, []byte(stored)); err != nil || string(page) != "abcd" {
			t.Errorf("LZ4, %s: got %q, %v", name, page, err)
		}
	}
}

// exercise uses a column as a scan might. Only a panic or a hang is a failure.
func exercise(ctx context.Context, f *File, node *Node) {
	p, err := asStored(node, false)
	if err != nil || p.Check() != nil || len(f.Groups) == 0 {
		return
	}
	if p.IsFlat() {
		var zones Zones
		f.GroupZone(&zones, 0, p)
		_, _ = f.MayContain(ctx, 0, p, zones.Lower)
		_ = f.LoadIndexes(ctx, 0, nil, []*Projection{p})
		f.PageZones(&zones, 0, p)
	}
	if whole, err := readWhole(ctx, f, 0, p); err == nil && whole.Len > 0 {
		whole.Clone().Value(whole.Len - 1)
	}
	if rows := f.Groups[0].Rows; rows > 100 {
		var reader Reader
		defer reader.Close()
		reader.Reset(f.Fetch(ctx, 0, nil, nil, 0), p)
		_, _ = reader.Read(20, 80, []int32{3, 4, 79})
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range fixtureNames() {
		for column := range must(open(f.Context(), fixture(name), local)).Root.Children {
			f.Add(fixture(name).data, uint8(column))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, column uint8) {
		if file, err := open(t.Context(), &oneFile{data: data}, local); err == nil && len(file.Root.Children) > 0 {
			exercise(t.Context(), file, file.Root.Children[int(column)%len(file.Root.Children)])
		}
	})
}

// FuzzPages changes three bytes of one column of a valid file, which keeps its pages within reach.
func FuzzPages(f *testing.F) {
	var files []*File
	var buckets []*oneFile
	for _, name := range fixtureNames() {
		buckets = append(buckets, fixture(name))
		files = append(files, must(open(f.Context(), buckets[len(buckets)-1], local)))
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 400 {
		f.Add(uint8(r.Uint32()), uint8(r.Uint32()), r.Uint64(), r.Uint32())
	}
	f.Fuzz(func(t *testing.T, number, column uint8, places uint64, values uint32) {
		file, bucket := files[int(number)%len(files)], buckets[int(number)%len(files)]
		node := file.leaves[int(column)%len(file.leaves)]
		c := &file.Groups[0].chunks[node.column]
		pages := bucket.data[c.offset:c.end()]
		defer copy(pages, bytes.Clone(pages))
		for i := range 3 {
			pages[int(uint16(places>>(16*i)))%len(pages)] = byte(values >> (8 * i))
		}
		for node.parent != file.Root {
			node = node.parent
		}
		exercise(t.Context(), file, node)
	})
}
