package rebase

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
)

// mostFollowed bounds the memory that following rows into other files takes.
const mostFollowed = 1 << 20

const changedRow = "updated or deleted a row that this one changes or has locked"

// Locate returns where some rows of the earlier snapshot are at the head. It fails with a conflict if others
// have updated or deleted one of them.
func (s *Span) Locate(ctx context.Context, reader Reader, rows Rows) (Rows, error) {
	if !s.deletes || len(rows) == 0 {
		return rows, nil
	}
	files, err := s.Files(ctx)
	if err != nil {
		return nil, err
	}
	located, moved := Rows{}, Rows{}
	// stayed are the files in which a row may be although it must be sought.
	var stayed []scan.Task
	for path, file := range rows {
		now := files[path]
		switch {
		case file.SnapshotID == iceberg.None:
			// The transaction's own compaction leaves its files within the reach of others' equality deletes.
			if len(now) > 0 && gainedEqualityDeletes(file.Task, now[0]) {
				return nil, s.Conflict("deleted rows by key from a file that this one has compacted and changes")
			}
			located.Add(file)
		case len(now) == 0:
			moved.Add(file)
		case len(now) != 1+len(file.Copies):
			return nil, s.Conflict("added a file again that this one changes")
		case gainedEqualityDeletes(file.Task, now[0]):
			moved.Add(file)
			stayed = append(stayed, now[0])
		default:
			deleted, _, err := s.DeletedSince(ctx, file.Task, now[0])
			if err != nil {
				return nil, err
			}
			if deleted.Intersects(file.Positions) {
				return nil, s.Conflict(changedRow)
			}
			located.Add(&File{Task: now[0], Copies: file.Copies, Positions: file.Positions})
		}
	}
	if len(moved) == 0 {
		return located, nil
	}
	found, err := s.follow(ctx, reader, moved, stayed)
	if err != nil {
		return nil, err
	}
	if found.Overlaps(located) {
		return nil, s.Conflict(changedRow)
	}
	for _, file := range found {
		located.Add(file)
	}
	return located, nil
}

func gainedEqualityDeletes(then, now scan.Task) bool {
	return slices.ContainsFunc(now.Deletes, func(d *manifest.Entry) bool {
		return d.Content == manifest.EqualityDeletes && !slices.ContainsFunc(then.Deletes, func(old *manifest.Entry) bool { return sameFile(d, old) })
	})
}

// follow finds rows whose files were rewritten. Each must be there exactly once, and unchanged.
func (s *Span) follow(ctx context.Context, reader Reader, moved Rows, stayed []scan.Task) (Rows, error) {
	var count uint64
	for _, file := range moved {
		count += file.Positions.GetCardinality()
	}
	if count > mostFollowed {
		return nil, s.Conflict("rewrote the files of more rows than this one can follow")
	}
	// Without lineage a row is known by its values, which must then be all that it has.
	if !hasLineage(moved) && s.view.Metadata.CurrentSchemaID != reader.Schema.ID {
		return nil, s.Conflict("changed the columns and rewrote a file that this one changes")
	}
	candidates, err := s.suspects(ctx)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, slices.DeleteFunc(stayed, s.suspect)...)
	found, err := reader.Follow(ctx, s.view, moved, candidates)
	switch {
	case err != nil:
		return nil, s.explain(reader, err)
	case found.Lost:
		return nil, s.Conflict(changedRow)
	case found.Ambiguous:
		return nil, s.Conflict("rewrote a file that this one changes, in which some rows cannot be told apart")
	}
	for path := range found.Rows {
		if len(s.files[path]) > 1 {
			return nil, s.Conflict("added a file twice that this one changes")
		}
	}
	return found.Rows, nil
}
