package custody

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

const deleteAfterCommit = "write.metadata.delete-after-commit.enabled"

// Posted are notices that were written ahead of a commit.
type Posted struct {
	store   *blobio.Store
	notices []*notice
}

// Settle withdraws the notices if the commit certainly failed.
func (p Posted) Settle(ctx context.Context, outcome error) {
	if failedForCertain(outcome) {
		withdraw(ctx, p.store, p.notices)
	}
}

// Adoption is the registration of an existing table under a further name.
type Adoption struct {
	// Shared says that some catalog may still have the source.
	Shared bool

	source       *iceberg.Metadata
	store        *blobio.Store
	registration string
}

// Adopt begins the registration of source, which was read from a metadata file.
func Adopt(ctx context.Context, store *blobio.Store, source *iceberg.Metadata) (*Adoption, error) {
	marker, err := lookUp(ctx, store, holderOf(source), dropped, Homes(source)...)
	if err != nil && !IsForbidden(err) {
		return nil, err
	}
	isDropped := IsSavedDrop(source.File) || marker != nil
	return &Adoption{Shared: !isDropped, source: source, store: store, registration: uuid.NewString()}, nil
}

// Metadata returns the first version of the registered table, which is yet to be stored. Its log has
// no file that the source may need.
func (a *Adoption) Metadata() (*iceberg.Metadata, error) {
	base := *a.source
	if a.Shared {
		base.File, base.MetadataLog = "", nil
	}
	return append(a.withoutUpkeep(), iceberg.SetProperties{Properties: map[string]string{registrationProperty: a.registration}}).Apply(&base)
}

// Updates does the same through a server, which cannot be told to clear the log, only to leave its files alone.
func (a *Adoption) Updates() iceberg.Updates {
	properties := map[string]string{registrationProperty: a.registration}
	logsOthersFiles := a.Shared || logsReusedNames(a.source)
	if logsOthersFiles && a.source.BoolProperty(deleteAfterCommit, false) {
		properties[deleteAfterCommit] = "false"
	}
	return append(a.withoutUpkeep(), iceberg.SetProperties{Properties: properties})
}

// withoutUpkeep clears the properties by which the source asks for its files to be deleted as it is written.
func (a *Adoption) withoutUpkeep() iceberg.Updates {
	isOther := func(name string) bool { return !strings.HasPrefix(name, "icebergsql.upkeep.") }
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.source.Properties)), isOther)
	if len(names) == 0 {
		return nil
	}
	return iceberg.Updates{iceberg.RemoveProperties{Names: names}}
}

// Post tells the source and the registered table of each other, before the catalog has the latter.
func (a *Adoption) Post(ctx context.Context, id catalog.Ident, registered *iceberg.Metadata) (Posted, error) {
	versions := map[string]*iceberg.Metadata{id.String(): registered}
	if a.Shared {
		versions["the source of "+id.String()] = a.source
	}
	notices, err := a.inheritedImports(ctx, id, registered)
	if err != nil {
		return Posted{}, err
	}
	for name, md := range versions {
		for _, dir := range distinct(slices.Concat(Homes(a.source), listed(md, importedFrom))) {
			n, err := holding(dir, name, md)
			if err != nil {
				return Posted{}, err
			}
			notices = append(notices, n)
		}
	}
	notices = append(notices, signposts(id, registered, append(externalPaths(registered), listed(registered, formerPaths)...))...)
	return Posted{a.store, notices}, post(ctx, a.store, notices)
}

// inheritedImports returns the notices that what the source borrowed is no more the registered table's own.
func (a *Adoption) inheritedImports(ctx context.Context, id catalog.Ident, registered *iceberg.Metadata) ([]*notice, error) {
	found, err := noticesIn(ctx, a.store, listed(a.source, importedFrom)...)
	if err != nil && !IsForbidden(err) {
		return nil, err
	}
	var notices []*notice
	for _, earlier := range only(found, holderOf(a.source), imports) {
		if earlier.Borrowed {
			n := newNotice(earlier.dir, holderOf(registered), imports)
			n.Table, n.Files, n.Borrowed = id.String(), earlier.Files, true
			notices = append(notices, n)
		}
	}
	return notices, nil
}

func signposts(id catalog.Ident, md *iceberg.Metadata, dirs []string) []*notice {
	notices := make([]*notice, len(dirs))
	for i, dir := range dirs {
		notices[i] = newNotice(dir, holderOf(md), writes)
		notices[i].Table = id.String()
	}
	return notices
}

// Announce follows a commit, and marks the directories outside its location that the table has begun
// to use or has left. Before is nil for a new table. A failure leaves them known only to the table's own catalog.
func Announce(ctx context.Context, t *catalog.Table, before *iceberg.Metadata) {
	unobvious := func(md *iceberg.Metadata) []string {
		dirs := slices.Concat(externalPaths(md), listed(md, formerPaths), listed(md, formerLocations))
		if !blobio.Within(md.MetadataLocation(), md.Location) {
			dirs = append(dirs, md.Location)
		}
		return dirs
	}
	dirs := unobvious(t.Metadata)
	if before != nil {
		known := unobvious(before)
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return slices.Contains(known, dir) })
	}
	_ = post(ctx, t.Store, signposts(t.Ident, t.Metadata, dirs))
}

// LetGo follows an expiry, and must precede its deletions. It narrows the table's notices to its
// present version, which no longer names the expired files.
func LetGo(ctx context.Context, t *catalog.Table, expired []string) error {
	notices, err := noticesFor(ctx, t)
	if err != nil {
		return err
	}
	self, gone := holderOf(t.Metadata), names{}
	for _, file := range expired {
		gone.add(file)
	}
	for _, n := range only(notices, self, imports) {
		count := len(n.Files)
		n.Files = slices.DeleteFunc(n.Files, gone.has)
		if len(n.Files) == 0 {
			withdraw(ctx, t.Store, []*notice{n})
		} else if len(n.Files) < count {
			if err := n.write(ctx, t.Store); err != nil {
				return err
			}
		}
	}
	outdated := slices.DeleteFunc(only(notices, self, holds), func(n *notice) bool { return n.UpdatedMs > t.Metadata.LastUpdatedMs })
	var dirs []string
	for _, n := range outdated {
		dirs = append(dirs, n.dir)
	}
	for _, dir := range distinct(dirs) {
		n, err := holding(dir, t.Ident.String(), t.Metadata)
		if err == nil {
			err = n.write(ctx, t.Store)
		}
		if err != nil {
			return err
		}
	}
	withdraw(ctx, t.Store, outdated)
	return nil
}
