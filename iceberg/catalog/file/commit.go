package file

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/stored"
	"github.com/icebergsql/icebergsql/iceberg/internal/custody"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func (c *fileCatalog) Commit(ctx context.Context, changes ...catalog.Change) (_ []*catalog.Table, err error) {
	defer sqlerr.Settle(&err)
	if len(changes) == 0 {
		return nil, nil
	}
	if !c.Capabilities().Atomic(changes) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "a file catalog in a bucket cannot commit several changes at once")
	}
	commit := c.newCommit()
	var d *draft.Draft
	err = c.exclusively(ctx, func() (err error) {
		if d, err = draft.Apply(ctx, commit, changes); err != nil {
			return err
		}
		return commit.store(ctx, d)
	})
	if err != nil {
		return nil, err
	}
	open := func(id catalog.Ident, table *iceberg.Metadata) *catalog.Table {
		return c.confined(id, table, commit.moves[table.UUID])
	}
	drops := make([]custody.Drop, len(d.Dropped))
	for i, dropped := range d.Dropped {
		table := open(dropped.Ident, dropped.Table)
		drops[i] = custody.Drop{Table: table, Purge: dropped.Purge, Successor: dropped.Successor, Saved: c.savedDrop(dropped)}
	}
	c.followDrops(ctx, drops)
	return d.Tables(changes, open), nil
}

// commit is the state of one attempt to change the catalog.
type commit struct {
	catalog *fileCatalog
	bases   map[string]version // by Ident.Key
	moves   map[string]*move   // by table UUID
	// vacated holds the directories whose files now belong to a table of another name.
	vacated []string
}

func (c *fileCatalog) newCommit() *commit {
	return &commit{catalog: c, bases: map[string]version{}, moves: map[string]*move{}}
}

// Load implements draft.Backend.
func (cm *commit) Load(ctx context.Context, id catalog.Ident) (draft.Entry, error) {
	c := cm.catalog
	if checkIdent(id) != nil {
		return draft.Entry{}, nil //nolint:nilerr // nothing has such a name, and Place refuses it
	}
	base, entry, err := c.versionsIn(c.dir(id)).load(ctx)
	cm.bases[id.Key()] = base
	if err == nil && entry.Table != nil {
		cm.moves[entry.Table.UUID], err = c.findMove(ctx, id, entry.Table)
	}
	return entry, err
}

// store publishes a draft, and leaves in each slot's After the entry as stored.
func (cm *commit) store(ctx context.Context, d *draft.Draft) error {
	c := cm.catalog
	// Names are freed last, so that where there is no journal a crash leaves a renamed table with two names, not none.
	slices.SortStableFunc(d.Slots, func(a, b *draft.Slot) int { return frees(a) - frees(b) })
	steps := make([]step, len(d.Slots))
	for i, slot := range d.Slots {
		var err error
		if steps[i], err = cm.step(slot); err != nil {
			return err
		}
	}
	if err := cm.writeMarkers(ctx, d); err != nil {
		return err
	}

	var err error
	published := make([]version, len(steps))
	switch {
	case c.lock == nil:
		err = cm.publishUnlocked(ctx, d.Slots, steps, published)
	case len(steps) == 1:
		err = c.create(ctx, d.Slots[0], steps[0])
	case len(steps) > 1:
		err = c.commitJournaled(ctx, steps)
	}
	if err != nil {
		return err
	}
	for i, slot := range d.Slots {
		cm.tidy(context.WithoutCancel(ctx), slot, steps[i], published[i])
	}
	return nil
}

func frees(slot *draft.Slot) int {
	if slot.After.Exists() {
		return 0
	}
	return 1
}

func (cm *commit) step(slot *draft.Slot) (step, error) {
	before, after := slot.Before.Table, slot.After.Table
	if before != nil && after != nil && before.Location != after.Location &&
		!blobio.Within(cm.moves[after.UUID].apply(after.Location), cm.catalog.dir(slot.Ident)) {
		return step{}, fixedLocation(slot.Ident)
	}
	data, suffix := stored.Sign([]byte(tombstone)), stored.SuffixAfter(slot.Before.Table)
	if slot.After.Exists() {
		var err error
		if data, suffix, err = stored.Encode(slot); err != nil {
			return step{}, err
		}
	}
	base := cm.bases[slot.Ident.Key()]
	if slot.After.View != nil || (slot.Before.View != nil && !slot.After.Exists()) {
		suffix = viewSuffix
	}
	return step{Dir: relativeDir(slot.Ident), File: versionName(base.number+1, suffix), Size: len(data), data: data}, nil
}

