package manifest

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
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
	file, err := avro.NewBuffer(entrySchema(md.FormatVersion, partition), avro.Deflate, header(md, m))
	if err != nil {
		return nil, err
	}
	block, err := newEntryEncoder(md.FormatVersion, partition)
	if err != nil {
		return nil, err
	}
	count := 0
	for i := range entries {
		e := &entries[i]
		fits := block.write(e) && e.SpecID == m.SpecID && (e.Content != Data) == m.HoldsDeletes
		if !fits {
			return nil, sqlerr.New(sqlerr.DataException,
				"the partition %v of %s does not fit partition spec %d", e.Partition, blobio.Redact(e.Path), m.SpecID)
		}
		m.count(e)
		count++
		if block.Buffered() >= blockSize || i == len(entries)-1 {
			if err := file.WriteBlock(count, block.Encoder); err != nil {
				return nil, err
			}
			count = 0
		}
	}
	data := file.Finish()
	if err := limit.WholeFile.Check(len(data), "a manifest", "lower commit.manifest.target-size-bytes"); err != nil {
		return nil, err
	}
	m.Length, m.Partitions = int64(len(data)), summarize(partition, entries)
	return m, store.WriteFile(ctx, location, data)
}

func (m *Manifest) count(e *Entry) {
	m.Files[e.Status]++
	m.Rows[e.Status] += e.RecordCount
	if e.Status == Deleted || e.SequenceNumber == iceberg.None {
		return
	}
	if m.MinSequenceNumber == iceberg.None || e.SequenceNumber < m.MinSequenceNumber {
		m.MinSequenceNumber = e.SequenceNumber
	}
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
