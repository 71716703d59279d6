package catalog

import (
	"context"
	"iter"
	"time"
)

// Versioned is a catalog, such as Nessie, whose branches and tags span all its tables. A missing
// reference is UndefinedObject and a taken name DuplicateObject.
type Versioned interface {
	Catalog
	// Reference returns the name of the branch or tag that this catalog shows.
	Reference() string
	// At returns the catalog as it is at another revision, read-only unless that is the head of a
	// branch. It shares this catalog's connections and needs no closing.
	At(ctx context.Context, rev Revision) (Versioned, error)
	ListReferences(ctx context.Context) ([]Reference, error)
	CreateReference(ctx context.Context, kind ReferenceKind, name string, from Revision) (Reference, error)
	// DropReference fails with WrongObjectType if the reference is of the other kind.
	DropReference(ctx context.Context, kind ReferenceKind, name string) error
	// Log yields the commits that led to a revision, newest first.
	Log(ctx context.Context, rev Revision) iter.Seq2[LogEntry, error]
	// Merge merges a revision into a branch, by default this catalog's, and returns the branch's
	// new head. A conflict is a SerializationFailure that names the tables; nothing changes then.
	Merge(ctx context.Context, from Revision, into string) (Reference, error)
}

// Revision is a state of a Versioned catalog. The zero Revision is the head of its own reference.
type Revision struct {
	// Name is a branch or tag; empty means the catalog's own.
	Name string
	// Hash or Time, never both, chooses an earlier commit of that reference.
	Hash string
	Time time.Time
}

// ReferenceKind tells branches from tags.
type ReferenceKind string

// The kinds of reference.
const (
	Branch ReferenceKind = "BRANCH"
	Tag    ReferenceKind = "TAG"
)

// Reference is a branch or tag of a Versioned catalog.
type Reference struct {
	Kind ReferenceKind
	Name string
	Hash string
}

// LogEntry is a commit of a Versioned catalog.
type LogEntry struct {
	Hash string
	// Parents has two hashes for a merge.
	Parents           []string
	Author, Committer string
	Message           string
	Time              time.Time
	Properties        map[string]string
}
