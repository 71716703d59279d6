package manifest

import (
	"errors"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
)

// storedEntry has the fields of every format version. A version's schema picks among them.
type storedEntry struct {
	Status             int     `avro:"status"`
	SnapshotID         any     `avro:"snapshot_id"` // required in version 1, and optional since
	SequenceNumber     *int64  `avro:"sequence_number"`
	FileSequenceNumber *int64  `avro:"file_sequence_number"`
	Content            int     `avro:"content"`
	Path               string  `avro:"file_path"`
	Format             Format  `avro:"file_format"`
	RecordCount        int64   `avro:"record_count"`
	Size               int64   `avro:"file_size_in_bytes"`
	BlockSize          int64   `avro:"block_size_in_bytes"`
	KeyMetadata        []byte  `avro:"key_metadata"`
	SplitOffsets       []int64 `avro:"split_offsets"`
	EqualityIDs        []int   `avro:"equality_ids"`
	SortOrderID        *int    `avro:"sort_order_id"`
	FirstRowID         *int64  `avro:"first_row_id"`
	ReferencedDataFile *string `avro:"referenced_data_file"`
	ContentOffset      *int64  `avro:"content_offset"`
	ContentSize        *int64  `avro:"content_size_in_bytes"`
}

func (s *storedEntry) set(e *Entry) {
	const defaultBlockSize = 64 << 20
	*s = storedEntry{
		Status:             int(e.Status),
		SequenceNumber:     unlessNone(&e.SequenceNumber),
		FileSequenceNumber: unlessNone(&e.FileSequenceNumber),
		Content:            int(e.Content),
		Path:               e.Path,
		Format:             e.Format,
		RecordCount:        e.RecordCount,
		Size:               e.Size,
		BlockSize:          defaultBlockSize,
		KeyMetadata:        e.KeyMetadata,
		SplitOffsets:       unlessEmpty(e.SplitOffsets),
		EqualityIDs:        unlessEmpty(e.EqualityIDs),
		FirstRowID:         unlessNone(&e.FirstRowID),
	}
	if e.Content != PositionDeletes {
		s.SortOrderID = &e.SortOrderID
	}
	if e.ReferencedDataFile != "" {
		s.ReferencedDataFile = &e.ReferencedDataFile
	}
	if e.IsDeletionVector() {
		s.ContentOffset, s.ContentSize = &e.ContentOffset, &e.ContentSize
	}
}

func unlessNone(n *int64) *int64 {
	if *n == iceberg.None {
		return nil
	}
	return n
}

func unlessEmpty[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}

// layouts are the records of one format version. An entry is cut around its partition, whose type
// differs from table to table, and around its statistics, which are already encoded.
type layouts struct {
	beforePartition, beforeMetrics, afterMetrics avro.Layout
	manifest                                     avro.Layout
}

var layoutsByVersion = sync.OnceValues(func() (all [4]layouts, err error) {
	layoutOf := func(fields []iceberg.Field) avro.Layout {
		layout, failure := avro.LayoutOf(fields)
		err = errors.Join(err, failure)
		return layout
	}
	for version := 1; version < len(all); version++ {
		outer := entryFields(version, nil)
		last := len(outer) - 1
		fields := slices.Concat(outer[:last], outer[last].Type.Fields) // a record within a record has no framing
		at := func(id int) int { return slices.IndexFunc(fields, func(f iceberg.Field) bool { return f.ID == id }) }
		all[version] = layouts{
			beforePartition: layoutOf(fields[:at(idPartition)]),
			beforeMetrics:   layoutOf(fields[at(idPartition)+1 : at(metricIDs[columnSizes])]),
			afterMetrics:    layoutOf(fields[at(metricIDs[upperBounds])+1:]),
			manifest:        layoutOf(listFields(version)),
		}
	}
	return all, err
})

// entryEncoder encodes the entries of one manifest.
type entryEncoder struct {
	avro.Encoder
	layouts
	version   int
	partition []iceberg.Field
	stored    storedEntry
}

func newEntryEncoder(version int, partition []iceberg.Field) (*entryEncoder, error) {
	all, err := layoutsByVersion()
	return &entryEncoder{Encoder: avro.NewEncoder(1 << 10), layouts: all[version], version: version, partition: partition}, err
}