// writeMarkers writes what must be there if the commit happens, and does no harm if it does not.
func (cm *commit) writeMarkers(ctx context.Context, d *draft.Draft) error {
	c := cm.catalog
	for _, dir := range cm.vacated {
		// An earlier mark stays, since its text can be the only sign of a registration.
		marked, err := c.isVacated(ctx, dir)
		if err == nil && !marked {
			err = c.store.WriteFile(ctx, blobio.Join(dir, metadataDir, vacatedName), []byte(vacatedText))
		}
		if err != nil {
			return err
		}
	}
	for _, slot := range d.Slots {
		if !slot.After.Exists() {
			if err := c.markNamespace(ctx, slot.Ident.Namespace); err != nil {
				return err
			}
		}
	}
	for _, dropped := range d.Dropped {
		if dropped.Purge {
			continue
		}
		data, err := dropped.Table.MarshalJSON()
		if err == nil {
			err = c.store.WriteFile(ctx, c.savedDrop(dropped), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// savedDrop names the file that lets register_table undo a drop. Hadoop would take a name ending in .metadata.json for a table.
func (c *fileCatalog) savedDrop(dropped draft.Dropped) string {
	return blobio.Join(c.dir(dropped.Ident), metadataDir, custody.DroppedPrefix+strconv.FormatInt(dropped.Table.LastUpdatedMs, 10)+".json")
}

func (c *fileCatalog) create(ctx context.Context, slot *draft.Slot, s step) error {
	err := c.store.CreateExclusive(ctx, c.target(s), s.data)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case slot.Before.Exists():
		return draft.LostRace(slot.Ident)
	}
	return draft.Taken(slot.Ident, false)
}

// publishUnlocked publishes one step or, for a rename, the new name and then the old one's tombstone.
func (cm *commit) publishUnlocked(ctx context.Context, slots []*draft.Slot, steps []step, published []version) error {
	c := cm.catalog
	for i, slot := range slots {
		err := c.create(ctx, slot, steps[i])
		if err == nil {
			published[i], err = cm.confirm(context.WithoutCancel(ctx), slot, steps[i])
		}
		if err == nil {
			continue
		}
		if i > 0 && sqlerr.CodeOf(err) != sqlerr.CommitUnknown {
			if undoErr := c.store.Delete(context.WithoutCancel(ctx), c.target(steps[0])); undoErr != nil {
				return sqlerr.New(sqlerr.CommitUnknown, "the rename was interrupted, and both %s and %s may exist: %s", slot.Ident, slots[0].Ident, err.Error())
			}
		}
		return err
	}
	return nil
}

const outrun = "more commits passed it than the table keeps versions of: look for its changes, and raise write.metadata.previous-versions-max"

// confirm checks that a version did not merely take the name of one that had been deleted, either
// as too old or along with its table.
func (cm *commit) confirm(ctx context.Context, slot *draft.Slot, s step) (version, error) {
	c, base := cm.catalog, cm.bases[slot.Ident.Key()]
	unknown := func(cause string) (version, error) {
		return version{}, sqlerr.New(sqlerr.CommitUnknown, "it is unknown whether the commit to %s happened: %s", slot.Ident, cause)
	}
	all, err := c.versionsIn(c.dir(slot.Ident)).list(ctx)
	if err != nil {
		return unknown(err.Error())
	}
	at := slices.IndexFunc(all, func(v version) bool { return path.Base(v.Location) == s.File })
	if at < 0 {
		return unknown("its metadata file is already gone, either with the table or because " + outrun)
	}
	ours, newest := all[at], all[len(all)-1]
	if ours.number == newest.number {
		// A view and a table, or another engine that changes the codec, do not contend for one name.
		hasTwin := slices.ContainsFunc(all, func(v version) bool { return v.number == ours.number && v.Location != ours.Location })
		baseRemains := base.number == 0 || slices.ContainsFunc(all, func(v version) bool { return v.file() == base.file() })
		if baseRemains && !hasTwin {
			return ours, nil
		}
		if err := c.store.Delete(ctx, ours.Location); err != nil {
			return unknown(err.Error())
		}
		return version{}, draft.LostRace(slot.Ident)
	}
	successor, err := newest.read(ctx, c.store)
	if err != nil {
		return unknown(err.Error())
	}
	if table := slot.After.Table; table != nil && successor.Table != nil && successor.Table.UUID == table.UUID {
		if slices.ContainsFunc(successor.Table.MetadataLog, func(logged iceberg.MetadataLogEntry) bool {
			return path.Base(logged.File) == s.File && logged.TimestampMs == table.LastUpdatedMs
		}) {
			return ours, nil
		}
		if newest.number-ours.number > int64(len(successor.Table.MetadataLog)) {
			return unknown(outrun)
		}
	}
	return unknown("later commits do not mention it")
}

// checkExclusiveWorks refuses a store that takes a conditional write for a plain one.
func (c *fileCatalog) checkExclusiveWorks(ctx context.Context) error {
	if c.exclusiveWorks.Load() {
		return nil
	}
	probe := blobio.Join(c.warehouse, ".icebergsql.probe-"+rand.Text())
	defer c.store.Delete(ctx, probe) //nolint:errcheck // a leftover does no harm
	err := c.store.CreateExclusive(ctx, probe, []byte("first"))
	if err == nil {
		if err = c.store.CreateExclusive(ctx, probe, []byte("second")); err == nil {
			return sqlerr.New(sqlerr.FeatureNotSupported,
				"the store at %s ignores conditional writes (If-None-Match), so a file catalog there could lose commits: use a REST or SQL catalog", blobio.Redact(c.warehouse))
		}
	}
	if errors.Is(err, fs.ErrExist) {
		c.exclusiveWorks.Store(true)
		return nil
	}
	if sqlerr.CodeOf(err) == sqlerr.CommitUnknown {
		return sqlerr.New(sqlerr.IO, "cannot write to the warehouse: %s", err.Error())
	}
	return err
}
