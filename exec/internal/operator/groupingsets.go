package operator

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// groupingSets reads its input once, into an aggregator per set.
type groupingSets struct {
	x           executor
	node        *plan.Aggregate
	aggregators []*aggregator
}

func (x executor) newGroupingSets(n *plan.Aggregate, types []*vector.Type, keys []int, calls []call) *groupingSets {
	g := &groupingSets{x: x, node: n}
	for _, set := range n.Sets {
		g.aggregators = append(g.aggregators, x.newAggregator(types, pick(nil, keys, set), calls))
	}
	return g
}

func (g *groupingSets) newSink() (pipeline.Sink, error) {
	sinks := make(fanOut, len(g.aggregators))
	for i, a := range g.aggregators {
		var err error
		if sinks[i], err = a.newSink(); err != nil {
			return nil, err
		}
	}
	return sinks, nil
}

func (g *groupingSets) result(context.Context) (stream, error) {
	return &concatenation{parts: len(g.aggregators), morsels: len(g.aggregators[0].tables), open: g.openSet}, nil
}

func (g *groupingSets) openSet(ctx context.Context, number int) (stream, error) {
	rows, err := resultOf(ctx, g.aggregators[number])
	if err != nil {
		return nil, err
	}
	set, groups := g.node.Sets[number], g.node.Groups
	return mapBatches(rows, func() (step, error) {
		var out vector.Batch
		constants := newVectors(len(groups) + 1)
		return func(batch *vector.Batch) (*vector.Batch, error) {
			out.Len, out.Columns = batch.Len, out.Columns[:0]
			for i, group := range groups {
				if position := slices.Index(set, i); position >= 0 {
					out.Columns = append(out.Columns, batch.Columns[position])
				} else {
					constants[i].SetConstant(vector.NullOf(group.Column.Type), batch.Len)
					out.Columns = append(out.Columns, constants[i])
				}
			}
			index := constants[len(groups)]
			index.SetConstant(vector.BigIntValue(int64(number)), batch.Len)
			out.Columns = append(append(out.Columns, batch.Columns[len(set):]...), index)
			return &out, nil
		}, nil
	}), nil
}

func (g *groupingSets) close() {
	for _, a := range g.aggregators {
		a.close()
	}
}
