// Package predicate decides from statistics alone whether the rows of a
// manifest, file, row group or page can match a filter.
//
// Predicates follow SQL: they are true, false or null; NaN equals itself and is
// above every number; -0 equals +0. Evaluation returns every result that some
// row might have, so one pass answers both "can any row match?" and "do all
// rows match?", and stays right under NOT.
//
// A literal must have its column's type (int and long mix, as do float and
// double; a decimal needs the column's scale). One that does not proves
// nothing. Predicates are immutable. A nil *Predicate is true for every row.
package predicate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
)

// Op is a comparison.
type Op uint8

// The comparisons.
const (
	Eq Op = iota
	NotEq
	Lt
	LtEq
	Gt
	GtEq

	opIn
	opIsNull
	opStartsWith
	opConstant
	opNot
	opAnd
	opOr
)

// Predicate is a condition on columns, which it names by field id.
type Predicate struct {
	op    Op
	field int
	// values is a leaf's literal, or its set in order, without nulls.
	values []iceberg.Value
	// listsNull is set when the set had a null, which turns every miss into null.
	listsNull bool
	constant  Outcome
	children  []*Predicate
	// sources are the partition fields that a projected leaf's column feeds.
	sources []source
}

// False returns the predicate that no row matches.
func False() *Predicate { return &Predicate{op: opConstant, constant: MayBeFalse} }

// Opaque stands for a condition that cannot be expressed here. It may have any result.
func Opaque() *Predicate { return &Predicate{op: opConstant, constant: anything} }

// Compare returns `field op literal`.
func Compare(field int, op Op, literal iceberg.Value) *Predicate {
	switch {
	case literal.IsNull():
		return &Predicate{op: opConstant, constant: MayBeNull}
	case op == Eq:
		return In(field, literal)
	case op == NotEq:
		return Not(In(field, literal))
	}
	return &Predicate{op: op, field: field, values: []iceberg.Value{literal}}
}

// In returns `field IN (literals)`. The set may be large, and may hold nulls.
func In(field int, literals ...iceberg.Value) *Predicate {
	values := slices.DeleteFunc(slices.Clone(literals), iceberg.Value.IsNull)
	listsNull := len(values) < len(literals)
	switch {
	case len(values) == 0 && listsNull:
		return &Predicate{op: opConstant, constant: MayBeNull}
	case len(values) == 0:
		return False()
	case slices.ContainsFunc(values, func(v iceberg.Value) bool { return !sameOrder(v, values[0]) }):
		return Opaque()
	}
	slices.SortFunc(values, iceberg.Value.Compare)
	values = slices.CompactFunc(values, func(a, b iceberg.Value) bool { return a.Compare(b) == 0 })
	return &Predicate{op: opIn, field: field, values: values, listsNull: listsNull}
}

// IsNull returns `field IS NULL`.
func IsNull(field int) *Predicate { return &Predicate{op: opIsNull, field: field} }

// IsNaN returns `field = NaN`, which is null for a null.
func IsNaN(field int) *Predicate { return In(field, iceberg.FloatValue(iceberg.Double, math.NaN())) }

// StartsWith returns the test that a string or binary column begins with the bytes of prefix.
func StartsWith(field int, prefix string) *Predicate {
	return &Predicate{op: opStartsWith, field: field, values: []iceberg.Value{iceberg.StringValue(prefix)}}
}

// Not returns `NOT p`.
func Not(p *Predicate) *Predicate {
	switch {
	case p == nil:
		return False()
	case p.op == opNot:
		return p.children[0]
	case p.op == opConstant:
		return &Predicate{op: opConstant, constant: p.constant.not()}
	}
	return &Predicate{op: opNot, children: []*Predicate{p}}
}

// And returns the conjunction of its arguments.
func And(terms ...*Predicate) *Predicate {
	terms = slices.DeleteFunc(slices.Clone(terms), func(p *Predicate) bool { return p == nil })
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return &Predicate{op: opAnd, children: terms}
}

// Or returns the disjunction of its arguments.
func Or(terms ...*Predicate) *Predicate {
	switch {
	case slices.Contains(terms, nil):
		return nil
	case len(terms) == 0:
		return False()
	case len(terms) == 1:
		return terms[0]
	}
	return &Predicate{op: opOr, children: slices.Clone(terms)}
}

// Fields returns the ids of the columns that p tests, in order and without repeats.
func (p *Predicate) Fields() []int {
	var ids []int
	var collect func(*Predicate)
	collect = func(p *Predicate) {
		if p.op < opConstant {
			ids = append(ids, p.field)
		}
		for _, child := range p.children {
			collect(child)
		}
	}
	if p != nil {
		collect(p)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Format returns p in the manner of SQL, with column names from name, such as Schema.Name.
func (p *Predicate) Format(name func(field int) string) string {
	if p == nil {
		return "true"
	}
	switch p.op {
	case opConstant:
		return map[Outcome]string{MayBeTrue: "true", MayBeFalse: "false", MayBeNull: "null", anything: "…"}[p.constant]
	case opNot:
		return "NOT (" + p.children[0].Format(name) + ")"
	case opAnd, opOr:
		parts := make([]string, len(p.children))
		for i, child := range p.children {
			if parts[i] = child.Format(name); child.op >= opAnd && child.op != p.op {
				parts[i] = "(" + parts[i] + ")"
			}
		}
		return strings.Join(parts, map[Op]string{opAnd: " AND ", opOr: " OR "}[p.op])
	case opIsNull:
		return name(p.field) + " IS NULL"
	case opIn:
		if len(p.values) > 1 || p.listsNull {
			return name(p.field) + " IN (" + p.formatSet() + ")"
		}
	}
	symbol := map[Op]string{opIn: "=", Lt: "<", LtEq: "<=", Gt: ">", GtEq: ">=", opStartsWith: "STARTS WITH"}[p.op]
	return name(p.field) + " " + symbol + " " + formatLiteral(p.values[0])
}

func (p *Predicate) formatSet() string {
	const shown = 8
	var parts []string
	for _, v := range p.values[:min(len(p.values), shown)] {
		parts = append(parts, formatLiteral(v))
	}
	if len(p.values) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(p.values)-shown))
	}
	if p.listsNull {
		parts = append(parts, "null")
	}
	return strings.Join(parts, ", ")
}

func formatLiteral(v iceberg.Value) string {
	if v.Kind() <= iceberg.Decimal {
		return v.String()
	}
	return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
}
