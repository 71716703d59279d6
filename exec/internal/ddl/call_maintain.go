package ddl

import (
	"context"
	"math"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/maintain"
	"github.com/icebergsql/icebergsql/internal/progress"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// maintained returns the table of a procedure that commits by itself.
func maintained(ctx context.Context, st *txn.Statement, args arguments, procedure string) (*catalog.Table, error) {
	if err := refuseInTransaction(st, procedure); err != nil {
		return nil, err
	}
	table, err := st.Write(ctx, args.table(st))
	if err != nil {
		return nil, err
	}
	return table.Base(), nil
}

func expireSnapshots(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	retain := args["retain_last"].Int
	if args.has("retain_last") && (retain < 1 || retain > math.MaxInt32) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "retain_last must be at least 1, not %d", retain)
	}
	options := maintain.ExpireOptions{OlderThan: args.time("older_than"), RetainLast: int(retain), DryRun: args["dry_run"].Bool, Progress: progress.From(ctx)}
	for _, id := range args["snapshot_ids"].Items {
		if id.Null {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "snapshot_ids cannot hold NULL")
		}
		options.SnapshotIDs = append(options.SnapshotIDs, id.Int)
	}
	table, err := maintained(ctx, st, args, "expire_snapshots")
	if err != nil {
		return nil, err
	}
	n, err := maintain.ExpireSnapshots(ctx, st.Catalog(), table, options)
	out := newRows(`deleted_data_files_count:int deleted_position_delete_files_count:int deleted_equality_delete_files_count:int
		deleted_manifest_files_count:int deleted_manifest_lists_count:int deleted_statistics_files_count:int expired_snapshots_count:int`)
	return out.add(n.DataFiles, n.PositionDeleteFiles, n.EqualityDeleteFiles, n.Manifests, n.ManifestLists, n.StatisticsFiles, n.Snapshots), err
}

func removeOrphanFiles(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	if args.has("location") {
		if _, err := st.ExternalStore("the argument location"); err != nil {
			return nil, err
		}
	}
	table, err := maintained(ctx, st, args, "remove_orphan_files")
	if err != nil {
		return nil, err
	}
	removed, err := maintain.RemoveOrphanFiles(ctx, st.Catalog(), table, maintain.OrphanOptions{
		OlderThan: args.time("older_than"), Location: args["location"].Text, DryRun: args["dry_run"].Bool, Progress: progress.From(ctx),
	})
	out := newRows("orphan_file_location")
	for _, location := range removed {
		out.add(location)
	}
	return out, err
}

func rewriteManifests(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	table, err := maintained(ctx, st, args, "rewrite_manifests")
	if err != nil {
		return nil, err
	}
	rewritten, added, err := maintain.RewriteManifests(ctx, st.Catalog(), table, progress.From(ctx))
	return newRows("rewritten_manifests_count:int added_manifests_count:int").add(rewritten, added), err
}
