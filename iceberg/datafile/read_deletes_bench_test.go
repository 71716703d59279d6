package datafile

import (
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// BenchmarkLiveRows lists the rows that a deletion vector leaves of a million, with one in twenty
// deleted. It shows why a scan first expands the bitmap to plain bits.
func BenchmarkLiveRows(b *testing.B) {
	const rows, window = 1 << 20, vector.DefaultBatchSize
	r, deleted := rand.New(rand.NewPCG(1, 1)), roaring64.New()
	for range rows / 20 {
		deleted.Add(r.Uint64N(rows))
	}
	run := func(name string, countLive func() int) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if live := countLive(); live != rows-int(deleted.GetCardinality()) {
					b.Fatalf("%d rows are live", live)
				}
			}
		})
	}
	c := &Cursor{keep: make([]int32, window)}
	run("ours", func() (live int) {
		set := newPositionSet(deleted)
		for from := int64(0); from < rows; from += window {
			live += len(c.liveInRange(set[from/positionsPerPage], int(from%positionsPerPage)))
		}
		return live
	})
	run("roaring", func() (live int) {
		next := deleted.Iterator()
		for from := uint64(0); from < rows; from += window {
			keep := c.keep[:0]
			for row := from; row < from+window; row++ {
				end := from + window
				if next.HasNext() && next.PeekNext() < end {
					end = next.Next()
				}
				for ; row < end; row++ {
					keep = append(keep, int32(row-from))
				}
			}
			live += len(keep)
		}
		return live
	})
}
