package manifest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
)

// manyEntries returns files with statistics of ten columns.
func manyEntries(file DataFile, n int) []Entry {
	r, entries := rand.New(rand.NewPCG(1, 1)), make([]Entry, n)
	bound := func() []byte { return iceberg.IntValue(iceberg.Long, r.Int64N(1e9)).AppendBytes(nil) }
	for i := range entries {
		columns := make([]ColumnMetrics, 10)
		for id := range columns {
			columns[id] = ColumnMetrics{ID: id + 1, Size: r.Int64N(1e6), Values: 1e5, NaNs: iceberg.None, Lower: bound(), Upper: bound()}
		}
		file.Path, file.Metrics = fmt.Sprintf("mem://t/data/%x.parquet", r.Uint64()), NewMetrics(columns)
		entries[i] = Entry{Status: Existing, SnapshotID: r.Int64(), DataFile: file}
	}
	return entries
}

// BenchmarkCommit writes a manifest, and a list of thirty.
func BenchmarkCommit(b *testing.B) {
	md, file := fixture(3)
	for _, files := range []int{1, 1000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			store, entries := blobio.New(blobio.Options{}), manyEntries(file, files)
			snapshot, list := &iceberg.Snapshot{ManifestList: "mem://commit/list.avro"}, make([]*Manifest, 30)
			b.ReportAllocs()
			for b.Loop() {
				m := must(Write(b.Context(), store, md, "mem://commit/m.avro", 1, entries))
				for i := range list {
					list[i] = m
				}
				must(0, WriteList(b.Context(), store, 3, snapshot, list))
			}
		})
	}
}
