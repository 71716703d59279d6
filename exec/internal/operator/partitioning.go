package operator

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/hashtable"
	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// partitioning splits rows by the hash of some columns, with one sink per worker.
type partitioning struct {
	x      executor
	types  []*vector.Type
	keys   []int
	level  int
	toFile bool // the rows are known not to fit in memory
	sinks  []*partitionSink
}

type partitionSink struct {
	*spill.Partitioned
	keys    []int
	vectors []*vector.Vector
	hasher  hashtable.Hasher
}

func (x executor) newPartitionSink(types []*vector.Type, keys []int, level int) *partitionSink {
	return &partitionSink{Partitioned: x.space.NewPartitioned(types, level), keys: keys}
}

func (s *partitionSink) Write(_ context.Context, batch *vector.Batch) error {
	s.vectors = pick(s.vectors, batch.Columns, s.keys)
	return s.Append(batch, s.hasher.Hash(s.vectors, batch.Len))
}

func (s *partitionSink) Finish(context.Context) error { return s.Partitioned.Finish() }

func (p *partitioning) newSink() (pipeline.Sink, error) {
	sink := p.x.newPartitionSink(p.types, p.keys, p.level)
	p.sinks = append(p.sinks, sink)
	if p.toFile {
		return sink, sink.Spill()
	}
	return sink, nil
}

// part returns the blocks of one partition.
func (p *partitioning) part(part int) []spill.Block {
	var blocks []spill.Block
	for _, sink := range p.sinks {
		blocks = append(blocks, sink.Part(part)...)
	}
	return blocks
}

func (p *partitioning) close() {
	for _, sink := range p.sinks {
		sink.Close()
	}
}
