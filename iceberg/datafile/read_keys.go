package datafile

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/icebergsql/icebergsql/internal/memory"
)

const (
	// An entry is found by the number of its chunk and its offset there, in 32 bits.
	keyChunkBits   = 20
	mostKeyChunks  = 1<<(32-keyChunkBits) - 1
	firstKeyChunk  = 1 << 10
	fewestKeySlots = 64
)

// keyTable maps deleted keys to the greatest sequence number that deletes each. It holds no pointer
// for a key, so the collector does not scan it.
type keyTable struct {
	account *memory.Account
	assured int64 // how much it may hold even when the budget has no room
	held    int64

	slots  []uint64 // the upper half of a hash, and the place of its entry; zero is empty
	chunks [][]byte // of entries: a sequence number, a length and a key
	count  int
}

// newest returns zero for a key that is not deleted.
func (t *keyTable) newest(key []byte, hash uint64) int64 {
	if t.count == 0 {
		return 0
	}
	if _, entry := t.find(key, hash); entry != nil {
		return int64(binary.LittleEndian.Uint64(entry))
	}
	return 0
}

// find returns a key's slot and entry, or else the empty slot where it belongs.
func (t *keyTable) find(key []byte, hash uint64) (at int, entry []byte) {
	mask := len(t.slots) - 1
	for at = int(hash>>32) & mask; t.slots[at] != 0; at = (at + 1) & mask {
		if t.slots[at]>>32 != hash>>32 {
			continue
		}
		if entry := t.entry(t.slots[at]); bytes.Equal(keyOf(entry), key) {
			return at, entry
		}
	}
	return at, nil
}

func (t *keyTable) entry(slot uint64) []byte {
	return t.chunks[uint32(slot)>>keyChunkBits-1][slot&(1<<keyChunkBits-1):]
}

func keyOf(entry []byte) []byte {
	length, size := binary.Uvarint(entry[8:])
	return entry[8+size:][:length]
}

// add reports false if there is no room. There always is for one key.
func (t *keyTable) add(key []byte, hash uint64, sequence int64) bool {
	if 4*t.count >= 3*len(t.slots) && !t.growSlots() {
		return false
	}
	at, entry := t.find(key, hash)
	if entry != nil {
		binary.LittleEndian.PutUint64(entry, uint64(max(sequence, int64(binary.LittleEndian.Uint64(entry)))))
		return true
	}
	if !t.makeRoom(8 + binary.MaxVarintLen32 + len(key)) {
		return false
	}
	chunk := &t.chunks[len(t.chunks)-1]
	t.slots[at] = hash>>32<<32 | uint64(len(t.chunks))<<keyChunkBits | uint64(len(*chunk))
	*chunk = binary.LittleEndian.AppendUint64(*chunk, uint64(sequence))
	*chunk = append(binary.AppendUvarint(*chunk, uint64(len(key))), key...)
	t.count++
	return true
}

// makeRoom sees to it that the last chunk can take so many bytes.
func (t *keyTable) makeRoom(bytes int) bool {
	size := firstKeyChunk
	if len(t.chunks) > 0 {
		last := t.chunks[len(t.chunks)-1]
		if len(last)+bytes <= min(cap(last), 1<<keyChunkBits) {
			return true
		}
		size = min(2*cap(last), 1<<keyChunkBits)
	}
	size = max(size, bytes)
	if len(t.chunks) == mostKeyChunks || !t.hold(int64(size)) {
		return false
	}
	t.chunks = append(t.chunks, make([]byte, 0, size))
	return true
}

func (t *keyTable) growSlots() bool {
	old, size := t.slots, max(2*len(t.slots), fewestKeySlots)
	if !t.hold(8 * int64(size)) {
		return false
	}
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := int(slot>>32) & (size - 1)
		for t.slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		t.slots[at] = slot
	}
	t.held -= 8 * int64(len(old))
	t.account.Drop(8 * int64(len(old)))
	return true
}

func (t *keyTable) hold(bytes int64) bool {
	if t.count == 0 || t.held+bytes <= t.assured {
		t.account.Note(bytes)
	} else if !t.account.TryHold(bytes) {
		return false
	}
	t.held += bytes
	return true
}

// all yields each key and its sequence number.
func (t *keyTable) all() iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for _, slot := range t.slots {
			if slot == 0 {
				continue
			}
			if entry := t.entry(slot); !yield(keyOf(entry), int64(binary.LittleEndian.Uint64(entry))) {
				return
			}
		}
	}
}

// clear empties the table and gives back its memory.
func (t *keyTable) clear() {
	t.account.Drop(t.held)
	*t = keyTable{account: t.account, assured: t.assured}
}
