package ddl

import (
	"context"
	"slices"
	"strconv"

	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/table"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func registerTable(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	if err := refuseInTransaction(st, "register_table"); err != nil {
		return nil, err
	}
	if _, err := st.ExternalStore("register_table"); err != nil {
		return nil, err
	}
	id := args.table(st)
	ns, err := st.ResolveNamespace(ctx, id.Namespace)
	if sqlerr.CodeOf(err) == sqlerr.UndefinedNamespace && slices.Equal(id.Namespace, st.Namespace) {
		ns, err = id.Namespace, st.CreateNamespace(ctx, id.Namespace, nil)
	}
	if err != nil {
		return nil, err
	}
	id.Namespace = ns
	if found, err := st.Lookup(ctx, id); err == nil {
		return nil, sqlerr.New(sqlerr.DuplicateTable, "%q already exists", found.Name)
	}
	registered, err := st.Catalog().RegisterTable(ctx, id, args["metadata_file"].Text)
	if err != nil {
		return nil, err
	}
	out := newRows("current_snapshot_id:int total_records_count:int total_data_files_count:int")
	snapshot := registered.Metadata.CurrentSnapshot()
	if snapshot == nil {
		return out.add(nil, nil, nil), nil
	}
	return out.add(snapshot.ID, integerOrNull(snapshot.Summary["total-records"]), integerOrNull(snapshot.Summary["total-data-files"])), nil
}

func integerOrNull(text string) any {
	n, err := strconv.ParseInt(text, 10, 64)
	return when(err == nil, n)
}

// moveBranch stages move, and returns the heads of a branch before and after it.
func moveBranch(ctx context.Context, st *txn.Statement, args arguments, branch string, move table.Alteration) (before, after any, err error) {
	if err := requireHistory(st, "moving a table's branch"); err != nil {
		return nil, nil, err
	}
	written, err := st.Write(ctx, args.table(st))
	if err != nil {
		return nil, nil, err
	}
	e := &editor{ctx: ctx, st: st, table: written, err: written.Flush(ctx)}
	e.requireCommitted("moving a branch")
	before = headOf(written.Metadata(), branch)
	e.alterRef(branch, move)
	return before, headOf(written.Metadata(), branch), e.err
}

func headOf(md *iceberg.Metadata, branch string) any {
	ref, exists := md.Refs[branch]
	return when(exists, ref.SnapshotID)
}

func moveMain(ctx context.Context, st *txn.Statement, args arguments, move table.Alteration) (*rows, error) {
	before, after, err := moveBranch(ctx, st, args, iceberg.MainBranch, move)
	return newRows("previous_snapshot_id:int current_snapshot_id:int").add(before, after), err
}

func rollbackToSnapshot(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	return moveMain(ctx, st, args, func(md *iceberg.Metadata) (iceberg.Updates, error) {
		return md.RollbackToSnapshot(args["snapshot_id"].Int)
	})
}

func rollbackToTimestamp(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	return moveMain(ctx, st, args, func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.RollbackToTime(args.time("timestamp")) })
}

func setCurrentSnapshot(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	if args.has("snapshot_id") == args.has("ref") {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "set_current_snapshot needs either snapshot_id or ref")
	}
	return moveMain(ctx, st, args, func(md *iceberg.Metadata) (iceberg.Updates, error) {
		if args.has("snapshot_id") {
			return md.SetCurrentSnapshot(args["snapshot_id"].Int)
		}
		ref, err := md.FindRef(args["ref"].Text)
		if err != nil {
			return nil, err
		}
		return md.SetCurrentSnapshot(ref.SnapshotID)
	})
}

func fastForward(ctx context.Context, st *txn.Statement, args arguments) (*rows, error) {
	branch := args["branch"].Text
	before, after, err := moveBranch(ctx, st, args, branch, func(md *iceberg.Metadata) (iceberg.Updates, error) { return md.FastForward(branch, args["to"].Text) })
	return newRows("branch_updated previous_ref:int updated_ref:int").add(branch, before, after), err
}
