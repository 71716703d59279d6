package scan

import (
	"sync"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/bounds"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
)

// filter is a scan's predicate, prepared for each spec. It is shared between goroutines.
type filter struct {
	matchesAll, prunes bool
	// keepEmpty keeps data files that have no rows.
	keepEmpty bool
	// types has the tested columns that statistics can describe.
	types map[int]*iceberg.Type
	specs map[int]specFilter
	// appends returns the ids of the snapshots that only appended.
	appends func() map[int64]bool
}

type specFilter struct {
	projection predicate.Projection
	fields     []iceberg.Field
}

func (t *Table) newFilter(opts Options) *filter {
	f := &filter{matchesAll: opts.Filter == nil, prunes: opts.Filter != nil && !opts.NoPruning}
	if !f.prunes {
		return f
	}
	md, schema := t.Metadata, opts.Schema
	if schema == nil {
		schema = md.SchemaOf(opts.Snapshot)
	}
	f.types, f.specs = map[int]*iceberg.Type{}, map[int]specFilter{}
	trusted := trustedFields(md)
	for _, id := range opts.Filter.Fields() {
		if column := schema.Field(id); column != nil && !schema.InCollection(id) && trusted(id) {
			f.types[id] = &column.Type
		}
	}
	for _, spec := range md.Specs {
		f.specs[spec.ID] = specFilter{opts.Filter.Project(spec, schema), md.PartitionFields(spec)}
	}
	f.appends = sync.OnceValue(func() map[int64]bool {
		ids := make(map[int64]bool, len(md.Snapshots))
		for _, s := range md.Snapshots {
			ids[s.ID] = s.Operation() == "append"
		}
		return ids
	})
	return f
}

// trustedFields tells which columns' statistics describe what a reader will see. A column
// that the table's name mapping leaves out reads as null from a file without field ids.
func trustedFields(md *iceberg.Metadata) func(id int) bool {
	mapping, err := md.NameMapping()
	if mapping == nil {
		return func(int) bool { return err == nil }
	}
	mapped := map[int]bool{}
	for pending := mapping; len(pending) > 0; pending = pending[1:] {
		if f := pending[0]; f.ID != nil && len(f.Names) > 0 {
			mapped[*f.ID], pending = true, append(pending, f.Fields...)
		}
	}
	return func(id int) bool { return mapped[id] }
}

func (f *filter) mayMatchManifest(m *manifest.Manifest) bool {
	spec, ok := f.specs[m.SpecID]
	if !ok {
		return true
	}
	if len(spec.fields) == 0 {
		return spec.projection.Evaluate(nil, nil).MayMatch()
	}
	return spec.projection.Evaluate(predicate.StatsFunc(func(position int) predicate.ColumnStats {
		if len(m.Partitions) != len(spec.fields) {
			return predicate.ColumnStats{}
		}
		return m.Partitions[position].Stats(spec.fields[position].Type)
	}), nil).MayMatch()
}

// matches is the files that passed a filter.
type matches struct {
	tasks   []Task
	deletes []*manifest.Entry
	skipped int64
}

// matcher applies a filter to files on one goroutine. It is the statistics of the current file.
type matcher struct {
	*filter
	matches
	file *manifest.Entry
}

// among returns the matches among a manifest's live entries.
func (m *matcher) among(entries []manifest.Entry, removed map[manifest.FileID]bool) matches {
	m.matches = matches{}
	for i := range entries {
		if e := &entries[i]; isLive(e, removed) {
			m.offer(e)
		}
	}
	return m.matches
}

func isLive(e *manifest.Entry, removed map[manifest.FileID]bool) bool {
	return e.Status != manifest.Deleted && (len(removed) == 0 || !removed[e.ID()])
}

func (m *matcher) offer(e *manifest.Entry) {
	outcome := predicate.MayBeTrue | predicate.MayBeFalse
	m.file = e
	switch {
	case m.matchesAll:
		outcome = predicate.MayBeTrue
	case !m.prunes:
	case e.Content == manifest.Data:
		outcome = m.specs[e.SpecID].projection.Evaluate((*partitionStats)(m), m)
		if outcome.AllMatch() {
			outcome |= m.specs[e.SpecID].projection.Evaluate((*partitionStats)(m), (*waryStats)(m))
		}
	default:
		// A delete file's bounds may describe only the columns that it matches on.
		outcome = m.specs[e.SpecID].projection.Evaluate((*partitionStats)(m), nil)
	}
	switch {
	case e.Content != manifest.Data:
		if outcome.MayMatch() {
			m.deletes = append(m.deletes, e)
		}
	case outcome.MayMatch() && (e.RecordCount > 0 || m.keepEmpty):
		m.tasks = append(m.tasks, Task{Entry: e, MatchesAll: outcome.AllMatch()})
	default:
		m.skipped++
	}
}

// waryStats is what a file's statistics prove even if its writer truncated upper bounds wrongly. A
// DELETE drops a file unread when all its rows match, so that takes more proof than skipping it.
type waryStats matcher

func (w *waryStats) Column(id int) predicate.ColumnStats {
	stats := (*matcher)(w).Column(id)
	if id != iceberg.FileFieldID && bounds.MayBePrefix(stats.Upper) {
		stats.Upper = bounds.AbovePrefix(stats.Upper)
	}
	return stats
}

type partitionStats matcher

func (p *partitionStats) Column(position int) predicate.ColumnStats {
	return predicate.Constant(p.file.Partition[position])
}

func (m *matcher) Column(id int) predicate.ColumnStats {
	e := m.file
	switch id {
	case iceberg.FileFieldID:
		return predicate.Constant(iceberg.StringValue(e.Path))
	case iceberg.SpecIDFieldID:
		return predicate.Constant(iceberg.IntValue(iceberg.Int, int64(e.SpecID)))
	case iceberg.PosFieldID:
		return longRange(0, e.RecordCount-1)
	case iceberg.RowIDFieldID:
		return m.lineageStats(id, longRange(e.FirstRowID, e.FirstRowID+e.RecordCount-1))
	case iceberg.LastUpdatedFieldID:
		return m.lineageStats(id, longRange(e.SequenceNumber, e.SequenceNumber))
	}
	if t, ok := m.types[id]; ok {
		return e.Stats(id, *t)
	}
	return predicate.ColumnStats{}
}

func longRange(lower, upper int64) predicate.ColumnStats {
	return predicate.ColumnStats{
		Lower: iceberg.IntValue(iceberg.Long, lower), Upper: iceberg.IntValue(iceberg.Long, upper), NoNulls: true, NoNaNs: true,
	}
}

// lineageStats describes a column whose rows either store a value or inherit one.
func (m *matcher) lineageStats(id int, inherited predicate.ColumnStats) predicate.ColumnStats {
	if m.file.FirstRowID == iceberg.None {
		return predicate.ColumnStats{}
	}
	stored := m.file.Stats(id, iceberg.Type{Kind: iceberg.Long})
	switch {
	case stored.NoValues:
		return inherited
	case stored.NoNulls:
		return stored
	case stored.Lower.IsNull() || stored.Upper.IsNull():
		// Missing statistics do not prove that the column is missing, but appended rows are new.
		if m.appends()[m.file.SnapshotID] {
			return inherited
		}
		return predicate.ColumnStats{NoNulls: true}
	}
	return longRange(min(stored.Lower.Int(), inherited.Lower.Int()), max(stored.Upper.Int(), inherited.Upper.Int()))
}
