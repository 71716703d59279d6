// Package manifest reads and writes manifests and manifest lists.
//
// What Read and ReadList return is cached and shared, so nobody may change it.
// Inheritance is already resolved in it: every entry has its snapshot id,
// sequence numbers and, where the table has row lineage, its first row id.
//
// Column statistics stay in their Avro encoding until a column is asked for.
// Planning therefore pays only for the columns in its filter, one decoded
// manifest serves every query, and rewriting a manifest copies bytes.
package manifest

import (
	"github.com/icebergsql/icebergsql/iceberg"
)

// Content is what a file holds.
type Content uint8

// The kinds of content. A deletion vector is PositionDeletes in the Puffin format.
const (
	Data Content = iota
	PositionDeletes
	EqualityDeletes
)

// Format is a file format's name, in upper case.
type Format string

// The file formats.
const (
	Parquet Format = "PARQUET"
	Avro    Format = "AVRO"
	ORC     Format = "ORC"
	Puffin  Format = "PUFFIN"
)

// DataFile describes a data file, a delete file or a deletion vector.
type DataFile struct {
	Content Content
	Path    string
	Format  Format
	SpecID  int
	// Partition has one value for each field of the spec.
	Partition []iceberg.Value
	// RecordCount is the number of rows, or a deletion vector's cardinality.
	RecordCount int64
	Size        int64
	Metrics     Metrics
	// KeyMetadata is set for an encrypted file.
	KeyMetadata  []byte
	SplitOffsets []int64
	EqualityIDs  []int
	// SortOrderID is 0 for an unsorted file.
	SortOrderID int
	// ReferencedDataFile is the one data file that position deletes apply to, if that is known.
	ReferencedDataFile string
	// ContentOffset and ContentSize locate a deletion vector within its file.
	ContentOffset, ContentSize int64
}

// FileID identifies a DataFile. Deletion vectors share files, so a path is not enough.
type FileID struct {
	Path   string
	Offset int64
}

// ID returns the file's identity.
func (f *DataFile) ID() FileID { return FileID{f.Path, f.ContentOffset} }

// IsDeletionVector reports whether f is a deletion vector.
func (f *DataFile) IsDeletionVector() bool { return f.Content == PositionDeletes && f.Format == Puffin }

// Target returns the path of the one data file that position deletes apply to, or "" if there may be several.
func (f *DataFile) Target() string {
	if f.Content != PositionDeletes || f.ReferencedDataFile != "" {
		return f.ReferencedDataFile
	}
	if lower, upper := f.Metrics.Bounds(iceberg.DeletePathFieldID, stringType); lower == upper {
		return lower.Text()
	}
	return ""
}

// MayDeleteFrom reports whether position deletes may name a data file.
func (f *DataFile) MayDeleteFrom(path string) bool {
	if f.ReferencedDataFile != "" {
		return f.ReferencedDataFile == path
	}
	lower, upper := f.Metrics.Bounds(iceberg.DeletePathFieldID, stringType)
	if upper.Text() == "" || lower.Text() > upper.Text() {
		return true
	}
	return lower.Text() <= path && path <= upper.Text()
}

// Status is what the snapshot that wrote a manifest did with a file.
type Status uint8

// The statuses. A Deleted entry is not part of its snapshot.
const (
	Existing Status = iota
	Added
	Deleted
)

// Entry is a file as a manifest tracks it.
type Entry struct {
	Status Status
	// SnapshotID is the snapshot that added or deleted the file. It is iceberg.None until the file is committed.
	SnapshotID int64
	// SequenceNumber is the age of the file's contents, which decides the
	// deletes that apply. FileSequenceNumber is that of the commit that added
	// it. Write takes iceberg.None in an Added entry to mean the commit's own.
	SequenceNumber, FileSequenceNumber int64
	// FirstRowID is the row id of the first row, or iceberg.None.
	FirstRowID int64
	DataFile
}

// Manifest is a manifest as its list describes it. A count that a version 1 list leaves out is iceberg.None.
type Manifest struct {
	Path   string
	Length int64
	SpecID int
	// HoldsDeletes tells a manifest of delete files from one of data files.
	HoldsDeletes                      bool
	SequenceNumber, MinSequenceNumber int64
	AddedSnapshotID                   int64
	// Files and Rows count the entries, and their records, by Status.
	Files, Rows [3]int64
	// Partitions summarises each field of the spec. It is empty when nothing is known.
	Partitions  []Summary
	KeyMetadata []byte
	// FirstRowID is iceberg.None until row ids are assigned.
	FirstRowID int64
}

// IsEmpty reports whether the manifest is known to have no live file.
func (m *Manifest) IsEmpty() bool { return m.Files[Added] == 0 && m.Files[Existing] == 0 }

// LiveFiles returns the number of files that are not deleted, or 0 when that is not recorded.
func (m *Manifest) LiveFiles() int64 { return max(m.Files[Added], 0) + max(m.Files[Existing], 0) }

// LiveRows returns the number of records in the files that are not deleted, or 0 when that is not recorded.
func (m *Manifest) LiveRows() int64 { return max(m.Rows[Added], 0) + max(m.Rows[Existing], 0) }

// Summary describes one partition field over a manifest's files.
type Summary struct {
	ContainsNull bool
	// ContainsNaN is nil when it was not recorded.
	ContainsNaN *bool
	// Lower and Upper are in the binary single-value form, or nil.
	Lower, Upper []byte
}
