package manifest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// entriesKey is everything besides a manifest's bytes that its entries depend on.
type entriesKey struct {
	specID                                 int
	snapshotID, sequenceNumber, firstRowID int64
	partitionKinds                         string
}

func keyOf(m *Manifest, partition []iceberg.Field) entriesKey {
	kinds := make([]byte, len(partition))
	for i, f := range partition {
		kinds[i] = byte(f.Type.Kind)
	}
	return entriesKey{m.SpecID, m.AddedSnapshotID, m.SequenceNumber, m.FirstRowID, string(kinds)}
}

// Peek returns what Read would, if the store's cache has it.
func Peek(store *blobio.Store, md *iceberg.Metadata, m *Manifest) (entries []Entry, ok bool) {
	spec := md.SpecByID(m.SpecID)
	if spec == nil || len(m.KeyMetadata) > 0 {
		return nil, false
	}
	return blobio.Peek[[]Entry](store, m.Path, keyOf(m, md.PartitionFields(spec)))
}

// Read returns a manifest's entries, deleted ones included. Partition values
// have the types that md gives their fields.
func Read(ctx context.Context, store *blobio.Store, md *iceberg.Metadata, m *Manifest) ([]Entry, error) {
	if len(m.KeyMetadata) > 0 {
		return nil, errEncrypted(m.Path)
	}
	spec := md.SpecByID(m.SpecID)
	if spec == nil {
		return nil, corrupt("manifest", m.Path, fmt.Errorf("the table has no partition spec %d", m.SpecID))
	}
	partition := md.PartitionFields(spec)
	return blobio.Cached(ctx, store, m.Path, keyOf(m, partition), func() ([]Entry, int64, error) {
		file, err := open(ctx, store, "manifest", m.Path)
		if err != nil {
			return nil, 0, err
		}
		entries, err := decodeEntries(ctx, file, m, spec, partition)
		if err != nil && ctx.Err() == nil {
			err = corrupt("manifest", m.Path, err)
		}
		entrySize := int(unsafe.Sizeof(Entry{})) + len(partition)*int(unsafe.Sizeof(iceberg.Value{}))
		return entries, file.retained + int64(cap(entries)*entrySize), err
	})
}

func errEncrypted(location string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "encrypted tables are not supported: %s is encrypted", blobio.Redact(location))
}

func decodeEntries(ctx context.Context, file *container, m *Manifest, spec *iceberg.PartitionSpec, partition []iceberg.Field) ([]Entry, error) {
	decoder := entryDecoder{spec: spec, partition: partition}
	layout, err := compile(file.Schema, idsByName.entry, []int{idStatus, idDataFile}, decoder.entryField)
	if err != nil {
		return nil, err
	}
	promised := m.LiveFiles() + max(m.Files[Deleted], 0)
	entries := make([]Entry, 0, max(0, min(promised, file.fileSize/8)))
	nextRowID := m.FirstRowID
	err = file.each(ctx, func(d *avro.Decoder) {
		entries = append(entries, Entry{
			SnapshotID: m.AddedSnapshotID, SequenceNumber: iceberg.None, FileSequenceNumber: iceberg.None, FirstRowID: iceberg.None,
			DataFile: DataFile{SpecID: m.SpecID, Partition: decoder.values.take(len(partition))},
		})
		e := &entries[len(entries)-1]
		layout.read(d, e)
		if err := e.inherit(m, &nextRowID); err != nil {
			d.Fail(err)
		}
	})
	// Some writers misstate a length or a count, so one that is right is enough.
	if err == nil && (int64(len(entries)) < promised && file.fileSize != m.Length || m.Files[Added] == iceberg.None && file.fileSize < m.Length) {
		err = fmt.Errorf("it is cut short, at %d entries in %d bytes", len(entries), file.fileSize)
	}
	return entries, err
}

// inherit checks a decoded entry, and fills in what it leaves to its manifest.
func (e *Entry) inherit(m *Manifest, nextRowID *int64) error {
	if e.Status > Deleted || e.Content > EqualityDeletes || e.Path == "" || e.RecordCount < 0 || (e.Content != Data) != m.HoldsDeletes {
		return errors.New("an entry has an invalid status, content, path or record count")
	}
	inherits := e.Status == Added || m.SequenceNumber == 0
	if e.SequenceNumber == iceberg.None {
		if !inherits && e.Status != Deleted {
			return fmt.Errorf("the entry for %s has no sequence number", blobio.Redact(e.Path))
		}
		e.SequenceNumber = m.SequenceNumber
	}
	if e.FileSequenceNumber == iceberg.None && inherits {
		e.FileSequenceNumber = m.SequenceNumber
	}
	if *nextRowID == iceberg.None {
		e.FirstRowID = iceberg.None
	} else if e.FirstRowID == iceberg.None && e.Status != Deleted && e.Content == Data {
		e.FirstRowID = *nextRowID
		*nextRowID += e.RecordCount
	}
	return nil
}

