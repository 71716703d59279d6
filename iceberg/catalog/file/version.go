package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
)

const (
	metadataDir = "metadata"
	hintName    = "version-hint.text"
	viewSuffix  = ".view.json"
	tombstone   = `{"icebergsql-dropped":true}`
	// tombstoneSize is less than that of any metadata, even gzipped, so a listing can tell the two apart.
	tombstoneSize = int64(len(tombstone) + stored.SignatureSize)
	// maxLookups bounds how often a version is sought again because it was deleted while we looked.
	maxLookups = 20
)

// versionSuffixes are the endings that are probed for. Older versions of ClickHouse wrote the last.
var versionSuffixes = []string{stored.PlainSuffix, stored.GzipSuffix, ".metadata.json.gz", viewSuffix, ".gzip.metadata.json"}

// versionEnding also matches codecs that we cannot read, since such a version must fail and not be passed over.
var versionEnding = regexp.MustCompile(`^((\w+\.)?metadata\.json|metadata\.json\.gz|view\.json)$`)

// version is one v<N> file. The zero version stands for a name that has none.
type version struct {
	number int64
	blobio.Info
}

func (v version) isView() bool { return strings.HasSuffix(v.Location, viewSuffix) }

// isLive reports whether the version holds a table or a view.
func (v version) isLive() bool { return v.number > 0 && v.Size != tombstoneSize }

func (v version) file() stored.File {
	return stored.File{Location: v.Location, Version: v.Version, IsView: v.isView()}
}

func (v version) read(ctx context.Context, store *blobio.Store) (draft.Entry, error) {
	if !v.isLive() {
		return draft.Entry{}, nil
	}
	return v.file().Read(ctx, store)
}

func versionName(number int64, suffix string) string {
	return "v" + strconv.FormatInt(number, 10) + suffix
}

// versionNumber returns N for the location of a v<N> file, and otherwise 0.
func versionNumber(location string) int64 {
	name := path.Base(location)
	digits, rest, _ := strings.Cut(strings.TrimPrefix(name, "v"), ".")
	number, err := strconv.ParseInt(digits, 10, 63)
	if err != nil || number < 0 || !isVersionEnding(rest) || name != versionName(number, "."+rest) {
		return 0
	}
	return number
}

func isVersionEnding(text string) bool {
	return text == stored.PlainSuffix[1:] || versionEnding.MatchString(text)
}

// versions is the metadata directory of one name.
type versions struct {
	store *blobio.Store
	dir   string
	// byProbing says that probes are cheap, and that the lock keeps our writers from bringing a
	// deleted version back. Otherwise only a listing can be trusted.
	byProbing bool
	// listings, if not nil, has what probes are checked against.
	listings *listings
	// hidesAbsence says that the store may refuse access to a file instead of saying that it is missing.
	hidesAbsence bool
}

func (c *fileCatalog) versionsIn(tableDir string) versions {
	return versions{store: c.store, dir: blobio.Join(tableDir, metadataDir), byProbing: c.lock != nil, listings: c.listings}
}

// list returns every version, oldest first.
func (vs versions) list(ctx context.Context) ([]version, error) {
	files, err := vs.store.List(ctx, vs.dir, "v")
	var all []version
	for _, info := range files {
		if number := versionNumber(info.Location); number > 0 && !info.IsDir {
			all = append(all, version{number, info})
		}
	}
	slices.SortFunc(all, func(a, b version) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.Location, b.Location))
	})
	return all, err
}

// find returns one version, or the zero version if it does not exist.
func (vs versions) find(ctx context.Context, number int64) (version, error) {
	for _, suffix := range versionSuffixes {
		info, found, err := vs.store.Probe(ctx, blobio.Join(vs.dir, versionName(number, suffix)))
		if found {
			return version{number, info}, nil
		}
		if absent := err == nil || (vs.hidesAbsence && errors.Is(err, fs.ErrPermission)); !absent {
			return version{}, err
		}
	}
	return version{}, nil
}

func (vs versions) hint(ctx context.Context) (string, error) {
	data, err := vs.store.ReadAll(ctx, blobio.Join(vs.dir, hintName))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(data)), err
}

// newest returns the highest version.
func (vs versions) newest(ctx context.Context) (version, error) {
	if vs.byProbing {
		hint, err := vs.hint(ctx)
		if err != nil {
			return version{}, err
		}
		if number, parseErr := strconv.ParseInt(hint, 10, 63); parseErr == nil && number > 0 {
			found, err := vs.probeFrom(ctx, number)
			if err != nil {
				return found, err
			}
			if found.number > 0 {
				return vs.listings.verify(ctx, vs, found)
			}
		}
	}
	all, err := vs.list(ctx)
	if err != nil || len(all) == 0 {
		return version{}, err
	}
	return all[len(all)-1], nil
}

// probeFrom climbs to the last of a run of versions. It looks for the successor first: versions
// are deleted oldest first, so if a version is still there, its successor was not deleted but unborn.
func (vs versions) probeFrom(ctx context.Context, number int64) (version, error) {
	for ; ; number++ {
		next, err := vs.find(ctx, number+1)
		if err != nil {
			return version{}, err
		}
		if next.number == 0 {
			return vs.find(ctx, number)
		}
	}
}

// load returns the highest version with its contents.
func (vs versions) load(ctx context.Context) (version, draft.Entry, error) {
	for lookup := 1; ; lookup++ {
		newest, err := vs.newest(ctx)
		if err != nil {
			return version{}, draft.Entry{}, err
		}
		entry, err := newest.read(ctx, vs.store)
		if !errors.Is(err, fs.ErrNotExist) || lookup == maxLookups {
			return newest, entry, err
		}
	}
}
