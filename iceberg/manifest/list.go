package manifest

import (
	"context"
	"errors"
	"strconv"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
)

type (
	listKey   struct{}
	headerKey struct{ snapshotID int64 }
)

// manifestSize estimates the memory of a Manifest with its path and summaries.
const manifestSize = 512

// ReadList returns the manifests of a snapshot. A nil snapshot has none.
func ReadList(ctx context.Context, store *blobio.Store, snapshot *iceberg.Snapshot) ([]*Manifest, error) {
	switch {
	case snapshot == nil:
		return nil, nil
	case snapshot.KeyID != "":
		return nil, errEncrypted(snapshot.ManifestList)
	case snapshot.ManifestList == "":
		return describeInline(ctx, store, snapshot)
	}
	return blobio.Cached(ctx, store, snapshot.ManifestList, listKey{}, func() ([]*Manifest, int64, error) {
		file, err := open(ctx, store, "manifest list", snapshot.ManifestList)
		if err != nil {
			return nil, 0, err
		}
		manifests, err := decodeList(ctx, file, snapshot)
		if err != nil && ctx.Err() == nil {
			err = corrupt("manifest list", snapshot.ManifestList, err)
		}
		return manifests, file.retained + int64(len(manifests)+1)*manifestSize, err
	})
}

func uncounted(snapshot *iceberg.Snapshot) *Manifest {
	unknown := [3]int64{iceberg.None, iceberg.None, iceberg.None}
	return &Manifest{AddedSnapshotID: snapshot.ID, Files: unknown, Rows: unknown, FirstRowID: iceberg.None}
}

// describeInline serves a version 1 snapshot that names its manifests itself.
func describeInline(ctx context.Context, store *blobio.Store, snapshot *iceberg.Snapshot) ([]*Manifest, error) {
	manifests := make([]*Manifest, len(snapshot.Manifests))
	for i, location := range snapshot.Manifests {
		var err error
		manifests[i], err = blobio.Cached(ctx, store, location, headerKey{snapshot.ID}, func() (*Manifest, int64, error) {
			file, err := open(ctx, store, "manifest", location)
			if err != nil {
				return nil, 0, err
			}
			m := uncounted(snapshot)
			m.Path, m.Length = location, file.fileSize
			m.SpecID, _ = strconv.Atoi(string(file.Metadata["partition-spec-id"])) // Absent means the first.
			return m, manifestSize, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

func decodeList(ctx context.Context, file *container, snapshot *iceberg.Snapshot) ([]*Manifest, error) {
	layout, err := compile(file.Schema, idsByName.list, []int{idManifestPath, idSpecID}, listField)
	if err != nil {
		return nil, err
	}
	var manifests []*Manifest
	err = file.each(ctx, func(d *avro.Decoder) {
		m := uncounted(snapshot)
		if layout.read(d, m); m.Path == "" {
			d.Fail(errors.New("a manifest has no path"))
		}
		manifests = append(manifests, m)
	})
	if files, _ := strconv.Atoi(snapshot.Summary["total-data-files"]); err == nil && len(manifests) == 0 && files > 0 {
		err = errors.New("it is cut short: it is empty, but its snapshot has data files")
	}
	return manifests, err
}

func listField(id int, s *avro.Schema) (reader[Manifest], error) {
	statuses := [...]Status{Added, Existing, Deleted}
	switch id {
	case idManifestPath:
		return readBytes(s, func(m *Manifest, b []byte) { m.Path = string(b) })
	case idManifestLength:
		return readLong(s, func(m *Manifest, n int64) { m.Length = n })
	case idSpecID:
		return readLong(s, func(m *Manifest, n int64) { m.SpecID = int(n) })
	case idManifestContent:
		return readLong(s, func(m *Manifest, n int64) { m.HoldsDeletes = n != 0 })
	case idManifestSequenceNumber:
		return readLong(s, func(m *Manifest, n int64) { m.SequenceNumber = n })
	case idMinSequenceNumber:
		return readLong(s, func(m *Manifest, n int64) { m.MinSequenceNumber = n })
	case idAddedSnapshotID:
		return readLong(s, func(m *Manifest, n int64) { m.AddedSnapshotID = n })
	case idAddedFiles, idExistingFiles, idDeletedFiles:
		return readLong(s, func(m *Manifest, n int64) { m.Files[statuses[id-idAddedFiles]] = n })
	case idAddedRows, idExistingRows, idDeletedRows:
		return readLong(s, func(m *Manifest, n int64) { m.Rows[statuses[id-idAddedRows]] = n })
	case idManifestKeyMetadata:
		return readBytes(s, func(m *Manifest, b []byte) { m.KeyMetadata = b })
	case idManifestFirstRowID:
		return readLong(s, func(m *Manifest, n int64) { m.FirstRowID = n })
	case idPartitions:
		return readArray(s, func(item *avro.Schema) (reader[Manifest], error) {
			summary, err := compile(item, idsByName.list, []int{idContainsNull}, summaryField)
			return func(d *avro.Decoder, m *Manifest) {
				m.Partitions = append(m.Partitions, Summary{ContainsNull: true})
				summary.read(d, &m.Partitions[len(m.Partitions)-1])
			}, err
		})
	}
	return nil, nil
}

func summaryField(id int, s *avro.Schema) (reader[Summary], error) {
	switch id {
	case idContainsNull:
		return func(d *avro.Decoder, into *Summary) { into.ContainsNull = d.Bool() }, expect(s, avro.Boolean)
	case idContainsNaN:
		return func(d *avro.Decoder, into *Summary) { into.ContainsNaN = new(d.Bool()) }, expect(s, avro.Boolean)
	case idLowerBound:
		return readBytes(s, func(into *Summary, b []byte) { into.Lower = b })
	case idUpperBound:
		return readBytes(s, func(into *Summary, b []byte) { into.Upper = b })
	}
	return nil, nil
}

// WriteList stores the manifest list of a snapshot, at its ManifestList. The
// manifests have their sequence numbers, counts and row ids, and are not changed afterwards.
func WriteList(ctx context.Context, store *blobio.Store, formatVersion int, snapshot *iceberg.Snapshot, manifests []*Manifest) error {
	header := map[string]string{
		"snapshot-id": strconv.FormatInt(snapshot.ID, 10), "parent-snapshot-id": "null", "format-version": strconv.Itoa(formatVersion),
	}
	if snapshot.ParentID != iceberg.None {
		header["parent-snapshot-id"] = strconv.FormatInt(snapshot.ParentID, 10)
	}
	if formatVersion >= 2 {
		header["sequence-number"] = strconv.FormatInt(snapshot.SequenceNumber, 10)
	}
	if formatVersion >= 3 {
		header["first-row-id"] = strconv.FormatInt(snapshot.FirstRowID, 10)
	}
	file, err := encodeList(formatVersion, header, manifests)
	if err == nil {
		err = limit.WholeFile.Check(len(file), "the manifest list", "call rewrite_manifests")
	}
	if err != nil {
		return err
	}
	if err := store.WriteFile(ctx, snapshot.ManifestList, file); err != nil {
		return err
	}
	store.Remember(snapshot.ManifestList, listKey{}, manifests, int64(len(manifests)+1)*manifestSize)
	return nil
}
