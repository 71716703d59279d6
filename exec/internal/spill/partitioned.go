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
	shift  uint
	memory memory.Reservation

	staged *vector.Batch
	parts  []uint8 // of the staged rows
	order  []int32

	blocks  [Partitions][]Block
	bytes   int64
	spilled bool
	split   *vector.Batch // reused once the rows go to the file
	scratch []byte
}

// NewPartitioned returns an empty set of partitions. Rows of one part at some level are spread over
// all parts at the next.
func (s *Space) NewPartitioned(types []*vector.Type, level int) *Partitioned {
	return &Partitioned{space: s, types: types, shift: uint(level * partitionBits), memory: s.Reserve("partitioning rows")}
}

// Append copies the rows of batch, which have these hashes.
func (p *Partitioned) Append(batch *vector.Batch, hashes []uint64) error {
	if p.staged == nil {
		p.staged = vector.NewBatch(p.types)
	}
	first := len(p.parts)
	p.parts = append(p.parts, make([]uint8, batch.Len)...)
	parts, shift := p.parts[first:], p.shift&63
	for i, hash := range hashes[:len(parts)] {
		parts[i] = uint8(hash>>shift) % Partitions
	}
	p.staged.Extend(batch)
	if p.staged.Len < batchesPerStage*p.space.batchSize && p.staged.ContentSize() < 4*p.space.BlockBytes() {
		return nil
	}
	return p.splitStaged()
}

func (p *Partitioned) splitStaged() error {
	var next [Partitions]int
	for _, part := range p.parts {
		next[part%Partitions]++
	}
	counts, total := next, 0
	for part, count := range counts {
		next[part] = total
		total += count
	}
	p.order = vector.Sized(p.order, total)
	for row, part := range p.parts {
		part %= Partitions
		p.order[next[part]] = int32(row)
		next[part]++
	}
	split := p.split
	if split == nil {
		split = vector.NewBatch(p.types)
	}
	split.Reset()
	split.AppendRows(p.staged, p.order)
	p.staged.Reset()
	p.parts = p.parts[:0]

	for part, end := range next {
		for first := end - counts[part]; first < end; first += p.space.batchSize {
			p.blocks[part] = append(p.blocks[part], Block{Rows: min(end-first, p.space.batchSize), batch: split, first: first})
		}
	}
	p.bytes += split.MemorySize()
	if p.spilled || p.space.forced || !p.memory.TryResize(p.bytes) {
		p.split = split
		return p.Spill()
	}
	return nil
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
	if len(p.parts) > 0 {
		err = p.splitStaged()
	}
	p.staged, p.split, p.parts, p.order, p.scratch = nil, nil, nil, nil, nil
	return err
}

// Part returns the blocks of one partition.
func (p *Partitioned) Part(part int) []Block { return p.blocks[part] }

// Close gives back the memory.
func (p *Partitioned) Close() {
	clear(p.blocks[:])
	p.memory.Release()
}