// slab hands out small slices from larger allocations.
type slab[T any] struct {
	free []T
	size int
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.size = max(n, min(2*s.size, 1024))
		s.free = make([]T, s.size)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

type entryDecoder struct {
	spec      *iceberg.PartitionSpec
	partition []iceberg.Field
	values    slab[iceberg.Value]
	offsets   slab[int64]
}

// small narrows an enumeration without letting a large number wrap into a valid one.
func small(n int64) uint8 { return uint8(min(uint64(n), 255)) }

func (x *entryDecoder) entryField(id int, s *avro.Schema) (reader[Entry], error) {
	switch id {
	case idStatus:
		return readLong(s, func(e *Entry, n int64) { e.Status = Status(small(n)) })
	case idSnapshotID:
		return readLong(s, func(e *Entry, n int64) { e.SnapshotID = n })
	case idSequenceNumber:
		return readLong(s, func(e *Entry, n int64) { e.SequenceNumber = n })
	case idFileSequenceNumber:
		return readLong(s, func(e *Entry, n int64) { e.FileSequenceNumber = n })
	case idDataFile:
		requiredIDs := []int{idPath, idFormat, idRecordCount}
		if !x.spec.IsUnpartitioned() {
			requiredIDs = append(requiredIDs, idPartition)
		}
		file, err := compile(s, idsByName.entry, requiredIDs, x.fileField)
		return file.read, err
	}
	return nil, nil
}

func (x *entryDecoder) fileField(id int, s *avro.Schema) (reader[Entry], error) {
	if metric := slices.Index(metricIDs[:], id); metric >= 0 {
		return readMetric(s, metric), nil
	}
	switch id {
	case idContent:
		return readLong(s, func(e *Entry, n int64) { e.Content = Content(small(n)) })
	case idPath:
		return readBytes(s, func(e *Entry, b []byte) { e.Path = view(b) })
	case idFormat:
		return readBytes(s, func(e *Entry, b []byte) { e.Format = Format(strings.ToUpper(view(b))) })
	case idPartition:
		return readPartition(s, x.spec, x.partition)
	case idRecordCount:
		return readLong(s, func(e *Entry, n int64) { e.RecordCount = n })
	case idSize:
		return readLong(s, func(e *Entry, n int64) { e.Size = n })
	case idKeyMetadata:
		return readBytes(s, func(e *Entry, b []byte) { e.KeyMetadata = b })
	case idSplitOffsets:
		return readArray(s, func(item *avro.Schema) (reader[Entry], error) {
			return readLong(item, func(e *Entry, n int64) {
				if e.SplitOffsets == nil {
					e.SplitOffsets = x.offsets.take(1)[:0]
				}
				e.SplitOffsets = append(e.SplitOffsets, n)
			})
		})
	case idEqualityIDs:
		return readArray(s, func(item *avro.Schema) (reader[Entry], error) {
			return readLong(item, func(e *Entry, n int64) { e.EqualityIDs = append(e.EqualityIDs, int(n)) })
		})
	case idSortOrderID:
		return readLong(s, func(e *Entry, n int64) { e.SortOrderID = int(n) })
	case idFirstRowID:
		return readLong(s, func(e *Entry, n int64) { e.FirstRowID = n })
	case idReferencedDataFile:
		return readBytes(s, func(e *Entry, b []byte) { e.ReferencedDataFile = view(b) })
	case idContentOffset:
		return readLong(s, func(e *Entry, n int64) { e.ContentOffset = n })
	case idContentSize:
		return readLong(s, func(e *Entry, n int64) { e.ContentSize = n })
	}
	return nil, nil
}

// readMetric finds the extent of a map of statistics, without decoding it.
// Statistics are optional, so a map of an unexpected shape is skipped.
func readMetric(s *avro.Schema, metric int) reader[Entry] {
	if s.Type != avro.Array || len(s.Items.Fields) != 2 {
		return nil
	}
	isBound := metric >= lowerBounds
	key, value := s.Items.Fields[0].Schema, s.Items.Fields[1].Schema
	valueType := avro.Long
	if isBound {
		valueType = avro.Bytes
	}
	if key.Type != avro.Int || value.Type != valueType {
		return nil
	}
	return func(d *avro.Decoder, e *Entry) {
		start := d.Rest()
		for n := d.Count(); n > 0; n = d.Count() {
			if !isBound {
				d.SkipLongs(2 * n)
				continue
			}
			for ; n > 0 && d.Err() == nil; n-- {
				d.Long()
				d.Bytes()
			}
		}
		e.Metrics.maps[metric] = start[:len(start)-len(d.Rest())]
	}
}
