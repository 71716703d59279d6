package ddl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/compact"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func addFiles(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	table, err := st.Write(ctx, args.table(st))
	if err != nil {
		return nil, err
	}
	added, err := compact.AddFiles(ctx, st, table, compact.AddOptions{
		Source: args["source_table"].Text, PartitionFilter: args.texts("partition_filter"),
		AllowDuplicates: args.has("check_duplicate_files") && !args["check_duplicate_files"].Bool,
	})
	return newRows("added_files_count:int changed_partition_count:int").add(added.Files, added.Partitions), err
}

func rewriteDataFiles(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	table, err := st.Write(ctx, args.table(st))
	if err != nil {
		return nil, err
	}
	options, err := rewriteOptions(args)
	if err != nil {
		return nil, err
	}
	if args.has("sort_order") {
		if options.Order, err = parseSortOrder(ctx, st, table, args["sort_order"].Text); err != nil {
			return nil, err
		}
	}
	matchesRows := true
	if args.has("where") {
		if options.Filter, matchesRows, err = parseFilter(ctx, st, table, args["where"].Text); err != nil {
			return nil, err
		}
	}
	var n compact.Rewritten
	if matchesRows {
		n, err = compact.RewriteDataFiles(ctx, st, table, options)
	}
	out := newRows("rewritten_data_files_count:int added_data_files_count:int rewritten_bytes_count:int failed_data_files_count:int removed_delete_files_count:int")
	return out.add(n.RewrittenFiles, n.AddedFiles, n.RewrittenBytes, 0, n.RemovedDeleteFiles), err
}

func rewriteOptions(args arguments) (options compact.RewriteOptions, err error) {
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

// planFragment plans, and never runs, a statement that ends in an argument which is itself SQL.
func planFragment(ctx context.Context, st *txn.Statement, argument, start, fragment string) (plan.Statement, error) {
	statement, err := planOwn(ctx, st, start+" "+fragment)
	if err != nil {
		return nil, sqlerr.New(cmp.Or(sqlerr.CodeOf(err), sqlerr.InvalidParameterValue), "in the argument %s: %w", argument, err)
	}
	return statement, nil
}

func parseSortOrder(ctx context.Context, st *txn.Statement, table *txn.Table, text string) ([]iceberg.SortField, error) {
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), "zorder") {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "zorder is not supported; list the columns to sort by")
	}
	statement, err := planFragment(ctx, st, "sort_order", "ALTER TABLE "+identSQL(table.Name())+" WRITE ORDERED BY", text)
	if err != nil {
		return nil, err
	}
	return sortFields(table.Metadata().Schema(), statement.(*plan.AlterTable).Actions[0].(*plan.SetSortOrder).Fields)
}

// parseFilter also reports false for a condition that no row can satisfy.
func parseFilter(ctx context.Context, st *txn.Statement, table *txn.Table, text string) (*predicate.Predicate, bool, error) {
	statement, err := planFragment(ctx, st, "where", "SELECT * FROM "+identSQL(table.Name())+" WHERE", text)
	if err != nil {
		return nil, false, err
	}
	node := statement.(*plan.Query).Root
	for len(node.Inputs()) == 1 {
		node = *node.Inputs()[0]
	}
	if len(node.Inputs()) > 1 {
		return nil, false, sqlerr.New(sqlerr.FeatureNotSupported, "the argument where cannot hold a subquery")
	}
	scan, reads := node.(*plan.Scan)
	if !reads {
		return nil, false, nil
	}
	files, ok := scan.Table.(*tablescan.Table)
	if !ok {
		return nil, false, sqlerr.New(sqlerr.InvalidParameterValue, "the argument where must be a condition on the table's columns")
	}
	return files.Predicate(scan), true, nil
}
