package manifest

import (
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
)

// The field ids of a manifest entry.
const (
	idStatus             = 0
	idSnapshotID         = 1
	idDataFile           = 2
	idSequenceNumber     = 3
	idFileSequenceNumber = 4
	idPath               = 100
	idFormat             = 101
	idPartition          = 102
	idRecordCount        = 103
	idSize               = 104
	idBlockSize          = 105
	idKeyMetadata        = 131
	idSplitOffsets       = 132
	idContent            = 134
	idEqualityIDs        = 135
	idSortOrderID        = 140
	idFirstRowID         = 142
	idReferencedDataFile = 143
	idContentOffset      = 144
	idContentSize        = 145
)

var metricIDs = [metricCount]int{108, 109, 110, 137, 125, 128}

// The field ids of a manifest list's record.
const (
	idManifestPath           = 500
	idManifestLength         = 501
	idSpecID                 = 502
	idAddedSnapshotID        = 503
	idAddedFiles             = 504
	idExistingFiles          = 505
	idDeletedFiles           = 506
	idPartitions             = 507
	idContainsNull           = 509
	idLowerBound             = 510
	idUpperBound             = 511
	idAddedRows              = 512
	idExistingRows           = 513
	idDeletedRows            = 514
	idManifestSequenceNumber = 515
	idMinSequenceNumber      = 516
	idManifestContent        = 517
	idContainsNaN            = 518
	idManifestKeyMetadata    = 519
	idManifestFirstRowID     = 520
)

var (
	booleanType = iceberg.Type{Kind: iceberg.Boolean}
	intType     = iceberg.Type{Kind: iceberg.Int}
	longType    = iceberg.Type{Kind: iceberg.Long}
	stringType  = iceberg.Type{Kind: iceberg.String}
	binaryType  = iceberg.Type{Kind: iceberg.Binary}
)

func required(id int, name string, t iceberg.Type) iceberg.Field {
	return iceberg.Field{ID: id, Name: name, Type: t, Required: true}
}

func optional(id int, name string, t iceberg.Type) iceberg.Field {
	return iceberg.Field{ID: id, Name: name, Type: t}
}

// when returns fields if a condition on the format version holds.
func when(condition bool, fields ...iceberg.Field) []iceberg.Field {
	if condition {
		return fields
	}
	return nil
}

// entryFields is the schema of a manifest.
func entryFields(version int, partition []iceberg.Field) []iceberg.Field {
	metric := func(index int, name string, keyID int, value iceberg.Type) iceberg.Field {
		return optional(metricIDs[index], name, iceberg.MapOf(keyID, intType, keyID+1, value, true))
	}
	file := slices.Concat(
		when(version >= 2, required(idContent, "content", intType)),
		[]iceberg.Field{
			required(idPath, "file_path", stringType),
			required(idFormat, "file_format", stringType),
			required(idPartition, "partition", iceberg.StructOf(partition...)),
			required(idRecordCount, "record_count", longType),
			required(idSize, "file_size_in_bytes", longType),
		},
		when(version == 1, required(idBlockSize, "block_size_in_bytes", longType)),
		[]iceberg.Field{
			metric(columnSizes, "column_sizes", 117, longType),
			metric(valueCounts, "value_counts", 119, longType),
			metric(nullCounts, "null_value_counts", 121, longType),
			metric(nanCounts, "nan_value_counts", 138, longType),
			metric(lowerBounds, "lower_bounds", 126, binaryType),
			metric(upperBounds, "upper_bounds", 129, binaryType),
			optional(idKeyMetadata, "key_metadata", binaryType),
			optional(idSplitOffsets, "split_offsets", iceberg.ListOf(133, longType, true)),
		},
		when(version >= 2, optional(idEqualityIDs, "equality_ids", iceberg.ListOf(136, intType, true))),
		[]iceberg.Field{optional(idSortOrderID, "sort_order_id", intType)},
		when(version >= 3, optional(idFirstRowID, "first_row_id", longType)),
		when(version >= 2, optional(idReferencedDataFile, "referenced_data_file", stringType)),
		when(version >= 3, optional(idContentOffset, "content_offset", longType), optional(idContentSize, "content_size_in_bytes", longType)),
	)
	return slices.Concat(
		[]iceberg.Field{required(idStatus, "status", intType), {ID: idSnapshotID, Name: "snapshot_id", Type: longType, Required: version == 1}},
		when(version >= 2, optional(idSequenceNumber, "sequence_number", longType), optional(idFileSequenceNumber, "file_sequence_number", longType)),
		[]iceberg.Field{required(idDataFile, "data_file", iceberg.StructOf(file...))},
	)
}

