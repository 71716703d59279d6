package spill

import (
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	partitionBits = 6
	// Partitions is how many parts a Partitioned has.
	Partitions = 1 << partitionBits
	// Levels is how many times rows can be split. Together the levels use only the lower half of a
	// hash, and leave the upper half to hash tables.
	Levels = 32 / partitionBits

	// batchesPerStage is how many batches are gathered before they are split, so that each part of
	// them is worth a call, without a half-empty batch waiting in every partition.
	batchesPerStage = 16
)

// Partitioned splits rows by hash and keeps their order within each part. It spills as Buffer does.
type Partitioned struct {
	space  *Space
	types  []*vector.Type
	memory memory.Reservation

	staged   *vector.Batch
	splitter Splitter // of the staged rows

	blocks  [Partitions][]Block
	bytes   int64
	spilled bool
	split   *vector.Batch // reused once the rows go to the file
	scratch []byte
}

// NewPartitioned returns an empty set of partitions. Rows of one part at some level are spread over
// all parts at the next.
func (s *Space) NewPartitioned(types []*vector.Type, level int) *Partitioned {
	return &Partitioned{space: s, types: types, splitter: Splitter{Level: level}, memory: s.Reserve("partitioning rows")}
}

// Append copies the rows of batch, which have these hashes.
func (p *Partitioned) Append(batch *vector.Batch, hashes []uint64) error {
	if p.staged == nil {
		p.staged = vector.NewBatch(p.types)
	}
	p.splitter.Add(hashes[:batch.Len])
	p.staged.Extend(batch)
	if p.staged.Len < batchesPerStage*p.space.batchSize && p.staged.ContentSize() < 4*p.space.BlockBytes() {
		return nil
	}
	return p.splitStaged()
}

func (p *Partitioned) splitStaged() error {
	order, parts := p.splitter.Split()
	split := p.split
	if split == nil {
		split = vector.NewBatch(p.types)
	}
	split.Reset()
	split.AppendRows(p.staged, order)
	p.staged.Reset()
	end := 0
	for part, rows := range parts {
		first := end
		for end += len(rows); first < end; first += p.space.batchSize {
			p.blocks[part] = append(p.blocks[part], Block{Rows: min(end-first, p.space.batchSize), batch: split, first: first})
		}
	}
	if !p.keep(split) {
		p.split = split
		return p.Spill()
	}
	return nil
}

// keep reports whether another batch may stay in memory.
func (p *Partitioned) keep(batch *vector.Batch) bool {
	p.bytes += batch.MemorySize()
	return !p.spilled && !p.space.forced && p.memory.TryResize(p.bytes)
}

// Adopt takes over a batch of flat vectors whose rows are known to belong to one part. Use either
// this or Append.
func (p *Partitioned) Adopt(part int, batch *vector.Batch) error {
	p.blocks[part] = append(p.blocks[part], Block{Rows: batch.Len, batch: batch})
	if p.keep(batch) || p.spilled && p.bytes < p.space.BlockBytes() {
		return nil
	}
	return p.Spill()
}

// Spill moves the rows to the file, and those to come as well.
func (p *Partitioned) Spill() (err error) {
	p.spilled = true
	var pending []*Block
	rows := 0
	for part := range p.blocks {
		blocks := p.blocks[part]
		for i := len(blocks) - 1; i >= 0 && blocks[i].batch != nil && err == nil; i-- {
			pending = append(pending, &blocks[i])
			if rows += blocks[i].Rows; rows >= 2*p.space.batchSize {
				p.scratch, err = p.space.evict(p.scratch, pending...)
				pending, rows = pending[:0], 0
			}
		}
	}
	if err == nil && len(pending) > 0 {
		p.scratch, err = p.space.evict(p.scratch, pending...)
	}
	p.bytes = 0
	p.memory.Release()
	return err
}

// Spilled reports whether the rows are in the file.
func (p *Partitioned) Spilled() bool { return p.spilled }

// Finish ends the filling. After it, any number of goroutines may take parts.
func (p *Partitioned) Finish() (err error) {
	if p.staged != nil && p.staged.Len > 0 {
		err = p.splitStaged()
	} else if p.spilled {
		err = p.Spill()
	}
	p.staged, p.split, p.splitter, p.scratch = nil, nil, Splitter{}, nil
	return err
}

// Part returns the blocks of one partition.
func (p *Partitioned) Part(part int) []Block { return p.blocks[part] }

// Close gives back the memory.
func (p *Partitioned) Close() {
	clear(p.blocks[:])
	p.memory.Release()
}

// Splitter finds out which rows belong to which part.
type Splitter struct {
	Level int
	parts []uint8
	order []int32
}

// Add takes the hashes of the next rows.
func (s *Splitter) Add(hashes []uint64) {
	first := len(s.parts)
	s.parts = append(s.parts, make([]uint8, len(hashes))...)
	parts, shift := s.parts[first:], s.Level*partitionBits&63
	for i, hash := range hashes {
		parts[i] = uint8(hash>>shift) % Partitions
	}
}

// Split returns the rows added since the last call, ordered by part, and each part's stretch of them.
// They are borrowed until the next call.
func (s *Splitter) Split() (order []int32, parts [Partitions][]int32) {
	var next [Partitions]int
	for _, part := range s.parts {
		next[part%Partitions]++
	}
	s.order = vector.Sized(s.order, len(s.parts))
	order, total := s.order, 0
	for part, count := range next {
		parts[part], next[part] = order[total:total+count], total
		total += count
	}
	for row, part := range s.parts {
		part %= Partitions
		order[next[part]] = int32(row)
		next[part]++
	}
	s.parts = s.parts[:0]
	return order, parts
}
