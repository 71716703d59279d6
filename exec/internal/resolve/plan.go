package resolve

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/planner"
)

// Plan binds and optimises a parsed statement in the session's transactions, and takes the locks that it asks for.
func Plan(ctx context.Context, st *statement.Context, parsed *planner.Statement, params planner.Params) (plan.Statement, error) {
	names := Catalog{Context: st, locked: new([]plan.Table)}
	constants := st.Execution.Budget.NewAccount()
	defer constants.Close()
	bound, err := planner.Plan(ctx, parsed, params, names, st.Env.Within(ctx, constants), planner.Options{})
	if err != nil {
		return nil, err
	}
	if showsHeldPlaces(bound) {
		if err := st.Transactions.Flush(ctx); err != nil {
			return nil, err
		}
		return Plan(ctx, st, parsed, params)
	}
	names.guardLocks(bound)
	return bound, nil
}

// showsHeldPlaces reports whether a statement asks where rows are stored that are still held in memory.
func showsHeldPlaces(bound plan.Statement) bool {
	var target plan.Table
	if write, ok := bound.(*plan.Write); ok {
		target = write.Target.Table
	}
	found := false
	for _, root := range bound.Queries() {
		plan.Walk(*root, func(node plan.Node) {
			read, ok := node.(*plan.Scan)
			if !ok {
				return
			}
			table, ok := read.Table.(*tablescan.Table)
			if !ok || !table.HoldsRows() {
				return
			}
			places := []int{table.Position(iceberg.PartitionFieldID), table.Position(iceberg.SpecIDFieldID)}
			if read.Table != target { // which needs them only to find its rows again
				places = append(places, table.Position(iceberg.FileFieldID), table.Position(iceberg.PosFieldID))
			}
			found = found || slices.ContainsFunc(read.Reads, func(c plan.ScanColumn) bool { return slices.Contains(places, c.Path[0]) })
		})
	}
	return found
}

// PlanText is Plan for a statement that the engine wrote. Errors lose their place, since the user never saw that text.
func PlanText(ctx context.Context, st *statement.Context, sql string) (plan.Statement, error) {
	script, err := new(planner.Cache).Parse(sql, false)
	if err != nil {
		return nil, sqlerr.Unplaced(err)
	}
	if len(script.Statements) != 1 {
		return nil, sqlerr.New(sqlerr.Syntax, "one statement is expected here, not %d", len(script.Statements))
	}
	bound, err := Plan(ctx, st, script.Statements[0], planner.Params{})
	return bound, sqlerr.Unplaced(err)
}

// Filter returns what a condition on a table, which has the given name, tells about its files.
// It reports false if no row can satisfy the condition.
func Filter(ctx context.Context, st *statement.Context, name []string, condition string) (*predicate.Predicate, bool, error) {
	scan, err := planner.FilteredScan(ctx, name, condition, Catalog{Context: st, locked: new([]plan.Table)}, st.Env)
	if err != nil || scan == nil {
		return nil, false, sqlerr.Unplaced(err)
	}
	files, ok := scan.Table.(*tablescan.Table)
	if !ok {
		return nil, false, sqlerr.New(sqlerr.InvalidParameterValue, "it must be a condition on the table's columns")
	}
	return files.Predicate(scan), true, nil
}
