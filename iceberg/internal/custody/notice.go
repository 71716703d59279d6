package custody

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// noticeDir holds the notices of the directory that it is in. The dot hides it from other engines' orphan removal.
const noticeDir = ".icebergsql"

// pastDir, within noticeDir, holds the notices about dropped tables. They can be many, and are looked up by name.
const pastDir = "past"

// registrationProperty tells a registered table from its source, which has the same UUID.
const registrationProperty = "icebergsql.registration"

// IsRegistered reports whether a table came to its catalog by an Adoption.
func IsRegistered(md *iceberg.Metadata) bool { return md.Properties[registrationProperty] != "" }

// holder identifies a table in notices, whatever its name and catalog.
type holder string

// holderOf returns the table's UUID and, for a registered table, an underscore and the registration's.
func holderOf(md *iceberg.Metadata) holder {
	if registration, ok := md.Properties[registrationProperty]; ok {
		return holder(asUUID(md.UUID) + "_" + asUUID(registration))
	}
	return holder(asUUID(md.UUID))
}

// asUUID makes any text fit for a file's name.
func asUUID(text string) string {
	id, err := uuid.Parse(text)
	if err != nil {
		id = uuid.NewSHA1(uuid.Nil, []byte(text))
	}
	return id.String()
}

// lineage is the same for a table and all that were registered from it.
func (h holder) lineage() holder {
	id, _, _ := strings.Cut(string(h), "_")
	return holder(id)
}

// kind is the ending of a notice's name.
type kind string

const (
	// holds says that the holder needs what Metadata reaches, or at most that among others' files.
	holds kind = "holds"
	// imports says that the holder needs Files.
	imports kind = "imports"
	// writes says that the holder writes files in this directory, which others cannot tell from orphans.
	writes kind = "writes"
	// dropped says that no catalog has the holder any more.
	dropped kind = "dropped"
	// replaced says that the holder took the place of the table in the metadata file Saved.
	replaced kind = "replaced"
)