// write reports whether the entry's partition fits.
func (x *entryEncoder) write(e *Entry) bool {
	if len(e.Partition) != len(x.partition) {
		return false
	}
	x.stored.set(e)
	x.stored.SnapshotID = unlessNone(&e.SnapshotID)
	if x.version == 1 {
		x.stored.SnapshotID = e.SnapshotID
	}
	x.WriteFields(x.beforePartition, &x.stored)
	for i := range x.partition {
		if !writeValue(x.Encoder, x.partition[i].Type, e.Partition[i]) {
			return false
		}
	}
	x.WriteFields(x.beforeMetrics, &x.stored)
	for _, encoded := range e.Metrics.maps {
		x.WritePresent(encoded != nil)
		x.WriteRaw(encoded)
	}
	x.WriteFields(x.afterMetrics, &x.stored)
	return true
}

// storedManifest is a record of a manifest list. Its counts are pointers in version 1, where they are optional.
type storedManifest[FileCount, RowCount any] struct {
	Path              string          `avro:"manifest_path"`
	Length            int64           `avro:"manifest_length"`
	SpecID            int             `avro:"partition_spec_id"`
	Content           int             `avro:"content"`
	SequenceNumber    int64           `avro:"sequence_number"`
	MinSequenceNumber int64           `avro:"min_sequence_number"`
	AddedSnapshotID   int64           `avro:"added_snapshot_id"`
	AddedFiles        FileCount       `avro:"added_files_count"`
	ExistingFiles     FileCount       `avro:"existing_files_count"`
	DeletedFiles      FileCount       `avro:"deleted_files_count"`
	AddedRows         RowCount        `avro:"added_rows_count"`
	ExistingRows      RowCount        `avro:"existing_rows_count"`
	DeletedRows       RowCount        `avro:"deleted_rows_count"`
	Partitions        []storedSummary `avro:"partitions"`
	KeyMetadata       []byte          `avro:"key_metadata"`
	FirstRowID        *int64          `avro:"first_row_id"`
}

// storedSummary is a Summary with the names of its fields.
type storedSummary struct {
	ContainsNull bool   `avro:"contains_null"`
	ContainsNaN  *bool  `avro:"contains_nan"`
	Lower        []byte `avro:"lower_bound"`
	Upper        []byte `avro:"upper_bound"`
}

// storedSummaries reuses the space of dst. It keeps nil, which is unknown, apart from the empty list of an unpartitioned table.
func storedSummaries(dst []storedSummary, summaries []Summary) []storedSummary {
	if summaries == nil {
		return nil
	}
	dst = slices.Grow(dst[:0], len(summaries)+1)
	for _, s := range summaries {
		dst = append(dst, storedSummary(s))
	}
	return dst
}

func writeManifests[FileCount, RowCount any](out avro.Encoder, layout avro.Layout, manifests []*Manifest,
	files func(*int64) FileCount, rows func(*int64) RowCount) {
	var stored storedManifest[FileCount, RowCount]
	for _, m := range manifests {
		stored = storedManifest[FileCount, RowCount]{
			Path:              m.Path,
			Length:            m.Length,
			SpecID:            m.SpecID,
			SequenceNumber:    m.SequenceNumber,
			MinSequenceNumber: m.MinSequenceNumber,
			AddedSnapshotID:   m.AddedSnapshotID,
			AddedFiles:        files(&m.Files[Added]),
			ExistingFiles:     files(&m.Files[Existing]),
			DeletedFiles:      files(&m.Files[Deleted]),
			AddedRows:         rows(&m.Rows[Added]),
			ExistingRows:      rows(&m.Rows[Existing]),
			DeletedRows:       rows(&m.Rows[Deleted]),
			Partitions:        storedSummaries(stored.Partitions, m.Partitions),
			KeyMetadata:       m.KeyMetadata,
			FirstRowID:        unlessNone(&m.FirstRowID),
		}
		if m.HoldsDeletes {
			stored.Content = 1
		}
		out.WriteFields(layout, &stored)
	}
}

func narrowUnlessNone(n *int64) *int32 {
	if *n == iceberg.None {
		return nil
	}
	return new(int32(*n))
}

func encodeList(version int, header map[string]string, manifests []*Manifest) ([]byte, error) {
	all, err := layoutsByVersion()
	if err != nil {
		return nil, err
	}
	file, err := avro.NewBuffer(listSchemas()[version], avro.Deflate, header)
	if err != nil {
		return nil, err
	}
	block := avro.NewEncoder(256 * len(manifests))
	if version == 1 {
		writeManifests(block, all[version].manifest, manifests, narrowUnlessNone, unlessNone)
	} else {
		files, rows := func(n *int64) int32 { return int32(*n) }, func(n *int64) int64 { return *n }
		writeManifests(block, all[version].manifest, manifests, files, rows)
	}
	// Other readers cannot check a list's length, so it is one block: cut anywhere, it is visibly broken or empty.
	if err := file.WriteBlock(len(manifests), block); err != nil {
		return nil, err
	}
	return file.Finish(), nil
}
