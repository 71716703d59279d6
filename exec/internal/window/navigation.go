package window

import (
	"context"
	"math"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// In place of a row's number.
const (
	useNull    = -1
	useDefault = -2
)

// navigation computes the functions that return the value of another row.
type navigation struct {
	call    *Call
	rows    *pages
	framer  *framer
	counted *bitset // the rows that IGNORE NULLS leaves
	meter   *function.Meter
	picked  vector.Vector

	targets, wanted []int32
	values, out     vector.Vector
}

func (e *Evaluator) newNavigation(ctx context.Context, call *Call) (*navigation, error) {
	n := &navigation{call: call, rows: e.rows, framer: e.newFramer(call)}
	_, n.meter = e.spec.Env.Metered()
	var err error
	if call.IgnoreNulls {
		n.counted, err = e.rows.mask(ctx, func(batch *vector.Batch, _ int32, flags []bool) error {
			for i, null := range batch.Columns[call.Operands[0]].Nulls {
				flags[i] = !null
			}
			return nil
		})
	}
	return n, err
}

func (n *navigation) close() { n.meter.Release() }

func (n *navigation) compute(_ context.Context, p *page) (*vector.Vector, error) {
	n.targets = vector.Sized(n.targets, p.Len)
	if n.call.Kind == plan.Lag || n.call.Kind == plan.Lead {
		n.findByOffset(p)
	} else if err := n.findInFrames(p); err != nil {
		return nil, err
	}
	return &n.out, n.fetch(p)
}

func (n *navigation) findByOffset(p *page) {
	offsets := p.Columns[n.call.Operands[1]]
	for i := range n.targets {
		row, offset := p.first+int32(i), min(max(offsets.Ints[i], -math.MaxInt32), math.MaxInt32)
		if n.call.Kind == plan.Lag {
			offset = -offset
		}
		rank := n.counted.rank(row) + offset
		if offset > 0 && !n.counted.has(row) {
			rank--
		}
		switch {
		case offsets.IsNull(i):
			n.targets[i] = useNull
		case offset == 0:
			n.targets[i] = row
		case rank < n.counted.rank(p.partitions.starts[i]) || rank >= n.counted.rank(p.partitions.ends[i]):
			n.targets[i] = useDefault
		default:
			n.targets[i] = n.counted.member(rank)
		}
	}
}

func (n *navigation) findInFrames(p *page) error {
	pieces, err := n.framer.frames(p)
	for i := 0; i < p.Len && err == nil; i++ {
		nth := int64(1)
		switch n.call.Kind {
		case plan.NthValue:
			nth, err = countAt(p.Columns[n.call.Operands[1]], i, "the second argument of nth_value")
		case plan.LastValue:
			nth = 0
			for _, piece := range pieces {
				nth += n.counted.rank(piece.ends[i]) - n.counted.rank(piece.starts[i])
			}
		}
		n.targets[i] = n.nthIn(pieces, i, nth)
	}
	return err
}

func (n *navigation) nthIn(pieces []ranges, i int, nth int64) int32 {
	for _, piece := range pieces {
		first, end := n.counted.rank(piece.starts[i]), n.counted.rank(piece.ends[i])
		if nth > 0 && first+nth <= end {
			return n.counted.member(first + nth - 1)
		}
		nth -= end - first
	}
	return useNull
}

// fetch fills out from the targets, which it uses up.
func (n *navigation) fetch(p *page) error {
	n.values.Reset(n.call.Output.Type)
	n.wanted = n.wanted[:0]
	for i, target := range n.targets {
		if target < 0 {
			continue
		}
		if len(n.wanted) == 0 || target != n.wanted[len(n.wanted)-1] {
			n.wanted = append(n.wanted, target)
		}
		n.targets[i] = int32(len(n.wanted) - 1)
	}
	n.meter.Start(false)
	err := n.rows.visit(n.wanted, func(batch *vector.Batch, positions []int32, _ int) error {
		column := batch.Columns[n.call.Operands[0]]
		if column.Type.Layout() >= vector.BytesLayout { // a page of short rows may name many long ones
			const whileGrowing = 3
			n.picked.Gather(column, positions)
			if err := n.meter.Add(whileGrowing*n.picked.Weight(0, len(positions)), 1); err != nil {
				return err
			}
		}
		n.values.AppendRows(column, positions)
		return nil
	})
	if err != nil {
		return err
	}
	null := int32(n.values.Len)
	n.values.AppendNull()
	n.wanted = n.wanted[:0]
	for i, target := range n.targets {
		switch target {
		case useNull:
			n.targets[i] = null
		case useDefault:
			n.wanted = append(n.wanted, int32(i))
			n.targets[i] = null + int32(len(n.wanted))
		}
	}
	if len(n.wanted) > 0 {
		n.values.AppendRows(p.Columns[n.call.Operands[2]], n.wanted)
	}
	n.out.Gather(&n.values, n.targets)
	return nil
}
