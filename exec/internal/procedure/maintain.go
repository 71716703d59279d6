package procedure

import (
	"context"
	"math"

	"github.com/icebergsql/icebergsql/exec/internal/maintenance"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func expireSnapshots(ctx context.Context, c call) (*rowset.Rows, error) {
	retain := c.args["retain_last"].Int
	if c.args.has("retain_last") && (retain < 1 || retain > math.MaxInt32) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "retain_last must be at least 1, not %d", retain)
	}
	job := maintenance.Expire{OlderThan: c.args.time("older_than"), RetainLast: int(retain), DryRun: c.args["dry_run"].Bool}
	for _, id := range c.args["snapshot_ids"].Items {
		if id.Null {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "snapshot_ids cannot hold NULL")
		}
		job.SnapshotIDs = append(job.SnapshotIDs, id.Int)
	}
	n, err := runJob(ctx, c, job)
	out := rowset.New(`deleted_data_files_count:int deleted_position_delete_files_count:int deleted_equality_delete_files_count:int
		deleted_manifest_files_count:int deleted_manifest_lists_count:int deleted_statistics_files_count:int expired_snapshots_count:int`)
	return out.Add(n.DataFiles, n.PositionDeleteFiles, n.EqualityDeleteFiles, n.Manifests, n.ManifestLists, n.StatisticsFiles, n.Snapshots), err
}

func removeOrphanFiles(ctx context.Context, c call) (*rowset.Rows, error) {
	if c.args.has("location") {
		if _, err := c.ExternalStore("the argument location"); err != nil {
			return nil, err
		}
	}
	removed, err := runJob(ctx, c, maintenance.RemoveOrphans{
		OlderThan: c.args.time("older_than"), Location: c.args["location"].Text, DryRun: c.args["dry_run"].Bool,
	})
	out := rowset.New("orphan_file_location")
	for _, location := range removed {
		out.Add(location)
	}
	return out, err
}

func rewriteManifests(ctx context.Context, c call) (*rowset.Rows, error) {
	n, err := runJob(ctx, c, maintenance.RewriteManifests{})
	return rowset.New("rewritten_manifests_count:int added_manifests_count:int").Add(n.Rewritten, n.Added), err
}
