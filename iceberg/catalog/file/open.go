package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// OpenTable opens a table without a catalog, for reading. The location is one metadata file, or a
// table's directory with a version hint or with only one file that can be the newest.
//
// With allowMoved, the table's files are sought in the folder above metadata/, wherever the
// metadata says that they are.
func OpenTable(ctx context.Context, store *blobio.Store, location string, allowMoved bool) (*catalog.Table, error) {
	if _, local := blobio.LocalPath(location); local {
		location = blobio.Canonical(location)
	}
	dir := strings.TrimRight(location, "/")
	var found blobio.Info
	var err error
	if name, _, _ := strings.Cut(dir, "?"); strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".json.gz") {
		dir = parent(parent(name))
		found, err = store.Stat(ctx, location)
	} else {
		found, err = currentMetadata(ctx, store, dir)
	}
	if err != nil {
		return nil, err
	}
	entry, err := stored.File{Location: found.Location, Version: found.Version}.Read(ctx, store)
	if err != nil {
		return nil, err
	}
	var m *move
	if allowMoved {
		m = moveOf(entry.Table, dir, maxSearchDepth)
	}
	return &catalog.Table{
		Ident:    catalog.Ident{Name: path.Base(blobio.Redact(dir))},
		Metadata: entry.Table,
		Store:    m.view(store, entry.Table, found.Location).ReadOnly(),
	}, nil
}

func parent(location string) string { return location[:max(0, strings.LastIndex(location, "/"))] }

func currentMetadata(ctx context.Context, store *blobio.Store, dir string) (blobio.Info, error) {
	vs := versions{store: store, dir: blobio.Join(dir, metadataDir)}
	// In a bucket, one listing is quicker than the hint and its probes. If it fails they may still do.
	if _, local := blobio.LocalPath(dir); !local {
		if newest, err := vs.newest(ctx); err == nil && newest.isLive() && !newest.isView() {
			return newest.Info, nil
		}
		vs.hidesAbsence = true
	}
	hint, err := vs.hint(ctx)
	if err != nil {
		return blobio.Info{}, err
	}
	if number, parseErr := strconv.ParseInt(hint, 10, 63); parseErr == nil && number > 0 {
		found, err := vs.probeFrom(ctx, number)
		if err == nil && found.number > 0 && !vs.hidesAbsence {
			found, err = newListings().verify(ctx, vs, found)
		}
		if err != nil || found.isLive() && !found.isView() {
			return found.Info, err
		}
	}
	// Some engines write a file's name as the hint, with or without its ending.
	if hint != "" && stored.CheckName(hint) == nil {
		for _, suffix := range []string{stored.PlainSuffix, stored.GzipSuffix, ".gzip.metadata.json", ""} {
			if info, err := store.Stat(ctx, blobio.Join(vs.dir, hint+suffix)); !errors.Is(err, fs.ErrNotExist) {
				return info, err
			}
		}
	}
	files, err := store.List(ctx, vs.dir, "")
	if errors.Is(err, errors.ErrUnsupported) {
		return blobio.Info{}, sqlerr.New(sqlerr.UndefinedFile,
			"%s has no usable version-hint.text and cannot be listed: name one metadata file instead, as in '…/metadata/<file>.metadata.json'", blobio.Redact(vs.dir))
	}
	if err != nil {
		return blobio.Info{}, err
	}
	return unambiguous(dir, files)
}

// unambiguous picks the metadata file with the highest number, if all are numbered alike and are
// the history of one table.
func unambiguous(dir string, files []blobio.Info) (blobio.Info, error) {
	var candidates []version
	styles, firsts := map[string]bool{}, 0
	for _, info := range files {
		name := path.Base(info.Location)
		if !strings.HasSuffix(name, stored.PlainSuffix) && !strings.HasSuffix(name, ".metadata.json.gz") {
			continue
		}
		style, number := "hadoop", versionNumber(name)
		if number == 0 {
			digits, _, _ := strings.Cut(name, "-")
			var err error
			if number, err = strconv.ParseInt(digits, 10, 63); err != nil {
				style = name
			} else if style = "catalog"; number == 0 {
				firsts++
			}
		}
		styles[style] = true
		candidates = append(candidates, version{number, info})
	}
	slices.SortFunc(candidates, func(a, b version) int {
		return cmp.Or(cmp.Compare(b.number, a.number), b.ModTime.Compare(a.ModTime))
	})
	if len(candidates) == 0 || candidates[0].Size == tombstoneSize {
		return blobio.Info{}, sqlerr.New(sqlerr.UndefinedFile,
			"%s is not an Iceberg table: it has no metadata/*.metadata.json (%w)", blobio.Redact(dir), fs.ErrNotExist)
	}
	if len(styles) > 1 || firsts > 1 || (len(candidates) > 1 && candidates[0].number == candidates[1].number) {
		return blobio.Info{}, sqlerr.New(sqlerr.AmbiguousTable,
			"%s has no version-hint.text, and more than one of its metadata files may be current: name one, as in iceberg_scan('%s'), or connect to its catalog",
			blobio.Redact(dir), blobio.Redact(candidates[0].Location))
	}
	return candidates[0].Info, nil
}
