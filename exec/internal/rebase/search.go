package rebase

import (
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Condition is the filter of a statement's scan, kept to be tried on other versions of the table.
type Condition struct {
	Reader
	// reads begin with the columns that a Match has, and go on with those that only the filter needs.
	reads   []plan.ScanColumn
	outputs int
	filter  *expr.Expr
}

// ConditionOf keeps a scan's filter, and its first outputs columns. Terms that could answer otherwise for the
// same row at another time or place are left out, so the condition may match more rows than the scan.
func (r Reader) ConditionOf(node *plan.Scan, outputs int) *Condition {
	hidden := expr.ColumnSet{}
	for _, read := range node.Reads {
		if node.Table.Fields()[read.Path[0]].Hidden {
			hidden[read.Column.ID] = true
		}
	}
	c := &Condition{Reader: r, reads: slices.Clone(node.Reads[:outputs]), outputs: outputs}
	terms := slices.DeleteFunc(expr.Conjuncts(node.Filter), func(term *expr.Expr) bool { return term.Volatile() || term.UsesAny(hidden) })
	if len(terms) > 0 {
		c.filter = expr.And(terms...)
	}
	used := expr.ColumnSet{}.AddUsed(c.filter)
	for _, read := range node.Reads[outputs:] {
		if used[read.Column.ID] {
			c.reads = append(c.reads, read)
		}
	}
	return c
}

// scanOf is the package's scanOf, with the condition's columns and filter.
func (c *Condition) scanOf(table *tablescan.Table, fieldIDs ...int) *plan.Scan {
	node := scanOf(table, fieldIDs...)
	node.Reads = append(node.Reads, c.reads...)
	node.FilterOnly, node.Filter = len(c.reads)-c.outputs, c.filter
	return node
}

// Matches returns the rows of a branch that meet the condition.
func (c *Condition) Matches(ctx context.Context, view *scan.Table, branch string) (Rows, error) {
	table := c.table(view, branch)
	node := c.scanOf(table)
	files, err := table.Plan(ctx, node)
	if err != nil {
		return nil, err
	}
	found := newCollector(files.Tasks)
	return found.rows, c.eachRow(ctx, node, func(batch *vector.Batch, row int) bool {
		found.add(address(batch, row))
		return true
	})
}

// Match is a new row that meets a condition.
type Match struct {
	// Values has the one row, in the condition's columns.
	Values *vector.Batch
	// Committed is false for a row that is only about to be.
	Committed bool
}

// fewSuspects are searched without asking manifests which of them could match.
const fewSuspects = 8

// Search returns a row that meets a condition and that others have added, or nil. It looks at the head, but for
// the rows that the transaction itself deletes there, and then among the uncommitted rows of others.
func (s *Span) Search(ctx context.Context, c *Condition, deleted Rows, uncommitted *datafile.Held) (*Match, error) {
	tasks, err := s.Suspects(ctx, c)
	if err != nil {
		return nil, err
	}
	tasks = append(tasks, uncommitted.Tasks()...)
	if len(tasks) == 0 {
		return nil, nil
	}
	const lastUpdatedColumn = furtherColumns
	var match *Match
	node := c.scanOf(c.table(s.view, s.branch).Holding(uncommitted).WithTasks(tasks), iceberg.LastUpdatedFieldID)
	err = c.eachRow(ctx, node, func(batch *vector.Batch, row int) bool {
		path, position := address(batch, row)
		if deleted.Has(path, position) || s.onlyMoved(batch.Columns[lastUpdatedColumn], row) {
			return true
		}
		values := &vector.Batch{Len: batch.Len, Columns: batch.Columns[lastUpdatedColumn+1:]}
		match = &Match{Values: values.Slice(row, row+1).Clone(), Committed: path != uncommitted.Path}
		return false
	})
	return match, s.explain(c.Reader, err)
}

// Suspects returns the files that may hold a new row that meets a condition.
func (s *Span) Suspects(ctx context.Context, c *Condition) ([]scan.Task, error) {
	if s.quiet {
		return nil, nil
	}
	if len(s.added) <= fewSuspects && !s.rewound {
		return s.suspects(ctx)
	}
	table := c.table(s.view, s.branch)
	files, err := table.Plan(ctx, c.scanOf(table))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(files.Tasks), func(task scan.Task) bool { return !s.suspect(task) }), nil
}

// onlyMoved reports whether a row's lineage shows that it is as it was at the earlier snapshot.
func (s *Span) onlyMoved(lastUpdated *vector.Vector, row int) bool {
	return !s.rewound && s.from != nil && !lastUpdated.IsNull(row) && integerAt(lastUpdated, row) <= s.from.SequenceNumber
}

// explain takes for a conflict the errors that others' commits can cause in reading.
func (s *Span) explain(reader Reader, err error) error {
	const dataException = "22"
	switch code := sqlerr.CodeOf(err); {
	case err == nil || code == sqlerr.IO || code == sqlerr.Canceled || code == "":
		return err
	case strings.HasPrefix(string(code), dataException):
		return s.Conflict("added a row for which this one's condition fails")
	case s.view.Metadata.CurrentSchemaID != reader.Schema.ID:
		return s.Conflict("changed the columns")
	}
	return s.unlessExpired(err)
}