// listFields is the schema of a manifest list.
func listFields(version int) []iceberg.Field {
	count := func(id int, name string, t iceberg.Type) iceberg.Field {
		return iceberg.Field{ID: id, Name: name, Type: t, Required: version >= 2}
	}
	summary := iceberg.StructOf(
		required(idContainsNull, "contains_null", booleanType), optional(idContainsNaN, "contains_nan", booleanType),
		optional(idLowerBound, "lower_bound", binaryType), optional(idUpperBound, "upper_bound", binaryType),
	)
	return slices.Concat(
		[]iceberg.Field{
			required(idManifestPath, "manifest_path", stringType),
			required(idManifestLength, "manifest_length", longType),
			required(idSpecID, "partition_spec_id", intType),
		},
		when(version >= 2,
			required(idManifestContent, "content", intType),
			required(idManifestSequenceNumber, "sequence_number", longType),
			required(idMinSequenceNumber, "min_sequence_number", longType)),
		[]iceberg.Field{
			required(idAddedSnapshotID, "added_snapshot_id", longType),
			count(idAddedFiles, "added_files_count", intType),
			count(idExistingFiles, "existing_files_count", intType),
			count(idDeletedFiles, "deleted_files_count", intType),
			count(idAddedRows, "added_rows_count", longType),
			count(idExistingRows, "existing_rows_count", longType),
			count(idDeletedRows, "deleted_rows_count", longType),
			optional(idPartitions, "partitions", iceberg.ListOf(508, summary, true)),
			optional(idManifestKeyMetadata, "key_metadata", binaryType),
		},
		when(version >= 3, optional(idManifestFirstRowID, "first_row_id", longType)),
	)
}

// idsByName serves files whose writer left the field ids out of the Avro schema.
var idsByName = func() (ids struct{ entry, list map[string]int }) {
	collect := func(fields []iceberg.Field) map[string]int {
		byName := map[string]int{}
		for f := range (&iceberg.Schema{Fields: fields}).All() {
			byName[f.Name] = f.ID
		}
		return byName
	}
	ids.entry, ids.list = collect(entryFields(3, nil)), collect(listFields(3))
	ids.list["added_data_files_count"] = idAddedFiles
	ids.list["existing_data_files_count"] = idExistingFiles
	ids.list["deleted_data_files_count"] = idDeletedFiles
	return ids
}()

// Building a schema's JSON costs more than encoding a small manifest.
var (
	entrySchemas, _ = lru.New[string, []byte](64)
	listSchemas     = sync.OnceValue(func() (byVersion [4][]byte) {
		for version := 1; version < len(byVersion); version++ {
			byVersion[version] = avro.SchemaFor("manifest_file", listFields(version))
		}
		return byVersion
	})
)

func entrySchema(version int, partition []iceberg.Field) []byte {
	key := []byte{byte(version)}
	for _, f := range partition {
		key = fmt.Appendf(key, "%d%q%s", f.ID, f.Name, f.Type)
	}
	schema, ok := entrySchemas.Get(string(key))
	if !ok {
		schema = avro.SchemaFor("manifest_entry", entryFields(version, partition))
		entrySchemas.Add(string(key), schema)
	}
	return schema
}
