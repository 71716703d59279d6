package iceberg

import (
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// None stands for an absent snapshot id, schema id or row id.
const None = -1

// MainBranch is the branch that holds a table's current snapshot.
const MainBranch = "main"

// Snapshot is the state of a table's data at one commit.
type Snapshot struct {
	ID int64
	// ParentID is None for a first snapshot.
	ParentID       int64
	SequenceNumber int64
	TimestampMs    int64
	ManifestList   string
	// Manifests takes the place of ManifestList in some version 1 tables.
	Manifests []string
	Summary   map[string]string
	// SchemaID is None when the writer did not record it.
	SchemaID int
	// FirstRowID is None before format version 3.
	FirstRowID int64
	AddedRows  int64
	// KeyID names the key of an encrypted manifest list.
	KeyID string

	encoded encoded
}

// Operation returns "append", "overwrite", "delete" or "replace", or "" when it was not recorded.
func (s *Snapshot) Operation() string { return s.Summary["operation"] }

// storedID is a snapshot id in a metadata file. Some writers print its 64 bits unsigned.
type storedID int64

func (id *storedID) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	n, err := strconv.ParseInt(string(data), 10, 64)
	if unsigned, unsignedErr := strconv.ParseUint(string(data), 10, 64); unsignedErr == nil {
		n, err = int64(unsigned), nil
	}
	*id = storedID(n)
	return err
}

type snapshotJSON struct {
	SequenceNumber int64             `json:"sequence-number,omitempty"`
	ID             *storedID         `json:"snapshot-id"`
	ParentID       *storedID         `json:"parent-snapshot-id,omitempty"`
	TimestampMs    int64             `json:"timestamp-ms"`
	Summary        map[string]string `json:"summary,omitempty"`
	ManifestList   string            `json:"manifest-list,omitempty"`
	Manifests      []string          `json:"manifests,omitzero"`
	SchemaID       *int              `json:"schema-id,omitempty"`
	FirstRowID     *int64            `json:"first-row-id,omitempty"`
	AddedRows      *int64            `json:"added-rows,omitempty"`
	KeyID          string            `json:"key-id,omitempty"`
}

// MarshalJSON implements json.Marshaler. The result must not be modified.
func (s *Snapshot) MarshalJSON() ([]byte, error) {
	return s.encoded.orEncode(func() any {
		out := snapshotJSON{
			SequenceNumber: s.SequenceNumber, ID: new(storedID(s.ID)), ParentID: unless(storedID(s.ParentID), None), TimestampMs: s.TimestampMs,
			Summary: s.Summary, ManifestList: s.ManifestList, Manifests: s.Manifests, SchemaID: unless(s.SchemaID, None), KeyID: s.KeyID,
		}
		if s.FirstRowID != None {
			out.FirstRowID, out.AddedRows = &s.FirstRowID, &s.AddedRows
		}
		return out
	}), nil
}

// UnmarshalJSON implements json.Unmarshaler for a new Snapshot.
func (s *Snapshot) UnmarshalJSON(data []byte) error {
	var in snapshotJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.ID == nil || in.ManifestList == "" && in.Manifests == nil {
		return errors.New("a snapshot has no id or no manifest list")
	}
	s.ID, s.ParentID, s.SequenceNumber, s.TimestampMs = int64(*in.ID), int64(valueOr(in.ParentID, None)), in.SequenceNumber, in.TimestampMs
	s.ManifestList, s.Manifests, s.Summary, s.KeyID = in.ManifestList, in.Manifests, in.Summary, in.KeyID
	s.SchemaID, s.FirstRowID, s.AddedRows = valueOr(in.SchemaID, None), valueOr(in.FirstRowID, None), valueOr(in.AddedRows, 0)
	s.encoded.keep(data)
	return nil
}

// RefType tells a branch from a tag.
type RefType string

// The kinds of reference.
const (
	Branch RefType = "branch"
	Tag    RefType = "tag"
)

// Ref is a named snapshot. A retention setting of zero defers to the table's properties.
type Ref struct {
	SnapshotID         int64   `json:"snapshot-id"`
	Type               RefType `json:"type"`
	MinSnapshotsToKeep int     `json:"min-snapshots-to-keep,omitempty"`
	MaxSnapshotAgeMs   int64   `json:"max-snapshot-age-ms,omitempty"`
	MaxRefAgeMs        int64   `json:"max-ref-age-ms,omitempty"`
}

// SnapshotLogEntry records when a snapshot became current.
type SnapshotLogEntry struct {
	TimestampMs int64 `json:"timestamp-ms"`
	SnapshotID  int64 `json:"snapshot-id"`
}

// Snapshot returns the snapshot with the given id, or nil.
func (m *Metadata) Snapshot(id int64) *Snapshot {
	i, ok := m.positions.find(m.Snapshots, id)
	if !ok {
		i = m.snapshotIndex(id, len(m.Snapshots))
	}
	if i < 0 {
		return nil
	}
	return m.Snapshots[i]
}

