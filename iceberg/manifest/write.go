package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const blockSize = 256 << 10

// CanWrite reports whether manifests can be written for a spec: whether the types of its fields are known.
func CanWrite(md *iceberg.Metadata, specID int) bool {
	_, err := storedPartition(md, specID)
	return err == nil
}

func storedPartition(md *iceberg.Metadata, specID int) ([]iceberg.Field, error) {
	spec := md.SpecByID(specID)
	if spec == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no partition spec %d", specID)
	}
	fields := md.PartitionFields(spec)
	for i, f := range fields {
		switch transform := spec.Fields[i].Transform; {
		case f.Type.Kind.IsOrdered():
		case transform.Kind == iceberg.Void:
			fields[i].Type = intType
		default:
			return nil, sqlerr.New(sqlerr.FeatureNotSupported,
				"cannot write files partitioned by %q: its transform %s, or its column, is not known", f.Name, transform)
		}
	}
	return fields, nil
}

// Write stores a manifest for a snapshot. The entries, of which there is at
// least one, share a spec and are all data files or all delete files. The
// result's sequence numbers are iceberg.None where they await the commit's.
func Write(ctx context.Context, store *blobio.Store, md *iceberg.Metadata, location string, snapshotID int64, entries []Entry) (*Manifest, error) {
	m := &Manifest{
		Path: location, SpecID: entries[0].SpecID, HoldsDeletes: entries[0].Content != Data, AddedSnapshotID: snapshotID,
		SequenceNumber: iceberg.None, MinSequenceNumber: iceberg.None, FirstRowID: iceberg.None,
	}
	partition, err := storedPartition(md, m.SpecID)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	w, err := avro.NewWriter(&file, entrySchema(md.FormatVersion, partition), avro.Deflate, header(md, m))
	if err != nil {
		return nil, err
	}
	var block []byte
	count := 0
	for i := range entries {
		e := &entries[i]
		var ok bool
		block, ok = appendEntry(block, md.FormatVersion, partition, e)
		if !ok || e.SpecID != m.SpecID || (e.Content != Data) != m.HoldsDeletes {
			return nil, sqlerr.New(sqlerr.DataException, "the partition %v of %s does not fit partition spec %d", e.Partition, blobio.Redact(e.Path), m.SpecID)
		}
		m.Files[e.Status]++
		m.Rows[e.Status] += e.RecordCount
		if e.Status != Deleted && e.SequenceNumber != iceberg.None && (m.MinSequenceNumber == iceberg.None || e.SequenceNumber < m.MinSequenceNumber) {
			m.MinSequenceNumber = e.SequenceNumber
		}
		if count++; len(block) >= blockSize || i == len(entries)-1 {
			if err := w.WriteBlock(count, block); err != nil {
				return nil, err
			}
			block, count = block[:0], 0
		}
	}
	m.Length, m.Partitions = int64(file.Len()), summarize(partition, entries)
	return m, store.WriteFile(ctx, location, file.Bytes())
}

func header(md *iceberg.Metadata, m *Manifest) map[string]string {
	spec, schema := md.SpecByID(m.SpecID), md.Schema()
	// Readers bind the spec to this schema, so it must have the spec's columns.
	lacksSource := func(f iceberg.PartitionField) bool { return schema.Field(f.SourceID) == nil }
	for _, older := range slices.Backward(md.Schemas) {
		if slices.ContainsFunc(spec.Fields, lacksSource) {
			schema = older
		}
	}
	// Neither can fail to marshal.
	schemaJSON, _ := schema.MarshalJSON()
	specJSON, _ := json.Marshal(append([]iceberg.PartitionField{}, spec.Fields...))
	header := map[string]string{
		"schema": string(schemaJSON), "schema-id": strconv.Itoa(schema.ID),
		"partition-spec": string(specJSON), "partition-spec-id": strconv.Itoa(spec.ID),
		"format-version": strconv.Itoa(md.FormatVersion), "content": "data",
	}
	if m.HoldsDeletes {
		header["content"] = "deletes"
	}
	return header
}

func appendOptionalLong(dst []byte, n int64, present bool) []byte {
	if dst = avro.AppendPresent(dst, present); present {
		return avro.AppendLong(dst, n)
	}
	return dst
}

func appendUnlessNone(dst []byte, n int64) []byte {
	return appendOptionalLong(dst, n, n != iceberg.None)
}

func appendOptionalBytes[B []byte | string](dst []byte, b B, present bool) []byte {
	if dst = avro.AppendPresent(dst, present); present {
		return avro.AppendBytes(dst, b)
	}
	return dst
}

func appendOptionalList[T int | int64](dst []byte, items []T) []byte {
	if dst = appendOptionalLong(dst, int64(len(items)), len(items) > 0); len(items) == 0 {
		return dst
	}
	for _, n := range items {
		dst = avro.AppendLong(dst, int64(n))
	}
	return avro.AppendLong(dst, 0)
}

// appendEntry encodes the layout of entryFields. It reports whether the entry's partition fits.
func appendEntry(dst []byte, version int, partition []iceberg.Field, e *Entry) (_ []byte, ok bool) {
	if len(e.Partition) != len(partition) {
		return dst, false
	}
	dst = avro.AppendLong(dst, int64(e.Status))
	if version == 1 {
		dst = avro.AppendLong(dst, e.SnapshotID)
	} else {
		dst = appendUnlessNone(appendUnlessNone(appendUnlessNone(dst, e.SnapshotID), e.SequenceNumber), e.FileSequenceNumber)
		dst = avro.AppendLong(dst, int64(e.Content))
	}
	dst = avro.AppendBytes(avro.AppendBytes(dst, e.Path), string(e.Format))
	for i := range partition {
		if dst, ok = appendValue(dst, partition[i].Type, e.Partition[i]); !ok {
			return dst, false
		}
	}
	dst = avro.AppendLong(avro.AppendLong(dst, e.RecordCount), e.Size)
	if version == 1 {
		const defaultBlockSize = 64 << 20
		dst = avro.AppendLong(dst, defaultBlockSize)
	}
	for _, encoded := range e.Metrics.maps {
		dst = append(avro.AppendPresent(dst, encoded != nil), encoded...)
	}
	dst = appendOptionalList(appendOptionalBytes(dst, e.KeyMetadata, e.KeyMetadata != nil), e.SplitOffsets)
	if version >= 2 {
		dst = appendOptionalList(dst, e.EqualityIDs)
	}
	dst = appendOptionalLong(dst, int64(e.SortOrderID), e.Content != PositionDeletes)
	if version >= 3 {
		dst = appendUnlessNone(dst, e.FirstRowID)
	}
	if version >= 2 {
		dst = appendOptionalBytes(dst, e.ReferencedDataFile, e.ReferencedDataFile != "")
	}
	if version >= 3 {
		dst = appendOptionalLong(appendOptionalLong(dst, e.ContentOffset, e.IsDeletionVector()), e.ContentSize, e.IsDeletionVector())
	}
	return dst, true
}