// notice is the file <dir>/.icebergsql/[past/]<holder>[.<random>].<kind>.
type notice struct {
	// Table is the name that the holder had, for people and messages.
	Table    string          `json:"table,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// UpdatedMs is that of Metadata.
	UpdatedMs int64    `json:"updated-ms,omitempty"`
	Files     []string `json:"files,omitempty"`
	// Borrowed says that Files belong to another table, so that the holder must never delete them.
	Borrowed bool `json:"borrowed,omitempty"`
	// Released says that the holder is dropped. Files are then of concern only to whoever deletes in its stead.
	Released bool `json:"released,omitempty"`
	// Saved is the last metadata file of a table that was replaced.
	Saved string `json:"saved,omitempty"`
	// Successor is the table that replaced a dropped one.
	Successor holder `json:"successor,omitempty"`

	holder holder
	kind   kind
	dir    string
	file   blobio.Info
}

// newNotice names a notice. A holder can have several of the kinds that list files, so that no writer undoes another's.
func newNotice(dir string, h holder, k kind) *notice {
	name := string(h)
	switch k {
	case holds, imports:
		name += "." + rand.Text()
	case dropped, replaced:
		name = pastDir + "/" + name
	}
	return &notice{holder: h, kind: k, dir: dir, file: blobio.Info{Location: blobio.Join(dir, noticeDir, name+"."+string(k))}}
}

// holding returns the notice that a holder needs what a version of a table reaches.
func holding(dir, name string, md *iceberg.Metadata) (*notice, error) {
	data, err := md.MarshalJSON()
	n := newNotice(dir, holderOf(md), holds)
	n.Table, n.Metadata, n.UpdatedMs = name, data, md.LastUpdatedMs
	if md.File != "" {
		n.Files = []string{baseName(md.File)}
	}
	return n, err
}

func (n *notice) write(ctx context.Context, store *blobio.Store) error {
	data, err := json.Marshal(n)
	if err == nil {
		err = limit.WholeFile.Check(len(data), "the notice of shared files", "share fewer files at once")
	}
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, n.file.Location, data)
}

// IsForbidden reports whether a store will never allow what was asked.
func IsForbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || slices.Contains(
		[]sqlerr.Code{sqlerr.InsufficientPrivilege, sqlerr.InvalidAuthorization, sqlerr.ReadOnly, sqlerr.FeatureNotSupported}, sqlerr.CodeOf(err))
}

// post writes notices. Sharing the files of a table that we may only read stays possible, at the mercy of its owner.
func post(ctx context.Context, store *blobio.Store, notices []*notice) error {
	for _, n := range notices {
		if err := n.write(ctx, store); err != nil && !IsForbidden(err) {
			withdraw(ctx, store, notices)
			return err
		}
	}
	return nil
}

// withdraw deletes notices as far as it can. One that stays can only spare files.
func withdraw(ctx context.Context, store *blobio.Store, notices []*notice) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	for _, n := range notices {
		if location := n.file.Location; store.Check(location) == nil {
			_ = store.Confine(store.Canonical(location), location).Delete(ctx, location)
		}
		removeIfEmpty(store.Canonical(blobio.Join(n.dir, noticeDir, pastDir)))
		removeIfEmpty(store.Canonical(blobio.Join(n.dir, noticeDir)))
	}
}

// noticeAt returns what its name says of a notice, or nil for another file.
func noticeAt(file blobio.Info) *notice {
	dir, name, found := strings.Cut(file.Location, "/"+noticeDir+"/")
	parts := strings.Split(baseName(name), ".")
	n := &notice{holder: holder(parts[0]), kind: kind(parts[len(parts)-1]), dir: dir, file: file}
	if !found || file.IsDir || !slices.Contains([]kind{holds, imports, writes, dropped, replaced}, n.kind) {
		return nil
	}
	return n
}

func (n *notice) read(ctx context.Context, store *blobio.Store) error {
	data, err := store.ReadAll(ctx, n.file.Location)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, n); err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "cannot read %s, which says what another table needs: %w", blobio.Redact(n.file.Location), err)
	}
	return nil
}

// lookUp returns a holder's notice that it was dropped or has replaced a table, from the first of some
// directories that has it, or nil.
func lookUp(ctx context.Context, store *blobio.Store, h holder, k kind, dirs ...string) (*notice, error) {
	for _, dir := range dirs {
		n := newNotice(dir, h, k)
		file, err := store.Stat(ctx, n.file.Location)
		if err == nil {
			n.file = file
			return n, n.read(ctx, store)
		}
		if !IsMissing(err) {
			return nil, err
		}
	}
	return nil, nil
}

// noticesIn returns the notices of live tables in some directories.
func noticesIn(ctx context.Context, store *blobio.Store, dirs ...string) ([]*notice, error) {
	var all []*notice
	for _, dir := range dirs {
		// A notice that vanishes has been superseded by one that the listing may have missed.
		const maxListings = 5
		found, err := listNotices(ctx, store, dir)
		for listing := 1; IsMissing(err) && listing < maxListings; listing++ {
			found, err = listNotices(ctx, store, dir)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func listNotices(ctx context.Context, store *blobio.Store, dir string) ([]*notice, error) {
	if store.Check(dir) != nil {
		return nil, nil //nolint:nilerr // the table can neither have nor delete a file there
	}
	files, err := store.List(ctx, blobio.Join(dir, noticeDir), "")
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	var notices []*notice
	for _, file := range files {
		n := noticeAt(file)
		if n == nil {
			continue
		}
		if err := n.read(ctx, store); err != nil {
			return nil, err
		}
		notices = append(notices, n)
	}
	return notices, nil
}

// noticesFor returns all notices in a table's directories, and its own in those that it imported from.
func noticesFor(ctx context.Context, t *catalog.Table) ([]*notice, error) {
	dirs := unshared(t, Directories(t.Metadata))
	notices, err := noticesIn(ctx, t.Store, dirs...)
	if err != nil {
		return nil, err
	}
	lenders := distinct(slices.Concat(dirs, unshared(t, listed(t.Metadata, importedFrom))))[len(dirs):]
	abroad, err := noticesIn(ctx, t.Store, lenders...)
	return append(notices, only(abroad, holderOf(t.Metadata), holds, imports)...), err
}

// only returns one holder's notices of some kinds.
func only(notices []*notice, h holder, kinds ...kind) []*notice {
	return slices.DeleteFunc(slices.Clone(notices), func(n *notice) bool { return n.holder != h || !slices.Contains(kinds, n.kind) })
}
