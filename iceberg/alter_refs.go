package iceberg

import (
	"cmp"
	"slices"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// CreateRef returns the updates that create a branch or tag. A SnapshotID of None means the current snapshot.
func (m *Metadata) CreateRef(name string, ref Ref) (Updates, error) {
	if old, exists := m.Refs[name]; exists {
		return nil, sqlerr.New(sqlerr.DuplicateObject, "%s %q already exists", old.Type, name)
	}
	return m.putRef(name, ref)
}

// ReplaceRef returns the updates that move a branch or tag. A SnapshotID of
// None means the current snapshot, and retention settings of zero stay as they are.
func (m *Metadata) ReplaceRef(name string, ref Ref) (Updates, error) {
	old, err := m.findRefOfType(name, ref.Type)
	if err != nil {
		return nil, err
	}
	ref.MinSnapshotsToKeep = cmp.Or(ref.MinSnapshotsToKeep, old.MinSnapshotsToKeep)
	ref.MaxSnapshotAgeMs = cmp.Or(ref.MaxSnapshotAgeMs, old.MaxSnapshotAgeMs)
	ref.MaxRefAgeMs = cmp.Or(ref.MaxRefAgeMs, old.MaxRefAgeMs)
	return m.putRef(name, ref)
}

// DropRef returns the updates that drop a branch or tag. Its snapshots stay until they expire.
func (m *Metadata) DropRef(name string, kind RefType) (Updates, error) {
	if name == MainBranch {
		return nil, invalidUpdate("the %s branch cannot be dropped", MainBranch)
	}
	if _, err := m.findRefOfType(name, kind); err != nil {
		return nil, err
	}
	return Updates{RemoveRef{name}}, nil
}

func (m *Metadata) findRefOfType(name string, kind RefType) (Ref, error) {
	ref, err := m.FindRef(name)
	if err == nil && ref.Type != kind {
		err = sqlerr.New(sqlerr.WrongObjectType, "%q is a %s, not a %s", name, ref.Type, kind)
	}
	return ref, err
}

func (m *Metadata) putRef(name string, ref Ref) (Updates, error) {
	if ref.SnapshotID == None {
		current := m.CurrentSnapshot()
		if current == nil {
			return nil, sqlerr.New(sqlerr.InvalidState, "the table has no snapshot for %s %q to name: write to it first", ref.Type, name)
		}
		ref.SnapshotID = current.ID
	}
	if m.Snapshot(ref.SnapshotID) == nil {
		return nil, errNoSnapshot(ref.SnapshotID)
	}
	if m.Refs[name] == ref {
		return nil, nil
	}
	return Updates{SetRef{name, ref}}, nil
}

func errNoSnapshot(id int64) error {
	return sqlerr.New(sqlerr.UndefinedObject, "the table has no snapshot %d: it may have expired", id)
}

func (m *Metadata) moveBranch(name string, snapshotID int64) (Updates, error) {
	if snapshotID == None {
		return nil, errNoSnapshot(snapshotID)
	}
	ref := m.Refs[name]
	ref.SnapshotID, ref.Type = snapshotID, Branch
	return m.putRef(name, ref)
}

// SetCurrentSnapshot returns the updates that make any retained snapshot current.
func (m *Metadata) SetCurrentSnapshot(id int64) (Updates, error) { return m.moveBranch(MainBranch, id) }

// RollbackToSnapshot returns the updates that make an ancestor of the current snapshot current.
func (m *Metadata) RollbackToSnapshot(id int64) (Updates, error) {
	if main, ok := m.Refs[MainBranch]; m.Snapshot(id) != nil && (!ok || !m.IsAncestor(id, main.SnapshotID)) {
		return nil, invalidUpdate("snapshot %d is not an ancestor of the current one: use set_current_snapshot to go there", id)
	}
	return m.moveBranch(MainBranch, id)
}

// RollbackToTime returns the updates that go back to the newest ancestor that was committed at or before a time.
func (m *Metadata) RollbackToTime(at time.Time) (Updates, error) {
	if current := m.CurrentSnapshot(); current != nil {
		for s := range m.Ancestors(current.ID) {
			if s.TimestampMs <= at.UnixMilli() {
				return m.moveBranch(MainBranch, s.ID)
			}
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no snapshot as old as %s", at.UTC().Format(time.RFC3339Nano))
}

// FastForward returns the updates that move a branch, or create it, at the head
// of another reference, which must descend from it.
func (m *Metadata) FastForward(branch, to string) (Updates, error) {
	target, err := m.FindRef(to)
	if err != nil {
		return nil, err
	}
	if _, exists := m.Refs[branch]; exists {
		ref, err := m.findRefOfType(branch, Branch)
		if err != nil {
			return nil, err
		}
		if !m.IsAncestor(ref.SnapshotID, target.SnapshotID) {
			return nil, invalidUpdate("cannot fast-forward %q to %q: %q has commits that %q lacks", branch, to, branch, to)
		}
	}
	return m.moveBranch(branch, target.SnapshotID)
}

// BranchesAhead returns the other branches to which main could be fast-forwarded.
func (m *Metadata) BranchesAhead() (names []string) {
	main := m.CurrentSnapshot()
	for name, ref := range m.Refs {
		if main != nil && name != MainBranch && ref.Type == Branch && m.IsAncestor(main.ID, ref.SnapshotID) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// OnlyRewritten reports whether history shows that two snapshots hold the same rows, because nothing but
// compactions lies between them.
func (m *Metadata) OnlyRewritten(from, to *Snapshot) bool {
	if from == nil || to == nil {
		return from == to
	}
	if from.ID == to.ID {
		return true
	}
	for snapshot := range m.Ancestors(to.ID) {
		if snapshot.Operation() != "replace" {
			return false
		}
		if snapshot.ParentID == from.ID {
			return true
		}
	}
	return false
}
