package custody

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// expiredDir, within noticeDir, holds a file <holder>.<milliseconds>.<random>.json for each Expiry.
const expiredDir = "expired"

// Expiry lists the files that only some expired snapshots named, and that are to be deleted later. It is
// written before those snapshots are removed, so it proves nothing: whoever acts on it must check again.
type Expiry struct {
	Snapshots []int64  `json:"snapshots"`
	Files     []string `json:"files"`
}

// Collects reports whether a table may delete files at all.
func Collects(cat catalog.Catalog, t *catalog.Table) bool {
	return cat.Capabilities().History && collects(t.Metadata)
}

// Record stores the list durably, and returns its location.
func (e Expiry) Record(ctx context.Context, t *catalog.Table) (string, error) {
	data, err := json.Marshal(e)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s.%d.%s.json", holderOf(t.Metadata), time.Now().UnixMilli(), rand.Text())
	location := blobio.Join(t.Metadata.Location, noticeDir, expiredDir, name)
	return location, t.Store.WriteFile(ctx, location, data)
}

// Expiries returns the locations of a table's lists, each with the time at which it was recorded.
func Expiries(ctx context.Context, t *catalog.Table) (map[string]time.Time, error) {
	recorded, prefix := map[string]time.Time{}, string(holderOf(t.Metadata))+"."
	for _, home := range Homes(t.Metadata) {
		if t.Store.Check(home) != nil {
			continue
		}
		files, err := t.Store.List(ctx, blobio.Join(home, noticeDir, expiredDir), prefix)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
		for _, file := range files {
			digits, _, _ := strings.Cut(strings.TrimPrefix(baseName(file.Location), prefix), ".")
			if milliseconds, err := strconv.ParseInt(digits, 10, 64); err == nil {
				recorded[file.Location] = time.UnixMilli(milliseconds)
			}
		}
	}
	return recorded, nil
}

// ReadExpiry returns an empty list for one that somebody else has just dealt with.
func ReadExpiry(ctx context.Context, store *blobio.Store, location string) (e Expiry, err error) {
	data, err := store.ReadAll(ctx, location)
	if IsMissing(err) {
		return e, nil
	}
	if err != nil {
		return e, err
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return e, sqlerr.New(sqlerr.DataCorrupted,
			"cannot read %s, which lists files to delete; remove it and CALL remove_orphan_files: %w", blobio.Redact(location), err)
	}
	return e, nil
}

// eachAwaitingDeletion visits a table's lists and their files, as far as they can be read.
func eachAwaitingDeletion(ctx context.Context, t *catalog.Table, visit func(location string)) {
	lists, _ := Expiries(ctx, t)
	for location := range lists {
		list, _ := ReadExpiry(ctx, t.Store, location)
		for _, file := range list.Files {
			visit(file)
		}
		visit(location)
	}
}
