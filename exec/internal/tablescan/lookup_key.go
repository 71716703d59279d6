package tablescan

import (
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/constraint"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// mostKeys is how many keys a lookup may seek.
	mostKeys = 4096
	// mostJoinKeys is how many it may take from a join, which is otherwise an ordinary scan.
	mostJoinKeys = 64
)

// sought is the values, one of which a column of a scan must have.
type sought struct {
	column int // among the scan's
	values []*vector.Value
}

// newLookup returns nil unless a scan asks for a few values of a key or an index, or of the first columns of one.
func (t *Table) newLookup(request source.Request) *datafile.Lookup {
	s := request.Scan
	byField := t.soughtValues(request)
	if len(byField) == 0 || s.Offset > 0 {
		return nil
	}
	lookup := &datafile.Lookup{Table: t.view, Schema: t.Schema(), Held: t.held}
	for _, id := range t.bestKey(byField) {
		lookup.Key, lookup.Values = append(lookup.Key, byField[id].column), append(lookup.Values, byField[id].values)
	}
	if lookup.Key == nil {
		return nil
	}
	lookup.Columns, lookup.Types = make([]datafile.Column, len(s.Reads)), make([]*vector.Type, len(s.Reads))
	for i, read := range s.Reads {
		lookup.Columns[i], lookup.Types[i] = t.column(read.Path), read.Column.Type
	}
	if request.Space != nil {
		lookup.Memory = request.Space.Account
	}
	return lookup
}

// soughtValues returns, by field id, what the filter and the joins above say of top-level columns.
func (t *Table) soughtValues(request source.Request) map[int]sought {
	var byField map[int]sought
	note := func(id expr.ColumnID, values []*vector.Value) {
		reads := request.Scan.Reads
		at := slices.IndexFunc(reads, func(read plan.ScanColumn) bool { return read.Column.ID == id })
		if at < 0 || len(reads[at].Path) > 1 || t.fields[reads[at].Path[0]].Hidden {
			return
		}
		if slices.ContainsFunc(values, func(value *vector.Value) bool { return !HashesAlike(reads[at].Column.Type, value.Type) }) {
			return
		}
		if byField == nil {
			byField = map[int]sought{}
		}
		field := t.columns[reads[at].Path[0]].ID
		if earlier, ok := byField[field]; !ok || len(values) < len(earlier.values) {
			byField[field] = sought{at, values}
		}
	}
	for _, term := range expr.Conjuncts(request.Scan.Filter) {
		if column, values := equality(term); column != nil {
			note(column.Column.ID, values)
		}
	}
	for _, filter := range request.Filters {
		known := filter.Restriction.Load()
		if known != nil && known.Values != nil && len(known.Values) <= mostJoinKeys && !known.KeepNulls {
			values := make([]*vector.Value, len(known.Values))
			for i := range values {
				values[i] = &known.Values[i]
			}
			note(filter.Column, values)
		}
	}
	return byField
}

// equality takes apart column = literal and column IN (literals). The column is nil for anything else.
func equality(e *expr.Expr) (column *expr.Expr, values []*vector.Value) {
	if e.Op != expr.OpEq && e.Op != expr.OpIn || len(e.Args) > mostKeys+1 {
		return nil, nil
	}
	column, others := e.Args[0], e.Args[1:]
	if e.Op == expr.OpEq && column.Op == expr.OpLiteral {
		column, others = e.Args[1], e.Args[:1]
	}
	if column.Op != expr.OpColumn || slices.ContainsFunc(others, func(other *expr.Expr) bool { return other.Op != expr.OpLiteral }) {
		return nil, nil
	}
	for _, other := range others {
		values = append(values, other.Value)
	}
	return column, values
}

// HashesAlike reports whether equal values of two types are the same integer or the same bytes.
func HashesAlike(a, b *vector.Type) bool {
	if a.Kind.IsInteger() {
		return b.Kind.IsInteger()
	}
	isBytes := a.Kind >= vector.String && a.Kind <= vector.Fixed && !a.IsJSON()
	return a.Kind == b.Kind && a.Scale == b.Scale && (a.Layout() == vector.IntLayout || isBytes)
}

// bestKey returns the fields to look up by: a whole unique key, or else the longest start of any key or index.
func (t *Table) bestKey(byField map[int]sought) (best []int) {
	declared, err := constraint.Parse(t.view.Metadata.Properties)
	if err != nil {
		declared = new(constraint.Set) // that must not keep a table from being read
	}
	identifier := constraint.Constraint{Kind: constraint.Unique, Fields: t.Schema().IdentifierIDs}
	for _, c := range append(declared.Constraints, identifier) {
		known, keys := 0, 1
		for _, id := range c.Fields {
			column, ok := byField[id]
			if !ok || keys*len(column.values) > mostKeys {
				break
			}
			known, keys = known+1, keys*len(column.values)
		}
		if known > 0 && known == len(c.Fields) && c.IsKey() && c.Condition == nil {
			return c.Fields
		}
		if known > len(best) {
			best = c.Fields[:known]
		}
	}
	return best
}
