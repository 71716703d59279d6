package avro

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hamba/avro/v2/ocf"
)

// These tests and benchmarks show why the reader and the framing of blocks are not the library's. If
// one fails after an upgrade, that part may no longer need to be ours.

func readWithLibrary(file []byte) (panicked bool, err error) {
	defer func() { panicked = recover() != nil }()
	r, err := ocf.NewDecoder(bytes.NewReader(file))
	if err != nil {
		return false, err
	}
	for r.HasNext() && err == nil {
		err = r.Decode(new(any))
	}
	return false, err
}

func headerOnly(schema string, metadata ...string) []byte {
	e := NewEncoder(0)
	e.WriteRaw([]byte(magic))
	e.WriteLong(int64(1 + len(metadata)/2))
	for _, text := range append(metadata, schemaKey, schema) {
		e.WriteString(text)
	}
	e.WriteLong(0)
	e.WriteRaw(make([]byte, len(marker{})))
	return e.Buffer()
}

func allocatedBy(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTheLibraryTrustsLengths(t *testing.T) {
	blockOf := func(size int64) []byte {
		return slices.Concat(headerOnly(`"long"`), []byte{2}, binary.AppendVarint(nil, size))
	}
	if panicked, _ := readWithLibrary(blockOf(-1)); !panicked {
		t.Error("the library no longer panics on a negative size")
	}
	if _, err := readRecords(blockOf(-1)); err == nil {
		t.Error("a negative size was accepted")
	}
	const claimed = 64 << 20
	if got := allocatedBy(func() { _, _ = readWithLibrary(blockOf(claimed)) }); got < claimed {
		t.Errorf("the library allocated only %d bytes for a block that is not there", got)
	}
	if got := allocatedBy(func() { _, _ = readRecords(blockOf(claimed)) }); got > claimed/16 {
		t.Errorf("%d bytes were allocated for a block that is not there", got)
	}
}

func TestTheLibraryRefusesWhatJavaWrites(t *testing.T) {
	for name, file := range map[string][]byte{
		"the schema of a very wide table": headerOnly(`"long"`, "schema", strings.Repeat(" ", 2<<20)),
		"a name that is not ASCII":        headerOnly(`{"type":"record","name":"r","fields":[{"name":"année","type":"int"}]}`),
	} {
		if _, err := readWithLibrary(file); err == nil {
			t.Errorf("the library now reads %s", name)
		}
		if _, err := readRecords(file); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// BenchmarkSmallFile frames one record, as a commit does twice. The library sets up a new compressor for each block.
func BenchmarkSmallFile(b *testing.B) {
	record := encoded(b, sample{ID: 1, Name: new(strings.Repeat("s3://bucket/table/data/", 10))}).Buffer()
	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			w, err := NewWriter(io.Discard, sampleSchema, Deflate, nil)
			check(b, err)
			check(b, w.WriteBlock(1, record))
		}
	})
	b.Run("ocf", func(b *testing.B) {
		schema, err := parseForWriting(sampleSchema)
		check(b, err)
		b.ReportAllocs()
		for b.Loop() {
			w, err := ocf.NewEncoderWithSchema(schema, io.Discard, ocf.WithCompressionLevel(3))
			check(b, err)
			_, err = w.Write(record)
			check(b, err)
			check(b, w.Close())
		}
	})
}
