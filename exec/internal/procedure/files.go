package procedure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/maintenance"
	"github.com/icebergsql/icebergsql/exec/internal/resolve"
	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/planner"
)

func addFiles(ctx context.Context, c call) (*rowset.Rows, error) {
	if _, err := c.ExternalStore("add_files"); err != nil {
		return nil, err
	}
	added, err := runJob(ctx, c, maintenance.AddFiles{
		Source: c.args["source_table"].Text, PartitionFilter: c.args.texts("partition_filter"),
		AllowDuplicates: c.args.has("check_duplicate_files") && !c.args["check_duplicate_files"].Bool,
	})
	return rowset.New("added_files_count:int changed_partition_count:int").Add(added.Files, added.Partitions), err
}

func rewriteDataFiles(ctx context.Context, c call) (*rowset.Rows, error) {
	table, err := c.Table(ctx, c.table)
	if err != nil {
		return nil, err
	}
	job, err := rewriteOptions(c.args)
	if err != nil {
		return nil, err
	}
	if c.args.has("sort_order") {
		if job.Order, err = sortOrder(table.Metadata().Schema(), c.args["sort_order"].Text); err != nil {
			return nil, inArgument("sort_order", err)
		}
	}
	matchesRows := true
	if c.args.has("where") {
		name := append(slices.Clone(table.Name().Namespace), table.Name().Name)
		if job.Filter, matchesRows, err = resolve.Filter(ctx, c.Context, name, c.args["where"].Text); err != nil {
			return nil, inArgument("where", err)
		}
	}
	var n maintenance.Rewritten
	if matchesRows {
		n, err = runJob(ctx, c, job)
	}
	out := rowset.New(`rewritten_data_files_count:int added_data_files_count:int rewritten_bytes_count:int
		failed_data_files_count:int removed_delete_files_count:int`)
	return out.Add(n.RewrittenFiles, n.AddedFiles, n.RewrittenBytes, 0, n.RemovedDeleteFiles), err
}

func rewriteOptions(args arguments) (options maintenance.Compact, err error) {
	options.Branch = args["branch"].Text
	switch strategy := strings.ToLower(args["strategy"].Text); {
	case strategy == "sort" || strategy == "" && args.has("sort_order"):
		options.Sort = true
	case strategy != "" && strategy != "binpack":
		return options, sqlerr.New(sqlerr.InvalidParameterValue, "strategy must be 'binpack' or 'sort', not %q", strategy)
	case args.has("sort_order"):
		return options, sqlerr.New(sqlerr.InvalidParameterValue, "sort_order needs strategy => 'sort'")
	}
	numbers := map[string]func(int64){
		"target-file-size-bytes": func(n int64) { options.TargetSize = n },
		"min-file-size-bytes":    func(n int64) { options.MinSize = max(n, 1) },
		"max-file-size-bytes":    func(n int64) { options.MaxSize = n },
		"min-input-files":        func(n int64) { options.MinInputFiles = int(n) },
		"delete-file-threshold":  func(n int64) { options.DeleteFileThreshold = int(n) },
	}
	const rewriteAll = "rewrite-all"
	given := args.texts("options")
	for _, key := range slices.Sorted(maps.Keys(given)) {
		n, notNumber := strconv.ParseInt(given[key], 10, 64)
		switch set := numbers[key]; {
		case key == rewriteAll:
			if options.RewriteAll, err = strconv.ParseBool(given[key]); err != nil {
				return options, sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be true or false, not %q", key, given[key])
			}
		case set == nil:
			return options, sqlerr.New(sqlerr.InvalidParameterValue, "option %q is not supported; there are %s and %s",
				key, strings.Join(slices.Sorted(maps.Keys(numbers)), ", "), rewriteAll)
		case notNumber != nil || n < 0 || n == 0 && key != "min-file-size-bytes":
			return options, sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be a positive integer, not %q", key, given[key])
		default:
			set(n)
		}
	}
	return options, nil
}

// inArgument names the argument whose text, which is itself SQL, is at fault.
func inArgument(name string, err error) error {
	return sqlerr.New(cmp.Or(sqlerr.CodeOf(err), sqlerr.InvalidParameterValue), "in the argument %s: %w", name, sqlerr.Unplaced(err))
}

func sortOrder(schema *iceberg.Schema, text string) ([]iceberg.SortField, error) {
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), "zorder") {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "zorder is not supported; list the columns to sort by")
	}
	keys, err := planner.ParseSortOrder(text)
	if err != nil {
		return nil, err
	}
	return definition.SortFields(schema, keys)
}