// snapshotPositions indexes a history once it is searched often. A commit searches
// only a few times, and would otherwise pay for an index of every version.
type snapshotPositions struct {
	searches atomic.Int64
	once     sync.Once
	byID     map[int64]int
}

// find reports false when the snapshots must be searched instead.
func (p *snapshotPositions) find(snapshots []*Snapshot, id int64) (int, bool) {
	const often = 64
	if p == nil || p.searches.Add(1) < often {
		return 0, false
	}
	p.once.Do(func() {
		p.byID = make(map[int64]int, len(snapshots))
		for i, s := range snapshots {
			p.byID[s.ID] = i
		}
	})
	i, ok := p.byID[id]
	return i, ok && i < len(snapshots) && snapshots[i].ID == id
}

// snapshotIndex searches backwards from a position, then wraps around. Parents
// lie just before their children, so a walk through history takes linear time.
func (m *Metadata) snapshotIndex(id int64, before int) int {
	if id == None {
		return -1
	}
	count := len(m.Snapshots)
	for step := 1; step <= count; step++ {
		if i := (before - step + count) % count; m.Snapshots[i].ID == id {
			return i
		}
	}
	return -1
}

// Head returns the snapshot of a branch or tag, or nil when there is none.
func (m *Metadata) Head(ref string) *Snapshot {
	if r, ok := m.Refs[ref]; ok {
		return m.Snapshot(r.SnapshotID)
	}
	return nil
}

// CurrentSnapshot returns the head of the main branch, or nil for a table that was never written.
func (m *Metadata) CurrentSnapshot() *Snapshot { return m.Head(MainBranch) }

// Ancestors yields a snapshot, its parent, and so on, as far as they are retained.
func (m *Metadata) Ancestors(id int64) iter.Seq[*Snapshot] {
	return func(yield func(*Snapshot) bool) {
		i, next := len(m.Snapshots), id
		// The bound ends a cycle in corrupt metadata.
		for range m.Snapshots {
			if i = m.snapshotIndex(next, i); i < 0 || !yield(m.Snapshots[i]) {
				return
			}
			next = m.Snapshots[i].ParentID
		}
	}
}

// IsAncestor reports whether ancestor is the snapshot id or one of its retained ancestors.
func (m *Metadata) IsAncestor(ancestor, id int64) bool {
	for s := range m.Ancestors(id) {
		if s.ID == ancestor {
			return true
		}
	}
	return false
}

// SnapshotAt returns the snapshot that was current at a time.
func (m *Metadata) SnapshotAt(at time.Time) (*Snapshot, error) {
	for _, entry := range slices.Backward(m.SnapshotLog) {
		if entry.TimestampMs <= at.UnixMilli() {
			if s := m.Snapshot(entry.SnapshotID); s != nil {
				return s, nil
			}
			break
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no snapshot as of %s: its history starts later, or has expired",
		at.UTC().Format(time.RFC3339Nano))
}

// FindRef returns a branch or tag, or an error that suggests a similar name.
func (m *Metadata) FindRef(name string) (Ref, error) {
	ref, ok := m.Refs[name]
	if !ok {
		return ref, sqlerr.New(sqlerr.UndefinedObject, "the table has no branch or tag %q%s", name,
			sqlerr.Suggest(name, slices.Sorted(maps.Keys(m.Refs))))
	}
	return ref, nil
}

// SchemaOf returns the schema that a snapshot was written with, which time
// travel reads it by. Branches are read with the current schema instead.
func (m *Metadata) SchemaOf(s *Snapshot) *Schema {
	if s != nil {
		if schema := m.schemaByID(s.SchemaID); schema != nil {
			return schema
		}
	}
	return m.Schema()
}

// StatisticsFile describes a Puffin file of statistics for one snapshot.
type StatisticsFile struct {
	SnapshotID  int64          `json:"snapshot-id"`
	Path        string         `json:"statistics-path"`
	Size        int64          `json:"file-size-in-bytes"`
	FooterSize  int64          `json:"file-footer-size-in-bytes"`
	KeyMetadata string         `json:"key-metadata,omitempty"`
	Blobs       []BlobMetadata `json:"blob-metadata"`
}

// BlobMetadata describes one statistic in a StatisticsFile.
type BlobMetadata struct {
	Type           string            `json:"type"`
	SnapshotID     int64             `json:"snapshot-id"`
	SequenceNumber int64             `json:"sequence-number"`
	Fields         []int             `json:"fields"`
	Properties     map[string]string `json:"properties,omitempty"`
}

// PartitionStatisticsFile describes a file of statistics by partition for one snapshot.
type PartitionStatisticsFile struct {
	SnapshotID int64  `json:"snapshot-id"`
	Path       string `json:"statistics-path"`
	Size       int64  `json:"file-size-in-bytes"`
}
