package parquetwrite

import (
	"slices"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/variant"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// levels are a column's entries at some depth of the schema, in Dremel's terms.
type levels struct {
	count int
	// defs is nil while every entry is defined down to this depth, and reps outside lists and maps.
	defs, reps []uint8
	// rows has the vector's row of each defined entry. It is nil when that is simply every row.
	rows []int32
}

// shred calls emit for each leaf below n, with its levels and only its defined values.
func (e *encoder) shred(n *node, v *vector.Vector, in levels, emit func(*node, *vector.Vector, levels) error) error {
	if !n.field.Required && v.HasNulls() {
		in = in.withoutNulls(v, n.maxDef)
	} else if !n.field.Required && in.defs != nil {
		in.defs = deepen(in.defs, n.maxDef)
	}
	children := v.Children
	switch kind := n.field.Type.Kind; {
	case n.children == nil:
		if in.rows != nil {
			e.dense.Gather(v, in.rows)
			v = &e.dense
		}
		return emit(n, v, in)
	case kind == iceberg.Variant:
		var err error
		if children, err = splitVariants(v, in.definedRows()); err != nil {
			return err
		}
		in.rows = nil
	case kind != iceberg.Struct:
		in = in.expand(v.Spans, n.maxDef, n.maxRep+1)
	}
	for _, child := range n.children {
		if err := e.shred(child, children[child.position], in, emit); err != nil {
			return err
		}
	}
	return nil
}

func (l levels) definedRows() []int32 {
	if l.rows == nil {
		return vector.Identity(l.count)
	}
	return l.rows
}

// deepen passes through an optional field that has no nulls.
func deepen(defs []uint8, def uint8) []uint8 {
	out := slices.Clone(defs)
	for i, d := range out {
		if d == def-1 {
			out[i] = def
		}
	}
	return out
}

// withoutNulls passes through an optional field whose definition level is def.
func (l levels) withoutNulls(v *vector.Vector, def uint8) levels {
	out := levels{count: l.count, reps: l.reps, defs: make([]uint8, l.count), rows: make([]int32, 0, l.count)}
	next := int32(0)
	for i := range out.defs {
		if l.defs != nil && l.defs[i] != def-1 {
			out.defs[i] = l.defs[i]
			continue
		}
		row := next
		if l.rows != nil {
			row = l.rows[next]
		}
		next++
		if v.Nulls[row] {
			out.defs[i] = def - 1
		} else {
			out.defs[i] = def
			out.rows = append(out.rows, row)
		}
	}
	return out
}

// expand replaces each list, defined at level def, by its elements, which repeat at level rep.
func (l levels) expand(spans []vector.Span, def, rep uint8) levels {
	out := levels{rows: []int32{}}
	lists := l.definedRows()
	for i := range l.count {
		firstRep := uint8(0)
		if l.reps != nil {
			firstRep = l.reps[i]
		}
		out.reps = append(out.reps, firstRep)
		if l.defs != nil && l.defs[i] != def {
			out.defs = append(out.defs, l.defs[i])
			continue
		}
		span := spans[lists[0]]
		lists = lists[1:]
		if span.Len == 0 {
			out.defs = append(out.defs, def)
		}
		for element := range span.Len {
			if element > 0 {
				out.reps = append(out.reps, rep)
			}
			out.defs = append(out.defs, def+1)
			out.rows = append(out.rows, int32(span.Start+element))
		}
	}
	out.count = len(out.defs)
	return out
}

// splitVariants returns the metadata and the values of the given rows.
func splitVariants(v *vector.Vector, rows []int32) ([]*vector.Vector, error) {
	metadata, values := new(vector.Vector), new(vector.Vector)
	for _, part := range []*vector.Vector{metadata, values} {
		part.Resize(vector.BinaryType, len(rows))
		part.BorrowData(v.Data)
	}
	for i, row := range rows {
		size, err := variant.MetadataSize(v.Bytes(int(row)))
		if err != nil {
			return nil, err
		}
		span := v.Spans[row]
		metadata.Spans[i] = vector.Span{Start: span.Start, Len: uint32(size)}
		values.Spans[i] = vector.Span{Start: span.Start + uint32(size), Len: span.Len - uint32(size)}
	}
	return []*vector.Vector{metadata, values}, nil
}
