package predicate

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
)

// Projection is a predicate that also knows what one spec's partition values say about its columns.
//
// Rather than rewriting the predicate over partition fields, it turns each
// partition range back into a range of the source column. That serves inclusive
// and strict evaluation alike, and lets a partition and a file's bounds each
// settle different terms of one OR.
type Projection struct {
	root *Predicate
}

// source is a partition field that is derived from a leaf's column.
type source struct {
	position  int
	transform iceberg.Transform
	kind      iceberg.Kind
	// buckets tests a bucket field for the buckets of the leaf's set.
	buckets *Predicate
}

// Project prepares p for the manifests and files of a spec. The schema gives the types of p's columns.
func (p *Predicate) Project(spec *iceberg.PartitionSpec, schema *iceberg.Schema) Projection {
	return Projection{p.project(spec, schema)}
}

func (p *Predicate) project(spec *iceberg.PartitionSpec, schema *iceberg.Schema) *Predicate {
	if p == nil || p.op == opConstant || len(spec.Fields) == 0 {
		return p
	}
	projected := *p
	if p.children != nil {
		projected.children = slices.Clone(p.children)
		for i, child := range p.children {
			projected.children[i] = child.project(spec, schema)
		}
		return &projected
	}
	column := schema.Field(p.field)
	for i, f := range spec.Fields {
		if f.SourceID != p.field || column == nil || f.Transform.Kind == iceberg.Void || !f.Transform.Accepts(column.Type.Kind) {
			continue
		}
		s := source{position: i, transform: f.Transform, kind: column.Type.Kind}
		if f.Transform.Kind == iceberg.Bucket && p.op == opIn &&
			orderOf(p.values[0].Kind()) == orderOf(s.kind) && p.values[0].Scale() == column.Type.Scale {
			buckets := make([]iceberg.Value, len(p.values))
			for j, v := range p.values {
				buckets[j] = f.Transform.Apply(v)
			}
			s.buckets = In(f.ID, buckets...)
		}
		projected.sources = append(projected.sources, s)
	}
	return &projected
}

// Evaluate returns the results that the predicate may have over some rows.
// partition describes their partition fields, by position in the spec. columns
// describes their columns, and may be nil.
func (p Projection) Evaluate(partition, columns Stats) Outcome {
	return p.root.evaluate(partition, columns)
}

func (p *Predicate) testPartition(s *source, partition Stats) Outcome {
	stats := partition.Column(s.position)
	if s.transform.Kind == iceberg.Identity {
		return p.test(stats)
	}
	column := ColumnStats{NoNulls: stats.NoNulls, NoNaNs: true, NoValues: stats.NoValues}
	column.Lower, column.Upper = s.transform.SourceRange(s.kind, stats.Lower, stats.Upper)
	result := p.test(column)
	if s.buckets != nil && !s.buckets.test(stats).MayMatch() {
		result &^= MayBeTrue
	}
	return result
}
