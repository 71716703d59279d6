package datafile

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/icebergsql/icebergsql/iceberg/manifest"
)

// Deleted keys that do not fit in memory are partitioned into the temporary file, and so are the keys
// of the rows that they may delete. The two are then matched a partition at a time, which leaves a bit
// for each row. So each file is read once, however many keys there are.

const (
	keyPartitions = 256
	keyBlockBytes = 16 << 10
)

// spilledKeys are keys with two numbers each, partitioned by hash.
type spilledKeys struct {
	space Space
	parts [keyPartitions]struct {
		blocks []func(buffer []byte) ([]byte, error)
		tail   []byte
	}
	buffer []byte
}

func (s *spilledKeys) add(key []byte, hash uint64, a, b int64) error {
	part := &s.parts[hash%keyPartitions]
	part.tail = binary.AppendVarint(binary.AppendVarint(part.tail, a), b)
	part.tail = append(binary.AppendUvarint(part.tail, uint64(len(key))), key...)
	if len(part.tail) < keyBlockBytes {
		return nil
	}
	load, err := s.space.Store(part.tail)
	part.blocks, part.tail = append(part.blocks, load), part.tail[:0]
	if cap(part.tail) > 2*keyBlockBytes {
		part.tail = nil
	}
	return err
}

// each calls visit on the keys of a partition, which are borrowed for the call.
func (s *spilledKeys) each(ctx context.Context, partition int, visit func(key []byte, a, b int64) error) (err error) {
	part := &s.parts[partition]
	for _, load := range part.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.buffer, err = load(s.buffer); err != nil {
			return err
		}
		if err := eachSpilledKey(s.buffer, visit); err != nil {
			return err
		}
	}
	return eachSpilledKey(part.tail, visit)
}

func eachSpilledKey(block []byte, visit func(key []byte, a, b int64) error) error {
	for len(block) > 0 {
		a, aSize := binary.Varint(block)
		b, bSize := binary.Varint(block[aSize:])
		length, lengthSize := binary.Uvarint(block[aSize+bSize:])
		block = block[aSize+bSize+lengthSize:]
		if err := visit(block[:length], a, b); err != nil {
			return err
		}
		block = block[length:]
	}
	return nil
}

// spill moves the keys that are in memory to partitions, where those to come will go too.
func (l *keyLoader) spill() error {
	l.spilled = &spilledKeys{space: l.options.Space}
	defer l.set.keys.clear()
	for key, sequence := range l.set.keys.all() {
		if err := l.spilled.add(key, xxh3.Hash(key), sequence, 0); err != nil {
			return err
		}
	}
	return nil
}

// findPositions turns the spilled keys into the positions that they delete.
func (l *keyLoader) findPositions(ctx context.Context) error {
	const tails = 2 * keyPartitions * keyBlockBytes
	l.options.Memory.Note(tails)
	defer l.options.Memory.Drop(tails)
	rows, files := &spilledKeys{space: l.options.Space}, l.set.applied
	err := l.eachKey(ctx, l.subset(l.set.columns), files, func(key []byte, file int, position int64) error {
		return rows.add(key, xxh3.Hash(key), int64(file), position)
	})
	if err != nil {
		return err
	}
	table := keyTable{account: l.options.Memory, assured: assuredKeyBytes}
	defer table.clear()
	deleted := make([]positionSet, len(files))
	for partition := range keyPartitions {
		match := func() error {
			defer table.clear()
			return rows.each(ctx, partition, func(key []byte, file, position int64) error {
				if table.newest(key, xxh3.Hash(key)) > files[file].SequenceNumber && deleted[file].add(position) {
					l.options.Memory.Note(positionsPerPage / 8)
					l.deletes.held.Add(positionsPerPage / 8)
				}
				return nil
			})
		}
		err := l.spilled.each(ctx, partition, func(key []byte, sequence, _ int64) error {
			for !table.add(key, xxh3.Hash(key), sequence) { // a partition that is still too large is matched in parts
				if err := match(); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil && table.count > 0 {
			err = match()
		}
		if err != nil {
			return err
		}
	}
	l.set.positions = make(map[*manifest.Entry]positionSet, len(files))
	for i, file := range files {
		l.set.positions[file.Entry] = deleted[i]
	}
	return nil
}
