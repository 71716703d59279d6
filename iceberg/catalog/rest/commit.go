package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func (c *restCatalog) Commit(ctx context.Context, changes ...catalog.Change) (_ []*catalog.Table, err error) {
	defer sqlerr.Settle(&err)
	if !c.Capabilities().Atomic(changes) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "this catalog cannot make these %d changes in one commit", len(changes))
	}
	for _, change := range changes {
		if err := c.checkUpdates(change.Updates); err != nil {
			return nil, err
		}
		if err := c.checkSize(change); err != nil {
			return nil, err
		}
	}
	switch len(changes) {
	case 0:
		return nil, nil
	case 1:
		table, err := c.commitOne(ctx, changes[0])
		if err != nil {
			return nil, err
		}
		return []*catalog.Table{table}, nil
	}
	return c.commitSeveral(ctx, changes)
}

// checkSize refuses a change after which the server's answer for the table would be too large to
// accept. A table grows by about the size of its updates. One that removes something is always let through.
func (c *restCatalog) checkSize(change catalog.Change) error {
	shrinks := slices.ContainsFunc(change.Updates, func(update iceberg.Update) bool {
		switch update.(type) {
		case iceberg.RemoveSnapshots, iceberg.RemoveProperties:
			return true
		}
		return false
	})
	if shrinks || len(change.Updates) == 0 {
		return nil
	}
	updates, err := change.Updates.MarshalJSON()
	if err != nil {
		return err
	}
	// The margin is for the server's own additions, such as log entries and credentials.
	const margin = 64 << 10
	size := len(updates) + margin
	if last, known := c.etags.Peek(c.url(tableRoute, change.Ident)); known && !change.Requirements.Creates() {
		size += last.size
	}
	return limit.Limit(maxResponse).Check(size, "the catalog's answer for "+change.Ident.String(), "expire snapshots, or remove large properties")
}

// checkUpdates refuses what Nessie would answer with HTTP 500, which leaves the outcome unknown.
func (c *restCatalog) checkUpdates(updates iceberg.Updates) error {
	can := c.Capabilities()
	var added []int64
	for _, update := range updates {
		needsHistory := false
		switch update := update.(type) {
		case iceberg.UpgradeFormatVersion:
			if update.Version > can.MaxFormatVersion {
				return tooNew(update.Version, can.MaxFormatVersion)
			}
		case iceberg.AddSnapshot:
			added = append(added, update.Snapshot.ID)
		case iceberg.SetRef:
			needsHistory = update.Name != iceberg.MainBranch || !slices.Contains(added, update.SnapshotID)
		case iceberg.RemoveRef:
			needsHistory = update.Name != iceberg.MainBranch
		case iceberg.RemoveSnapshots:
			needsHistory = true
		}
		if needsHistory && !can.History {
			return sqlerr.New(sqlerr.FeatureNotSupported,
				"Nessie keeps one snapshot of a table, so it has no table branches, tags, rollback or expiry: use the catalog's own branches and tags")
		}
	}
	return nil
}

func (c *restCatalog) commitOne(ctx context.Context, change catalog.Change) (*catalog.Table, error) {
	id := change.Ident
	switch change.Action {
	case catalog.UpdateTable:
		return c.updateTable(ctx, change)
	case catalog.DropTable, catalog.PurgeTable:
		return nil, c.dropTable(ctx, change)
	case catalog.RenameTable:
		return nil, c.rename(ctx, renameTableRoute, change, draft.NoTable(id))
	case catalog.CreateView:
		return nil, c.createView(ctx, change)
	case catalog.ReplaceView:
		return nil, c.replaceView(ctx, change)
	case catalog.DropView:
		return nil, meaning{missing: draft.NoView(id)}.explain(c.invoke(ctx, http.MethodDelete, viewRoute, id, nil, nil))
	case catalog.RenameView:
		return nil, c.rename(ctx, renameViewRoute, change, draft.NoView(id))
	}
	return nil, sqlerr.New(sqlerr.Internal, "unknown catalog action %d", change.Action)
}

func (c *restCatalog) rename(ctx context.Context, route string, change catalog.Change, missing error) error {
	if _, err := c.loadRequest(change.To); err != nil {
		return err
	}
	body := map[string]identifier{"source": identifier(change.Ident), "destination": identifier(change.To)}
	err := c.invoke(ctx, http.MethodPost, route, catalog.Ident{}, body, nil)
	return meaning{missing: missing, noNamespace: draft.NoNamespace(change.To.Namespace), conflict: draft.Taken(change.To, false)}.explain(err)
}

type tableChange struct {
	Identifier   identifier           `json:"identifier"`
	Requirements iceberg.Requirements `json:"requirements"`
	Updates      wireUpdates          `json:"updates"`
}

func tableChangeOf(change catalog.Change) tableChange {
	change.Updates = mergeProperties(change.Updates)
	return tableChange{identifier(change.Ident), change.Requirements, wireUpdates(change)}
}

