// Package catalog defines what every Iceberg catalog offers. The packages below it implement it.
//
// Names match exactly here; Resolve adds matching without regard to case. A missing table, view or
// namespace is [ErrNotFound], and a name that is taken [ErrExists].
//
// A commit ends in one of these ways:
//   - no error: it is durable;
//   - [ErrConflict]: another commit came first and nothing changed, so reload and try again;
//   - [ErrExists] or [ErrNotFound]: nothing changed;
//   - [ErrUnknownOutcome]: it may have happened or may yet happen, so delete nothing and repeat nothing;
//   - any other error of the catalogs below this package: nothing changed.
//
// Any other error of a catalog of your own counts as an unknown outcome.
package catalog

import (
	"context"

	"github.com/icebergsql/icebergsql/iceberg"
)

// Catalog maps names to the current metadata of tables and views. It is safe for concurrent use.
// Listings are sorted.
type Catalog interface {
	// Reader loads the newest version of a table at each call.
	Reader
	// NewReader returns a Reader for one statement or transaction. If the catalog has
	// ConsistentReads, the tables that it loads show each commit of several tables wholly or not at
	// all. When that needs a version that is gone, the error is SerializationFailure. Making a
	// Reader costs nothing, and it needs no closing.
	NewReader() Reader

	// Capabilities says what this catalog can do.
	Capabilities() Capabilities
	// Config returns the settings in force, with secrets masked.
	Config() map[string]string

	// ListNamespaces returns the full names of parent's children. A nil parent is the root.
	ListNamespaces(ctx context.Context, parent Namespace) ([]Namespace, error)
	// LoadNamespace returns a namespace's properties.
	LoadNamespace(ctx context.Context, ns Namespace) (map[string]string, error)
	CreateNamespace(ctx context.Context, ns Namespace, properties map[string]string) error
	AlterNamespace(ctx context.Context, ns Namespace, set map[string]string, remove []string) error
	// DropNamespace removes an empty namespace.
	DropNamespace(ctx context.Context, ns Namespace) error

	ListTables(ctx context.Context, ns Namespace) ([]string, error)
	ListViews(ctx context.Context, ns Namespace) ([]string, error)
	LoadView(ctx context.Context, id Ident) (*iceberg.ViewMetadata, error)

	// StageTable prepares a table that nobody else can see, so that files can be written for it.
	// The catalog chooses what def leaves open, and may renumber its fields. To create the table,
	// commit AssertCreate with Metadata.CreateUpdates and any further updates. A missing namespace
	// or a taken name is reported by then at the latest.
	StageTable(ctx context.Context, id Ident, def iceberg.TableDefinition) (*Table, error)
	// RegisterTable gives a name to the table that an existing metadata file describes.
	RegisterTable(ctx context.Context, id Ident, metadataFile string) (*Table, error)

	// Commit applies the changes in order, all or none. It refuses several changes that
	// Capabilities.Atomic does not allow. For each UpdateTable change the result holds the table as
	// committed, and nil for the others. That is also nil when a later change removed the table, or
	// when the server accepted the commit but then failed to return the table.
	Commit(ctx context.Context, changes ...Change) ([]*Table, error)

	Close() error
}

// Reader loads tables.
type Reader interface {
	LoadTable(ctx context.Context, id Ident) (*Table, error)
}

// Capabilities describe the differences between catalogs.
type Capabilities struct {
	// MaxFormatVersion is the highest table format, and the default for new tables.
	MaxFormatVersion int
	// MultiTable is true if one commit can update several tables.
	MultiTable bool
	// MultiCreate is true if such a commit can also create tables.
	MultiCreate bool
	// AtomicDDL is true if one commit can hold any changes, several of them to one name.
	AtomicDDL bool
	// ConsistentReads is true if NewReader never shows part of a commit.
	ConsistentReads bool
	// History is true if metadata keeps earlier snapshots and Iceberg's branches and tags. If not,
	// it holds one snapshot without a parent, other references may share its files, and nothing may
	// be expired or removed as an orphan.
	History bool
	// Views is true if the catalog stores views.
	Views bool
}

// Atomic reports whether one commit can hold these changes.
func (c Capabilities) Atomic(changes []Change) bool {
	if len(changes) <= 1 || c.AtomicDDL {
		return true
	}
	seen := map[string]bool{}
	for _, change := range changes {
		if change.Action != UpdateTable || seen[change.Ident.Key()] || (change.Requirements.Creates() && !c.MultiCreate) {
			return false
		}
		seen[change.Ident.Key()] = true
	}
	return c.MultiTable
}

// Action is what a Change does.
type Action int

// The actions.
const (
	// UpdateTable checks Requirements and applies Updates. With AssertCreate it creates the table,
	// or fails with DuplicateTable.
	UpdateTable Action = iota
	// DropTable removes the name and leaves the table's files.
	DropTable
	// PurgeTable also deletes the files afterwards, as far as it can and gc.enabled allows.
	PurgeTable
	// RenameTable moves the table to the name To.
	RenameTable
	// CreateView creates the view that View defines.
	CreateView
	// ReplaceView gives a view a new version, or creates it.
	ReplaceView
	// DropView removes a view.
	DropView
	// RenameView moves the view to the name To.
	RenameView
)

// Change is one step of a commit.
type Change struct {
	Action Action
	Ident  Ident
	// Requirements also guard a drop or rename, if the catalog has AtomicDDL.
	Requirements iceberg.Requirements
	Updates      iceberg.Updates
	To           Ident
	View         iceberg.ViewDefinition
}

// CreateTable stages and commits an empty table.
func CreateTable(ctx context.Context, cat Catalog, id Ident, def iceberg.TableDefinition) (*Table, error) {
	staged, err := cat.StageTable(ctx, id, def)
	if err != nil {
		return nil, err
	}
	create := Change{Ident: id, Requirements: iceberg.Requirements{iceberg.AssertCreate{}}, Updates: staged.Metadata.CreateUpdates()}
	tables, err := cat.Commit(ctx, create)
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}
