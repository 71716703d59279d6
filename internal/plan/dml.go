package plan

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// WritableCatalog is a Catalog whose tables can be changed.
type WritableCatalog interface {
	// WriteTarget opens a table or one of its branches for writing. Its Table may be scanned only if reads is set.
	WriteTarget(ctx context.Context, name []string, reads bool) (*WriteTarget, error)
}

// WriteTarget is a table that a statement changes.
type WriteTarget struct {
	Catalog      string
	Namespace    []string
	Name, Branch string
	// Table's fields begin with the columns. File, Pos and RowID are the places of those hidden fields.
	Table            Table
	File, Pos, RowID int
	// FieldIDs and Defaults have an entry for each column.
	FieldIDs []int
	Defaults []vector.Value
	Declared *constraint.Set
}

// Verb is the statement that a Write came from.
type Verb string

// The verbs.
const (
	InsertVerb Verb = "INSERT"
	UpdateVerb Verb = "UPDATE"
	DeleteVerb Verb = "DELETE"
	MergeVerb  Verb = "MERGE"
)

// RowAction is what a Write does with one row of its source.
type RowAction int64

// The actions.
const (
	InsertRow RowAction = iota
	UpdateRow
	DeleteRow
)

// Write inserts, updates and deletes rows of one table, as its Source tells it to.
type Write struct {
	Verb   Verb
	Target *WriteTarget
	// Reads are the tables in Source as it was bound, since the optimiser may answer a scan from metadata.
	Reads  []Table
	Source Node

	// Row has the table's columns: a row's new values, or the old ones of a deleted row. They are
	// Source's first columns, except in a DELETE that returns nothing. In a row to insert, a null
	// identity is yet to be generated.
	Row []expr.Column
	// File, Pos and RowID identify the row to update or delete, and Action is the RowAction of a MERGE.
	// They are columns of Source, or absent when their ID is zero.
	File, Pos, RowID, Action expr.Column
	// Assigned tells which columns an update may change. It is nil when nothing is updated.
	Assigned []bool

	// Rules and Keys hold for every new row. Their expressions read Row.
	Rules []RowRule
	Keys  []UniqueKey
	// Returning reads Source's columns.
	Returning []Assignment

	Upsert *Upsert
	// Overwrite, unless nil, is the DELETE that comes before an INSERT. With DynamicOverwrite the
	// partitions that receive rows lose their old ones instead.
	Overwrite        *Write
	DynamicOverwrite bool
}

// String is the heading in EXPLAIN.
func (s *Write) String() string { return string(s.Verb) + " " + s.Target.Table.Name() }

// Queries returns Source first.
func (s *Write) Queries() []*Node {
	places := []*Node{&s.Source}
	if s.Upsert != nil && s.Upsert.Update != nil {
		places = append(places, &s.Upsert.Update)
	}
	if s.Overwrite != nil {
		places = append(places, s.Overwrite.Queries()...)
	}
	return places
}

// RowRule is a CHECK, or a limit of a declared type.
type RowRule struct {
	Broken  *expr.Expr
	Code    sqlerr.Code
	Message string
}

// UniqueKey is a primary key or a unique constraint.
type UniqueKey struct {
	Name             string
	Columns          []int      // positions in the row
	Where            *expr.Expr // nil, or the rows that it covers
	NullsNotDistinct bool
}

// Upsert says what an INSERT does with a row whose key is taken.
type Upsert struct {
	// Arbiters are the positions in Keys of the keys that it handles.
	Arbiters []int
	// Update is nil for DO NOTHING. It scans Conflicts, and outputs the new row and then the number of
	// each conflict that is to be updated.
	Update    Node
	Conflicts *Conflicts
	// Replaces is set when the new row is always just the proposed one.
	Replaces bool
	// DuplicateKey asks for MySQL's rules: a row may be updated again and again, an update counts as
	// two rows, and one that changes nothing as none.
	DuplicateKey bool
}

// Conflicts stands for the rows that the executor finds: the columns of the existing row, those of
// the proposed one, and a BIGINT that numbers the pair.
type Conflicts struct {
	Columns []TableField
}

// Name is what EXPLAIN shows.
func (c *Conflicts) Name() string { return "conflicting rows" }

// Fields returns Columns.
func (c *Conflicts) Fields() []TableField { return c.Columns }

// Statistics guesses.
func (c *Conflicts) Statistics(context.Context, *Scan) (Statistics, error) {
	return Statistics{Rows: 100}, nil
}

// Truncate empties tables.
type Truncate struct {
	Deletes         []*Write
	RestartIdentity bool
}

// Queries returns the source of each DELETE.
func (s *Truncate) Queries() []*Node {
	places := make([]*Node, len(s.Deletes))
	for i, write := range s.Deletes {
		places[i] = &write.Source
	}
	return places
}

// Analyze rebuilds the distinct counts of some columns.
type Analyze struct {
	NoQueries
	Target  *WriteTarget
	Columns []int // positions
}