// mergeProperties leaves at most one update that sets properties and one that removes them, which
// is all that Nessie accepts when it creates a table.
func mergeProperties(updates iceberg.Updates) iceberg.Updates {
	var merged iceberg.Updates
	set, removed := map[string]string{}, map[string]bool{}
	for _, update := range updates {
		switch update := update.(type) {
		case iceberg.SetProperties:
			for name, value := range update.Properties {
				set[name] = value
				delete(removed, name)
			}
		case iceberg.RemoveProperties:
			for _, name := range update.Names {
				removed[name] = true
				delete(set, name)
			}
		default:
			merged = append(merged, update)
		}
	}
	if len(set) > 0 {
		merged = append(merged, iceberg.SetProperties{Properties: set})
	}
	if len(removed) > 0 {
		merged = append(merged, iceberg.RemoveProperties{Names: slices.Sorted(maps.Keys(removed))})
	}
	return merged
}

// wireUpdates encodes a change's updates. It adds last-column-id to add-schema, which the
// specification has deprecated but older servers require.
type wireUpdates catalog.Change

func (w wireUpdates) MarshalJSON() ([]byte, error) {
	data, err := w.Updates.MarshalJSON()
	var objects []map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(data, &objects)
	}
	if err != nil {
		return nil, err
	}
	last := 0
	for _, requirement := range w.Requirements {
		if asserted, ok := requirement.(iceberg.AssertLastColumnID); ok {
			last = asserted.ID
		}
	}
	for i, update := range w.Updates {
		if added, ok := update.(iceberg.AddSchema); ok {
			for field := range added.Schema.All() {
				last = max(last, field.ID)
			}
			objects[i]["last-column-id"] = strconv.AppendInt(nil, int64(last), 10)
		}
	}
	return json.Marshal(objects)
}

func (c *restCatalog) updateTable(ctx context.Context, change catalog.Change) (*catalog.Table, error) {
	id := change.Ident
	if change.Requirements.Creates() && c.isAWS() {
		md, err := change.Updates.Apply(nil)
		if err != nil {
			return nil, err
		}
		return c.create(ctx, tablesRoute, id, createRequest(id, md, false), false)
	}
	req, err := c.request(http.MethodPost, tableRoute, id, tableChangeOf(change))
	if err != nil {
		return nil, err
	}
	send := c.do
	if a, known := c.accesses.Get(req.url + uuidOf(change)); known {
		send = a.do
	}
	resp, err := send(ctx, req)
	if err != nil && change.Requirements.Creates() {
		return nil, meaning{noNamespace: draft.NoNamespace(id.Namespace), conflict: draft.Taken(id, false)}.explain(err)
	}
	if err != nil {
		return nil, lostRace(err, draft.LostRace(id))
	}
	table, err := c.tableOf(ctx, id, req, resp, false)
	if err == nil && c.accesses.Contains(req.url+table.Metadata.UUID) {
		return table, nil
	}
	if err != nil && !confirmsTableCommit(resp) {
		return nil, unconfirmed(req, resp)
	}
	return c.committed(ctx, id), nil
}

// uuidOf returns the UUID of the table that a change updates or creates, or "".
func uuidOf(change catalog.Change) string {
	for _, requirement := range change.Requirements {
		if asserted, ok := requirement.(iceberg.AssertUUID); ok {
			return asserted.UUID
		}
	}
	for _, update := range change.Updates {
		if assigned, ok := update.(iceberg.AssignUUID); ok {
			return assigned.UUID
		}
	}
	return ""
}

func (c *restCatalog) committed(ctx context.Context, id catalog.Ident) *catalog.Table {
	table, _ := c.LoadTable(ctx, id)
	return table
}

// lostRace recognises the refusals that mean that the commit was made from a version that is no longer the newest.
func lostRace(err, lost error) error {
	// A commit to another branch can take the numbers without failing any requirement.
	if r := refusalOf(err); r.status == http.StatusBadRequest && (r.mentions("sequence number") || r.mentions("first-row-id")) {
		return sqlerr.New(sqlerr.SerializationFailure, "%s (%w)", lost.Error(), r)
	}
	return meaning{missing: lost, conflict: lost}.explain(err)
}

func (c *restCatalog) commitSeveral(ctx context.Context, changes []catalog.Change) ([]*catalog.Table, error) {
	body := make([]tableChange, len(changes))
	names := make([]catalog.Ident, len(changes))
	for i, change := range changes {
		body[i], names[i] = tableChangeOf(change), change.Ident
	}
	if err := c.postTransaction(ctx, body); err != nil {
		if sqlerr.CodeOf(err) == sqlerr.FeatureNotSupported {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "%w; set multi_table=sequential to commit tables one after another", err)
		}
		err = lostRace(err, sqlerr.New(sqlerr.SerializationFailure, "cannot commit to %v: another commit came first", names))
		for _, change := range changes {
			if sqlerr.CodeOf(err) == sqlerr.SerializationFailure && change.Requirements.Creates() && c.committed(ctx, change.Ident) != nil {
				return nil, draft.Taken(change.Ident, false)
			}
		}
		return nil, err
	}
	tables := make([]*catalog.Table, len(changes))
	for i, id := range names {
		tables[i] = c.committed(ctx, id)
	}
	return tables, nil
}

func (c *restCatalog) postTransaction(ctx context.Context, changes []tableChange) error {
	req, err := c.request(http.MethodPost, transactionRoute, catalog.Ident{}, map[string]any{"table-changes": changes})
	if err != nil {
		return err
	}
	resp, err := c.do(ctx, req)
	if err != nil {
		return err
	}
	if !confirmsTransaction(resp) {
		return fmt.Errorf("%w; if it cannot commit several tables at once, set multi_table=sequential", unconfirmed(req, resp))
	}
	return nil
}
