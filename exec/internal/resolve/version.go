package resolve

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func asOfRef(name string) plan.AsOf { return plan.AsOf{Version: new(vector.StringValue(name))} }

// versionOf selects a snapshot or a branch. A branch is read with the table's current schema, and
// anything else with the snapshot's own.
func versionOf(metadata *iceberg.Metadata, at plan.AsOf) (scan.Options, error) {
	switch {
	case at.Timestamp != nil:
		snapshot, err := metadata.SnapshotAt(time.UnixMicro(at.Timestamp.Int))
		return scan.Options{Snapshot: snapshot}, err
	case at.Version == nil:
		return scan.Options{}, nil
	case at.Version.Type.Kind != vector.String:
		return snapshotByID(metadata, at.Version.Int)
	case at.Version.Text == iceberg.MainBranch:
		return scan.Options{}, nil
	}
	ref, err := metadata.FindRef(at.Version.Text)
	if id, parseErr := strconv.ParseInt(at.Version.Text, 10, 64); err != nil && parseErr == nil {
		return snapshotByID(metadata, id)
	}
	switch {
	case err != nil:
		return scan.Options{}, err
	case ref.Type == iceberg.Branch:
		return scan.Options{Branch: at.Version.Text}, nil
	}
	return snapshotByID(metadata, ref.SnapshotID)
}

func snapshotByID(metadata *iceberg.Metadata, id int64) (scan.Options, error) {
	snapshot := metadata.Snapshot(id)
	if snapshot == nil {
		return scan.Options{}, sqlerr.New(sqlerr.UndefinedObject,
			`the table has no snapshot %d; it may have expired, and the table "<name>$snapshots" lists the others`, id)
	}
	return scan.Options{Snapshot: snapshot}, nil
}

// atRevision moves time travel from the table to the catalog, if the catalog keeps the history: the
// version is then a reference, a hash or both, also when written as "table@reference#hash".
func (c Catalog) atRevision(ctx context.Context, name []string, at plan.AsOf) (Catalog, []string, plan.AsOf, error) {
	c = c.of(name)
	versioned, ok := c.Catalog().(catalog.Versioned)
	if !ok {
		return c, name, at, nil
	}
	var revision catalog.Revision
	last := len(name) - 1
	if cut := strings.IndexAny(name[last], "@#"); cut > 0 {
		revision = parseRevision(strings.TrimPrefix(name[last][cut:], "@"))
		name = append(name[:last:last], name[last][:cut])
	}
	switch {
	case at.Timestamp != nil:
		revision.Time, at = time.UnixMicro(at.Timestamp.Int), plan.AsOf{}
	case at.Version != nil && at.Version.Type.Kind == vector.String && revision == catalog.Revision{}:
		revision, at = parseRevision(at.Version.Text), plan.AsOf{}
	}
	if revision == (catalog.Revision{}) {
		return c, name, at, nil
	}
	earlier, err := versioned.At(ctx, revision)
	if err != nil {
		return c, name, at, err
	}
	moved := *c.Context
	moved.Transaction = txn.Begin(earlier, txn.Options{ReadOnly: "the table is named at a revision"})
	c.Context = &moved
	return c, name, at, nil
}

func parseRevision(text string) catalog.Revision {
	const hashDigits = 64
	cut := strings.IndexAny(text, "@#")
	if cut < 0 && len(text) == hashDigits && strings.Trim(text, "0123456789abcdef") == "" {
		return catalog.Revision{Hash: text}
	} else if cut < 0 {
		return catalog.Revision{Name: text}
	}
	if at, err := time.Parse(time.RFC3339Nano, text[cut+1:]); err == nil {
		return catalog.Revision{Name: text[:cut], Time: at}
	}
	return catalog.Revision{Name: text[:cut], Hash: text[cut+1:]}
}
