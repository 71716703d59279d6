package window

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// ranking computes the functions that depend only on where a row lies in its partition.
type ranking struct {
	call  *Call
	peers *bitset
	out   vector.Vector
}

func (r *ranking) close() {}

func (r *ranking) compute(_ context.Context, p *page) (*vector.Vector, error) {
	out := &r.out
	out.Resize(r.call.Output.Type, p.Len)
	for i, start := range p.partitions.starts {
		row, size := int64(p.first-start)+int64(i), int64(p.partitions.ends[i]-start)
		switch r.call.Kind {
		case plan.RowNumber:
			out.Ints[i] = row + 1
		case plan.Rank:
			out.Ints[i] = int64(p.peers.starts[i]-start) + 1
		case plan.DenseRank:
			out.Ints[i] = r.peers.rank(p.peers.ends[i]) - r.peers.rank(start)
		case plan.PercentRank:
			out.Floats[i] = float64(p.peers.starts[i]-start) / float64(max(1, size-1))
		case plan.CumeDist:
			out.Floats[i] = float64(p.peers.ends[i]-start) / float64(size)
		case plan.Ntile:
			tiles, err := countAt(p.Columns[r.call.Operands[0]], i, "the argument of ntile")
			if err != nil {
				return nil, err
			}
			if tiles == 0 {
				out.SetNull(i)
			} else {
				out.Ints[i] = tileOf(row, size, tiles) + 1
			}
		}
	}
	return out, nil
}

// tileOf divides size rows as evenly as possible, with the larger tiles first.
func tileOf(row, size, tiles int64) int64 {
	small, large := size/tiles, size%tiles
	if inLarge := large * (small + 1); row >= inLarge {
		return large + (row-inLarge)/small
	}
	return row / (small + 1)
}
