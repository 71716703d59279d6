// Package stored reads and writes the metadata files of tables and views, for the catalogs that
// keep only a pointer to them.
package stored

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"math/rand/v2"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
)

// File identifies the contents of a metadata file.
type File struct {
	Location string
	// Version is the blobio.Info.Version of a file whose name may have been used before.
	Version string
	IsView  bool
}

// kind pins one version for each directory of metadata.
func (f File) kind() blobio.Pinned {
	return blobio.Pinned{Owner: f.Location[:strings.LastIndexByte(f.Location, '/')+1], Kind: f}
}

// DecodedSize estimates the memory that metadata takes from the size of its file.
func DecodedSize(data []byte) int64 {
	const growth, gzipRatio = 3, 10
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return growth * gzipRatio * int64(len(data))
	}
	return growth * int64(len(data))
}

// Read returns the table or view in the file, from the cache if it can.
func (f File) Read(ctx context.Context, store *blobio.Store) (draft.Entry, error) {
	return blobio.Cached(ctx, store, f.Location, f.kind(), func() (entry draft.Entry, size int64, err error) {
		data, err := store.ReadAll(ctx, f.Location)
		if err != nil {
			return entry, 0, err
		}
		if f.IsView {
			entry.View, err = iceberg.ParseViewMetadata(data, f.Location)
		} else {
			entry.Table, err = iceberg.ParseMetadata(data, f.Location)
		}
		return entry, DecodedSize(data), err
	})
}

// Written returns the entry as stored in the file, and caches it so that the next commit need not parse it.
func (f File) Written(store *blobio.Store, entry draft.Entry, data []byte) draft.Entry {
	if entry.Table != nil {
		entry.Table = entry.Table.WithFile(f.Location)
	} else {
		view := *entry.View
		view.File = f.Location
		entry.View = &view
	}
	store.Remember(f.Location, f.kind(), entry, DecodedSize(data))
	return entry
}

// Forget drops a superseded file from the cache.
func (f File) Forget(store *blobio.Store) { store.Forget(f.Location, f.kind()) }

// The endings of the names of metadata files.
const (
	PlainSuffix = ".metadata.json"
	GzipSuffix  = ".gz.metadata.json"
)

// SignatureSize is the number of bytes that Sign adds.
const SignatureSize = 64

// Sign appends random white space to JSON. A writer whose reply was lost reads the file back to
// learn whether it won, and two writers can make the same change in the same millisecond.
func Sign(data []byte) []byte {
	bits := rand.Uint64()
	for i := range SignatureSize {
		data = append(data, " \t"[bits>>i&1])
	}
	return data
}

// SuffixAfter returns the ending of the name of the version that follows base, which may be nil.
// It depends on base alone, so that rivals contend for one name even if one of them changes the codec.
func SuffixAfter(base *iceberg.Metadata) string {
	if base != nil && strings.EqualFold(base.Properties["write.metadata.compression-codec"], "gzip") {
		return GzipSuffix
	}
	return PlainSuffix
}

// Encode returns the contents of a slot's new file and the ending of its name.
func Encode(slot *draft.Slot) (data []byte, suffix string, err error) {
	entry := slot.After
	if entry.View != nil {
		data, err = json.Marshal(entry.View)
	} else {
		data, err = entry.Table.MarshalJSON()
	}
	data = Sign(data)
	if err == nil {
		err = limit.WholeFile.Check(len(data), "the new metadata", "expire snapshots, or remove large properties")
	}
	if err != nil || entry.View != nil || SuffixAfter(slot.Before.Table) == PlainSuffix {
		return data, PlainSuffix, err
	}
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	if _, err := w.Write(data); err != nil {
		return nil, "", err
	}
	err = w.Close()
	return compressed.Bytes(), GzipSuffix, err
}
